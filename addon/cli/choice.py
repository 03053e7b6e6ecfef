"""The objects that a command's filters pick."""

from argparse import Namespace
from fnmatch import fnmatchcase

import bpy
from bpy.types import Object

from ..blender import current
from ..blender.edit.curves import is_animated
from ..blender.level.things import level_props
from ..blender.terrain import find_terrain
from ..core.tolerances import GroundSnapError, near_matches


def matching(patterns: list[str]) -> list[Object]:
    """A name as it stands comes first, since names may hold brackets and stars."""
    objects = current.scene().objects
    found: list[Object] = []
    for pattern in patterns:
        matches = (
            [objects[pattern]] if pattern in objects else [obj for obj in objects if fnmatchcase(obj.name, pattern)]
        )
        if not matches:
            raise GroundSnapError(f"No object matches '{pattern}'{near_matches(pattern.strip('*'), objects.keys())}")
        found += matches
    return list(dict.fromkeys(found))


def filtered(request: Namespace) -> list[Object]:
    objects = matching(request.objects) if request.objects else list(current.scene().objects)
    objects = [obj for obj in objects if obj not in request.excluded]
    if (name := request.collection) is None:
        return objects
    if name not in bpy.data.collections:
        raise GroundSnapError(f"No collection is called '{name}'{near_matches(name, bpy.data.collections.keys())}")
    inside = set(bpy.data.collections[name].all_objects)
    return [obj for obj in objects if obj in inside]


def chosen_props(request: Namespace) -> tuple[list[Object], list[str], bool]:
    """The props, notes on how they were picked, and whether hidden ones were left out."""
    objects = filtered(request)
    if request.objects:
        return objects, [], False
    return level_props(objects, find_terrain(request.terrain), bool(request.instances))


def animated_props(request: Namespace) -> list[Object]:
    """The props and cameras that move."""
    cameras = [obj for obj in filtered(request) if obj.type == "CAMERA"]
    return [obj for obj in chosen_props(request)[0] + cameras if is_animated(obj)]
