"""Dragging bodies along their floors, as far as the obstacles let them go together."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, length
from ..query.distance import distance
from ..spatial.bodies import Bodies
from ..spatial.tree import gathered
from ..spatial.world import parts_of
from ..tolerances import APART
from .push import Obstacles

SQUARING_ANGLE = math.radians(25)  # A body that meets a wall within this of square turns to lie flat on it.
TOUCHING_SHARE = 0.05  # Of a body's size. Seating it after it has stopped may take it this far off the obstacle.


class Stop(NamedTuple):
    step: Array  # (3,) that all the bodies can make
    rows: Array  # (k,) the body that is hindered most, and any that then hinders its glide
    normal: Array  # (3,) of what the first of those met


class Blocker(NamedTuple):
    part: int  # Of the obstacles' world.
    point: Array  # (3,) where it is touched
    triangles: Array  # (k, 3, 3) those of the part that are in the way nearby


def stop_of(obstacles: Obstacles, bodies: Bodies, step: Array, suspects: Array) -> Stop | None:
    """Where bodies end that try to make a step (3,) as one; None if nothing is in their way.

    The `suspects` (k,) are tried first. If they are wedged, the others need not be looked at.
    """
    if 0 < len(suspects) < len(bodies):
        first_stretch = step * min(TOUCHING_SHARE * bodies.size[suspects].min() / (length(step) + TINY), 1)
        stop = _stop_of(obstacles, bodies[suspects], first_stretch)
        if stop is not None and not stop.step.any():
            return stop._replace(rows=suspects[stop.rows])
    return _stop_of(obstacles, bodies, step)


def _stop_of(obstacles: Obstacles, bodies: Bodies, step: Array) -> Stop | None:
    made, met = obstacles.glide(bodies, np.tile(step, (len(bodies), 1)))
    stopped = np.flatnonzero(met.any(1))
    if not len(stopped):
        return None
    most_hindered = int(stopped[length(made[stopped] - step).argmax()])
    reached, rows = made[most_hindered], [most_hindered]
    if len(bodies) > 1:  # The way that this one takes may be barred to another.
        others, _ = obstacles.glide(bodies, np.tile(reached, (len(bodies), 1)))
        shares = others @ reached / (reached @ reached + TINY)
        reached = reached * np.clip(shares.min(), 0, 1)
        rows.append(int(shares.argmin()))
    is_wedged = length(reached) <= APART * bodies.margin.min()
    return Stop(np.zeros(3) if is_wedged else reached, np.array(list(dict.fromkeys(rows))), met[most_hindered])


def squaring_turn(heading: float, normal: Array) -> float:
    """The turn that lays a side flat on a wall with this normal (3,), or zero if none is nearly so."""
    to_wall = math.atan2(normal[1], normal[0]) - heading
    turn = (to_wall + math.pi / 4) % (math.pi / 2) - math.pi / 4
    return turn if abs(turn) < SQUARING_ANGLE else 0.0


def out_and_on(obstacles: Obstacles, body: Bodies, step: Array) -> Array:
    """The move (3,) of one body that first leaves what it was turned into, and then makes as much of a step (3,)."""
    way_out = np.nan_to_num(obstacles.exits(body, obstacles.compass(body), body.size)[0])
    made, _ = obstacles.glide(body.moved(way_out), (step - way_out)[None])
    return way_out + made[0]


def blocker_of(obstacles: Obstacles, body: Bodies) -> Blocker | None:
    """The obstacle that one body is up against, if any."""
    world, in_the_way = obstacles.world, obstacles.counts(body)
    nearest = distance(world, body, TOUCHING_SHARE * body.size + body.margin, in_the_way)
    if not np.isfinite(nearest.distance[0]):
        return None
    part = int(parts_of(nearest.triangle)[0])
    low, high = body.boxes
    row, triangle = gathered(world.triangles((low - body.size).T, (high + body.size).T, body.ids))
    kept = (parts_of(triangle) == part) & (in_the_way is None or in_the_way(row, triangle))
    corners = world.corners(triangle[kept], body.ids[row[kept]])
    return Blocker(part, nearest.other[0], corners.transpose(2, 1, 0))
