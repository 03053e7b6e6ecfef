"""What game engines read in the names of objects when they import a level. All three ignore case.

Unreal takes `UCX_<mesh>` and `UCX_<mesh>_<anything>` for a collision hull of that mesh; so too UBX, UCP, USP and MCDCX.
Unity and Unreal group `<mesh>_LOD0`, `<mesh>_LOD1` and so on into levels of detail.
Godot reads a hint after `-` or `_` at the end of a name, where only numbers may follow, or after `$` anywhere.
"""

import re
from functools import lru_cache
from typing import NamedTuple

HULL_HINTS = {"colonly", "convcolonly"}
PROXY_HINTS = HULL_HINTS | {"occonly"}  # Godot makes a hull or an occluder of the mesh, and does not show it.
SHOWN_HINTS = {"col", "convcol", "occ", "rigid", "vehicle", "wheel"}
LEFT_OUT_HINT = "noimp"

_HINTS = "|".join(sorted({*PROXY_HINTS, *SHOWN_HINTS, LEFT_OUT_HINT}, key=len, reverse=True))
_GODOT = re.compile(rf"(?:\$|[-_](?=(?:{_HINTS})(?:[-_$](?:{_HINTS})|[\d\s._])*$))({_HINTS})", re.IGNORECASE)
_UNREAL = re.compile(r"^(?:UCX|UBX|UCP|USP|MCDCX)_", re.IGNORECASE)
_DETAIL = re.compile(r"(?:(?<![A-Za-z])(?i:lod)|(?<=[a-z])LOD)[-_ ]?(?:(\d+)|(?i:group))")
_COPY = re.compile(r"\.\d{3,}|\(\d+\)")  # As Blender and Unity number their copies.
_WORD = re.compile(r"[^\W\d_]+|\d+")

# Finds any lower-case name that may be a companion's. One search of all names spares most scenes a reading of each.
COMPANION_SIGN = re.compile(r"lod|colonly|occonly|(?:ucx|ubx|ucp|usp|mcdcx)_")


class EngineName(NamedTuple):
    plain: str  # The name without the engines' marks and its copy number.
    model: str  # The same in a form to compare: the meshes of one prop have it in common.
    copy: str  # Its copy number, if any.
    level: int  # Of detail. 0 is the finest.
    is_hull: bool
    is_proxy: bool  # A hull or an occluder: it stands in for a mesh, and is never shown.
    is_left_out: bool  # It is not imported, and neither are its children.
    models_named: tuple[str, ...]  # The models that it may be a companion of, the likeliest first.

    @property
    def is_unshown(self) -> bool:
        return self.is_proxy or self.is_left_out

    @property
    def is_companion(self) -> bool:
        return self.is_proxy or self.level > 0


@lru_cache(maxsize=65536)
def engine_name(name: str) -> EngineName:
    copy = "".join(_COPY.findall(name))
    name, unreal_prefixes = _UNREAL.subn("", _COPY.sub("", name))
    level = max((int(digits or 0) for digits in _DETAIL.findall(name)), default=0)
    name = _DETAIL.sub("", name)
    hints = {hint.lower() for hint in _GODOT.findall(name)}
    plain = _GODOT.sub("", name)

    is_hull = bool(unreal_prefixes or hints & HULL_HINTS)
    is_proxy = is_hull or bool(hints & PROXY_HINTS)
    model = _comparable(plain)
    named = [model]
    if unreal_prefixes and "_" in plain:  # What follows the last underscore may only tell the hulls of a mesh apart.
        named.append(_comparable(plain.rpartition("_")[0]))
    elif is_proxy:
        named.append(_comparable(plain.rstrip("0123456789")))
    return EngineName(plain, model, copy, level, is_hull, is_proxy, LEFT_OUT_HINT in hints, tuple(dict.fromkeys(named)))


def _comparable(name: str) -> str:
    return " ".join(_WORD.findall(name.casefold()))
