"""An error needs evidence, and Fix moves nothing without one. Each rule of the check has a case here."""

import bpy
import numpy as np
import pytest
from dressed_levels import SIDEBAR
from pytest import approx
from scenery import (
    CUBE,
    CUBE_FACES,
    TOUCH,
    block,
    copy,
    everything,
    height,
    hut,
    land,
    poses,
    room,
    sample,
    sheet,
    solid,
)

import addon

ERROR, WARNING = "ERROR", "WARNING"
UNIT = (1, 1, 1)


def line(name, start, size, step, count):
    first = block(name, start, size)
    return [first, *(copy(first, (step * number, 0, 0)) for number in range(1, count))]


def lake():
    sheet("Water", (0, 0, 2), 10)


def wall():
    return block("Cube", (0, 0, 0), (0.2, 3, 2.5))


def cliff():
    block("Cliff", (0, 0, 0), (1, 9, 5))["groundsnap_thing"] = "GROUND"


def carton():
    shells = np.concatenate([CUBE, CUBE * 0.996]), np.concatenate([CUBE_FACES, np.flip(CUBE_FACES, 1) + 8])
    return solid("Carton", *shells, (0, 0, 0.498))


# What is built, and the (kind, severity) of each finding.
CASES = {
    "a hut": (hut, []),
    "a hut in the air": (lambda: hut(z=1), [("FLOATING", ERROR)]),
    "a hut with a doubled wall": (lambda: copy(hut()[0]), [("OVERLAP", ERROR)]),
    "a board 3 cm off a wall": (lambda: (wall(), block("Plane", (0.14, 0, 1), (0.02, 1, 1))), []),
    "a board 8 cm off a wall": (lambda: (wall(), block("Plane", (0.19, 0, 1), (0.02, 1, 1))), [("FLOATING", ERROR)]),
    "a crate 3 cm up": (lambda: block("Crate", (0, 0, 0.03), UNIT), [("FLOATING", ERROR)]),
    "a hairline under a truck": (lambda: block("Truck", (0, 0, 0.06), (2, 7, 3)), []),
    "a tiny crate 5 mm up": (lambda: block("Crate", (0, 0, 0.005), (0.02,) * 3), [("FLOATING", ERROR)]),
    "a crate up against a wall": (lambda: (wall(), block("Crate", (0.6, 0, 1), UNIT)), [("FLOATING", ERROR)]),
    "a cabinet up against a wall": (lambda: (wall(), block("Cabinet", (0.6, 0, 1), UNIT)), []),
    "a bush up against a wall": (lambda: (wall(), block("Bush", (0.6, 0, 1), (1, 1, 1.2))), []),
    "a panel that only touches another": (
        lambda: (block("Fence", (0, 0, 0), (2, 0.1, 1)), block("Fence", (1.95, 0, 0.3), (2, 0.1, 1))),
        [("FLOATING", ERROR)],
    ),
    "a crate on grass": (
        lambda: (block("Grass", (0, 0, 0), (2, 2, 0.5)), block("Crate", (0, 0, 0.5), UNIT)),
        [("FLOATING", ERROR)],
    ),
    "a tree on water": (lambda: (lake(), sample("Tree", (0, 0, 1.9))), [("FLOATING", ERROR)]),
    "a barrel in water": (lambda: (lake(), block("Barrel", (0, 0, 1.6), UNIT)), []),
    "a cloud": (lambda: block("Cloud", (0, 0, 9), UNIT), []),
    "coins": (lambda: line("Coin", (0, 0, 1), (0.3, 0.05, 0.3), 1, 3), [("FLOATING", WARNING)] * 3),
    "coins of which one stands": (
        lambda: copy(line("Coin", (0, 0, 1), (0.3, 0.05, 0.3), 1, 3)[0], (0, 3, -1)),
        [("FLOATING", ERROR)] * 3,
    ),
    "coins of one name, each with a mesh of its own": (
        lambda: [block("Coin", (step, 0, 1), (0.3, 0.05 * step, 0.3)) for step in (1, 2, 3)],
        [("FLOATING", WARNING)] * 3,
    ),
    "crates that all fly": (lambda: line("Crate", (0, 0, 1), UNIT, 2, 3), [("FLOATING", ERROR)] * 3),
    "a platform with a crate": (
        lambda: (block("Cube", (0, 0, 2), (3, 3, 0.5)), block("Crate", (0, 0, 2.5), UNIT)),
        [("FLOATING", WARNING)],
    ),
    "a sunk block": (lambda: block("Cube", (0, 0, -0.8), UNIT), [("BURIED", ERROR)]),
    "a sunk block that bears a mug": (
        lambda: (block("Cube", (0, 0, -0.8), UNIT), block("Mug", (0, 0, 0.2), (0.1,) * 3)),
        [],
    ),
    "a sunk stump to walk on": (lambda: block("Stump", (0, 0, -7), (6, 6, 9)), []),
    "a sunk piece of a structure": (lambda: (wall(), block("Cube", (0.5, 0, -0.8), UNIT)), []),
    "a crate sunk in a platform": (
        lambda: (block("Cube", (0, 0, 0), (5, 5, 2)), block("Crate", (0, 0, 1.2), UNIT)),
        [("BURIED", ERROR)],
    ),
    "a piece inside a wall": (lambda: (wall(), block("Knob", (0, 1, 1), (0.05,) * 3)), [("OVERLAP", ERROR)]),
    "a decal 3 cm up": (lambda: block("Debris", (0, 0, 0.03), (1, 1, 0.002)), []),
    "a crate 3 cm in the one under it": (lambda: copy(block("Crate", (0, 0, 0), UNIT), (0.1, 0.1, 0.97)), []),
    "two crates": (lambda: line("Crate", (0, 0, 0), UNIT, 0.9, 2), [("OVERLAP", ERROR)]),
    "a crate in a wall": (lambda: (wall(), block("Crate", (0.5, 0, 0), UNIT)), [("IN_WALL", ERROR)]),
    "a crate in a pillar": (
        lambda: (block("Pillar", (0, 0, 0), (1, 1, 3)), block("Crate", (0.8, 0.1, 0), UNIT)),
        [("OVERLAP", WARNING)],
    ),
    "a chest in its straps": (
        lambda: (block("Chest", (0, 0, 0), (1, 1.4, 1)), block("Strap", (0, 0.4, 0), (1.04, 0.1, 1.02))),
        [],
    ),
    "a statue on water": (lambda: (lake(), block("Statue", (0, 0, 2), UNIT)), [("FLOATING", ERROR)]),
    "a crate up in a wall": (lambda: (wall(), block("Crate", (0.596, 0, 1), UNIT)), [("FLOATING", ERROR)]),
    "a rock up against another": (lambda: copy(block("Rock", (0, 0, 0), UNIT), (1, 0, 0.7)), [("FLOATING", ERROR)]),
    "a rock set into another": (lambda: copy(block("Rock", (0, 0, 0), UNIT), (0.6, 0.1, 0.6)), []),
    "a rock in a wall": (lambda: (wall(), block("Rock", (0.5, 0, 0), UNIT)), []),
    "a crate in grass": (lambda: (block("Grass", (0, 0, 0), (2, 2, 0.5)), block("Crate", (0.1, 0, 0), UNIT)), []),
    "grass through a floor": (
        lambda: (block("Deck", (0, 0, 0), (5, 5, 0.2)), block("Grass", (1, 0, 0), (0.3, 0.3, 0.5))),
        [("OVERLAP", WARNING)],
    ),
    "two rocks of one model in each other": (lambda: copy(block("Rock", (0, 0, 0), UNIT), (0.6, 0.1, -0.1)), []),
    "a rock that is two thirds under": (lambda: block("Rock", (0, 0, -0.66), UNIT), []),
    "a rock that is five sixths under": (lambda: block("Rock", (0, 0, -0.83), UNIT), [("BURIED", ERROR)]),
    "a crate through a thick rug": (
        lambda: (block("Rug", (0, 0, 0), (2, 2, 0.1)), block("Crate", (0.1, 0, 0), UNIT)),
        [],
    ),
    "a barrel in a tree's crown": (lambda: (sample("Tree"), block("Barrel", (1.1, 0, 0), (0.6, 0.6, 2))), []),
    "two blocks deep in each other on a wall": (
        lambda: (wall(), copy(block("Cube", (0, 0, 2.5), (0.6, 0.6, 0.6)), (0.05, 0.3, -0.05))),
        [],
    ),
    "a keyed crate in the air": (lambda: block("Crate", (0, 0, 3), UNIT).keyframe_insert("location"), []),
    "paving that is sunk almost to its top": (lambda: block("Cube", (0, 0, -0.07), (1, 1, 0.09)), []),
    "towers that all fly": (lambda: line("Tower", (0, 0, 1), (1, 1, 3), 2, 3), [("FLOATING", ERROR)] * 3),
    "a sunk piece at a wall of the ground": (lambda: (cliff(), block("Cube", (1, 0, -0.8), UNIT)), []),
    "a crate over a table's edge, against a wall": (
        lambda: (cliff(), block("Table", (1.9, 0, 0), (2, 2, 1)), block("Crate", (0.75, 0, 1), (0.5,) * 3)),
        [],
    ),
    "two pieces on one spot": (
        lambda: (block("Cube", (0, 0, 0), (1, 1, 3)), block("Cube", (0, 0, 0), (2, 2, 1))),
        [("OVERLAP", WARNING)],
    ),
    "two rocks of one model on one spot": (
        lambda: copy(block("Rock", (0, 0, 0), UNIT), (0.2, 0.1, -0.1)),
        [("OVERLAP", WARNING)],
    ),
    "a closed carton": (carton, []),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_found_and_that_fix_mends_the_errors_and_moves_nothing_else(case):
    build, expected = CASES[case]
    land(size=60), build()
    before, findings = poses(everything()), addon.check()
    assert [(each.kind, each.severity) for each in findings] == expected
    report = addon.fix()
    assert report.findings.errors == []
    assert np.array_equal(poses(everything()), before) == (not findings.errors)


@pytest.mark.parametrize(("name", "found"), [("House", ["GAP"]), ("Cube", [])])
def test_daylight_is_an_error_only_under_what_is_named(name, found):
    land(lambda x, y: 0.2 * x)
    house = block(name, (0, 0, 0.1), (2, 2, 3))
    home = bpy.data.collections.new("Buildings")
    bpy.context.scene.collection.children.link(home)
    home.objects.link(house)
    assert [each.kind for each in addon.check()] == found


@pytest.mark.parametrize(("name", "severity"), [("Crate", ERROR), ("Cube", WARNING)])
def test_only_a_free_standing_prop_is_sure_to_fall(name, severity):
    land(), block("Table", (0, 0, 0), (2, 2, 1)), block(name, (1.1, 0, 1), (0.5,) * 3)
    assert [(each.kind, each.severity) for each in addon.check()] == [("UNSTABLE", severity)]


def test_fix_brings_a_structure_down_as_one_with_what_stands_in_it():
    land(size=60)
    pieces = [*hut(z=1), block("Mug", (2, 0, 3.7), (0.1,) * 3)]
    pieces[4].scale.x = 0.5  # Too narrow a roof to be a platform.
    pieces[5].location.x = 0
    before = poses(pieces)
    addon.fix()
    assert (poses(pieces) - before)[:, :3, 3] == approx(np.tile((0, 0, -1), (6, 1)), abs=TOUCH)


def test_fix_does_not_mend_a_warning_that_its_own_work_has_made_an_error():
    land(), wall()
    torches = [block("Torch", (x, y, 1.5), (0.1, 0.1, 0.5)) for x, y in [(0.3, -1), (0.3, 0), (0.3, 1), (0, 0.5)]]
    assert [each.object for each in addon.check().errors] == torches[3:]
    addon.fix()
    assert [height(each) for each in torches[:3]] == [1.5] * 3


@pytest.mark.parametrize("each", [False, True])
def test_a_wall_never_gives_way_to_a_larger_wardrobe(each):
    land()
    panel, wardrobe = block("Wall", (0, 0, 0), (0.2, 1, 2)), block("Wardrobe", (0.35, 0, 0), (0.6, 3, 2.2))
    addon.fix(each=each)
    assert (*panel.location, *wardrobe.location) == approx((0, 0, 0, 0.4, 0, 0), abs=0.03)


def test_each_takes_nothing_for_a_joint():
    room()
    block("obj_1", (0, 0, 0), (2, 1, 1)), block("obj_2", (1.2, 0, 0), (1, 0.8, 1.4))
    assert (len(addon.check()), len(addon.check(each=True).errors)) == (0, 1)
    assert not addon.fix(each=True).findings


def test_what_was_dropped_and_then_hung_by_hand_is_held():
    land(), wall()
    addon.drop([sign := block("Sign", (2, 0, 1), (0.1, 1, 1))], **SIDEBAR)
    sign.location = (0.15, 0, 1)
    assert not addon.check()


def tiles(columns, rows, x=0):
    return [block("Floor", (x + 4 * i, 4 * j, -0.2), (4, 4, 0.2)) for i in range(columns) for j in range(rows)]


def test_tiles_that_overlap_flicker_before_there_are_any_props():
    tiles(2, 2), tiles(2, 2, x=7)
    assert [(each.kind, each.amount) for each in addon.check()] == [("FLICKER", approx(4.2, abs=0.01))] * 2


@pytest.mark.parametrize("which", [0, 1, 5])
@pytest.mark.parametrize(("slip", "is_found"), [((0, 0, 0.03), True), ((0, -0.03, 0), True), ((0, 0, 0.5), False)])
def test_a_tile_that_is_just_off_its_neighbours_is_named(which, slip, is_found):
    tile = tiles(4, 4)[which]
    tile.location = np.add(tile.location, slip)
    seams = [(each.object, each.amount) for each in addon.check() if each.kind == "SEAM"]
    assert seams == [(tile, approx(0.03, abs=1e-4))] * is_found


def test_of_a_stack_under_ground_only_the_foot_is_buried():
    land()
    foot, _ = block("Crate", (0, 0, -3), UNIT), block("Chest", (0, 0, -2), (0.8,) * 3)
    assert [(each.object, each.kind) for each in addon.check()] == [(foot, "BURIED")]


@pytest.mark.parametrize("side", [-1, 1])
def test_a_painting_that_is_just_too_low_on_a_chest_is_sound_on_any_wall(side):
    room()
    for obj in everything():
        obj.location.x += 20
    block("Chest", (20 + side * 3.5, 0, 0), UNIT), block("Painting", (20 + side * 3.95, 0, 0.97), (0.1, 0.8, 0.8))
    assert not addon.check()


def test_a_panel_in_a_level_line_does_not_rest_on_the_foot_of_the_next():
    land(), block("Cube", (0, 0, 0), (2, 2, 1))
    points = np.concatenate([CUBE * (2.2, 0.2, 0.1) + (0, 0, 0.05), CUBE * (1.6, 0.1, 1) + (0, 0, 0.6)])
    panel = solid("Fence", points, np.concatenate([CUBE_FACES, np.add(CUBE_FACES, 8)]), (0, 0, 1))
    hovering = copy(panel, (2.15, 0.01, 0))
    assert [(each.object, each.kind) for each in addon.check().errors] == [(hovering, "FLOATING")]


def test_a_piece_of_a_structure_may_be_meant_to_be_inside_another():
    land(), wall()
    pins = block("Pin", (0, 1, 1), (0.05, 0.05, 0.1)), block("Pin", (0, 1, 1.1), (0.04, 0.04, 0.2))
    assert {(each.object, each.kind, each.severity) for each in addon.check()} == {
        (pin, "OVERLAP", WARNING) for pin in pins
    }


def test_a_chest_does_not_rest_on_the_piece_that_hangs_under_it():
    land()
    chest, _ = block("Chest", (0, 0, 2), UNIT), block("Knob", (0, 0, 1.9), (0.1,) * 3)
    assert [(each.object, each.kind, each.amount) for each in addon.check()] == [(chest, "FLOATING", approx(2))]


def test_a_painting_on_its_wall_does_not_hide_a_floating_hut():
    land()
    pieces = [*hut(z=2), block("Painting", (1, 1.85, 3), (0.5, 0.1, 0.5))]
    before = poses(pieces)
    assert [finding.amount for finding in addon.check()] == approx([2], abs=TOUCH)
    addon.fix()
    assert (poses(pieces) - before)[:, 2, 3] == approx([-2] * 6, abs=TOUCH)


def test_no_wall_gives_way_to_another_even_with_each():
    land()
    block("Wall", (0, 4, 0), (8, 0.2, 3)), block("Wall", (4, 0, 0), (0.2, 8, 3))
    assert not addon.fix(each=True).moved


def test_fix_lifts_no_prop_past_the_floor_that_it_is_buried_under():
    land()
    block("Crate", (0, 0, 0), (2, 2, 3))
    barrel = block("Barrel", (0, 0, -1), (0.5, 0.5, 0.5))
    assert [skipped.reason for skipped in addon.fix().skipped] == ["it would end on another floor"]
    assert height(barrel) == approx(-1)


def test_a_barrel_among_flagstones_cuts_them_by_no_more_than_they_are_high():
    land()
    block("Paving", (2.3, 0, 0), (4, 4, 0.08))["groundsnap_thing"] = "GROUND"
    block("Barrel", (0, 0, 0), (1, 1, 1))
    assert [finding.amount for finding in addon.check()] == approx([0.08], abs=0.01)
