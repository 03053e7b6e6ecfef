"""The empties that show collisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object
from mathutils import Matrix, Vector

from ...core.arrays import Array
from .. import current, storage
from ..scene.family import Family, placed_matrix
from ..store import fingerprint, ownership

COLLECTION = "Ground Snap Collisions"
TITLE = "groundsnap_pair"  # On the head of a group: the marker that the others are folded under.
MOST_PARENT_LINES = 8  # Blender draws a dashed line from each child to a visible parent. More hide what is marked.
STILL = 1e-3  # A head whose matrix is this near to what it was has not been moved.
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


def shown() -> list[Object]:
    """The markers that are in view, with any hidden one that those are folded under."""
    visible = storage.having(current.visible_objects(), storage.MARKER)
    heads = [obj.parent for obj in visible if obj.parent is not None and _is_folded(obj)]
    return list(dict.fromkeys(visible + heads))


def replace(groups: Sequence[tuple[str, Sequence[Marker]]]) -> Replaced:
    """Remove the scene's markers and make these, a titled group for each pair of objects.

    A marker that the user has changed or copied stays, as theirs.
    """
    collections = [each for each in current.scene().collection.children_recursive if each.library is None]
    homes = [each for each in collections if storage.has(each, storage.MARKER) or each.name == COLLECTION]
    removed, notes = _remove_from(homes)
    in_view = set(_shown_collections(current.view_layer().layer_collection)) if groups else set()
    home = next((each for each in homes if each in in_view), None)
    if spare := [each for each in homes if each != home and _is_spare(each)]:
        bpy.data.batch_remove(spare)
    if not groups:
        return Replaced([], removed, notes)
    home = home or _new_home()
    made: list[Object] = []
    families: list[list[Object]] = []
    try:
        for title, markers in groups:
            for marker in markers:
                made.append(_empty(marker))
                home.objects.link(made[-1])
            families.append(made[-len(markers) :])
            head = families[-1][0]
            head.name, head[TITLE] = f"{markers[0].name} {title}", title
        ownership.claim(made, Family())  # Each by itself, so that an edit to one does not keep the others.
        for head, *others in families:
            _fold(head, others)
    except BaseException:
        bpy.data.batch_remove(made)
        raise
    return Replaced(made, removed, notes)


def _shown_collections(layer: Any) -> Iterator[Collection]:
    if not (layer.exclude or layer.hide_viewport or layer.collection.hide_viewport):
        yield layer.collection
        for child in layer.children:
            yield from _shown_collections(child)


def _fold(head: Object, others: list[Object]) -> None:
    """The Outliner opens a new collection but not a parent, so this makes the group one row. No location changes."""
    inverse = head.matrix_basis.inverted()
    for obj in others:
        obj.parent, obj.matrix_parent_inverse = head, inverse
    if len(others) > MOST_PARENT_LINES and head.visible_get():
        head.hide_set(True)


def _unfold(obj: Any) -> Matrix:
    """Returns the move that the marker had from its head."""
    shift = placed_matrix(obj.parent) @ obj.matrix_parent_inverse
    obj.parent = None
    return shift


def _is_folded(obj: Object) -> bool:
    return obj.parent is not None and storage.has(obj.parent, storage.MARKER) and storage.has(obj.parent, TITLE)


def _remove_from(homes: list[Collection]) -> tuple[int, list[str]]:
    """Returns how many markers were removed, and notes on those that were kept."""
    current.update()
    tagged = [obj for obj in storage.having(current.scene().objects, storage.MARKER) if obj.library is None]
    at_home = {obj for home in homes for obj in home.objects}
    shifts = {obj: _unfold(obj) for obj in tagged if _is_folded(obj)}
    family = Family()
    ownership.claim([obj for obj in tagged if _is_plain_before_format_3(obj, family)], family)
    kept = [obj for obj in tagged if obj not in at_home]
    kept += ownership.remove([obj for obj in tagged if obj in at_home], family)
    for obj in kept:
        went_with_its_head = obj in shifts and not np.allclose(np.array(shifts[obj]), np.eye(4), atol=STILL)
        if went_with_its_head:
            obj.matrix_basis = shifts[obj] @ obj.matrix_basis
        if obj.pop(TITLE, None) is not None and obj.name in current.view_layer().objects:
            obj.hide_set(False)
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
    if marker.direction is None:
        obj.empty_display_type = "SPHERE"
    else:
        obj.empty_display_type = "SINGLE_ARROW"
        obj.rotation_euler = Vector(marker.direction.tolist()).to_track_quat("Z", "Y").to_euler()
    obj[storage.MARKER] = storage.FORMAT
    for name, value in marker.figures.items():
        obj[name] = value
    return obj
