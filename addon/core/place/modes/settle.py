"""Settle: a prop tips about its contacts until its centre of mass is over them.

Each sweep finds the contacts of one pose. All that were found so far predict the next pose, as in Newton's method.

`balance` tips the prop on those alone, from edge to edge of its support polygon. A trial that cuts in too far is taken
back, and only adds its contacts. Most props are at rest after about five sweeps.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import UP, Array, apply, dot, flagged, length, sums, unit
from ...query.distance import distance
from ...query.sweep import Touch, sweep
from ...rotation import axis_angle
from ...spatial.bodies import Bodies
from ...spatial.world import World
from ...tolerances import APART, WALL_COSINE
from ..balance import balance
from ..floors import Columns, Floors
from .mode import Constraint
from .rest import STEEPEST_COSINE, Rest, meets_walls, rest_gaps, slimmed

MAX_TIPS = 48
TRIAL_TURN = 0.25  # Radians tried at once.
CREEPING_TURN = 0.01  # A prop that can turn no more than this may be at a wall.
LAST_TURN = 2e-3  # In the open, a smaller turn needs no trial.
SMALLEST_TURN = 1e-4
CONTACT_SHARE = 1e-4  # Gaps under this share of the prop's size are contacts.
OVERSHOOT_SHARE = 0.25  # A trial that loses more than this share of its descent to the ground is taken back.
BACK_OFF_SHARE = 0.7  # The next may then turn this share as far.


class Settle(Rest):
    name, number, description = "SETTLE", 4, "Tip over until the centre of mass is supported. For rubble"
    batch_size = 3000
    tumbles = True
    travel = 0.6  # So that nothing rolls away.

    def tumble(self, world: World, bodies: Bodies, floors: Floors, constrain: Constraint) -> Bodies:
        rows = np.flatnonzero(bodies.size > 0)
        gap, point, normal = rest_gaps(world, bodies[rows], floors.at(rows))
        rows, gap, point, normal = (each[np.isfinite(gap)] for each in (rows, gap, point, normal))
        resting = bodies[rows].raised(-gap)
        centre, radius = resting.centres.T[:2], (0.5 + self.travel) * resting.size
        by_walls = floors.layered[rows] | meets_walls(world, centre - radius, centre + radius, resting.ids)
        first = _Stops.found(resting, np.arange(len(rows)), np.zeros(len(rows)), point, normal)
        tipped = _tipped(world, resting, first.joined(_Stops.under_corners(world, resting)), self.travel, by_walls)
        return bodies.replaced(rows, constrain(resting, tipped, resting.base_centres))


class _Stops(NamedTuple):
    """Points of bodies that met the ground in some pose, each with the plane that it met."""

    body: Array  # (k,)
    local: Array  # (k, 3)
    normal: Array  # (k, 3)
    level: Array  # (k,) of the plane, along its normal

    @classmethod
    def found(cls, bodies: Bodies, body: Array, gap: Array, point: Array, normal: Array) -> "_Stops":
        local = apply(bodies.inverse[body], point + gap[:, None] * UP - bodies.origin[body])
        return cls(body, local, normal, dot(normal.T, point.T))

    @classmethod
    def under_corners(cls, world: World, bodies: Bodies) -> "_Stops":
        """The floors under the outermost vertices, which spare the first trials from finding those one by one."""
        corners = slimmed(bodies).to_world(bodies.shapes.extreme_points[bodies.shape])
        body, point = np.arange(len(bodies)).repeat(corners.shape[1]), corners.reshape(-1, 3)
        columns = Columns(world, point, np.zeros(len(body)), bodies.ids[body])
        floors = columns.floors(columns.standing(point[:, 2] + bodies.margin[body]))
        gap = point[:, 2] - floors.height
        stops = cls.found(bodies, body, gap, point - gap[:, None] * UP, floors.normal)
        return stops.at((floors.triangle >= 0) & (floors.normal[:, 2] >= WALL_COSINE))

    def joined(self, others: "_Stops") -> "_Stops":
        return _Stops(*map(np.concatenate, zip(self, others)))

    def at(self, kept: Array) -> "_Stops":
        return _Stops(*(field.compress(kept, axis=0) for field in self))

    def of_rows(self, kept: Array) -> "_Stops":
        """Those of the bodies that a mask (n,) keeps, which are numbered anew."""
        return self._replace(body=(np.cumsum(kept) - 1)[self.body]).at(kept[self.body])

    def measured(self, bodies: Bodies) -> tuple[Array, Array]:
        """Where (3, k) the points are, and how high (k,) over their planes."""
        place = (apply(bodies.linear.take(self.body, axis=0), self.local) + bodies.origin.take(self.body, axis=0)).T
        return place, (dot(self.normal.T, place) - self.level) / np.maximum(self.normal[:, 2], STEEPEST_COSINE)


def _tipped(world: World, bodies: Bodies, stops: _Stops, travel: float, by_walls: Array) -> Bodies:
    """Bodies that rest on the ground, each tipped into a stable pose. Only some (n,) may meet a wall."""
    start, rows = _weights(bodies), np.arange(len(bodies))
    most, room = np.full(len(rows), TRIAL_TURN), np.full(len(rows), np.inf)  # At `room`, each is known to be in a wall.
    # The stops of a trial that was taken back may hold a body up falsely, so each pose gets one sweep of its own.
    unsure, swept = np.zeros((2, len(rows)), bool)
    for _ in range(MAX_TIPS):
        trial, turn, descent = _predicted(bodies[rows], stops, np.minimum(most, room / 2)[rows])
        last = (turn < LAST_TURN) & ~(by_walls | unsure)[rows]
        bodies = bodies.replaced(rows[last], trial[last])
        going = ~last & ((turn > SMALLEST_TURN) | unsure[rows])
        going &= length((_weights(trial) - start[rows])[:, :2]) <= travel * trial.size
        rows, trial, turn, descent, stops = rows[going], trial[going], turn[going], descent[going], stops.of_rows(going)
        if not len(rows):
            break
        band = _bands(trial)
        creeping = (by_walls[rows] & (turn < CREEPING_TURN)) | (room[rows] < np.inf)
        touch, walled = _touches(world, slimmed(trial), turn, OVERSHOOT_SHARE * descent + band, creeping)
        landed = (touch.gap >= -OVERSHOOT_SHARE * descent - band) & (touch.triangle >= 0) & ~walled
        bodies = bodies.replaced(rows[landed], trial[landed].raised(-touch.gap[landed]))
        most[rows] = np.where(
            landed, np.minimum(2 * most[rows], TRIAL_TURN), np.minimum(most[rows], 2 * turn) * BACK_OFF_SHARE
        )
        room[rows] = np.where(walled, turn, room[rows] - landed * turn)
        swept[rows] |= landed | (turn <= SMALLEST_TURN)
        unsure[rows] = ~(landed | swept[rows])
        # The sweep has found all that really touches, so any older stop that seems to is out of date.
        stops = stops.at(~landed[stops.body] | (stops.measured(bodies[rows])[1] > band[stops.body]))
        stops = stops.joined(_Stops.found(trial, *touch.close))
    return bodies


def _weights(bodies: Bodies) -> Array:
    return bodies.to_world(bodies.shapes.centres_of_mass[bodies.shape])


def _bands(bodies: Bodies) -> Array:
    return CONTACT_SHARE * bodies.size + bodies.margin


def _predicted(bodies: Bodies, stops: _Stops, most: Array) -> tuple[Bodies, Array, Array]:
    """The bodies tipped as far as their stops or `most` (n,) allow, with their turns (n,) and descents (n,)."""
    (place, gap), body, band, weight = stops.measured(bodies), stops.body, _bands(bodies), _weights(bodies).T
    arm, normal = place[:2] - weight[:2].take(body, axis=1), stops.normal.T

    def where_touching(values: Array, gap: Array) -> Array:
        """The means (d, n) of values (d, k), in which the contacts that touch nearest to the weight count most."""
        say = 1 / ((length(arm, 0) + band[body]) * np.maximum(gap / band[body], 1) ** 4)
        return sums(body, values * say, len(bodies)) / np.bincount(body, say, len(bodies))

    # Levers are about the floor under the weight. Only then do they surround it, on a slope, just when it is stable.
    under = place[2:] + (arm * normal[:2]).sum(0) / np.maximum(normal[2], WALL_COSINE)
    above = place[2] - where_touching(under, gap)[0, body]
    lever = arm - above * normal[:2] / np.maximum(normal[2], STEEPEST_COSINE)
    tilt, descent, _ = balance(body, lever, gap, most, band)
    # The turn is about the contacts that hold throughout, so that those do not slip.
    turn, rise = length(tilt, 0), (lever * tilt.take(body, axis=1)).sum(0) - descent[body]
    hinge = where_touching(np.vstack([place, rise]), np.maximum(gap, gap + rise)).T
    rotation = axis_angle(unit(np.array([tilt[1], -tilt[0], 0 * turn]), 0).T, turn)
    turned = bodies.posed(rotation @ bodies.linear, hinge[:, :3] + apply(rotation, bodies.origin - hinge[:, :3]))
    return turned.raised(hinge[:, 3]), turn, descent


def _touches(world: World, bodies: Bodies, turn: Array, depth: Array, creeping: Array) -> tuple[Touch, Array]:
    """The contacts that a turn (n,) can have made, and which bodies (n,) meet something higher than those.

    One that creeps up to a wall must stop a margin short of it, or rounding would put it inside.
    """
    band, beside = _bands(bodies), creeping.copy()
    reach = turn * bodies.size + band

    def shallow(body: Array, triangle: Array, point: Array, gap: Array) -> Array:
        beside[body[gap < -reach[body]]] = True
        return gap >= -reach[body]

    top, limit = bodies.boxes[1][:, 2] + band, turn**2 * bodies.size / 4 + APART * band
    touch = sweep(world, bodies, limit=limit, top=top, band=band, counts=shallow)
    rows = np.flatnonzero(beside & (touch.gap >= -depth))
    if len(rows):
        lifted = bodies[rows].raised(APART * band[rows] - touch.gap[rows])
        rows = rows[np.isfinite(distance(world, lifted, bodies.margin[rows]).distance)]
    return touch, flagged(rows, len(bodies))
