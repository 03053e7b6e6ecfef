"""Tighter bounds for long, thin, diagonal triangles, whose boxes would meet every query."""

import numpy as np

from .arrays import NEXT, Array, columns_of, unit
from .mesh import Mesh, area_vectors
from .tolerances import ROUNDING
from .tree import BRANCHES, Test

SAMPLE = 512
WASTE = 32  # Strips pay for themselves once boxes cover this many times the triangles' area.


def has_slivers(mesh: Mesh) -> bool:
    corners = mesh.corners(np.arange(0, len(mesh), max(1, len(mesh) // SAMPLE)))
    extent = corners.max(1) - corners.min(1)
    area = np.abs(area_vectors(corners)).max(0)
    return len(mesh) > SAMPLE and bool((extent[0] * extent[1] > WASTE * area).mean() > 0.05)


def strips(mesh: Mesh, order: Array) -> Array:
    """For each branch of the tree built in `order`, a strip in plan that holds all its triangles.

    Returns (nodes, 4 * BRANCHES): the direction across the strip, then its low and high side.
    """
    plan = mesh.corners(order)[:2]
    edges = plan[:, NEXT] - plan
    longest = edges[:, (edges**2).sum(0).argmax(0), np.arange(len(order))]
    across = unit(np.array([-longest[1], longest[0]]), 0)
    levels, run = [], 1
    while run < len(order):
        starts = np.arange(0, len(order), run)
        direction = across[:, (starts + np.minimum(starts + run, len(order))) // 2]
        offsets = (plan * np.repeat(direction, run, axis=1)[:, None, : len(order)]).sum(0)
        slack = ROUNDING * np.abs(offsets).max()
        level = np.full((4, -(-len(starts) // BRANCHES) * BRANCHES), np.nan)
        level[:2, : len(starts)] = direction
        level[2, : len(starts)] = np.minimum.reduceat(offsets.min(0), starts) - slack
        level[3, : len(starts)] = np.maximum.reduceat(offsets.max(0), starts) + slack
        levels.append(level.reshape(4, -1, BRANCHES).transpose(1, 0, 2).reshape(-1, 4 * BRANCHES))
        run *= BRANCHES
    return np.concatenate(levels)


def narrowed(test: Test, table: Array, low: Array, high: Array) -> Test:
    """The box test for boxes (2 or 3, n), less the branches whose strips they miss."""
    plan = np.concatenate([high[:2] + low[:2], high[:2] - low[:2]]) / 2

    def both(query: Array, node: Array) -> Array:
        across_x, across_y, start, end = columns_of(table, node).reshape(4, BRANCHES, -1)
        x, y, half_x, half_y = plan.take(query, axis=1)
        middle, half = across_x * x + across_y * y, np.abs(across_x) * half_x + np.abs(across_y) * half_y
        return test(query, node) & (middle + half >= start) & (middle - half <= end)

    return both
