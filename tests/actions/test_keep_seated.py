"""Keep Seated: props follow edits to the ground, whether they were dropped or seated by hand."""

import bpy
import numpy as np
import pytest
from pytest import approx
from scenery import TOUCH, collection, cube, height, land, world

import addon
from addon.cli.sample_level import curve


@pytest.fixture(autouse=True)
def off_afterwards():
    yield
    addon.keep_seated(False)


def sculpt(rise):
    terrain = bpy.data.objects["Terrain"]
    for vertex in terrain.data.vertices:
        vertex.co.z += rise(*vertex.co.xy)
    terrain.data.update()
    bpy.context.view_layer.update()


def poses(objects):
    return np.array([world(obj) for obj in objects])


def rises(objects, before):
    """How far each has gone up, which is all that it may have done."""
    moves = poses(objects) - before
    found = moves[:, 2, 3].copy()
    moves[:, 2, 3] = 0
    assert np.abs(moves).max() < 1e-5
    return found.tolist()


def built():
    """A tilted stone that is sunk, a hut with a sign on its wall and a pot on its roof, and two nailed beams."""
    stone = cube("Stone", (5, 5, 0.2))
    stone.rotation_euler = (0.3, 0.2, 1)
    hut = [cube("Hut", (5, -5, 1), (2, 2, 2)), cube("Sign", (6.05, -5, 1.4), (0.1, 0.8, 0.4))]
    beams = [cube("Beam", (4, 0, 0.15), (3, 0.3, 0.3)), cube("Beam", (5, 1, 0.15), (0.3, 3, 0.3))]
    return [stone, *hut, cube("Pot", (5, -5, 2.15), (0.3, 0.3, 0.3)), *beams]


def test_only_the_props_over_an_edit_follow_and_only_while_it_is_on():
    land()
    near, far = cube(at=(5, 0, 2)), cube(at=(-5, 0, 2))
    addon.drop([near, far])
    far.location.z = 3
    addon.keep_seated(True)
    sculpt(lambda x, y: x > 2)
    addon.keep_seated(False)
    sculpt(lambda x, y: x > 2)
    assert (height(near), height(far)) == approx((1.5, 3), abs=TOUCH)


@pytest.mark.parametrize("rise", [3, 0.05, -2])
def test_what_was_never_dropped_follows_as_it_was_built_and_stores_nothing(rise):
    land()
    seated = built()
    others = [cube("Balloon", (8, 8, 6)), cube("Treasure", (8, -8, -5)), cube("Far", (-6, 0, 0.3))]
    before = poses(seated + others)
    addon.keep_seated(True)
    for strokes in (1, 2):
        sculpt(lambda x, y: rise * (x > 0))
        assert rises(seated + others, before) == approx([strokes * rise] * len(seated) + [0] * 3, abs=TOUCH)
    assert not [key for obj in bpy.data.objects for key in obj.keys()]  # noqa: SIM118


@pytest.mark.parametrize("dropped", [False, True])
@pytest.mark.parametrize("rise", [2, 2.9, -2])
def test_props_keep_their_storeys_when_a_building_of_one_mesh_is_raised(rise, dropped):
    square = [(-20, -20), (20, -20), (20, 20), (-20, 20)]
    corners = [(x, y, 3 * storey) for storey in range(3) for x, y in square]
    land().data = mesh = bpy.data.meshes.new("Storeys")
    mesh.from_pydata(corners, [], np.arange(12).reshape(3, 4).tolist())
    crates = [cube("Crate", (4 * storey, 1, 3 * storey + 0.5)) for storey in range(3)]
    if dropped:
        addon.drop(crates)
    before = poses(crates)
    addon.keep_seated(True)
    sculpt(lambda x, y: rise)
    assert rises(crates, before) == approx([rise] * 3, abs=TOUCH)


def test_a_hairline_under_a_stack_does_not_keep_it_from_following():
    land()
    stack = [cube("Barrel", (0, 0, 0.52)), cube("Barrel", (0, 0, 1.52))]
    addon.keep_seated(True)
    sculpt(lambda x, y: 1)
    assert list(map(height, stack)) == approx([1.51, 2.51], abs=0.01 + TOUCH)


def test_a_joint_holds_where_the_ground_changes_under_one_piece():
    land()
    beams = [cube("Beam", (x, 0, 0.15), (4.2, 0.3, 0.3)) for x in (0, 4)]
    before = poses(beams)
    addon.keep_seated(True)
    sculpt(lambda x, y: 0.2 * (x > 3))
    first, second = rises(beams, before)
    assert first == approx(second, abs=TOUCH)
    assert 0 < first < 0.2 + TOUCH


@pytest.mark.parametrize("dropped", ["Table", "Mug"])
def test_dropped_props_and_others_go_together(dropped):
    land()
    props = [cube("Table", (5, 0, 0.5), (2, 2, 1)), cube("Mug", (5.5, 0, 1.1), (0.2, 0.2, 0.2))]
    addon.drop([bpy.data.objects[dropped]])
    before = poses(props)
    addon.keep_seated(True)
    for rise, total in [(2, 2), (-3, -1)]:
        sculpt(lambda x, y, rise=rise: rise)
        assert rises(props, before) == approx([total] * 2, abs=TOUCH)


def test_a_prop_that_is_moved_by_hand_stays_there_and_follows_from_there():
    terrain, crate = land(), cube(at=(5, 0, 0.5))
    addon.keep_seated(True)
    terrain.location.z, crate.location.z = -0.2, 0.3
    assert height(crate) == approx(0.3)
    crate.location = (-5, 0, 0.1)
    assert height(crate) == approx(0.1)
    sculpt(lambda x, y: x < 0)
    assert height(crate) == approx(1.1, abs=TOUCH)


def test_every_undo_and_redo_finds_the_props_on_the_ground_of_its_step():
    land()
    names = [obj.name for obj in built()]
    before = poses(map(bpy.data.objects.get, names))
    bpy.ops.ed.undo_push()
    addon.keep_seated(True)
    for _ in range(2):
        bpy.data.objects["Terrain"].location.z += 1
        bpy.ops.ed.undo_push()  # As in a window, the step is saved before the props follow.
        bpy.context.view_layer.update()
    for step, rise in [(bpy.ops.ed.undo, 1), (bpy.ops.ed.undo, 0), (bpy.ops.ed.redo, 1), (bpy.ops.ed.redo, 2)]:
        step()
        bpy.data.objects["Terrain"].update_tag()
        assert rises(map(bpy.data.objects.get, names), before) == approx([rise] * len(names), abs=TOUCH)


@pytest.mark.parametrize("options", [{}, {"contact": "AUTO", "align": "AUTO", "push_clear": True, "carry": True}])
@pytest.mark.parametrize("where", [lambda x, y: 1, lambda x, y: np.exp(-((x - 4) ** 2 + y**2) / 8)])
def test_crossing_fences_both_stay_on_the_ground(options, where):
    terrain, panel = land(), cube("Fence", (0, 30, 0), (2, 0.1, 1))
    panels = []
    for ends in ([(-7, 0.3, 5), (7, 0.3, 5)], [(0.3, -7, 5), (0.3, 7, 5)]):
        panels += addon.place_along(curve("Line", ends), panel, **options).placed
    addon.keep_seated(True)
    for rise in (0.8, -1.6):
        sculpt(lambda x, y, rise=rise: rise * where(x, y))
        for obj in panels:
            x, y, z = world(obj)[:3, 3]
            assert z - terrain.ray_cast((x, y, 9), (0, 0, -1))[1].z == approx(0.5, abs=0.2)


def hide(obj, how, hidden):
    if how == "eye":
        obj.hide_set(hidden)
    elif how == "screen":
        obj.hide_viewport = hidden
    else:
        bpy.context.view_layer.layer_collection.children[0].exclude = hidden
    bpy.context.view_layer.update()


@pytest.mark.parametrize("how", ["eye", "screen", "excluded"])
@pytest.mark.parametrize("hidden_at_first", [False, True])
@pytest.mark.parametrize("dropped", [False, True])
def test_props_wait_for_a_hidden_storey_while_the_ground_below_is_edited(how, hidden_at_first, dropped):
    land()
    collection("Storey", floor := cube("Upper Floor", (0, 0, 2.9), (8, 8, 0.2)))
    crates = [cube(at=(0, 0, 3.5)), cube(at=(2, 2, 0.5))]
    if dropped:
        addon.drop(crates)
    hide(floor, how, hidden_at_first)
    addon.keep_seated(True)
    hide(floor, how, True)
    sculpt(lambda x, y: 0.5)
    hide(floor, how, False)
    assert list(map(height, crates)) == approx([3.5, 1], abs=TOUCH)
    floor.location.z += 1
    assert height(crates[0]) == approx(4.5, abs=TOUCH)


def test_a_mug_waits_for_its_hidden_table():
    land()
    table, mug = cube("Table", (0, 0, 0.5), (2, 2, 1)), cube("Mug", (0, 0, 2), (0.2, 0.2, 0.2))
    addon.drop([table, mug])
    addon.keep_seated(True)
    table.hide_set(True)
    sculpt(lambda x, y: -0.1)
    assert height(mug) == approx(1.1, abs=TOUCH)


def test_a_storey_that_is_deleted_is_an_edit():
    land()
    floor, crate = cube("Upper Floor", (0, 0, 2.9), (8, 8, 0.2)), cube(at=(0, 0, 3.5))
    addon.drop([crate])
    addon.keep_seated(True)
    bpy.data.objects.remove(floor)
    assert height(crate) == approx(0.5, abs=TOUCH)


@pytest.mark.parametrize("dropped", [[], ["Crate"], ["Lift", "Crate"]])
@pytest.mark.parametrize("by_property", [False, True])
def test_a_prop_waits_for_a_lift_that_its_animation_has_taken_away(dropped, by_property):
    land()
    lift, scene = cube("Lift", (0, 0, 0.1), (4, 4, 0.2)), bpy.context.scene
    crates = [cube("Crate", (0, 0, 0.7)), cube("Chest", (6, 6, 0.5))]
    addon.drop([bpy.data.objects[name] for name in dropped])
    for frame, lift.location.z in [(10, 3), (1, 0.1)]:
        lift.keyframe_insert("location", frame=frame)
    addon.keep_seated(True)
    if by_property:
        scene.frame_current = 10
        bpy.context.view_layer.update()
    else:
        scene.frame_set(10)
    sculpt(lambda x, y: -0.3)
    scene.frame_set(1)
    assert list(map(height, crates)) == approx([0.7, 0.2], abs=TOUCH)


def test_ground_whose_keys_do_not_move_it_is_followed_at_any_frame():
    land().keyframe_insert("location")
    crate = cube(at=(0, 0, 0.5))
    addon.keep_seated(True)
    bpy.context.scene.frame_set(20)
    sculpt(lambda x, y: 1)
    assert height(crate) == approx(1.5, abs=TOUCH)


def test_auto_keying_keys_nothing_and_stays_on():
    land()
    crates, tools = [cube(at=(x, 0, 0.5)) for x in (0, 4)], bpy.context.scene.tool_settings
    addon.drop(crates[:1])
    tools.use_keyframe_insert_auto = True
    addon.keep_seated(True)
    sculpt(lambda x, y: 1)
    assert list(map(height, crates)) == approx([1.5, 1.5], abs=TOUCH)
    assert (len(bpy.data.actions), tools.use_keyframe_insert_auto) == (0, True)
