"""Embed: a prop sinks until no daylight shows under its base.

It is the sweep upside down, on the base's faces.
"""

import numpy as np

from ...arrays import Array, dot, length
from ...query.sweep import widest_gap
from ...spatial.bodies import Bodies
from ...spatial.world import World, parts_of
from ...tolerances import APART, SUNK_SHARE, WALL_COSINE
from ..floors import SAME_SLOPE_COSINE, Columns, Floors, sunk_reach
from .mode import Mode
from .rest import Rest, slimmed

DEEPEST_SHARE = 3.0  # A hollow deeper than this many base widths is a drop beside the prop, not under it.


class Embed(Mode):
    name, number, description = (
        "EMBED",
        2,
        "Sink until no daylight shows under the base. For trees, rocks and buildings",
    )
    solid = False

    def contact_shapes(self, bodies: Bodies) -> Bodies:
        return bodies.with_shapes(bodies.shapes.soles)

    def fall(self, world: World, bodies: Bodies, floors: Floors) -> tuple[Array, Array]:
        return embed_gaps(world, bodies, floors)

    def remark(self, bodies: Bodies, sunk: Array) -> tuple[Array, str]:
        deep = sunk > SUNK_SHARE * bodies.extent[:, 2] + bodies.margin
        return deep, "The ground is so uneven under {} that embedding took more than half its height"


def embed_gaps(world: World, bodies: Bodies, floors: Floors) -> tuple[Array, Array]:
    """How far (n,) bodies go down, infinite with no ground; and where (n, 3) the last daylight closes."""
    to_floor = np.nan_to_num(bodies.bases[:, 2] - floors.height)
    bodies = bodies.raised(-to_floor)
    soles = slimmed(bodies.with_shapes(bodies.shapes.soles))
    limit = DEEPEST_SHARE * np.maximum(length(soles.extent), 2 * bodies.base_radii) + bodies.margin
    reach, centre = sunk_reach(bodies), bodies.bases
    host = parts_of(floors.triangle)
    on_prop = np.append(world.prop, -1)[host] >= 0

    def in_daylight(body: Array, point: Array, gap: Array) -> Array:
        """Whether points (k, 3) are on the top floor under the base, and not on a storey below it."""
        columns = Columns(world, point, bodies.noise[body], bodies.ids[body])
        columns.walkable &= on_prop[body][columns.query] | ~world.is_prop(columns.triangle)
        level = np.fmax(point[:, 2] + np.maximum(gap, 0), floors.plane_heights(body, (point - centre[body])[:, :2]))
        top = columns.heights(columns.standing(level + reach[body]))
        return ~(top > point[:, 2] + APART * bodies.margin[body])

    def search(rows: Array, check_each: bool) -> tuple[Array, Array]:
        def counts(body: Array, triangle: Array, point: Array, gap: Array) -> Array:
            own = rows[body]
            normal = world.normals(triangle, bodies.ids[own])
            # It sinks into the ground alone or, on another prop, into the top of that one and not down its side.
            on_top = (parts_of(triangle) == host[own]) & (dot(normal, floors.normal[own].T) >= SAME_SLOPE_COSINE)
            real = np.where(on_prop[own], on_top, floors.is_floor(own, normal) & ~world.is_prop(triangle))
            real &= gap >= -limit[own]
            # A hollow that no slope leads to, and that would hide half of the prop, is a drop beside it.
            steepest = np.minimum(np.abs(normal[2]), floors.normal[own, 2]).clip(WALL_COSINE, 1)
            slope = length(point[:2] - centre[own, :2].T, 0) * np.tan(np.arccos(steepest))
            real &= ~(floors.height[own] - point[2] > slope + SUNK_SHARE * bodies.extent[own, 2] + bodies.margin[own])
            if check_each:
                real[real] = in_daylight(own[real], point.T[real], gap[real])
            return real

        return widest_gap(world, soles[rows], limit[rows], counts=counts)

    gap, point = search(np.arange(len(bodies)), check_each=False)
    found = np.flatnonzero(np.isfinite(gap))
    hidden = found[~in_daylight(found, point[found], gap[found])]
    if len(hidden):
        gap[hidden], point[hidden] = search(hidden, check_each=True)
    # With none of its base over its floor, as when a table straddles a post, it stops at its first touch.
    astride = np.flatnonzero(~np.isfinite(gap) & (floors.triangle >= 0))
    gap[~np.isfinite(gap)] = np.inf
    if len(astride):
        gap[astride], point[astride] = Rest().fall(world, bodies[astride], floors.at(astride))
    return to_floor + gap, point
