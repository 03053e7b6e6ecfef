"""Convex outlines in plan, and the nearest place at which one is clear of the others.

An outline is a set of slabs: for each of some fixed axes, the span that a body covers along it. Two outlines
overlap if all their slabs do. So a straight move is blocked over one stretch for each neighbour, which has a formula.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, chunks, length, rows_and_columns
from ..mesh.hull import hull_points
from ..spatial.bodies import Bodies

SLAB_COUNT = 16
WAY_COUNT = 24
GOLDEN_SHARE = 0.381966  # Turning by this share of a step, again and again, never repeats a direction.
BODIES_AT_ONCE = 1024


def _directions(angles: Array) -> Array:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


AXES = _directions(np.arange(SLAB_COUNT) * np.pi / SLAB_COUNT)


def fans(numbers: Array) -> Array:
    """Unit directions (k, w, 2) all round. Each number (k,) has its own, so that props fill a disc, not its spokes."""
    return _directions((np.arange(WAY_COUNT) + numbers[:, None] * GOLDEN_SHARE) * 2 * np.pi / WAY_COUNT)


class Outlines(NamedTuple):
    """Each is measured from its own centre."""

    centre: Array  # (n, 2)
    low: Array  # (n, SLAB_COUNT)
    high: Array  # (n, SLAB_COUNT)
    radius: Array  # (n,) of a circle around each

    @classmethod
    def of(cls, bodies: Bodies, padding: Array) -> "Outlines":
        """Each is wider than its body by the `padding` (n,) on every side."""
        used, which = np.unique(bodies.shape, return_inverse=True)
        hulls = np.array([hull_points(bodies.shapes.meshes[shape]) for shape in used.tolist()])
        centre, radius = bodies.centres[:, :2], np.empty(len(bodies))
        low, high = np.empty((2, len(bodies), SLAB_COUNT))
        for run in chunks(len(bodies), BODIES_AT_ONCE):
            rows = np.arange(run.start, run.stop)
            points = bodies[rows].to_world(hulls[which[rows]])[:, :, :2] - centre[rows, None]
            along = points @ AXES.T
            low[rows], high[rows], radius[rows] = along.min(1), along.max(1), length(points).max(1)
        radius = (radius + padding) / np.cos(np.pi / SLAB_COUNT / 2)
        return cls(centre, low - padding[:, None], high + padding[:, None], radius)

    @classmethod
    def joined(cls, *several: "Outlines") -> "Outlines":
        return cls(*map(np.concatenate, zip(*several)))

    def ways_out(self, row: int, others: Array, places: Array, ways: Array, shortest: float = 0) -> Array:
        """How far (w,) one outline must go along each of some ways (w, 2) to end clear of some others (k,).

        Those have their centres at `places` (k, 2). Moves under the `shortest` are not looked at.
        """
        offset = places - self.centre[row]
        reach = self.radius[others] + self.radius[row]
        # A way can meet an outline only if it passes through a circle around it.
        squared = (offset * offset).sum(1) - reach * reach
        tangent = np.where(squared > 0, np.sqrt(np.abs(squared)), -np.inf)
        way, other = rows_and_columns(ways @ offset.T >= tangent)

        apart = offset[other] @ AXES.T
        pace = ways @ AXES.T
        pace = np.where(pace == 0, TINY, pace)[way]
        first = (apart + self.low[others[other]] - self.high[row]) / pace
        second = (apart + self.high[others[other]] - self.low[row]) / pace
        enters, leaves = np.minimum(first, second).max(1), np.maximum(first, second).min(1)
        met = enters < leaves
        return shortest + _first_gaps(way[met], enters[met] - shortest, leaves[met] - shortest, len(ways))


def _first_gaps(way: Array, enters: Array, leaves: Array, count: int) -> Array:
    """For each of `count` ways, the least distance that is in none of its stretches (k,). `way` is sorted."""
    column = np.arange(len(way)) - np.searchsorted(way, way)
    starts, ends = np.full((2, count, column.max(initial=0) + 2), np.inf)
    starts[way, column], ends[way, column] = enters, leaves
    # With starts and ends each in order, there is a gap wherever the next start is past as many ends as came before it.
    starts.sort(1)
    ends.sort(1)
    before = np.maximum(np.column_stack([np.zeros(count), ends[:, :-1]]), 0)
    return before[np.arange(count), (starts >= before).argmax(1)]
