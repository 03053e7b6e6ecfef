"""Slide among obstacles, with many props and over long ways; and what Drop After Moving takes for a prop."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import TOUCH, bumps, cube, faces, height, land, sheet, world

import addon
from addon.actions.drop_after_moving import drop_moved, lie_on_their_originals
from addon.actions.slide import FIRST_RANGE_METRES, MOST_SEATED, Drag
from addon.cli.sample_level import add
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


def test_after_a_move_only_whole_props_drop_and_they_keep_their_heading():
    land()
    crate, chest = cube(at=(0, 0, 3)), cube("Chest", (4, 0, 3))
    lid, trigger = cube("Lid", (0, 0, 0.6), (1, 1, 0.2), chest), cube("Trigger", (-4, 0, 3))
    lamp = add("Lamp", bpy.data.lights.new("Lamp", "POINT"), (0, 4, 3))
    assert drop_moved([crate, lid, trigger, lamp], None, Options(random_yaw=3)).placed == [crate]
    assert [height(obj) for obj in (crate, lid, trigger, lamp)] == approx([0.5, 3.6, 3, 3], abs=TOUCH)
    assert crate.rotation_euler.z == approx(0)


def test_props_that_were_moved_with_their_ground_stay():
    terrain, stone = land(), cube("Stone", (0, 0, 0.2))
    assert not drop_moved([terrain, stone], None, Options()).placed
    assert height(stone) == approx(0.2)


def test_a_prop_that_was_on_a_wall_goes_back_to_it_after_a_move():
    land()
    cube("Wall", (3.5, 0, 2), (1, 12, 4))
    board = cube("Board", (2, 0, 2), (0.1, 1, 1))
    addon.drop([board], toward="WALL")
    board.location = (2.5, 2, 2.5)
    drop_moved([board], None, AUTO)
    assert board.location[:] == approx((2.95, 2, 2.5), abs=TOUCH)


def test_a_copy_that_has_not_moved_is_told_from_one_that_has():
    cube(at=(1, 2, 3))
    unmoved, moved = cube(at=(1, 2, 3)), cube(at=(1, 2, 3.01))
    bpy.context.view_layer.update()
    assert (lie_on_their_originals([unmoved]), lie_on_their_originals([moved])) == (True, False)
