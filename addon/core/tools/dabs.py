"""The points of one dab of the brush: within its radius, on the surface under the cursor, and not behind a wall."""

import numpy as np

from ..arrays import TINY, UP, Array, apply, length, unit
from ..place.floors import Columns
from ..query.ray import ray
from ..rotation import turn_between
from ..spatial.bodies import Bodies
from ..spatial.world import World, parts_of
from ..tolerances import STEP_SHARE, WALL_COSINE, is_wall

MOST_IN_A_DAB = 24  # Holding a wide brush over a place for longer fills it further.
BEND_SHARE = 0.5  # Of the way from the cursor: how far the surface may leave its plane and still be the same one.


def wanted_in_disc(radius: float, models: Bodies, scale: float, spacing: float) -> int:
    """About how many copies of the models a disc has room for."""
    area = np.mean(np.prod(models.extent[:, :2] * scale + spacing, axis=1))
    return int(np.clip(np.pi * radius**2 / max(area, TINY), 1, MOST_IN_A_DAB))


def off_the_surface(points: Array, normal: Array, bodies: Bodies) -> Array:
    """Points (k, 3) of a wall or a ceiling, moved into the room so far that bodies around them are clear of it."""
    if normal[2] >= WALL_COSINE:
        return points
    reach = bodies.extent[:, 2] if normal[2] <= -WALL_COSINE else length(bodies.extent[:, :2])
    return points + normal * (reach / 2 + bodies.margin)[:, None]


def scattered_on(
    world: World, centre: Array, normal: Array, prop: int, radius: float, bodies: Bodies, random: np.random.Generator
) -> tuple[Array, Array]:
    """A random point in a disc for each body: those (k,) whose points are on the surface, and the points (k, 3).

    The surface is the one at `centre` (3,), with that normal (3,). It is a `prop`'s, or for -1 any in the world.
    """
    far, angle = radius * np.sqrt(random.random(len(bodies))), random.uniform(0, 2 * np.pi, len(bodies))
    flat = np.column_stack([far * np.cos(angle), far * np.sin(angle), 0 * far])
    points = centre + apply(turn_between(UP[None], normal[None]).repeat(len(bodies), 0), flat)
    if normal[2] < WALL_COSINE:
        points = off_the_surface(points, normal, bodies)
        behind = ray(world, points, np.tile(-normal, (len(points), 1)), bodies.ids, bodies.size)
        rows = np.flatnonzero(behind.part >= 0)
        return _in_sight(world, off_the_surface(centre[None], normal, bodies), points, bodies, rows)

    columns = Columns(world, points, bodies.noise, bodies.ids)
    # The face under the cursor may be the slope of the land, or only a bevel on something level.
    apart = np.minimum(np.abs(columns.height - points[columns.query, 2]), np.abs(columns.height - centre[2]))
    is_same = apart <= (BEND_SHARE * far + STEP_SHARE * bodies.extent[:, 2] + bodies.margin)[columns.query]
    if prop >= 0:
        is_same &= world.owner[parts_of(columns.triangle)] == prop
    points[:, 2] = columns.heights(columns.highest(columns.walkable & is_same, -apart))
    lift = UP * bodies.extent[:, 2:] / 2
    rows, raised = _in_sight(world, centre + lift, points + lift, bodies, np.flatnonzero(np.isfinite(points[:, 2])))
    return rows, raised - lift[rows]


def _in_sight(world: World, starts: Array, ends: Array, bodies: Bodies, rows: Array) -> tuple[Array, Array]:
    """Those of the rows with no wall between their starts and ends (n, 3), and their ends."""
    way = (ends - starts)[rows]
    far = length(way)
    if far.any():
        hits = ray(world, starts[rows], np.where(far[:, None] > 0, unit(way), UP), bodies.ids[rows], far)
        rows = rows[~((hits.part >= 0) & is_wall(hits.normal.T))]
    return rows, ends[rows]
