"""What the last Mark Collisions found. It is stored on the scene, so that undo and saving keep it with its markers."""

import json
from typing import NamedTuple

from bpy.types import Scene

from .. import storage

KEY = "groundsnap_marked"


class Pair(NamedTuple):
    """Two objects that collide, as a list shows them."""

    a: str
    b: str
    text: str  # The depth, or how one is in the other.
    centre: tuple[float, ...]  # Of the place where they meet.
    size: float  # Of that place.


class Marked(NamedTuple):
    summary: str
    pairs: list[Pair]
    props: list[str]  # The names of the objects that were asked for.
    with_unselected: bool
    checksums: dict[str, int]  # By name, of the surface of each object that was compared.


def read(scene: Scene) -> Marked | None:
    """One that cannot be read is as good as none: marking again makes it anew."""
    try:
        content = json.loads(scene[KEY])
        if content.pop("format") > storage.FORMAT:
            return None
        return Marked(**content | {"pairs": [Pair(*pair) for pair in content["pairs"]]})
    except (ValueError, TypeError, LookupError, AttributeError):
        return None


def write(scene: Scene, marked: Marked | None) -> None:
    storage.store(scene, KEY, marked and json.dumps({"format": storage.FORMAT, **marked._asdict()}))
