"""The placement pipeline: choose the floor, turn, and fall to contact. Every action goes through `place`."""

import math
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from ..arrays import UP, Array, members
from ..rotation import limited, tilted_to
from ..spatial.bodies import Bodies
from ..spatial.ordering import plan_order
from ..spatial.world import World, parts_of
from ..steps import Steps
from .align import ground_normals, slopes, without_roll
from .floors import Columns, Floors, find_floors, sunk_reach
from .modes.mode import Constraint
from .options import Options
from .props import Outcome, Placements, Props

MAX_PASSES = 4
WORTH_ORDERING = 400  # Props. Fewer are placed in less time than sorting them along the map saves.
TURN_CLEARANCE = 3  # Times the way that a turn moves a body: enough to clear any slope that is not a wall.
SLOPE_SLACK = 1e-5  # Radians; ground exactly as steep as the limit is within it.
SHAPING = ("contact", "align", "align_factor", "max_tilt", "max_slope")  # The options that a batch must share.


def place(
    world: World, props: Props, bodies: Bodies, reach: Array | None = None, turn_only: bool = False
) -> Steps[Placements]:
    """Place some of the props, each by itself, from any poses.

    `reach` (n,) is how far above a pivot its floor may be; NaN is the default.
    """
    placements, done = Placements.unplaced(bodies), 0
    reach = sunk_reach(bodies) if reach is None else np.where(np.isnan(reach), sunk_reach(bodies), reach)
    numbers: dict[Any, int] = {}
    shaping = np.array([numbers.setdefault(attrgetter(*SHAPING)(each), len(numbers)) for each in props.options])
    for _, alike in members(shaping[props.rule[bodies.ids]]):
        options = props.options[props.rule[bodies.ids[alike[0]]]]
        for rows in _batches(bodies, alike, options.mode.batch_size):
            placements.put(rows, _place_batch(world, bodies[rows], options, props.constrain, reach[rows], turn_only))
            done += len(rows)
            yield done / len(bodies)
    placements.leave(np.flatnonzero(props.lost[bodies.ids]), bodies)
    if not turn_only:
        offset = placements.placed * props.offset[bodies.ids]
        placements.origin[:, 2] += offset
        placements.shift += offset
    return placements


def _batches(bodies: Bodies, rows: Array, size: int) -> list[Array]:
    """The rows in even batches of at most a size. Each lies in one part of the map, whose ground stays in the cache."""
    if len(rows) > WORTH_ORDERING:
        rows = rows[plan_order(bodies.origin[rows].T)]
    return np.array_split(rows, math.ceil(len(rows) / size))


def _place_batch(
    world: World, bodies: Bodies, options: Options, constrain: Constraint, reach: Array, turn_only: bool
) -> Placements:
    """A body that ends over another floor than it was aligned to is placed again, as a second drop would."""
    placements, start, feet = Placements.unplaced(bodies), bodies, options.mode.has_base
    rows, fallen = np.arange(len(bodies)), np.zeros(len(bodies))
    if options.mode.tumbles and not turn_only:
        columns = Columns(world, bodies.bases, bodies.noise, bodies.ids)
        floors, lift = find_floors(world, columns, bodies, bodies.bases[:, 2], reach, feet)
        bodies = options.mode.tumble(world, bodies.raised(lift), floors, constrain)
        options = replace(options, align="KEEP")
    for done in range(MAX_PASSES):
        pivot = options.mode.pivots(bodies)
        before = bodies.to_world(pivot)
        columns = Columns(world, before, bodies.noise, bodies.ids)
        floors, lift = find_floors(world, columns, bodies, before[:, 2], reach[rows], feet)
        turned, normal = _turn(world, bodies if turn_only else bodies.raised(lift), floors, options, constrain)
        if fallen.any():  # Turned where it lies, a body would cut into what holds it, and take that for a wall.
            turned = turned.raised(np.minimum(TURN_CLEARANCE * bodies.raised(lift).travel_to(turned), fallen[rows]))
        found = _fall(world, turned, floors, normal, options, turn_only)
        kept = found.placed | (done == 0)
        placements.put(rows[kept], found, kept)
        if turn_only:
            break
        bodies = bodies.posed(found.linear, found.origin).raised(-found.shift)
        after = bodies.to_world(pivot)
        fallen[rows] = np.maximum(fallen[rows] + (before - after)[:, 2], 0)
        again = np.abs(after - before)[:, :2].max(1) > bodies.margin
        if floors.layered.any():
            ended_on, lift = find_floors(world, columns, bodies, after[:, 2], reach[rows], feet)
            again |= floors.layered & ((np.abs(ended_on.height - floors.height) > bodies.margin) | (lift > 0))
        again &= found.placed
        if not again.any():
            break
        rows, bodies = rows[again], bodies[again]
    placements.leave(np.flatnonzero(~placements.placed), start)
    return placements


def _turn(
    world: World, bodies: Bodies, floors: Floors, options: Options, constrain: Constraint
) -> tuple[Bodies, Array]:
    """The bodies with the tilt that they are to have, and the normals (n, 3) of the ground."""
    mode, align, pivot, normal = options.mode, options.align, options.mode.pivots(bodies), floors.normal
    by_bearing = mode.keeps_bearing or align == "PITCH"
    if align not in ("KEEP", "UPRIGHT") or options.max_slope is not None:
        normal = ground_normals(world, bodies, pivot, floors, align, by_bearing)
    if align != "KEEP":
        up = np.tile(UP, (len(bodies), 1)) if align == "UPRIGHT" else mode.up(world, bodies, floors, normal)
        up = limited(
            without_roll(up, bodies.linear) if align == "PITCH" else up, options.align_factor, options.max_tilt
        )
        bodies = constrain(bodies, bodies.turned(tilted_to(bodies.linear, up, by_bearing), pivot), pivot)
    if world.frames is None:  # Round X and Y as Blender will. Far from the origin that is a millimetre.
        bodies = bodies.posed(
            bodies.linear, np.column_stack([bodies.origin[:, :2].astype(np.float32), bodies.origin[:, 2]])
        )
    return bodies, normal


def _fall(world: World, bodies: Bodies, floors: Floors, normal: Array, options: Options, turn_only: bool) -> Placements:
    mode, slope, count = options.mode, slopes(normal, floors), len(bodies)
    if turn_only:
        gap, point = np.where(floors.triangle >= 0, 0, np.inf), bodies.bases
    else:
        gap, point = mode.fall(world, bodies, floors)
    outcome = np.where(np.isfinite(gap), Outcome.PLACED, Outcome.NO_GROUND)
    if options.max_slope is not None:
        outcome[np.isfinite(gap) & (slope > options.max_slope + SLOPE_SLACK)] = Outcome.TOO_STEEP
    bodies = bodies.raised(-np.where(np.isfinite(gap), gap, 0))
    sunk = (
        np.zeros(count)
        if mode.solid or turn_only
        else np.fmin(bodies.to_world(mode.pivots(bodies))[:, 2] - floors.height, 0)
    )
    floor = floors.height, parts_of(floors.triangle), slope, normal
    support = np.append(world.owner, -1)[parts_of(floors.triangle)]
    return Placements(bodies.linear, bodies.origin, outcome, *floor, point, sunk, support, np.zeros(count))
