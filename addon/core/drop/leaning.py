"""What leans on a wall keeps leaning."""

import math

import numpy as np

from ..arrays import UP, Array, flagged, length, unit
from ..level.level import Level
from ..level.plan import Plan
from ..query.ray import ray
from ..tolerances import is_wall

LEAST_RISE, MOST_RISE = math.radians(25), math.radians(86)  # Of a side that leans, and neither lies nor stands.
SLIM_RATIO = 2  # That side is this many times as long as the prop is thick.
REACH_SHARE = 0.1  # Of that side: how near its top is to what it leans on.


def leaning(level: Level, plan: Plan) -> Array:
    """Which props (n,) that Auto is to place are slim, and lean on a wall or on a prop that stays."""
    shown = level.props.shown
    rows = np.flatnonzero(plan.free & level.traits.auto & level.traits.is_object & level.props.falls)
    sides = shown[rows].box_edges()[:, 1:]  # (k, 3 sides, 3)
    sides = sides * np.where(sides[:, :, 2:] < 0, -1, 1)
    rise, thickness = unit(sides)[:, :, 2], shown.extent[rows].min(1)
    is_long = shown.extent[rows] > SLIM_RATIO * thickness[:, None]
    row, side = np.nonzero(is_long & (rise > math.sin(LEAST_RISE)) & (rise < math.sin(MOST_RISE)))
    if not len(row):
        return np.zeros(len(level), bool)

    # A level ray goes from near the top of each such side, the way that it leans.
    props, sides = rows[row], sides[row, side]
    near_the_top = shown[props].centres + sides * (1 - REACH_SHARE) / 2
    reach = REACH_SHARE * length(sides) + thickness[row]
    staying = np.flatnonzero(level.bears & (plan.fixed | level.history.untouched | ~level.free_standing))
    hits = ray(level.with_props(level.solids, shown[staying]), near_the_top, unit(sides * (1 - UP)), props, reach)
    return flagged(props[(hits.part >= 0) & is_wall(hits.normal.T)], len(level))
