"""What Drop After Moving takes for a prop."""

import bpy
from pytest import approx
from scenery import TOUCH, add, cube, height, land

import addon
from addon.actions.drop_after_moving import drop_moved, lie_on_their_originals
from addon.core.place.options import Options

AUTO = Options(contact="AUTO", align="AUTO", push_clear=True, carry=True)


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
