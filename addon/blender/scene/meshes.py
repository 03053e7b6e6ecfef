"""Reading evaluated meshes into arrays, and keeping them with their trees from one action to the next.

A mesh is known by its content alone. Blender's change signals miss edits, and its references do not outlive undo.

What is kept is only a cache. It is dropped when it outgrows what is in use, on file load and on unregister.
"""

from typing import Any

import numpy as np

from ...core.arrays import Array, chunks
from ...core.mesh.mesh import Mesh
from ...core.spatial.forest import Forest
from ...core.tolerances import MAX_GROUND_TRIANGLES, refuse_above
from ..table import read_array

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
NO_FACES = -1
SAMPLES = 256  # Of a mesh's coordinates, which find it among the kept ones before all of it is compared.
# All is dropped once the triangles kept pass the first number, or the second plus some times those in use.
MAX_KEPT, SPARE_KEPT, KEPT_PER_USED = 12_000_000, 1_000_000, 3

Field = tuple[Any, str, int, type]  # The arguments of `read_array`.
Kept = tuple[list[Array], Mesh]  # The fields that a mesh was read from, and the mesh.


class KeptWorld:
    """Only a cache: dropping it at any moment changes no result."""

    def __init__(self) -> None:
        self.forest = Forest()
        self.meshes: dict[tuple[int, int, int], dict[bytes, list[Kept]]] = {}  # By their counts, then by a sample.
        self.triangles = self.in_use = 0
        self.scratch: Array = np.empty(0, np.int32)  # Fresh memory takes longer to get than a mesh takes to compare.

    @property
    def is_overgrown(self) -> bool:
        return max(self.triangles, len(self.forest)) > min(MAX_KEPT, SPARE_KEPT + KEPT_PER_USED * self.in_use)


_kept = KeptWorld()


def forget_world() -> None:
    global _kept
    _kept = KeptWorld()


class MeshReader:
    """Numbers the distinct meshes of one evaluation of the scene."""

    def __init__(self) -> None:
        if _kept.is_overgrown:
            forget_world()
        self.kept, self._triangles = _kept, 0
        self._numbers: dict[Mesh, int] = {}
        self.meshes: list[Mesh] = []

    def read(self, obj: Any) -> int:
        """The number of an evaluated object's mesh, or NO_FACES."""
        # Blender copies each attribute that is read, unless it has done so for that very mesh before.
        data: Any = obj.data if obj.type == "MESH" and not obj.data.is_editmode else obj.to_mesh()
        try:
            if data is None or not len(data.polygons):
                return NO_FACES
            count = len(data.loops) - 2 * len(data.polygons)
            what = f"triangles, counting '{obj.name}'"
            refuse_above(count, MAX_GROUND_TRIANGLES, what)
            mesh = self._kept_or_new(data, count)
        finally:
            obj.to_mesh_clear()
        if mesh not in self._numbers:  # One that is read twice counts once.
            refuse_above(self._triangles + count, MAX_GROUND_TRIANGLES, what)
            self._numbers[mesh] = len(self.meshes)
            self.meshes.append(mesh)
            self._triangles += count
            self.kept.in_use = max(self.kept.in_use, self._triangles)
        return self._numbers[mesh]

    def _kept_or_new(self, data: Any, count: int) -> Mesh:
        fields: list[Field] = [
            (data.attributes["position"].data, "vector", 3, np.float32),
            (data.attributes[".corner_vert"].data, "value", 1, np.int32),
            (data.polygons, "loop_start", 1, np.uint32),
        ]
        of_its_size = self.kept.meshes.setdefault((len(data.vertices), len(data.loops), count), {})
        same: list[Kept] = []
        if of_its_size:
            positions = self._bits(*fields[0])
            same = _with_field(of_its_size.get(_sample(positions), []), 0, positions)
        for index in (1, 2):
            same = same and _with_field(same, index, self._bits(*fields[index]))
        if same:
            return same[0][1]
        points, corners, _ = content = [read_array(*field).ravel() for field in fields]
        if count == len(data.polygons):
            faces = corners.reshape(-1, 3)
        else:
            faces = read_array(data.loop_triangles, "loops", 3, np.uint32).view(np.int32)
            for some in chunks(count):
                corners.take(faces[some].astype(np.intp), out=faces[some], mode="wrap")
        mesh = Mesh(points.reshape(-1, 3).T, faces)
        of_its_size.setdefault(_sample(points), []).append((content, mesh))
        self.kept.triangles += count
        return mesh

    def _bits(self, items: Any, name: str, width: int, dtype: type) -> Array:
        """A field's bits, whatever its type. The next read overwrites them."""
        size = len(items) * width
        if len(self.kept.scratch) < size:
            self.kept.scratch = np.empty(2 * size, np.int32)
        items.foreach_get(name, self.kept.scratch[:size].view(dtype))
        return self.kept.scratch[:size]


def _sample(positions: Array) -> bytes:
    return positions[:: len(positions) // SAMPLES + 1].tobytes()


def _with_field(kept: list[Kept], index: int, bits: Array) -> list[Kept]:
    """As one long value, a field is compared fastest, and NaN equals itself."""
    whole = np.dtype((np.void, bits.nbytes))
    return [(content, mesh) for content, mesh in kept if content[index].view(whole) == bits.view(whole)]
