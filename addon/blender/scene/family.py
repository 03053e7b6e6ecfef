"""Who is whose parent. Blender's own `children` scans the whole file on every call."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from ...core.tolerances import GroundSnapError
from .. import current, storage


class Family:
    def __init__(self) -> None:
        self.children: dict[Object, list[Object]] = {}
        self.objects: list[Object] = bpy.data.objects.values()  # type: ignore[assignment]
        for obj in self.objects:
            # The helper of a modifier is parented only to keep its place, and is no part of the object.
            if (parent := obj.parent) is not None and not storage.has(obj, storage.MODIFIER):
                self.children.setdefault(parent, []).append(obj)

    def with_descendants(self, objects: Iterable[Object]) -> list[Object]:
        found = list(objects)
        if self.children:
            for obj in found:
                found += self.children.get(obj, ())
        return found

    def roots(self, objects: Iterable[Object]) -> list[Object]:
        """The objects with no ancestor among them. A skinned mesh stands for its rig, which alone moves it."""
        if not self.children:
            return list(dict.fromkeys(objects))
        chosen = dict.fromkeys(map(_rig_or_self, objects))
        return [obj for obj in chosen if not any(ancestor in chosen for ancestor in ancestors(obj))]


def ancestors(obj: Object) -> Iterator[Object]:
    parent = obj.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def placed_matrix(obj: Object) -> Matrix:
    """Its world matrix. Blender does not work that out for an object that is excluded or disabled."""
    if obj.visible_get():
        return obj.matrix_world
    if obj.parent is None:
        return obj.matrix_basis
    return placed_matrix(obj.parent) @ obj.matrix_parent_inverse @ obj.matrix_basis


def _rig_or_self(obj: Object) -> Object:
    if obj.parent is not None:
        modifier: Any
        for modifier in obj.modifiers:
            if modifier.type == "ARMATURE" and modifier.object in ancestors(obj):
                return modifier.object
    return obj


def as_objects(objects: Any) -> list[Object]:
    """What a caller passed as one object or several, checked."""
    storage.recall_overrides()
    found = list(objects) if isinstance(objects, Iterable) and not isinstance(objects, str) else [objects]
    for obj in found:
        if isinstance(obj, str):
            raise GroundSnapError(f"{obj!r} is a name, not a Blender object. Pass bpy.data.objects[{obj!r}]")
        if not isinstance(obj, Object):
            raise GroundSnapError(f"{obj!r} is not a Blender object")
    try:
        found = [obj for obj in found if obj.session_uid]
    except ReferenceError:
        raise GroundSnapError("One of the objects has been deleted") from None
    return found


def mode_problem() -> str | None:
    active = current.view_layer().objects.active
    if active is None or active.mode == "OBJECT":
        return None
    return f"'{active.name}' is in {active.mode.replace('_', ' ').title()} Mode. Switch to Object Mode"


def require_object_mode() -> None:
    if problem := mode_problem():
        raise GroundSnapError(problem)
