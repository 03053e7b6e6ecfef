"""Seating props again as they were placed."""

import bpy
import numpy as np
import pytest
from pytest import approx
from scenery import TOUCH, axis, cube, height, land, ramp, select, sheet

import addon


def test_redrop_uses_each_prop_s_own_options_and_terrain():
    (terrain, normal), deck = ramp(20), sheet("Deck", (0, 0, 6))
    tilted, upright, on_deck, never = (cube(at=(0, y, 9)) for y in (0, 2, 4, 6))
    addon.drop([tilted], terrain, random_yaw=1)
    addon.drop([upright], terrain, contact="ORIGIN", align="UPRIGHT", offset=0.3)
    addon.drop([on_deck], deck)
    heading = tilted.rotation_euler[:]
    terrain.location.z, deck.location.z = 1, -7
    assert len(addon.redrop().placed) == 3
    assert axis(tilted) == approx(normal, abs=1e-5)
    assert tilted.rotation_euler[:] == approx(heading, abs=1e-5)
    expected = [1 + 0.5 * np.cos(np.radians(20)), 1.3, -6.5, 9]
    assert [height(obj) for obj in (tilted, upright, on_deck, never)] == approx(expected, abs=TOUCH)


def test_redrop_of_the_selection_leaves_the_rest():
    terrain, crates = land(), [cube(at=(x, 0, 3)) for x in (0, 3)]
    addon.drop(crates)
    terrain.location.z = -1
    select(crates[0])
    bpy.ops.groundsnap.redrop(selected_only=True)
    assert [height(crate) for crate in crates] == approx([-0.5, 0.5], abs=TOUCH)


def test_redrop_says_when_the_terrain_was_renamed():
    terrain, crate = land(), cube(at=(0, 0, 3))
    addon.drop([crate], terrain)
    terrain.name, terrain.location.z = "Hills", 1
    assert "'Terrain' is gone or renamed" in addon.redrop().notes[0]
    assert height(crate) == approx(1.5, abs=TOUCH)


@pytest.mark.parametrize("raised", [0.7, 9])
def test_props_go_up_with_sculpted_ground_and_not_down_to_the_sea_bed(raised):
    terrain, crates = land(), [cube(at=(0, 0, z)) for z in (1, 3)]
    sheet("Sea bed", (0, 0, -5))
    addon.drop(crates)
    terrain.location.z = raised
    assert addon.check(crates)[0].kind == "BURIED"
    addon.redrop()
    assert [height(crate) for crate in crates] == approx([raised + 0.5, raised + 1.5], abs=TOUCH)


def test_a_prop_that_is_another_s_terrain_is_dropped_again_too():
    terrain, table, cup = land(), cube("Table", (0, 0, 2)), cube("Cup", (0, 0, 5), (0.2, 0.2, 0.2))
    addon.drop([table], terrain)
    addon.drop([cup], table)
    terrain.location.z = -2
    addon.redrop()
    assert (height(table), height(cup)) == approx((-1.5, -0.9), abs=TOUCH)


def test_align_does_not_forget_how_deep_a_prop_was_sunk():
    land()
    sheet("Cellar", (0, 0, -4))
    crate = cube(at=(0, 0, 3))
    addon.drop([crate], offset=-0.7)
    addon.align([crate])
    addon.redrop()
    assert height(crate) == approx(-0.2, abs=TOUCH)


@pytest.mark.parametrize("keep", [True, False])
def test_a_tweak_by_hand_is_kept_on_request(keep):
    terrain, chest = land(), cube(at=(0, 0, 2))
    addon.drop([chest])
    chest.location.z, chest.rotation_euler.x, terrain.location.z = 0.2, 0.2, 1
    addon.redrop(keep_tweaks=keep)
    assert (height(chest), chest.rotation_euler.x) == approx((1.2, 0.2) if keep else (1.5, 0), abs=TOUCH)
