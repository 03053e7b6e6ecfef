"""Which props are blocked: in the solids, or in a prop that has the right of way. True shapes decide."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, among, chunks, flagged, pair_keys
from ..level.contacts import Hold
from ..level.level import Level, Plan
from ..level.loads import chain, find_loads
from ..level.meant import may_cut
from ..level.obstacles import on_floors
from ..place.props import Placements
from ..place.push import Obstacles
from ..spatial.bodies import Bodies
from ..spatial.world import Sight
from ..tolerances import APART
from .heaps import find_heaps

TRIALS_AT_ONCE = 2048  # Poses that are tested between two steps.
HOLDING_MARGINS = APART**2  # A prop that has just landed is within this many margins of what holds it.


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


class Blocking:
    """What is in the way of what, with the props where they have landed."""

    def __init__(self, level: Level, plan: Plan, placements: Placements, movable: Array, suspects: Array) -> None:
        """Of the `movable` props (n,), all but the `suspects` (n,) are known to be clear."""
        self.level, self.plan = level, plan
        self.poses = placements.of(level.props.shown)
        self.rank = right_of_way(level, self.poses, movable)
        self._in_world = level.props.in_world(self.poses)
        self._may_cut = may_cut(level, self.poses)
        self._floors = on_floors(level, self.poses, placements.shift, np.flatnonzero(suspects))
        self._set_stacks({load: carrier for load, carrier in plan.carrier_of.items() if plan.rides[load]})

        self.blocked = self._blocked_of(suspects)  # (n,)
        self.heaped = flagged(find_heaps(self._in_world, self.blocked, self.rank)[0], len(level))  # (n,)
        if self.blocked.any() and (loads := self._loads_of_blocked()):
            self._set_stacks(self.carrier_of | loads)
            stacked = flagged([*self.carrier_of, *self.carrier_of.values()], len(level))
            self.blocked[stacked] = self._blocked_of(suspects & stacked)[stacked]
        # A load waits for the next round, since its carrier's move may clear it too.
        waiting = [load for load in self.carrier_of if self.blocked[chain(self.carrier_of, load)[1:]].any()]
        self.blocked[[load for load in waiting if plan.carriers[load] >= 0]] = False

    def obstacles(self, present: Bodies, sees: Sight | None = None) -> Obstacles:
        """The solids, and the props that are `present` in these poses."""
        rides = self.plan.rides

        def in_the_way(prop: Array, other: Array) -> Array:
            composed = rides[prop] & (self._lowest[prop] == self._lowest[other])  # It rides as it was put together.
            allowed = self._may_cut(prop, other) | self._carries(prop, other) | composed
            return ~allowed if sees is None else ~allowed & sees(prop, other)

        return replace(self._floors, world=self.level.with_props(self.level.solids, present, in_the_way))

    def must_give_way(self, bodies: Bodies, present: Bodies) -> Array:
        """Which bodies (k,) are in the solids, or in a `present` prop that has the right of way or is under them."""
        blocked = np.zeros(len(bodies), bool)
        if not len(bodies):
            return blocked

        def comes_first(prop: Array, other: Array) -> Array:
            return (self.rank[other] < self.rank[prop]) | self._carries(other, prop)

        obstacles, spacing = self.obstacles(present, comes_first), self.level.props.spacing[bodies.ids]
        for some in chunks(len(bodies), TRIALS_AT_ONCE):
            blocked[some] = obstacles.block(bodies[np.arange(some.start, some.stop)], spacing[some])
        return blocked

    def _blocked_of(self, asked: Array) -> Array:
        """Which of the `asked` props (n,) are blocked."""
        poses, blocked = self.poses, np.zeros(len(asked), bool)
        # Most props of a heap cut the first of it, which spares a look at all the rest.
        heaped, firsts = find_heaps(self._in_world, asked, self.rank)
        blocked[heaped] = self.must_give_way(poses[heaped], poses[firsts])
        rest = np.flatnonzero(asked & ~blocked)
        blocked[rest] = self.must_give_way(poses[rest], poses)
        return blocked

    def _loads_of_blocked(self) -> dict[int, int]:
        """What stands on a blocked prop is not in its way, and goes with it."""
        plan, band = self.plan, HOLDING_MARGINS * self.poses.margin
        everything = set(np.flatnonzero(~plan.fixed).tolist())

        def holding(prop: int, holders: dict[int, Hold]) -> dict[int, Hold]:
            # What rode here on a duplicate stays with it, though it is on the original too.
            rode_here = plan.carriers[prop] >= 0 and plan.carriers[prop] in holders
            return {lower: hold for lower, hold in holders.items() if not rode_here or lower in everything}

        # One of a heap may happen to hang on another, but did not come as its load.
        eligible = plan.free & ~(self.heaped & (plan.carriers < 0))
        carriers = set(np.flatnonzero(self.blocked).tolist())
        return find_loads(self.level, self.poses, carriers, eligible, band, holding, self.carrier_of)

    def _set_stacks(self, carrier_of: dict[int, int]) -> None:
        """Note for each load all that is under it, and the lowest of those."""
        self.carrier_of = carrier_of
        chains = [chain(carrier_of, load) for load in carrier_of]
        lower, upper = np.array([(lower, each[0]) for each in chains for lower in each[1:]], int).reshape(-1, 2).T
        self._stacked = np.sort(pair_keys(lower, upper, len(self.level)))
        self._lowest = np.arange(len(self.level))
        self._lowest[[each[0] for each in chains]] = [each[-1] for each in chains]

    def _carries(self, lower: Array, upper: Array) -> Array:
        return among(pair_keys(lower, upper, len(self.level)), self._stacked)
