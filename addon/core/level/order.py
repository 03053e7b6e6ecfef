"""Which props start above which, and so may land on them."""

import numpy as np

from ..arrays import NO_INDICES, UP, Array, Pairs, among, distinct, flagged, greatest, pair_keys, smallest_few
from ..place.props import Props
from ..place.push import NEIGHBOUR_RATIO
from ..query.overlap import cutting
from ..query.ray import first_hits
from ..spatial.bodies import Bodies
from ..spatial.tree import BoxIndex, gathered, meeting_boxes, regrouped
from ..spatial.world import Sight
from ..tolerances import APART, STEP_SHARE, SUNK_SHARE

NEAREST_BELOW = 8  # A prop waits for this many of those under it, which in turn wait for theirs.
HIGHER_SHARE = 1e-3  # A base within this share of a neighbour's height of its bottom stands beside it.
RUG_SHARE = 0.05  # A prop lower than this share of its width is stepped onto.


class StackOrder:
    """A prop is above another if its base starts over that one, or higher than its top, and they are not tangled.

    Only props that fall the same way stack.
    """

    def __init__(self, props: Props) -> None:
        shown, count = props.shown, len(props)
        self._count, self._base, (self._low, self._high) = count, shown.bases, shown.boxes
        self.level = self._base[:, 2]
        self._bottom = self.level + HIGHER_SHARE * shown.extent[:, 2] + shown.margin
        self._top = self._high[:, 2] - STEP_SHARE * np.minimum(shown.extent[:, 2], self._high[:, 2] - self.level)
        self._way = np.zeros(count, int) if props.frames is None else distinct(props.frames.reshape(-1, 9).T)[1]
        self._bears = (shown.size > 0) & ~props.foliage & ~props.waiting
        self.climbs = props.each("stack") & ~props.each("rooted") & ~props.fixed
        self._tangled = self._forced = np.empty(0, np.int64)
        self._shown = shown
        # The level, or a carrier's if that is higher. Nothing is above a higher rank, or props would climb each other.
        rides = (props.carrier >= 0) & (self._way[props.carrier] == self._way)
        self._rank, carrier = self.level, np.where(rides, props.carrier, np.arange(count))
        while (self._rank[carrier] > self._rank).any():
            self._rank = np.maximum(self._rank, self._rank[carrier])

        upper, lower = self._nearest_below()
        upper, lower = (side[self.above(upper, lower)] for side in (upper, lower))
        tangled = self._are_tangled(props, upper, lower) if len(upper) else np.zeros(0, bool)
        self._tangled = np.sort(pair_keys(upper[tangled], lower[tangled], count))
        carried = np.flatnonzero(props.carrier >= 0)
        riding = carried, props.carrier[carried]
        upper, lower = gathered([(upper[~tangled], lower[~tangled]), riding])
        on_rugs = self._rugs(props, greatest(upper, self._rank[lower], count))
        forced = gathered([on_rugs, riding])
        self._forced = np.sort(pair_keys(*forced, count))
        self.upper, self.lower = gathered([(upper, lower), on_rugs])  # Each upper prop waits for its lower ones.
        self.is_flat = not len(forced[0]) and not (self.level[self.climbs].max(initial=-np.inf) > self._bottom.min())

    def above(self, upper: Array, lower: Array) -> Array:
        """For pairs of props."""
        found = (self.level[upper] > self._bottom[lower]) & (self._way[upper] == self._way[lower])
        found &= (
            self.climbs[upper]
            & (self._rank[upper] > self._rank[lower])
            & self._bears[lower]
            & ((self.level[upper] >= self._top[lower]) | self.over(upper, lower))
        )
        keys = pair_keys(upper, lower, self._count)
        return (found & ~among(keys, self._tangled)) | among(keys, self._forced)

    def over(self, upper: Array, lower: Array) -> Array:
        """Whether the upper's base centre is over the lower's box."""
        base = self._base[upper, :2]
        return np.logical_and(*((base > self._low[lower, :2]) & (base < self._high[lower, :2])).T)

    def lands_on(self, ended: Bodies, looking: Array) -> Sight:
        """What is solid to the props that are `looking` (n,). A crown passes through what its stem is not on."""

        def sees(upper: Array, lower: Array) -> Array:
            found = self.above(upper, lower) & looking[upper]
            pair = np.flatnonzero(found & ended.shapes.stems[ended.shape[upper]])
            if len(pair):
                own, under = self._shown[upper[pair]], np.repeat(lower[pair], 5)
                feet = np.hstack([own.to_world(own.shapes.base.feet[own.shape]), own.bases[:, None]]).reshape(-1, 3)
                feet[:, 2] = ended.boxes[1][under, 2] + ended.size[under]
                hit = np.minimum(*first_hits(ended, under, feet, np.tile(-UP, (len(feet), 1))))
                found[pair] = np.isfinite(hit).reshape(-1, 5).any(1)
            return found

        return sees

    def _nearest_below(self) -> Pairs:
        """Look ever further down under each prop, until enough is found."""
        solid = np.flatnonzero(self._bears)
        bottom = self._bottom[solid].min(initial=np.inf)
        rows = np.flatnonzero(self.climbs & (self.level > bottom))
        if not len(rows):
            return NO_INDICES, NO_INDICES
        low, high = self._low[solid], self._high[solid]
        low[:, 2] = self._bottom[solid]
        index, found = BoxIndex((low, np.maximum(low, high))), []
        depth = 8 * np.maximum(self._shown.size, np.median(self._shown.size[solid]))
        while len(rows):
            start, end = self._low[rows].T.copy(), self._high[rows].T.copy()
            start[2], end[2] = self.level[rows] - depth[rows], self.level[rows]
            query, item = NO_INDICES, NO_INDICES
            for more_query, more_item in regrouped(index.meeting(start, end), 4 * NEAREST_BELOW * len(rows)):
                query, item = np.append(query, more_query), np.append(item, more_item)
                nearest = smallest_few(query, -low[item, 2], NEAREST_BELOW)
                query, item = query[nearest], item[nearest]
            done = (np.bincount(query, minlength=len(rows)) >= NEAREST_BELOW) | (start[2] <= bottom)
            found.append((rows[query[done[query]]], solid[item[done[query]]]))
            rows, depth = rows[~done], depth * 8
        return gathered(found)

    def _are_tangled(self, props: Props, upper: Array, lower: Array) -> Array:
        """Which pairs cut each other, and still do when the upper is lifted by a step, or out of a platform."""
        shown = self._shown
        unsunk = shown.raised(np.maximum(props.bodies.bases[:, 2] - self.level, 0))
        pairs = np.flatnonzero(unsunk.boxes[0][upper, 2] < self._high[lower, 2])
        step = STEP_SHARE * np.minimum(shown.extent[upper, 2], shown.extent[lower, 2])
        platform = shown.size[lower] > NEIGHBOUR_RATIO * shown.size[upper]
        step = np.where(platform, SUNK_SHARE * shown.extent[upper, 2], step)
        for lift in (0 * step, step):
            lift = (lift + APART * np.maximum(shown.margin[upper], shown.margin[lower]))[pairs]
            pairs = pairs[cutting(unsunk[upper[pairs]].raised(lift), shown[lower[pairs]])] if len(pairs) else pairs
        return flagged(pairs, len(upper))

    def _rugs(self, props: Props, beneath: Array) -> Pairs:
        """(upper, lower) for props that are to be clear, and so step onto a flat one that starts beside their feet.

        `beneath` (n,) is the highest rank of what each is above, which must be under theirs.
        """
        extent, wanting = self._shown.extent, self.climbs & props.each("push_clear")
        flat = extent[:, 2] < RUG_SHARE * extent[:, :2].min(1)
        rugs, rows = np.flatnonzero(flat & self._bears), np.flatnonzero(wanting & ~flat)
        if not len(rugs) * len(rows):
            return NO_INDICES, NO_INDICES
        step = STEP_SHARE * extent[rows, 2:] * UP
        feet = self._low[rows] - step, self._high[rows] * (1, 1, 0) + self._low[rows] * UP + step
        upper, lower = meeting_boxes(feet, (self._low[rugs], self._high[rugs]))
        upper, lower = rows[upper], rugs[lower]
        low_enough = (extent[lower, 2] < STEP_SHARE * extent[upper, 2]) & (self._way[upper] == self._way[lower])
        low_enough &= beneath[lower] < self._rank[upper]
        return upper[low_enough], lower[low_enough]
