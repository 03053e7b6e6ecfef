"""Placing a whole selection: each prop on the ground, then the stacks, lowest first."""

import numpy as np

from . import stack
from .arrays import Array, chunks, components, flagged, members
from .floors import Columns, sunk_reach
from .ground import Ground
from .job import PROPS_AT_ONCE, Job
from .nearby import cutting
from .options import Options
from .overlaps import neighbours
from .seat import Outcome, Seats
from .shapes import Bodies
from .steps import Steps, finish, stretch
from .tolerances import APART
from .tree import Pairs


def place(ground: Ground, job: Job, shown: Bodies, stacking: bool = True) -> Steps[Seats]:
    """Seat the job's bodies. `shown` has the poses that the user sees, which say what stands on what."""
    seats = Seats.unplaced(job.bodies)
    free = np.flatnonzero(~job.fixed)
    seats.put(free, (yield from stretch(job.seats(ground, job.risen[free]), 0, 0.7)))
    seats.leave(~seats.placed, shown)
    on_props = np.zeros(len(shown), bool)
    if stacking and len(shown) > 1:
        on_props = yield from stretch(_stack(ground, job, shown, seats), 0.7, 1)
    rows = np.flatnonzero(seats.placed & (on_props | (job.each("contact") == "SETTLE")))
    if len(rows):  # The floor that is remembered is the ground's, under where the pivot ended.
        ended = shown.posed(seats.linear, seats.origin)[rows]
        points = ended.to_world(job.pivots(ended))
        columns = Columns(ground, points, ended.noise, ended.ids)
        floors = columns.floors(columns.standing(points[:, 2] - seats.shift[rows] + sunk_reach(ended)))
        seats.floor[rows], seats.part[rows] = floors.height, ground.parts_of(floors.triangle)
    return seats


def _stack(ground: Ground, job: Job, shown: Bodies, seats: Seats) -> Steps[Array]:
    """Change the seats of the props that land on others, and return which (n,) those are."""
    climbers = job.each("stack") & ~job.fixed
    if job.undisturbed is None:
        upper, lower = stack.candidates(shown, np.flatnonzero(climbers))
        if not len(upper):
            return np.zeros(len(shown), bool)
    moves = shown.travel_to(shown.posed(seats.linear, seats.origin)) > APART * shown.margin
    moves |= ~seats.placed & ~job.fixed
    piled = np.zeros(len(shown), bool)
    if job.undisturbed is not None:
        piled = _still_piled(ground, job, shown, moves, climbers & job.undisturbed & seats.placed)
        seats.linear[piled], seats.origin[piled] = shown.linear[piled], shown.origin[piled]
        seats.propped |= piled
        moves &= ~piled
        upper, lower = stack.candidates(shown, np.flatnonzero(climbers & ~piled))
    # Two props that both sit where they belong are not a stack, however they overlap.
    upper, lower = (side[moves[upper] | moves[lower]] for side in (upper, lower))
    above = np.zeros(len(upper), bool)
    unsunk = shown.raised(np.maximum(stack.base_levels(job.bodies) - stack.base_levels(shown), 0))
    for run in chunks(len(upper), PROPS_AT_ONCE):
        above[run] = stack.starts_above(unsunk[upper[run]], shown[lower[run]])
        yield 0.3 * run.stop / len(upper)
    upper, lower = upper[above], lower[above]
    layer, done = stack.layers(shown, upper, lower), 0
    for _, pairs in members(layer[upper]):
        for some in stack.in_runs(shown, upper[pairs], lower[pairs]):
            _land(ground, job, shown, seats, *some)
            done += len(some[0])
            yield 0.3 + 0.7 * done / len(upper)
    return piled | flagged(upper, len(shown))


def _still_piled(ground: Ground, job: Job, shown: Bodies, moves: Array, undisturbed: Array) -> Array:
    """Which props (n,) rest on others as the last drop left them, with nothing beneath about to move.

    A tumbled pile no longer shows which prop started above which, so it must not be worked out anew.
    """
    waiting = moves & undisturbed & ~np.isin(job.each("contact"), ["ORIGIN", "EMBED"])
    if not waiting.any():
        return waiting
    upper, lower = neighbours(job.bodies, np.flatnonzero(waiting), APART**2 * float(shown.margin[waiting].max()), shown)
    # One that was tilted by a neighbour may have ended on the ground.
    rows = np.flatnonzero(flagged(upper, len(shown)) & job.propped)
    unturned = finish(job.with_options(rows, Options.unturned).seats(ground, job.bodies[rows]))
    grounded = flagged(
        rows[np.abs(unturned.origin - shown.origin[rows])[:, 2] <= APART * shown.margin[rows]], len(shown)
    )
    resting = stack.rests_on(job.bodies[upper], shown[lower])
    upper, lower = upper[resting], lower[resting]
    aloft = waiting[lower]
    pile = components(len(shown), upper[aloft], lower[aloft])
    footed = flagged(pile[upper[~moves[lower]]], len(shown)) | flagged(pile[grounded], len(shown))
    shaken = flagged(pile[upper[moves[lower] & ~aloft]], len(shown))
    # Each needs a support of its own: one whose support is gone falls, though another still lies on it.
    shaken[pile[waiting & ~grounded & ~flagged(upper, len(shown))]] = True
    return waiting & (footed & ~shaken)[pile]


def _land(ground: Ground, job: Job, shown: Bodies, seats: Seats, upper: Array, lower: Array) -> None:
    """Seat the upper props again, on the lower ones where those have ended."""
    ended = shown.posed(seats.linear, seats.origin)
    top = ended[lower].boxes[1][:, 2]
    offset = job.each("offset")
    within = ~seats.placed[upper] | (top >= ended[upper].boxes[0][:, 2] - offset[upper] - shown.margin[upper])
    upper, lower, top = upper[within], lower[within], top[within]
    if not len(upper):
        return
    rows, owner = np.unique(upper, return_inverse=True)
    # A prop rides along with its supports, so a cup keeps its shelf, but not below its own floor.
    ride = np.full(len(rows), -np.inf)
    np.maximum.at(ride, owner, top - shown[lower].boxes[1][:, 2])
    bodies = job.bodies[rows]
    to_floor = stack.base_levels(ended[rows]) - offset[rows] - stack.base_levels(bodies)
    bodies = bodies.raised(np.where(seats.placed[rows], np.maximum(ride, to_floor), ride))
    supported = stack.with_supports(ground, *job.regions(bodies), ended[np.unique(lower)], (upper, lower))
    landed = finish(job.seats(supported, bodies))
    again = np.flatnonzero(seats.placed[rows] & _badly_tilted(job, ended, landed, rows, (owner, lower)))
    if len(again):  # It keeps the tilt that the ground gave it.
        fall = stack.base_levels(bodies[again]) - stack.base_levels(ended[rows[again]])
        unturned = job.with_options(rows[again], Options.unturned)
        landed.put(again, finish(unturned.seats(supported, ended[rows[again]].raised(fall))))
    landed.propped = ended[rows].travel_to(bodies.posed(landed.linear, landed.origin)) > APART * bodies.margin
    better = landed.placed | (seats.outcome[rows] == Outcome.NO_GROUND)
    landed.leave(~landed.placed, shown[rows])
    seats.put(rows[better], landed, better)


def _badly_tilted(job: Job, ended: Bodies, landed: Seats, rows: Array, supports: Pairs) -> Array:
    """Which of the rows (n,) their supports, as (index into rows, body), turned into one of them or away from all."""
    alone, (owner, lower) = ended[rows], supports
    resting = alone.posed(landed.linear, landed.origin).raised(-landed.shift)
    tilted = alone.travel_to(alone.posed(landed.linear, alone.origin)) > APART * alone.margin
    tilted &= landed.placed & (job.each("contact")[rows] == "REST")
    owner, under = owner[tilted[owner]], ended[lower[tilted[owner]]]
    (low, high), (start, end) = resting[owner].boxes, under.boxes
    near = np.maximum(low - end, start - high).max(1) <= APART * resting.margin[owner]
    cuts = cutting(resting.raised(APART * resting.margin)[owner], under)
    return tilted & (flagged(owner[cuts], len(rows)) | ~flagged(owner[near], len(rows)))
