"""Props that may not move or turn: locked, keyed, constrained, linked or unusable."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import (
    TOUCH,
    add,
    collection,
    cube,
    faces,
    height,
    instance,
    land,
    ramp,
    reasons,
    world,
)

import addon


def collection_instance(at):
    return instance("Thing", collection("Kit", cube(size=(2, 2, 1)), linked=False), at)


def constrain(kind):
    def change(crate):
        constraint = crate.constraints.new(kind)
        if kind == "LIMIT_LOCATION":
            constraint.use_min_z, constraint.min_z = True, 2
        else:
            constraint.target = add("Target", None, crate.location)

    return change


def drive(crate):
    crate.driver_add("location", 2).driver.expression = "3"


def shrinkwrap(crate):
    crate.modifiers.new("Wrap", "SHRINKWRAP").target = cube("Cage", crate.location, (2, 2, 2))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda crate: setattr(crate, "lock_location", (False, False, True)), "locked"),
        (lambda crate: crate.keyframe_insert("location"), "keyframes"),
        (drive, "driver"),
        (constrain("COPY_LOCATION"), "constraint 'Copy Location'"),
        (constrain("LIMIT_LOCATION"), "constraint 'Limit Location'"),
        (shrinkwrap, "reshapes"),
        (lambda crate: setattr(crate, "scale", (1, 0, 1)), "zero scale"),
        (lambda crate: setattr(crate.data.vertices[0], "co", (np.nan, 0, 0)), "NaN"),
        (lambda crate: setattr(crate, "hide_viewport", True), "disabled"),
    ],
)
def test_a_prop_that_cannot_be_placed_is_named_and_unchanged(change, cause):
    (terrain, _), crate, other = ramp(10), cube(at=(0, 0, 3)), cube("Other", (0, 5, 3))
    change(crate)
    report = addon.drop([crate, other], terrain)
    assert report.placed == [other]
    assert cause in reasons(report)["Crate"]
    assert (crate.location[:], crate.rotation_euler[:], list(crate.keys())) == ((0, 0, 3), (0, 0, 0), [])


def test_a_linked_prop_is_named(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {cube("Linked", (0, 0, 3))})
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (_, wanted):
        wanted.objects = ["Linked"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    land()
    assert "library" in reasons(addon.drop(wanted.objects))["Linked"]


@pytest.mark.parametrize("locks", [(True, True, True), (True, False, False), (False, False, True)])
def test_locked_rotation_and_plan_position_are_kept_in_contact(locks):
    terrain, crate = land(lambda x, y: 0.3 * x + 0.2 * y), cube(at=(1, 2, 5))
    crate.rotation_euler.z, crate.lock_rotation, crate.lock_location = 0.5, locks, (True, True, False)
    addon.drop([crate])
    first = world(crate)
    assert np.array(crate.rotation_euler)[list(locks)] == approx(np.array([0, 0, 0.5])[list(locks)], abs=0)
    assert crate.location[:2] == (1, 2)
    assert oracle.clearance(faces(crate), faces(terrain)) == approx(0, abs=TOUCH)
    addon.drop([crate])
    assert world(crate) == approx(first, abs=TOUCH)


def test_auto_key_keeps_the_drop():
    land()
    crate = cube(at=(0, 0, 3))
    crate.keyframe_insert("location")
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    addon.drop([crate])
    bpy.context.scene.frame_set(1)
    assert height(crate) == approx(0.5, abs=TOUCH)


def test_a_camera_that_tracks_a_target_drops_straight_down():
    land()
    camera = add("Camera", bpy.data.cameras.new("Camera"), (3, 4, 9))
    camera.constraints.new("TRACK_TO").target = add("Target", None)
    assert addon.drop([camera], offset=1.5).placed == [camera]
    assert world(camera)[:3, 3] == approx((3, 4, 1.5), abs=1e-5)


def test_a_hidden_prop_is_never_taken_for_a_point():
    land()
    table, kit, group = cube("Top", (0, 0, 5)), collection_instance((3, 0, 5)), add("Group", None, (6, 0, 5))
    for obj in (table, kit, cube("Leg", (0, 0, -1), parent=table), cube("Part", parent=group)):
        obj.hide_set(True)
    assert reasons(addon.drop([table, kit, group])) == dict.fromkeys(["Thing", "Group"], "all of its surface is hidden")
    assert height(table) == approx(1.5, abs=TOUCH)


def test_auto_key_does_not_claim_props_that_share_an_action():
    land()
    crate = cube(at=(0, 0, 3))
    crate.keyframe_insert("location")
    bpy.context.scene.collection.objects.link(crate.copy())
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    assert "shared" in reasons(addon.drop([crate]))["Crate"]
