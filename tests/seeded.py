"""Property tests. GROUNDSNAP_CASES sets the number of cases for each, and GROUNDSNAP_SEED draws others."""

import os

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings, strategies

CASES = int(os.environ.get("GROUNDSNAP_CASES", 25))
SEED = int(os.environ.get("GROUNDSNAP_SEED", 0))
# A smaller seed is no simpler a case, so nothing is shrunk.
QUICK = {"deadline": None, "database": None, "phases": [Phase.generate], "suppress_health_check": list(HealthCheck)}


def seeded(test):
    """Run a test of a random generator on many seeds."""

    @seed(SEED)
    @settings(max_examples=CASES, **QUICK)
    @given(strategies.integers(0, 2**48))
    def run(number):
        test(np.random.default_rng(number))

    run.case = test
    return run


def triangles(rng, count, lattice):
    """On a lattice, many are vertical, collapsed, coplanar or share edges."""
    if lattice:
        return rng.integers(-2, 3, (count, 3, 3)) / 2
    stretch = 10 ** rng.uniform(-3, 0.3, (count, 3, 1))
    return rng.uniform(-1, 1, (count, 1, 3)) + rng.normal(size=(count, 3, 3)) * stretch


def rotation(rng):
    turn, _ = np.linalg.qr(rng.normal(size=(3, 3)))
    return turn * np.linalg.det(turn)
