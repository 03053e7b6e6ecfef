"""What stands on a prop goes with it, or lands on it again."""

import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import TOUCH, axis, cube, faces, height, land, place, sheet, solid, world

import addon


@pytest.mark.parametrize("carry", [True, False])
def test_what_stands_on_a_prop_goes_with_it_and_what_is_beside_it_stays(carry):
    ground = sheet("Ground")
    table, tray = cube("Table", (0, 0, 0.5), (2, 2, 1)), cube("Tray", (0.3, 0, 1.05), (0.6, 0.6, 0.1))
    mug, stool = cube("Mug", (0.3, 0, 1.2), (0.2, 0.2, 0.2)), cube("Stool", (1.25, 0, 0.25), (0.5, 0.5, 0.5))
    ground.location.z = -1
    report = addon.drop([table], "Ground", carry=carry)
    assert [height(each) for each in (table, tray, mug, stool)] == approx(
        [-0.5, 1.05 - carry, 1.2 - carry, 0.25], abs=TOUCH
    )
    assert set(report.carried) == ({tray, mug} if carry else set())


@pytest.mark.parametrize("size", [1.5, 20])
def test_carry_takes_neither_a_ceiling_nor_a_floor_that_was_raised(size):
    floor, ceiling = cube("Floor", (0, 0, -0.1), (size, size, 0.2)), cube("Ceiling", (0, 0, 3.1), (size, size, 0.2))
    chest, lamp = cube("Chest", (0, 0, 1), (1, 1, 0.65)), cube("Lamp", (0, 0, 2), (1, 1, 0.2))
    addon.drop([lamp], toward="UP", carry=True)
    addon.drop([chest], carry=True)
    floor.location.z += 0.5
    assert not addon.redrop().carried
    assert [height(each) for each in (floor, ceiling, chest, lamp)] == approx([0.4, 3.1, 0.825, 2.9], abs=TOUCH)


@pytest.mark.parametrize("higher", [1e-7, 0.2])
def test_props_that_start_in_each_other_do_not_ride_on_each_other(higher):
    land()
    wide, tall = cube("Wide", (0, 0, 3.25), (2, 2, 0.5)), cube("Tall", (0.2, 0, 3.5 + higher), (0.6, 0.6, 1))
    addon.drop([wide, tall], carry=True)
    assert (height(wide), height(tall)) == approx((0.25, 0.5), abs=TOUCH)


def test_props_that_start_level_and_in_each_other_do_not_ride_on_each_other():
    land()
    wide, tall = cube("Wide", (0, 0, 3.1), (2, 2, 0.2)), cube("Tall", (0.2, 0, 3.500001), (0.6, 0.6, 1))
    addon.drop([wide, tall], carry=True)
    assert (height(wide), height(tall)) == approx((0.1, 0.5), abs=TOUCH)


@pytest.mark.parametrize("lift", [-0.005, 0.004, 0.05, 0.3, 0.6, 3])
def test_a_table_that_was_lifted_alone_goes_back_under_its_load(lift):
    land()
    table, chest = cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4))
    coin = cube("Coin", (0, 0, 3), (0.1, 0.1, 0.1))
    addon.drop([table, chest, coin])
    table.location.z += lift
    addon.drop([table], carry=True, push_clear=True)
    assert [place(each) for each in (table, chest, coin)] == [approx((0, 0, z), abs=TOUCH) for z in (0.5, 1.2, 1.45)]


@pytest.mark.parametrize("whole_set", [False, True])
@pytest.mark.parametrize(("scale", "lift"), [(0.7, 0), (1.2, 0), (1, 0.6)])
def test_a_load_lands_again_on_a_table_that_was_edited_alone(scale, lift, whole_set):
    land()
    table, chest = cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4))
    coin = cube("Coin", (0, 0, 3), (0.1, 0.1, 0.1))
    addon.drop([table, chest, coin])
    table.scale *= scale
    table.location.z += lift
    report = addon.drop([table, chest, coin] if whole_set else [table], carry=True, push_clear=True)
    assert [height(each) for each in (table, chest, coin)] == approx([scale / 2, scale + 0.2, scale + 0.45], abs=TOUCH)
    assert set(report.carried) == ({chest, coin} if scale != 1 and not whole_set else set())


def test_no_load_lands_again_unless_it_is_untouched_and_its_carrier_is_not():
    land()
    table, shelf = cube("Table", (0, 0, 1)), cube("Shelf", (0, 0, 1.6), (0.3, 3, 0.04))
    book, chest = cube("Book", (0, 0, 3), (0.2, 0.2, 0.2)), cube("Chest", (0.35, 0, 3), (0.2, 0.2, 0.2))
    table.location.z = 0.5
    addon.drop([table], "Terrain")
    addon.drop([book, chest])
    shelf.hide_set(True)
    chest.rotation_euler.x = 0.2
    table.location.y += 0.01
    addon.drop([table], carry=True)
    assert (height(book), chest.rotation_euler.x) == approx((1.72, 0.2), abs=TOUCH)


@pytest.mark.parametrize("offset", [0, -0.05])
def test_a_load_keeps_its_place_on_a_table_that_follows_the_ground_twice(offset):
    ground, table, chest = land(), cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4))
    addon.set_rule([chest], offset=offset)
    addon.drop([table, chest])
    for ground.location.z in (-1, -1, 0.3, 0.3):
        addon.drop([table], carry=True)
        assert height(chest) - ground.location.z == approx(1.2 + offset, abs=TOUCH)


def test_a_load_lands_again_on_a_table_that_was_lifted_onto_something():
    land()
    table, chest = cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4))
    addon.drop([table, chest])
    table.location.z += 1
    cube("Stage", (0, 0, 0.4), (3, 3, 0.8))
    addon.drop([table], carry=True)
    assert (height(table), height(chest)) == approx((1.3, 2), abs=TOUCH)


def test_a_load_that_was_carried_once_still_waits_for_its_table():
    ground, table, chest = land(), cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4))
    addon.drop([table, chest])
    ground.location.z = -1
    addon.drop([table], carry=True)
    table.location.z += 0.05
    addon.drop([table], carry=True)
    assert height(chest) == approx(0.2, abs=TOUCH)


def test_a_dropped_prop_that_was_sunk_by_hand_is_still_carried():
    land()
    table, tray = cube("Table", (0, 0, 0.5)), cube("Tray", (0, 0, 2), (0.9, 0.9, 0.04))
    addon.drop([tray])
    table.location.z, tray.location.z = 2.5, 3.005
    addon.drop([table], carry=True)
    assert height(tray) == approx(1.005, abs=TOUCH)


def test_a_load_lies_flat_again_on_a_carrier_whose_top_was_made_steeper():
    land()
    corners = oracle.CUBE * (2, 2, 1)
    corners[:, 2] += 0.1 * corners[:, 0] * (corners[:, 2] > 0)
    desk, book = solid("Desk", corners, oracle.CUBE_FACES, (0, 0, 1)), cube("Book", (0, 0, 3), (0.3, 0.3, 0.1))
    addon.drop([desk, book])
    desk.scale.z = 2
    addon.drop([desk], carry=True)
    assert axis(book) == approx(np.array([-0.2, 0, 1]) / np.hypot(0.2, 1), abs=1e-3)
    assert oracle.clearance(faces(book), faces(desk)) == approx(0, abs=TOUCH)


def test_the_report_tells_what_really_moved():
    land()
    table, chest, crate = cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4)), cube(at=(4, 0, 3))
    assert set(addon.drop([table, chest, crate]).moved) == {table, chest, crate}
    table.location.x = -3
    table.location.z += 1
    report = addon.drop([table, crate], carry=True)
    assert (set(report.placed), set(report.moved)) == ({table, crate}, {table, chest})


def test_a_prop_that_is_tangled_with_a_table_is_not_its_load():
    land()
    table, chest = cube("Table", (0, 0, 3), (2, 2, 1)), cube("Chest", (0, 0, 3.55), (0.4, 0.4, 0.4))
    chest.rotation_euler.x = 0.6
    assert not addon.drop([table], carry=True).carried


def test_what_is_far_larger_than_a_prop_is_not_its_load():
    land()
    chest, roof = cube("Chest", (0, 0, 3)), cube("Roof", (0, 0, 3.6), (8, 8, 0.2))
    addon.drop([chest, cube("Truck", (6, 0, 3), (2, 6, 2))], carry=True)
    assert (height(chest), height(roof)) == approx((0.5, 3.6), abs=TOUCH)


@pytest.mark.parametrize(("turn", "scale"), [(np.pi, 1), (0, -1)], ids=["turned over", "mirrored"])
def test_a_load_is_neither_turned_over_nor_mirrored_with_its_carrier(turn, scale):
    land()
    table, chest = cube("Table", (0, 0, 1)), cube("Chest", (0.2, 0, 2), (0.4, 0.4, 0.4))
    addon.drop([table, chest])
    table.rotation_euler.x, table.scale.x, table.location.y = turn, scale, 3
    addon.drop([table], carry=True)
    assert place(chest) == approx((0.2 * scale, 3, 1.2), abs=TOUCH)
    assert world(chest)[:3, :3] == approx(np.eye(3), abs=1e-5)


@pytest.mark.parametrize("looks_around", [False, True])
def test_what_was_dropped_on_a_table_after_that_was_moved_does_not_make_up_the_move(looks_around):
    land()
    addon.drop([table := cube("Table", (0, 0, 1), (2, 2, 1))])
    table.location.x = 0.5
    addon.drop([chest := cube("Chest", (0.2, 0, 2), (0.4, 0.4, 0.4))], carry=looks_around)
    addon.drop([table], carry=True)
    assert place(chest) == approx((0.2, 0, 1.2), abs=TOUCH)


def test_a_small_ceiling_is_no_load_of_the_lamp_under_it():
    land()
    ceiling, lamp = cube("Ceiling", (0, 0, 3.1), (1.5, 1.5, 0.2)), cube("Lamp", (0, 0, 2.9), (1, 1, 0.2))
    addon.drop([lamp], toward="UP", offset=0.5, carry=True)
    assert (height(ceiling), height(lamp)) == approx((3.1, 2.4), abs=TOUCH)
