"""Companions: the collision hulls, occluders and coarser levels of detail that belong to a prop."""

from collections.abc import Container
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array, Boxes, length, world_boxes
from ...core.spatial.tree import meeting_boxes
from ...core.things.engines import COMPANION_SIGN, engine_name
from .. import storage
from ..scene.family import Family, ancestors, placed_matrix
from ..scene.meshes import SURFACE_TYPES
from ..table import Table

MOST_NEAR = 256  # The search around one companion stops here, which keeps a heap of copies near linear.


class Candidate(NamedTuple):
    """A companion, and an object that it may belong to."""

    companion: Object
    other: Object
    is_outside: bool  # The companion's middle is outside the other's box.
    same_origin: bool
    distance: float  # Between their middles.


class Whereabouts(NamedTuple):
    """Where some objects are. All are (n, 3)."""

    origin: Array
    middle: Array  # Of the box.
    half: Array  # Of its extent.


def find_companions(family: Family) -> dict[Object, Object]:
    """For each companion, the object that it belongs to: the one in its place that it names, or else its parent."""
    said = {obj: obj[storage.THING] for obj in storage.having(family.objects, storage.THING)}
    by_user = [obj for obj, thing in said.items() if thing == "COMPANION"]
    by_name = []
    if COMPANION_SIGN.search("\n".join(bpy.data.objects.keys()).lower()):
        by_name = [obj for obj in family.objects if obj not in said and engine_name(obj.name).is_companion]
    if not by_user and not by_name:
        return {}

    # An empty that is named as a level of detail holds the meshes of that level.
    held = {child: obj for obj in by_name if obj.type == "EMPTY" for child in family.with_descendants([obj])[1:]}
    candidates = [obj for obj in by_user + by_name if obj not in held]
    never_owners = {*by_user, *held, *(obj for obj in by_name if engine_name(obj.name).is_proxy)}
    others = [obj for obj in family.objects if obj not in never_owners]

    found = _named_owners(family, candidates, others)
    for obj in candidates:
        name, parent = engine_name(obj.name), obj.parent
        may_be_its_parents = name.is_proxy or not name.model or obj in said
        if obj not in found and may_be_its_parents and parent is not None and parent.type in SURFACE_TYPES:
            found[obj] = parent
    # The user says that these belong to something, whatever their names.
    found |= _nearest_siblings(family, [obj for obj in by_user if obj not in found], others)
    found |= {child: obj for child, obj in held.items() if obj in found}
    return {obj: _last_owner(found, obj) for obj in found}


def loose_companions(companions: dict[Object, Object], roots: Container[Object]) -> dict[Object, Object]:
    """The companions that must be moved or copied along with some roots, since parenting does not see to that.

    Each comes with its root.
    """
    root_of = {}
    for obj, owner in companions.items():
        root = next((each for each in (owner, *ancestors(owner)) if each in roots), None)
        if root is not None and obj not in roots:
            root_of[obj] = root
    return {
        obj: root
        for obj, root in root_of.items()
        if not any(ancestor in roots or ancestor in root_of for ancestor in ancestors(obj))
    }


def _named_owners(family: Family, companions: list[Object], others: list[Object]) -> dict[Object, Object]:
    """The name picks the model. Where several copies of that are near, the place picks the copy."""
    name_of = {obj: engine_name(obj.name) for obj in companions + others}
    wanted = {model for obj in companions for model in name_of[obj].models_named}
    namesakes = [obj for obj in others if name_of[obj].model in wanted and _shows_something(family, obj)]
    choices: dict[Object, list[Candidate]] = {}
    for pair in _near_pairs(family, companions, namesakes):
        name, others_name = name_of[pair.companion], name_of[pair.other]
        is_coarser = name.level > others_name.level or not name.level or name.is_proxy
        if is_coarser and others_name.model in name.models_named and pair.companion not in ancestors(pair.other):
            choices.setdefault(pair.companion, []).append(pair)

    def doubts(pair: Candidate) -> tuple[float, ...]:
        """What speaks against an owner, the weightiest first."""
        obj, other = pair.companion, pair.other
        return (
            name_of[obj].models_named.index(name_of[other].model),
            other.type == "EMPTY",
            pair.is_outside,
            obj.parent not in (other, other.parent),
            not pair.same_origin,
            name_of[obj].copy != name_of[other].copy,
            pair.distance,
        )

    return {obj: min(pairs, key=doubts).other for obj, pairs in choices.items()}


def _shows_something(family: Family, obj: Object) -> bool:
    """Whether it is a mesh, or the root of a prop that is more than its companions."""
    if obj.type in SURFACE_TYPES or obj.instance_collection is not None:
        return True
    children = family.children.get(obj, ())
    return any(_shows_something(family, child) for child in children if not engine_name(child.name).is_companion)


def _nearest_siblings(family: Family, companions: list[Object], others: list[Object]) -> dict[Object, Object]:
    surfaces = [obj for obj in others if obj.type in SURFACE_TYPES] if companions else []
    farthest_first = sorted(_near_pairs(family, companions, surfaces), key=lambda pair: -pair.distance)
    return {pair.companion: pair.other for pair in farthest_first if pair.companion.parent == pair.other.parent}


def _last_owner(owner_of: dict[Object, Object], obj: Object) -> Object:
    """A hull may name a level of detail, which is a companion itself."""
    passed = set()
    while obj in owner_of and obj not in passed:
        passed.add(obj)
        obj = owner_of[obj]
    return obj


def _near_pairs(family: Family, companions: list[Object], others: list[Object]) -> list[Candidate]:
    """The pairs in which one reaches the other's middle. Levels of detail that are laid out side by side do not."""
    if not companions or not others:
        return []
    own, theirs = _places(family, companions), _places(family, others)
    radius, their_radius = length(own.half), length(theirs.half)
    first, second = meeting_boxes(_cubes(own.middle, radius), _cubes(theirs.middle, their_radius), MOST_NEAR)
    offset = own.middle[first] - theirs.middle[second]
    distance = length(offset)
    is_near = distance <= np.maximum(radius[first], their_radius[second])
    is_outside = (np.abs(offset) > theirs.half[second]).any(1)
    same_origin = (own.origin[first] == theirs.origin[second]).all(1)
    columns = (values[is_near].tolist() for values in (first, second, is_outside, same_origin, distance))
    return [Candidate(companions[row], others[other], *facts) for row, other, *facts in zip(*columns)]


def _cubes(middle: Array, radius: Array) -> Boxes:
    return middle - radius[:, None], middle + radius[:, None]


def _places(family: Family, objects: list[Object]) -> Whereabouts:
    """The box of an empty is around its descendants."""
    groups = [[obj] if obj.type in SURFACE_TYPES else family.with_descendants([obj]) for obj in objects]
    members = [obj for group in groups for obj in group]
    matrices = Table(members).matrices()
    for row, obj in enumerate(members):
        if not obj.visible_get():
            matrices[row] = placed_matrix(obj)
    bounds = np.array([(obj.bound_box[0][:], obj.bound_box[6][:]) for obj in members])
    low, high = np.nan_to_num(world_boxes(bounds, matrices[:, :3, :3], matrices[:, :3, 3]), posinf=0, neginf=0)
    starts = np.cumsum([0, *map(len, groups[:-1])])
    low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
    return Whereabouts(matrices[starts, :3, 3], (low + high) / 2, (high - low) / 2)
