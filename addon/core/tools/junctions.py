"""Grading roads so that they meet without a step. Each is level across, so a junction has to be level both ways."""

from collections.abc import Sequence

import numpy as np

from ..arrays import TINY, Array, arg_least, distinct, length
from ..spatial.tree import meeting_boxes
from .pads import Pad
from .row import distances_along

FADE_STATIONS = 8  # A road is back at its own grade this many stations from a junction.
PASSES = 24
LOOP_RATIO = 3  # A road meets itself only where the way round is this many times the reach of a junction.


def regrading(roads: Sequence[Pad]) -> list[Array]:
    """For each road, how far (k,) its stations have to rise."""
    if not roads:
        return []
    counts = [len(road.stations) for road in roads]
    heights = np.concatenate([road.stations[:, 2] for road in roads])
    station, stretch, share = _meetings(roads)
    met, slot = np.unique(station, return_inverse=True)
    partners = np.bincount(slot, minlength=len(met))
    joined = heights.copy()
    for _ in range(PASSES):
        others = joined[stretch] + share * (joined[stretch + 1] - joined[stretch])
        joined[met] = (joined[met] + np.bincount(slot, others, len(met))) / (1 + partners)
    is_met = np.zeros(len(heights), bool)
    is_met[met] = True
    ends = np.cumsum(counts)[:-1]
    return [_faded(rise, fixed) for rise, fixed in zip(np.split(joined - heights, ends), np.split(is_met, ends))]


def _meetings(roads: Sequence[Pad]) -> tuple[Array, Array, Array]:
    """Stations (m,) that are on another road, the start (m,) of its nearest stretch, and the share (m,) along that."""
    counts = [len(road.stations) for road in roads]
    road = np.repeat(np.arange(len(roads)), counts)
    plan = np.concatenate([each.stations for each in roads]) * (1, 1, 0)
    along = np.concatenate([distances_along(each.stations) for each in roads])
    margin = np.array([each.margin for each in roads])[road]
    spacing = np.array([distances_along(each.stations[:2])[1] for each in roads])[road]
    starts = np.flatnonzero(road[1:] == road[:-1])
    first, last, around = plan[starts], plan[starts + 1], margin[starts, None]
    strips = np.minimum(first, last) - around, np.maximum(first, last) + around
    # Heights run straight between stations, so the one beyond the other road's edge has to be level with it too.
    station, found = meeting_boxes((plan - spacing[:, None], plan + spacing[:, None]), strips)
    stretch = starts[found]

    arm, way = plan[station] - plan[stretch], plan[stretch + 1] - plan[stretch]
    share = np.clip((arm * way).sum(1) / np.maximum((way * way).sum(1), TINY), 0, 1)
    distance = length(arm - share[:, None] * way)
    reach = margin[stretch] + spacing[station]
    is_other = (road[station] != road[stretch]) | (np.abs(along[station] - along[stretch]) > LOOP_RATIO * reach)
    near = np.flatnonzero(is_other & (distance <= reach))
    if len(near):
        pairs, pair = distinct(np.stack([station[near], road[stretch[near]]]))
        near = near[arg_least(pair, distance[near], len(pairs))]
    return station[near], stretch[near], share[near]


def _faded(rise: Array, fixed: Array) -> Array:
    """The rises (k,) at the `fixed` (k,) stations, running out to nothing on either side of them."""
    if not fixed.any():
        return rise
    nearby = np.convolve(fixed, np.ones(2 * FADE_STATIONS - 1))[FADE_STATIONS - 1 :][: len(fixed)] > 0
    known = np.flatnonzero(fixed | ~nearby)
    return np.interp(np.arange(len(rise)), known, rise[known])
