"""What props pass through: helpers, such as a sky or a trigger, and water. A name needs its shape to agree."""

from enum import StrEnum
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array, length
from ...core.spatial.world import World
from ...core.things.names import Word, kind_in_name, thing_in_name, unnumbered
from ...core.things.skies import skies
from .. import storage
from ..scene.family import Family
from ..scene.roles import is_collision_model
from ..scene.snapshot import Snapshot
from ..units import metres

WIDE_METRES = 15  # A narrower surface is only taken for terrain if it is the largest in its level.
VOLUME_TRIANGLES = 1000  # A trigger is a box, a sphere or a capsule, with no more triangles than these.
SKY_SHARE = 0.5  # A sky is at least this share of the size of the largest thing.
WATER_SHARE = 0.1  # Water is lower than this share of its width.


class Thing(StrEnum):
    """What an object is. The names are stored in .blend files."""

    GROUND = "GROUND"
    PROP = "PROP"
    COMPANION = "COMPANION"
    HELPER = "HELPER"
    WATER = "WATER"


class Said(NamedTuple):
    thing: Thing
    reason: str


def said_by_user(family: Family) -> dict[Object, Said]:
    """What the user has called objects. That covers their descendants too, unless it is a prop."""
    own = {obj: storage.read(obj, storage.THING, []) for obj in storage.having(family.objects, storage.THING)}
    found = {obj: Said(Thing(thing), "you said so") for obj, thing in own.items() if thing}
    todo = [obj for obj, said in found.items() if said.thing is not Thing.PROP]
    for parent in todo:
        for child in family.children.get(parent, ()):
            is_prop = found[parent].thing is Thing.GROUND and storage.is_known_prop(child)
            if child not in found and not is_prop:
                found[child] = Said(found[parent].thing, f"it is a child of '{parent.name}'")
                todo.append(child)
    return found


def never_ground(family: Family, but: object = None) -> dict[Object, Said]:
    """Objects that are flagged, are in a flagged collection, or are children of those. A named terrain is exempt."""
    flagged = storage.having(family.objects, storage.NEVER_GROUND)
    marked = [obj for obj in flagged if obj[storage.NEVER_GROUND] and obj != but]
    for collection in bpy.data.collections:
        if collection.get(storage.NEVER_GROUND) and collection != but:
            marked += collection.all_objects
    said = Said(Thing.HELPER, "it is marked Never Ground")
    return {obj: said for obj in family.with_descendants(marked) if obj != but}


def shown_as_wire(objects: list[Object]) -> dict[Object, Said]:
    said = Said(Thing.HELPER, "it is shown as wire")
    return {obj: said for obj in objects if obj.display_type in ("WIRE", "BOUNDS") and not is_collision_model(obj)}


def guess_helpers(snapshot: Snapshot) -> dict[Object, Said]:
    """The helpers and the water among the objects that the parts come from."""
    found = {}
    for part, source in enumerate(snapshot.sources):
        word = thing_in_name(unnumbered(source.name))
        if word is not None and (thing := _agreed(word, snapshot, part)) and not storage.is_known_prop(source):
            found[source] = Said(thing, f"'{word.text}' is in its name")
    parts = np.flatnonzero(snapshot.counts & ~snapshot.broken)
    if found:
        parts = parts[[snapshot.sources[part] not in found for part in parts.tolist()]]
    for part in parts[skies(World(snapshot.forest, snapshot.parts(parts)), metres(WIDE_METRES))].tolist():
        found[snapshot.sources[part]] = Said(Thing.HELPER, "it encloses the whole level")
    return found


def _agreed(word: Word, snapshot: Snapshot, part: int) -> Thing | None:
    """What a part is, if its shape agrees with a word in its name."""
    low, high = snapshot.boxes
    extent = high[part] - low[part]
    if word.meaning == "NAVIGATION":
        return Thing.HELPER
    if word.meaning == "VOLUME" and len(snapshot.meshes[snapshot.mesh[part]]) <= VOLUME_TRIANGLES:
        named = kind_in_name(unnumbered(snapshot.sources[part].name))
        return None if named and named.meaning == "PROP" and word.text.startswith("volume") else Thing.HELPER
    if word.meaning == "SKY" and _is_lofty(extent) and length(extent) >= SKY_SHARE * snapshot.largest_size:
        return Thing.HELPER
    if word.meaning == "WATER" and extent[2] <= WATER_SHARE * extent[:2].min():
        is_named_thing = kind_in_name(unnumbered(snapshot.sources[part].name)) is not None  # A "Sea Rock" or a tile.
        return Thing.WATER if not is_named_thing and _has_a_bed(low, high, part) else None
    return None


def _is_lofty(extent: Array) -> bool:
    """A "Sky Island" is flat, and a dome is not."""
    return bool(extent[2] > extent[:2].max() / 4)


def _has_a_bed(low: Array, high: Array, part: int) -> bool:
    """Whether anything reaches under its surface. If nothing does, it is all the ground that there is."""
    under = (low[:, 2] < high[part, 2]) & (low[:, :2] < high[part, :2]).all(1) & (high[:, :2] > low[part, :2]).all(1)
    under &= low[:, 2] < low[part, 2]
    return bool(under.any())
