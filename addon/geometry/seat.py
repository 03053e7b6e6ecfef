"""The placement pipeline for props with the same options: find the floor, align, make contact."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np

from .align import ground_normals, slopes, without_roll
from .arrays import UP, Array
from .embed import embed_gaps
from .floors import Columns, Floors, find_floors, sunk_reach
from .ground import Ground
from .options import Options
from .rest import rest_gaps
from .rotation import limited, tilted_to
from .settle import settled
from .shapes import Bodies
from .vehicle import wheel_normals

MAX_PASSES = 4
TURN_CLEARANCE = 3  # Times the way that a turn moves a body: enough to clear any slope that is not a wall.
SLOPE_SLACK = 1e-5  # Radians; ground exactly as steep as the limit is within it.

# Given poses, the ones wanted instead and local pivots (n, 3): the nearest that locks and parents allow.
Constraint = Callable[[Bodies, Bodies, Array], Bodies]


class Outcome(IntEnum):
    PLACED = 0
    NO_GROUND = 1
    TOO_STEEP = 2


@dataclass
class Seats:
    """Where bodies end. One that is not placed keeps its pose."""

    linear: Array  # (n, 3, 3)
    origin: Array  # (n, 3)
    outcome: Array  # (n,)
    floor: Array  # (n,) height of the floor under the pivot
    part: Array  # (n,) of the ground that the floor is on, or -1
    slope: Array  # (n,)
    normal: Array  # (n, 3) of the ground
    point: Array  # (n, 3) of contact
    shift: Array  # (n,) how far the offset and embedding took each from its floor
    propped: Array  # (n,) other props changed its seat

    @classmethod
    def unplaced(cls, bodies: Bodies) -> "Seats":
        count = len(bodies)
        outcome, floor, slope = np.full(count, Outcome.NO_GROUND), np.full(count, np.nan), np.zeros(count)
        normal, point = np.tile(UP, (count, 1)), np.full((count, 3), np.nan)
        return cls(
            bodies.linear.copy(),
            bodies.origin.copy(),
            outcome,
            floor,
            np.full(count, -1),
            slope,
            normal,
            point,
            np.zeros(count),
            np.zeros(count, bool),
        )

    @property
    def placed(self) -> Array:
        return self.outcome == Outcome.PLACED

    def leave(self, rows: Array, bodies: Bodies) -> None:
        """Give up on some rows, which keep the poses that they have in `bodies`."""
        self.linear[rows], self.origin[rows] = bodies.linear[rows], bodies.origin[rows]
        self.outcome[rows] = np.maximum(self.outcome[rows], Outcome.NO_GROUND)

    def put(self, rows: Array, others: "Seats", chosen: Array | slice = slice(None)) -> None:
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(others, field.name)[chosen]


def unconstrained(before: Bodies, wanted: Bodies, pivot: Array) -> Bodies:
    return wanted


def pivots(bodies: Bodies, options: Options) -> Array:
    """The local points (n, 3) that keep their X and Y."""
    return np.zeros((len(bodies), 3)) if options.contact == "ORIGIN" else bodies.base_centres


def seat(
    ground: Ground,
    bodies: Bodies,
    options: Options,
    constrain: Constraint = unconstrained,
    *,
    reach: Array | None = None,
    turn_only: bool = False,
) -> Seats:
    """Place bodies, leaving out the offset. `reach` (n,) is how far above a pivot its floor may be; NaN is the default.

    A body that ends over another floor than it was aligned to is placed again from there, so that a
    second drop has nothing left to change.
    """
    seats, start = Seats.unplaced(bodies), bodies
    reach = sunk_reach(bodies) if reach is None else np.where(np.isnan(reach), sunk_reach(bodies), reach)
    by_origin = options.contact == "ORIGIN"
    rows, fallen = np.arange(len(bodies)), np.zeros(len(bodies))
    for _ in range(MAX_PASSES):
        pivot = pivots(bodies, options)
        before = bodies.to_world(pivot)
        columns = Columns(ground, before, bodies.noise, bodies.ids)
        floors, lift = find_floors(ground, columns, bodies, before[:, 2], reach[rows], not by_origin)
        lifted = bodies if turn_only else bodies.raised(lift)
        found = _seat_on(ground, lifted, floors, options, constrain, turn_only, fallen[rows])
        kept = found.placed | (bodies is start)
        seats.put(rows[kept], found, kept)
        bodies = bodies.posed(found.linear, found.origin).raised(-found.shift)
        after = bodies.to_world(pivot)
        fallen[rows] = np.maximum(fallen[rows] + (before - after)[:, 2], 0)
        again = np.abs(after - before)[:, :2].max(1) > bodies.margin
        if options.contact == "SETTLE":
            options = options.unturned()
        if floors.layered.any():
            ended_on, lift = find_floors(ground, columns, bodies, after[:, 2], reach[rows], not by_origin)
            again |= floors.layered & ((np.abs(ended_on.height - floors.height) > bodies.margin) | (lift > 0))
        again &= found.placed
        if turn_only or not again.any():
            break
        rows, bodies = rows[again], bodies[again]
    seats.leave(~seats.placed, start)
    return seats


def _seat_on(
    ground: Ground,
    bodies: Bodies,
    floors: Floors,
    options: Options,
    constrain: Constraint,
    turn_only: bool,
    fallen: Array,
) -> Seats:
    """One pass. `fallen` (n,) is how far the bodies came down in the passes before it."""
    pivot, on_wheels = pivots(bodies, options), options.contact == "WHEELS"
    align = "KEEP" if options.contact == "SETTLE" and not turn_only else options.align
    by_bearing = on_wheels or align == "PITCH"
    normal = floors.normal
    if align not in ("KEEP", "UPRIGHT") or options.max_slope is not None:
        normal = ground_normals(ground, bodies, pivot, floors, align, by_bearing)
    slope = slopes(normal, floors)
    if align != "KEEP":
        up = np.tile(UP, (len(bodies), 1)) if align == "UPRIGHT" else normal
        if on_wheels and align != "UPRIGHT":
            up = _up_from_wheels(ground, bodies, floors, up)
        up = limited(
            without_roll(up, bodies.linear) if align == "PITCH" else up, options.align_factor, options.max_tilt
        )
        turned = _storable(constrain(bodies, bodies.turned(tilted_to(bodies.linear, up, by_bearing), pivot), pivot))
        # Turned where it lies, a body would cut into what holds it, and take that for a wall to fall past.
        bodies = (
            turned.raised(np.minimum(TURN_CLEARANCE * bodies.travel_to(turned), fallen)) if fallen.any() else turned
        )

    point = bodies.to_world(pivot)
    if turn_only:
        gap = np.where(floors.triangle >= 0, 0, np.inf)
    elif options.contact == "ORIGIN":
        gap = point[:, 2] - floors.height
        point[:, 2] = floors.height
    elif options.contact == "EMBED":
        gap, point = embed_gaps(ground, bodies, floors)
    else:
        if options.contact == "SETTLE":
            bodies = _settle(ground, bodies, floors, constrain)
        gap, point = _rest(ground, bodies.wearing(bodies.shapes.running_gear.together) if on_wheels else bodies, floors)

    outcome = np.where(np.isfinite(gap), Outcome.PLACED, Outcome.NO_GROUND)
    if options.max_slope is not None:
        outcome[np.isfinite(gap) & (slope > options.max_slope + SLOPE_SLACK)] = Outcome.TOO_STEEP
    bodies = bodies.raised(-np.where(np.isfinite(gap), gap, 0))
    embedded = options.contact == "EMBED" and not turn_only
    sunk = np.fmin(bodies.to_world(pivot)[:, 2] - floors.height, 0) if embedded else np.zeros(len(bodies))
    return Seats(
        bodies.linear,
        bodies.origin,
        outcome,
        floors.height,
        ground.parts_of(floors.triangle),
        slope,
        normal,
        point,
        sunk,
        np.zeros(len(bodies), bool),
    )


def _rest(ground: Ground, bodies: Bodies, floors: Floors) -> tuple[Array, Array]:
    """Gaps and contact points. A mere point goes by its floor, which does not leak at the ground's border."""
    point = bodies.to_world(bodies.base_centres)
    gap = point[:, 2] - floors.height
    point[:, 2] = floors.height
    solid = np.flatnonzero(bodies.size > 0)
    if len(solid):
        gap[solid], point[solid], _ = rest_gaps(ground, bodies[solid], floors.at(solid))
    return gap, point


def _settle(ground: Ground, bodies: Bodies, floors: Floors, constrain: Constraint) -> Bodies:
    gap, _ = _rest(ground, bodies, floors)
    rows = np.flatnonzero(np.isfinite(gap) & (bodies.size > 0))
    resting = bodies[rows].raised(-gap[rows])
    return bodies.replaced(rows, _storable(constrain(resting, settled(ground, resting), resting.base_centres)))


def _storable(bodies: Bodies) -> Bodies:
    """Round X and Y as Blender will, before the height is found. Far from the origin that is a millimetre."""
    origin = bodies.origin.copy()
    origin[:, :2] = origin[:, :2].astype(np.float32)
    return bodies.posed(bodies.linear, origin)


def _up_from_wheels(ground: Ground, bodies: Bodies, floors: Floors, footprint: Array) -> Array:
    count = bodies.shapes.running_gear.count[bodies.shape]
    up = np.where(count[:, None] == 2, without_roll(footprint, bodies.linear), footprint)
    rows = np.flatnonzero((count > 0) & (floors.triangle >= 0))
    if len(rows):
        vehicles = bodies[rows]
        vehicles = vehicles.turned(tilted_to(vehicles.linear, up[rows], keep_bearing=True), vehicles.base_centres)
        vehicles = vehicles.raised(floors.height[rows] - vehicles.to_world(vehicles.base_centres)[:, 2])
        up[rows] = wheel_normals(ground, vehicles, floors.at(rows))
    return up
