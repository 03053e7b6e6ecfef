"""Telling a trigger or another volume, by its shape, from a prop that is solid."""

from typing import Any

import numpy as np
from bpy.types import Object

from ..core.arrays import Array

CORNER_SHARE = 1e-4  # Of a box's size: how far from a corner a vertex may be.


def volumes_among(candidates: list[Object], props: list[Object]) -> list[Object]:
    """The plain boxes that have the middle of a prop inside them, which nothing solid would."""
    boxes = [obj for obj in candidates if _is_plain_box(obj)]
    if not boxes or not props:
        return []
    middles = np.array([np.array(obj.matrix_world) @ (*_corners(obj).mean(0), 1) for obj in props])
    return [obj for obj in boxes if _holds_any(obj, middles)]


def _corners(obj: Object) -> Array:
    """The corners (8, 3) of an object's bounding box, in its own space."""
    return np.array(obj.bound_box)


def _is_plain_box(obj: Object) -> bool:
    if obj.type != "MESH":
        return False
    mesh: Any = obj.data
    points = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    low, high = _corners(obj).min(0), _corners(obj).max(0)
    off_corner = np.minimum(np.abs(points - low), np.abs(points - high))
    return bool((off_corner < CORNER_SHARE * (high - low)).all())


def _holds_any(box: Object, points: Array) -> bool:
    """`points` (n, 4) are in world space."""
    local = (points @ np.array(box.matrix_world.inverted_safe()).T)[:, :3]
    return bool(((_corners(box).min(0) < local) & (local < _corners(box).max(0))).all(1).any())
