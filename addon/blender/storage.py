"""What Ground Snap keeps in a .blend file. Every stored value is read, checked and written here.

All of it is custom properties, which survive duplicating and appending and need no registered add-on.
The formats are described in docs/internals.md.
"""

import json
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Object

from ..core.arrays import Array
from ..core.place.options import Options
from ..core.things.kinds import PRESETS
from ..core.tolerances import GroundSnapError

FORMAT = 4

RULE = "groundsnap_rule"
PLACED = "groundsnap_placed"
SCATTERED = "groundsnap_scattered"
POSE = "groundsnap_pose"
ROW = "groundsnap_row"
ROW_PLACE = "groundsnap_row_place"
ROW_POSE = "groundsnap_row_pose"  # Only format 2 wrote it.
MADE = "groundsnap_made"
PADS = "groundsnap_pads"
MODIFIER = "groundsnap_modifier"
KIND = "groundsnap_kind"
THING = "groundsnap_thing"
ANCHOR = "groundsnap_anchor"
NEVER_GROUND = "groundsnap_never_ground"
COLLIDER = "groundsnap_collider"
WHEEL = "groundsnap_wheel"
IGNORED = "groundsnap_ignored"
MARKER = "groundsnap_marker"
BAKE = "groundsnap_bake"
UNBAKED_ACTION = "groundsnap_unbaked_action"
OVERRIDES = ".Ground Snap Overrides"  # A hidden text, whose properties repeat what is stored on library overrides.

POSE_LENGTHS = 9, 12, 29  # The numbers in POSE, in formats 1, 2 and 3.
THINGS = "GROUND", "PROP", "COMPANION", "HELPER", "WATER", "KEEP_CLEAR"
LARGEST_NUMBER = 2.0**32  # A checksum; coordinates are smaller.
MAX_PLACES = 100_000  # In a row. None that was laid has as many.
CHANNELS = {"location": 3, "rotation_euler": 3, "rotation_quaternion": 4, "rotation_axis_angle": 4}

TerrainName = tuple[str, str]  # "OBJECT" or "COLLECTION", and the name.


class Damaged(GroundSnapError):
    """A stored value cannot be used."""


@dataclass(frozen=True, eq=False)
class Settings:
    """How a prop is to be placed, or was. Props share one instance, so it is compared by identity."""

    options: Options
    terrain: TerrainName | None = None
    kind: str | None = None  # What Auto took the prop for, if that chose the options.

    @cached_property
    def text(self) -> str:
        content = {"format": FORMAT, "options": vars(self.options), "terrain": self.terrain, "kind": self.kind}
        return json.dumps(content, default=lambda number: number.item())


class Stamp(NamedTuple):
    """How something that the add-on made looked then. A node group or an action has only the first two."""

    name: str
    digest: str
    pose: tuple[float, ...] = ()  # The top three rows of its own matrix.
    children: int = 0
    data: ID | None = None
    known: str = ""  # The names of the settings of modifiers and the like that the digest covers.
    is_part: bool = False  # It was made as the child of another.
    is_full: bool = False  # The digest is of all settings. In format 3 it was of a list.

    @property
    def stored(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value}


class RowSource(NamedTuple):
    """Digests of what a row was laid from."""

    path: str  # The curve's course.
    build: str  # The model's data, modifiers and children.
    size: str  # The model's scale, and the bounds of its meshes.
    known: str  # The settings of modifiers that `build` covers.


@dataclass(frozen=True)
class Row:
    """How the copies in a collection are laid along a curve."""

    curve: Any  # An object, or None once that is deleted.
    model: Any  # Likewise, the prop that was copied.
    settings: Settings
    spacing: float | None
    side: float
    linear: Array  # (3, 3) of the model
    count: int  # The places that it had when it was last laid.
    laid_from: RowSource | None = None  # Format 2 has none.
    gaps: frozenset[int] = frozenset()  # The places whose copies the user has deleted or taken over.
    joints: tuple[Array, ...] = ()  # For each side of a row that pitches, how far along it (k + 1,) its copies meet.
    turn: float = 0.0  # Of each copy about the vertical, counter-clockwise.

    @property
    def stored(self) -> dict[str, Any]:
        numbers = {"spacing": self.spacing, "side": self.side, "linear": self.linear.tolist(), "count": self.count}
        content = {"format": FORMAT, **numbers, "laid_from": self.laid_from, "gaps": sorted(self.gaps)}
        content |= {"joints": [side.tolist() for side in self.joints], "turn": self.turn}
        text = json.dumps(content, default=float)
        objects = {name: obj for name in ("curve", "model") if (obj := getattr(self, name)) is not None}
        return {"text": text, "settings": self.settings.text, **objects}


def _json(text: str) -> dict[str, Any]:
    content = json.loads(text)
    if content["format"] > FORMAT:
        raise ValueError("a newer release of Ground Snap wrote it")
    return content


@lru_cache(maxsize=4096)
def _settings(text: str) -> Settings:
    content = _json(text)
    terrain = content["terrain"]
    if terrain is not None and (terrain[0] not in ("OBJECT", "COLLECTION") or not isinstance(terrain[1], str)):
        raise ValueError("it names no terrain")
    return Settings(
        Options(**content["options"]),
        terrain and (terrain[0], terrain[1]),
        content.get("kind") and _kind(content["kind"]),
    )


def _kind(name: str) -> str:
    if name not in PRESETS:
        raise ValueError("it names no kind of prop")
    return name


def _thing(name: str) -> str:
    if name not in THINGS:
        raise ValueError(f"it is none of {', '.join(THINGS)}")
    return name


def _numbers(*counts: int) -> Callable[[Any], list[float]]:
    def decode(stored: Any) -> list[float]:
        values = stored.to_list()
        is_finite = stored.typecode == "d" and sum(map(abs, values)) < len(values) * LARGEST_NUMBER
        if len(values) not in counts or not is_finite:
            raise ValueError(f"it is not {counts[-1]} numbers")
        return values

    return decode


def _bake(text: str) -> tuple[int | None, dict[tuple[str, int], float], dict[tuple[str, int], str]]:
    """The original's slot, the values that the baked channels had, and digests of the keys that they were given."""
    content = _json(text)
    values = {(path, range(CHANNELS[path]).index(index)): float(value) for path, index, value in content["values"]}
    return content["slot"] and int(content["slot"]), values, dict(zip(values, content.get("keys", ())))


def _finite(values: Any, *shape: int) -> Array:
    array = np.array(values, float).reshape(shape)
    if not array.size or not (np.abs(array) < LARGEST_NUMBER).all():
        raise ValueError("its numbers are out of range")
    return array


def _object(stored: Any) -> Object | None:
    return stored if isinstance(stored, Object) else None


def _row(stored: Any) -> Row:
    content = _json(stored["text"])
    spacing, side, count = _finite([content["spacing"] or 0, content["side"], content["count"]], 3).tolist()
    curve, model = (_object(stored.get(name)) for name in ("curve", "model"))
    linear = _finite(content["linear"], 3, 3)
    if not 0 <= count <= MAX_PLACES:
        raise ValueError("its numbers are out of range")
    laid_from = RowSource(*map(str, content["laid_from"])) if content.get("laid_from") else None
    gaps = frozenset(map(_place, content.get("gaps", ())))
    joints = tuple(_finite(each, -1) for each in content.get("joints", ()))
    settings = _settings(stored["settings"])
    (turn,) = _finite(content.get("turn", 0), 1).tolist()
    return Row(curve, model, settings, abs(spacing) or None, side, linear, int(count), laid_from, gaps, joints, turn)


def _place(number: Any) -> int:
    if not isinstance(number, int) or not 0 <= number <= MAX_PLACES:
        raise ValueError("it is no place in a row")
    return number


def _stamp(stored: Any) -> Stamp:
    pose = tuple(map(float, stored.get("pose", ())))
    known = str(stored.get("known", ""))
    flags = bool(stored.get("is_part")), bool(stored.get("is_full"))
    return Stamp(stored["name"], stored["digest"], pose, stored.get("children", 0), stored.get("data"), known, *flags)


def _pad(stored: Any) -> tuple[Object | None, Array, list[float], int, int | None]:
    """The building or curve, the stations in the terrain's space, the three lengths, and which faces are levelled.

    Older pads give the way in which those faced, and newer ones the side of the terrain that they are on.
    """
    content = _json(stored["text"])
    stations, lengths = _finite(content["stations"], -1, 3), _finite(content["lengths"], 3).tolist()
    if len(stations) < 2 or not 0 <= lengths[1] < lengths[2]:
        raise ValueError("it has no area")
    facing, side = (0, int(content["side"])) if "side" in content else (int(content["facing"]), None)
    return _object(stored.get("owner")), stations, lengths, facing, side


def _action(stored: Any) -> bpy.types.Action:
    if not isinstance(stored, bpy.types.Action):
        raise ValueError("it is not an action")
    return stored


_DECODERS: dict[str, Callable[[Any], Any]] = {
    RULE: _settings,
    PLACED: _settings,
    SCATTERED: _settings,
    ROW: _row,
    ROW_PLACE: _place,
    MADE: _stamp,
    ROW_POSE: _numbers(12),
    PADS: lambda stored: [_pad(each) for each in stored],
    POSE: _numbers(*POSE_LENGTHS),
    ANCHOR: _numbers(3),
    KIND: _kind,
    THING: _thing,
    IGNORED: lambda text: set(text.split()),
    BAKE: _bake,
    UNBAKED_ACTION: _action,
}


def read(holder: ID, key: str, notes: list[str] | None = None) -> Any:
    """A stored value, or None. A damaged one raises `Damaged` or, given `notes`, is named there and passed over."""
    stored = holder.get(key)
    try:
        return None if stored is None else _DECODERS[key](stored)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as cause:
        reason = cause if type(cause) in (ValueError, GroundSnapError) else "it is damaged"
        message = f"'{key}' on '{holder.name}' cannot be read: {reason}"
    if notes is None:
        raise Damaged(message)
    notes.append(message)
    return None


def store(holder: ID, key: str, value: Any) -> None:
    """Set a custom property; None removes it."""
    store_each(key, [(holder, value)])


def store_each(key: str, entries: Iterable[tuple[Any, Any]]) -> None:
    """The same for many holders, each with its value."""
    may_be_overrides = bool(bpy.data.libraries)
    for holder, value in entries:
        if key in holder:  # Blender writes an array over an old one without looking at that one's length.
            del holder[key]
        if value is not None:
            holder[key] = value
        if may_be_overrides and getattr(holder, "override_library", None):
            store(_mirror(holder), key, False if value is None else value)  # Or the library's value would come back.


def _mirror(override: ID) -> Any:
    """Blender drops the properties that were added to an override when it loads a file, so they are kept twice."""
    table: Any = bpy.data.texts.get((OVERRIDES, None)) or bpy.data.texts.new(OVERRIDES)
    table.use_fake_user = True
    if str(override.session_uid) not in table:
        table[str(override.session_uid)] = {"holder": override}
    return table[str(override.session_uid)]


def recall_overrides() -> None:
    """Give library overrides back what was stored on them. It costs nothing unless a file was loaded since."""
    table: Any = bpy.data.libraries and bpy.data.texts.get((OVERRIDES, None))
    entries = {key: each for key, each in table.items() if hasattr(each, "to_dict")} if table else {}
    kept = {
        key: each for key, each in entries.items() if isinstance(each.get("holder"), ID) and each["holder"].users > 1
    }
    if len(kept) == len(entries) and all(key == str(each["holder"].session_uid) for key, each in kept.items()):
        return
    contents = [each.to_dict() for each in kept.values()]
    table.id_properties_clear()
    for content in contents:
        holder = content.pop("holder")
        for key, value in content.items() if holder.override_library else ():
            store(holder, key, None if value is False else value)


has: Callable[[Any, str], bool] = operator.contains  # Ten times as fast as `get`, which tells in a large scene.


def having(objects: Iterable[Any], key: str) -> list[Object]:
    return [obj for obj in objects if key in obj]


def rule_holder(obj: Object) -> ID | None:
    """What pins the object's options: itself, the collection that it instances, or that collection's prop."""
    if has(obj, RULE):
        return obj
    collection = obj.instance_collection
    if collection is None:
        return None
    if has(collection, RULE):
        return collection
    return next((source for source in collection.objects if source.parent is None and has(source, RULE)), None)


def is_known_prop(obj: Object) -> bool:
    """Whether the user has said that this is a prop, by dropping it or by giving it a rule."""
    return has(obj, PLACED) or rule_holder(obj) is not None


def was_placed(obj: Object) -> bool:
    return has(obj, PLACED) or has(obj, SCATTERED)


def record_of(obj: Object, notes: list[str] | None = None) -> Settings | None:
    """How the object, or each of its instances, was last placed."""
    return read(obj, SCATTERED, notes) or read(obj, PLACED, notes)


def rule_of(obj: Object, notes: list[str] | None = None) -> Settings | None:
    holder = rule_holder(obj)
    return None if holder is None else read(holder, RULE, notes)


def require_editable(holder: ID) -> None:
    if not holder.is_editable:
        raise GroundSnapError(f"'{holder.name}' is linked from a library, so nothing can be stored on it")
