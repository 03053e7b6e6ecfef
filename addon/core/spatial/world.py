"""The world: every surface as a part, which is a mesh under a matrix, and the search for triangles among them.

A triangle of the world is one 64-bit number: its part, and its face in the forest.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from ..arrays import (
    NO_INDICES,
    Array,
    Boxes,
    Pairs,
    columns_of,
    cross,
    dot,
    members,
    ratio,
    transformed,
    unit,
    world_boxes,
)
from ..mesh.mesh import Mesh, area_vectors, joined
from ..tolerances import FLOAT32_STEP, MAX_GROUND_TRIANGLES, ROUNDING, refuse_above
from .bodies import Bodies
from .forest import Forest
from .slivers import strip_test
from .tree import BoxIndex, Test, Tree, regrouped

FACE_BITS = 32
PARTS_AT_ONCE = 1 << 16
UPRIGHT_SHARE = 0.99  # A part with an axis this near the vertical bounds a column well by its own boxes.
SINGLE_SLACK = 4 * FLOAT32_STEP  # Relative error of a turned box test in single precision.
UNMOVED = np.eye(3, 4)[:, :, None]

Sight = Callable[[Array, Array], Array]  # Given prop ids and parts: which of those props see those parts.


@dataclass(frozen=True)
class Parts:
    meshes: Sequence[Mesh]
    mesh: Array  # (p,)
    matrices: Array  # (p, 4, 4)

    @classmethod
    def of(cls, bodies: Bodies) -> "Parts":
        return cls(bodies.shapes.meshes, bodies.shape, bodies.matrices)

    def __len__(self) -> int:
        return len(self.mesh)

    def __getitem__(self, rows: Array) -> "Parts":
        return Parts(self.meshes, self.mesh[rows], self.matrices[rows])

    @cached_property
    def bounds(self) -> Array:
        """Local boxes (p, 2, 3)."""
        bounds = np.zeros((len(self.meshes), 2, 3))
        for index in np.flatnonzero(np.bincount(self.mesh)).tolist():
            bounds[index] = self.meshes[index].bounds
        return bounds.take(self.mesh, axis=0)

    @cached_property
    def poses(self) -> Array:
        """The matrices as (3, 4, p)."""
        return np.ascontiguousarray(self.matrices[:, :3].transpose(1, 2, 0))

    @cached_property
    def boxes(self) -> Boxes:
        return world_boxes(self.bounds, self.matrices[:, :3, :3], self.matrices[:, :3, 3])

    @cached_property
    def index(self) -> BoxIndex:
        low, high = self.boxes
        slack = ROUNDING * (np.abs(low) + np.abs(high))
        return BoxIndex((low - slack, high + slack))

    def flattened(self) -> tuple[Mesh, Array]:
        """All as one mesh in world space, and the part (f,) of each face."""
        groups = [(self.meshes[index], rows) for index, rows in members(self.mesh)]
        refuse_above(sum(len(mesh) * len(own) for mesh, own in groups), MAX_GROUND_TRIANGLES, "triangles")
        whole = joined([mesh.copies(self.matrices[own]) for mesh, own in groups])
        owners = (np.broadcast_to(own[:, None], (len(own), len(mesh))) for mesh, own in groups)
        return whole, np.concatenate([NO_INDICES, *owners], axis=None, dtype=np.int32)


class World:
    """Ground and props alike. Each query comes from a prop, whose id says what it sees and from which side."""

    def __init__(self, forest: Forest, parts: Parts, sees: Sight | None = None) -> None:
        self.forest, self.parts = forest, parts
        self.prop = np.full(len(parts), -1)  # (p,) the prop that each part is, if it was added as one
        self.owner = self.prop  # (p,) the same, and also for a prop that was added as ground
        self.frames: Array | None = None
        self._groups: list[tuple[int, Parts, Sight | None]] = [(0, parts, sees)]

    def turned(self, frames: Array | None) -> "World":
        """As seen through a rotation (ids, 3, 3) for each prop. Queries and their answers are in those frames."""
        world = copy(self)
        world.frames = frames
        return world

    def with_props(self, bodies: Bodies, sees: Sight) -> "World":
        """With bodies added, which are in world space. `sees` is given the ids of both props."""
        world, old, new = copy(self), self.parts, Parts.of(bodies)
        mesh = np.append(old.mesh, new.mesh + len(old.meshes))
        world.parts = Parts([*old.meshes, *new.meshes], mesh, np.concatenate([old.matrices, new.matrices]))
        vars(world.parts)["bounds"] = np.concatenate([old.bounds, bodies.bounds])
        world.prop = np.append(self.prop, bodies.ids)
        world.owner = np.append(self.owner, bodies.ids)
        world._groups = [*self._groups, (len(old), new, lambda ids, part: sees(ids, bodies.ids[part]))]
        return world

    def with_ground(self, bodies: Bodies, sees: Sight) -> "World":
        """The same for bodies that are to have floors, walls and ceilings, as a house has for its furniture."""
        world = self.with_props(bodies, sees)
        world.prop = np.append(self.prop, np.full(len(bodies), -1))
        return world

    def for_rows(self, ids: Array) -> "World":
        """For queries that are numbered from zero, and see what the props `ids` do. It has no frames."""

        def renumbered(sees: Sight) -> Sight:
            return lambda row, part: sees(ids[row], part)

        world = self.turned(None)
        world._groups = [(start, parts, sees and renumbered(sees)) for start, parts, sees in self._groups]
        return world

    def narrowed(self, sees: Sight) -> "World":
        """With fewer parts in sight."""

        def both(start: int, first: Sight | None) -> Sight:
            return lambda ids, part: sees(ids, part + start) & (first is None or first(ids, part))

        world = copy(self)
        world._groups = [(start, parts, both(start, first)) for start, parts, first in self._groups]
        return world

    def parts_meeting(self, low: Array, high: Array, ids: Array) -> Iterator[Pairs]:
        """Batches of (query, part) for the parts in sight whose boxes may meet boxes (3, n)."""
        for start, parts, sees in self._groups:
            if self.frames is None or not len(parts):
                found = parts.index.meeting(low, high)
            else:
                tree = parts.index.tree
                found = tree.search(tree.turned_box_test(self.frames[ids].transpose(1, 2, 0), low, high), len(ids))
            for query, part in found:
                seen = slice(None) if sees is None else np.flatnonzero(sees(ids[query], part))
                yield query[seen], part[seen] + start

    def triangles(self, low: Array, high: Array, ids: Array) -> Iterator[Pairs]:
        """Batches of (query, triangle) that may meet boxes (2 or 3, n). Two rows mean boxes in plan."""
        low, high = _solid(low, high)
        for query, part in regrouped(self.parts_meeting(low, high, ids), PARTS_AT_ONCE):
            for pair, face in self._faces(low.take(query, axis=1), high.take(query, axis=1), ids[query], part):
                yield query.take(pair), part.take(pair).astype(np.int64) << FACE_BITS | face

    def _faces(self, low: Array, high: Array, ids: Array, part: Array) -> Iterator[Pairs]:
        """Batches of (pair, face) for pairs of a box (3, k) and a part. The search is in the part's own space."""
        which, part = self.parts.mesh[part], self._once(part)
        pose, bounds = self._poses(part, ids), columns_of(self.parts.bounds.reshape(-1, 6), part).reshape(2, 3, -1)
        columns = pose[:, :3].transpose(1, 0, 2)
        centre, half = dot(columns, bounds[0] + bounds[1]) / 2, dot(np.abs(columns), bounds[1] - bounds[0]) / 2
        slack = ROUNDING * (np.abs(centre + pose[:, 3]) + half)
        low = np.maximum(low - pose[:, 3], centre - half) - slack
        high = np.minimum(high - pose[:, 3], centre + half) + slack
        rows = np.array([cross(columns[1], columns[2]), cross(columns[2], columns[0]), cross(columns[0], columns[1])])
        inverse = ratio(rows, dot(columns[0], rows[0])).transpose(1, 0, 2)  # NaN for a part that is scaled flat.
        centre, half = dot(inverse, (low + high) / 2), dot(np.abs(inverse), (high - low) / 2)
        start, end = np.fmax(centre - half, bounds[0]), np.fmin(centre + half, bounds[1])
        roots = self.forest.roots(self.parts.meshes, which, start, end)
        tree, strips = self.forest.tree, self.forest.strips
        tests = [tree.box_test(start, end)] + ([] if strips is None else [strip_test(strips, start, end)])
        # In the space of a tilted part, that box holds far more than the query does.
        upright = np.abs(inverse[2]).max(0) >= UPRIGHT_SHARE * np.abs(inverse[2]).sum(0)
        tilted = np.broadcast_to(~upright, len(ids))
        if len(pairs := np.flatnonzero(~tilted)):
            yield from self.forest.faces_meeting(pairs, roots, reduce(_both, tests), start, end)
        if len(pairs := np.flatnonzero(tilted)):
            slack = SINGLE_SLACK * dot(np.abs(columns), np.abs(bounds).max(0))
            low, high = low - slack, high + slack
            linear = np.broadcast_to(pose[:, :3], (3, 3, len(ids)))
            tests.append(tree.turned_box_test(linear, low, high))
            yield from self.forest.faces_meeting(pairs, roots, reduce(_both, tests), low, high, linear)

    def _once(self, part: Array) -> Array:
        """Most often all the parts (k,) of a batch are one terrain, whose one matrix then serves."""
        return part[:1] if self.frames is None and len(part) and part.min() == part.max() else part

    def _poses(self, part: Array, ids: Array) -> Array:
        """The matrices (3, 4, k) of parts as props see them."""
        if self.frames is None:
            return self.parts.poses.take(part, axis=2)
        matrices = self.frames[ids] @ self.parts.matrices.take(part, axis=0)[:, :3]
        return np.ascontiguousarray(matrices.transpose(1, 2, 0))

    def corners(self, triangle: Array, ids: Array) -> Array:
        """Coordinates (3, 3, k). A mirrored part's are rewound, to keep facing outwards."""
        local = self.forest.corners(triangle & (1 << FACE_BITS) - 1)
        pose = self._poses(self._once(parts_of(triangle)), ids)
        if pose.shape[2] == 1 and (pose == UNMOVED).all():
            return local
        corners = transformed(pose, local)
        mirrored = dot(pose[:, 0], cross(pose[:, 1], pose[:, 2])) < 0
        return np.where(mirrored, corners[:, ::-1], corners) if mirrored.any() else corners

    def normals(self, triangle: Array, ids: Array) -> Array:
        """Unit normals (3, k) on the side that the triangles face."""
        return unit(area_vectors(self.corners(triangle, ids)), 0)

    def is_prop(self, triangle: Array) -> Array:
        return self.prop[triangle >> FACE_BITS] >= 0

    def things(self, part: Array) -> Array:
        """The prop (k,) that each part is, or ~part for one that is no prop."""
        return np.where(self.prop[part] >= 0, self.prop[part], ~part)

    def as_bodies(self, part: Array, ids: Array) -> "PartBodies":
        pose = self._poses(part, ids).transpose(2, 0, 1)
        return PartBodies(self.forest, self.parts[part], pose[:, :, :3], pose[:, :, 3])


@dataclass(frozen=True)
class PartBodies:
    """Parts with as much of the form of `Bodies` as rays need."""

    forest: Forest
    parts: Parts
    linear: Array  # (n, 3, 3)
    origin: Array  # (n, 3)

    @property
    def bounds(self) -> Array:
        return self.parts.bounds

    @cached_property
    def inverse(self) -> Array:
        return np.linalg.pinv(self.linear)

    def indexed(self, rows: Array) -> tuple[Tree, Array, Callable[[Array], Array]]:
        roots = self.forest.roots(self.parts.meshes, self.parts.mesh[rows], *self.bounds[rows].transpose(1, 2, 0))
        return self.forest.tree, roots, self.forest.run_corners


def parts_of(triangle: Array) -> Array:
    """The parts (n,) of triangles, and -1 for a triangle of -1."""
    return triangle >> FACE_BITS


def _solid(low: Array, high: Array) -> Boxes:
    if len(low) == 3:
        return low, high
    return np.vstack([low, np.full(low.shape[1], -np.inf)]), np.vstack([high, np.full(low.shape[1], np.inf)])


def _both(first: Test, second: Test) -> Test:
    return lambda query, node: first(query, node) & second(query, node)
