"""Companions: the collision meshes and coarser levels of detail that belong to a prop."""

import re

import bpy
from bpy.types import Object
from mathutils import Vector
from mathutils.kdtree import KDTree

from ...core.things.names import is_companion_name, model_name
from .. import storage
from ..scene.family import Family
from ..scene.meshes import SURFACE_TYPES

_HINT = re.compile(r"lod|colonly|u(?:cx|bx|cp|sp)_")  # One search of all names spares most scenes a search of each.


def find_companions(family: Family) -> dict[Object, Object]:
    """For each companion, its prop: the sibling or parent that has its name and its place, or else its parent."""
    said = {obj: obj[storage.THING] for obj in storage.having(family.objects, storage.THING)}
    candidates = [obj for obj, thing in said.items() if thing == "COMPANION"]
    if _HINT.search("\n".join(bpy.data.objects.keys()).lower()):
        candidates += [obj for obj in family.objects if obj not in said and is_companion_name(obj.name)]
    if not candidates:
        return {}

    barred = set(candidates)
    others = [obj for obj in family.objects if obj not in barred]
    by_name = _Namesakes(others, {model_name(obj.name) for obj in candidates})
    found = {}
    for obj in candidates:
        parent = obj.parent
        prop = by_name.around(obj)
        if prop is None and parent is not None and parent not in barred:
            is_namesake = model_name(parent.name) == model_name(obj.name)
            if parent.type in SURFACE_TYPES or (is_namesake and set(family.children[parent]) - barred):
                prop = parent
        if prop is None and obj in said:  # The user says that it belongs to something, whatever its name.
            prop = _nearest_around(obj, [each for each in others if each.parent == parent])
        if prop is not None:
            found[obj] = prop
    return found


class _Namesakes:
    """The objects that companions may be named after, by name and parent."""

    def __init__(self, objects: list[Object], names: set[str]) -> None:
        self._objects: dict[tuple[str, Object | None], list[Object]] = {}
        for obj in objects:
            if obj.type in SURFACE_TYPES and (name := model_name(obj.name)) in names:
                self._objects.setdefault((name, obj.parent), []).append(obj)
        self._trees = {key: _tree_of(own) for key, own in self._objects.items()}

    def around(self, companion: Object) -> Object | None:
        key = model_name(companion.name), companion.parent
        if key not in self._trees:
            return None
        _, nearest, _ = self._trees[key].find(_centre(companion)[:])
        return _nearest_around(companion, [self._objects[key][nearest or 0]])


def _tree_of(objects: list[Object]) -> KDTree:
    tree = KDTree(len(objects))
    for index, obj in enumerate(objects):
        tree.insert(_centre(obj)[:], index)
    tree.balance()
    return tree


def _nearest_around(companion: Object, objects: list[Object]) -> Object | None:
    """Of those that reach as far as its middle. Levels of detail that are laid out side by side are no companions."""
    centre = _centre(companion)
    apart = {obj: (_centre(obj) - centre).length for obj in objects if obj.type in SURFACE_TYPES}
    near = [obj for obj, distance in apart.items() if distance <= obj.dimensions.length / 2]
    return min(near, key=apart.__getitem__, default=None)


def _centre(obj: Object) -> Vector:
    return obj.matrix_world @ ((Vector(obj.bound_box[0]) + Vector(obj.bound_box[6])) / 2)
