"""Wheels: a vehicle tilts until its wheels meet the ground.

It is Newton's method on each wheel's gap.
"""

import numpy as np

from ...arrays import Array, cross, length, spread, unit
from ...rotation import tilted_to, up_of
from ...spatial.bodies import Bodies
from ...spatial.world import World
from ...tolerances import TOUCH_SHARE
from ..align import without_roll
from ..floors import Floors
from .rest import Rest, rest_gaps

NEWTON_STEPS = 10
MAX_TURN = 0.3  # Radians in one step.
HOVER_SHARE = 0.05  # Wheels are measured from this share of the vehicle's height above the ground.
DANGLING_SHARE = 0.5  # A wheel with this share of the vehicle's length under it hangs over a drop.
FLATTEST_COSINE = 0.3  # Caps the leverage of a wheel on the edge of a step.


class Wheels(Rest):
    name, number, description = "WHEELS", 3, "Stand a vehicle on its wheels"
    batch_size = 1500  # Each wheel is a body of its own.
    keeps_bearing = True

    def contact_shapes(self, bodies: Bodies) -> Bodies:
        return bodies.with_shapes(bodies.shapes.running_gear.together)

    def up(self, world: World, bodies: Bodies, floors: Floors, normal: Array) -> Array:
        count = bodies.shapes.running_gear.count[bodies.shape]
        up = np.where(count[:, None] == 2, without_roll(normal, bodies.linear), normal)
        rows = np.flatnonzero((count > 0) & (floors.triangle >= 0))
        if len(rows):
            vehicles = bodies[rows]
            vehicles = vehicles.turned(tilted_to(vehicles.linear, up[rows], keep_bearing=True), vehicles.base_centres)
            up[rows] = wheel_normals(
                world, vehicles.raised(floors.height[rows] - vehicles.bases[:, 2]), floors.at(rows)
            )
        return up

    def remark(self, bodies: Bodies, sunk: Array) -> tuple[Array, str]:
        none = bodies.shapes.running_gear.count[bodies.shape] == 0
        return none, "No wheels were found on {}, so it was placed by its first touch"


def wheel_normals(world: World, bodies: Bodies, floors: Floors) -> Array:
    """Normals (n, 3) at which both front wheels and a rear one touch, by Newton's method.

    The bodies have wheels, and start tilted to their footprint and near the ground.
    """
    gear, pivot = bodies.shapes.running_gear, bodies.base_centres
    start = up_of(bodies.linear)
    normals = start.copy()
    rows = np.arange(len(bodies))
    for _ in range(NEWTON_STEPS):
        count, hover = gear.count[bodies.shape], HOVER_SHARE * bodies.extent[:, 2]
        bodies = bodies.raised(hover)
        owner, group = spread(gear.first[bodies.shape], count)
        wheels = Bodies(gear.apart, group, bodies.linear[owner], bodies.origin[owner], bodies.ids[owner])
        gap, point, normal = rest_gaps(world, wheels, floors.at(rows[owner]))
        first = np.cumsum(count) - count
        # The two rear wheels, then the two front ones. With fewer, some are named twice.
        slots = np.column_stack([first, first + (count == 4), first + np.maximum(count - 2, 1), first + count - 1])
        gaps = np.nan_to_num(gap[slots], posinf=0)
        reachable = np.isfinite(gap[slots]).all(1) & (np.ptp(gaps, axis=1) < DANGLING_SHARE * bodies.extent[:, 1])
        normals[rows[~reachable]] = start[rows[~reachable]]  # A search given up halfway ends at no tilt in particular.
        uneven = np.ptp([gaps[:, :2].min(1), gaps[:, 2], gaps[:, 3]], axis=0)
        going = np.flatnonzero(reachable & (uneven > TOUCH_SHARE * bodies.size))
        if not len(going):
            break
        rows, bodies, slots = rows[going], bodies[going], slots[going]
        point[:, 2] += np.where(np.isfinite(gap), gap, 0)
        arms = point[slots] - bodies.to_world(pivot[rows])[:, None]
        fall, turn = _correction(bodies, gaps[going], arms, normal[slots], count[going] == 2)
        wanted = unit(normals[rows] + cross(turn.T, normals[rows].T).T)
        normals[rows] = np.where(count[going, None] == 2, without_roll(wanted, bodies.linear), wanted)
        bodies = bodies.turned(tilted_to(bodies.linear, normals[rows], keep_bearing=True), pivot[rows]).raised(-fall)
    return normals


def _correction(bodies: Bodies, gaps: Array, arms: Array, normal: Array, single_track: Array) -> tuple[Array, Array]:
    """The fall (n,) and turn (n, 3) that close three of the gaps (n, 4) and leave the fourth open."""
    axes = unit(bodies.linear[:, :, :2], 1)  # Pitch, then roll.
    leverage = cross(arms.T, normal.T).T / np.maximum(normal[:, :, 2:], FLATTEST_COSINE)
    closing = np.concatenate([np.ones((len(bodies), 4, 1)), -leverage @ axes], axis=2)
    closing[single_track, 3], gaps[single_track, 3] = (0, 0, 1), 0
    left, right = (
        np.einsum("nij,nj->ni", np.linalg.pinv(closing[:, [rear, 2, 3]]), gaps[:, [rear, 2, 3]]) for rear in (0, 1)
    )
    step = np.where(((closing[:, 1] * left).sum(1) <= gaps[:, 1])[:, None], left, right)
    step[:, 1:] *= MAX_TURN / np.maximum(length(step[:, 1:]), MAX_TURN)[:, None]
    fall = (gaps - np.einsum("nkj,nj->nk", closing[:, :, 1:], step[:, 1:]))[:, :3].min(1)
    return fall, np.einsum("nij,nj->ni", axes, step[:, 1:])
