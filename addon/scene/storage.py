"""What Ground Snap keeps in a .blend file.

All of it is custom properties, which survive duplicating and appending and need no registered add-on.
The formats are described in docs/internals.md.
"""

import json
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Any

import bpy

from ..geometry.options import Options
from ..geometry.tolerances import GroundSnapError

FORMAT = 1

RULE = "groundsnap_rule"
PLACED = "groundsnap_placed"
POSE = "groundsnap_pose"
ANCHOR = "groundsnap_anchor"
NEVER_GROUND = "groundsnap_never_ground"
COLLIDER = "groundsnap_collider"
WHEEL = "groundsnap_wheel"
IGNORED = "groundsnap_ignored"
MARKER = "groundsnap_marker"
BAKE = "groundsnap_bake"
UNBAKED_ACTION = "groundsnap_unbaked_action"

# The numbers in POSE.
AXIS, TILT, X, Y, Z, SHIFT, FLOOR, GROUND, PROPPED = range(9)
NO_POSE = (-1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0)

TerrainName = tuple[str, str]  # "OBJECT" or "COLLECTION", and the name.


@dataclass(frozen=True, eq=False)
class Settings:
    """How a prop is to be placed, or was. Props share one instance, so it is compared by identity."""

    options: Options
    terrain: TerrainName | None = None

    @cached_property
    def text(self) -> str:
        content = {"format": FORMAT, "options": asdict(self.options), "terrain": self.terrain}
        return json.dumps(content, default=lambda number: number.item())


def has(holder: Any, key: str) -> bool:
    return key in holder


def stored_json(text: Any) -> dict[str, Any]:
    """The content of a stored text, if this release knows its format."""
    content = json.loads(text)
    if content["format"] > FORMAT:
        raise ValueError("a newer release of Ground Snap wrote them")
    return content


@lru_cache(maxsize=4096)
def _decoded(text: str) -> Settings:
    content = stored_json(text)
    terrain = content["terrain"]
    return Settings(Options(**content["options"]), terrain and (terrain[0], terrain[1]))


def stored_settings(holder: bpy.types.ID, key: str) -> Settings | None:
    text = holder.get(key)
    try:
        return None if text is None else _decoded(text)
    except (ValueError, TypeError, LookupError) as cause:
        raise GroundSnapError(f"The settings in '{key}' on '{holder.name}' cannot be read: {cause}") from None


def rule_holder(obj: bpy.types.Object) -> bpy.types.ID | None:
    """What pins the object's options: itself, the collection that it instances, or that collection's prop."""
    if has(obj, RULE):
        return obj
    collection = obj.instance_collection
    if collection is None:
        return None
    if has(collection, RULE):
        return collection
    return next((source for source in collection.objects if source.parent is None and has(source, RULE)), None)


def is_known_prop(obj: bpy.types.Object) -> bool:
    """Whether the user has said that this is a prop, by dropping it or by giving it a rule."""
    return has(obj, PLACED) or rule_holder(obj) is not None


def rule_of(obj: bpy.types.Object) -> Settings | None:
    holder = rule_holder(obj)
    return None if holder is None else stored_settings(holder, RULE)


def numbers(obj: bpy.types.Object, key: str, count: int) -> list[float] | None:
    """A stored array, if it is whole."""
    stored = obj.get(key)
    return stored.to_list() if stored is not None and hasattr(stored, "to_list") and len(stored) == count else None


def ignored_kinds(obj: bpy.types.Object) -> set[str]:
    return set(str(obj.get(IGNORED, "")).split())


def store(holder: bpy.types.ID, key: str, value: Any) -> None:
    """Set a custom property; an empty or false value removes it."""
    if value:
        holder[key] = value
    elif has(holder, key):
        del holder[key]


def require_editable(holder: bpy.types.ID) -> None:
    if not holder.is_editable:
        raise GroundSnapError(f"'{holder.name}' is linked from a library, so nothing can be stored on it")
