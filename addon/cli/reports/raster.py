"""Flat-shaded views of meshes, drawn line by line into a depth buffer. Only numpy is needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, spread
from ...core.mesh.mesh import Mesh

TRIANGLES_AT_ONCE = 200_000
PIXELS_AT_ONCE = 2_000_000  # Of the triangles' boxes. These two keep the memory in bounds.
NOTHING = -1


class Surfaces(NamedTuple):
    """The parts of a level, each a mesh under a matrix."""

    meshes: Sequence[Mesh]
    mesh: Array  # (n,) the index of each part's mesh
    matrices: Array  # (n, 4, 4)
    low: Array  # (n, 3) the corners of each part's box in the world
    high: Array


@dataclass(frozen=True)
class View:
    """A square picture without perspective. The rows of `frame` (3, 3) point right, up, and at the viewer."""

    frame: Array
    centre: Array  # (3,)
    half_width: float
    pixels: int

    @property
    def matrix(self) -> Array:
        """From the world to pixels (3, 4). Pixels' centres are whole numbers, and the third row is the height."""
        linear = self.frame * self.pixels / (2 * self.half_width)
        middle = (self.pixels - 1) / 2
        return np.column_stack([linear, (middle, middle, 0) - linear @ self.centre])


class Canvas:
    """What is foremost at each pixel. The arrays have one row a pixel, from the bottom left."""

    def __init__(self, view: View, near: float = np.inf) -> None:
        """Whatever is more than `near` in front of the view's centre is cut away."""
        self._view, count = view, view.pixels**2
        self._near = near * view.pixels / (2 * view.half_width)
        self.height = np.full(count, -np.inf)  # Toward the viewer, in pixels.
        self.part = np.full(count, NOTHING)
        self.normal = np.zeros((count, 3))  # In the view's frame, of any length, facing the viewer.

    def draw(self, surfaces: Surfaces, parts: Array) -> None:
        parts = parts[self._may_show(surfaces.low[parts], surfaces.high[parts])]
        for corners, part in self._triangles(surfaces, parts):
            boxes = np.prod(np.minimum(np.ptp(corners[:, :2], axis=0), self._view.pixels) + 1, axis=0)
            cuts = np.flatnonzero(np.diff(np.cumsum(boxes) // PIXELS_AT_ONCE)) + 1
            for some, own in zip(np.split(corners, cuts, axis=2), np.split(part, cuts)):
                self._fill(some.astype(float), own)

    def _may_show(self, low: Array, high: Array) -> Array:
        """Which boxes (n, 3) in the world may cover a pixel."""
        linear, offset = self._view.matrix[:, :3], self._view.matrix[:, 3]
        middle, reach = (low + high) / 2 @ linear.T + offset, (high - low) / 2 @ np.abs(linear).T
        first, last = self._pixel_range(middle - reach, middle + reach)
        return (first <= last)[:, :2].all(1) & (middle[:, 2] - reach[:, 2] < self._near)

    def _pixel_range(self, low: Array, high: Array) -> tuple[Array, Array]:
        """The first and last pixel between two coordinates. With none, the first comes after the last."""
        return np.maximum(np.ceil(low), 0), np.minimum(np.floor(high), self._view.pixels - 1)

    def _triangles(self, surfaces: Surfaces, parts: Array) -> Iterator[tuple[Array, Array]]:
        """Batches of corners (3 corners, 3 axes, k) in pixels, and parts (k,), of triangles that may cover a pixel."""
        for index in np.unique(surfaces.mesh[parts]).tolist():
            mesh, copies = surfaces.meshes[index], parts[surfaces.mesh[parts] == index]
            step = max(1, TRIANGLES_AT_ONCE // len(mesh))
            for some in np.split(copies, range(step, len(copies), step)):
                matrices = (self._view.matrix @ surfaces.matrices[some]).astype(np.float32)
                points = matrices[:, :, :3] @ mesh.points + matrices[:, :, 3:]  # (copies, 3, vertices)
                shown = np.ones((len(some), len(mesh)), bool)
                for axis in (0, 1):
                    along = points[:, axis].take(mesh.faces.T, axis=1)  # (copies, 3 corners, faces)
                    first, last = self._pixel_range(along.min(1), along.max(1))
                    shown &= first <= last
                copy, face = np.nonzero(shown)
                yield points[copy, :, mesh.faces[face].T].transpose(0, 2, 1), some[copy]

    def _fill(self, corners: Array, part: Array) -> None:
        normal = np.cross(corners[1] - corners[0], corners[2] - corners[0], axis=0)
        facing = np.flatnonzero(normal[2])  # One that is seen edge-on covers nothing.
        corners, part, normal = corners[:, :, facing], part[facing], normal[:, facing] / normal[2, facing]
        triangle, y = _each_between(*self._pixel_range(corners[:, 1].min(0), corners[:, 1].max(0)))
        line, x = _each_between(*self._pixel_range(*_crossing(corners[:, :2, triangle], y)))
        # On a triangle's plane, the normal times any point is the same.
        at_left = (normal * corners[0]).sum(0)[triangle] - normal[1, triangle] * y
        height = at_left[line] - normal[0, triangle][line] * x
        height[height >= self._near] = np.nan
        pixel = (y * self._view.pixels)[line] + x
        in_front = np.flatnonzero(height > self.height[pixel])
        pixel, height, line = pixel[in_front], height[in_front], line[in_front]
        np.maximum.at(self.height, pixel, height)
        foremost = height == self.height[pixel]
        pixel, triangle = pixel[foremost], triangle[line[foremost]]
        self.part[pixel], self.normal[pixel] = part[triangle], normal.T[triangle]


def _each_between(first: Array, last: Array) -> tuple[Array, Array]:
    """Every whole number in each range (n,): the index of its range, and the number."""
    counts = np.maximum(last - first + 1, 0).astype(np.intp)
    return spread(np.where(counts > 0, first, 0).astype(np.intp), counts)


def _crossing(corners: Array, y: Array) -> tuple[Array, Array]:
    """Where level lines (k,) enter and leave triangles (3 corners, 2 axes, k)."""
    left, right = np.full(len(y), np.inf), np.full(len(y), -np.inf)
    for one, other in zip(corners, np.roll(corners, 1, axis=0)):
        # Two triangles must find the same point on the edge that they share, so each edge is followed upward.
        start, end = np.where(one[1] < other[1], (one, other), (other, one))
        crosses = (start[1] <= y) & (y <= end[1]) & (start[1] < end[1])
        x = start[0] + (end[0] - start[0]) * (y - start[1]) / np.where(crosses, end[1] - start[1], 1)
        left, right = np.where(crosses, np.minimum(left, x), left), np.where(crosses, np.maximum(right, x), right)
    return left, right
