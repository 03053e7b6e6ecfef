"""Measuring a level as it is shown: how far each prop is from its floor, what holds it, and what it cuts into."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import (
    NO_INDICES,
    TINY,
    UP,
    Array,
    Pairs,
    among,
    apply,
    components,
    flagged,
    length,
    pair_keys,
    world_boxes,
)
from ..collide.penetration import neighbours, overlapping
from ..collide.relation import Relation
from ..mesh.base import is_open_below
from ..place.floors import engulfed
from ..place.pipeline import place
from ..place.props import Placements, unconstrained
from ..place.push import Obstacles
from ..query.distance import distance, distance_between
from ..spatial.bodies import Bodies
from ..spatial.world import World, parts_of
from ..steps import Steps, finish
from .alike import SAME_SHARE, repeated
from .contacts import ContactGraph, find_supports
from .level import Level, lower_than
from .meant import SLIGHT_SHARE, Contact, among_leaves, may_cut
from .obstacles import on_floors


class Survey:
    """The measurements of some rows (k,). Arrays are (n,), and say of the other props that they stand."""

    def __init__(self, level: Level, rows: Array, unseen: Array | None = None) -> None:
        """The `unseen` props (n,) are measured, but the others neither stand on them nor run into them."""
        self.level, self.rows, self.shown = level, rows, level.props.shown
        self.seen = self.shown if unseen is None else self.shown[np.flatnonzero(~unseen)]
        self.slack = level.tolerance + 2 * self.shown.margin
        # Nothing is turned here: a prop is compared with where its options would put it as it lies.
        self.props = replace(
            level.props, options=[each.unturned() for each in level.props.options], constrain=unconstrained
        )
        self.start = level.history.resumed(self.shown)
        self.ground = level.for_mounting()
        self.landed = Placements.unplaced(self.shown)
        self.gap = np.zeros(len(level))  # Over where it would land on the ground alone; infinite with no ground.

    def measure_gaps(self, also: Array = NO_INDICES) -> Steps[None]:
        """Comes before all else. Some other rows may `also` be measured, so that they are not taken to stand."""
        rows = np.union1d(self.rows, also)
        landed = yield from place(self.ground, self.props, self.start[rows])
        self.landed.put(rows, landed)
        self.gap[rows] = np.where(landed.placed, self.shown.origin[rows, 2] - landed.origin[:, 2], np.inf)

    @cached_property
    def aloft(self) -> Array:
        return self.gap > self.slack

    @cached_property
    def afloat(self) -> Array:
        return self.level.traits.afloat & (self.aloft | self.level.is_kind("BOAT"))

    def can_hold(self, prop: Array, other: Array) -> Array:
        """For pairs of props. A plant holds up a tree, a pole or a building only if that was dropped on it."""
        level = self.level
        return ~(level.sealed[prop] & level.plants[other]) | level.history.untouched[prop]

    @cached_property
    def everything(self) -> World:
        """The ground, and all the props that can hold another."""
        return self.level.with_props(self.level.ground, self.seen, self.can_hold)

    def holding(self, rows: Array) -> ContactGraph:
        return ContactGraph(find_supports(self.everything, self.props, self.shown[rows], self.slack[rows]))

    @cached_property
    def graph(self) -> ContactGraph:
        """What holds the props that are aloft."""
        return self.holding(np.flatnonzero(self.aloft))

    @cached_property
    def hanging(self) -> Array:
        """The props that stand neither on the ground nor squarely on another."""
        found = self.aloft.copy()
        for prop in np.flatnonzero(found).tolist():
            holds = self.graph.holders(prop).values()
            found[prop] = not any(hold.underfoot and hold.depth <= self.slack[prop] for hold in holds)
        return found

    @cached_property
    def in_the_air(self) -> Array:
        """The props that no chain of touches joins to the ground. A torch on a wall is joined, and so is a raft."""
        count, firm = len(self.level), ~self.aloft | self.afloat
        if firm.all():
            return ~firm
        grounded = flagged(list(self.graph.footed(np.flatnonzero(firm).tolist())), count)
        rows = np.flatnonzero(~grounded)
        grounded[rows] = self.touches_solids(rows, self.slack)
        group = components(count, *self.touches(np.flatnonzero(~grounded), self.slack))
        return ~flagged(group[grounded], count)[group]

    def among_lower(self) -> World:
        """The world in which each prop sees those with lower bases, and those that it stands on."""
        count, lower, supports = len(self.level), lower_than(self.shown), self.graph.supports
        underfoot = supports.underfoot & (supports.lower >= 0)
        stands_on = np.sort(pair_keys(supports.upper[underfoot], supports.lower[underfoot], count))

        def sees(prop: Array, other: Array) -> Array:
            return (lower(prop, other) | among(pair_keys(prop, other, count), stands_on)) & self.can_hold(prop, other)

        return self.level.with_props(self.ground, self.seen, sees)

    def daylight(self, rows: Array) -> tuple[Array, Array]:
        """The widest gap (k,) under each of some props' bases, and where (k, 3) it is."""
        embedding = self.props.with_options(rows, lambda options: replace(options, contact="EMBED"))
        sunk = finish(place(self.among_lower(), embedding, self.start[rows]))
        points = np.where(np.isnan(sunk.point), self.shown[rows].bases, sunk.point)
        return self.shown.origin[rows, 2] - sunk.origin[:, 2], points

    def touches(self, rows: Array, reach: Array) -> Pairs:
        """(one of the rows, a prop) that are within the first one's reach (n,), and can hold each other."""
        shown = self.props.in_world(self.shown)
        prop, other = neighbours(shown, rows, float(reach[rows].max(initial=0)), self.seen.ids)
        able = self.can_hold(prop, other) & self.can_hold(other, prop) & (shown.size[other] > 0)
        prop, other = prop[able], other[able]
        near = np.isfinite(distance_between(shown[prop], shown[other], reach[prop]).distance)
        return prop[near], other[near]

    def touches_solids(self, rows: Array, reach: Array) -> Array:
        """Which of the rows (k,) are within a reach (n,) of anything that is no prop."""
        return np.isfinite(distance(self.level.solids, self.shown[rows], reach[rows]).distance)

    @cached_property
    def _obstacles(self) -> Obstacles:
        level, props = self.level, self.props
        shift = np.where(props.solid, props.offset, level.history.shift)
        found = on_floors(level, self.shown, shift, np.flatnonzero(self.shown.size > 0), self.landed.floor)
        return replace(found, world=level.with_props(level.solids, self.seen))

    def overlaps(self) -> Steps[list[Contact]]:
        """The cuts between two props, of which at least one is surveyed."""
        level, shown = self.level, self.props.in_world(self.shown)
        small, large, depth, relation = yield from overlapping(shown, level.tolerance, self.rows, self.seen.ids)
        (low, high), (start, end) = shown[small].boxes, shown[large].boxes
        points = (np.maximum(low, start) + np.minimum(high, end)) / 2
        if self.props.frames is not None:
            points = apply(self.props.frames[small], points)

        may = may_cut(level, self.shown)
        as_dropped = level.history.untouched[small] & level.history.untouched[large]
        higher = np.where(shown.centres[small, 2] >= shown.centres[large, 2], small, large)
        hanging = np.select(
            [self.hanging[higher], self.hanging[small], self.hanging[large]], [higher, small, large], -1
        )
        sunk = self._sunk_on_purpose(small, large) | self._sunk_on_purpose(large, small)
        sunk |= self._lie_on_each_other(small, large, relation)
        allowed = may(small, large) | (may(large, small) & as_dropped)
        shared, in_leaves = _shared(shown[small], shown[large]), among_leaves(level, self.shown)(small, large)
        many = repeated(small, np.column_stack([shown.size[small], shown.size[large], depth]), SAME_SHARE)
        return [
            Contact(
                prop=int(small[pair]),
                other=int(large[pair]),
                depth=float(depth[pair]),
                relation=Relation(relation[pair]),
                point=points[pair],
                shared=float(shared[pair]),
                allowed=bool(allowed[pair]),
                sunk=bool(sunk[pair]),
                hanging=int(hanging[pair]) if hanging[pair] >= 0 else None,
                among_leaves=bool(in_leaves[pair]),
                repeated=bool(many[pair]),
            )
            for pair in range(len(small))
        ]

    def _sunk_on_purpose(self, upper: Array, lower: Array) -> Array:
        """Which pairs overlap only where a prop that is meant to sink is in what it stands on, or under its floor."""
        count = len(self.level)
        sinks = (~self.props.solid | (self.props.offset < 0))[upper]
        if not sinks.any():
            return sinks
        bodies = self.shown[np.unique(upper[sinks])]
        body, triangle, within = self._obstacles.cuts(bodies)
        other = self._obstacles.world.prop[parts_of(triangle)]
        cut = np.sort(pair_keys(bodies.ids[body[other >= 0]], other[other >= 0], count))
        return sinks & ~among(pair_keys(upper, lower, count), cut) & ~flagged(bodies.ids[within], count)[upper]

    def _lie_on_each_other(self, small: Array, large: Array, relation: Array) -> Array:
        """Which pairs share volume only because one has no underside, and lies on what reaches into its hollow."""
        found = np.zeros(len(small), bool)
        sides = (large, small, Relation.INSIDE), (small, large, Relation.CONTAINS)
        for upper, lower, enclosing in sides:
            pairs = np.flatnonzero(np.isin(relation, (enclosing, Relation.COPLANAR)))
            meshes = self.shown.shapes.meshes
            pairs = pairs[[is_open_below(meshes[shape]) for shape in self.shown.shape[upper[pairs]].tolist()]]
            graph = self.holding(np.unique(upper[pairs]))
            for pair in pairs.tolist():
                hold = graph.holders(upper[pair]).get(lower[pair])
                found[pair] |= hold is not None and hold.depth <= self.slack[upper[pair]]
        return found

    def wall_cuts(self, rows: Array) -> list[Contact]:
        """The cuts of some props into walls, ceilings and cliffs."""
        solids = self.level.solids
        obstacles, bodies = replace(self._obstacles, world=solids), self.shown[rows]
        body, triangle, _ = obstacles.cuts(bodies)
        cut, first = np.unique(body, return_index=True)
        bodies, parts = bodies[cut], parts_of(triangle[first])

        ways = np.concatenate([obstacles.compass(bodies), np.tile(-UP, (len(bodies), 1, 1))], axis=1)
        depth = length(obstacles.exits(bodies, ways, np.zeros(len(bodies)), bodies.size))
        depth = np.where(np.isnan(depth), bodies.extent[:, :2].min(1), depth)
        points = distance(solids, bodies, bodies.margin, obstacles.counts(bodies)).other
        flush = engulfed(solids, bodies, bodies.shrunk(2 * SLIGHT_SHARE * bodies.size).box_corners)
        hangs = self.hanging[bodies.ids] & (self.gap[bodies.ids] > SLIGHT_SHARE * bodies.size)
        part_sizes = length(np.subtract(*solids.parts.boxes))[parts]
        many = repeated(bodies.ids, np.column_stack([bodies.size, part_sizes, depth]), SAME_SHARE)
        return [
            Contact(
                prop,
                ~int(parts[row]),
                float(depth[row]),
                Relation.CROSSING,
                points[row],
                hanging=prop if hangs[row] else None,
                flush=bool(flush[row]),
                repeated=bool(many[row]),
            )
            for row, prop in enumerate(bodies.ids.tolist())
            if depth[row] > self.slack[prop]
        ]


def _shared(first: Bodies, second: Bodies) -> Array:
    """About how much (k,) of the length and width of either body of a pair the other covers, whichever is less."""
    shares = []
    for own, other in ((first, second), (second, first)):
        offset = apply(own.inverse, other.origin - own.origin)
        low, high = world_boxes(other.bounds, own.inverse @ other.linear, offset)
        start, end = own.bounds.transpose(1, 0, 2)
        covered = (np.minimum(high, end) - np.maximum(low, start)).clip(0) / np.maximum(end - start, TINY)
        shares.append(np.take_along_axis(covered, own.extent.argsort(1)[:, 1:], 1).prod(1))
    return np.minimum(*shares)
