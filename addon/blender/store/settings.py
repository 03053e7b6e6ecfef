"""An object's settings: all that a user can change on it, but for its name, its data and its pose."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from operator import attrgetter
from typing import Any

import bpy
from bpy.types import Modifier, Object

from ..scene.fcurves import active_curves, keyed_curves
from . import fingerprint, rna
from .fingerprint import plain
from .rna import Path

# A stamp has these by themselves.
STAMPED = {"name", "data", "location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"}


def settings_of(obj: Any) -> dict[Path, Any]:
    """Those that a new object does not have too, so a setting that a later Blender adds is none until it is used.

    A value that keyframes or a driver set is None, since it changes with the frame.
    """
    blank, driven = _blank(), _driven(obj)
    structs = rna.structs_of(obj)
    found: dict[Path, Any] = {}
    for path, struct in structs:
        names, read = _reader(struct.__class__)
        values, usual = read(struct), blank.get(path)
        if values != usual:
            for index, name in enumerate(names):
                if usual is None or values[index] != usual[index]:
                    found[*path, name] = plain(values[index])
        for name in driven.get(struct, ()) if driven else ():
            found[*path, name] = None
        if path and rna.has_properties(struct):
            found[*path, "properties"] = fingerprint.properties_of(struct)
        if isinstance(struct, Modifier):
            found[*path, "sockets"] = [plain(each) for each in rna.node_sockets(struct)]

    own = {
        "held": [path[0] for path, _ in structs if len(path) == 1 and path not in blank],
        "keys": [fingerprint.of_keys(curve) for curve in active_curves(obj.animation_data)],
        "materials": [plain(slot.material) for slot in obj.material_slots if slot.link == "OBJECT"],
        "parent": obj.parent is not None,  # Not by its name: a terrain may be renamed.
        "asset": obj.asset_data is not None,
    }
    found.pop(("parent",), None)
    if obj.parent is None:
        found.pop(("matrix_parent_inverse",), None)
    found |= {(name,): value for name, value in own.items() if value}
    return found | {("properties", key, repr(value)): True for key, value in fingerprint.properties_of(obj)}


def names_in(settings: dict[Path, Any]) -> str:
    """The names that this Blender has for the settings of modifiers and of all else that a new object lacks."""
    return " ".join(sorted({name for path in settings for name in _names_along(path)}))


def digest_of(settings: dict[Path, Any], known: str) -> str:
    """Only those names count that were `known` when it was first taken, so a later Blender's are no change."""
    names = set(known.split())
    return fingerprint.digest(sorted(repr(item) for item in settings.items() if names >= _names_along(item[0])))


def _names_along(path: Path) -> set[str]:
    if path[0] == "properties" or path[:-1] in _blank():
        return set()
    return {step for step in path if isinstance(step, str)}


@cache
def _blank() -> dict[Path, tuple[Any, ...]]:
    """The values of a new object. The defaults that Blender declares are not those, and vary by version."""
    data: Any
    with bpy.data.temp_data() as data:
        return {
            path: _reader(each.__class__)[1](each) for path, each in rna.structs_of(data.objects.new("Blank", None))
        }


@cache
def _reader(kind: Any) -> tuple[list[str], Callable[[Any], tuple[Any, ...]]]:
    """The names of a struct's settings, and what reads them. Of a list, that is its length."""
    layout, left_out = rna.layout_of(kind), STAMPED if kind is Object else ()
    singles = [name for name in layout.values + layout.pointers if name not in left_out]
    arrays = [name for name in layout.arrays if name not in left_out]
    read_singles = attrgetter("bl_rna", "bl_rna", *singles)  # With fewer than two names, it would give no tuple.

    def read(struct: Any) -> tuple[Any, ...]:
        lengths = [len(getattr(struct, name)) for name in layout.lists]
        return *read_singles(struct)[2:], *[_numbers(getattr(struct, name)) for name in arrays], *lengths

    return [*singles, *arrays, *layout.lists], read


def _numbers(array: Any) -> tuple[Any, ...]:
    items = array[:]
    return tuple(row[:] for row in items) if items and hasattr(items[0], "__len__") else tuple(items)


def _driven(obj: Any) -> dict[Any, set[str]]:
    """By struct, the settings that keyframes or drivers set."""
    found: dict[Any, set[str]] = {}
    for curve in [*keyed_curves(obj), *obj.animation_data.drivers] if obj.animation_data else ():
        holder, _, name = curve.data_path.rpartition(".")
        with suppress(ValueError):  # A curve may outlive what it animates.
            found.setdefault(obj.path_resolve(holder) if holder else obj, set()).add(name)
    return found
