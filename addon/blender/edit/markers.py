"""The empties that show collisions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
from bpy.types import Collection, Object
from mathutils import Vector

from ...core.arrays import Array
from .. import current, fingerprint, ownership, storage
from ..family import Family

COLLECTION = "Ground Snap Collisions"
FORMAT_2_NAMES = {"Collision", "Collision Average", "Contact", "Bounce", "Spin"}
FORMAT_2_PROPERTIES = {storage.MARKER, "depth", "normal", "bounce", "spin"}


@dataclass(frozen=True)
class Marker:
    name: str
    point: Array  # (3,)
    size: float
    direction: Array | None = None  # (3,) makes it an arrow
    figures: dict[str, Any] = field(default_factory=dict)


class Replaced(NamedTuple):
    made: list[Object]
    removed: int
    notes: list[str]


def replace(markers: Sequence[Marker]) -> Replaced:
    """Remove the scene's markers and make these. A marker that the user has changed or copied stays, as theirs."""
    collections = [each for each in current.scene().collection.children_recursive if each.library is None]
    homes = [each for each in collections if storage.has(each, storage.MARKER) or each.name == COLLECTION]
    removed, notes = _remove_from(homes)
    if not markers:
        bpy.data.batch_remove([home for home in homes if _is_spare(home)])
        return Replaced([], removed, notes)
    home = homes[0] if homes else _new_home()
    made: list[Object] = []
    try:
        for marker in markers:
            made.append(_empty(marker))
            home.objects.link(made[-1])
        ownership.claim(made, Family())
    except BaseException:
        bpy.data.batch_remove(made)
        raise
    return Replaced(made, removed, notes)


def _remove_from(homes: list[Collection]) -> tuple[int, list[str]]:
    """Returns how many markers were removed, and notes on those that were kept."""
    tagged = [obj for obj in storage.having(current.scene().objects, storage.MARKER) if obj.library is None]
    at_home = {obj for home in homes for obj in home.objects}
    family = Family()
    ownership.claim([obj for obj in tagged if _is_plain_before_format_3(obj, family)], family)
    kept = [obj for obj in tagged if obj not in at_home]
    kept += ownership.remove([obj for obj in tagged if obj in at_home], family)
    return len(tagged) - len(kept), ownership.release(kept)


def _is_plain_before_format_3(obj: Object, family: Family) -> bool:
    """These have no stamps. One counts as unchanged if it has nothing that markers were not given."""
    if obj[storage.MARKER] not in (1, 2) or ownership.unnumbered(obj) not in FORMAT_2_NAMES:
        return False
    added = obj.parent or obj.constraints or obj.animation_data or obj.instance_collection or obj in family.children
    properties = {name for name, _ in fingerprint.properties_of(obj)}
    return not added and obj.scale[:] == (1, 1, 1) and properties <= FORMAT_2_PROPERTIES


def _new_home() -> Collection:
    home = bpy.data.collections.new(COLLECTION)
    home[storage.MARKER] = storage.FORMAT
    current.scene().collection.children.link(home)
    return home


def _is_spare(home: Collection) -> bool:
    is_ours = storage.has(home, storage.MARKER) and ownership.unnumbered(home) == COLLECTION and home.users == 1
    return is_ours and not home.objects and not home.children


def _empty(marker: Marker) -> Object:
    obj = bpy.data.objects.new(marker.name, None)
    obj.location, obj.empty_display_size, obj.show_in_front = marker.point.tolist(), marker.size, True
    if marker.direction is not None:
        obj.empty_display_type = "SINGLE_ARROW"
        obj.rotation_euler = Vector(marker.direction.tolist()).to_track_quat("Z", "Y").to_euler()
    obj[storage.MARKER] = storage.FORMAT
    for name, value in marker.figures.items():
        obj[name] = value
    return obj
