"""A prop that is swapped out: which objects go with it, and what its successor takes over."""

from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....core.arrays import Array
from ....core.things.engines import engine_name
from ....core.things.names import kind_in_name, thing_in_name, unnumbered
from ... import storage
from ...edit.freedom import is_linked
from ...scene.family import Family
from ...scene.fcurves import is_transform_curve, keyed_curves
from ...scene.meshes import SURFACE_TYPES
from ...scene.roles import WHEEL_NAME
from ...store.references import References
from ...things.helpers import shown_as_wire

ON_TOP_SHARE = 0.1  # Of a child's height: how near its bottom is to its parent's top if it stands there.
LOAD_SHARE = 0.5  # Of its parent's width.
OWN_PREFIX = "groundsnap_"  # Of the custom properties that describe the old shape, or its past.


def parts_and_lodgers(root: Object, family: Family) -> tuple[list[Object], list[Object]]:
    """The objects that make up a prop, and its lodgers: the children of those that are things of their own."""
    parts, lodgers = [root], list[Object]()
    for part in parts:
        children = family.children.get(part, [])
        body = _body(part, family) if children else part
        for child in children:
            (lodgers if _is_lodger(child, part, body, family) else parts).append(child)
    return parts, lodgers


def _body(part: Object, family: Family) -> Object:
    """What stands for a part in a comparison: itself, or for an empty the largest shape under it."""
    if _has_shape(part):
        return part
    shapes = [obj for obj in family.with_descendants([part]) if _has_shape(obj) and not _is_helper(obj)]
    return max(shapes, key=lambda obj: obj.dimensions.length, default=part)


def _is_lodger(child: Object, parent: Object, body: Object, family: Family) -> bool:
    """A light, a socket, a trigger, or a mug that is parented to a table is no part of it."""
    if storage.is_known_prop(child) or storage.has(child, storage.KIND) or _is_helper(child):
        return True
    if child.get(storage.THING) in ("PROP", "GROUND") or not _holds_a_shape(child, family):
        return True
    names = unnumbered(parent.name), unnumbered(body.name)
    if child.name.startswith(names) or engine_name(child.name).is_companion or body in family.with_descendants([child]):
        return False
    kind = kind_in_name(unnumbered(child.name))
    is_loose = kind is not None and kind.meaning in ("PROP", "CHARACTER") and not WHEEL_NAME.search(child.name)
    return (is_loose and kind not in map(kind_in_name, names)) or _stands_on(child, body)


def _is_helper(obj: Object) -> bool:
    if storage.has(obj, storage.THING):
        return obj[storage.THING] in ("HELPER", "WATER")
    if engine_name(obj.name).is_companion:
        return False
    word = thing_in_name(unnumbered(obj.name))
    return bool(shown_as_wire([obj])) or (word is not None and word.meaning in ("VOLUME", "NAVIGATION"))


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


def _holds_a_shape(obj: Object, family: Family) -> bool:
    return any(map(_has_shape, family.with_descendants([obj])))


def may_be_seated(lodger: Object, family: Family) -> bool:
    """The others, such as lights, only change their parent."""
    return storage.is_known_prop(lodger) or _holds_a_shape(lodger, family)


def why_it_stays(parts: list[Object], lodgers: list[Object], family: Family, references: References) -> str | None:
    """What depends on the root can be handed over, but not another object that needs a part."""
    if linked := [obj for obj in parts + lodgers if is_linked(obj) or obj.override_library]:
        return "it is linked from a library" if linked[0] == parts[0] else f"its child '{linked[0].name}' is linked"
    for lodger in lodgers:
        if may_be_seated(lodger, family) and _has_animated_pose(lodger):
            return f"its child '{lodger.name}' is moved by keyframes or drivers, so it cannot land on a new prop"
    for part in parts[1:]:
        if others := [user for user in references.dependants(part) if user not in parts and user not in lodgers]:
            return f"'{others[0].name}' depends on its part '{part.name}'"
    return None


def _has_animated_pose(obj: Object) -> bool:
    animation = obj.animation_data
    return animation is not None and any(map(is_transform_curve, [*animation.drivers, *keyed_curves(obj)]))


def has_behaviour(obj: Object) -> bool:
    """Whether it has keyframes, drivers, constraints or a rigid body. A successor has its model's instead."""
    animation = obj.animation_data
    is_animated = animation is not None and (animation.action or animation.drivers or animation.nla_tracks)
    return bool(is_animated or obj.constraints or obj.rigid_body)


def take_out(child: Any, undo: ExitStack) -> None:
    """Clear an object's parent, and leave it where it is."""
    undo.callback(setattr, child, "matrix_parent_inverse", child.matrix_parent_inverse.copy())
    for name in ("parent_bone", "parent_type", "parent"):  # They are put back in the opposite order.
        undo.callback(setattr, child, name, getattr(child, name))
    unconstrained = _frame(child) @ child.matrix_basis
    child.parent = None
    child.matrix_basis = unconstrained


def put_under(child: Object, parent: Object) -> None:
    """Change an object's parent, and neither its place nor its own channels. The scene must be up to date."""
    frame = _frame(child)
    child.parent = parent
    child.parent_type = "OBJECT"
    child.matrix_parent_inverse = parent.matrix_world.inverted_safe() @ frame


def put_beside(new: Object, old: Object) -> None:
    """Give an object with no parent that of another, which may be a bone or some vertices, and leave it where it is."""
    new.parent = old.parent
    new.parent_type, new.parent_bone, new.parent_vertices = old.parent_type, old.parent_bone, old.parent_vertices
    new.matrix_parent_inverse = old.matrix_parent_inverse @ _frame(old).inverted_safe()


def _frame(obj: Object) -> Matrix:
    """The space that an object's location, rotation and scale are in."""
    if obj.parent is None:
        return Matrix.Identity(4)
    if obj.parent_type == "OBJECT":  # This holds under constraints too, and for a hidden object, which is not updated.
        return obj.parent.matrix_world @ obj.matrix_parent_inverse
    return obj.matrix_world @ obj.matrix_basis.inverted_safe()


def copy_properties(old: Any, new: Any) -> None:
    for key, value in old.items():
        if not key.startswith(OWN_PREFIX):
            storage.store(new, key, value)
            if isinstance(value, int | float | str) or hasattr(value, "typecode"):  # Only these have limits and tips.
                new.id_properties_ui(key).update_from(old.id_properties_ui(key))
