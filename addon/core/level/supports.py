"""The support graph: what holds each prop against its direction of travel. It is made of contacts."""

from typing import NamedTuple

import numpy as np

from ..arrays import (
    NO_INDICES,
    UP,
    Array,
    arg_least,
    determinants,
    distinct,
    dot,
    greatest,
    length,
    rows_and_columns,
    unit,
)
from ..mesh.gaps import overlay_contacts, overlay_gaps
from ..mesh.mesh import area_vectors
from ..place.modes.rest import STEEPEST_COSINE, slimmed
from ..place.props import Props
from ..query.overlap import near_world
from ..query.ray import VERTICAL_COSINE
from ..spatial.bodies import Bodies
from ..spatial.world import Sight, World, parts_of
from ..tolerances import is_wall


class Supports(NamedTuple):
    """One row for each point of contact."""

    upper: Array  # (k,) the id of the prop that is held
    lower: Array  # (k,) the prop that holds it, or -1 for the ground
    part: Array  # (k,) of the world
    point: Array  # (k, 3) in the upper prop's frame
    depth: Array  # (k,) how far it is sunk there
    level: Array  # (k,) the surface there is a floor, and under the prop's feet

    def where(self, kept: Array) -> "Supports":
        return Supports(*(field[kept] for field in self))

    def within(self, depth: Array) -> "Supports":
        """Without the supports that a prop is sunk in by more than a depth (n,)."""
        first, pair = distinct(np.array([self.upper, self.lower]))
        return self.where(greatest(pair, self.depth, len(first))[pair] <= depth[self.upper])

    def carriers(self, count: int) -> Array:
        """For each prop (n,) that only other props hold, the one of them that it stands on highest; else -1."""
        under = np.flatnonzero(self.level)
        carrier = np.append(self.lower[under], -1)[arg_least(self.upper[under], -self.point[under, 2], count)]
        carrier[self.upper[self.lower < 0]] = -1
        return carrier

    def footed(self, firm: Array) -> Array:
        """Which props (n,) are held by the ground or by the `firm` ones (n,), directly or through others."""
        first, _ = distinct(np.array([self.upper, self.lower]))
        upper, lower, held = self.upper[first], self.lower[first], np.append(firm, True)
        while (fresh := held[lower] & ~held[upper]).any():
            held[upper[fresh]] = True
        return held[:-1]


def among_props(world: World, props: Props, bodies: Bodies, sees: Sight | None = None) -> World:
    """The world with bodies, which are in their own frames, added. No prop sees itself."""
    solid = props.in_world(bodies[np.flatnonzero(bodies.size > 0)])
    return world.with_props(solid, lambda own, other: (own != other) & (sees is None or sees(own, other)))


def lower_than(bodies: Bodies) -> Sight:
    """Each prop sees only those whose bases are lower than its own."""
    level = bodies.bases[:, 2]
    return lambda own, other: level[other] < level[own]


def find_supports(world: World, props: Props, bodies: Bodies, band: Array) -> Supports:
    """What holds some of the props, to within `band` (n,), each with its own mode's shape and without its offset."""
    found = [(NO_INDICES, NO_INDICES, np.empty((0, 3)), np.empty(0), np.empty(0, bool))]
    for mode, rows in props.by_mode(bodies):
        own = bodies[rows].raised(-props.each("offset")[bodies.ids[rows]])
        step, reach, handed = own.step_heights, band[rows], np.sign(determinants(own.linear))
        for near in near_world(world, slimmed(mode.contact_shapes(own)), reach):
            gaps, along = overlay_gaps(near.own, near.other)
            slack, widest = reach[near.row] / STEEPEST_COSINE, np.fmax.reduce(gaps)
            place, pair = rows_and_columns((gaps <= slack) & (widest >= -slack))
            gap, row, mine, theirs = gaps[place, pair], near.row[pair], near.own[:, :, pair], near.other[:, :, pair]
            point, normal = overlay_contacts(mine, theirs, place, gap, along[np.maximum(place - 6, 0), pair])
            outward, ground = unit(area_vectors(theirs), 0), ~world.is_prop(near.other_face[pair])
            inward = area_vectors(mine) * -handed[row] * (own.extent[row, 2] > reach[row])  # A sheet has no inside.
            upward = (outward[2] > 0) | ground  # Ground may have flipped normals.
            touches = np.abs(gap * normal[2]) <= reach[row]
            # Near its end, an edge gives a normal that says nothing of the surface, unless its face looks that way.
            arms = np.concatenate([mine - gap * UP[:, None, None], theirs], axis=1) - point[:, None]
            facing = ((dot(outward, normal) > 0) | ground) & (dot(inward, normal) >= 0)
            touches &= (place < 6) | facing | (length(arms, 0).min(0) > reach[row])
            touches |= upward & (gap < 0) & (widest[pair] > own.margin[row])
            side = dot(mine.mean(1) - theirs.mean(1), normal) - gap * normal[2]
            above = np.where(np.abs(side) > own.margin[row], side > 0, upward & (inward[2] >= 0))
            holds = touches & (normal[2] > VERTICAL_COSINE) & (above | (upward & (not mode.solid)))
            level = ~is_wall(outward) & (point[2] <= step[row])
            each = own.ids[row], parts_of(near.other_face[pair]), point.T, -gap * normal[2], level
            found.append(tuple(values[holds] for values in each))
    upper, part, *rest = map(np.concatenate, zip(*found))
    return Supports(upper, world.prop[part], part, *rest)


def riders(carrier: Array, moving: Array) -> Array:
    """Which props (n,) ride on the moving ones (n,), directly or through others."""
    riding = np.zeros(len(carrier), bool)
    while (fresh := np.append(moving | riding, False)[carrier] & ~riding).any():
        riding |= fresh
    return riding
