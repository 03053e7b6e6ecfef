"""What a part of a prop is for, by its flags and its name."""

import re

from bpy.types import Object

from ...core.things.engines import engine_name
from .. import current, storage
from .meshes import SURFACE_TYPES

WHEEL_NAME = re.compile(
    r"wheel(?!barrow|chair)|(?<![a-z])(t[iy]res?|rad|reifen|roue|rueda|ruota|roda)(?![a-z])|колес|轮|輪|タイヤ|바퀴",
    re.IGNORECASE,
)


def is_collision_model(obj: Object) -> bool:
    return bool(obj.get(storage.COLLIDER))


def is_hidden_shape(obj: Object) -> bool:
    return (obj.type in SURFACE_TYPES or obj.instance_collection is not None) and not obj.visible_get()


def is_stray_child(obj: Object) -> bool:
    """Whether a child is no part of its prop's surface: a Boolean cutter, or one that is hidden here or in a game."""
    if obj.parent is None or is_collision_model(obj):
        return False
    is_hidden = not obj.visible_get() and obj.parent.visible_get()
    return is_hidden or obj.display_type == "WIRE" or engine_name(obj.name).is_unshown


def wheels_among(parts: list[Object]) -> list[bool]:
    """Those that are marked as wheels or, with none marked, named like them."""
    marked = [bool(obj.get(storage.WHEEL)) for obj in parts]
    return marked if any(marked) else [WHEEL_NAME.search(obj.name) is not None for obj in parts]


def metaball_family(obj: Object) -> list[Object]:
    """Metaballs whose names differ only in their numbers make one surface."""
    stem = re.compile(r"\.\d+$").sub
    others = current.scene().objects if obj.type == "META" else ()
    return [each for each in others if each.type == "META" and stem("", each.name) == stem("", obj.name)]
