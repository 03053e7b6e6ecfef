"""Tighter bounds for long, thin, diagonal triangles, whose boxes would meet every query."""

import numpy as np

from ..arrays import NEXT, Array, columns_of, dot, unit
from ..mesh.mesh import Mesh, area_vectors
from ..tolerances import ROUNDING
from .ordering import BRANCHES
from .tree import Test

SAMPLE = 512
WASTE = 32  # Strips pay for themselves once boxes cover this many times the triangles' area.


def has_slivers(mesh: Mesh) -> bool:
    if len(mesh) <= SAMPLE:
        return False
    corners = mesh.points[:, mesh.faces[:: len(mesh) // SAMPLE].T].astype(float)
    extent = (corners.max(1) - corners.min(1))[mesh.wide_axes]
    return bool((extent[0] * extent[1] > WASTE * np.abs(area_vectors(corners)).max(0)).mean() > 0.05)


def strips(mesh: Mesh, order: Array) -> Array:
    """For each branch of the tree built in `order`, a slab that holds all its triangles.

    Returns (nodes, 5 * BRANCHES): the direction across the slab, then its low and high side.
    """
    corners, (x, y) = mesh.corners(order), mesh.wide_axes
    edges = corners[:, NEXT] - corners
    longest = unit(edges[:, (edges**2).sum(0).argmax(0), np.arange(len(order))], 0)
    across = np.zeros_like(longest)
    across[x], across[y] = -longest[y], longest[x]
    levels, run = [], 1
    while run < len(order):
        starts = np.arange(0, len(order), run)
        direction = across[:, (starts + np.minimum(starts + run, len(order))) // 2]
        offsets = dot(corners, np.repeat(direction, run, axis=1)[:, None, : len(order)])
        slack = ROUNDING * np.abs(offsets).max()
        level = np.full((5, -(-len(starts) // BRANCHES) * BRANCHES), np.nan)
        level[:3, : len(starts)] = direction
        level[3, : len(starts)] = np.minimum.reduceat(offsets.min(0), starts) - slack
        level[4, : len(starts)] = np.maximum.reduceat(offsets.max(0), starts) + slack
        levels.append(level.reshape(5, -1, BRANCHES).transpose(1, 0, 2).reshape(-1, 5 * BRANCHES))
        run *= BRANCHES
    return np.concatenate(levels)


def strip_test(table: Array, low: Array, high: Array) -> Test:
    """A test for `walk` that leaves the branches whose slabs boxes (3, n) miss. A row of zeros passes all."""
    boxes = np.concatenate([high + low, high - low]) / 2

    def test(query: Array, node: Array) -> Array:
        slab, box = columns_of(table, node).reshape(5, BRANCHES, -1), boxes.take(query, axis=1)
        middle, half = dot(slab[:3], box[:3]), dot(np.abs(slab[:3]), box[3:])
        return ((middle + half >= slab[3]) & (middle - half <= slab[4])).T

    return test
