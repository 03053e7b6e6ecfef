"""Props that are no closed boxes: tables, shells and sheets."""

import numpy as np
import pytest
from pytest import approx
from scenery import CUBE, CUBE_FACES, TOUCH, cube, height, land, sample, solid, world

import addon


def table(at, name="Table"):
    """Two metres square and one high, with its origin between its feet. The top is 0.1 thick."""
    legs = [CUBE * (0.1, 0.1, 0.9) + (x, y, 0.45) for x in (-0.95, 0.95) for y in (-0.95, 0.95)]
    points = np.concatenate([*legs, CUBE * (2, 2, 0.1) + (0, 0, 0.95)])
    return solid(name, points, np.concatenate([np.add(CUBE_FACES, 8 * part) for part in range(5)]), at)


def test_an_open_rim_on_a_ridge_is_a_support():
    """The one face at a rim looks away from what the rim lies on."""
    land()
    points = [(x, y, z) for x in (-2, 2) for y, z in [(-1, 0), (1, 0), (0, 1)]]
    roof = solid("Roof", points, [(0, 2, 1), (3, 4, 5), (0, 3, 5, 2), (1, 2, 5, 4), (0, 1, 4, 3)])
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    rim = [*square * 0.6, *square * 0.3 + (0, 0, 0.5)]
    hood = solid("Hood", rim, [(i, (i + 1) % 4, (i + 1) % 4 + 4, i + 4) for i in range(4)], (0, 0.1, 1))
    roof.location.z, hood.location.z = 3, 4
    addon.drop([roof], carry=True)
    assert (height(roof), height(hood)) == approx((0, 1), abs=TOUCH)


@pytest.mark.parametrize("contact", ["REST", "EMBED"])
def test_a_table_that_straddles_a_post_rests_on_it_and_is_not_pushed_off(contact):
    land()
    post, top = cube("Post", (0, 0, 2), (0.4, 0.4, 3.5)), table((0, 0, 6))
    assert addon.drop([post, top], contact=contact, align="KEEP", push_clear=True).placed == [post, top]
    assert world(top)[:3, 3] == approx((0, 0, 3.5 - 0.9), abs=TOUCH)


def test_a_crown_holds_only_a_tree_that_was_dropped_onto_it():
    land()
    lower, upper = sample("Tree", (0, 0, 1)), sample("Tree", (0, 0, 20))
    addon.drop([lower, upper], align="KEEP")
    assert not addon.check([lower, upper]).errors
    upper.location.x += 0.001
    assert [each.kind for each in addon.check([lower, upper]).errors] == ["FLOATING"]


@pytest.mark.parametrize("width", [0.6, 3])
def test_what_reaches_into_an_open_underside_from_below_is_no_overlap(width):
    land()
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    sides = [(i, (i + 1) % 4, 4) for i in range(4)]
    solid("Tent", [*square * 0.5, (0, 0, 2)], [*sides, (3, 2, 1, 0)])
    hood = solid("Basket", [*square * width / 2, (0, 0, width / 2)], sides, (0, 0, 5))
    addon.drop([hood], align="KEEP")
    assert height(hood) < 2
    assert "OVERLAP" not in [each.kind for each in addon.check()]
