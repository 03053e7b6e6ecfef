"""A triangle mesh, and what can be measured on one alone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import (
    Array,
    chunks,
    components,
    cross,
    distinct,
    dot,
    flagged,
    length,
    snapped,
)
from ..steps import Result

WELD_SHARE = 1e-6  # Vertices closer than this share of the mesh's size are one vertex.
CLOSED_SHARE = 1e-6  # A closed surface's area vectors cancel to within this share of its area.
SHEET_SHARE = 0.9  # A sheet has this share of its area in plan facing one way.
BLOCK_SHARE = 0.5  # Of its box: a mesh with more volume than this is no shell.
INWARD_SHARE = 0.7  # A room has this much more of its surface facing its middle than away from it.
FLAT_VOLUME_SHARE = 1e-9  # A mesh with less than this share of its size cubed has no volume.


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Array  # (3, v) float64. A mesh fresh from Blender is float32, until it is cut down or `exact`.
    faces: Array  # (f, 3) int32

    def __len__(self) -> int:
        return len(self.faces)

    def corners(self, faces: Array | None = None) -> Array:
        """Coordinates (3 axes, 3 corners, n) of the chosen faces, or of all."""
        chosen = self.faces if faces is None else self.faces.take(faces, axis=0)
        return self.points.take(chosen.T, axis=1)

    @cached_property
    def bounds(self) -> Array:
        """Low and high corner, (2, 3)."""
        count = self.points.shape[1]
        width = math.isqrt(count)  # In Blender's layout, numpy is only fast over many vertices side by side.
        rows, rest = self.points[:, count % width :].reshape(3, -1, width), self.points[:, :width]
        return np.array([np.minimum(rows.min(1), rest).min(1), np.maximum(rows.max(1), rest).max(1)], float)

    @property
    def size(self) -> float:
        return float(length(self.bounds[1] - self.bounds[0]))

    def boxes(self) -> tuple[Array, Array]:
        """Low and high corners, (3, f) each, of every face."""
        points, (low, high) = np.ascontiguousarray(self.points), np.empty((2, 3, len(self)))
        for run in chunks(len(self)):
            corners = points.take(self.faces[run].T.astype(np.intp, order="C"), axis=1)
            corners.min(1, out=low[:, run])
            corners.max(1, out=high[:, run])
        return low, high

    @property
    def wide_axes(self) -> list[int]:
        """The two axes along which it reaches furthest. They are a terrain's plan, whichever way it was imported."""
        return sorted(np.argsort(self.bounds[0] - self.bounds[1], kind="stable")[:2].tolist())

    def subset(self, chosen: Array) -> "Mesh":
        """The faces chosen by a mask (f,), with only the vertices that they use."""
        return Mesh(self.points, self.faces.compress(chosen, axis=0)).without_loose_points()

    def without_loose_points(self) -> "Mesh":
        used, faces = np.zeros(self.points.shape[1], bool), np.empty_like(self.faces)
        for some in chunks(len(faces)):
            used[self.faces[some].astype(np.intp)] = True
        kept = np.flatnonzero(used)
        renumbered = np.empty(len(used), np.int32)
        renumbered[kept] = np.arange(len(kept))
        for some in chunks(len(faces)):
            faces[some] = renumbered.take(self.faces[some])
        return Mesh(np.array([axis[kept] for axis in self.points], float), faces)

    def faces_in_box(self, low: Array, high: Array) -> Array:
        """The faces (k, 3) whose boxes meet one box (3,)."""
        outside = np.zeros(self.points.shape[1], np.uint8)  # A bit for each side that a vertex lies beyond.
        for axis in np.flatnonzero((low > self.bounds[0]) | (high < self.bounds[1])).tolist():
            values = np.ascontiguousarray(self.points[axis])
            outside |= (values < low[axis]).view(np.uint8) * np.uint8(1 << 2 * axis)
            outside |= (values > high[axis]).view(np.uint8) * np.uint8(2 << 2 * axis)
        meets = np.empty(len(self), bool)
        for some in chunks(len(self)):
            corners = outside.take(self.faces[some])
            meets[some] = corners[:, 0] & corners[:, 1] & corners[:, 2] == 0
        return self.faces.compress(meets, axis=0)

    def exact(self) -> "Mesh":
        return self.moved(np.zeros(3))

    def moved(self, step: Array) -> "Mesh":
        """A copy in double precision, which takes its bounds along."""
        mesh = Mesh(np.add(self.points, step[:, None], order="C"), self.faces)
        vars(mesh)["bounds"] = self.bounds + step
        return mesh

    def flipped(self) -> "Mesh":
        return Mesh(self.points, self.faces[:, ::-1].copy())

    def copies(self, matrices: Array) -> "Mesh":
        """One copy under each (n, 4, 4) matrix. Mirrored copies are rewound to keep facing outwards."""
        if len(matrices) == 1 and (matrices[0] == np.eye(4)).all():
            return self
        linear = matrices[:, :3, :3]
        points = np.einsum("nij,jv->inv", linear, np.ascontiguousarray(self.points, float))
        points += matrices[:, :3, 3].T[:, :, None]
        mirrored = np.linalg.det(linear) < 0
        if len(matrices) == 1:
            return Mesh(points[:, 0], self.flipped().faces if mirrored[0] else self.faces)
        faces = self.faces + (np.arange(len(matrices), dtype=np.int32) * self.points.shape[1])[:, None, None]
        faces[mirrored] = faces[mirrored, :, ::-1]
        return Mesh(points.reshape(3, -1), faces.reshape(-1, 3))


EMPTY = Mesh(np.empty((3, 0)), np.empty((0, 3), np.int32))
POINT = Mesh(np.zeros((3, 1)), np.zeros((1, 3), np.int32))  # Stands in for a camera, light or empty.


def per_mesh(measure: Callable[..., Result]) -> Callable[..., Result]:
    """Keep a function's result on the mesh that is its first argument, for as long as that mesh is kept."""

    def kept(mesh: Mesh, *arguments: Any) -> Result:
        known = vars(mesh).setdefault("_measures", {})
        if (measure, arguments) not in known:
            known[measure, arguments] = measure(mesh, *arguments)
        return known[measure, arguments]

    return kept


def joined(meshes: Sequence[Mesh]) -> Mesh:
    if len(meshes) < 2:
        return meshes[0] if meshes else EMPTY
    starts = np.cumsum([0] + [mesh.points.shape[1] for mesh in meshes]).tolist()
    faces = np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts)], dtype=np.int32)
    return Mesh(np.concatenate([mesh.points for mesh in meshes], axis=1), faces)


def area_vectors(corners: Array) -> Array:
    """Normals (3, n) of triangles (3, 3, n), each twice as long as its triangle's area."""
    return cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def pieces(mesh: Mesh) -> Array:
    """A label (f,) for each face, shared by faces that are joined once split vertices are welded."""
    first, welded = distinct(snapped(mesh.points, WELD_SHARE * mesh.size or 1.0))
    a, b, c = welded[mesh.faces].T
    return components(len(first), np.concatenate([a, a]), np.concatenate([b, c]))[a]


@per_mesh
def centre_of_mass(mesh: Mesh) -> Array:
    """The centroid (3,) of the volume; for an open mesh, of the surface."""
    corners = mesh.corners()
    normals = area_vectors(corners)
    areas = length(normals, 0)
    if not areas.any():
        return mesh.bounds.mean(0)
    of_surface = corners.mean(1) @ areas / areas.sum()
    corners = corners - of_surface[:, None, None]
    volumes = dot(corners[:, 0], normals)
    # Two opposite holes cancel in the plain sum of normals, but not once each is weighted by position.
    moments = corners.mean(1) @ normals.T
    leak = max(length(normals.sum(1)), np.abs(moments - np.eye(3) * volumes.sum() / 3).max() / mesh.size)
    if leak > CLOSED_SHARE * areas.sum() or abs(volumes.sum()) < FLAT_VOLUME_SHARE * mesh.size**3:
        return of_surface
    return of_surface + corners.sum(1) @ volumes / (4 * volumes.sum())


@per_mesh
def faces_inward(mesh: Mesh) -> bool:
    """Whether it is made to be seen from inside, as a room or a cave is."""
    corners = mesh.corners()
    outward = dot(area_vectors(corners), corners.mean(1) - mesh.bounds.mean(0)[:, None])
    return bool(outward.sum() < -INWARD_SHARE * np.abs(outward).sum())


@per_mesh
def is_a_block(mesh: Mesh) -> bool:
    """Whether it is one piece that faces outwards and fills most of its box, as a cube does."""
    corners = mesh.corners() - mesh.bounds.mean(0)[:, None, None]
    volume = dot(corners[:, 0], area_vectors(corners)).sum() / 6
    return bool(volume > BLOCK_SHARE * np.ptp(mesh.bounds, axis=0).prod()) and not np.ptp(pieces(mesh))


@per_mesh
def inside_out(mesh: Mesh) -> Mesh:
    return mesh.flipped()


def changed_bounds(before: Mesh, after: Mesh) -> list[Array]:
    """Boxes (2, 3) around the faces that differ between two states of a mesh."""
    if before.points.shape != after.points.shape or not np.array_equal(before.faces, after.faces):
        return [before.bounds, after.bounds]
    moved = flagged(np.flatnonzero(before.points.T != after.points.T) // 3, after.points.shape[1])
    faces = np.concatenate(
        [np.flatnonzero(moved.take(after.faces[run])) // 3 + run.start for run in chunks(len(after))]
    )
    points = [mesh.points[:, mesh.faces[faces].ravel()] for mesh in (before, after)]
    return [np.array([each.min(1), each.max(1)], float) for each in points if each.size]
