"""Props in zones and doorways, as the check finds them and Fix mends them."""

import pytest
from dressed_levels import SIDEBAR
from pytest import approx
from scenery import TOUCH, cube, land, place, solid

import addon
from addon.actions.check import set_ignored
from addon.actions.rules import set_thing


def zone(size, at):
    set_thing([obj := cube("Arena", at, size)], "KEEP_CLEAR")
    return obj


def blocking(**options):
    return {(each.object, each.other, each.severity) for each in addon.check(**options) if each.kind == "BLOCKS"}


@pytest.mark.parametrize("terrain", [None, "Terrain"])
@pytest.mark.parametrize("name", ["Crate", "Cube"])
def test_a_prop_deep_in_a_zone_is_an_error_and_leaves_it_by_the_shortest_way(name, terrain):
    land()
    arena, prop = zone((10, 12, 3), (0, 0, 1)), cube(name, (1, 0, 0.5))
    assert blocking(terrain=terrain) == {(prop, arena, "ERROR")}
    assert not addon.fix(terrain=terrain).findings
    assert (place(prop), place(arena)) == (approx((5.5, 0, 0.5), abs=0.05), approx((0, 0, 1)))


def test_a_prop_that_touches_a_zone_or_stands_in_its_notch_is_clear():
    land()
    outline = [(-4, -4, 1), (4, -4, 1), (4, -1, 1), (-1, -1, 1), (-1, 4, 1), (-4, 4, 1)]
    set_thing([yard := solid("Yard", outline, [range(6)])], "KEEP_CLEAR")
    cube("Crate", (2, 2, 0.5)), cube("Barrel", (-0.505, 2, 0.5))
    chest = cube("Chest", (-1.2, 0, 0.5))
    assert blocking() == {(chest, yard, "ERROR")}
    addon.fix()
    assert place(chest) == approx((-0.5, 0, 0.5), abs=0.05)


@pytest.mark.parametrize("each", [False, True])
def test_the_floor_under_a_zone_and_the_prop_that_carries_it_are_not_in_it(each):
    land()
    cube("Tile", (0, 0, 0.05), (1.5, 1.5, 0.1))
    stove = cube("Stove", (1.4, 0, 0.5))
    zone((3, 3, 2), (-0.5, 0, 0)).parent = stove
    assert blocking(each=each) == set()


def test_a_finding_that_is_ignored_on_the_zone_is_not_mended():
    land()
    arena, crate = zone((4, 4, 3), (0, 0, 1)), cube("Crate", (1, 0, 0.5))
    set_ignored([(arena, "BLOCKS", True)])
    assert not addon.fix().findings
    assert place(crate) == approx((1, 0, 0.5), abs=TOUCH)


@pytest.mark.parametrize("each", [False, True])
def test_only_what_stands_in_the_way_blocks_a_door_and_fix_leaves_it(each):
    land()
    cube("Wall", (0, 0, 1.5), (0.2, 6, 3))
    door = cube("Door", (0, 0, 1.05), (0.26, 1, 2.1))
    cube("Door Frame", (0, 0, 1.1), (0.24, 1.1, 2.2))
    cube("Rug", (-0.6, 0, 0.01), (0.8, 0.8, 0.02)), cube("Grass", (-1, 0.45, 0.1), (0.05, 0.05, 0.2))
    cube("Poster", (-0.14, 0, 1.6), (0.02, 0.4, 0.4)), cube("Dresser", (-0.5, -1, 0.5), (0.6, 1, 1))
    wardrobe = cube("Wardrobe", (0.6, 0, 1), (0.6, 1.5, 2))
    ((blocker, other, severity),) = blocking(each=each)
    assert (blocker, other.name.startswith(door.name), severity) == (wardrobe, True, "WARNING")
    if not each:
        addon.fix()
        assert place(wardrobe) == approx((0.6, 0, 1), abs=TOUCH)


def test_a_prop_that_is_pushed_out_of_another_does_not_stay_in_a_doorway():
    land()
    cube("Wall", (0, 0, 1.5), (0.2, 6, 3)), cube("Door", (0, 0, 1.05), (0.26, 1, 2.1))
    cube("Chest", (0.6, 1.1, 0.5)), (crate := cube("Crate", (0.6, 0.3, 0.4), (0.8, 0.8, 0.8)))
    addon.drop([crate], **SIDEBAR)
    assert blocking() == set()
