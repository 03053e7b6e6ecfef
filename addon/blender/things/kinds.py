"""The kind of each prop: from the user, from names, or from its shape."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import TINY, rows_of
from ...core.spatial.bodies import Bodies
from ...core.things.kinds import UNKNOWN, Guess, as_posed, kind_by_shape
from ...core.things.names import PIECE, kind_in_name, unnumbered
from .. import storage
from ..scene.family import Family
from ..units import metres

MOST_NAMES = 12  # Of a prop's children. A big hierarchy is no one thing.
LOWEST_TREE_METRES = 1
WHOLES = (
    "TREE",
    "BUILDING",
    "VEHICLE",
    "RUBBLE",
    "FENCE",
    "POLE",
    "CHARACTER",
    "BOAT",
)  # A child's name can tell these.
MATERIALS = ("TREE", "VEHICLE", "CHARACTER")  # A material's name can tell these.


def named_kind(obj: Object, family: Family | None) -> Guess | None:
    """What the user said that it is, or else what its own name, its mesh's or its children's say."""
    if storage.has(obj, storage.KIND) and (chosen := storage.read(obj, storage.KIND, [])):
        return Guess(chosen, "you said so", named=True)
    if obj.type == "CAMERA":
        return _first_kind([obj]) or Guess("CAMERA", "it is a camera", named=True)
    if obj.type == "ARMATURE":
        return _first_kind([obj]) or Guess("CHARACTER", "it is an armature", named=True)
    if found := _first_kind([obj, obj.data, obj.instance_collection]):
        return found
    children = family.with_descendants([obj])[1:] if family else []
    if len(children) > MOST_NAMES:
        return None
    guesses = (guess for child in children if (guess := _first_kind([child])) and guess.kind != PIECE)
    found = next(guesses, None)
    return found if found and found.kind in WHOLES else None


def _first_kind(blocks: Iterable[Any]) -> Guess | None:
    for block in filter(None, blocks):
        if word := kind_in_name(unnumbered(block.name)):
            return Guess(word.meaning, f"'{word.text}' is in the name '{block.name}'", named=True)
    return None


def kinds_of(objects: list[Object], bodies: Bodies, family: Family) -> list[Guess]:
    """Own names come first, then those of collections, then the shape, and last the names of materials."""
    homes: dict[Object, Guess] = {}
    for collection in bpy.data.collections:
        if found := _first_kind([collection]):
            # A collection called "Table" holds its legs as well, so that does not say that each stands by itself.
            homes |= dict.fromkeys(collection.objects, found._replace(named=found.kind != "PROP"))

    @cache
    def by_names(obj: Object) -> Guess | None:
        return named_kind(obj, family) or homes.get(obj)

    @cache
    def by_shape(shape: int, small: bool, *extent: float) -> Guess:
        return kind_by_shape(bodies.shapes.meshes[shape], np.array(extent), small)

    @cache
    def by_materials(data: Any) -> Guess:
        found = _first_kind(getattr(data, "materials", ()))
        return found if found and found.kind in MATERIALS else UNKNOWN

    proportions = np.round(bodies.extent / np.maximum(bodies.size, TINY)[:, None], 2)
    low = (bodies.extent[:, 2] < metres(LOWEST_TREE_METRES)).tolist()
    guesses = []
    for obj, shape, small, extent in zip(objects, bodies.shape.tolist(), low, rows_of(proportions)):
        guess = by_names(obj)
        if guess is None or guess.kind == PIECE:
            guess = by_shape(shape, small, *extent)
        elif not storage.has(obj, storage.KIND):
            guess = as_posed(guess, extent)
        guesses.append(by_materials(obj.data) if guess is UNKNOWN else guess)
    return guesses
