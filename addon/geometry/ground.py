"""Indexed ground: which triangles are near a box, under a point or along a ray."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from . import slivers, tree
from .arrays import NEXT, NO_INDICES, Array, chunks, length, ratio, unit
from .mesh import Mesh, area_vectors
from .ordering import plan_order
from .rays import ray_times
from .tolerances import WALL_COSINE

VERTICAL_COSINE = 1e-9  # A triangle that faces up less than this has no height.

Sight = Callable[[Array, Array], Array]


class Hits(NamedTuple):
    """Where vertical lines meet the ground, in no order."""

    query: Array  # (k,)
    triangle: Array  # (k,)
    height: Array  # (k,)
    normal: Array  # (3, k), unit, on the side that the triangle faces


class Ground:
    def __init__(self, mesh: Mesh, part: Array, sees: Sight | None = None) -> None:
        """`part` (f,) tells objects apart. `sees(prop ids, parts)` hides some parts from some props."""
        self.mesh = mesh = mesh.exact()
        self.part, self.sees = part, sees
        order = plan_order(mesh.plan_centres()) if len(mesh) else NO_INDICES
        self.tree = tree.build_lazily(mesh.boxes_of, order, np.float32)  # Halves the largest array.
        self._strips = slivers.strips(mesh, order) if slivers.has_slivers(mesh) else None

    def overlaps(self, low: Array, high: Array, ids: Array | None = None) -> Iterator[tree.Pairs]:
        """Batches of (query, triangle) that may meet boxes (2 or 3, n), as the props `ids` see them."""
        test = self.tree.box_test(low, high)
        if self._strips is not None:
            test = slivers.narrowed(test, self._strips, low, high)
        for query, triangle in self.tree.search(test, low.shape[1]):
            if self.sees is not None and ids is not None:
                seen = self.sees(ids[query], self.part[triangle])
                query, triangle = query[seen], triangle[seen]
            yield query, triangle

    def hits(self, points: Array, slack: Array, ids: Array | None = None) -> Hits:
        """Every triangle over or under points (n, 2 or 3), or within `slack` (n,) of being so."""
        plan = np.ascontiguousarray(points[:, :2].T)
        found = [Hits(NO_INDICES, NO_INDICES, np.empty(0), np.empty((3, 0)))]
        for query, triangle in self.overlaps(plan - slack, plan + slack, ids):
            corners = self.mesh.corners(triangle)
            x, y = corners[:2] - plan.take(query, axis=1)[:, None]
            next_x, next_y = x[NEXT], y[NEXT]
            sides = x * next_y - y * next_x
            sides *= np.sign(sides.sum(0))
            allowed = slack.take(query) * (np.abs(next_x - x) + np.abs(next_y - y))
            inside = np.flatnonzero((sides >= -allowed).all(0))
            corners, weights = corners.take(inside, axis=2), np.maximum(sides.take(inside, axis=1)[NEXT], 0)
            normal = unit(area_vectors(corners), 0)
            height = ratio((weights * corners[2]).sum(0), weights.sum(0))
            flat = (np.abs(normal[2]) > VERTICAL_COSINE) & ~np.isnan(height)
            found.append(Hits(query[inside[flat]], triangle[inside[flat]], height[flat], normal[:, flat]))
        return Hits(*(np.concatenate(field, axis=-1) for field in zip(*found)))

    def parts_of(self, triangle: Array) -> Array:
        """The parts (n,) of triangles, and -1 for a triangle of -1."""
        parts = np.full(len(triangle), -1)
        parts[triangle >= 0] = self.part[triangle[triangle >= 0]]
        return parts

    def normals(self, triangle: Array) -> Array:
        """Unit normals (3, n) on the side that the triangles face."""
        return unit(area_vectors(self.mesh.corners(triangle)), 0)

    def around(self, low: Array, high: Array) -> tuple[Mesh, Array]:
        """The triangles that may meet rectangles (n, 2) in plan, and their parts."""
        triangle = np.unique(tree.gathered(self.overlaps(low.T, high.T))[1])
        return self.mesh.subset(triangle), self.part[triangle]

    def cast(self, start: Array, direction: Array) -> tuple[Array, Array] | None:
        """The first point (3,) of the ground along one ray, and its normal on the ray's side."""
        _, triangle = tree.gathered(self.tree.along(start[:, None], direction[:, None]))
        times, _ = ray_times(start[:, None], direction[:, None], self.mesh.corners(triangle))
        if not np.isfinite(times).any():
            return None
        normal = self.normals(triangle[[times.argmin()]])[:, 0]
        return start + times.min() * direction, -np.sign(normal @ direction) * normal

    @cached_property
    def walls(self) -> "Ground":
        """The triangles that are too steep to be floor."""
        steep = np.empty(len(self.mesh), bool)
        for run in chunks(len(steep)):
            normal = area_vectors(self.mesh.corners(np.arange(run.start, run.stop)))
            steep[run] = np.abs(normal[2]) < WALL_COSINE * length(normal, 0)
        return Ground(self.mesh.subset(steep), self.part[steep], self.sees)
