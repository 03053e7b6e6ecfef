"""Props that land on each other, and loose parts that fall as one."""

import itertools

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import (
    CUBE,
    CUBE_FACES,
    TOUCH,
    bumps,
    cube,
    faces,
    height,
    land,
    ramp,
    sample,
    solid,
    world,
)

import addon


def test_props_stack_lowest_first_unless_stacking_is_off():
    land()
    crates = [cube(at=(0.1 * level, 0, 2 * level + 1)) for level in (2, 0, 1)]
    addon.drop(crates)
    assert [height(crate) for crate in crates] == approx([2.5, 0.5, 1.5], abs=TOUCH)
    addon.drop(crates, stack=False)
    assert [height(crate) for crate in crates] == approx([0.5] * 3, abs=TOUCH)


def test_a_buried_stack_comes_up_in_order():
    land()
    crates = [cube(at=(0, 0, level - 9)) for level in range(3)]
    addon.drop(crates)
    assert [height(crate) for crate in crates] == approx([0.5, 1.5, 2.5], abs=TOUCH)


def test_a_stack_falls_when_its_foot_is_taken_away():
    land()
    crates = [cube(at=(0, 0, 2 * level + 1)) for level in range(3)]
    addon.drop(crates)
    crates[0].location.x = 5
    addon.redrop()
    assert [height(crate) for crate in crates] == approx([0.5, 0.5, 1.5], abs=TOUCH)


def test_a_crate_in_a_wall_falls_past_the_neighbours_that_it_abuts():
    land()
    crates = [cube(at=(x, 0, z)) for x in (0, 1) for z in (0.5, 1.5)]
    crates[0].location.x = -4
    addon.drop(crates)
    assert [height(crate) for crate in crates] == approx([0.5, 0.5, 0.5, 1.5], abs=TOUCH)


@pytest.mark.parametrize("lean", [0.02, 0.05, 0.3])
def test_a_prop_held_by_a_steep_face_stays_there(lean):
    land()
    pillar = solid("Pillar", CUBE * (1, 1, 4) - np.outer(CUBE[:, 2] * 4 * lean, (1, 0, 0)), CUBE_FACES, (0, 0, 2))
    crate = cube(at=(1, 0, 9), size=(1, 0.5, 1))
    for _ in range(2):
        addon.drop([pillar, crate], align="KEEP")
        assert height(crate) == approx(2.5, abs=0.01)


def test_a_cup_keeps_its_shelf_when_the_bookcase_falls():
    land()
    bookcase = cube("Foot", (0, 0, 5), (1, 1, 0.1))
    for level in (0.5, 1):
        cube("Shelf", (0, 0, level), (1, 1, 0.1), bookcase)
    cup = cube("Cup", (0, 0, 5.7), (0.1, 0.1, 0.1))
    addon.drop([cup, bookcase])
    assert height(cup) == approx(0.65, abs=TOUCH)


def test_trees_whose_crowns_overlap_do_not_climb_each_other():
    terrain, _ = ramp(25)
    trees = [sample("Tree", (x, 0, z)) for x, z in [(0, 3), (0.9, 3.6), (2.4, 9)]]
    addon.drop(trees, align="UPRIGHT")
    assert [oracle.clearance(faces(tree), faces(terrain)) for tree in trees] == approx([0] * 3, abs=TOUCH)


def test_a_locked_prop_is_landed_on():
    land()
    shelf, crate = cube("Shelf", (0, 0, 3)), cube(at=(0, 0, 7))
    shelf.lock_location = (True,) * 3
    addon.drop([shelf, crate])
    assert (height(shelf), height(crate)) == approx((3, 4), abs=TOUCH)


def test_loose_parts_stay_one_body_and_their_copies_another():
    terrain = land(bumps)
    parts = [cube("Top", (0, 0, 5), (2, 2, 0.2)), cube("Leg", (0.5, 0, 4.4), (0.3, 0.3, 1))]
    between = np.linalg.inv(world(parts[0])) @ world(parts[1])
    addon.drop(parts, together=True)
    copies = [part.copy() for part in parts]
    for copy in copies:
        bpy.context.scene.collection.objects.link(copy)
        copy.location.x += 5
    addon.redrop()
    for top, leg in (parts, copies):
        assert np.linalg.inv(world(top)) @ world(leg) == approx(between, abs=1e-5)
        assert oracle.clearance(faces(top, leg), faces(terrain)) == approx(0, abs=TOUCH)


@pytest.mark.parametrize("selected", [True, False])
def test_a_table_that_straddles_a_lower_one_stays_on_its_top(selected):
    ramp(3)
    low, high = cube("Low", (0, 0, 0.9), (0.6, 0.6, 0.1)), cube("High", (0, 0, 5), (1.4, 1.4, 0.1))
    for table, spread, leg in [(low, 0.25, 0.9), (high, 0.6, 0.6)]:
        for x, y in itertools.product([-spread, spread], repeat=2):
            cube("Leg", (x, y, -leg / 2), (0.1, 0.1, leg), table)
    addon.drop([low], align="UPRIGHT")
    if selected:
        low.lock_rotation = [True] * 3
    addon.drop([high, low] if selected else [high])
    assert oracle.clearance(faces(high, children=False), faces(low)) == approx(0, abs=TOUCH)
