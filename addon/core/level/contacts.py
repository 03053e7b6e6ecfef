"""What stands on what: the points at which props are held against their direction of travel, and their graph."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import NO_INDICES, UP, Array, determinants, distinct, dot, greatest, length, rows_and_columns, unit
from ..mesh.gaps import overlay_contacts, overlay_gaps
from ..mesh.mesh import area_vectors
from ..place.modes.rest import STEEPEST_COSINE, slimmed
from ..place.props import Props
from ..query.overlap import near_world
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

    @property
    def underfoot(self) -> bool:
        return self.height > -np.inf


class ContactGraph:
    """For each prop that anything holds, its holders."""

    def __init__(self, supports: Supports) -> None:
        self.supports = supports
        first, pair = distinct(np.array([supports.upper, supports.lower]))
        underfoot = supports.underfoot
        height = greatest(pair[underfoot], supports.point[underfoot, 2], len(first))
        depth = greatest(pair[underfoot], supports.depth[underfoot], len(first))
        holds = map(Hold, height.tolist(), np.maximum(depth, 0).tolist())
        self._holders: dict[int, dict[int, Hold]] = {}
        for upper, lower, hold in zip(supports.upper[first].tolist(), supports.lower[first].tolist(), holds):
            self._holders.setdefault(upper, {})[lower] = hold

    def holders(self, prop: int) -> dict[int, Hold]:
        return self._holders.get(prop, {})

    def depth(self, prop: int) -> float:
        """How far a prop's feet are sunk in what holds it."""
        return max((hold.depth for hold in self.holders(prop).values()), default=0.0)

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
        own = bodies[rows].raised(-props.offset[bodies.ids[rows]])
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
    return Supports(upper, world.prop[part], *rest)
