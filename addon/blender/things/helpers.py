"""What props pass through: helpers, such as a sky or a trigger, and water. A name needs its shape to agree."""

import re
from enum import StrEnum
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array, Boxes, length
from ...core.spatial.world import World
from ...core.things.engines import engine_name
from ...core.things.names import Word, kind_in_name, thing_in_name, unnumbered
from ...core.things.skies import skies
from .. import storage
from ..scene.family import Family
from ..scene.roles import is_collision_model
from ..scene.snapshot import Snapshot
from ..units import metres

WIDE_METRES = 15  # A narrower surface is only taken for terrain if it is the largest in its level.
VOLUME_TRIANGLES = 1000  # A trigger is a box, a sphere or a capsule, with no more triangles than these.
VOLUME_METRES = 0.5  # It is at least this long. A book or the trigger of a gun is not.
SKY_SHARE = 0.5  # A sky is at least this share of the size of the largest thing.
WALKABLE_METRES = 2  # Ground, and water that has a depth, are at least this wide.
WATER_SHARE = 0.1  # Water is lower than this share of its length, or of its width if it is narrow...
DEEP_SHARE = 0.5  # ...or than this share, if its name ends in a word for water.
WORDS = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+")


class Thing(StrEnum):
    """What an object is. The names are stored in .blend files."""

    GROUND = "GROUND"
    PROP = "PROP"
    COMPANION = "COMPANION"
    HELPER = "HELPER"
    WATER = "WATER"
    KEEP_CLEAR = "KEEP_CLEAR"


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


def zones_in(said: dict[Object, Said]) -> list[Object]:
    return [obj for obj, each in said.items() if each.thing is Thing.KEEP_CLEAR]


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


def guess_helpers(family: Family, snapshot: Snapshot) -> dict[Object, Said]:
    """The helpers and the water among the objects that the parts come from."""
    found = {}
    left_out = _left_out(family)
    for part, source in enumerate(snapshot.sources):
        said = _by_name(source, family, snapshot, part, source in left_out)
        if said is not None and not storage.is_known_prop(source):
            found[source] = said
    parts = np.flatnonzero(snapshot.counts & ~snapshot.broken)
    if found:
        parts = parts[[snapshot.sources[part] not in found for part in parts.tolist()]]
    for part in parts[skies(World(snapshot.forest, snapshot.parts(parts)), metres(WIDE_METRES))].tolist():
        found[snapshot.sources[part]] = Said(Thing.HELPER, "it encloses the whole level")
    return found


def _left_out(family: Family) -> set[Object]:
    """The descendants of what an engine does not import."""
    tops = [obj for obj in family.children if engine_name(unnumbered(obj.name)).is_left_out]
    return set(family.with_descendants(tops))


def _by_name(obj: Object, family: Family, snapshot: Snapshot, part: int, is_left_out: bool) -> Said | None:
    name = unnumbered(obj.name)
    word = thing_in_name(name)
    # A hull that is the parent of a mesh is the top of that prop.
    is_unshown = is_left_out or (engine_name(name).is_unshown and obj not in family.children)
    if is_unshown and not is_collision_model(obj):
        is_ground = word is not None and word.meaning == "GROUND" and _is_wide(snapshot.boxes, part)
        return None if is_ground else Said(Thing.HELPER, "its name tells a game not to show it")
    if word is not None and (thing := _agreed(word, name, snapshot, part)):
        return Said(thing, f"'{word.text}' is in its name")
    return None


def _agreed(word: Word, name: str, snapshot: Snapshot, part: int) -> Thing | None:
    """What a part is, if its shape agrees with a word in its name."""
    low, high = snapshot.boxes
    extent = high[part] - low[part]
    if word.meaning == "NAVIGATION":
        return Thing.HELPER
    if word.meaning == "VOLUME" and len(snapshot.meshes[snapshot.mesh[part]]) <= VOLUME_TRIANGLES:
        return Thing.HELPER if extent.max() >= metres(VOLUME_METRES) else None
    if word.meaning == "SKY" and _is_lofty(extent) and length(extent) >= SKY_SHARE * snapshot.largest_size:
        return Thing.HELPER
    if word.meaning == "WATER" and kind_in_name(name) is None:  # Not a "Sea Rock" or a tile.
        is_water = _is_shallow(name, snapshot.boxes, part) and _has_a_bed(snapshot.boxes, part)
        return Thing.WATER if is_water else None
    return None


def _is_lofty(extent: Array) -> bool:
    """A "Sky Island" is flat, and a dome is not."""
    return bool(extent[2] > extent[:2].max() / 4)


def _is_wide(boxes: Boxes, parts: Array | int) -> Array:
    low, high = boxes
    return (high[parts, :2] - low[parts, :2]).min(-1) >= metres(WALKABLE_METRES)


def _is_shallow(name: str, boxes: Boxes, part: int) -> bool:
    """Whether it is low enough for water. A "River" may be deep, but a "Sea Container" is no water."""
    low, high = boxes
    (width, long), depth = np.sort(high[part, :2] - low[part, :2]), high[part, 2] - low[part, 2]
    if not _is_wide(boxes, part):
        return bool(depth <= WATER_SHARE * width)
    last_word = thing_in_name(WORDS.findall(engine_name(name).plain)[-1])
    is_named_outright = last_word is not None and last_word.meaning == "WATER"
    return bool(depth <= (DEEP_SHARE if is_named_outright else WATER_SHARE) * long)


def _has_a_bed(boxes: Boxes, part: int) -> bool:
    """Whether anything reaches under it, or wide ground into it. If not, it is all the ground that there is."""
    low, high = boxes
    in_plan = (low[:, :2] < high[part, :2]).all(1) & (high[:, :2] > low[part, :2]).all(1)
    others = np.setdiff1d(np.flatnonzero(in_plan), [part])
    is_under = low[others, 2] < low[part, 2]
    is_bank = (low[others, 2] < high[part, 2]) & _is_wide(boxes, others)
    return bool((is_under | is_bank).any())
