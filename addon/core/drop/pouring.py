"""Where the props of a pile start: loosely stacked into a cone, just over their floor.

A column that falls as it is either stays a tower, or topples and scatters. A long fall also takes the solver long.
"""

import numpy as np

from ..arrays import Array, least, length, unit
from ..level.obstacles import detours
from ..place.floors import Columns
from ..rotation import axis_angle
from ..spatial.bodies import Bodies
from ..spatial.tree import BoxIndex
from ..spatial.world import World
from ..tolerances import WALL_COSINE

SPOT_COUNT = 24  # That each prop chooses from, beside its own.
WIDTH_SHARE = 0.6  # They are within this share of the side of a cube that would hold all that it lands in.
REPOSE_GRADE = 2  # A prop goes aside by one unit if it then starts this much lower.
MOST_TILT = 0.5  # Radians. A prop that lands in another starts tilted by up to this, so that it tumbles.
AIR_SHARE = 0.02  # Of its size: so much is left under each.


def poured(world: World, start: Bodies, landed: Bodies, floor_normals: Array, seed: int) -> Bodies:
    """The poses from which bodies fall into a heap. Each has `landed` by itself from its `start`, on a floor (n, 3)."""
    order = np.lexsort((*start.origin.T[:2], start.boxes[0][:, 2]))
    bodies, rng = landed[order], np.random.default_rng(abs(seed))
    width = np.cbrt(_shared_volumes(bodies))
    bodies = _tilted(bodies, MOST_TILT * (width > 0), rng).raised(AIR_SHARE * bodies.size)
    steps = _steps_aside(WIDTH_SHARE * width, floor_normals[order], rng)
    moves = _stacked(bodies, steps, _are_open(world, bodies, steps), _headroom(world, bodies))
    return bodies.moved(moves)[np.argsort(order)]


def _shared_volumes(bodies: Bodies) -> Array:
    """For each body (n,), the cubed sizes of the others whose boxes meet its own."""
    (low, high), volume = bodies.boxes, np.zeros(len(bodies))
    for body, other in BoxIndex((low, high)).meeting(low.T, high.T):
        volume += np.bincount(body, bodies.size[other] ** 3 * (body != other), len(bodies))
    return volume


def _tilted(bodies: Bodies, most: Array, rng: np.random.Generator) -> Bodies:
    """Turned at random by up to some angles (n,), and raised so as to be no lower."""
    turns = axis_angle(unit(rng.normal(size=(len(bodies), 3))), most * rng.uniform(size=len(bodies)))
    tilted = bodies.turned(turns @ bodies.linear, bodies.bounds.mean(1))
    return tilted.raised(np.maximum(bodies.boxes[0] - tilted.boxes[0], 0)[:, 2])


def _steps_aside(radius: Array, floor_normals: Array, rng: np.random.Generator) -> Array:
    """Random moves (n, s, 3) within a radius (n,) along the floors. The first is none."""
    angles, shares = rng.uniform(size=(2, len(radius), SPOT_COUNT + 1))
    far = radius[:, None] * np.sqrt(shares)
    far[:, 0] = 0
    in_plan = np.stack([np.cos(2 * np.pi * angles), np.sin(2 * np.pi * angles)], axis=2) * far[:, :, None]
    slope = -floor_normals[:, :2] / np.maximum(floor_normals[:, 2:], WALL_COSINE)
    return np.concatenate([in_plan, in_plan @ slope[:, :, None]], axis=2)


def _are_open(world: World, bodies: Bodies, steps: Array) -> Array:
    """Which steps (n, s) leave the whole of a body on its floor, and on its side of the walls."""
    beyond = steps + unit(steps) * bodies.size[:, None, None] / 2
    body = np.arange(len(bodies)).repeat(steps.shape[1])
    return detours(world, bodies, body, beyond.reshape(-1, 3)).reshape(steps.shape[:2]) == 0


def _headroom(world: World, bodies: Bodies) -> Array:
    """How far (n,) the bodies can rise before their tops are at a ceiling."""
    columns, top = Columns(world, bodies.centres, bodies.noise, bodies.ids), bodies.boxes[1][:, 2]
    over = columns.height > top[columns.query]
    return least(columns.query[over], columns.height[over], len(bodies)) - top


def _stacked(bodies: Bodies, steps: Array, are_open: Array, headroom: Array) -> Array:
    """Moves (n, 3) by which each body in turn takes the best of its steps (n, s, 3), over the boxes before it."""
    low, high = (side.copy() for side in bodies.boxes)
    air, costs = AIR_SHARE * bodies.size, np.where(are_open, REPOSE_GRADE * length(steps), np.inf)
    moves = np.zeros((len(bodies), 3))
    for body in range(1, len(bodies)):
        starts, ends = low[body] + steps[body], high[body] + steps[body]
        ceiling = ends.max(0) + np.array([0, 0, headroom[body]])
        near = np.flatnonzero(((low[:body] < ceiling) & (high[:body] > starts.min(0))).all(1))
        under = ((low[near, :2] < ends[:, None, :2]) & (high[near, :2] > starts[:, None, :2])).all(2)
        tops = np.where(under, high[near, 2] + air[body], -np.inf).max(1, initial=-np.inf)
        lifts = np.maximum(tops - starts[:, 2], 0)
        best = (lifts + costs[body]).argmin()
        moves[body] = steps[body, best]
        moves[body, 2] += min(lifts[best], max(headroom[body] - air[body], 0))
        low[body] += moves[body]
        high[body] += moves[body]
    return moves
