"""What stands on what: the points at which props are held against their direction of travel."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import NO_INDICES, UP, Array, determinants, distinct, dot, greatest, length, rows_and_columns, unit
from ..mesh.gaps import VERTEX_PLACES, overlay_contacts, overlay_gaps
from ..mesh.mesh import area_vectors
from ..place.modes.rest import STEEPEST_COSINE, slimmed
from ..place.props import Props
from ..query.overlap import Near, near_world
from ..query.ray import VERTICAL_COSINE
from ..spatial.bodies import Bodies
from ..spatial.world import World, parts_of
from ..tolerances import is_wall

GROUND = -1  # Stands for all that holds a prop and is no prop.


class Supports(NamedTuple):
    """One row for each point of contact."""

    upper: Array  # (k,) the prop that is held
    lower: Array  # (k,) the prop that holds it, or GROUND
    point: Array  # (k, 3) in the upper prop's frame
    depth: Array  # (k,) how far it is sunk there
    underfoot: Array  # (k,) the surface there is a floor, and under the prop's feet


class Hold(NamedTuple):
    """All the contacts between one prop and one thing that holds it."""

    height: float  # Of the highest contact underfoot; minus infinity if it only leans or hangs there.
    depth: float  # How far the prop's feet are sunk in it.
    cut: float  # How far any of the prop is.

    @property
    def underfoot(self) -> bool:
        return self.height > -np.inf


class Rests:
    """For each prop that anything holds, its holders."""

    def __init__(self, supports: Supports) -> None:
        self.supports = supports
        first, pair = distinct(np.array([supports.upper, supports.lower]))
        underfoot = supports.underfoot
        height = greatest(pair[underfoot], supports.point[underfoot, 2], len(first))
        depth = greatest(pair[underfoot], supports.depth[underfoot], len(first))
        cut = greatest(pair, supports.depth, len(first))
        holds = map(Hold, height.tolist(), np.maximum(depth, 0).tolist(), cut.tolist())
        self._holders: dict[int, dict[int, Hold]] = {}
        for upper, lower, hold in zip(supports.upper[first].tolist(), supports.lower[first].tolist(), holds):
            self._holders.setdefault(upper, {})[lower] = hold

    def holders(self, prop: int) -> dict[int, Hold]:
        return self._holders.get(prop, {})

    def stands(self, prop: int, deepest: float) -> bool:
        """Whether a prop has its feet on anything, and is sunk no deeper in that."""
        return any(hold.underfoot and hold.depth <= deepest for hold in self.holders(prop).values())

    def footed(self, firm: Iterable[int]) -> set[int]:
        """The firm props, and all that they or the ground hold, directly or through others."""
        return reachable(self.loads(), {GROUND, *firm}) - {GROUND}

    def loads(self) -> dict[int, set[int]]:
        """For each thing, the props that it holds."""
        loads: dict[int, set[int]] = {}
        for upper, holders in self._holders.items():
            for lower in holders:
                loads.setdefault(lower, set()).add(upper)
        return loads


def carrier_among(holders: dict[int, Hold]) -> int | None:
    """The holder that a prop stands on highest. It rides on that one."""
    underfoot = [lower for lower, hold in holders.items() if hold.underfoot]
    return max(underfoot, key=lambda lower: holders[lower].height, default=None)


def reachable(links: dict[int, set[int]], starts: Iterable[int]) -> set[int]:
    """The starts, and all that links lead to from them."""
    found = set(starts)
    todo = list(found)
    while todo:
        new = links.get(todo.pop(), set()) - found
        found |= new
        todo.extend(new)
    return found


def find_supports(world: World, props: Props, bodies: Bodies, band: Array) -> Supports:
    """What holds some of the props, to within `band` (n,), each with its own mode's shape and without its offset."""
    found = [(NO_INDICES, NO_INDICES, np.empty((0, 3)), np.empty(0), np.empty(0, bool))]
    for mode, rows in props.by_mode(bodies):
        unshifted = bodies[rows].raised(-props.offset[bodies.ids[rows]])
        step = unshifted.step_heights
        for near in near_world(world, slimmed(mode.contact_shapes(unshifted)), band[rows]):
            spots = _Spots(world, unshifted, near, band[rows])
            sinks_in = spots.faces_up & (not mode.solid)
            holds = spots.touch() & (spots.normal[2] > VERTICAL_COSINE) & (spots.have_the_prop_above() | sinks_in)
            underfoot = ~is_wall(spots.outward) & (spots.point[2] <= step[spots.body])
            fields = unshifted.ids[spots.body], spots.part, spots.point.T, -spots.gap * spots.normal[2], underfoot
            found.append(tuple(values[holds] for values in fields))
    upper, part, *rest = map(np.concatenate, zip(*found))
    return Supports(upper, world.prop[part], *rest)


class _Spots:
    """The places at which a face of a prop is about as high as a face of the world. Vectors are (3, k)."""

    def __init__(self, world: World, bodies: Bodies, near: Near, band: Array) -> None:
        gaps, along = overlay_gaps(near.own, near.other)
        widest = np.fmax.reduce(gaps)
        slack = band[near.row] / STEEPEST_COSINE  # On a steep face, a hair's distance is a long way down.
        place, pair = rows_and_columns((gaps <= slack) & (widest >= -slack))
        self.body, self.gap, self.part = near.row[pair], gaps[place, pair], parts_of(near.other_face[pair])
        self._band, self._margin, self._widest = band[self.body], bodies.margin[self.body], widest[pair]
        self._own, self._other = near.own[:, :, pair], near.other[:, :, pair]
        self._at_a_vertex = place < VERTEX_PLACES
        along = along[np.maximum(place - VERTEX_PLACES, 0), pair]
        self.point, self.normal = overlay_contacts(self._own, self._other, place, self.gap, along)

        self._on_ground = ~world.is_prop(near.other_face[pair])
        self.outward = unit(area_vectors(self._other), 0)
        self.faces_up = (self.outward[2] > 0) | self._on_ground  # Ground may have flipped normals.
        has_inside = bodies.extent[self.body, 2] > self._band  # A sheet has none.
        self._inward = area_vectors(self._own) * -np.sign(determinants(bodies.linear))[self.body] * has_inside

    def touch(self) -> Array:
        """Where the faces are within the band, or the prop's passes down through the other."""
        within = np.abs(self.gap * self.normal[2]) <= self._band
        # Near its end, an edge gives a normal that says nothing of the surface, unless its face looks that way.
        corners = np.concatenate([self._own - self.gap * UP[:, None, None], self._other], axis=1)
        mid_edge = length(corners - self.point[:, None], 0).min(0) > self._band
        facing = ((dot(self.outward, self.normal) > 0) | self._on_ground) & (dot(self._inward, self.normal) >= 0)
        passes_through = self.faces_up & (self.gap < 0) & (self._widest > self._margin)
        return (within & (self._at_a_vertex | mid_edge | facing)) | passes_through

    def have_the_prop_above(self) -> Array:
        """By where the two faces are or, if they lie on each other, by how they face."""
        side = dot(self._own.mean(1) - self._other.mean(1), self.normal) - self.gap * self.normal[2]
        return np.where(np.abs(side) > self._margin, side > 0, self.faces_up & (self._inward[2] >= 0))
