"""Sweep: the exact first touch of bodies that move along -Z, by branch and bound. `World.turned` gives any direction.

Two low points give each body a first gap. Every ground triangle that could beat it then walks
down the body's tree, and leaves a branch as soon as a bound shows that nothing in it can be closer.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import (
    NEXT,
    NO_INDICES,
    TINY,
    Array,
    Pairs,
    apply,
    dot,
    least,
    length,
    rows_and_columns,
    transformed,
    unit,
    world_boxes,
)
from ..mesh.gaps import THIN, overlay_contacts, overlay_gaps
from ..mesh.mesh import area_vectors
from ..spatial.bodies import Bodies
from ..spatial.ordering import BRANCHES
from ..spatial.tree import WORDS, all_hold, regrouped
from ..spatial.world import World
from ..tolerances import PAIRS_AT_ONCE, ROUNDING
from .ray import vertical_hits

FRONT_SHARE = 0.25  # Of a body's size: how far behind the nearest triangle the others that go with it may be.
WORTH_WAITING = 1000  # Fewer triangles than this are tried sooner than put off.
FAR = 1e30  # Stands in for an infinite gap in a matrix product.
NO_BETTER_SHARE = 1e-9  # A branch that cannot win by this share of the body's size is left.
PLANE_COSINE = 1e-6  # A steeper ground triangle is bounded by its top instead of its plane.

# Given bodies, ground triangles, ground points (3, k) and gaps: which of these contacts are real.
Filter = Callable[[Array, Array, Array, Array], Array]


class Approaches(NamedTuple):
    body: Array  # (k,)
    gap: Array  # (k,)
    point: Array  # (k, 3) on the ground
    normal: Array  # (k, 3) upward


class Touch(NamedTuple):
    gap: Array  # (n,) how far each body can fall; negative if it is in the ground, infinite if none is there
    point: Array  # (n, 3) on the ground
    normal: Array  # (n, 3) upward
    triangle: Array  # (n,) of the world, or -1
    close: Approaches  # All that are within `band` of their body's first.


def sweep(
    world: World,
    bodies: Bodies,
    *,
    reach: Array | float = np.inf,
    limit: Array | float = np.inf,
    top: Array | float = np.inf,
    floor: Array | None = None,
    band: Array | None = None,
    counts: Filter | None = None,
    among: Pairs | None = None,
) -> Touch:
    """The least vertical gap between each body and the world, up to `limit`.

    Left out are places where the ground is more than `reach` above the body, triangles wholly above
    height `top`, and what `counts` rejects. `among` names the only (body, triangle) pairs to try.
    The height (n,) of a `floor` that is known changes no result, but spares a look through a whole stack.
    """
    search = _Search(world, bodies, 1.0, reach, band, counts)
    search.gap[:] = limit
    search.run([among] if among is not None else search.candidates(top, floor))
    return search.result()


def widest_gap(world: World, bodies: Bodies, limit: Array, *, counts: Filter | None = None) -> tuple[Array, Array]:
    """The greatest vertical gap (n,) up to `limit`, and its point (n, 3) on the ground.

    This is the sweep with the world upside down, so the gap is minus infinity where there is none.
    """
    search = _Search(world, bodies, -1.0, limit, None, counts)
    search.run(search.candidates(np.inf))
    return -search.gap, search.point.T * search.flip


class _Search:
    def __init__(
        self,
        world: World,
        bodies: Bodies,
        sign: float,
        reach: Array | float,
        band: Array | None,
        counts: Filter | None,
    ) -> None:
        self.world, self.sign, self.counts = world, sign, counts
        self.flip = np.array([1.0, 1.0, sign])
        self.bodies = (
            bodies if sign > 0 else bodies.posed(bodies.linear * self.flip[:, None], bodies.origin * self.flip)
        )
        self.reach = np.full(len(bodies), reach, float)
        self.keeps_close = band is not None
        self.band = -NO_BETTER_SHARE * bodies.size if band is None else band
        self.gap = np.full(len(bodies), np.inf)
        self.point, self.normal = np.full((2, 3, len(bodies)), np.nan)
        self.triangle = np.full(len(bodies), -1, np.int64)
        self.close = [(NO_INDICES, np.empty(0), *np.empty((2, 3, 0)))]
        # A face of a body's boxes bounds them best along the local axis that is nearest to vertical.
        axis = np.abs(unit(self.bodies.inverse)[:, :, 2]).argmax(1)
        underside = self.bodies.inverse[np.arange(len(bodies)), axis]
        underside = underside / underside[:, 2:]
        self.poses = np.concatenate([self.bodies.linear.T.reshape(9, -1), self.bodies.origin.T, underside.T]).copy()
        # That face and the upright planes along the other two axes hold all that the body sweeps.
        edges = self.bodies.linear[np.arange(len(bodies))[:, None], :, (axis[:, None] + (1, 2)) % 3]
        ways = np.concatenate([underside[:, None], edges[:, :, [1, 0, 2]] * (1, -1, 0)], axis=1)
        low, high = world_boxes(self.bodies.bounds, ways @ self.bodies.linear, apply(ways, self.bodies.origin))
        slack = ROUNDING * (np.abs(low) + np.abs(high))
        self.slabs = np.concatenate([ways.T.reshape(9, -1), (low - slack).T, (high + slack).T[1:]]).copy()

    def candidates(self, top: Array | float, floor: Array | None = None) -> Iterable[Pairs]:
        bodies = self.bodies
        low, high = (side.T.copy() for side in bodies.boxes)
        high[2] = np.minimum(high[2] + self.reach, top)
        if np.isinf(self.gap).any():
            self._seed(high[2], floor)
        low[2] -= self.gap + np.abs(self.band)
        if self.sign < 0:
            low[2], high[2] = -high[2], -low[2].copy()
        return regrouped(self.world.triangles(low, high, bodies.ids), PAIRS_AT_ONCE)

    def _seed(self, top: Array, floor: Array | None) -> None:
        """From the lowest corner, and from under the middle, since in a stack all corners may overhang."""
        bodies, shapes = self.bodies, self.bodies.shapes
        corners = bodies.to_world(shapes.extreme_points[bodies.shape])
        lowest = corners[np.arange(len(bodies)), corners[:, :, 2].argmin(1)]
        points = np.stack([lowest, bodies.to_world(shapes.underside_points[bodies.shape])], axis=1).reshape(-1, 3)
        heights = None if floor is None else np.repeat([floor - bodies.size / 2, top], 2, axis=1)
        hits = vertical_hits(self.world, points, np.zeros(len(points)), bodies.ids.repeat(2), heights)
        body, point = hits.query // 2, points[hits.query].T
        gap = point[2] - self.sign * hits.height
        point[2] -= gap
        kept = np.flatnonzero(self._promising(body, gap) & (point[2] <= top[body]))
        normal = hits.normal * np.sign(hits.normal[2])
        self._offer(body[kept], hits.triangle[kept], gap[kept], point[:, kept], normal[:, kept])

    def run(self, pairs: Iterable[Pairs]) -> None:
        """The triangles nearest to each body go first, where there are many behind them that they may rule out."""
        for body, triangle in pairs:
            corners = self.world.corners(triangle, self.bodies.ids[body])
            corners[2] *= self.sign
            slabs = self.slabs.take(body, axis=1)
            along = dot(slabs[:9].reshape(3, 3, 1, -1), corners[:, None])
            nearest, farthest = along.max(1), along[1:].min(1)
            at_least = slabs[9] - nearest[0]
            waiting = np.flatnonzero((nearest[1:] >= slabs[10:12]).all(0) & (farthest <= slabs[12:]).all(0))
            while len(waiting := waiting[at_least[waiting] <= (self.gap + np.abs(self.band)).take(body[waiting])]):
                own = body[waiting]
                front = least(own, at_least[waiting], len(self.gap)) + FRONT_SHARE * self.bodies.size
                behind = at_least[waiting] > front.take(own)
                behind &= np.count_nonzero(behind) > max(WORTH_WAITING, len(own) // 4)
                now, waiting = waiting[~behind], waiting[behind]
                self._descend(body[now], triangle[now], corners.take(now, axis=2))

    def _descend(self, body: Array, triangle: Array, corners: Array) -> None:
        shapes = self.bodies.shapes
        pose = self.poses.take(body, axis=1)
        bounds, upward = _bounds(corners - pose[9:12, None], pose[:9].reshape(3, 3, -1).transpose(1, 0, 2), pose[12:])
        slack = THIN * self.bodies.size.take(body)
        terms = np.empty((5, 7, len(body)))  # Times a box as [low, -high, 1], they give the least values in it.
        np.subtract(np.maximum(bounds[:, :3], 0, out=terms[:, :3]), bounds[:, :3], out=terms[:, 3:6])
        terms[:2, 6], terms[2:, 6] = bounds[:2, 3], bounds[2:, 3] - slack
        terms = np.ascontiguousarray(terms.transpose(2, 0, 1))

        def try_vertices(pair: Array, vertex: Array) -> None:
            values, own = _values(bounds.take(pair, axis=2), vertex)[:, 0], body.take(pair)
            gap, over = values[0], (values[2:].max(0) < 0) & (upward[2, pair] > PLANE_COSINE)
            kept = np.flatnonzero(over & (gap < self.gap[own]) & (gap >= -self.reach[own]))
            pair, gap = pair[kept], gap[kept]
            point = transformed(pose[:12, pair].reshape(4, 3, -1).transpose(1, 0, 2), vertex[:, :, kept])[:, 0]
            point[2] -= gap
            self._offer(body[pair], triangle[pair], gap, point, upward[:, pair])

        def visit(pair: Array, node: Array) -> Array:
            """One matrix product gives each bound's least value, less what it must not pass."""
            own_terms, boxes = terms.take(pair, axis=0), shapes.boxes_and_lowest.take(node, axis=0)
            to_beat = np.minimum(self.gap + self.band, FAR).take(own := body.take(pair))
            own_terms[:, 0, 6] -= to_beat
            own_terms[:, 1, 6] -= to_beat
            values = own_terms @ boxes
            entered, touched = all_hold(values <= 0).view(WORDS[BRANCHES]).T.copy().view(bool)
            row, column = rows_and_columns(touched.reshape(-1, BRANCHES))
            lower = values[row, 0, BRANCHES + column] + self.band.take(own.take(row)) < 0
            row, column = row[lower], column[lower]
            if len(row):
                try_vertices(pair.take(row), boxes[row, :3, BRANCHES + column].T[:, None])
            return entered.reshape(-1, BRANCHES)

        leaves = shapes.tree.search(visit, len(body), self.bodies.shape.take(body))
        for pair, face in regrouped(leaves, PAIRS_AT_ONCE):
            lowest, own = _values(bounds.take(pair, axis=2), shapes.mesh.corners(face)).min(1), body.take(pair)
            closer = np.maximum(lowest[0], lowest[1]) <= (self.gap + self.band).take(own)
            kept = np.flatnonzero(closer & (lowest[2:].max(0) <= slack.take(pair)))
            pair, face, own = pair[kept], face[kept], own[kept]
            self._measure(own, triangle[pair], self.bodies.corners(own, face), corners.take(pair, axis=2))

    def _measure(self, body: Array, triangle: Array, prop: Array, ground: Array) -> None:
        gaps, along = overlay_gaps(prop, ground)
        place, pair = rows_and_columns(self._promising(body, gaps))
        gap = gaps[place, pair]
        if self.counts is None and len(gap):  # Only those near the new best need a point and a normal.
            own = body[pair]
            (near,) = (gap <= (least(own, gap, len(self.gap)) + np.maximum(self.band, 0))[own]).nonzero()
            place, pair, gap = place[near], pair[near], gap[near]
        if len(gap):
            share = along[np.maximum(place - 6, 0), pair]
            point, normal = overlay_contacts(prop.take(pair, axis=2), ground.take(pair, axis=2), place, gap, share)
            self._offer(body[pair], triangle[pair], gap, point, normal)

    def _promising(self, body: Array, gap: Array) -> Array:
        return (gap < self.gap.take(body) + self.band.take(body)) & (gap >= -self.reach[body])

    def _offer(self, body: Array, triangle: Array, gap: Array, point: Array, normal: Array) -> None:
        if self.counts is not None:
            real = self.counts(body, triangle, point * self.flip[:, None], gap * self.sign)
            body, triangle, gap, point, normal = (each[..., real] for each in (body, triangle, gap, point, normal))
        if self.keeps_close:
            self.close.append((body, gap, point, normal))
        np.minimum.at(self.gap, body, gap)
        (best,) = (gap == self.gap[body]).nonzero()
        body = body[best]
        self.point[:, body], self.normal[:, body], self.triangle[body] = point[:, best], normal[:, best], triangle[best]

    def result(self) -> Touch:
        body, gap, *rest = (np.concatenate(field, axis=-1) for field in zip(*self.close))
        kept = np.flatnonzero(gap <= (self.gap + self.band)[body])
        close = Approaches(*(field.take(kept, axis=-1).T for field in (body, gap, *rest)))
        return Touch(self.gap, self.point.T, self.normal.T, self.triangle, close)


def _values(terms: Array, points: Array) -> Array:
    """Linear functions (f, 4, n) at points (3, k, n), as (f, k, n)."""
    values = terms[:, 0, None] * points[0]
    values += terms[:, 1, None] * points[1]
    values += terms[:, 2, None] * points[2]
    values += terms[:, 3, None]
    return values


def _bounds(corners: Array, linear: Array, underside: Array) -> tuple[Array, Array]:
    """Five linear functions of a body's local space for each ground triangle (3, 3, n), as (5, 4, n).

    Two are never more than the gap to the triangle: the height above its plane, and the height of the
    body's underside plane above it. Three are the distances outside its edges in plan. The triangles'
    upward normals (3, n) come with them.
    """
    normal = area_vectors(corners)
    winding = np.where(normal[2] < 0, -1.0, 1.0)
    normal = unit(normal * winding, 0)
    sloped = normal[2] > PLANE_COSINE
    plan = np.empty((5, 2, corners.shape[2]))  # Their gradients there. Only the first two rise with Z, and by one.
    plan[0], plan[1] = normal[:2] * (sloped / np.maximum(normal[2], PLANE_COSINE)), underside[:2]
    edge = corners[:2].take(NEXT, axis=1) - corners[:2]
    edge *= winding / np.maximum(length(edge, 0), TINY)
    plan[2:, 0], plan[2:, 1] = edge[1], -edge[0]
    terms, at_corners = np.empty((5, 4, corners.shape[2])), np.einsum("fin,icn->fcn", plan, corners[:2])
    np.einsum("fin,ian->fan", plan, linear[:2], out=terms[:, :3])
    terms[:2, :3] += linear[2]
    at_corners[:2] += corners[2]
    terms[:, 3] = -at_corners.max(1)
    return terms, normal
