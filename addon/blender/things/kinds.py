"""The kind of each prop: from the user, from names, or from its shape."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import TINY, rows_of
from ...core.spatial.bodies import Bodies
from ...core.things.kinds import OTHER_ROWS, UNKNOWN, Guess, Nature, as_posed, has_deck, kind_by_shape, nature_of
from ...core.things.names import ends_in_a_part, kind_in_name, unnumbered
from ...core.tolerances import WALKABLE_METRES
from .. import storage
from ..scene.family import Family
from ..units import metres

MOST_NAMES = 12  # Of a prop's children. A big hierarchy is no one thing.
LOW_METRES = 1  # A lower plant is soft, and a lower thing on a stem is no tree.
# The name of one child among several can tell these kinds, and the name of a material those.
KINDS_OF_WHOLES = ("TREE", "BUILDING", "VEHICLE", "RUBBLE", "FENCE", "POLE", "CHARACTER", "BOAT")
KINDS_OF_MATERIALS = ("TREE", "VEHICLE", "CHARACTER")


class Naming(NamedTuple):
    """What a name or the user says of a prop."""

    kind: str | None  # None leaves that to its shape.
    reason: str
    nature: Nature


def named_kind(obj: Object, family: Family | None) -> Naming | None:
    """What the user said that it is, or else what its own name, its mesh's or its children's say."""
    if storage.has(obj, storage.KIND) and (chosen := storage.read(obj, storage.KIND, [])):
        return Naming(chosen, "you said so", nature_of(chosen))
    if obj.type == "CAMERA":
        return _first_naming([obj]) or Naming("CAMERA", "it is a camera", Nature.WHOLE)
    if obj.type == "ARMATURE":
        return _first_naming([obj]) or Naming("CHARACTER", "it is an armature", Nature.FREE_STANDING)
    if found := _first_naming([obj, obj.data, obj.instance_collection]):
        return found
    children = family.with_descendants([obj])[1:] if family else []
    if len(children) > MOST_NAMES:
        return None
    meshes = [child for child in children if child.type == "MESH"]
    if obj.data is None and len(meshes) == 1 and (found := _first_naming([meshes[0], meshes[0].data])):
        return found  # An importer has put an empty over the one mesh.
    namings = (naming for child in children if (naming := _first_naming([child])) and naming.kind)
    found = next(namings, None)
    return found if found and found.kind in KINDS_OF_WHOLES else None


def _first_naming(blocks: Iterable[Any]) -> Naming | None:
    for block in filter(None, blocks):
        if word := kind_in_name(unnumbered(block.name)):
            kind, nature = OTHER_ROWS.get(word.meaning, (word.meaning, nature_of(word.meaning)))
            if nature >= Nature.FREE_STANDING and ends_in_a_part(block.name, word):
                nature = Nature.WHOLE  # A "Table Top" is seated as a table is, but stands on its legs.
            return Naming(kind, f"'{word.text}' is in the name '{block.name}'", nature)
    return None


def kinds_of(objects: list[Object], bodies: Bodies, family: Family) -> list[Guess]:
    """Own names come first, then those of collections, then the shape, and last the names of materials."""
    homes: dict[Object, Naming] = {}
    for collection in bpy.data.collections:
        if found := _first_naming([collection]):
            # A collection called "Table" holds its legs as well, so it does not say how each is held.
            homes |= dict.fromkeys(collection.objects, found._replace(nature=Nature.UNTOLD))

    @cache
    def by_names(obj: Object) -> Naming:
        return named_kind(obj, family) or homes.get(obj) or Naming(None, "", Nature.UNTOLD)

    @cache
    def by_shape(shape: int, is_low: bool, *extent: float) -> Guess:
        return kind_by_shape(bodies.shapes.meshes[shape], np.array(extent), is_low)

    @cache
    def by_materials(data: Any) -> Guess:
        found = _first_naming(getattr(data, "materials", ()))
        return Guess(found.kind, found.reason) if found and found.kind in KINDS_OF_MATERIALS else UNKNOWN

    def guess_of(obj: Object, shape: int, is_low: bool, is_wide: bool, extent: tuple[float, ...]) -> Guess:
        kind, reason, nature = by_names(obj)
        if kind is not None and storage.has(obj, storage.KIND):
            return Guess(kind, reason, nature)
        if kind is not None:
            guess = as_posed(Guess(kind, reason, nature), extent)
        else:
            guess = by_shape(shape, is_low, *extent)
            if guess is UNKNOWN and nature is Nature.UNTOLD:
                guess = by_materials(obj.data)
            guess = guess._replace(nature=nature)
        if guess.kind == "TREE" and is_wide and has_deck(bodies.shapes.meshes[shape]):
            return Guess("PROP", "it has a top to walk on")
        if kind == guess.kind == "TREE" and is_low and nature is Nature.FREE_STANDING:
            return guess._replace(nature=Nature.SOFT)
        return guess

    width, _, height = bodies.extent.T
    low = (height < metres(LOW_METRES)).tolist()
    wide = (width >= np.maximum(height, metres(WALKABLE_METRES))).tolist()
    proportions = np.round(bodies.extent / np.maximum(bodies.size, TINY)[:, None], 2)
    return list(map(guess_of, objects, bodies.shape.tolist(), low, wide, rows_of(proportions)))
