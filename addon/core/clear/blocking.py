"""Which props are blocked: by the solids, a place to keep clear, or a prop with right of way. True shapes decide."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import Array, Pairs, among, arg_least, chunks, distinct, flagged, pair_keys, rows_of
from ..level.chance import added_together
from ..level.cuts import may_cut
from ..level.keep_clear import in_places
from ..level.level import Level
from ..level.loads import chain, find_loads
from ..level.obstacles import on_floors
from ..level.plan import Plan
from ..place.props import Placements
from ..place.push import Obstacles
from ..query.overlap import cutting
from ..spatial.bodies import Bodies
from ..spatial.world import Sight
from ..tolerances import APART, WELL_APART
from .heaps import NO_HEAP, find_heaps

TRIALS_AT_ONCE = 2048  # Poses that are tested between two steps.
HOLDING_MARGINS = WELL_APART  # A prop that has just landed is within this many margins of what holds it.


def right_of_way(level: Level, poses: Bodies, movable: Array, placed: Array) -> Array:
    """A rank (n,) for each prop. Of two that overlap, the one with the lower rank stays."""
    was_there = level.history.untouched & (level.props.shown.travel_to(poses) <= APART * poses.margin)
    reasons = [
        movable,  # What cannot move,
        placed,  # then what the action has not touched,
        ~was_there,  # then what was there first,
        -np.round(np.log1p(poses.size), 3),  # then the larger.
        *poses.origin.T[::-1],  # So that the order of selection never matters.
    ]
    return np.argsort(np.lexsort(reasons[::-1]))


def trespassing(level: Level, poses: Bodies, pushed: Array) -> Pairs:
    """(prop, place) for those of some props that are in a zone, or that were `pushed` (n,) and are in a doorway."""
    row, place = in_places(level, poses)
    barred = level.places.is_zone[place] | pushed[poses.ids[row]]
    return poses.ids[row[barred]], place[barred]


class Blocking:
    """What is in the way of what, with the props where they have landed."""

    def __init__(self, level: Level, plan: Plan, placements: Placements, movable: Array, suspects: Array) -> None:
        """Of the `movable` props (n,), all but the `suspects` (n,) are known to be clear."""
        self.level, self.plan = level, plan
        self.poses = placements.of(level.props.shown)
        self.rank = right_of_way(level, self.poses, movable, placements.placed)
        self._in_world = level.props.in_world(self.poses)
        self._pairs: dict[tuple[float, ...], bool] = {}  # What `blocks` has found.
        self._may_cut = may_cut(level, self.poses)
        in_one_heap = added_together(level.props.shown)
        self._floors = on_floors(level, self.poses, placements.shift, np.flatnonzero(movable), passes=in_one_heap)
        self._set_stacks({load: carrier for load, carrier in plan.carrier_of.items() if plan.rides[load]})

        self.heap = find_heaps(self._in_world, suspects)  # (n,) a label, or NO_HEAP
        self.trespass = trespassing(level, self.poses[np.flatnonzero(suspects)], placements.pushed > 0)
        self.blocked = self._blocked_of(suspects)  # (n,)
        if loads := self.loads_of(self.blocked):
            self._set_stacks(self.carrier_of | loads)
            stacked = flagged([*self.carrier_of, *self.carrier_of.values()], len(level))
            self.blocked[stacked] = self._blocked_of(suspects & stacked)[stacked]
        # A load waits for the next round, since its carrier's move may clear it too.
        waiting = [load for load in self.carrier_of if self.blocked[chain(self.carrier_of, load)[1:]].any()]
        self.blocked[[load for load in waiting if plan.carriers[load] >= 0]] = False

    @property
    def floor_normals(self) -> Array:
        """(n, 3) in the props' frames."""
        return self._floors.ups(self.poses)

    @cached_property
    def supports(self) -> Array:
        """The prop (n,) that each one's floor is on, or -1. One of its own heap only happens to be there."""
        assert self._floors.footing is not None
        support = self._floors.footing.support
        return np.where((self.heap != NO_HEAP) & (self.heap[support] == self.heap), -1, support)

    def gives_way_to(self, prop: Array, other: Array) -> Array:
        """For pairs of props: whether the other has the right of way, or is under the first."""
        return (self.rank[other] < self.rank[prop]) | self._carries(other, prop)

    def blocks(self, prop: Array, other: Array) -> Array:
        """For pairs of a prop and another prop or ~part: whether one of them is blocked by the other."""
        is_first = (other >= 0) & ~self.gives_way_to(prop, np.maximum(other, 0))
        pairs = np.column_stack([np.where(is_first, other, prop), np.where(is_first, prop, other)])
        asked = np.flatnonzero(self.blocked[pairs[:, 0]])
        first, which = distinct(pairs[asked].T)
        keys = list(rows_of(pairs[asked[first]]))
        if fresh := [key for key in keys if key not in self._pairs]:
            lesser, thing = np.array(fresh).T
            found = self.obstacles(self.poses).block_each(self.poses[lesser], thing, self.level.props.spacing[lesser])
            self._pairs.update(zip(fresh, found.tolist()))
        return flagged(asked[np.array([self._pairs[key] for key in keys], bool)[which]], len(prop))

    def is_buried_in(self, prop: Array, other: Array) -> Array:
        """For pairs of props: whether the first is wholly in the solid of the other, and so cuts none of its faces."""
        pairs, poses = np.flatnonzero(self.blocks(prop, other)), self._in_world
        if len(pairs):
            pairs = pairs[~cutting(poses[prop[pairs]], poses[other[pairs]])]
        if len(pairs):  # It may only be nearer than its spacing.
            bodies, obstacles = self.poses[prop[pairs]], self.obstacles(self.poses)
            pairs = pairs[obstacles.block_each(bodies, other[pairs], np.zeros(len(pairs)))]
        return flagged(pairs, len(prop))

    def refuses(self, bodies: Bodies, obstacles: Obstacles) -> Array:
        """Which of some pushed bodies (k,) are in the obstacles, or in a place to keep clear."""
        refused = obstacles.block(bodies, self.level.props.spacing[bodies.ids])
        return refused | flagged(in_places(self.level, bodies)[0], len(bodies))

    def obstacles(self, present: Bodies, sees: Sight | None = None) -> Obstacles:
        """The solids, and the props that are `present` in these poses."""
        rides = self.plan.rides

        def in_the_way(prop: Array, other: Array) -> Array:
            composed = rides[prop] & (self._lowest[prop] == self._lowest[other])  # It rides as it was put together.
            allowed = self._may_cut(prop, other) | self._carries(prop, other) | composed
            return ~allowed if sees is None else ~allowed & sees(prop, other)

        return replace(self._floors, world=self.level.with_props(self.level.solids, present, in_the_way))

    def _must_give_way(self, bodies: Bodies, present: Bodies) -> Array:
        """Which bodies (k,) are in the solids, or in a `present` prop that has the right of way or is under them."""
        blocked = np.zeros(len(bodies), bool)
        if not len(bodies):
            return blocked

        obstacles, spacing = self.obstacles(present, self.gives_way_to), self.level.props.spacing[bodies.ids]
        for some in chunks(len(bodies), TRIALS_AT_ONCE):
            blocked[some] = obstacles.block(bodies[np.arange(some.start, some.stop)], spacing[some])
        return blocked

    def _blocked_of(self, asked: Array) -> Array:
        """Which of the `asked` props (n,) are blocked."""
        poses, blocked = self.poses, asked & flagged(self.trespass[0], len(asked))
        # Most props of a heap cut the first of it, which spares a look at all the rest.
        heaped = np.flatnonzero(asked & (self.heap != NO_HEAP))
        labels, heap = np.unique(self.heap[heaped], return_inverse=True)
        firsts = heaped[arg_least(heap, self.rank[heaped], len(labels))]
        blocked[heaped] |= self._must_give_way(poses[heaped], poses[firsts])
        rest = np.flatnonzero(asked & ~blocked)
        blocked[rest] = self._must_give_way(poses[rest], poses)
        return blocked

    def loads_of(self, carriers: Array) -> dict[int, int]:
        """What stands on some props (n,), each with its carrier. It is not in their way, and goes with them."""
        if not carriers.any():
            return {}
        plan = self.plan
        # One of a heap may happen to hang on another, but did not come as its load.
        eligible = (plan.free | plan.yields) & ~((self.heap != NO_HEAP) & (plan.carriers < 0))
        return find_loads(self.level, self.poses, carriers, eligible, self.carrier_of)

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
