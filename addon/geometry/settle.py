"""Tipping props about their contacts until the centre of mass is over the support."""

import numpy as np

from .arrays import UP, Array, apply, arg_least, cross, length, ratio, unit
from .ground import Ground
from .rest import slimmed
from .rotation import axis_angle
from .shapes import Bodies
from .touch import Touch, first_touch

MAX_ROUNDS = 48
TRIAL_TURN = 0.25  # Radians tried at once. A turn that ends in the ground is taken back.
SMALLEST_TURN = 1e-5
CONTACT_SHARE = 1e-4  # Gaps under this share of the prop's size are contacts.
TRAVEL_SHARE = 0.6  # The centre of mass goes no further than this share of the size, so nothing rolls away.
HULL_STEPS = 12


def settled(ground: Ground, bodies: Bodies) -> Bodies:
    """Bodies that rest on the ground, each tipped into a stable pose."""
    count = len(bodies)
    weight = bodies.shapes.centres_of_mass[bodies.shape]
    start, band = bodies.to_world(weight), CONTACT_SHARE * bodies.size + bodies.margin
    hinge, axis, turn = np.zeros((count, 3)), np.tile(UP, (count, 1)), np.zeros(count)
    rows = np.arange(count)
    for _ in range(MAX_ROUNDS):
        if not len(rows):
            break
        rotation, held = axis_angle(axis[rows], turn[rows]), bodies[rows]
        trial = held.posed(rotation @ held.linear, hinge[rows] + apply(rotation, held.origin - hinge[rows]))
        reach = turn[rows] * held.size + band[rows]
        touch = first_touch(ground, slimmed(trial), reach=reach, top=trial.boxes[1][:, 2] + band[rows], band=band[rows])
        landed = (touch.gap >= -band[rows] / 2) & (touch.gap <= reach)
        trial = trial.raised(-np.where(landed, touch.gap, 0))
        centre = trial.to_world(weight[rows])
        near_home = length((centre - start[rows])[:, :2]) <= TRAVEL_SHARE * held.size
        bodies = bodies.replaced(rows[landed & near_home], trial[landed & near_home])
        backed_off = _backed_off(touch, hinge[rows], axis[rows], turn[rows])
        new_hinge, new_axis, overhang = _hinges(touch, centre, band[rows])
        hinge[rows[landed]], axis[rows[landed]] = new_hinge[landed], new_axis[landed]
        turn[rows] = np.where(landed, TRIAL_TURN, backed_off)
        rows = rows[np.where(landed, near_home & (overhang > band[rows]), backed_off > SMALLEST_TURN)]
    return bodies


def _backed_off(touch: Touch, hinge: Array, axis: Array, turn: Array) -> Array:
    """The turns (n,) at which the deepest points were just touching, by one Newton step or else by halving."""
    gap = np.where(np.isfinite(touch.gap), touch.gap, np.nan)
    arm = touch.point + gap[:, None] * UP - hinge
    newton = turn - ratio(gap * touch.normal[:, 2], (cross(axis.T, arm.T).T * touch.normal).sum(1))
    return np.where((newton > 0) & (newton < turn), newton, turn / 2)


def _hinges(touch: Touch, centre: Array, band: Array) -> tuple[Array, Array, Array]:
    """The point (n, 3) of each support polygon nearest in plan to the centre of mass, the axis (n, 3) to
    tip about, and the distance (n,) of the centre outside the polygon. This is the GJK method.
    """
    body, count = touch.close_body, len(centre)
    points = np.append(touch.close_point - centre[body], np.zeros((1, 3)), axis=0)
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
