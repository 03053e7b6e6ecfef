"""Many props in one place: one finding for exact duplicates, and a bounded number for a heap."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scenery import add, cube, land, sheet, world

import addon


def twins(count, at=(0, 0, 0.5)):
    first = cube("Twin", at)
    return [first, *(add("Twin", first.data, at) for _ in range(count - 1))]


def are_apart(cubes):
    places = [world(each)[:3, 3] for each in cubes]
    return all(np.abs(a - b).max() > 1 - 1e-3 for a, b in itertools.combinations(places, 2))


@pytest.mark.parametrize("count", [3, 100, 600])
def test_duplicates_are_one_finding_that_counts_them(count):
    land()
    props = twins(count)
    (finding,) = addon.check(props)
    assert (finding.object, finding.other, finding.copies) == (props[1], props[0], count)
    assert (finding.kind, finding.severity) == ("OVERLAP", "ERROR")
    assert finding.text == f"duplicates 'Twin': {count} copies are in one place"


def test_each_place_has_its_own_finding_and_a_turned_copy_counts():
    land()
    props = twins(4) + twins(12, (3, 0, 0.5)) + twins(1, (-3, 0, 0.5))
    props[2].rotation_euler.z = np.pi / 2
    props[7].location.x += 1e-6
    assert sorted(each.copies for each in addon.check(props)) == [4, 12]


def test_fix_parts_them_all_and_leaves_the_first():
    land()
    props = twins(12)
    report = addon.fix(props)
    assert (set(report.placed), report.skipped, report.findings) == (set(props[1:]), [], [])
    assert are_apart(props)


def test_fix_moves_the_others_off_two_that_are_locked():
    land()
    props = twins(5)
    for each in props[3:]:
        each.lock_location = (True, True, True)
    report = addon.fix(props)
    assert set(report.placed) == set(props[:3])
    assert [each.object for each in report.skipped] == [props[4]]
    assert [each.copies for each in report.findings] == [2]
    assert are_apart(props[:4])


def test_a_heap_of_near_copies_names_each_but_not_every_pair():
    land()
    props = twins(120)
    for number, each in enumerate(props):
        each.rotation_euler.z = 0.01 * number
    found = addon.check(props)
    assert {each.object for each in found} | {each.other for each in found} == set(props)
    assert len(found) < 25 * len(props)


def test_flicker_with_the_ground_is_found_inside_the_boxes_of_many_props():
    land()
    paving = sheet("Paving", (0, 0, 0), size=0.5)
    poles = [cube("Pole", (2 + 0.3 * number, 0, 0.05), (0.1, 0.1, 0.1)) for number in range(20)]
    for number, pole in enumerate(poles):  # Each gets a far corner, so that its box takes in the paving.
        pole.data = pole.data.copy()
        pole.data.vertices.add(2)
        pole.data.vertices[-1].co, pole.data.vertices[-2].co = (-100 - number, 50, 0), (-100, -50, 0)
    found = [each for each in addon.check([paving, *poles]) if each.object == paving]
    assert [(each.kind, each.amount) for each in found] == [("FLICKER", approx(0.25))]


def test_a_road_is_compared_with_every_tile_under_it():
    tiles = [sheet("Tile", (number - 19.5, 0, 0), size=1) for number in range(40)]
    road = sheet("Road", (0, 0, 0), size=1)
    road.scale.x = 40
    found = addon.check([road], tolerance=0.001)
    assert {each.other for each in found if each.kind == "FLICKER"} == set(tiles)
