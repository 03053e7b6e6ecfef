"""Tipping on contacts, against a search over all tilts."""

import numpy as np
from pytest import approx
from seeded import seeded

from addon.core.place.balance import balance

SLACK = np.full(1, 1e-9)


def tipped(levers, gaps, most):
    return balance(np.zeros(len(gaps), int), np.array(levers, float).T, np.array(gaps, float), np.array([most]), SLACK)


def test_a_weight_beside_two_feet_tips_until_the_third_lands():
    found = tipped([(1, 1), (1, -1), (-1, 0)], [0, 0, 0.2], 1.0)
    assert found.tilt[:, 0] == approx([0.1, 0], abs=1e-9)
    assert found.descent == approx([0.1])
    assert not found.hinge.any()


def test_with_no_third_it_tips_as_far_as_it_may_about_the_nearest_edge():
    found = tipped([(2, 1), (2, -3), (4, 0)], [0, 0, 0], 0.25)
    assert found.hinge[:, 0] == approx([2, 0])
    assert found.tilt[:, 0] == approx([0.25, 0], abs=1e-9)


@seeded
def test_no_tilt_lets_the_weight_come_lower(rng):
    levers = np.r_[rng.uniform(-1, 1, (rng.integers(1, 12), 2)), [(1, 1), (1, -1), (-1, 1), (-1, -1)]]
    gaps = rng.uniform(0, 0.1, len(levers))
    gaps -= gaps.min()
    found, tilts = tipped(levers, gaps, 9.0), np.mgrid[-0.1:0.1:201j, -0.1:0.1:201j].reshape(2, -1)
    assert (gaps + levers @ found.tilt[:, 0]).min() == approx(found.descent[0], abs=1e-9)
    assert found.descent[0] >= (gaps[:, None] + levers @ tilts).min(0).max() - 1e-9
