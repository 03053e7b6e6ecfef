"""Which props start above which, and so wait for them and may land on them."""

import numpy as np

from ..arrays import NO_INDICES, UP, Array, Pairs, among, distinct, flagged, greatest, pair_keys, smallest_few
from ..level.chance import added_together
from ..level.level import Level
from ..level.plan import Plan
from ..place.floors import Columns
from ..query.overlap import cutting
from ..query.ray import first_hits, inside
from ..spatial.bodies import Bodies
from ..spatial.tree import BoxIndex, gathered, meeting_boxes, regrouped
from ..spatial.world import Sight
from ..things.kinds import Nature
from ..tolerances import APART, STEP_SHARE

NEAREST_BELOW = 8  # A prop waits for this many of those under it, which in turn wait for theirs.
SEARCH_SIZES = 8  # The search for those goes down this many sizes, and then this many times as far again.
MOST_SOLIDS = 64  # The search for those that one prop is in stops here.
HIGHER_SHARE = 1e-3  # A base within this share of a neighbour's height of its bottom stands beside it.
FLAT_SHARE = 0.05  # A prop lower than this share of its width is stepped onto.


class StackOrder:
    """A prop is above another if its base starts over that one, or higher than its top, and they are not tangled.

    Only props that fall the same way stack.
    """

    def __init__(self, level: Level, plan: Plan, passes: Sight | None = None) -> None:
        """A prop is above none of those that it `passes`."""
        self._passes = passes
        props, shown = level.props, level.props.shown
        self._level, self._plan, self._shown, self._count = level, plan, shown, len(level)
        self._base, (self._low, self._high) = shown.bases, shown.boxes
        self.height = self._base[:, 2]
        self._bottom = self.height + HIGHER_SHARE * shown.extent[:, 2] + shown.margin
        self._top = self._high[:, 2] - STEP_SHARE * np.minimum(shown.extent[:, 2], self._high[:, 2] - self.height)
        self._way = np.zeros(len(level), int) if props.frames is None else distinct(props.frames.reshape(-1, 9).T)[1]
        self._free, self._fixed = plan.free, plan.fixed
        self._rank, self._in_one_heap = self._ranks(), added_together(shown)

        self._buried = self._keys(*self._standing_in_solids())
        self._tangled = self._forced = np.empty(0, np.int64)
        upper, lower = self._nearest_below()
        upper, lower = (side[self.above(upper, lower)] for side in (upper, lower))
        tangled = self._are_tangled(upper, lower)
        self._tangled = self._keys(upper[tangled], lower[tangled])
        loads = np.flatnonzero(plan.carriers >= 0)
        on_carriers = loads, plan.carriers[loads]
        upper, lower = gathered([(upper[~tangled], lower[~tangled]), on_carriers])
        on_slabs = self._steps_onto(greatest(upper, self._rank[lower], self._count))
        self._forced = self._keys(*gathered([on_slabs, on_carriers]))
        self.upper, self.lower = gathered([(upper, lower), on_slabs])  # Each upper prop waits for its lower ones.

    def _keys(self, upper: Array, lower: Array) -> Array:
        return np.sort(pair_keys(upper, lower, self._count))

    def _ranks(self) -> Array:
        """The height, or a carrier's if that is more. Nothing is above a higher rank, so no props wait in a ring."""
        carriers, rank = self._plan.carriers, self.height
        carriers = np.where((carriers >= 0) & (self._way[carriers] == self._way), carriers, np.arange(self._count))
        while (rank[carriers] > rank).any():
            rank = np.maximum(rank, rank[carriers])
        return rank

    def next_layer(self, pending: Array) -> Array:
        """The pending props (k,) that wait for no other."""
        ready = pending & ~flagged(self.upper[pending[self.lower]], self._count)
        return np.flatnonzero(ready if ready.any() else pending)

    def above(self, upper: Array, lower: Array) -> Array:
        """For pairs of props."""
        found = self._free[upper] & self._level.may_land(upper, lower) & (self._way[upper] == self._way[lower])
        found &= (self.height[upper] > self._bottom[lower]) & (self._rank[upper] > self._rank[lower])
        found &= (self.height[upper] >= self._top[lower]) | self.over(upper, lower)
        found[found] = ~self._are_beside(upper[found], lower[found])
        keys = pair_keys(upper, lower, self._count)
        return (found & ~among(keys, self._tangled) & ~among(keys, self._buried)) | among(keys, self._forced)

    def _are_beside(self, upper: Array, lower: Array) -> Array:
        """For pairs of props, whatever their heights."""
        return self._in_one_heap(upper, lower) | (self._passes is not None and self._passes(upper, lower))

    def over(self, upper: Array, lower: Array) -> Array:
        """Whether the upper's base centre is over the lower's box."""
        base = self._base[upper, :2]
        return np.logical_and(*((base > self._low[lower, :2]) & (base < self._high[lower, :2])).T)

    def is_ground_to(self, upper: Array, lower: Array) -> Array:
        """For pairs of props: whether the lower is a platform under the upper, or stays and goes another way."""
        level, stays = self._level, self._fixed[lower] & self._level.may_land(upper, lower)
        on_platform = level.is_platform(upper, lower) & (stays | self.above(upper, lower))
        is_host = level.props.falls[upper] | (level.props.falls[lower] & level.may_mount(upper, lower))
        on_platform &= ~among(pair_keys(upper, lower, self._count), self._buried)
        return on_platform | (stays & (self._way[upper] != self._way[lower]) & is_host)

    def lands_on(self, landed: Bodies) -> Sight:
        """Which of the landed props are solid to one that falls. A crown passes through what its stem is not on."""

        def sees(upper: Array, lower: Array) -> Array:
            found = self.above(upper, lower) & ~self.is_ground_to(upper, lower)
            pair = np.flatnonzero(found & landed.shapes.stems[self._shown.shape[upper]])
            if len(pair):
                found[pair] = _stand_over(self._shown[upper[pair]], landed, np.searchsorted(landed.ids, lower[pair]))
            return found

        return sees

    def _nearest_below(self) -> Pairs:
        """Look ever further down under each prop, until enough is found."""
        solid = np.flatnonzero(self._level.bears)
        bottom = self._bottom[solid].min(initial=np.inf)
        rows = np.flatnonzero(self._free & (self.height > bottom))
        if not len(rows):
            return NO_INDICES, NO_INDICES
        # One that tumbles may end beside where it starts.
        travel = self._level.props.each(lambda options: options.mode.travel) * self._shown.size * self._free
        reach_low, reach_high = self._low - travel[:, None] * (1, 1, 0), self._high + travel[:, None] * (1, 1, 0)
        low, high = reach_low[solid], reach_high[solid]
        low[:, 2] = self._bottom[solid]
        index, found = BoxIndex((low, np.maximum(low, high))), []
        depth = SEARCH_SIZES * np.maximum(self._shown.size, np.median(self._shown.size[solid]))
        while len(rows):
            start, end = reach_low[rows].T.copy(), reach_high[rows].T.copy()
            start[2], end[2] = self.height[rows] - depth[rows], self.height[rows]
            query, item = NO_INDICES, NO_INDICES
            for more_query, more_item in regrouped(index.meeting(start, end), 4 * NEAREST_BELOW * len(rows)):
                query, item = np.append(query, more_query), np.append(item, more_item)
                nearest = smallest_few(query, -low[item, 2], NEAREST_BELOW)
                query, item = query[nearest], item[nearest]
            done = (np.bincount(query, minlength=len(rows)) >= NEAREST_BELOW) | (start[2] <= bottom)
            found.append((rows[query[done[query]]], solid[item[done[query]]]))
            rows, depth = rows[~done], depth * SEARCH_SIZES
        return gathered(found)

    def _standing_in_solids(self) -> Pairs:
        """(upper, lower) for props that are to be clear, and stand on the floor inside a house or a bed.

        They go beside it, where they would rise out of ground.
        """
        level, shown = self._level, self._shown
        rows = np.flatnonzero(self._free & level.props.push_clear & level.props.falls)
        solids = np.flatnonzero(level.bears & level.props.falls & (level.traits.nature >= Nature.WHOLE))
        solids = solids[level.is_platform(rows[shown.size[rows].argmin()], solids)] if len(rows) else NO_INDICES
        centres = shown[rows].centres
        upper, lower = meeting_boxes((centres, centres), (self._low[solids], self._high[solids]), MOST_SOLIDS)
        upper, lower = rows[upper], solids[lower]
        is_ground = level.is_platform(upper, lower) & (self._fixed[lower] | ~self._are_beside(upper, lower))
        upper, lower = upper[is_ground], lower[is_ground]
        if not len(upper):
            return upper, lower
        highest = self.height[upper] + STEP_SHARE * shown.extent[upper, 2]
        ground = Columns(level.ground, self._base[upper], shown.noise[upper], upper)
        floor = np.fmax(ground.heights(ground.standing(highest)), self._low[lower, 2])
        on_floor = self.height[upper] - floor <= STEP_SHARE * shown.extent[upper, 2]
        upper, lower = upper[on_floor], lower[on_floor]
        buried = inside(shown, lower, shown[upper].centres) if len(upper) else on_floor[:0]
        return upper[buried], lower[buried]

    def _are_tangled(self, upper: Array, lower: Array) -> Array:
        """Which pairs cut each other, and still do when the upper is lifted by a step. A platform tangles nothing."""
        shown = self._shown
        unsunk = shown.raised(np.maximum(self._plan.start.bases[:, 2] - self.height, 0))
        pairs = np.flatnonzero(
            (unsunk.boxes[0][upper, 2] < self._high[lower, 2]) & ~self._level.is_platform(upper, lower)
        )
        step = STEP_SHARE * np.minimum(shown.extent[upper, 2], shown.extent[lower, 2])
        hair = APART * np.maximum(shown.margin[upper], shown.margin[lower])
        for lift in (hair, step + hair):
            if len(pairs):
                pairs = pairs[cutting(unsunk[upper[pairs]].raised(lift[pairs]), shown[lower[pairs]])]
        return flagged(pairs, len(upper))

    def _steps_onto(self, beneath: Array) -> Pairs:
        """(upper, lower) for props that are to be clear, and so step onto a flat one that starts beside their feet.

        `beneath` (n,) is the highest rank of what each is above, which must be under theirs.
        """
        level, extent = self._level, self._shown.extent
        flat = extent[:, 2] < FLAT_SHARE * extent[:, :2].min(1)
        slabs, rows = np.flatnonzero(flat & level.bears), np.flatnonzero(self._free & level.props.push_clear & ~flat)
        if not len(slabs) * len(rows):
            return NO_INDICES, NO_INDICES
        step = STEP_SHARE * extent[rows, 2:] * UP
        feet = self._low[rows] - step, self._high[rows] * (1, 1, 0) + self._low[rows] * UP + step
        upper, lower = meeting_boxes(feet, (self._low[slabs], self._high[slabs]))
        upper, lower = rows[upper], slabs[lower]
        steps_up = (extent[lower, 2] < STEP_SHARE * extent[upper, 2]) & (self._way[upper] == self._way[lower])
        steps_up &= (beneath[lower] < self._rank[upper]) & level.may_land(upper, lower)
        return upper[steps_up], lower[steps_up]


def _stand_over(upper: Bodies, landed: Bodies, lower: Array) -> Array:
    """For each upper body: whether a foot or the middle of its base is over that row (k,) of the landed."""
    feet = np.hstack([upper.to_world(upper.shapes.base.feet[upper.shape]), upper.bases[:, None]])
    lower, points = np.repeat(lower, feet.shape[1]), feet.reshape(-1, 3)
    points[:, 2] = landed.boxes[1][lower, 2] + landed.size[lower]
    hit = np.minimum(*first_hits(landed, lower, points, np.tile(-UP, (len(points), 1))))
    return np.isfinite(hit.reshape(len(feet), -1).min(1))
