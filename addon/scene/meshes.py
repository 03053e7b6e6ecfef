"""Reading evaluated meshes into arrays, once each."""

from typing import Any

import bpy
import numpy as np

from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..geometry.threads import for_runs
from ..geometry.tolerances import MAX_GROUND_TRIANGLES, refuse_above

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
WORTH_COMPARING = 50_000  # Vertices. Smaller meshes are shared by content, which finds plain duplicates.
NO_FACES = -1


def read_array(items: Any, name: str, width: int, dtype: type, count: int | None = None) -> Array:
    """One property of a Blender collection as (n, width). It is fast only with Blender's own dtype."""
    values: Array = np.empty((len(items) if count is None else count, width), dtype)
    items.foreach_get(name, values.ravel())
    return values


class MeshReader:
    """Numbers the distinct meshes of one evaluation of the scene."""

    def __init__(self) -> None:
        self.meshes: list[Mesh] = []
        self._by_content: dict[tuple[bytes, bytes], int] = {}
        self._triangles = 0

    def read(self, obj: bpy.types.Object) -> int:
        """The number of an evaluated object's mesh, or NO_FACES."""
        data = obj.to_mesh()
        try:
            if data is None or not len(data.polygons):
                return NO_FACES
            count = len(data.loops) - 2 * len(data.polygons)
            refuse_above(self._triangles + count, MAX_GROUND_TRIANGLES, f"triangles, counting '{obj.name}'")
            attributes: Any = data.attributes
            points = read_array(attributes["position"].data, "vector", 3, np.float32)
            corners = read_array(attributes[".corner_vert"].data, "value", 1, np.int32)
            if count == len(data.polygons):
                faces = corners.reshape(-1, 3)
            else:
                faces = read_array(data.loop_triangles, "loops", 3, np.uint32).view(np.int32)
                for_runs(lambda run: np.copyto(faces[run], corners.take(faces[run])), count)
        finally:
            obj.to_mesh_clear()
        number = len(self.meshes)
        if len(points) < WORTH_COMPARING:
            number = self._by_content.setdefault((points.tobytes(), faces.tobytes()), number)
        if number == len(self.meshes):
            self.meshes.append(Mesh(points.T, faces))
            self._triangles += count
        return number
