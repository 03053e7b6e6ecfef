"""The lower level of the world: a tree for each mesh in its own space, built when a query first needs it.

A large mesh is first indexed only around the query. A leaf is a run of eight faces, and a large mesh keeps its own
order of faces except where that scatters a run.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import CHUNK, NO_INDICES, Array, Pairs, chunks, rows_and_columns
from ..mesh.mesh import Mesh
from .ordering import BRANCHES, space_order
from .runs import RUN, RUNS_AT_ONCE, fill_rows, pack
from .slivers import has_slivers, strips
from .tree import Test, Tree, build_into, level_sizes, regrouped

WORTH_CULLING = 20_000  # A mesh with fewer triangles is indexed whole.
SURROUNDINGS_SHARE = 1 / 32  # Of a mesh's width: what is indexed around a first query, for the next click nearby.
SMALL_SHARE = 1 / 8  # Of a mesh's plan. Cutting out any more costs as much as indexing the whole.
ALL_FOUR = 0x01010101  # Four true flags, read as one number.


class _Growing:
    """Rows that are only added to, so that what an unfinished query holds stays valid."""

    def __init__(self, width: int, dtype: type) -> None:
        self.values: Array = np.empty((0, width), dtype)
        self.used = 0

    def append(self, count: int) -> Array:
        """Room for more rows. Spare room costs nothing until it is touched."""
        before, self.used = self.used, self.used + count
        if self.used > len(self.values):
            larger = np.empty((2 * self.used + CHUNK, self.values.shape[1]), self.values.dtype)
            larger[:before] = self.values[:before]
            self.values = larger
        return self.values[before : self.used]


class Forest:
    """All the trees lie in one set of arrays, so that one walk serves queries on different meshes.

    Their leaves are runs of faces. Vertices have single precision, as in Blender. A large mesh is first indexed
    only around the query. A later query elsewhere indexes the whole of it.
    """

    def __init__(self) -> None:
        self._points, self._runs = _Growing(4, np.float32), _Growing(3 * RUN, np.int32)
        self._points.append(1)[:] = np.nan  # Faces of this vertex fill a short run, and meet nothing.
        self._boxes, self._children = _Growing(6 * BRANCHES, np.float32), _Growing(BRANCHES, np.intp)
        self._strips = _Growing(5 * BRANCHES, np.float64)
        self._roots: dict[Mesh, tuple[int, Array | None]] = {}  # With the box (2, 3) that is covered, if not all.
        self.tree = Tree(self._boxes.values, self._children.values, NO_INDICES)
        self.strips: Array | None = None

    def __len__(self) -> int:
        """About the triangles held."""
        return RUN * self._runs.used

    def roots(self, meshes: Sequence[Mesh], which: Array, low: Array, high: Array) -> Array:
        """The nodes (n,) at which to search the meshes `which` (n,) for all that meets local boxes (3, n)."""
        nodes = np.zeros(len(meshes), np.intp)
        for index in np.flatnonzero(np.bincount(which)).tolist():
            mesh = meshes[index]
            root, covered = self._roots.get(mesh, (-1, None))
            if root < 0 and len(mesh) > WORTH_CULLING:
                covered = _surroundings(mesh, _around(low, high, which == index))
            elif covered is not None and not _holds(covered, _around(low, high, which == index)):
                root, covered = -1, None
            if root < 0:
                root = self._add(mesh if covered is None else _cut_out(mesh, covered))
                self._roots[mesh] = root, covered
            nodes[index] = root
        return nodes[which]

    def corners(self, face: Array) -> Array:
        """Coordinates (3, 3, k) of faces (k,)."""
        rows = self._points.values.take(self._runs.values.reshape(-1, 3).take(face, axis=0).T, axis=0)
        return np.ascontiguousarray(rows.transpose(2, 0, 1)[:3], float)

    def run_corners(self, run: Array) -> Array:
        """Coordinates (3, 3, RUN, k) of the faces of runs (k,)."""
        return np.ascontiguousarray(self._run_rows(run).transpose(3, 0, 1, 2)[:3], float)

    def faces_meeting(
        self, query: Array, roots: Array, test: Test, low: Array, high: Array, linear: Array | None = None
    ) -> Iterator[Pairs]:
        """Batches of (query, face) for the faces in the runs that a walk reaches whose boxes meet boxes (3, n).

        With matrices (3, 3, n), the boxes are in the spaces into which those take the faces.
        """
        limits = np.zeros((2, len(roots), 4), np.float32)
        limits[0, :, :3], limits[1, :, :3] = low.T, high.T
        if linear is not None:
            turns = np.zeros((len(roots), 4, 4), np.float32)
            turns[:, :3, :3] = linear.T
        for own, run in regrouped(self.tree.walk(query, roots[query], test), RUNS_AT_ONCE):
            for some in chunks(len(run), RUNS_AT_ONCE):
                rows, (start, end) = self._run_rows(run[some]), limits.take(own[some], axis=1)
                if linear is not None:
                    by_run, rows = rows.reshape(3 * RUN, -1, 4).transpose(1, 0, 2), np.empty_like(rows)
                    np.matmul(by_run, turns.take(own[some], axis=0), rows.reshape(3 * RUN, -1, 4).transpose(1, 0, 2))
                meets = ((rows.min(0) <= end) & (rows.max(0) >= start)).view(np.uint32)[:, :, 0] == ALL_FOUR
                row, place = rows_and_columns(meets.T)
                yield own[some].take(row), run[some].take(row) * RUN + place

    def _run_rows(self, run: Array) -> Array:
        """(3 corners, RUN, k, 4)"""
        vertices = self._runs.values.take(run, axis=0).reshape(-1, RUN, 3)
        return self._points.values.take(vertices.T.astype(np.intp, order="C"), axis=0)

    def _add(self, mesh: Mesh) -> int:
        first_point, first_run, first_node = self._points.used, self._runs.used, self._boxes.used
        fill_rows(self._points.append(mesh.points.shape[1]), mesh)
        runs, thin = self._runs.append(-(-len(mesh) // RUN)), has_slivers(mesh)
        runs[-1:] = 0
        faces = runs.reshape(-1, 3)[: len(mesh)]
        np.add(mesh.faces, first_point, out=faces)
        low, high = pack(self._points.values, faces, sort_all=thin)
        order = space_order(low + high)
        count = sum(level_sizes(len(runs)))
        if thin or self.strips is not None:
            self._strips.append(first_node + count - self._strips.used)[:] = 0
            if thin:
                self._strips.values[first_node:][:count] = strips(self.run_corners(order + first_run), mesh.wide_axes)
            self.strips = self._strips.values
        self._boxes.append(count)
        self._children.append(count)[:] = 0
        tree = Tree(self._boxes.values, self._children.values, NO_INDICES)
        build_into(tree, first_node, low, high, order, first_run)
        self.tree = tree
        return first_node + count - 1


def _around(low: Array, high: Array, chosen: Array) -> Array:
    """The box (2, 3) around some boxes (3, n)."""
    return np.array([low[:, chosen].min(1), high[:, chosen].max(1)])


def _cut_out(mesh: Mesh, box: Array) -> Mesh:
    return Mesh(mesh.points, mesh.faces_in_box(*box)).without_loose_points()


def _holds(outer: Array, inner: Array) -> bool:
    return bool((outer[0] <= inner[0]).all() and (inner[1] <= outer[1]).all())


def _surroundings(mesh: Mesh, box: Array) -> Array | None:
    """A somewhat wider box (2, 3) through the whole depth of the mesh, if that is a small part of it."""
    plan, extent, wider = mesh.wide_axes, mesh.bounds[1] - mesh.bounds[0], mesh.bounds.copy()
    wider[:, plan] = box[:, plan] + np.array([[-1], [1]]) * SURROUNDINGS_SHARE * extent.max()
    return wider if np.prod(wider[1, plan] - wider[0, plan]) < SMALL_SHARE * np.prod(extent[plan]) else None
