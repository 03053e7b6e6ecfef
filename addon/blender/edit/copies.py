"""Linked copies of props, with their children."""

from typing import Any

from bpy.types import Collection, Object

from .. import current
from ..scene.family import Family
from ..scene.fcurves import active_curves, is_transform_curve
from ..store import rna


def linked_copies(
    family: Family, roots: list[Object], home: Collection | None = None, ledger: list[Object] | None = None
) -> dict[Object, Object]:
    """The copy of each root and descendant. They go into `home`, or else into the originals' collections.

    Each is added to `ledger` as soon as it exists, for a caller that takes them back after an interruption.
    """
    copies = shown_copies(family, roots, home, ledger)
    for obj, made in copies.items():
        if obj.parent in copies and obj.hide_get():
            made.hide_set(True)
    return copies


def shown_copies(
    family: Family, roots: list[Object], home: Collection | None, ledger: list[Object] | None
) -> dict[Object, Object]:
    """The same with every eye open. To ask after one once an object was linked makes Blender list all of them anew."""
    copies: dict[Object, Any] = {}
    for obj in family.with_descendants(roots):
        copies[obj] = obj.copy()
        if ledger is not None:
            ledger.append(copies[obj])
    scene = current.scene().collection
    for collection in [home] if home else [scene, *scene.children_recursive]:
        members = copies if home else [obj for obj in collection.objects if obj in copies]
        for obj in members if collection.library is None else ():
            collection.objects.link(copies[obj])
    for obj, made in copies.items():
        _point_at_copies(made, copies)
        if obj in roots and made.animation_data and any(map(is_transform_curve, active_curves(made.animation_data))):
            made.animation_data.action = None  # The shared keys would pull it onto the original.
    return copies


def _point_at_copies(made: Object, copies: dict[Object, Object]) -> None:
    if made.parent in copies:
        inverse = made.matrix_parent_inverse.copy()
        settings = made.parent_type, made.parent_bone
        made.parent = copies[made.parent]
        (made.parent_type, made.parent_bone), made.matrix_parent_inverse = settings, inverse
    if len(copies) > 1:  # Blender itself sees to an object that points at itself.
        for target, point_at in rna.pointers_of(made):
            if target in copies:
                point_at(copies[target])


def collections_shown_by(objects: list[Object]) -> set[Collection]:
    """Those that the objects are instances of, at any depth. Blender lets no copy of them into one of these."""
    found: set[Collection] = set()
    waiting = list(objects)
    for obj in waiting:
        if (collection := obj.instance_collection) is not None and collection not in found:
            found |= {collection, *collection.children_recursive}
            waiting += collection.all_objects
    return found
