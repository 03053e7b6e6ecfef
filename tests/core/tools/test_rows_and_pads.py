"""Rows and pads."""

import numpy as np
from pytest import approx
from seeded import seeded

from addon.core.tools.pads import Pad, cells_of, lattice
from addon.core.tools.row import beside, eased, joints, points_along, spaced


def test_a_row_goes_round_a_corner_at_its_spacing_and_side():
    line = beside(np.array([(0, 0, 0), (10, 0, 0), (10, 10, 0.0)]), 1)
    points, ahead = spaced(line, 6)
    assert points[:, :2] == approx(np.array([(0, 1), (6, 1), (9, 4), (9, 10)]))
    assert ahead[:, 0] == approx([1, 1, 0, 0])


@seeded
def test_joints_are_one_span_apart_and_on_the_line(rng):
    x, span, level = np.linspace(0, 30, 400), rng.uniform(0.5, 4), rng.random() < 0.5
    line = np.c_[x, 2 * np.sin(x * rng.uniform(0, 0.6)), 3 * np.sin(x * rng.uniform(0, 0.5))]
    found = points_along(line, joints(line, span, level))
    assert np.linalg.norm(np.diff(found, axis=0)[:, : 3 - level], axis=1) == approx(span, rel=1e-6)
    assert found[:, 1] == approx(np.interp(found[:, 0], x, line[:, 1]), abs=1e-3)
    assert found[-1, 0] > 30 - span


@seeded
def test_an_eased_line_bends_less_and_is_flatter_by_no_more_than_allowed(rng):
    x, allowance = np.arange(31.0), rng.uniform(0.05, 0.5)
    line = np.c_[x, 0 * x, rng.uniform(0.3, 3) * np.sin(x * rng.uniform(0.2, 0.6)) + rng.uniform(-0.5, 0.5) * x]
    before, after = np.diff(line[:, 2]), np.diff(eased(line, 1, allowance)[:, 2])
    assert (np.abs(after) <= np.abs(before) + 1e-9).all()
    assert np.abs(after - before).max() <= allowance + 1e-9
    assert np.abs(np.diff(after)).sum() < np.abs(np.diff(before)).sum()


def test_a_small_pad_makes_the_lattice_finer_only_for_those_that_it_meets():
    pads = [Pad(np.array([(x, -2, 0), (x, 2, 0)], float), 2, 0, reach) for x, reach in [(0, 8), (9, 1), (50, 8)]]
    assert cells_of(pads) == [1 / 16, 1 / 16, 1 / 2]


def test_each_of_two_near_pads_keeps_its_own_height():
    pads = [Pad(np.array([(x, -2, z), (x, 2, z)], float), 2, 0.5, 5) for x, z in [(0, 1), (7, 3)]]
    points, _, pull, height = lattice(pads, cells_of(pads))
    for x, z in [(0, 1), (7, 3)]:
        on_pad = (np.abs(points - (x, 0)) <= 2).all(1)
        assert on_pad.sum() > 100
        assert np.c_[pull, height][on_pad] == approx(np.tile((1, z), (on_pad.sum(), 1)))
    assert not pull[points[:, 0] < -7].any()
