"""The rough copy of the ground that the rigid-body solver gets."""

import numpy as np
from pytest import approx

from addon.core.mesh.coarse import coarsened
from addon.core.mesh.mesh import Mesh, area_vectors, joined


def grid(cells, width, height):
    """Loose triangles, as the world hands them over."""
    x, y = np.indices((cells, cells)).reshape(2, -1, 1)
    x, y = (x + np.array([0, 1, 1, 0, 1, 0])).ravel(), (y + np.array([0, 0, 1, 0, 1, 1])).ravel()
    x, y = x * width / cells, y * width / cells
    return Mesh(np.array([x, y, height(x, y)]), np.arange(len(x), dtype=np.int32).reshape(-1, 3))


def test_dense_ground_gets_few_triangles_and_keeps_its_surface_whole():
    rough = coarsened(grid(200, 4, lambda x, y: 0.2 * np.sin(x) + 0.1 * y), 0.25)
    x, y, z = rough.points
    assert len(rough) < 1500
    assert z == approx(0.2 * np.sin(x) + 0.1 * y, abs=0.002)
    assert 3.75**2 < area_vectors(rough.corners())[2].sum() / 2 <= 4**2


def test_the_two_sides_of_a_thin_plain_wall_stay_where_they_are():
    wall = joined([grid(2, 4, lambda x, _, z=z: z + 0 * x) for z in (0, 0.01)])
    assert np.array_equal(coarsened(wall, 0.25).corners(), wall.corners())
