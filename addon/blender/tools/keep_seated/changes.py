"""The surfaces of what was never dropped, as they were at one moment, and where they differ from those at another."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ....core.arrays import Array, world_boxes
from ....core.mesh.mesh import Mesh, changed_bounds
from ... import storage
from ...scene.family import ancestors
from ...scene.snapshot import Snapshot


class Surface(NamedTuple):
    mesh: Mesh
    matrix: Array  # (4, 4)


Surfaces = dict[int, list[Surface]]  # By the session id of their object, which outlives an undo.


def is_undropped(obj: Object) -> bool:
    return not any(storage.has(each, storage.PLACED) for each in (obj, *ancestors(obj)))


def undropped_surfaces(snapshot: Snapshot) -> Surfaces:
    found: Surfaces = {}
    seated = {part for obj, own in snapshot.node_instances.items() if storage.was_placed(obj) for part, _, _ in own}
    for part in np.flatnonzero(~snapshot.broken).tolist():
        owner = snapshot.owners[part]
        if is_undropped(owner) and part not in seated:
            surface = Surface(snapshot.meshes[snapshot.mesh[part]], snapshot.matrices[part])
            found.setdefault(owner.session_uid, []).append(surface)
    return found


def changes(before: Surfaces, after: Surfaces) -> tuple[set[int], Array]:
    """The session ids of the objects that differ, and rectangles (n, 2, 2) in plan around the differences."""
    changed, boxes = set(), []
    for uid in before.keys() | after.keys():
        if own := _changed_boxes(before.get(uid, []), after.get(uid, [])):
            changed.add(uid)
            boxes += own
    bounds = np.reshape([box for box, _ in boxes], (-1, 2, 3))
    matrices = np.reshape([matrix for _, matrix in boxes], (-1, 4, 4))
    low, high = world_boxes(bounds, matrices[:, :3, :3], matrices[:, :3, 3])
    return changed, np.stack([low, high], axis=1)[:, :, :2]


def _changed_boxes(before: list[Surface], after: list[Surface]) -> list[tuple[Array, Array]]:
    """Local boxes (2, 3), each with its matrix (4, 4)."""
    if len(before) != len(after):
        return [(mesh.bounds, matrix) for mesh, matrix in before + after]
    boxes = []
    for old, new in zip(before, after):
        if old.matrix.tobytes() != new.matrix.tobytes():
            boxes += [(old.mesh.bounds, old.matrix), (new.mesh.bounds, new.matrix)]
        elif old.mesh is not new.mesh:
            boxes += [(bounds, new.matrix) for bounds in changed_bounds(old.mesh, new.mesh)]
    return boxes
