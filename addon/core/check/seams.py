"""Tiles of the ground that are just off their neighbours, by a step or a crack."""

import numpy as np

from ..arrays import Array, apply, arg_least, flagged, length, unit
from ..collide.penetration import MAX_NEIGHBOURS
from ..spatial.tree import meeting_boxes
from ..spatial.world import Parts
from .faults import Fault, Problem

SLIP_SHARE = 0.05  # Of a tile's width. One that is further off was put there.
SAME_SIZE_SHARE = 1e-3  # Of their width. Tiles of one set differ by no more.


def seams(ground: Parts, tolerance: float) -> list[Fault]:
    """A tile is off if it disagrees with most of its neighbours, and one of those agrees with most of its own."""
    tile, other, slip = _slips(ground)
    count, is_off = len(ground), length(slip) > tolerance
    mostly_off = np.bincount(tile, is_off, count) > np.bincount(tile, minlength=count) / 2
    pairs = np.flatnonzero(is_off & mostly_off[tile] & ~mostly_off[other])
    worst = pairs[arg_least(tile[pairs], -length(slip[pairs]), count)[flagged(tile[pairs], count)]]

    low, high = ground.boxes
    points = (np.maximum(low[tile], low[other]) + np.minimum(high[tile], high[other])) / 2
    points[:, 2] = high[tile, 2]
    return [
        Fault(~int(tile[pair]), Problem.SEAM, amount, points[pair], ~int(other[pair]), doubt="it may be meant")
        for pair, amount in zip(worst.tolist(), length(slip[worst]).tolist())
    ]


def _slips(ground: Parts) -> tuple[Array, Array, Array]:
    """(tile, neighbour) for the flat parts of one size that lie edge to edge, and how far (k, 3) off it is."""
    linear, (low, high) = ground.matrices[:, :3, :3], ground.boxes
    # The sides of each part's own box, with the most nearly vertical last.
    sides = (linear * np.ptp(ground.bounds, axis=1)[:, None]).transpose(0, 2, 1)
    order = np.abs(unit(linear, 1)[:, 2]).argsort(1)
    sides = np.take_along_axis(sides, order[:, :2, None], 1)
    widths, height = length(sides), (high - low)[:, 2]
    reach = SLIP_SHARE * widths.min(1, initial=np.inf)[:, None]

    tile, other = meeting_boxes((low - reach, high + reach), (low, high), MAX_NEIGHBOURS)
    size = np.column_stack([np.sort(widths), height])
    are_alike = length(size[tile] - size[other]) <= SAME_SIZE_SHARE * widths[tile].min(1, initial=np.inf)
    kept = (tile != other) & are_alike & (height[tile] < widths[tile].min(1, initial=np.inf))
    tile, other = tile[kept], other[kept]

    # A neighbour belongs one whole side away. What is left over is its slip.
    apart = (low + high)[other] / 2 - (low + high)[tile] / 2
    steps = np.round(apply(sides[tile], apart) / widths[tile] ** 2)
    slip = apart - apply(sides[tile].transpose(0, 2, 1), steps)
    kept = (np.abs(steps).sum(1) == 1) & (length(slip) <= reach[tile, 0])
    return tile[kept], other[kept], slip[kept]
