"""Pushing props out of walls and each other, the shortest way along their floors."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, flagged, length
from ..clear.blocking import HOLDING_MARGINS, Blocking, trespassing
from ..clear.room import find_room
from ..collide.penetration import near_pairs, neighbours
from ..level.contacts import GROUND, reachable
from ..level.cuts import may_cut
from ..level.level import Level
from ..level.loads import chain
from ..level.obstacles import on_floors
from ..level.plan import NO_CARRIER, Plan, Role
from ..place.options import Options
from ..place.props import Placements
from ..spatial.bodies import Bodies
from ..spatial.world import Sight
from ..steps import Steps, finish, stretch
from ..tolerances import APART, STEP_SHARE
from .landing import land

# In shares of its size, how far past an obstacle a prop is pushed in each round. Its new tilt can take it back in.
GAP_SHARES = (0.0005, 0.002, 0.008, 0.03, 0.1, 0.25)


def push_clear(level: Level, plan: Plan, placements: Placements) -> Steps[Array]:
    """Move the props that are to be clear, each with its load, and land them again.

    Returns the props (n,) that must stay where they were before the action. The placements are then of no use.
    """
    props = level.props
    suspects = _to_be_clear(level, plan, placements)
    if not suspects.any():
        return suspects
    movable = suspects | (plan.yields & (props.shown.size > 0))
    placements.shift[plan.yields] = level.history.shift[plan.yields]
    keep_floor = _stood_on_floors(level, placements) | plan.yields
    for done, gap_share in enumerate(GAP_SHARES):
        blocking = Blocking(level, plan, placements, movable, suspects)
        if not blocking.blocked.any():
            return blocking.blocked
        size = blocking.poses.size
        # A neighbour that stood where it was put gives way by less than its own size.
        is_neighbour = plan.yields | (keep_floor & ~blocking.blocked)
        limit = np.where(is_neighbour, np.maximum(size - placements.pushed, 0), np.inf)
        search = find_room(blocking, keep_floor, np.where(movable, limit, 0), gap_share * size, is_first=done == 0)
        moves = yield from stretch(search, 1 - 0.5**done, 1 - 0.5 ** (done + 1))
        no_room = np.isnan(moves[:, 0])
        if (no_room & ~plan.rides).any():
            return no_room & ~plan.rides
        movable = movable & ~no_room  # A rider with no way out stays on its carrier.
        moves[no_room] = 0

        if (lost := _land_again(level, plan, placements, blocking, moves, may_tip=done == 0)).any():
            return lost
        near = _near_what_moved(level, blocking.poses, placements.of(props.shown), blocking.blocked)
        suspects = movable & near & placements.placed
    return Blocking(level, plan, placements, movable, suspects).blocked & ~plan.rides


def in_fixed_props(level: Level, plan: Plan, asked: Array) -> Array:
    """Which of the `asked` props (n,) would be pushed, where they are now, out of a zone or a prop that stays."""
    shown, fixed = level.props.shown, plan.fixed
    in_zones = flagged(trespassing(level, shown[np.flatnonzero(asked)], np.zeros(len(level), bool))[0], len(level))
    if not (asked.any() and fixed.any()):
        return in_zones
    reach = float(level.props.spacing.max())
    prop, other = neighbours(level.props.in_world(shown), np.flatnonzero(asked), reach)
    rows = np.unique(prop[fixed[other]])
    allowed = may_cut(level, shown)
    world = level.with_props(level.solids, shown, lambda prop, other: fixed[other] & ~allowed(prop, other))
    obstacles = replace(on_floors(level, shown, level.history.shift, rows), world=world)
    return in_zones | flagged(rows[obstacles.block(shown[rows], level.props.spacing[rows])], len(level))


def _to_be_clear(level: Level, plan: Plan, placements: Placements) -> Array:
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


def _stood_on_floors(level: Level, placements: Placements) -> Array:
    """The props (n,) that Auto found on their floors, where a designer put them."""
    shown, ended = level.props.shown, placements.of(level.props.shown)
    fall = np.abs(shown.bases - ended.bases)[:, 2]
    over_floor = ended.bases[:, 2] - placements.shift - placements.floor  # One that is perched on a corner has none.
    return level.traits.careful & (np.maximum(fall, over_floor) <= STEP_SHARE * shown.extent[:, 2])


def _land_again(
    level: Level, plan: Plan, placements: Placements, blocking: Blocking, moves: Array, may_tip: bool
) -> Array:
    """Land the pushed props after their moves (n, 3), with their loads and whatever leant on them.

    Returns those (n,) that should not have been pushed: they found no floor, or gave way from under a fixed prop.
    """
    props, ended, pushed = level.props, blocking.poses, length(moves) > 0
    if not pushed.any():
        return pushed
    carrier_of = blocking.carrier_of | blocking.loads_of(pushed & ~blocking.blocked)
    is_loose = (plan.free & placements.placed) | plan.yields
    loads = _leaning_on(level, ended, pushed, is_loose & ~pushed)
    for load, carrier in carrier_of.items():
        loads.setdefault(carrier, set()).add(load)
    moving = flagged(list(reachable(loads, np.flatnonzero(pushed).tolist())), len(level))
    bearing = _leaning_on(level, ended, moving & plan.yields, plan.fixed & ~plan.yields)
    if (pinned := flagged(list(bearing.keys() - {GROUND}), len(level)) & moving & plan.yields).any():
        return pinned

    rides = (plan.rides | (plan.yields & flagged(list(carrier_of), len(level)))) & ~pushed
    roles = np.select([~moving, rides], [Role.FIXED, Role.RIDES], Role.FREE)
    start = ended.moved(moves).raised(-np.where(roles == Role.FREE, placements.shift, 0))
    carrier_of = {load: carrier for load, carrier in carrier_of.items() if moving[load]}
    again = Plan(roles, np.full(len(level), NO_CARRIER), start).carried(carrier_of)
    # One that could not tip while it was in a wall may now, but only once, or it might tip back in for ever.
    keeps_tilt = (props.tumbles & ~(pushed & may_tip)) | plan.yields
    level = level.posed(ended).with_options(np.flatnonzero(keeps_tilt), Options.unturned)
    placements.pushed += length(moves[:, :2])
    finish(land(level, again, placements, _stands_beside(blocking, start, pushed)))
    return pushed & ~plan.rides & ~placements.placed


def _stands_beside(blocking: Blocking, poses: Bodies, pushed: Array) -> Sight:
    """For pairs: whether the other rises from the floor of a pushed prop (n,), which then must not climb onto it."""
    normals, bases, corners = blocking.floor_normals, poses.bases, poses.box_corners

    def found(prop: Array, other: Array) -> Array:
        rise = np.einsum("kci,ki->kc", corners[other] - bases[prop, None], normals[prop]).max(1)
        return pushed[prop] & (other != blocking.supports[prop]) & (rise > STEP_SHARE * poses.extent[prop, 2])

    return found


def _leaning_on(level: Level, poses: Bodies, lower: Array, upper: Array) -> dict[int, set[int]]:
    """For each thing, those of the `upper` props (n,) that it holds, of those that are near the `lower` (n,)."""
    near = near_pairs(level.props.in_world(poses), np.flatnonzero(upper), np.flatnonzero(lower), level.tolerance)[0]
    return level.rests(poses, np.unique(near), HOLDING_MARGINS * poses.margin).loads()


def _near_what_moved(level: Level, before: Bodies, after: Bodies, blocked: Array) -> Array:
    """The props (n,) that a round may have left blocked."""
    rows = np.flatnonzero(blocked | (before.travel_to(after) > 0))
    reach = float(level.props.spacing.max() + APART * after.margin[rows].max())
    return flagged(np.append(rows, neighbours(level.props.in_world(after), rows, reach)[1]), len(level))
