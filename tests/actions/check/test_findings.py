"""Walls, daylight, balance and flicker; what is only a warning; and Fix."""

import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import TOUCH, add, box_of, cube, height, land, ramp, sheet, world

import addon
from addon.cli.sample_level import STONE, model


def found(*props, **criteria):
    return [(each.kind, each.severity, round(each.amount, 2)) for each in addon.check(props or None, **criteria)]


def test_a_crate_in_a_wall_is_pushed_back_to_its_own_side():
    land()
    cube("Wall", (3, 0, 1.5), (0.2, 8, 3))
    crate, sound = cube(at=(2.7, 0, 0.5)), cube(at=(0, 0, 0.505))
    assert found(crate, sound) == [("IN_WALL", "ERROR", 0.3)]
    assert addon.check([crate])[0].point[0] == approx(3, abs=0.11)
    report = addon.fix([crate, sound])
    assert (report.placed, report.findings) == ([crate], [])
    assert world(crate)[:3, 3] == approx((2.4, 0, 0.5), abs=2e-3)
    assert height(sound) == approx(0.505)


@pytest.mark.parametrize("size", [(1, 1, 1), (4, 4, 1.5)])
@pytest.mark.parametrize("degrees", [0, 20, 40])
def test_a_sunk_block_is_buried_from_half_its_height_and_never_in_a_wall(degrees, size):
    ramp(degrees)
    blocks = [cube(at=(0, y, (0.5 - share) * size[2]), size=size) for y, share in [(-5, 0.3), (0, 0.45), (5, 0.6)]]
    assert [(each.object, each.kind) for each in addon.check(blocks)] == [(blocks[2], "BURIED")]


def test_a_level_slab_that_would_tip_is_fixed_onto_its_slope():
    ramp(25)
    slab = cube(at=(0, 0, -1), size=(3, 3, 0.5))
    report = addon.fix([slab])
    assert (report.placed, report.findings) == ([slab], [])
    assert np.degrees(np.arccos(world(slab)[2, 2])) == approx(25, abs=0.01)


def test_fix_lifts_a_whole_stack_out_of_ground_that_has_risen_past_its_first_crate():
    ground, crates = land(), [cube(at=(0, 0, 1 + 2 * index)) for index in range(3)]
    addon.drop(crates)
    ground.location.z = 1.1
    assert addon.fix().findings == []
    assert [height(each) for each in crates] == approx([1.6, 2.6, 3.6], abs=TOUCH)


def test_fix_lifts_props_out_of_a_platform_that_was_raised_under_them():
    land(size=60)
    platform, crates = (
        cube("Platform", (0, 0, 0), (6, 6, 2)),
        [cube(at=(x, 0, 3), size=(1, 1, 1 + x / 9)) for x in (-2, 0, 2)],
    )
    addon.drop(crates)
    before = [world(each)[:3, 3] for each in crates]
    platform.location.z = 0.7
    addon.fix()
    assert [world(each)[:3, 3] - (0, 0, 0.7) for each in crates] == [approx(each, abs=TOUCH) for each in before]


def test_daylight_under_a_house_is_closed():
    ramp(np.degrees(np.arctan(0.2)))
    house = cube("House", (0, 0, 2.4), (4, 4, 4))
    assert found() == [("GAP", "ERROR", 0.8)]
    addon.fix()
    assert height(house) == approx(1.6, abs=TOUCH)


def test_a_crate_past_the_edge_of_a_table_would_fall():
    land()
    cube("Table", (0, 0, 0.5), (2, 2, 1))
    crate = cube(at=(1.1, 0, 1.25), size=(0.5, 0.5, 0.5))
    assert found() == [("UNSTABLE", "ERROR", 0.1)]
    addon.fix()
    assert 0.9 < world(crate)[0, 3] < 1
    assert height(crate) == approx(1.25, abs=TOUCH)


def test_paving_in_the_plane_of_the_ground_flickers():
    land()
    assert found(sheet("Paving", (1, 1, 0), size=2)) == [("FLICKER", "ERROR", 4)]


def test_clearance_is_checked_only_when_given():
    land()
    cube(at=(0, 0, 0.5)), cube(at=(1.2, 0, 0.5))
    assert (found(), found(clearance=0.5)) == ([], [("TOO_CLOSE", "ERROR", 0.2)])


def test_warnings_that_are_alike_are_folded_and_fix_leaves_them():
    land(size=40)
    coins = [cube("Coin", (2 * i, 5, 1), (0.3, 0.05, 0.3)) for i in range(4)]
    findings = addon.check()
    assert [(each.kind, each.severity, each.group) for each in findings] == [("FLOATING", "WARNING", 0)] * len(coins)
    assert not addon.fix().placed


def test_a_panel_that_is_mostly_in_another_is_no_joint():
    land()
    cube("Fence", (0, 0, 0.5), (2, 0.1, 1)), cube("Fence", (0.3, 0.01, 0.502), (2, 0.1, 1))
    assert found() == [("OVERLAP", "ERROR", 0.09)]


def test_fix_parts_two_crates_without_using_the_wall():
    land()
    wall = cube("Wall", (3, 0, 1.5), (0.2, 8, 3))
    large, small = cube(at=(1.6, 0, 0.6), size=(1.2, 1.2, 1.2)), cube(at=(2.4, 0, 0.5))
    addon.fix([large, small])
    assert max(oracle.box_depth(box_of(a), box_of(b)) for a, b in [(large, small), (small, wall), (large, wall)]) < 0.01
    assert world(small)[0, 3] < 3


def test_a_large_building_in_the_air_is_a_prop_and_what_is_hidden_is_named():
    land(size=40)
    cube("Warehouse", (0, 0, 6), (22, 22, 8))
    cube("Spare", (15, 15, 9)).hide_set(True)
    findings = addon.check()
    assert [(each.object.name, each.kind) for each in findings] == [("Warehouse", "FLOATING")]
    assert any("'Spare'" in note for note in findings.notes)
    assert any("'Terrain' counted as ground" in note for note in findings.notes)


def test_fix_names_what_it_cannot_check():
    land()
    crate = cube(at=(0, 0, 3))
    crate.scale.z = 0
    assert "zero scale" in addon.fix([crate]).skipped[0].reason


def test_nested_props_do_not_hold_each_other_in_the_air():
    land()
    pieces = [("box", STONE, (0.5, 0.5, 0.1), (0, 0, 0.05)), ("box", STONE, (0.1, 0.5, 0.5), (0.2, 0, 0.7))]
    hook = model("Hook", *pieces, ("box", STONE, (0.5, 0.5, 0.1), (0, 0, 0.65)))
    lower, upper = add("Lower", hook, (0, 0, 2)), add("Upper", hook, (-0.3, 0, 2.1))
    upper.rotation_euler.z = np.pi
    upper.scale.z = 0.5 / 0.7  # It stands on the lower's foot, and the lower's top lies on it.
    assert [(each.object, each.kind) for each in addon.check()] == [(lower, "FLOATING")]
