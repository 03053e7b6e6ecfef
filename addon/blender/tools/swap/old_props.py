"""A prop that is swapped out: whether it can go, and how its children change their parent."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from bpy.types import Object
from mathutils import Matrix

from ... import storage
from ...edit.freedom import is_linked
from ...scene.family import Family
from ...scene.fcurves import is_transform_curve, keyed_curves
from ...store.references import References
from .parts import has_shape


@dataclass(eq=False)
class Swap:
    old: Object
    parts: list[Object]  # All that is deleted, with the old root first.
    lodgers: list[Object]  # The children that stay.
    model: int
    new: list[Object] = field(default_factory=list)  # The roots of the copy, with its leader first.
    shears: dict[Object, Matrix] = field(default_factory=dict)  # From `take_out`, for each lodger that is out.


def holds_a_shape(obj: Object, family: Family) -> bool:
    return any(map(has_shape, family.with_descendants([obj])))


def may_be_seated(lodger: Object, family: Family) -> bool:
    """The others, such as lights and hidden things, only change their parent."""
    return lodger.visible_get() and (storage.is_known_prop(lodger) or holds_a_shape(lodger, family))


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


def take_out(child: Any, undo: ExitStack) -> Matrix:
    """Clear an object's parent, and leave it where it is.

    Returns the shear that a stretched parent gave it, in its own space. Its channels cannot hold that.
    """
    _keep_parent(child, undo)
    unconstrained = _frame(child) @ child.matrix_basis
    child.parent = None
    child.matrix_basis = unconstrained
    return child.matrix_basis.inverted_safe() @ unconstrained


def put_under(child: Object, parent: Object, undo: ExitStack, shear: Matrix | None = None) -> None:
    """Change an object's parent, and neither its place nor its own channels. The scene must be up to date."""
    _keep_parent(child, undo)
    frame = _frame(child)
    if shear is not None:
        frame = child.matrix_basis @ shear @ child.matrix_basis.inverted_safe()
    child.parent = parent
    child.parent_type = "OBJECT"
    child.matrix_parent_inverse = parent.matrix_world.inverted_safe() @ frame


def put_beside(new: Object, old: Object) -> None:
    """Give an object with no parent that of another, which may be a bone or some vertices, and leave it where it is."""
    new.parent = old.parent
    new.parent_type, new.parent_bone, new.parent_vertices = old.parent_type, old.parent_bone, old.parent_vertices
    new.matrix_parent_inverse = old.matrix_parent_inverse @ _frame(old).inverted_safe()


def _keep_parent(child: Object, undo: ExitStack) -> None:
    undo.callback(setattr, child, "matrix_parent_inverse", child.matrix_parent_inverse.copy())
    for name in ("parent_bone", "parent_type", "parent"):  # They are put back in the opposite order.
        undo.callback(setattr, child, name, getattr(child, name))


def _frame(obj: Object) -> Matrix:
    """The space that an object's location, rotation and scale are in."""
    if obj.parent is None:
        return Matrix.Identity(4)
    if obj.parent_type == "OBJECT":  # This holds under constraints too, and for a hidden object, which is not updated.
        return obj.parent.matrix_world @ obj.matrix_parent_inverse
    return obj.matrix_world @ obj.matrix_basis.inverted_safe()
