"""Coarse grids that throw away most of a big mesh before anything is built on it."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from ..arrays import TINY, Array, chunks
from ..mesh.mesh import Mesh
from ..steps import for_runs, in_parallel

AT_ONCE = 1 << 16
SPARSE = 16  # With this many cells to a block, sorting the blocks beats a pass over the grid.


class Grid:
    """Cells over a box (3,) along some of its axes, and a border of cells for all that lies outside it."""

    def __init__(self, low: Array, high: Array, cells: int, axes: Sequence[int] = (0, 1, 2)) -> None:
        self.axes = list(axes)
        low, extent = low[self.axes], (high - low)[self.axes]
        self.cell = max(float(extent.max()), TINY) / cells
        self.low = low - 1.5 * self.cell
        self.shape = (extent / self.cell).astype(int) + 4
        self._sums = np.zeros(0, np.int32)

    def cells(self, points: Array) -> Array:
        """Cells (d, n) of points (3, n)."""
        found = np.empty((len(self.low), points.shape[1]), np.int16)
        for run in chunks(points.shape[1]):
            for axis, row in enumerate(found):
                offset = np.subtract(points[self.axes[axis], run], self.low[axis], dtype=float)
                offset *= 1 / self.cell
                row[run] = np.minimum(np.maximum(offset, 0, out=offset), self.shape[axis] - 1.0, out=offset)
        return found

    def face_cells(self, mesh: Mesh) -> tuple[Array, Array]:
        """First and last cells, (d, f) each, of every face."""
        cells = self.cells(mesh.points)
        first, last = np.empty((2, len(cells), len(mesh)), np.int16)

        def look_up(run: slice) -> None:
            corners = cells.take(mesh.faces[run].T.astype(np.intp, order="C"), axis=1)
            corners.min(1, out=first[:, run])
            corners.max(1, out=last[:, run])

        in_parallel(look_up, chunks(len(mesh), AT_ONCE))
        return first, last

    def occupied_faces(self, mesh: Mesh) -> Array:
        """Indices of the faces whose blocks hold an occupied cell."""
        cells = np.column_stack(list(self.cells(mesh.points)))  # Whole rows are gathered in half the time.

        def look_up(run: slice) -> Array:
            corners = cells.take(mesh.faces[run].T.astype(np.intp, order="C"), axis=0)
            return np.flatnonzero(self.meets(corners.min(0).T, corners.max(0).T)) + run.start

        return np.concatenate(in_parallel(look_up, chunks(len(mesh), AT_ONCE)))

    def near(self, blocks: tuple[Array, Array], others: tuple[Array, Array]) -> Array:
        """Which blocks of cells, (d, n) each, may meet any of the others. Each counts as the largest of its kind."""
        own, other = ((last - first).max(1, initial=0) for first, last in (blocks, others))
        occupied = np.zeros(self.shape + own, bool)
        strides = np.array(occupied.strides, np.int32)[:, None]
        occupied.ravel()[(others[0] * strides).sum(0, np.int32).astype(np.intp)] = True
        for axis, reach in enumerate((own + other).tolist()):
            along, done = occupied.swapaxes(0, axis), 0
            while step := min(done + 1, reach - done):
                along[step:] |= along[:-step].copy(order="K")
                done += step
        return occupied.take(((blocks[0] + own[:, None]) * strides).sum(0, np.int32))

    def fill(self, first: Array, last: Array) -> None:
        """Make exactly these blocks of cells, (d, n) each, the occupied ones."""
        marks = np.zeros(int(np.prod(self.shape + 1)), np.int32)
        for sign, corner in self._corners(first, last):
            if len(corner) < len(marks) // SPARSE:
                cell, count = np.unique(corner, return_counts=True)
                marks[cell] += (sign * count).astype(np.int32)
            else:
                marks += sign * np.bincount(corner, minlength=len(marks)).astype(np.int32)
        inner = (slice(-1),) * len(self.shape)
        occupied = self._running(marks.reshape(self.shape + 1))[inner] != 0
        self._sums = self._running(np.pad(occupied, [(1, 0)] * len(self.shape))).ravel()

    def meets(self, first: Array, last: Array) -> Array:
        """Which blocks of cells, (d, n) each, hold an occupied one."""
        return self._counts(first, last) != 0

    def covers(self, low: Array, high: Array) -> bool:
        """Whether boxes (3, n) lie wholly in occupied cells."""
        first, last = self.cells(low), self.cells(high)
        return bool((self._counts(first, last) == (last - first + 1).prod(0, dtype=np.int32)).all())

    def _counts(self, first: Array, last: Array) -> Array:
        found = np.zeros(first.shape[1], np.int32)

        def count(run: slice) -> None:
            total = found[run]
            for sign, corner in self._corners(first[:, run], last[:, run]):
                (np.add if sign > 0 else np.subtract)(total, self._sums.take(corner), out=total)

        in_parallel(count, chunks(len(found), AT_ONCE))
        return found

    def _corners(self, first: Array, last: Array) -> list[tuple[int, Array]]:
        """The signed corners of blocks in a table of running sums, as flat indices."""
        strides = [math.prod(side + 1 for side in self.shape[axis + 1 :].tolist()) for axis in range(len(self.shape))]
        sides = [
            ((1, start.astype(np.int32) * stride), (-1, (end.astype(np.int32) + 1) * stride))
            for start, end, stride in zip(first, last, strides)
        ]
        return [
            (math.prod(sign for sign, _ in corner), sum((index for _, index in corner[1:]), corner[0][1]))
            for corner in product(*sides)
        ]

    @staticmethod
    def _running(values: Array) -> Array:
        values = values.astype(np.int32, copy=False)
        for axis in range(values.ndim):
            values.cumsum(axis, out=values)
        return values


def faces_in_box(mesh: Mesh, low: Array, high: Array) -> Array:
    """Indices of the faces whose boxes meet one box (3,)."""
    outside = np.zeros(mesh.points.shape[1], np.uint8)  # A bit for each side that a vertex lies beyond.
    for axis in np.flatnonzero((low > mesh.bounds[0]) | (high < mesh.bounds[1])).tolist():
        outside |= (mesh.points[axis] < low[axis]).view(np.uint8) * np.uint8(1 << 2 * axis)
        outside |= (mesh.points[axis] > high[axis]).view(np.uint8) * np.uint8(2 << 2 * axis)
    shared = np.empty(len(mesh), np.uint8)

    def fill(run: slice) -> None:
        corners = outside.take(mesh.faces[run])
        shared[run] = corners[:, 0] & corners[:, 1] & corners[:, 2]

    for_runs(fill, len(mesh))
    return np.flatnonzero(shared == 0)
