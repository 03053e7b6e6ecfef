"""Convex hulls, and for a pair of them the region of moves after which they overlap.

Two hulls overlap if their spans do along every axis of either. Nothing turns while props are parted, so each span
is measured once. What is then asked about a move takes a few products, and no triangle.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Boxes, chunks, spread, unit
from ..mesh.prisms import prisms_of
from ..spatial.bodies import Bodies

PAIRS_AT_ONCE = 2048


class Hulls(NamedTuple):
    """Convex shapes in world space."""

    row: Array  # (h,) what each was made from
    corners: Array  # (h, c, 3)
    axes: Array  # (h, 5, 3) unit normals

    @classmethod
    def of_bodies(cls, bodies: Bodies) -> "Hulls":
        """The prisms of each body, in the order of the bodies."""
        used, which = np.unique(bodies.shape, return_inverse=True)
        prisms = [prisms_of(bodies.shapes.meshes[shape]) for shape in used.tolist()]
        counts = np.array([len(each.corners) for each in prisms], int)
        row, prism = spread((np.cumsum(counts) - counts)[which], counts[which])
        corners = np.concatenate([np.empty((0, 16, 3)), *(each.corners for each in prisms)])
        axes = np.array([each.axes for each in prisms]).reshape(-1, 5, 3)
        return cls(row, bodies[row].to_world(corners[prism]), unit(axes[which] @ bodies.inverse)[row])

    @classmethod
    def of_triangles(cls, corners: Array, ups: Array) -> "Hulls":
        """Triangles (k, 3 corners, 3), for props that stand along `ups` (k, 3)."""
        edges, ups = np.roll(corners, -1, axis=1) - corners, ups[:, None]
        axes = np.concatenate([np.cross(edges[:, :1], edges[:, 1:2]), np.cross(edges, ups), ups], axis=1)
        # An upright edge gives no axis.
        return cls(np.arange(len(corners)), corners, unit(np.where(axes.any(2, keepdims=True), axes, ups)))

    @property
    def boxes(self) -> Boxes:
        corners = np.ascontiguousarray(self.corners.transpose(1, 0, 2))
        return corners.min(0), corners.max(0)

    def of_rows(self, rows: Array) -> tuple[Array, Array]:
        """(place in `rows`, hull) for all the hulls that were made from those rows."""
        first = np.searchsorted(self.row, rows)
        return spread(first, np.searchsorted(self.row, rows, "right") - first)


class Regions(NamedTuple):
    """A prop overlaps another thing if its move, less that one's, is between `low` and `high` along all the axes."""

    prop: Array  # (k,)
    other: Array  # (k,) a prop, or a negative number for what stays: ~part for a part of the solids
    axes: Array  # (k, 10, 3)
    low: Array  # (k, 10)
    high: Array  # (k, 10)

    @classmethod
    def between(cls, prop: Array, other: Array, ours: Hulls, own: Array, theirs: Hulls, its: Array) -> "Regions":
        """For the pairs of hulls `ours[own]` and `theirs[its]`."""
        axes = np.concatenate([ours.axes[own], theirs.axes[its]], axis=1)
        low, high = np.empty((2, *axes.shape[:2]))
        for some in chunks(len(axes), PAIRS_AT_ONCE):
            own_low, own_high = _spans(ours.corners[own[some]], axes[some])
            its_low, its_high = _spans(theirs.corners[its[some]], axes[some])
            low[some], high[some] = its_low - own_high, its_high - own_low
        return cls(prop, other, axes, low, high)

    @classmethod
    def joined(cls, *several: "Regions") -> "Regions":
        return cls(*map(np.concatenate, zip(*several)))

    def at(self, rows: Array | slice) -> "Regions":
        return Regions(*(field[rows] for field in self))

    def along(self, vectors: Array) -> Array:
        """A vector (k, 3) for each region, along its axes (k, 10)."""
        return np.einsum("kai,ki->ka", self.axes, vectors)

    def contain(self, moves: Array) -> Array:
        """Which (k,) have their moves (k, 3) in them."""
        along = self.along(moves)
        return np.maximum(self.low - along, along - self.high).max(1) < 0

    @property
    def distances(self) -> Array:
        """The hulls (k,) are at least this far apart. Where they overlap, it is minus the depth."""
        return np.maximum(self.low, -self.high).max(1)

    @property
    def overlap(self) -> Array:
        """Which pairs (k,) overlap where they are."""
        return self.distances < 0

    def stretches(self, ways: Array) -> tuple[Array, Array]:
        """How far (k, w) straight moves along unit directions (k, w, 3) go before they enter, and before they leave."""
        pace = np.matmul(self.axes, ways.transpose(0, 2, 1)).transpose(1, 0, 2)
        pace[pace == 0] = np.finfo(np.float32).tiny
        first, second = self.low.T[:, :, None] / pace, self.high.T[:, :, None] / pace
        return np.minimum(first, second).max(0), np.maximum(first, second).min(0)


def _spans(corners: Array, axes: Array) -> tuple[Array, Array]:
    """The least and greatest (k, a) of points (k, c, 3) along axes (k, a, 3)."""
    along = np.ascontiguousarray((corners @ axes.transpose(0, 2, 1)).transpose(1, 0, 2))
    return along.min(0), along.max(0)
