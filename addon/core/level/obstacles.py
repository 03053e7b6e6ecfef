"""What is in the way of props that move along their floors, and what a move costs beyond its length."""

import numpy as np

from ..arrays import UP, Array, length, unit
from ..place.floors import Columns, Floors, sunk_reach
from ..place.push import Footing, Obstacles
from ..query.ray import ray
from ..spatial.bodies import Bodies
from ..spatial.world import Sight, World, parts_of
from ..tolerances import APART, STEP_SHARE, WALL_COSINE
from .level import Level, lower_than

OTHER_FLOOR_COST = 2  # In sizes: a prop goes this much further to stay on the level of its floor.


def on_floors(
    level: Level, poses: Bodies, shift: Array, rows: Array, known: Array | None = None, passes: Sight | None = None
) -> Obstacles:
    """The obstacles to some of the props, on the floors that they have when they are not shifted (n,).

    A floor is at most a step over the pivot, or as high as one that the prop is `known` (n,) to be sunk in.
    It is on no prop that it `passes`.
    """
    props, count = level.props, len(level)
    is_lower = lower_than(poses)
    sees = is_lower if passes is None else lambda prop, other: is_lower(prop, other) & ~passes(prop, other)
    world = level.with_props(level.solids, poses, sees)
    bodies = poses[rows].raised(-shift[rows])
    pivots = props.pivot_points(bodies)
    highest = np.fmax(pivots[:, 2] + STEP_SHARE * bodies.extent[:, 2], np.nan if known is None else known[rows])

    columns = Columns(world, pivots, bodies.noise, bodies.ids)
    low_enough = columns.height <= (highest + APART * bodies.margin)[columns.query]
    apart = np.abs(columns.height - pivots[columns.query, 2])
    nearest = columns.floors(columns.highest(columns.walkable & low_enough, -apart))

    # Over a drop, the plane of its base stands in for a floor.
    bases = poses.bases
    no = np.zeros((2, count), bool)
    floors = Floors(bases[:, 2].copy(), np.tile(UP, (count, 1)), np.full(count, -1, np.int64), *no)
    near = pivots[:, 2] - nearest.height <= STEP_SHARE * bodies.size
    for field, values in zip(floors, nearest):
        field[rows[near]] = values[near]
    bases[rows] = pivots
    sinks = ~props.solid | (props.offset < 0)
    support = np.where(floors.triangle >= 0, world.prop[parts_of(floors.triangle)], -1)
    return Obstacles(world, Footing(floors, bases, support, sinks, np.maximum(props.offset - shift, 0), level.slack))


def runs_to_walls(world: World, bodies: Bodies, ways: Array, limit: Array) -> Array:
    """How far (n,) the middles of bodies go along unit directions (n, 3) to enter a wall; infinite past a limit."""
    walls = world.narrowed(lambda _, part: world.prop[part] < 0)
    hits = ray(walls, bodies.centres, ways, bodies.ids, limit)
    into_wall = (hits.part >= 0) & ((hits.normal * ways).sum(1) < 0) & (hits.normal[:, 2] < WALL_COSINE)
    return np.where(into_wall, hits.distance, np.inf)


def detours(world: World, bodies: Bodies, body: Array, move: Array, keep_floor: Array | None = None) -> Array:
    """What moves (k, 3) of some bodies cost beyond their lengths. None may pass into a wall, or end over nothing.

    Nor may a body leave its floor if it is to `keep_floor` (n,).
    """
    start, far = bodies[body], length(move)
    into_wall = np.isfinite(runs_to_walls(world, start, np.where(far[:, None] > 0, unit(move), UP), far))

    ends = start.bases + move
    columns = Columns(world, ends, start.noise, start.ids)
    drop = ends[:, 2] - columns.heights(columns.standing(ends[:, 2] + sunk_reach(start) + far))
    other_floor = drop > STEP_SHARE * (start.size + far)
    barred = into_wall | np.isnan(drop)
    if keep_floor is not None:
        barred |= other_floor & keep_floor[body]
    return np.where(far > 0, np.where(barred, np.inf, OTHER_FLOOR_COST * start.size * other_floor), 0)
