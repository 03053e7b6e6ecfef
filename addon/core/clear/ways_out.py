"""The shortest straight step that takes each of some props out of all its regions, while nothing else moves."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array, chunks, greatest, least, rows_and_columns
from .regions import PAIRS_AT_ONCE, Regions

WAY_COUNT = 32
NARROWINGS = 3  # The best way is then looked for in a fan around it, so many times.
NARROW_FAN = np.array([-3, -2, -1, 1, 2, 3]) / 4  # In steps of the fan before.
SAME_LENGTH_SHARE = 1e-4  # Of its length: what a way must win by. Rounding then never picks between equal ways.

# Given places (m,) in the list of props and a step (m, 3) for each: its cost beyond its length, infinite if barred.
Penalty = Callable[[Array, Array], Array]


def ways_out(
    regions: Regions, rows: Array, planes: Array, reach: Array, gap: Array, penalty: Penalty
) -> tuple[Array, Array]:
    """The cheapest steps (k, 3) of some props (k,), which are sorted, and their costs (k,): infinite if there is none.

    A step lies in the plane of two unit vectors (k, 2, 3), is within a reach (k,), and ends a gap (k,) past a region.
    """
    each = np.arange(len(rows))
    regions = regions._replace(prop=np.searchsorted(rows, regions.prop))
    angles = np.tile(np.arange(WAY_COUNT) * 2 * np.pi / WAY_COUNT, (len(rows), 1))
    ways = _directions(planes, angles)
    far = _first_gaps(regions, ways, reach, gap)
    best, cost = _cheapest(ways, far, penalty)
    angle, far, steps = angles[each, best], far[each, best], ways[each, best]
    steps *= np.where(np.isfinite(cost), far, 0)[:, None]

    # In a corner, the nearest place lies between two of those ways.
    nearer, width = far.copy(), 2 * np.pi / WAY_COUNT
    regions = regions.at(regions.distances < np.where(cost < np.inf, far, 0)[regions.prop])
    for _ in range(NARROWINGS):
        angles = angle[:, None] + width * NARROW_FAN
        found = _first_gaps(regions, _directions(planes, angles), reach, gap)
        best = found.argmin(1)
        wins = np.isfinite(cost) & (found[each, best] < nearer * (1 - SAME_LENGTH_SHARE))
        angle[wins], nearer[wins] = angles[each, best][wins], found[each, best][wins]
        width *= NARROW_FAN[3]
    if len(won := np.flatnonzero(nearer < far)):
        shorter = _directions(planes[won], angle[won, None])[:, 0] * nearer[won, None]
        cheaper = nearer[won] + penalty(won, shorter) < cost[won]
        steps[won[cheaper]] = shorter[cheaper]
    return steps, cost


def _directions(planes: Array, angles: Array) -> Array:
    """Unit vectors (k, w, 3) at angles (k, w)."""
    return np.stack([np.cos(angles), np.sin(angles)], axis=2) @ planes


def _first_gaps(regions: Regions, ways: Array, reach: Array, gap: Array) -> Array:
    """How far (k, w) each prop must go along each of its ways (k, w, 3) to be in no region; infinite past its reach."""
    count, way_count = ways.shape[:2]
    met = [(np.empty(0, int), np.empty(0), np.empty(0))]
    for some in chunks(len(regions.prop), PAIRS_AT_ONCE // 4):
        prop = regions.prop[some]
        enters, leaves = regions.at(some).stretches(ways[prop])
        region, way = rows_and_columns((enters < leaves) & (leaves > 0) & (enters < reach[prop, None]))
        met.append((prop[region] * way_count + way, enters[region, way], leaves[region, way]))
    line, enters, leaves = map(np.concatenate, zip(*met))

    far = np.zeros(count * way_count)
    while (within := enters < far[line]).any():
        far = np.maximum(far, greatest(line[within], leaves[within], len(far)))
        ahead = leaves > far[line]
        line, enters, leaves = line[ahead], enters[ahead], leaves[ahead]
    # In a narrow gap, a prop stops halfway to the next region.
    far += np.minimum(gap.repeat(way_count) * (far > 0), (least(line, enters, len(far)) - far) / 2)
    far = far.reshape(count, way_count)
    return np.where(far <= reach[:, None], far, np.inf)


def _cheapest(ways: Array, far: Array, penalty: Penalty) -> tuple[Array, Array]:
    """The best way (k,) of each prop, and its cost (k,). Most often that is the shortest, so it is judged first."""
    each = np.arange(len(far))
    cost, judged = far * (1 + SAME_LENGTH_SHARE * np.linspace(0, 1, far.shape[1])), np.isinf(far)

    def judge(asked: Array) -> None:
        row, way = rows_and_columns(asked & ~judged)
        if len(row):
            cost[row, way] += penalty(row, ways[row, way] * far[row, way, None])
            judged[row, way] = True

    shortest = cost.argmin(1)
    judge(np.arange(far.shape[1]) == shortest[:, None])
    judge(cost < cost[each, shortest, None])
    return cost.argmin(1), cost.min(1)
