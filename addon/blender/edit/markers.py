"""The empties that show collisions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
from mathutils import Vector

from ...core.arrays import Array
from .. import current, storage

COLLECTION = "Ground Snap Collisions"


@dataclass(frozen=True)
class Marker:
    name: str
    point: Array  # (3,)
    size: float
    direction: Array | None = None  # (3,) makes it an arrow
    figures: dict[str, Any] = field(default_factory=dict)


def existing() -> list[bpy.types.Object]:
    return [obj for obj in storage.having(current.scene().objects, storage.MARKER) if obj.library is None]


def replace(markers: Sequence[Marker]) -> list[bpy.types.Object]:
    """Remove the scene's markers and make these. The user's own objects and collections stay."""
    _remove(existing())
    scene = current.scene()
    homes = [each for each in scene.collection.children_recursive if each.library is None]
    ours = [each for each in homes if storage.has(each, storage.MARKER)]
    if not markers:
        bpy.data.batch_remove([each for each in ours if not each.objects and not each.children])
        return []
    home = next(iter(ours or [each for each in homes if each.name == COLLECTION]), None)
    if home is None:
        home = bpy.data.collections.new(COLLECTION)
        home[storage.MARKER] = storage.FORMAT
        scene.collection.children.link(home)
    made = [_empty(marker) for marker in markers]
    for obj in made:
        home.objects.link(obj)
    return made


def _remove(markers: list[bpy.types.Object]) -> None:
    """Whatever the user parented to a marker stays where it is."""
    doomed = set(markers)
    orphans = [(obj, obj.matrix_world.copy()) for obj in bpy.data.objects if obj.parent in doomed and obj not in doomed]
    bpy.data.batch_remove(markers)
    for obj, world in orphans:
        obj.matrix_world = world


def _empty(marker: Marker) -> bpy.types.Object:
    obj = bpy.data.objects.new(marker.name, None)
    obj.location, obj.empty_display_size, obj.show_in_front = marker.point.tolist(), marker.size, True
    if marker.direction is not None:
        obj.empty_display_type = "SINGLE_ARROW"
        obj.rotation_euler = Vector(marker.direction.tolist()).to_track_quat("Z", "Y").to_euler()
    obj[storage.MARKER] = storage.FORMAT
    for name, value in marker.figures.items():
        obj[name] = value
    return obj
