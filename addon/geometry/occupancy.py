"""Coarse grids that throw away most of a big mesh before anything is built on it."""

from itertools import product

import numpy as np

from .arrays import Array
from .mesh import Mesh

CHUNK = 1 << 15  # Faces looked up in one step, to stay in the cache.


class Grid:
    """Cells over a box (d,) with d of 2 or 3, and a border of cells for all that lies outside it."""

    def __init__(self, low: Array, high: Array, cells: int) -> None:
        extent = high - low
        self.cell = max(float(extent.max()), 1e-30) / cells
        self.low = low - 1.5 * self.cell
        self.shape = (extent / self.cell).astype(int) + 4
        self._sums = np.zeros(0, np.int32)

    def cells(self, points: Array) -> Array:
        """Cells (d, n) of points (d or more, n)."""
        found = np.empty((len(self.low), points.shape[1]), np.int16)
        for axis, row in enumerate(found):
            row[:] = np.clip((points[axis] - self.low[axis]) / self.cell, 0, self.shape[axis] - 1)
        return found

    def face_cells(self, mesh: Mesh) -> tuple[Array, Array]:
        """First and last cells, (d, f) each, of every face."""
        cells = self.cells(mesh.points)
        first, last = np.empty((2, len(cells), len(mesh)), np.int16)
        for start in range(0, len(mesh), CHUNK):
            run = slice(start, start + CHUNK)
            corners = cells.take(mesh.faces[run].T.astype(np.intp, order="C"), axis=1)
            corners.min(1, out=first[:, run])
            corners.max(1, out=last[:, run])
        return first, last

    def fill(self, first: Array, last: Array) -> None:
        """Make exactly these blocks of cells, (d, n) each, the occupied ones."""
        size = int(np.prod(self.shape + 1))
        marks = np.zeros(size, np.int32)
        for sign, corner in self._corners(first, last):
            marks += sign * np.bincount(corner, minlength=size).astype(np.int32)
        inner = (slice(-1),) * len(self.shape)
        occupied = self._running(marks.reshape(self.shape + 1))[inner] != 0
        self._sums = self._running(np.pad(occupied, [(1, 0)] * len(self.shape))).ravel()

    def meets(self, first: Array, last: Array) -> Array:
        """Which blocks of cells, (d, n) each, hold an occupied one."""
        found = np.empty(first.shape[1], bool)
        for start in range(0, len(found), CHUNK):
            run = slice(start, start + CHUNK)
            total = np.zeros(len(found[run]), np.int32)
            for sign, corner in self._corners(first[:, run], last[:, run]):
                (np.add if sign > 0 else np.subtract)(total, self._sums.take(corner), out=total)
            found[run] = total != 0
        return found

    def _corners(self, first: Array, last: Array) -> list[tuple[int, Array]]:
        """The signed corners of blocks in a table of running sums, as flat indices."""
        strides = np.append(np.cumprod(self.shape[:0:-1] + 1)[::-1], 1)
        sides = [
            ((1, start.astype(np.intp) * stride), (-1, (end.astype(np.intp) + 1) * stride))
            for start, end, stride in zip(first, last, strides)
        ]
        return [
            (int(np.prod([sign for sign, _ in corner])), sum((index for _, index in corner[1:]), corner[0][1]))
            for corner in product(*sides)
        ]

    @staticmethod
    def _running(values: Array) -> Array:
        for axis in range(values.ndim):
            values = values.cumsum(axis, dtype=np.int32)
        return values


def faces_in_box(mesh: Mesh, low: Array, high: Array) -> Array:
    """Indices of the faces whose boxes meet one box, (2,) in plan or (3,)."""
    outside = np.zeros(mesh.points.shape[1], np.uint8)  # A bit for each side that a vertex lies beyond.
    for axis in range(len(low)):
        outside |= (mesh.points[axis] < low[axis]).view(np.uint8) * np.uint8(1 << 2 * axis)
        outside |= (mesh.points[axis] > high[axis]).view(np.uint8) * np.uint8(2 << 2 * axis)
    shared = np.empty(len(mesh), np.uint8)
    for start in range(0, len(mesh), CHUNK):
        corners = outside.take(mesh.faces[start : start + CHUNK])
        shared[start : start + CHUNK] = corners[:, 0] & corners[:, 1] & corners[:, 2]
    return np.flatnonzero(shared == 0)
