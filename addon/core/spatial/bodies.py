"""Shared meshes, prepared once each, and the bodies that carry them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import TINY, Array, apply, chunks, inverted, length, spread, transformed, world_boxes
from ..mesh.base import DIAGONALS, Base, base_of, has_open_rim, has_stem, sole_of, underside_point
from ..mesh.mesh import Mesh, centre_of_mass, joined, per_mesh
from ..mesh.upright import FRAMES, choose_frames, stood_up
from ..mesh.wheels import find_wheels
from ..tolerances import STEP_SHARE, TOUCH_SHARE, noise
from .ordering import BRANCHES, space_order
from .tree import Tree, build, merged


@per_mesh
def _tree_of(mesh: Mesh) -> Tree:
    low, high = mesh.boxes()
    return build(low, high, space_order(low + high))


class Shapes:
    """Meshes with their up axis on +Z and their long side on Y. Arrays have one row for each."""

    def __init__(self, meshes: Sequence[Mesh], named_wheels: Sequence[Array | None] | None = None) -> None:
        self.meshes = meshes
        self.named_wheels = named_wheels or [None] * len(meshes)
        self.bounds = np.array([mesh.bounds for mesh in meshes]).reshape(-1, 2, 3)
        self.face_starts = np.cumsum([0] + [len(mesh) for mesh in meshes])
        self.point_starts = np.cumsum([0] + [mesh.points.shape[1] for mesh in meshes])

    @cached_property
    def mesh(self) -> Mesh:
        return joined(self.meshes)

    @cached_property
    def tree(self) -> Tree:
        return merged([_tree_of(mesh) for mesh in self.meshes], self.face_starts)

    @cached_property
    def boxes_and_lowest(self) -> Array:
        """(nodes, 7, 2 * BRANCHES): each node's boxes, then their lowest vertices as boxes, over a row of ones."""
        boxes, children = self.tree.boxes.reshape(-1, 6, BRANCHES), self.tree.children
        lowest = children[np.arange(len(boxes)), np.nan_to_num(boxes[:, 2], nan=np.inf).argmin(1)]
        while (inner := lowest >= 0).any():
            lowest[inner] = lowest[lowest[inner]]
        table = np.ones((len(boxes), 7, 2 * BRANCHES))
        table[:, :6, :BRANCHES] = boxes
        for run in chunks(len(boxes)):
            faces = ~np.where(children[run] < 0, children[run], lowest[np.maximum(children[run], 0)])
            corners = self.mesh.corners(faces.ravel())
            points = corners[:, corners[2].argmin(0), np.arange(faces.size)].reshape(3, -1, BRANCHES)
            points = points.transpose(1, 0, 2) + 0 * boxes[run, :3]  # NaN for an unused branch.
            table[run, :3, BRANCHES:], table[run, 3:6, BRANCHES:] = points, -points
        return table

    @cached_property
    def face_sizes(self) -> Array:
        """How large (m,) a face of each shape would be if all were alike."""
        return length(self.bounds[:, 1] - self.bounds[:, 0]) / np.sqrt(np.diff(self.face_starts))

    @cached_property
    def base(self) -> Base:
        return Base(*map(np.array, zip(*map(base_of, self.meshes))))

    @cached_property
    def extreme_points(self) -> Array:
        """Eight vertices (m, 8, 3) of which some are low whichever way up the shape lies."""
        upward = np.column_stack([DIAGONALS, np.ones(4)])
        tops = [mesh.points[:, (upward @ mesh.points).argmax(1)].T for mesh in self.meshes]
        return np.concatenate([self.base.feet, tops], axis=1)

    @cached_property
    def underside_points(self) -> Array:
        return np.array([underside_point(mesh) for mesh in self.meshes])

    @cached_property
    def centres_of_mass(self) -> Array:
        return np.array([centre_of_mass(mesh) for mesh in self.meshes])

    @cached_property
    def stems(self) -> Array:
        return np.array([has_stem(mesh) for mesh in self.meshes])

    @cached_property
    def open_rims(self) -> Array:
        return np.array([has_open_rim(mesh) for mesh in self.meshes])

    @cached_property
    def soles(self) -> "Shapes":
        return Shapes([sole_of(mesh) for mesh in self.meshes])

    @cached_property
    def running_gear(self) -> "RunningGear":
        found = [find_wheels(mesh, named) for mesh, named in zip(self.meshes, self.named_wheels)]
        counts = np.array([len(wheels) for wheels in found])
        together = Shapes([joined(wheels) if wheels else mesh for wheels, mesh in zip(found, self.meshes)])
        apart = Shapes([wheel for wheels in found for wheel in wheels])
        return RunningGear(together, apart, np.cumsum(counts) - counts, counts)


@dataclass(frozen=True)
class RunningGear:
    together: Shapes  # All the wheels of each shape, or the shape itself if it has none.
    apart: Shapes  # Each group of wheels.
    first: Array  # (m,) where each shape's groups start in `apart`
    count: Array  # (m,)


@dataclass(frozen=True)
class Bodies:
    """Shapes under poses."""

    shapes: Shapes
    shape: Array  # (n,)
    linear: Array  # (n, 3, 3)
    origin: Array  # (n, 3)
    ids: Array  # (n,) the prop that each body stands for

    @classmethod
    def standing(cls, mesh: Mesh) -> "Bodies":
        """One body for a mesh in world space. Its origin is the mesh's centre."""
        centre = mesh.bounds.mean(0)
        shapes = Shapes([mesh.moved(-centre)])
        return cls(shapes, np.zeros(1, int), np.eye(3)[None], centre[None], np.zeros(1, int))

    def __len__(self) -> int:
        return len(self.shape)

    def __getitem__(self, rows: Array | list[int]) -> "Bodies":
        some = Bodies(self.shapes, self.shape[rows], self.linear[rows], self.origin[rows], self.ids[rows])
        return some._measured(self._measures[rows])

    def posed(self, linear: Array, origin: Array) -> "Bodies":
        return Bodies(self.shapes, self.shape, linear, origin, self.ids)._measured(self._measures)

    def _measured(self, measures: Array) -> "Bodies":
        vars(self)["_measures"] = measures
        return self

    @property
    def base_radii(self) -> Array:
        """From the centre (n,) of each base to its corners."""
        return length(self.shapes.base.half[self.shape] * length(self.linear, 1)[:, :2])

    def raised(self, distance: Array | float) -> "Bodies":
        origin = self.origin.copy()
        origin[:, 2] += distance
        return self.posed(self.linear, origin)

    def moved(self, step: Array) -> "Bodies":
        return self.posed(self.linear, self.origin + step)

    def in_frames(self, frames: Array | None) -> "Bodies":
        """As seen through rotations (n, 3, 3) of the whole world."""
        return self if frames is None else self.posed(frames @ self.linear, apply(frames, self.origin))

    def transformed(self, change: Array) -> "Bodies":
        """Under matrices (n, 4, 4)."""
        return self.in_frames(change[:, :3, :3]).moved(change[:, :3, 3])

    def carried(self, before: "Bodies", after: "Bodies") -> "Bodies":
        """Each taken rigidly along by another body's move."""
        turn = after.linear @ before.inverse
        return self.posed(turn @ self.linear, after.origin + apply(turn, self.origin - before.origin))

    def moves_to(self, others: "Bodies") -> Array:
        """The matrices (n, 4, 4) that take these bodies to the other poses."""
        moves = np.tile(np.eye(4), (len(self), 1, 1))
        moves[:, :3, :3] = others.linear @ self.inverse
        moves[:, :3, 3] = others.origin - apply(moves[:, :3, :3], self.origin)
        return moves

    def stood_on(self, axis: Array) -> "Bodies":
        """The same surfaces, with shapes whose up is another of their AXES (n,)."""
        frames, meshes, wheels = FRAMES.reshape(-1, 3, 3), self.shapes.meshes, self.shapes.named_wheels
        frame = choose_frames(self.linear, self.bounds, axis)
        kinds, shape = np.unique(self.shape * len(frames) + frame, return_inverse=True)
        kept = [divmod(kind, len(frames)) for kind in kinds.tolist()]
        shapes = Shapes([stood_up(meshes[mesh], turn) for mesh, turn in kept], [wheels[mesh] for mesh, _ in kept])
        return Bodies(shapes, shape, self.linear @ frames[frame].transpose(0, 2, 1), self.origin, self.ids)

    def indexed(self, rows: Array) -> tuple[Tree, Array, Callable[[Array], Array]]:
        """A tree, the root (k,) in it of each of some bodies, and what gives the faces (3, 3, f, n) of leaves (n,)."""
        tree, mesh = self.shapes.tree, self.shapes.mesh
        return tree, tree.roots[self.shape[rows]], lambda face: mesh.corners(face)[:, :, None]

    def replaced(self, rows: Array, others: "Bodies") -> "Bodies":
        """These bodies with the chosen rows in the poses of `others`."""
        linear, origin = self.linear.copy(), self.origin.copy()
        linear[rows], origin[rows] = others.linear, others.origin
        return self.posed(linear, origin)

    def turned(self, linear: Array, pivot: Array) -> "Bodies":
        """With new orientations (n, 3, 3), about local pivots (n, 3)."""
        return self.posed(linear, self.origin + apply(self.linear - linear, pivot))

    def shrunk(self, distance: Array) -> "Bodies":
        """With their own boxes smaller by a distance (n,) each way, but at most by half."""
        scale = 1 - np.minimum(distance[:, None] / np.maximum(self.extent, TINY), 0.5)
        return self.turned(self.linear * scale[:, None], self.bounds.mean(1))

    def with_shapes(self, shapes: Shapes) -> "Bodies":
        """The same poses with other shapes, such as the soles alone."""
        return replace(self, shapes=shapes)

    def to_world(self, points: Array) -> Array:
        """Local points (n, 3) or (n, k, 3) in world space."""
        return apply(self.linear, points) + (self.origin if points.ndim == 2 else self.origin[:, None])

    def corners(self, body: Array, face: Array) -> Array:
        """World coordinates (3, 3, k) of faces of `shapes.mesh`, each on its body."""
        return self._placed(body, self.shapes.mesh.corners(face))

    def vertices(self) -> tuple[Array, Array]:
        """Every vertex of every body: its body (k,) and its world position (3, k)."""
        starts = self.shapes.point_starts
        body, vertex = spread(starts[self.shape], np.diff(starts)[self.shape])
        return body, self._placed(body, self.shapes.mesh.points.take(vertex, axis=1)[:, None])[:, 0]

    def _placed(self, body: Array, local: Array) -> Array:
        return transformed(self._pose_columns.take(body, axis=2), local)

    @cached_property
    def _pose_columns(self) -> Array:
        return np.ascontiguousarray(self.matrices[:, :3].transpose(1, 2, 0))

    @property
    def matrices(self) -> Array:
        matrices = np.zeros((len(self), 4, 4))
        matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = self.linear, self.origin, 1
        return matrices

    @cached_property
    def inverse(self) -> Array:
        return inverted(self.linear)

    @cached_property
    def bounds(self) -> Array:
        """Local boxes (n, 2, 3)."""
        return self.shapes.bounds.take(self.shape, axis=0)

    @cached_property
    def boxes(self) -> tuple[Array, Array]:
        """Low and high corners (n, 3) in world space."""
        return world_boxes(self.bounds, self.linear, self.origin)

    @cached_property
    def _measures(self) -> Array:
        """The extent, the size, and the size plus the way from the origin to the mesh, (n, 5).

        Moving and turning change none of them, so copies in other poses share them.
        """
        scale = length(self.linear, 1)
        extent = (self.bounds[:, 1] - self.bounds[:, 0]) * scale
        return np.column_stack([extent, length(extent), length(extent) + length(self.bounds[:, 0] * scale)])

    @property
    def extent(self) -> Array:
        """Width, length and height (n, 3) along the bodies' own axes, in world units."""
        return self._measures[:, :3]

    @property
    def size(self) -> Array:
        return self._measures[:, 3]

    @cached_property
    def noise(self) -> Array:
        return noise(self.origin, self._measures[:, 4])

    @cached_property
    def margin(self) -> Array:
        """Surfaces closer than this (n,) touch."""
        return 2 * self.noise + TOUCH_SHARE * self.size

    def box_edges(self) -> Array:
        """A corner of each body's own box and the three edges from it, (n, 4, 3)."""
        edges = self.linear.transpose(0, 2, 1) * (self.bounds[:, 1] - self.bounds[:, 0])[:, :, None]
        return np.concatenate([self.to_world(self.bounds[:, :1]), edges], axis=1)

    @property
    def box_corners(self) -> Array:
        """(n, 8, 3) of each body's own box."""
        return self.to_world(self.bounds[:, np.indices((2, 2, 2)).reshape(3, -1).T, np.arange(3)])

    @property
    def summits(self) -> Array:
        """A vertex (n, 3) of each body that is about its highest."""
        points = self.to_world(self.shapes.extreme_points[self.shape])
        return points[np.arange(len(self)), points[:, :, 2].argmax(1)]

    def travel_to(self, others: "Bodies") -> Array:
        """At most how far (n,) any point moves on the way to the other poses."""
        low, high = world_boxes(self.bounds, others.linear - self.linear, others.origin - self.origin)
        return length(np.maximum(-low, high))

    @property
    def base_centres(self) -> Array:
        """Local points (n, 3)."""
        return self.shapes.base.centre[self.shape]

    @property
    def bases(self) -> Array:
        """The base centres (n, 3) in world space."""
        return self.to_world(self.base_centres)

    @property
    def centres(self) -> Array:
        """The middles (n, 3) of their own boxes."""
        return self.to_world(self.bounds.mean(1))

    @property
    def step_heights(self) -> Array:
        """The heights (n,) up to which a surface is under the bodies rather than beside them."""
        feet = self.to_world(self.shapes.base.feet[self.shape])[:, :, 2].max(1)
        return feet + STEP_SHARE * np.maximum(self.extent[:, 2], STEP_SHARE**2 * self.size) + self.margin

    @property
    def triangle_counts(self) -> Array:
        return np.diff(self.shapes.face_starts)[self.shape]
