"""Properties of many objects, read in bulk."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..core.arrays import Array

WORTH_BULK = 500  # Objects. Fewer are read and set faster one by one, since a bulk call visits the whole file.


def read_array(items: Any, name: str, width: int, dtype: type, count: int | None = None) -> Array:
    """One property of a Blender collection as (n, width). It is fast only with Blender's own dtype."""
    values: Array = np.empty((len(items) if count is None else count, width), dtype)
    items.foreach_get(name, values.ravel())
    return values


class Table:
    """A row for each of the objects. Refresh it after any pause or scene update, when other scripts may run."""

    def __init__(self, objects: list[Object]) -> None:
        self.objects, self._bulk = objects, len(objects) >= WORTH_BULK
        self._uids = np.array([obj.session_uid for obj in objects], np.int32)
        self.refresh()

    def refresh(self) -> None:
        """Find the rows again. Blender sorts objects by name, so adding or renaming any moves them."""
        if self._bulk:
            every = read_array(bpy.data.objects, "session_uid", 1, np.int32)[:, 0]
            order = np.argsort(every)
            self._count = len(every)  # Blender walks all objects to count them.
            self._rows = order[np.searchsorted(every[order], self._uids)]

    def read(self, name: str, width: int = 3, dtype: type = np.float32) -> Array:
        values = self._as_stored(name, width, dtype)
        return values.astype(np.float64) if dtype is np.float32 else values

    def _as_stored(self, name: str, width: int, dtype: type) -> Array:
        if self._bulk:
            return read_array(bpy.data.objects, name, width, dtype, self._count).take(self._rows, axis=0)
        return np.array([getattr(obj, name)[:] for obj in self.objects], dtype).reshape(-1, width)

    def write(self, name: str, rows: Array, values: Array) -> None:
        """Set a float property (k, width) of some rows. Blender may not notice until the objects are tagged."""
        if len(rows) < WORTH_BULK:
            for row, value in zip(rows.tolist(), values.tolist()):
                setattr(self.objects[row], name, value)
            return
        self.refresh()
        every = read_array(bpy.data.objects, name, values.shape[1], np.float32, self._count)
        every[self._rows[rows]] = values
        bpy.data.objects.foreach_set(name, every.ravel())

    def matrices(self, name: str = "matrix_world") -> Array:
        """(n, 4, 4). In bulk, Blender hands them over column by column."""
        matrices = self._as_stored(name, 16, np.float32).reshape(-1, 4, 4)
        return (matrices.transpose(0, 2, 1) if self._bulk else matrices).astype(np.float64, order="C")
