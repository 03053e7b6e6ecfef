"""The index of ground that is large enough to be built on several threads."""

import numpy as np
import pytest

from addon.geometry.arrays import CHUNK
from addon.geometry.mesh import Mesh
from addon.geometry.terrain import Terrain
from addon.geometry.threads import WORTH_THREADS

SIDE = 800


@pytest.mark.parametrize("share", [0.5, 0.95])
def test_large_ground_has_every_height_however_much_of_it_is_wanted(share):
    rng = np.random.default_rng(0)
    heights = rng.uniform(0, 1, (SIDE, SIDE)).astype(np.float32)
    points = np.array([*np.indices((SIDE, SIDE)), heights], np.float32).reshape(3, -1)
    corner = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)[:-1, :-1].reshape(-1, 1, 1)
    faces = np.add(corner, [(0, SIDE, SIDE + 1), (0, SIDE + 1, 1)]).reshape(-1, 3).astype(np.int32)
    terrain = Terrain([Mesh(points, rng.permutation(faces))], np.zeros(1, int), np.eye(4)[None])
    strips = np.arange(int(share * SIDE))
    ground = terrain.near(np.c_[strips, 0 * strips].astype(float), np.c_[strips + 1.0, np.full(len(strips), SIDE)])
    assert len(ground.mesh) > WORTH_THREADS * CHUNK

    x, y = rng.integers(0, (len(strips), SIDE - 1), (20_000, 2)).T
    hits = ground.hits(np.c_[x + 0.75, y + 0.25], np.zeros(len(x)))
    assert np.array_equal(np.sort(hits.query), np.arange(len(x)))
    expected = heights[x, y] / 4 + heights[x + 1, y] / 2 + heights[x + 1, y + 1] / 4
    np.testing.assert_allclose(hits.height, expected[hits.query], atol=1e-6)
