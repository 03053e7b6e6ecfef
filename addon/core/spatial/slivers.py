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


def strips(corners: Array, plan: list[int]) -> Array:
    """For each branch of a tree over runs of triangles (3, 3, RUN, r), a slab that holds all of its own.

    Returns (nodes, 5 * BRANCHES): the direction across the slab, then its low and high side. `plan` is two axes.
    """
    (x, y), count = plan, corners.shape[3]
    edges = corners[:, NEXT, 0] - corners[:, :, 0]
    longest = unit(edges[:, (edges**2).sum(0).argmax(0), np.arange(count)], 0)
    across = np.zeros_like(longest)
    across[x], across[y] = -longest[y], longest[x]
    levels, span = [], 1
    while span < count:
        starts = np.arange(0, count, span)
        direction = across[:, (starts + np.minimum(starts + span, count)) // 2]
        offsets = dot(corners.reshape(3, -1, count), np.repeat(direction, span, axis=1)[:, None, :count])
        low, high = np.fmin.reduce(offsets), np.fmax.reduce(offsets)
        slack = ROUNDING * np.abs([low, high]).max()
        level = np.full((5, -(-len(starts) // BRANCHES) * BRANCHES), np.nan)
        level[:3, : len(starts)] = direction
        level[3, : len(starts)] = np.minimum.reduceat(low, starts) - slack
        level[4, : len(starts)] = np.maximum.reduceat(high, starts) + slack
        levels.append(level.reshape(5, -1, BRANCHES).transpose(1, 0, 2).reshape(-1, 5 * BRANCHES))
        span *= BRANCHES
    return np.concatenate(levels)


def strip_test(table: Array, low: Array, high: Array) -> Test:
    """A test for `walk` that leaves the branches whose slabs boxes (3, n) miss. A row of zeros passes all."""
    boxes = np.concatenate([high + low, high - low]) / 2

    def test(query: Array, node: Array) -> Array:
        slab, box = columns_of(table, node).reshape(5, BRANCHES, -1), boxes.take(query, axis=1)
        middle, half = dot(slab[:3], box[:3]), dot(np.abs(slab[:3]), box[3:])
        return ((middle + half >= slab[3]) & (middle - half <= slab[4])).T

    return test
