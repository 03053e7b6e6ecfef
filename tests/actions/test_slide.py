"""Sliding props over the ground and among obstacles, and the stamps that they leave."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import TOUCH, bumps, cube, faces, hut, land, poses, sheet, world

import addon
from addon.actions.slide import FIRST_RANGE_METRES, MOST_SEATED, Drag
from addon.core.arrays import UP
from addon.core.place.options import Options

AUTO = Options(contact="AUTO", align="AUTO", push_clear=True, carry=True)


def move(drag, x, y, through=False):
    return drag.move(np.array([x, y, 0.0]), UP, 0.0, through)


def column():
    return [cube(at=(0, 1.5 * row - 6, 0.5)) for row in range(MOST_SEATED + 1)]


@pytest.mark.parametrize("options", [Options(), AUTO])
@pytest.mark.parametrize("size", [(1, 1, 1), (1, 12, 3)])
def test_what_blocks_the_way_is_known_until_the_prop_is_free(options, size):
    land()
    crate, block = cube(at=(0, 0, 0.5)), cube("Block", (4, 0, size[2] / 2), size)
    cube("Beside", (3, 1.2, 0.5))
    drag = Drag([crate], None, options)
    move(drag, 2, 0)
    assert drag.blocker() is None
    move(drag, 7, 0)
    obj, blocker = drag.blocker()
    assert (obj, blocker.point[0], crate.location.x) == (block, approx(3.5, abs=1e-3), approx(3, abs=1e-3))
    assert (np.abs(blocker.triangles - block.location) <= np.array(size) / 2 + 1e-6).all()
    assert np.isclose(blocker.triangles[:, :, 0], 3.5).all(1).sum() == 2
    move(drag, 7, 0, through=True)
    assert (drag.blocker(), crate.location.x) == (None, approx(7))


def test_many_props_are_sketched_on_the_way_and_end_exactly_seated():
    terrain, crates = land(bumps), column()
    drag = Drag(crates, None, Options())
    drag.begin()
    assert drag.move(*drag.surface(np.array([3.0, -6, 9]), -UP), 0.0)
    assert drag.is_sketched
    for crate in crates:
        x, y, z, _ = world(crate) @ (0, 0, -0.5, 1)
        assert (x, z) == approx((3, terrain.ray_cast((x, y, 9), (0, 0, -1))[1].z), abs=TOUCH)
    assert drag.confirm().placed == crates
    assert [oracle.clearance(faces(crate), faces(terrain)) for crate in crates] == approx([0] * len(crates), abs=TOUCH)


def test_many_props_stay_wedged_and_come_free_again():
    land()
    crates = column()
    cube("Wall", (3, 0, 1), (1, 1, 2))
    drag = Drag(crates, None, Options())
    for x, reached in [(5, 2), (6, 2), (7, 2), (-1, -1)]:
        assert move(drag, x, -6)
        assert [crate.location.x for crate in crates] == approx([reached] * len(crates), abs=1e-3)


def test_a_long_drag_treats_far_props_as_it_does_near_ones():
    """A rock may pass through another, and would stop at one that was taken for ground."""
    far = 3 * FIRST_RANGE_METRES
    sheet("Terrain", size=4 * far)
    rock, _ = cube("Rock", (0, 0, 0.5)), cube("Rock", (far, 0.9, 0.5))
    mug = cube("Mug", (0, 0, 1.1), (0.2, 0.2, 0.2))
    drag = Drag([rock], None, AUTO)
    for x in (3, far):
        move(drag, x, 0)
        assert [*world(rock)[:2, 3], *world(mug)[:2, 3]] == approx([x, 0, x, 0], abs=1e-3)
    drag.cancel()
    assert (rock.location[:], mug.location[:]) == ((0, 0, 0.5), approx((0, 0, 1.1)))


def point_at(drag, x, y, z, yaw=0, through=False):
    hit = drag.surface(np.array([x, y, z], float), -UP)
    return hit is not None and drag.move(*hit, yaw, through)


def test_the_surface_under_the_cursor_picks_the_floor():
    land()
    cube("Table", (5, 0, 2), (3, 3, 0.2))
    crate = cube(at=(0, 0, 0.5))
    drag = Drag([crate], None, Options())
    for eye, rest in [(9, 2.6), (1, 0.5)]:
        assert point_at(drag, 5, 0, eye)
        assert world(crate)[:3, 3] == approx((5, 0, rest), abs=TOUCH)


def test_a_slide_keeps_the_layout_and_the_stack():
    terrain = land(bumps)
    lead, beside, on_top = cube("Lead", (0, 0, 3)), cube("Beside", (2, 0, 3)), cube("On top", (0, 0, 5))
    addon.drop([lead, beside, on_top])
    drag = Drag([lead, beside, on_top], None, Options())
    assert point_at(drag, -3, 4, 9, yaw=np.pi / 2)
    report = drag.confirm()
    assert (report.placed, report.carried) == ([lead, beside], [on_top])
    assert (world(beside) @ (0, 0, -0.5, 1))[:2] == approx((-3, 6), abs=TOUCH)
    gaps = [oracle.clearance(faces(a), faces(b)) for a, b in [(lead, terrain), (beside, terrain), (on_top, lead)]]
    assert gaps == approx([0] * 3, abs=TOUCH)


def test_off_the_edge_props_keep_their_last_good_place():
    land()
    lead, trailing = cube("Lead", (0, 0, 0.5)), cube("Trailing", (4, 0, 0.5))
    drag = Drag([lead, trailing], None, Options())
    assert point_at(drag, 3, 0, 9)
    assert not point_at(drag, 9, 0, 9)
    assert not point_at(drag, 30, 0, 9)
    assert (lead.location.x, trailing.location.x) == (3, 7)


def test_stamps_are_linked_copies_and_cancel_removes_them():
    land(bumps)
    crate = cube(at=(0.1, 0.2, 5))
    lid = cube("Lid", (0, 0, 0.6), (1, 1, 0.2), crate)
    start = world(crate)
    drag = Drag([crate], None, Options())
    point_at(drag, 3, 3, 9, yaw=1)
    stamped = world(lid)
    drag.stamp()
    point_at(drag, -3, 3, 9)
    copy = bpy.data.objects["Lid.001"]
    assert (copy.data, copy.parent.name) == (lid.data, "Crate.001")
    assert world(copy) == approx(stamped)
    drag.cancel()
    assert (len(bpy.data.objects), list(crate.keys())) == (3, [])
    assert world(crate) == approx(start, abs=0)


def test_a_stamp_of_a_keyed_prop_stays_where_it_was_left():
    land()
    crate = cube(at=(0, 0, 0.5))
    crate.keyframe_insert("location")
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    drag = Drag([crate], None, Options())
    point_at(drag, 3, 0, 9)
    drag.stamp()
    point_at(drag, 6, 0, 9)
    drag.confirm()
    bpy.context.scene.frame_set(1)
    assert [obj.location.x for obj in (bpy.data.objects["Crate.001"], crate)] == approx([3, 6])


@pytest.mark.parametrize(("end", "erased"), [("confirm", 0), ("cancel", 1)])
def test_a_painted_copy_that_was_slid_is_the_users(end, erased):
    land()
    made = addon.paint([cube(at=(50, 0, 0))], [(0, 0)]).placed
    drag = Drag(made, None, AUTO)
    move(drag, 3, 0)
    getattr(drag, end)()
    assert addon.erase(made) == erased


def test_a_structure_slides_as_one_and_stays_one():
    land(lambda x, y: 0.2 * np.maximum(x - 3, 0), size=60, cells=60)
    pieces = hut()
    before = poses(pieces)
    drag = Drag(pieces, None, AUTO)
    drag.move(np.array([10, 0, 1.4]), UP, 0.0, False)
    drag.confirm()
    step = np.eye(4)
    step[:3, 3] = 10, 0, 0.98
    assert poses(pieces) == approx(step @ before, abs=1e-3)
    assert [len(each) for each in addon.structures()] == [5]
