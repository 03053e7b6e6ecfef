"""Properties of many objects, read in bulk."""

import bpy
import numpy as np

from ..geometry.arrays import Array
from .meshes import read_array


class Table:
    """A row for each of the objects. Adding, removing or renaming any object outdates it."""

    def __init__(self, objects: list[bpy.types.Object]) -> None:
        every = read_array(bpy.data.objects, "session_uid", 1, np.int32)[:, 0]
        order = np.argsort(every)
        self._rows = order[np.searchsorted(every, [obj.session_uid for obj in objects], sorter=order)]

    def read(self, name: str, width: int = 3, dtype: type = np.float32) -> Array:
        values = read_array(bpy.data.objects, name, width, dtype)[self._rows]
        return values.astype(np.float64) if dtype is np.float32 else values

    def matrices(self, name: str = "matrix_world") -> Array:
        """(n, 4, 4). Blender hands them over column by column."""
        return np.ascontiguousarray(self.read(name, 16).reshape(-1, 4, 4).transpose(0, 2, 1))
