"""The broad phase may return too much, but never too little."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from seeded import seeded

from addon.core.arrays import among, distinct, pair_keys
from addon.core.spatial.occupancy import Grid
from addon.core.spatial.tree import meeting_boxes


def boxes(rng, count):
    low = rng.integers(0, 40, (count, 3)) / 4
    return low, low + rng.integers(0, 6, (count, 3)) / 4


def meeting(a, b):
    return ((a[0][:, None] <= b[1]) & (a[1][:, None] >= b[0])).all(2)


@seeded
def test_a_tree_finds_exactly_the_boxes_that_meet(rng):
    a, b = boxes(rng, rng.integers(0, 60)), boxes(rng, int(10 ** rng.uniform(0, 3.5)))
    for side, far in zip([*a, *b], [-np.inf, np.inf] * 2):
        side[rng.random(side.shape) < rng.choice([0, 0.3])] = far
    assert sorted(zip(*meeting_boxes(a, b))) == sorted(zip(*np.nonzero(meeting(a, b))))


@seeded
def test_a_grid_keeps_all_boxes_that_meet(rng):
    a, b, grid = boxes(rng, 50), boxes(rng, 10), Grid(np.ones(3), np.full(3, 9), int(rng.integers(1, 30)))
    cells = [tuple(grid.cells(side.T) for side in each) for each in (a, b)]
    grid.fill(*cells[1])
    assert grid.meets(*cells[0]).tolist() == meeting(*[(low.T, high.T) for low, high in cells]).any(1).tolist()
    assert grid.near(*cells)[meeting(a, b).any(1)].all()


@pytest.mark.parametrize("kind", [np.int32, np.int64])
def test_pairs_of_many_props_stay_apart_with_32_bit_indices(kind):
    """On Windows, numpy 1 makes such indices. These two pairs have the same key in 32 bits."""
    first, second = np.array([[0, 65_536], [5, 5]], kind)
    keys = pair_keys(first, second, 65_536)
    assert keys.tolist() == [5, 2**32 + 5]
    assert among(keys, keys[:1]).tolist() == [True, False]
    assert len(distinct(np.array([[0, 65_536, 0], [5, 5, 65_540]], kind))[0]) == 3


def test_the_core_imports_nothing_of_blender():
    root = Path(__file__).parents[2]
    names = [".".join(path.relative_to(root).with_suffix("").parts) for path in root.glob("addon/core/**/[a-z]*.py")]
    code = f"import sys; sys.path[:] = {[str(root), *sys.path]!r}; sys.modules['bpy'] = None; import {', '.join(names)}"
    assert len(names) > 40
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0
