"""The corners of a mesh's convex hull, as far as a fixed set of directions finds them."""

import numpy as np

from ..arrays import TINY, Array, chunks
from .mesh import Mesh, per_mesh

_GRID = np.indices((5, 5, 5)).reshape(3, -1).T - 2.0
DIRECTIONS = _GRID[np.abs(_GRID).max(1) == 2]  # (98, 3) to points all over a cube.
THINNEST_SHARE = 1e-3  # Of its size: a flat mesh counts as this thick.


@per_mesh
def hull_points(mesh: Mesh) -> Array:
    """The outermost vertex (98, 3) in each direction. Their hull is a box's own, and slightly less than a ball's."""
    extent = np.maximum(mesh.bounds[1] - mesh.bounds[0], TINY + THINNEST_SHARE * mesh.size)
    ways = DIRECTIONS / extent  # So that a long mesh is seen from its sides as well as a compact one.
    runs = [_outermost(mesh.points[:, run], ways) for run in chunks(mesh.points.shape[1])]
    return _outermost(np.concatenate(runs, axis=1), ways).T


def _outermost(points: Array, ways: Array) -> Array:
    """Those of the points (3, v) that are furthest along each of the ways (d, 3), as (3, d)."""
    return points[:, np.einsum("di,iv->dv", ways, points).argmax(1)]
