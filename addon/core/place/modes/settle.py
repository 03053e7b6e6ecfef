"""Settle: a prop tips about its contacts until its centre of mass is over them."""

import numpy as np

from ...arrays import UP, Array, apply, arg_least, cross, flagged, length, ratio, unit
from ...query.distance import distance
from ...query.sweep import Touch, sweep
from ...rotation import axis_angle
from ...spatial.bodies import Bodies
from ...spatial.world import World
from ...tolerances import APART
from ..floors import Floors
from .mode import Constraint
from .rest import Rest, slimmed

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
        return bodies.replaced(rows, constrain(resting, _tipped(world, resting, self.travel), resting.base_centres))


def _tipped(world: World, bodies: Bodies, travel: float) -> Bodies:
    """Bodies that rest on the ground, each tipped into a stable pose."""
    count = len(bodies)
    weight = bodies.shapes.centres_of_mass[bodies.shape]
    start, band = bodies.to_world(weight), CONTACT_SHARE * bodies.size + bodies.margin
    hinge, axis, turn = np.zeros((count, 3)), np.tile(UP, (count, 1)), np.zeros(count)
    room = np.full(count, np.inf)  # The turn at which each is known to be in a wall.
    rows = np.arange(count)
    for _ in range(MAX_TIPS):
        if not len(rows):
            break
        rotation, held = axis_angle(axis[rows], turn[rows]), bodies[rows]
        trial = held.posed(rotation @ held.linear, hinge[rows] + apply(rotation, held.origin - hinge[rows]))
        reach = turn[rows] * held.size + band[rows]
        creeping = (turn[rows] > 0) & ((turn[rows] < CREEPING_TURN) | (room[rows] < np.inf))
        touch, walled = _touches(world, slimmed(trial), reach, band[rows], creeping)
        landed = (touch.gap >= -band[rows] / 2) & (touch.gap <= reach) & ~walled
        trial = trial.raised(-np.where(landed, touch.gap, 0))
        centre = trial.to_world(weight[rows])
        near_home = length((centre - start[rows])[:, :2]) <= travel * held.size
        bodies = bodies.replaced(rows[landed & near_home], trial[landed & near_home])
        backed_off = _backed_off(touch, hinge[rows], axis[rows], turn[rows])
        new_hinge, new_axis, overhang = hinges(touch.close_body, touch.close_point, centre, band[rows])
        hinge[rows[landed]], axis[rows[landed]] = new_hinge[landed], new_axis[landed]
        room[rows] = np.where(walled, turn[rows], room[rows] - landed * turn[rows])
        turn[rows] = np.minimum(np.where(landed, TRIAL_TURN, backed_off), room[rows] / 2)
        rows = rows[(turn[rows] > SMALLEST_TURN) & (~landed | (near_home & (overhang > band[rows])))]
    return bodies


def _touches(world: World, bodies: Bodies, reach: Array, band: Array, creeping: Array) -> tuple[Touch, Array]:
    """The contacts no more than `reach` (n,) deep, and which bodies (n,) meet something higher than that.

    One that creeps up to a wall must stop a margin short of it, or rounding would put it inside.
    """
    beside = creeping.copy()

    def shallow(body: Array, triangle: Array, point: Array, gap: Array) -> Array:
        beside[body[gap < -reach[body]]] = True
        return gap >= -reach[body]

    touch = sweep(world, bodies, top=bodies.boxes[1][:, 2] + band, band=band, counts=shallow)
    rows = np.flatnonzero(beside & (touch.gap >= -band / 2))
    if len(rows):
        rows = rows[np.isfinite(distance(world, bodies[rows].raised(APART * band[rows]), bodies.margin[rows]).distance)]
    return touch, flagged(rows, len(bodies))


def _backed_off(touch: Touch, hinge: Array, axis: Array, turn: Array) -> Array:
    """The turns (n,) at which the deepest points were just touching, by one Newton step or else by halving."""
    gap = np.where(np.isfinite(touch.gap), touch.gap, np.nan)
    arm = touch.point + gap[:, None] * UP - hinge
    newton = turn - ratio(gap * touch.normal[:, 2], (cross(axis.T, arm.T).T * touch.normal).sum(1))
    return np.where((newton > 0) & (newton < turn), newton, turn / 2)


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
