"""Loose parts that move as one body share a point in the world, their anchor. Copies of them share another."""

import numpy as np
from bpy.types import Object
from mathutils.kdtree import KDTree

from ...core.arrays import Array, components, length
from ...core.tolerances import noise
from .. import storage

ANCHOR_SLACK = 64  # In steps of rounding noise.


def store_anchors(objects: list[Object], world: Array) -> None:
    """Join objects with matrices (n, 4, 4)."""
    for obj, local in zip(objects, np.linalg.pinv(world) @ world[0, :, 3]):
        storage.store(obj, storage.ANCHOR, local[:3].tolist())


def anchor_groups(objects: list[Object], world: Array, joinable: list[bool], notes: list[str]) -> Array:
    """A number (n,) for each object, from zero up, shared by joinable ones whose anchors coincide."""
    anchors = {}
    for row, obj in enumerate(objects):
        if joinable[row] and (local := storage.read(obj, storage.ANCHOR, notes)):
            anchors[row] = ((world[row] @ [*local, 1])[:3], length(world[row, :3, :3] @ local))
    points = KDTree(len(anchors))
    for row, (point, _) in anchors.items():
        points.insert(point, row)
    points.balance()
    first = np.arange(len(objects))
    for row, (point, arm) in anchors.items():
        if first[row] == row:
            first[[other for _, other, _ in points.find_range(point, ANCHOR_SLACK * float(noise(point, arm)))]] = row
    return np.unique(components(len(first), np.arange(len(first)), first), return_inverse=True)[1]
