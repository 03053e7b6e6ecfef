"""Following the ground through an animation."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import TOUCH, add, axis, bumps, cube, faces, height, land, ramp, sample, sheet, world

import addon
from addon.actions.follow import following
from addon.core.place.options import Options

LAST = 20


def route(obj, start, end, path="location"):
    bpy.context.scene.frame_end = LAST
    for frame, value in [(1, start), (LAST, end)]:
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=frame)
    return obj


def each_frame(read):
    found = []
    for frame in range(1, LAST + 1):
        bpy.context.scene.frame_set(frame)
        found.append(read())
    return np.array(found)


def places(obj):
    return each_frame(lambda: world(obj)[:3, 3])


def clearances(obj, terrain):
    return each_frame(lambda: oracle.clearance(faces(obj), faces(terrain)))


def test_a_walker_climbs_stairs_under_an_upper_storey():
    land()
    for step in range(6):
        cube("Step", (step + 0.5, 0, 0.1 * (step + 1)), (1, 3, 0.2 * (step + 1)))
    sheet("Upstairs", (0, 0, 4))
    walker = route(add("Walker", None), (-2, 0, 0), (5.5, 0, 9))
    before = places(walker)
    addon.follow([walker], align="KEEP")
    after = places(walker)
    assert after[:, :2] == approx(before[:, :2], abs=0)
    assert after[:, 2] == approx(0.2 * np.ceil(before[:, 0]).clip(0), abs=1e-5)


def test_a_car_on_a_path_stays_on_its_wheels():
    terrain, car = land(bumps), sample("Car")
    path = bpy.data.curves.new("Road", "CURVE")
    path.dimensions, points = "3D", path.splines.new("POLY").points
    points.add(2)
    for point, at in zip(points, [(-6, -5, 4, 1), (0, 1, 5, 1), (6, -2, 4, 1)]):
        point.co = at
    constraint = car.constraints.new("FOLLOW_PATH")
    constraint.target, constraint.use_curve_follow, constraint.use_fixed_location = add("Road", path), True, True
    route(constraint, 0, 1, "offset_factor")
    assert addon.follow([car], contact="WHEELS").placed == [car]
    gaps = each_frame(lambda: sorted(oracle.clearance(each, faces(terrain)) for each in np.split(faces(car)[24:], 4)))
    assert gaps[:, :3] == approx(0, abs=TOUCH)


def test_moving_terrain_and_a_moving_parent():
    terrain = route(land(bumps, cells=10), (0, 0, 0), (1, 0, 2))
    carrier = route(add("Carrier", None), (-4, 0, 5), (4, 2, 5))
    crate = cube(parent=carrier)
    addon.follow([crate])
    assert clearances(crate, terrain) == approx(0, abs=TOUCH)


def test_spinning_has_no_euler_flips():
    ramp(20)
    crate = route(route(cube(), (-5, 0, 9), (5, 0, 9)), (0, 0, 0), (0, 0, 9), "rotation_euler")
    addon.follow([crate])
    angles = each_frame(lambda: crate.rotation_euler[:])
    assert np.abs(np.diff(angles, axis=0)).max() < 1
    assert angles[-1, 2] == approx(9, abs=0.2)


def test_smoothing_is_smoother_and_never_in_the_ground():
    terrain, crate = land(lambda x, y: 0.3 * np.sin(2.2 * x)), route(cube(), (-8, 0, 2), (8, 0, 2))
    roughness = []
    for smoothing in (0, 3):
        addon.follow([crate], smoothing=smoothing)
        poses = each_frame(lambda: (height(crate), axis(crate)[0]))
        roughness.append(np.abs(np.diff(poses, 2, axis=0)).sum(0))
    assert (roughness[1] < roughness[0] / 2).all()
    assert clearances(crate, terrain).min() > -TOUCH


def test_frames_without_ground_are_listed_and_left():
    land(size=10)
    walker = route(add("Walker", None), (0, 0, 2), (9, 0, 2))
    off = [frame + 1 for frame, at in enumerate(places(walker)) if at[0] > 5]
    report = addon.follow([walker])
    assert report.frames_without_ground == {walker: off}
    assert f"{off[0]}-{LAST}" in report.notes[0]
    assert places(walker)[:, 2] == approx([0] * (LAST - len(off)) + [2] * len(off))


def test_baking_twice_is_the_same_and_restoring_is_exact_after_saving(tmp_path):
    land(bumps)
    crate = route(cube(), (-5, 0, 4), (5, 3, 4))
    original = each_frame(lambda: world(crate))
    bpy.context.scene.frame_set(7)
    addon.follow([crate], offset=0.2, smoothing=2)
    assert bpy.context.scene.frame_current == 7
    first = each_frame(lambda: world(crate))
    addon.follow([crate], offset=0.2, smoothing=2)
    assert each_frame(lambda: world(crate)) == approx(first, abs=0)
    assert len(bpy.data.actions) == 2
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"))
    crate = bpy.data.objects["Crate"]
    assert addon.unfollow([crate]) == [crate]
    assert each_frame(lambda: world(crate)) == approx(original, abs=0)
    assert (len(bpy.data.actions), list(crate.keys())) == (1, [])


def test_frames_outside_the_range_and_others_with_the_same_action_are_untouched():
    land()
    walker = route(add("Walker", None), (0, 0, 2), (5, 0, 7))
    twin = walker.copy()
    bpy.context.scene.collection.objects.link(twin)
    before = places(walker)
    addon.follow([walker], frame_start=8, frame_end=12)
    assert places(twin) == approx(before, abs=0)
    before[7:12, 2] = 0
    assert places(walker) == approx(before, abs=1e-6)


def test_a_cancelled_bake_leaves_the_last_one():
    land()
    crate = route(cube(), (0, 0, 4), (5, 0, 4))
    addon.follow([crate], offset=1)
    bpy.context.scene.frame_set(5)
    steps = following([crate], None, Options(), None, None, None, 0)
    next(steps), next(steps)
    steps.close()
    assert bpy.context.scene.frame_current == 5
    assert places(crate)[:, 2] == approx(1.5, abs=TOUCH)


def test_a_backwards_range_is_refused():
    with pytest.raises(addon.GroundSnapError, match="frame_end"):
        addon.follow([cube()], frame_start=9, frame_end=2)


def test_an_action_assigned_after_a_bake_is_the_new_original():
    land()
    walker = route(add("Walker", None), (0, 0, 2), (5, 0, 2))
    addon.follow([walker])
    walker.animation_data.action = None
    take = route(walker, (0, 0, 3), (0, 5, 3)).animation_data.action
    addon.follow([walker])
    assert places(walker)[-1] == approx((0, 5, 0))
    addon.unfollow([walker])
    assert (walker.animation_data.action, places(walker)[-1]) == (take, approx((0, 5, 3)))


def test_restoring_keeps_later_edits_to_channels_that_were_not_baked():
    land()
    walker = route(add("Walker", None), (0, 0, 2), (5, 0, 2))
    addon.follow([walker])
    walker.rotation_euler.z = 1
    addon.unfollow([walker])
    assert walker.rotation_euler.z == 1


def test_frames_after_a_range_that_passes_the_last_key_are_untouched():
    land()
    walker = route(add("Walker", None), (0, 0, 2), (5, 0, 3))
    bpy.context.scene.frame_end = 50
    addon.follow([walker], frame_start=5, frame_end=30)
    bpy.context.scene.frame_set(31)
    assert height(walker) == 3


def test_a_bake_that_a_constraint_overrides_is_named_and_taken_back():
    land()
    crate = route(cube(), (0, 0, 4), (5, 0, 4))
    limit, original = crate.constraints.new("LIMIT_LOCATION"), crate.animation_data.action
    limit.use_min_z, limit.min_z = True, 2
    assert "Limit Location" in addon.follow([crate]).skipped[0].reason
    assert (list(bpy.data.actions), list(crate.keys())) == ([original], [])


def test_motion_from_nla_strips_is_baked_and_restored():
    terrain, crate = land(bumps), route(cube(), (-5, 0, 4), (5, 3, 4))
    animation = crate.animation_data
    animation.nla_tracks.new().strips.new("Walk", 1, animation.action)
    animation.action = None
    assert addon.follow([crate]).placed == [crate]
    assert clearances(crate, terrain) == approx(0, abs=TOUCH)
    addon.unfollow([crate])
    assert (animation.action, places(crate)[-1].tolist()) == (None, approx([5, 3, 4]))


def test_a_rotation_constraint_that_undoes_the_tilt_is_named():
    ramp(20)
    crate = route(cube(), (-5, 0, 9), (5, 0, 9))
    crate.constraints.new("COPY_ROTATION").target = add("Level", None)
    assert "Copy Rotation" in addon.follow([crate]).skipped[0].reason
    assert places(crate)[:, 2] == approx(9)


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="Actions have no slots")
def test_an_action_with_no_slot_is_restored():
    land()
    crate = route(cube(), (0, 0, 4), (5, 0, 4))
    action, crate.animation_data.action_slot = crate.animation_data.action, None
    assert addon.follow([crate]).placed == [crate]
    addon.unfollow([crate])
    assert (crate.animation_data.action, crate.animation_data.action_slot, height(crate)) == (action, None, 4)
