"""Pushing props out of walls and each other, the shortest way along their floors."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, flagged, length
from ..clear.blocking import HOLDING_MARGINS, Blocking
from ..clear.ways_out import Spare, WaysOut
from ..collide.penetration import box_overlap, near_pairs, neighbours
from ..level.contacts import reachable
from ..level.level import NO_CARRIER, Level, Plan, Role
from ..level.loads import chain
from ..level.meant import may_cut
from ..level.obstacles import on_floors
from ..place.options import Options
from ..place.props import Placements
from ..spatial.bodies import Bodies
from ..steps import Steps, finish, stretch
from ..tolerances import APART, STEP_SHARE
from .landing import land

# A prop's new tilt can take it back into an obstacle, so each round asks for more room than the last.
ROUNDS = (
    Spare(),
    Spare(further=0.002),
    Spare(further=0.008),
    Spare(further=0.03),
    Spare(apart=0.05),
    Spare(apart=0.25),
)


def push_clear(level: Level, plan: Plan, placements: Placements) -> Steps[Array]:
    """Move the props that are to be clear, each with its load, and land them again. Returns those (n,) with no room."""
    props = level.props
    movable = _movable(level, plan, placements)
    if not movable.any():
        return movable
    suspects = movable
    for done, spare in enumerate(ROUNDS):
        blocking = Blocking(level, plan, placements, movable, suspects)
        if not blocking.blocked.any():
            return blocking.blocked
        if done == 0:
            keep_floor = _keep_their_floors(blocking, placements)
        search = WaysOut(blocking, keep_floor, placements.pushed, spare)
        moves = yield from stretch(search.find(), 1 - 0.5**done, 1 - 0.5 ** (done + 1))
        no_way = np.isnan(moves[:, 0])
        if (no_way & plan.free).any():
            return no_way & plan.free
        movable = movable & ~no_way  # A rider with no way out stays on its carrier.
        moves[no_way] = 0

        _land_again(level, plan, placements, moves, blocking.carrier_of, may_tip=done == 0)
        if (lost := plan.free & moves.any(1) & ~placements.placed).any():
            return lost
        suspects = movable & _near_what_moved(level, blocking.poses, placements.of(props.shown), blocking.blocked)
    return Blocking(level, plan, placements, movable, suspects).blocked & plan.free


def in_fixed_props(level: Level, plan: Plan, asked: Array) -> Array:
    """Which of the `asked` props (n,) would be pushed, where they are now, out of one that stays."""
    shown, fixed = level.props.shown, plan.fixed
    if not (asked.any() and fixed.any()):
        return np.zeros(len(level), bool)
    reach = float(level.props.spacing.max())
    prop, other = neighbours(level.props.in_world(shown), np.flatnonzero(asked), reach)
    rows = np.unique(prop[fixed[other]])
    allowed = may_cut(level, shown)
    world = level.with_props(level.solids, shown, lambda prop, other: fixed[other] & ~allowed(prop, other))
    obstacles = replace(on_floors(level, shown, level.history.shift, rows), world=world)
    return flagged(rows[obstacles.block(shown[rows], level.props.spacing[rows])], len(level))


def _movable(level: Level, plan: Plan, placements: Placements) -> Array:
    """The props (n,) that may be pushed: free ones that ask for it, and riders that one of those has moved."""
    props, shown = level.props, level.props.shown
    movable = plan.free & props.push_clear & ~props.piles & placements.placed
    riders = np.flatnonzero(plan.rides & (plan.carriers >= 0))
    if len(riders):
        carrier_of = plan.carrier_of
        lowest = [chain(carrier_of, rider)[-1] for rider in riders.tolist()]
        moved = shown[riders].travel_to(placements.of(shown)[riders]) > level.tolerance
        movable[riders] = movable[lowest] & moved & level.traits.known[riders]
    return movable & (shown.size > 0)


def _keep_their_floors(blocking: Blocking, placements: Placements) -> Array:
    """The props (n,) that Auto found on their floors, where a designer put them. A tangle was not put there."""
    level, blocked = blocking.level, blocking.blocked
    shown, ended = level.props.shown, blocking.poses
    fall = np.abs(shown.bases - ended.bases)[:, 2]
    over_floor = ended.bases[:, 2] - placements.shift - placements.floor  # One that is perched on a corner has none.
    found = level.traits.careful & (np.maximum(fall, over_floor) <= STEP_SHARE * shown.extent[:, 2]) & ~blocking.heaped
    ended = level.props.in_world(ended)
    prop, other = neighbours(ended, np.flatnonzero(found & blocked), 0)
    prop, other = prop[blocked[other]], other[blocked[other]]
    found[prop[box_overlap(ended[prop], ended[other]) > STEP_SHARE * ended.extent[prop].min(1)]] = False
    return found


def _land_again(
    level: Level, plan: Plan, placements: Placements, moves: Array, carrier_of: dict[int, int], may_tip: bool
) -> None:
    """Land the pushed props after their moves (n, 3), with their loads and whatever leant on them."""
    props, ended = level.props, placements.of(level.props.shown)
    pushed = moves.any(1)
    unpushed = np.flatnonzero(plan.free & placements.placed & ~pushed)
    may_lean = np.unique(near_pairs(props.in_world(ended), unpushed, np.flatnonzero(pushed), level.tolerance)[0])
    loads = level.contacts(ended, may_lean, HOLDING_MARGINS * ended.margin).loads()
    for load, carrier in carrier_of.items():
        loads.setdefault(carrier, set()).add(load)
    moving = flagged(list(reachable(loads, np.flatnonzero(pushed).tolist())), len(level))

    roles = np.select([~moving, plan.rides & ~pushed], [Role.FIXED, Role.RIDES], Role.FREE)
    start = ended.moved(moves).raised(-np.where(roles == Role.FREE, placements.shift, 0))
    carrier_of = {load: carrier for load, carrier in carrier_of.items() if moving[load]}
    again = Plan(roles, np.full(len(level), NO_CARRIER), start).carried(carrier_of)
    # One that could not tip while it was in a wall may now, but only once, or it might tip back in for ever.
    keeps_tilt = props.tumbles & ~(pushed & may_tip)
    level = level.posed(ended).with_options(np.flatnonzero(keeps_tilt), Options.unturned)
    placements.pushed += length(moves[:, :2])
    finish(land(level, again, placements))


def _near_what_moved(level: Level, before: Bodies, after: Bodies, blocked: Array) -> Array:
    """The props (n,) that a round may have left blocked."""
    rows = np.flatnonzero(blocked | (before.travel_to(after) > 0))
    reach = float(level.props.spacing.max() + APART * after.margin[rows].max())
    return flagged(np.append(rows, neighbours(level.props.in_world(after), rows, reach)[1]), len(level))
