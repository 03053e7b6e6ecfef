"""Settle: a prop tips about its contacts until its centre of mass is over them."""

from typing import NamedTuple

import numpy as np

from ...arrays import NO_INDICES, UP, Array, apply, arg_least, cross, dot, flagged, least, length, ratio, unit
from ...query.distance import distance
from ...query.sweep import Touch, sweep
from ...rotation import axis_angle
from ...spatial.bodies import Bodies
from ...spatial.world import World
from ...tolerances import APART
from ..floors import Floors
from .mode import Constraint
from .rest import Rest, meets_walls, slimmed

MAX_TIPS = 48
TRIAL_TURN = 0.25  # Radians tried at once. A turn that ends in the ground is taken back.
CREEPING_TURN = 0.01  # A prop that can turn no more than this may be at a wall.
SMALLEST_TURN = 1e-5
CONTACT_SHARE = 1e-4  # Gaps under this share of the prop's size are contacts.
HULL_STEPS = 12


class Settle(Rest):
    name, number, description = "SETTLE", 4, "Tip over until the centre of mass is supported. For rubble"
    batch = Rest.batch // 4
    tumbles = True
    travel = 0.6  # So that nothing rolls away.

    def tumble(self, world: World, bodies: Bodies, floors: Floors, constrain: Constraint) -> Bodies:
        gap, _ = self.fall(world, bodies, floors)
        rows = np.flatnonzero(np.isfinite(gap) & (bodies.size > 0))
        resting = bodies[rows].raised(-gap[rows])
        centre, radius = resting.centres.T[:2], (0.5 + self.travel) * resting.size
        by_walls = floors.layered[rows] | meets_walls(world, centre - radius, centre + radius, resting.ids)
        tipped = _tipped(world, resting, self.travel, by_walls)
        return bodies.replaced(rows, constrain(resting, tipped, resting.base_centres))


class _Stops(NamedTuple):
    """Points of bodies that went into the ground in a trial, and so say how far later turns can go."""

    body: Array  # (k,)
    local: Array  # (k, 3) on the body
    point: Array  # (k, 3) on the ground
    normal: Array  # (k, 3)

    def first_turns(self, bodies: Bodies, hinge: Array, axis: Array, band: Array) -> Array:
        """The turns (n,) at which a point first meets its ground's plane. Those that touch already do not count."""
        own = self.body
        place, normal = bodies[own].to_world(self.local).T, self.normal.T
        arm, way = place - hinge[own].T, axis[own].T
        height, rate = dot(normal, place - self.point.T), dot(normal, cross(way, arm))
        bend = dot(normal, arm - way * dot(arm, way))
        # The height after a turn is a quadratic in the tangent of half of it.
        square = rate**2 - height * (height - 2 * bend)
        turn = 2 * np.arctan2(height, np.sqrt(np.maximum(square, 0)) - rate)
        return least(own, np.where((square >= 0) & (height > band[own] * normal[2] / 2), turn, np.inf), len(bodies))


def _tipped(world: World, bodies: Bodies, travel: float, by_walls: Array) -> Bodies:
    """Bodies that rest on the ground, each tipped into a stable pose. Only some (n,) may meet a wall."""
    count = len(bodies)
    weight = bodies.shapes.centres_of_mass[bodies.shape]
    start, band = bodies.to_world(weight), CONTACT_SHARE * bodies.size + bodies.margin
    hinge, axis, turn = np.zeros((count, 3)), np.tile(UP, (count, 1)), np.zeros(count)
    room = np.full(count, np.inf)  # The turn at which each is known to be in a wall.
    rows, stops = np.arange(count), _Stops(NO_INDICES, *np.empty((3, 0, 3)))
    for _ in range(MAX_TIPS):
        if not len(rows):
            break
        rotation, held = axis_angle(axis[rows], turn[rows]), bodies[rows]
        trial = held.posed(rotation @ held.linear, hinge[rows] + apply(rotation, held.origin - hinge[rows]))
        reach = turn[rows] * held.size + band[rows]
        creeping = (turn[rows] > 0) & ((by_walls[rows] & (turn[rows] < CREEPING_TURN)) | (room[rows] < np.inf))
        touch, walled = _touches(world, slimmed(trial), reach, band[rows], creeping)
        landed = (touch.gap >= -band[rows] / 2) & (touch.triangle >= 0) & ~walled
        local = apply(trial.inverse, touch.point + touch.gap[:, None] * UP - trial.origin)
        stops = _Stops(*map(np.concatenate, zip(stops, (rows, local, touch.point, touch.normal))))
        trial = trial.raised(-np.where(landed, touch.gap, 0))
        centre = trial.to_world(weight[rows])
        near_home = length((centre - start[rows])[:, :2]) <= travel * held.size
        bodies = bodies.replaced(rows[landed & near_home], trial[landed & near_home])
        new_hinge, new_axis, overhang = hinges(touch.close_body, touch.close_point, centre, band[rows])
        hinge[rows[landed]], axis[rows[landed]] = new_hinge[landed], new_axis[landed]
        room[rows] = np.where(walled, turn[rows], room[rows] - landed * turn[rows])
        stop = stops.first_turns(bodies, hinge, axis, band)[rows]
        backed_off = np.where(stop < turn[rows] - SMALLEST_TURN, stop, turn[rows] / 2)
        turn[rows] = np.minimum(np.where(landed, np.minimum(stop, TRIAL_TURN), backed_off), room[rows] / 2)
        rows = rows[(turn[rows] > SMALLEST_TURN) & (~landed | (near_home & (overhang > band[rows])))]
        kept = flagged(rows, count)[stops.body]
        stops = _Stops(*(field[kept] for field in stops))
    return bodies


def _touches(world: World, bodies: Bodies, reach: Array, band: Array, creeping: Array) -> tuple[Touch, Array]:
    """The contacts no more than `reach` (n,) deep, and which bodies (n,) meet something higher than that.

    One that creeps up to a wall must stop a margin short of it, or rounding would put it inside.
    """
    beside = creeping.copy()

    def shallow(body: Array, triangle: Array, point: Array, gap: Array) -> Array:
        beside[body[gap < -reach[body]]] = True
        return gap >= -reach[body]

    top, limit = bodies.boxes[1][:, 2] + band, np.minimum(reach, APART * band)  # The hinge stays on the ground.
    touch = sweep(world, bodies, limit=limit, top=top, band=band, counts=shallow)
    rows = np.flatnonzero(beside & (touch.gap >= -band / 2))
    if len(rows):
        rows = rows[np.isfinite(distance(world, bodies[rows].raised(APART * band[rows]), bodies.margin[rows]).distance)]
    return touch, flagged(rows, len(bodies))


def hinges(body: Array, contacts: Array, centre: Array, band: Array) -> tuple[Array, Array, Array]:
    """The point (n, 3) of each support polygon nearest in plan to the centre of mass, the axis (n, 3) to
    tip about, and the distance (n,) of the centre outside the polygon. `contacts` (k, 3) span the
    polygons. This is the GJK method.
    """
    count = len(centre)
    points = np.append(contacts - centre[body], np.zeros((1, 3)), axis=0)
    first = second = nearest = points[arg_least(body, length(points[:-1, :2]), count)]
    inside = np.zeros(count, bool)
    for _ in range(HULL_STEPS):
        further = points[arg_least(body, (points[:-1, :2] * nearest[body, :2]).sum(1), count)]
        gain = ((nearest - further)[:, :2] * unit(nearest[:, :2])).sum(1)
        going = ~inside & (gain > band / 2)
        if not going.any():
            break
        sides = np.array([cross(a.T, b.T)[2] for a, b in [(first, second), (second, further), (further, first)]])
        inside |= going & ((sides > 0).all(0) | (sides < 0).all(0))
        on_first, on_second = _nearest_on(first, further), _nearest_on(second, further)
        keep_first = (length(on_first[:, :2]) <= length(on_second[:, :2]))[:, None]
        first = np.where(going[:, None] & ~keep_first, second, first)
        second = np.where(going[:, None], further, second)
        nearest = np.where(going[:, None], np.where(keep_first, on_first, on_second), nearest)
    downhill = unit(cross(nearest.T, UP[:, None]).T)
    edge = unit(second - first)
    on_edge = np.minimum(length(nearest - first), length(nearest - second)) > band
    axis = np.where(on_edge[:, None], edge * np.sign((edge * downhill).sum(1))[:, None], downhill)
    return nearest + centre, axis, np.where(inside, 0, length(nearest[:, :2]))


def _nearest_on(start: Array, end: Array) -> Array:
    """The points (n, 3) of segments that are nearest to the origin in plan."""
    step = end - start
    share = np.nan_to_num(ratio(-(start * step)[:, :2].sum(1), (step * step)[:, :2].sum(1)))
    return start + np.clip(share, 0, 1)[:, None] * step
