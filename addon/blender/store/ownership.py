"""The one rule for what the add-on may replace or delete: only what it made and can show to be unchanged.

A tag shows neither, since duplicating copies it and editing leaves it. So `claim` stamps each thing with its name,
which a duplicate cannot have, and with a fingerprint. Whatever fails the test is released, and is then the user's.

To make things: link them, pose them, then `claim` them. To take them away: `release(remove(...))`, and show the notes.
To move them without losing them: do it within `moving`, as `Transforms` does.
"""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import bpy
from bpy.types import ID, Action, NodeTree, Object

from .. import storage
from ..report import some_names
from ..scene.family import Family
from ..storage import Stamp
from . import fingerprint, format_3
from .references import References, collections_of
from .settings import digest_of, names_in, settings_of

POSE_SLACK = 1e-6  # As a share of each number of a matrix, and of 1. Blender's own rounding is less.
TAGS = (storage.MADE, storage.MARKER, storage.MODIFIER, storage.ROW_PLACE, storage.ROW_POSE)


def claim(roots: Iterable[Object], family: Family, as_parts: bool = False) -> None:
    """Stamp objects that the add-on has made, with their descendants. They must be in their collections by now."""
    wholes = dict.fromkeys(roots)
    for obj in family.with_descendants(wholes):
        settings, children = settings_of(obj), len(family.children.get(obj, ()))
        known, is_part = names_in(settings), as_parts or obj not in wholes
        stamp = Stamp(obj.name, digest_of(settings, known), _pose(obj), children, obj.data, known, is_part, True)
        storage.store(obj, storage.MADE, stamp.stored)


def claim_data(block: NodeTree | Action) -> None:
    """The same for a node group or an action, which must have its last name by now."""
    storage.store(block, storage.MADE, Stamp(block.name, _digest(block)).stored)


def was_made(block: ID) -> bool:
    """Whether this is the very thing that was claimed, edited or not. A duplicate is not, nor a renamed one."""
    stamp = _stamp(block)
    return stamp is not None and stamp.name == block.name


def is_in_place(obj: Object) -> bool:
    """Whether this is the very object that was claimed, and is where the add-on left it."""
    stamp = _stamp(obj)
    return stamp is not None and stamp.name == obj.name and _is_in_place(obj, stamp)


def is_part(obj: Object) -> bool:
    """Whether it was made as a child in the copy of a model, changed since or not."""
    stamp = _stamp(obj)
    if stamp is None or obj.parent is None:
        return False
    return stamp.is_part if stamp.is_full else storage.has(obj.parent, storage.MADE)


def is_alike(block: NodeTree | Action) -> bool:
    """Whether it is as it was claimed but for its name, so a duplicate passes too. That is no licence to delete it."""
    stamp = _stamp(block)
    return stamp is not None and stamp.digest == _digest(block)


def is_ours(root: Object, family: Family) -> bool:
    """Whether an object and all its descendants are as they were claimed, with none added or taken away."""
    return all(is_unchanged(obj, family) for obj in family.with_descendants([root]))


def is_unchanged(obj: Object, family: Family) -> bool:
    """The same for one object. Its children are only counted."""
    stamp = _stamp(obj)
    if stamp is None or not obj.is_editable or not _is_in_place(obj, stamp):
        return False
    if (obj.name, obj.data, len(family.children.get(obj, ()))) != (stamp.name, stamp.data, stamp.children):
        return False
    if not stamp.is_full:
        return format_3.is_as_stamped(obj, stamp, family)
    return stamp.digest == digest_of(settings_of(obj), stamp.known)


def remove(roots: list[Object], family: Family) -> list[Object]:
    """Delete those that are `removable`, with their descendants. Returns the others, which are left as they are."""
    doomed = removable(roots, family)
    kept = [root for root in roots if root not in doomed]
    if doomed:  # Even an empty removal makes Blender work out the whole scene's dependencies again.
        bpy.data.batch_remove(family.with_descendants(doomed))
    return kept


def removable(roots: list[Object], family: Family) -> set[Object]:
    """Those that are ours, are in one collection, and that nothing else depends on, as a constraint does."""
    ours = {root: family.with_descendants([root]) for root in roots if is_ours(root, family)}
    among = {obj for parts in ours.values() for obj in parts}
    if not among:
        return set()
    references, homes = References(list(among)), collections_of(among)
    used = {obj for obj in among if len(homes[obj]) > 1 or not among.issuperset(references.dependants(obj))}
    return {root for root, parts in ours.items() if used.isdisjoint(parts)}


def release(blocks: list[Any]) -> list[str]:
    """Make things the user's for good. Returns the notes that say so."""
    for block in blocks:
        for tag in TAGS:
            storage.store(block, tag, None)
    return [f"Changed or copied by hand, so kept as yours: {some_names(blocks)}"] if blocks else []


@contextmanager
def moving(objects: Iterable[Object]) -> Iterator[None]:
    """Their moves in this block are the add-on's own, and do not make them the user's."""
    stamps = {obj: _stamp(obj) for obj in storage.having(objects, storage.MADE)}
    in_place = {obj: stamp for obj, stamp in stamps.items() if stamp and _is_in_place(obj, stamp)}
    try:
        yield
    finally:
        storage.store_each(
            storage.MADE, ((obj, stamp._replace(pose=_pose(obj)).stored) for obj, stamp in in_place.items())
        )


def moved_by_hand(objects: Iterable[Object]) -> None:
    """The add-on wrote their poses, but the user chose them."""
    for obj in objects:
        if stamp := _stamp(obj):
            storage.store(obj, storage.MADE, stamp._replace(pose=()).stored)


def unnumbered(block: ID) -> str:
    """Its name without the number that Blender adds. Things from before there were stamps are told by their names."""
    return re.sub(r"\.\d+$", "", block.name)


def _stamp(block: ID) -> Stamp | None:
    return storage.read(block, storage.MADE, [])


def _digest(block: ID) -> str:
    return fingerprint.of_action(block) if isinstance(block, Action) else fingerprint.of_node_group(block)


def _pose(obj: Any) -> tuple[float, ...]:
    """Relative to its parent, so that moving a terrain with all that is parented to it changes nothing."""
    first, second, third, _ = obj.matrix_basis
    return first[:] + second[:] + third[:]


def _is_in_place(obj: Object, stamp: Stamp) -> bool:
    pose = _pose(obj)
    if pose == stamp.pose:
        return True
    is_near = partial(math.isclose, rel_tol=POSE_SLACK, abs_tol=POSE_SLACK)
    return len(pose) == len(stamp.pose) and all(map(is_near, pose, stamp.pose))
