"""Pushing props out of walls and each other, the shortest way along their floors."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Array, among, chunks, flagged, length, pair_keys, unit
from ..collide.penetration import box_overlap, neighbours
from ..place.options import Options
from ..place.props import Placements
from ..place.push import COMPASS, FINE_COMPASS, Obstacles
from ..spatial.bodies import Bodies
from ..spatial.world import Sight
from ..steps import Steps, finish, stretch
from ..tolerances import APART, STEP_SHARE
from .contacts import Hold, reachable
from .landing import land
from .level import NO_CARRIER, Level, Plan, Role
from .loads import chain, find_loads
from .meant import may_cut
from .obstacles import detours, on_floors

MAX_PUSH = 8  # In the prop's own sizes.
FLOOR_PUSH = 1  # The same for one that stood on its floor already, where a designer put it.
TRIALS_AT_ONCE = 2048  # Poses that are tested between two steps.
MAX_TURNS = 64  # In which crowded props take their places, the more important first.
# A prop's new tilt can take it back into an obstacle, so each round asks for more, in shares of its size:
# to go further than it must, and to end apart from its neighbours.
SPARE_SHARES = (0, 0), (0.002, 0), (0.008, 0), (0.03, 0), (0, 0.05), (0, 0.25)


def push_clear(level: Level, plan: Plan, placements: Placements) -> Steps[Array]:
    """Move the props that are to be clear, each with its load, and land them again. Returns those (n,) with no room."""
    props = level.props
    movable = _movable(level, plan, placements)
    if not movable.any():
        return movable
    suspects = movable
    for done, spare in enumerate(SPARE_SHARES):
        clearing = Clearing(level, plan, placements, movable, suspects)
        if not clearing.blocked.any():
            return clearing.blocked
        if done == 0:
            keep_floor = _keep_their_floors(level, placements, clearing.blocked)
        moves = yield from stretch(clearing.moves(keep_floor, *spare), 1 - 0.5**done, 1 - 0.5 ** (done + 1))
        no_way = np.isnan(moves[:, 0])
        if (no_way & plan.free).any():
            return no_way & plan.free
        movable = movable & ~no_way  # A rider with no way out stays on its carrier.
        moves[no_way] = 0

        before = placements.of(props.shown)
        _land_again(level, plan, placements, moves, clearing.carrier_of, may_tip=done == 0)
        if (lost := plan.free & moves.any(1) & ~placements.placed).any():
            return lost
        suspects = movable & _near_what_moved(level, before, placements.of(props.shown), clearing.blocked)
    return Clearing(level, plan, placements, movable, suspects).blocked & plan.free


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


def _keep_their_floors(level: Level, placements: Placements, blocked: Array) -> Array:
    """The props (n,) that Auto found on their floors, where a designer put them. A heap of blocked ones was not put."""
    shown, ended = level.props.shown, placements.of(level.props.shown)
    fall = np.abs(shown.bases - ended.bases)[:, 2]
    over_floor = ended.bases[:, 2] - placements.shift - placements.floor  # One that is perched on a corner has none.
    found = level.traits.auto & (np.maximum(fall, over_floor) <= STEP_SHARE * shown.extent[:, 2])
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
    near = np.unique(neighbours(props.in_world(ended), np.flatnonzero(pushed), level.tolerance)[1])
    graph = level.contacts(ended, near[plan.free[near] & placements.placed[near]], APART**2 * ended.margin)
    loads = graph.loads()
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
    rows = np.flatnonzero(blocked | (before.travel_to(after) > 0))
    reach = float(level.props.spacing.max() + APART * after.margin[rows].max())
    return flagged(np.append(rows, neighbours(level.props.in_world(after), rows, reach)[1]), len(level))


def right_of_way(level: Level, poses: Bodies, movable: Array) -> Array:
    """A rank (n,) for each prop. Of two that overlap, the one with the lower rank stays."""
    was_there = level.history.untouched & (level.props.shown.travel_to(poses) <= APART * poses.margin)
    reasons = [
        movable,  # What cannot move,
        ~was_there,  # then what was there first,
        -np.round(np.log1p(poses.size), 3),  # then the larger.
        *poses.origin.T[::-1],  # So that the order of selection never matters.
    ]
    return np.argsort(np.lexsort(reasons[::-1]))


class Clearing:
    """One round of pushes: which props are blocked, and the moves that clear them."""

    def __init__(self, level: Level, plan: Plan, placements: Placements, movable: Array, suspects: Array) -> None:
        """Of the `movable` props (n,), all but the `suspects` (n,) are known to be clear."""
        self._level, self._plan, self._poses = level, plan, placements.of(level.props.shown)
        self._pushed, self._rank = placements.pushed, right_of_way(level, self._poses, movable)
        self._may_cut = may_cut(level, self._poses)
        rows, everyone = np.flatnonzero(suspects), np.ones(len(level), bool)
        self._floors = on_floors(level, self._poses, placements.shift, rows)
        self._set_stacks({load: carrier for load, carrier in plan.carrier_of.items() if plan.rides[load]})

        self.blocked = flagged(rows[self._are_blocked(rows, self._poses, everyone)], len(level))
        if self.blocked.any() and (loads := self._loads_of_blocked()):
            self._set_stacks(self.carrier_of | loads)
            rows = rows[(self.blocked | flagged(list(loads), len(level)))[rows]]
            self.blocked[rows] = self._are_blocked(rows, self._poses, everyone)
        # A load waits for the next round, since its carrier's move may clear it too.
        waiting = [load for load in self.carrier_of if self.blocked[chain(self.carrier_of, load)[1:]].any()]
        self.blocked[[load for load in waiting if plan.carriers[load] >= 0]] = False

    def _loads_of_blocked(self) -> dict[int, int]:
        """What stands on a blocked prop is not in its way, and goes with it."""
        plan, poses = self._plan, self._poses
        everything = set(np.flatnonzero(~plan.fixed).tolist())

        def holding(prop: int, holders: dict[int, Hold]) -> dict[int, Hold]:
            # What rode here on a duplicate stays with it, though it is on the original too.
            rode_here = plan.carriers[prop] >= 0 and plan.carriers[prop] in holders
            return {lower: hold for lower, hold in holders.items() if not rode_here or lower in everything}

        blocked = set(np.flatnonzero(self.blocked).tolist())
        return find_loads(self._level, poses, blocked, plan.free, APART**2 * poses.margin, holding, self.carrier_of)

    def _set_stacks(self, carrier_of: dict[int, int]) -> None:
        self.carrier_of = carrier_of
        chains = [chain(carrier_of, load) for load in carrier_of]
        lower, upper = np.array([(lower, each[0]) for each in chains for lower in each[1:]], int).reshape(-1, 2).T
        self._stacked = np.sort(pair_keys(lower, upper, len(self._level)))
        self._lowest = np.arange(len(self._level))
        self._lowest[[each[0] for each in chains]] = [each[-1] for each in chains]

    def _carries(self, lower: Array, upper: Array) -> Array:
        return among(pair_keys(lower, upper, len(self._level)), self._stacked)

    def _obstacles(self, poses: Bodies, sees: Sight) -> Obstacles:
        rides = self._plan.rides

        def in_the_way(prop: Array, other: Array) -> Array:
            composed = rides[prop] & (self._lowest[prop] == self._lowest[other])  # It rides as it was put together.
            return sees(prop, other) & ~(self._may_cut(prop, other) | self._carries(prop, other) | composed)

        return replace(self._floors, world=self._level.with_props(self._level.solids, poses, in_the_way))

    def _are_blocked(self, rows: Array, poses: Bodies, present: Array) -> Array:
        """Which of the rows are in the solids, or in a `present` prop (n,) that has the right of way or is under."""

        def comes_first(prop: Array, other: Array) -> Array:
            return present[other] & ((self._rank[other] < self._rank[prop]) | self._carries(other, prop))

        obstacles, spacing = self._obstacles(poses, comes_first), self._level.props.spacing
        blocked = np.zeros(len(rows), bool)
        for some in chunks(len(rows), TRIALS_AT_ONCE):
            blocked[some] = obstacles.block(poses[rows[some]], spacing[rows[some]])
        return blocked

    def moves(self, keep_floor: Array, further: float, apart: float) -> Steps[Array]:
        """The moves (n, 3) that clear the blocked props; NaN where there is no room.

        All look for their ways out at once. Those that then meet one with the right of way look again.
        """
        moves, waiting = np.zeros((len(self._level), 3)), self.blocked.copy()
        for _ in range(MAX_TURNS):
            rows = np.flatnonzero(waiting)
            if not len(rows):
                break
            obstacles = self._obstacles(self._poses.moved(np.nan_to_num(moves)), lambda _, other: ~waiting[other])
            for some in chunks(len(rows), TRIALS_AT_ONCE // len(COMPASS)):
                moves[rows[some]] = self._shortest(obstacles, rows[some], keep_floor[rows[some]], further, apart)
                yield 1 - len(rows) / np.count_nonzero(self.blocked)
            rows = rows[~np.isnan(moves[rows, 0])]
            crowded = self._are_blocked(rows, self._poses.moved(np.nan_to_num(moves)), flagged(rows, len(moves)))
            crowded[self._rank[rows] == self._rank[rows].min(initial=len(moves))] = False
            waiting[:] = flagged(rows[crowded], len(moves))
        moves[waiting] = np.nan
        return moves

    def _shortest(self, obstacles: Obstacles, rows: Array, keep_floor: Array, further: float, apart: float) -> Array:
        bodies = self._poses[rows]
        spacing = self._level.props.spacing[rows] + apart * bodies.size
        limit = np.where(keep_floor, FLOOR_PUSH * bodies.size - self._pushed[rows], MAX_PUSH * bodies.size) + spacing
        penalty = partial(detours, obstacles.world, bodies, keep_floor=keep_floor)
        moves = obstacles.exits(bodies, obstacles.compass(bodies), spacing, limit, penalty)
        if len(stuck := np.flatnonzero(np.isnan(moves[:, 0]))):  # A gap may lie between two of those ways.
            penalty = partial(detours, obstacles.world, bodies[stuck], keep_floor=keep_floor[stuck])
            ways = obstacles.compass(bodies[stuck], FINE_COMPASS)
            moves[stuck] = obstacles.exits(bodies[stuck], ways, spacing[stuck], limit[stuck], penalty)
        return moves + unit(moves) * further * bodies.size[:, None]
