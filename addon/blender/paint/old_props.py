"""A prop that is swapped out: which objects go with it, and what its successor takes over."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ...core.level.names import is_companion_name, kind_in_name, unnumbered
from .. import storage
from ..edit.freedom import is_linked
from ..family import Family
from ..meshes import SURFACE_TYPES
from ..ownership import LISTS
from ..roles import WHEEL_NAME

ON_TOP_SHARE = 0.1  # Of a child's height: how near its bottom is to its parent's top if it stands there.
LOAD_SHARE = 0.5  # Of its parent's width.
OWN_PREFIX = "groundsnap_"  # Of the custom properties that describe the old shape, or its past.


def parts_and_lodgers(root: Object, family: Family) -> tuple[list[Object], list[Object]]:
    """The objects that make up a prop, and the children of those that are things of their own."""
    parts, lodgers = [root], list[Object]()
    for part in parts:
        for child in family.children.get(part, ()):
            (lodgers if _is_lodger(child, part, family) else parts).append(child)
    return parts, lodgers


def _is_lodger(child: Object, parent: Object, family: Family) -> bool:
    """Nothing is deleted on a guess, so a light, a socket, or a mug that is parented to a table is no part of it."""
    if storage.is_known_prop(child) or storage.has(child, storage.KIND) or child.get(storage.THING) == "PROP":
        return True
    if not any(map(_has_shape, family.with_descendants([child]))):
        return True
    own, its_parent_s = (kind_in_name(unnumbered(obj.name)) for obj in (child, parent))
    is_loose = own is not None and own.meaning in ("PROP", "CHARACTER") and not WHEEL_NAME.search(child.name)
    if not _has_shape(parent) or child.name.startswith(unnumbered(parent.name)) or is_companion_name(child.name):
        return False
    return (is_loose and own != its_parent_s) or _stands_on(child, parent)


def _stands_on(child: Object, parent: Object) -> bool:
    """Whether it is on top of its parent and far narrower, which a lid or a crown is not."""
    (low, high), (under_low, under_high) = _box(child), _box(parent)
    is_on_top = abs(low[2] - under_high[2]) <= ON_TOP_SHARE * (high - low)[2]
    return bool(is_on_top and ((high - low) < LOAD_SHARE * (under_high - under_low))[:2].all())


def _box(obj: Object) -> tuple[Array, Array]:
    matrix = np.array(obj.matrix_world)
    corners = np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]
    return corners.min(0), corners.max(0)


def _has_shape(obj: Object) -> bool:
    return obj.type in SURFACE_TYPES or obj.instance_collection is not None


def why_it_stays(parts: list[Object], lodgers: list[Object], users: dict[Object, list[Any]]) -> str | None:
    """`users` are those of `dependants`. What depends on the root can be handed over, but not what needs a part."""
    if linked := [obj for obj in parts + lodgers if is_linked(obj) or obj.override_library]:
        return "it is linked from a library" if linked[0] == parts[0] else f"its child '{linked[0].name}' is linked"
    for part in parts[1:]:
        if others := [user for user in users[part] if user not in parts and user not in lodgers]:
            return f"'{others[0].name}' depends on its part '{part.name}'"
    return None


def dependants(objects: list[Object]) -> dict[Object, list[Any]]:
    """For each object, all that refers to it and is more than a list of objects."""
    found: Any = bpy.data.user_map(subset=objects)
    return {obj: [user for user in found[obj] if not isinstance(user, LISTS)] for obj in objects}


def take_out(child: Any, undo: ExitStack) -> None:
    """Clear an object's parent, and leave it where it is."""
    undo.callback(setattr, child, "matrix_parent_inverse", child.matrix_parent_inverse.copy())
    for name in ("parent_bone", "parent_type", "parent"):  # They are put back in the opposite order.
        undo.callback(setattr, child, name, getattr(child, name))
    world = child.matrix_world.copy()
    child.parent = None
    child.matrix_world = world


def put_under(child: Object, parent: Object) -> None:
    """Give an object with no parent one, and leave it where it is. The scene must be up to date."""
    child.parent = parent
    child.parent_type = "OBJECT"
    child.matrix_parent_inverse = parent.matrix_world.inverted_safe()


def put_beside(new: Object, old: Object) -> None:
    """The same with the parent of another object, which may be a bone or some vertices."""
    frame = old.matrix_world @ (old.matrix_parent_inverse @ old.matrix_basis).inverted_safe()
    if old.parent is not None and old.parent_type == "OBJECT":
        frame = old.parent.matrix_world  # This holds under constraints too.
    new.parent = old.parent
    new.parent_type, new.parent_bone, new.parent_vertices = old.parent_type, old.parent_bone, old.parent_vertices
    new.matrix_parent_inverse = frame.inverted_safe()


def copy_properties(old: Any, new: Any) -> None:
    for key, value in old.items():
        if not key.startswith(OWN_PREFIX):
            storage.store(new, key, value)
            if isinstance(value, int | float | str) or hasattr(value, "typecode"):  # Only these have limits and tips.
                new.id_properties_ui(key).update_from(old.id_properties_ui(key))
