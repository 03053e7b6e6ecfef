"""The level check: what is wrong with each prop. `severity` then says which of it a designer would fix."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import NO_INDICES, UP, Array, among, apply, components, flagged, greatest, length, pair_keys, unit
from ..collide.penetration import neighbours, overlapping
from ..collide.relation import Relation
from ..place.balance import balance
from ..place.floors import Columns, engulfed, find_floors, sunk_reach
from ..place.pipeline import place
from ..place.props import Props, unconstrained
from ..place.push import Obstacles
from ..query.distance import distance, distance_between
from ..spatial.world import Sight, World, parts_of
from ..steps import Steps, finish, stretch
from ..tolerances import STEP_SHARE, SUNK_SHARE, WALL_COSINE
from .clearing import on_floors
from .flicker import flickers
from .kinds import PRESETS
from .supports import among_props, find_supports, lower_than

CORNER_SHARE = 1 / 3  # A building with a corner this far up its height in the ground is buried.
DROP_SHARE = 0.5  # A prop falls, not just rocks, if the floor under its weight is this share of its height down.
SLIGHT_SHARE = 0.03  # Of a prop's size: a shallower cut or narrower gap is hard to see.
PAVING_SHARE = 0.1  # Something lower than this share of its width may be sunk up to its top.


@dataclass
class Fault:
    subject: int  # A prop, or ~part for a part of the ground.
    kind: str
    amount: float
    point: Array  # (3,) in the subject's frame
    other: int | None = None  # Likewise.
    relation: Relation | None = None
    remedy: Array | None = None  # (3,) a move that ends it, where a drop and a push would not
    excuse: str = ""  # Why it may be meant. With none, it is an error.


@dataclass(frozen=True)
class Standard:
    """What props are held to. Arrays are (n,)."""

    tolerance: float
    buried_share: float
    clearance: float | None
    kinds: Array
    as_placed: Array  # It is where a drop left it.
    in_row: Array  # It is so, and was laid along a curve.

    @cached_property
    def sealed(self) -> Array:
        return np.isin(self.kinds, [kind for kind, preset in PRESETS.items() if preset.rooted])


class Audit:
    """Compares where props are shown with where their options would put them, without turning them."""

    def __init__(self, world: World, solids: World, props: Props, standard: Standard) -> None:
        self._world, self._solids, self._standard, self._shown = world, solids, standard, props.shown
        self._tumbled = props.each("mode.tumbles")
        self._ambiguous = props.each("is_ambiguous")
        self._props = replace(props, options=[each.unturned() for each in props.options], constrain=unconstrained)
        self._slack = standard.tolerance + 2 * props.shown.margin
        plant = standard.kinds == "TREE"
        self._holds: Sight = lambda own, other: ~(standard.sealed[own] & plant[other]) | standard.as_placed[own]
        self._all = among_props(world, props, props.shown, self._holds)

    def _among_lower(self, also: Array = NO_INDICES) -> World:
        """The world in which each prop sees those with lower bases, and `also` some sorted pair keys."""
        lower, count = lower_than(self._shown), len(self._shown)

        def sees(own: Array, other: Array) -> Array:
            return (lower(own, other) | among(pair_keys(own, other, count), also)) & self._holds(own, other)

        return among_props(self._world, self._props, self._shown, sees)

    def run(self) -> Steps[list[Fault]]:
        props, shown = self._props, self._shown
        self._placed = placed = yield from stretch(place(self._world, props, props.bodies), 0, 0.3)
        gap = np.where(placed.placed, shown.origin[:, 2] - placed.origin[:, 2], np.inf)
        self.aloft = gap > self._slack
        rows = np.flatnonzero(self.aloft)
        self._held = find_supports(self._all, props, shown[rows], self._slack[rows])
        yield 0.4
        faults = self._buried(-gap) + self._floating(gap)
        astray = flagged([fault.subject for fault in faults], len(props))
        yield 0.5
        faults += self._in_walls(~astray & (shown.size > 0), gap)
        yield 0.6
        faults += yield from stretch(self._overlaps(), 0.6, 0.85)
        enclosed = {fault.subject for fault in faults if fault.relation == Relation.INSIDE}
        faults = [fault for fault in faults if fault.kind != "FLOATING" or fault.subject not in enclosed]
        faults += self._gaps(~astray) + self._unstable(~astray) + self._too_close(faults)
        yield 0.9
        known = {frozenset((fault.subject, fault.other)) for fault in faults}
        for own, other, area, point, normal in flickers(self._solids, props.in_world(shown), self._standard.tolerance):
            if frozenset((own, other)) not in known:
                frame = np.eye(3) if props.frames is None or own < 0 else props.frames[own]
                lift = frame @ normal * self._standard.tolerance / 2
                faults.append(Fault(own, "FLICKER", area, frame @ point, other, remedy=lift))
        return faults

    def _buried(self, rise: Array) -> list[Fault]:
        """One corner deep in a slope is not buried, unless it is a building's, so most of the base must be too deep."""
        shown, standard = self._shown, self._standard
        paving = shown.extent[:, 2] < PAVING_SHARE * shown.extent[:, :2].min(1)
        normal = self._placed.normal
        across = np.abs(np.einsum("nij,ni->nj", unit(shown.linear, 1), normal))
        height = (across * shown.extent).sum(1) / np.maximum(normal[:, 2], WALL_COSINE)  # As the ground sees it.
        allowed = np.maximum(np.where(paving, height + self._slack, standard.buried_share * height), self._slack)
        by_corner = (standard.kinds == "BUILDING") & (rise > allowed * CORNER_SHARE / SUNK_SHARE)
        # A slope makes no prop taller in its middle.
        upright = np.maximum(standard.buried_share * (shown.boxes[1] - shown.boxes[0])[:, 2], self._slack)
        allowed = np.where(paving, allowed, np.minimum(allowed, upright))
        rows = np.flatnonzero((rise > allowed) | by_corner)
        sunk = shown[rows]
        columns = Columns(self._world, sunk.bases, sunk.noise, sunk.ids)
        _, depth = find_floors(self._world, columns, sunk, sunk.bases[:, 2], sunk_reach(sunk), use_feet=True)
        floor_rise = (self._props.bodies.origin[:, 2] - shown.origin[:, 2] + self._props.shift)[rows]
        rows = rows[(np.maximum(depth, floor_rise) > allowed[rows]) | by_corner[rows]]
        return [
            Fault(row, "BURIED", rise[row], point)
            for row, point in zip(rows.tolist(), shown[rows].bases + rise[rows, None] * UP)
        ]

    def _floating(self, gap: Array) -> list[Fault]:
        shown, props = self._shown, self._props
        upper, lower, level = self._held.upper, self._held.lower, props.in_world(shown).bases[:, 2]
        # Of a stack in the air only the lowest is named. Nested props seem to hold each other.
        loose = self.aloft & ~flagged(upper[(lower < 0) | (level[lower] < level[upper])], len(props))
        rows = np.flatnonzero(loose & ~self._attached(loose))
        landed = finish(place(self._among_lower(), props, props.bodies[rows]))
        gap = np.where(
            landed.placed & (landed.origin[:, 2] < shown.origin[rows, 2]),
            shown.origin[rows, 2] - landed.origin[:, 2],
            gap[rows],
        )
        return [
            Fault(row, "FLOATING", amount, point) if amount < np.inf else Fault(row, "NO_GROUND", 0.0, point)
            for row, amount, point in zip(rows.tolist(), gap.tolist(), shown[rows].bases)
        ]

    def _attached(self, loose: Array) -> Array:
        """Which props (n,) hang on the ground or on a grounded prop, as a torch does, by a chain of touches."""
        grounded, shown = self._held.footed(~self.aloft), self._props.in_world(self._shown)
        if not loose.any():
            return grounded
        rows = np.flatnonzero(~grounded)
        touches = np.isfinite(distance(self._world, self._shown[rows], self._slack[rows]).distance)
        grounded[rows[touches]] = True
        first, second = neighbours(shown, rows[~touches], float(self._slack.max()))
        first, second = (side[self._holds(first, second) & self._holds(second, first)] for side in (first, second))
        touches = np.isfinite(distance_between(shown[first], shown[second], self._slack[first]).distance)
        group = components(len(shown), first[touches], second[touches])
        return flagged(group[grounded], len(shown))[group]

    @cached_property
    def _obstacles(self) -> Obstacles:
        props = self._props
        shift = np.where(props.each("mode.solid"), props.each("offset"), props.shift)
        rows = np.flatnonzero(self._shown.size > 0)
        found = on_floors(self._solids, props, self._shown, shift, rows, self._placed.floor)
        return replace(found, world=among_props(self._solids, props, self._shown))

    def _sunk_on_purpose(self, upper: Array, lower: Array) -> Array:
        """Which pairs overlap only where a prop that is meant to sink is in what it stands on, or under its floor."""
        obstacles, count = self._obstacles, len(self._props)
        sinks = obstacles.sinks is not None and obstacles.sinks[upper]
        own = self._shown[np.unique(upper[sinks])]
        body, triangle, within = obstacles.cuts(own)
        other = obstacles.world.prop[parts_of(triangle)]
        cut = np.sort(pair_keys(own.ids[body[other >= 0]], other[other >= 0], count))
        return sinks & ~among(pair_keys(upper, lower, count), cut) & ~flagged(own.ids[within], count)[upper]

    def _in_walls(self, asked: Array, gap: Array) -> list[Fault]:
        # One that was sunk into a wall of a corner, and cleared of the rest, no longer shows which wall that was.
        props = self._props
        rows = np.flatnonzero(
            asked & ~(self._ambiguous & props.undisturbed & props.each("push_clear") & ~props.each("mode.solid"))
        )
        obstacles, own = replace(self._obstacles, world=self._solids), self._shown[rows]
        body, triangle, _ = obstacles.cuts(own)
        cut, first = np.unique(body, return_index=True)
        own, triangle = own[cut], triangle[first]
        ways = np.concatenate([obstacles.compass(own), np.tile(-UP, (len(own), 1, 1))], axis=1)
        depth = length(obstacles.exits(own, ways, np.zeros(len(own)), own.size))
        depth = np.where(np.isnan(depth), own.extent[:, :2].min(1), depth)
        parts = parts_of(triangle)
        points = distance(self._solids, own, own.margin, obstacles.counts(own)).other
        flush = engulfed(self._solids, own, own.shrunk(2 * SLIGHT_SHARE * own.size).box_corners)
        held = gap[own.ids] > np.maximum(self._slack[own.ids], SLIGHT_SHARE * own.size)
        excuses = np.select([held, flush], ["the wall holds it", "it may be built in"], "")
        found = zip(own.ids.tolist(), depth.tolist(), points, (~parts).tolist(), excuses.tolist())
        return [
            Fault(row, "IN_WALL", amount, point, part, excuse=excuse)
            for row, amount, point, part, excuse in found
            if amount > self._slack[row]
        ]

    def _overlaps(self) -> Steps[list[Fault]]:
        props, shown = self._props, self._props.in_world(self._shown)
        found = yield from overlapping(shown, self._standard.tolerance)
        meant = self._sunk_on_purpose(found[0], found[1]) | self._sunk_on_purpose(found[1], found[0])
        small, large, depth, relation = (each[~meant] for each in found)
        (low, high), (start, end) = shown[small].boxes, shown[large].boxes
        points = (np.maximum(low, start) + np.minimum(high, end)) / 2
        points = points if props.frames is None else apply(props.frames[small], points)
        pairs = zip(small.tolist(), depth.tolist(), points, large.tolist(), map(Relation, relation))
        return [Fault(a, "OVERLAP", amount, point, b, how) for a, amount, point, b, how in pairs]

    def _gaps(self, asked: Array) -> list[Fault]:
        props = self._props
        by_base = props.each("mode.has_base") & (props.each("offset") <= 0) & (self._shown.size > 0)
        embeds = by_base & ~props.each("mode.solid")
        asked = asked & ~(self._ambiguous & props.undisturbed)
        rows = np.flatnonzero(asked & (embeds | (by_base & self._standard.sealed)))
        embedding = props.with_options(rows, lambda own: replace(own, contact="EMBED"))
        # The base of a tilted prop may be higher than that of one which it holds.
        floors = self._held.where((self._held.lower >= 0) & self._held.level)
        holding = np.sort(pair_keys(floors.upper, floors.lower, len(props)))
        sunk = finish(place(self._among_lower(holding), embedding, props.bodies[rows]))
        gap = self._shown.origin[rows, 2] - sunk.origin[:, 2]
        points = np.where(np.isnan(sunk.point), self._shown[rows].bases, sunk.point)
        # One that was dropped to its first touch is bound to show a little daylight.
        allowed = self._slack + SLIGHT_SHARE * self._shown.size * (self._standard.as_placed & ~embeds)
        return [
            Fault(row, "GAP", amount, point)
            for row, amount, point in zip(rows.tolist(), gap.tolist(), points)
            if amount > allowed[row]
        ]

    def _unstable(self, asked: Array) -> list[Fault]:
        props, shown = self._props, self._shown
        falls = np.ones(len(props), bool) if props.frames is None else props.frames[:, 2, 2] == 1
        loose = props.each("mode.solid") & (props.each("offset") == 0) & ~self._standard.sealed & (shown.size > 0)
        own = shown[np.flatnonzero(asked & falls & loose & ~(self._tumbled & self._standard.as_placed))]
        weight = own.to_world(own.shapes.centres_of_mass[own.shape])
        columns, bottom = Columns(self._all, weight, own.noise, own.ids), own.bases[:, 2]
        over_a_drop = ~(
            bottom - columns.heights(columns.standing(weight[:, 2]))
            < DROP_SHARE * own.extent[:, 2] + self._slack[own.ids]
        )
        own, weight = own[np.flatnonzero(over_a_drop)], weight[over_a_drop]
        slack = self._slack[own.ids]
        held = find_supports(self._all, props, own, slack)
        row = np.searchsorted(own.ids, held.upper)
        arm = balance(row, (held.point - weight[row]).T[:2], np.zeros(len(row)), np.ones(len(own)), own.margin).hinge
        hinge, overhang = np.column_stack([weight[:, :2] + arm.T, own.boxes[0][:, 2]]), length(arm, 0)
        tips = flagged(row, len(own)) & (overhang > slack) & (greatest(row, held.depth, len(own)) <= slack)
        own, hinge, weight, overhang, slack = (
            own[np.flatnonzero(tips)],
            hinge[tips],
            weight[tips],
            overhang[tips],
            slack[tips],
        )
        # Lifted off its supports, it is still held if it is against a wall or a neighbour, or weighed down.
        tips = np.isinf(distance(self._all, own.raised(2 * slack), slack).distance)
        back = unit((hinge - weight) * (1, 1, 0)) * (overhang + STEP_SHARE**2 * own.size)[:, None]
        found = zip(own.ids[tips].tolist(), overhang[tips].tolist(), hinge[tips], back[tips])
        return [Fault(row, "UNSTABLE", amount, point, remedy=move) for row, amount, point, move in found]

    def _too_close(self, faults: list[Fault]) -> list[Fault]:
        props, clearance, shown = self._props, self._standard.clearance, self._props.in_world(self._shown)
        if not clearance:
            return []
        a, b = neighbours(shown, np.flatnonzero(shown.size > 0), clearance)
        known = set(map(frozenset, zip(self._held.upper.tolist(), self._held.lower.tolist())))
        known |= {frozenset((fault.subject, fault.other)) for fault in faults}
        rank = np.argsort(np.argsort(-shown.size, kind="stable"))
        a, b = (side[(rank[a] > rank[b]) & (shown.size[b] > 0)] for side in (a, b))
        near = distance_between(shown[a], shown[b], clearance - self._slack[a])
        points = (near.own + near.other) / 2
        points = points if props.frames is None else apply(props.frames[a], points)
        found = zip(a.tolist(), near.distance.tolist(), points, b.tolist())
        return [
            Fault(own, "TOO_CLOSE", amount, point, other)
            for own, amount, point, other in found
            if amount < np.inf and frozenset((own, other)) not in known
        ]
