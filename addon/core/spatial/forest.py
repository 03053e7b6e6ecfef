"""The lower level of the world: a tree for each mesh in its own space, built when a query first needs it."""

import threading
from collections.abc import Sequence

import numpy as np

from ..arrays import CHUNK, NO_INDICES, Array
from ..mesh.mesh import EMPTY, Mesh
from .occupancy import Grid, faces_in_box
from .ordering import BRANCHES, curve_order
from .slivers import has_slivers, strips
from .tree import Tree, build_into, level_sizes

WORTH_CULLING = 20_000  # A mesh with fewer triangles is indexed whole.
MOSTLY_NEEDED = 0.8  # Past this share of a mesh, cutting out the rest costs more than indexing it.
SURROUNDINGS_SHARE = 1 / 32  # Of a mesh's width: what is indexed around a lone query, for the next click nearby.
GRID_CELLS = 768


class _Growing:
    """An array that is only added to, so that what a running query holds stays valid."""

    def __init__(self, shape: tuple[int, ...], dtype: type, axis: int = 0) -> None:
        self.values: Array = np.zeros(shape, dtype)
        self.used, self._axis = 0, axis

    def append(self, count: int) -> Array:
        """Room for more items, as zeros. Spare room costs nothing until it is touched."""
        before, shape, along = self.used, list(self.values.shape), (slice(None),) * self._axis
        self.used += count
        if self.used > shape[self._axis]:
            shape[self._axis] = 2 * self.used + CHUNK
            larger = np.zeros(shape, self.values.dtype)
            larger[(*along, slice(before))] = self.values[(*along, slice(before))]
            self.values = larger
        return self.values[(*along, slice(before, self.used))]


class Forest:
    """All the trees lie in one set of arrays, so that one walk serves queries on different meshes.

    A large mesh is first indexed only around the queries. A later query elsewhere indexes the whole of it.
    """

    def __init__(self) -> None:
        self._points, self._faces = _Growing((3, 0), np.float64, 1), _Growing((0, 3), np.int32)
        self._boxes, self._children = _Growing((0, 6 * BRANCHES), np.float32), _Growing((0, BRANCHES), np.intp)
        self._strips = _Growing((0, 5 * BRANCHES), np.float64)
        self._roots: dict[Mesh, tuple[int, Grid | None]] = {}  # With the cells that are covered, if not all.
        self._lock = threading.Lock()
        self.tree = Tree(self._boxes.values, self._children.values, NO_INDICES)
        self.mesh = EMPTY
        self.strips: Array | None = None

    def __len__(self) -> int:
        """The triangles held."""
        return self._faces.used

    def roots(self, meshes: Sequence[Mesh], which: Array, low: Array, high: Array) -> Array:
        """The nodes (n,) at which to search the meshes `which` (n,) for all that meets local boxes (3, n)."""
        nodes = np.zeros(len(meshes), np.intp)
        with self._lock:
            for index in np.flatnonzero(np.bincount(which)).tolist():
                mesh = meshes[index]
                root, cells = self._roots.get(mesh, (-1, None))
                if root < 0 and len(mesh) > WORTH_CULLING:
                    root = self._add(mesh, *_surroundings(mesh, low[:, which == index], high[:, which == index]))
                elif root < 0 or (
                    cells is not None and not cells.covers(low[:, which == index], high[:, which == index])
                ):
                    root = self._add(mesh, mesh, None)
                nodes[index] = root
        return nodes[which]

    def _add(self, mesh: Mesh, part: Mesh, cells: "Grid | None") -> int:
        order = curve_order(part.rough_centres([0, 1, 2])) if len(part) > BRANCHES**2 else np.arange(len(part))
        first_node, first_face, count = self._boxes.used, self._faces.used, sum(level_sizes(len(part)))
        if (thin := has_slivers(part)) or self.strips is not None:
            room = self._strips.append(first_node + count - self._strips.used)
            room[-count:] = strips(part.exact(), order) if thin else 0
            self.strips = self._strips.values
        np.add(part.faces, self._points.used, out=self._faces.append(len(part)))
        self._points.append(part.points.shape[1])[:] = part.points
        self._boxes.append(count)
        self._children.append(count)
        tree = Tree(self._boxes.values, self._children.values, NO_INDICES)
        whole = Mesh(self._points.values, self._faces.values)
        order += first_face
        build_into(tree, first_node, whole.boxes_of, order)
        self.tree, self.mesh = tree, whole
        self._roots[mesh] = first_node + count - 1, cells
        return first_node + count - 1


def _surroundings(mesh: Mesh, low: Array, high: Array) -> tuple[Mesh, "Grid | None"]:
    """The faces around boxes (3, n), and the cells that they cover; or the whole mesh."""
    axes, count = mesh.wide_axes, low.shape[1]
    around = SURROUNDINGS_SHARE * np.ptp(mesh.bounds, axis=0).max() / count
    low, high = np.maximum(low, mesh.bounds[0, :, None]) - around, np.minimum(high, mesh.bounds[1, :, None]) + around
    high = np.maximum(low, high)
    grid = Grid(low.min(1), high.max(1), min(GRID_CELLS, 32 * count), axes)
    grid.fill(grid.cells(low), grid.cells(high))
    start, end = mesh.bounds.copy()
    start[axes], end[axes] = low.min(1)[axes] - 2 * grid.cell, high.max(1)[axes] + 2 * grid.cell
    part = mesh
    if np.prod((end - start)[axes]) < np.prod(np.ptp(mesh.bounds, axis=0)[axes]) / 2:
        part = mesh.subset(faces_in_box(mesh, start, end))
    if count > 1 and len(part) > WORTH_CULLING and len(kept := grid.occupied_faces(part)) < MOSTLY_NEEDED * len(part):
        part = part.subset(kept)
    return (mesh, None) if part is mesh else (part, grid)
