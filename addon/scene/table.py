"""Properties of many objects, read in bulk."""

from copy import copy

import bpy
import numpy as np

from ..geometry.arrays import Array
from .meshes import read_array


class Table:
    """A row for each of the objects. Refresh it after any pause or scene update, when other scripts may run."""

    def __init__(self, objects: list[bpy.types.Object]) -> None:
        self._uids = np.array([obj.session_uid for obj in objects], np.int32)
        self.refresh()

    def refresh(self) -> None:
        """Find the rows again. Blender sorts objects by name, so adding or renaming any moves them."""
        every = read_array(bpy.data.objects, "session_uid", 1, np.int32)[:, 0]
        order = np.argsort(every)
        self._count = len(every)  # Blender walks all objects to count them.
        self._rows = order[np.searchsorted(every[order], self._uids)]

    def some(self, rows: Array) -> "Table":
        table = copy(self)
        table._uids, table._rows = self._uids[rows], self._rows[rows]
        return table

    def read(self, name: str, width: int = 3, dtype: type = np.float32) -> Array:
        values = read_array(bpy.data.objects, name, width, dtype, self._count)[self._rows]
        return values.astype(np.float64) if dtype is np.float32 else values

    def write(self, name: str, rows: Array, values: Array) -> None:
        """Set a float property (k, width) of some rows. Blender does not notice until the objects are tagged."""
        self.refresh()
        every = read_array(bpy.data.objects, name, values.shape[1], np.float32, self._count)
        every[self._rows[rows]] = values
        bpy.data.objects.foreach_set(name, every.ravel())

    def matrices(self, name: str = "matrix_world") -> Array:
        """(n, 4, 4). Blender hands them over column by column."""
        return np.ascontiguousarray(self.read(name, 16).reshape(-1, 4, 4).transpose(0, 2, 1))
