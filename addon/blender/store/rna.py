"""All that Blender shows of an object, found by asking Blender, so that nothing is missed for not being on a list."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from operator import setitem
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, Object

Path = tuple[str | int, ...]  # From an object, such as ("modifiers", 0, "width").

# What is not the object's own: Blender works it out, keeps it for itself, or keeps it with the object's data.
NOT_OWN = {
    "Object": {
        *("collision", "dimensions", "material_slots", "matrix_basis", "matrix_local", "matrix_world"),
        *("is_runtime_data", "library_weak_reference", "preview", "tag", "use_extra_user"),
        *("use_mesh_mirror_x", "use_mesh_mirror_y", "use_mesh_mirror_z", "vertex_groups"),
    },
    "PoseBone": {"bone", "child", "matrix", "matrix_basis", "parent"},
    "ParticleSystem": {"child_particles", "particles"},
    "PointCache": {"point_caches"},
    "MotionPath": {"points"},
    "NodesModifier": {"node_warnings", "panels", "properties"},
    "AnimData": {"action_suitable_slots"},
}
CLICKED = ("active", "is_active", "select", "show_expanded", "open_")  # Names that start so change at a mere click.
TELLING = {"type", "is_baked", "is_bound", "is_edited"}  # These cannot be written, and yet tell of a user's work.


class Layout(NamedTuple):
    """The names of a struct's properties."""

    values: tuple[str, ...]
    arrays: tuple[str, ...]
    pointers: tuple[str, ...]  # To data-blocks.
    members: tuple[str, ...]  # Other structs.
    lists: tuple[str, ...]  # Of other structs.


@cache
def layout_of(kind: Any) -> Layout:
    """What add-ons register is left to `property_groups`."""
    names: dict[str, list[str]] = {field: [] for field in Layout._fields}
    left_out = {"rna_type", *NOT_OWN.get(kind.bl_rna.identifier, ())}
    for each in kind.bl_rna.properties:
        name = each.identifier
        if each.is_runtime or name in left_out or name.startswith(CLICKED):
            continue
        if each.type == "COLLECTION":
            names["lists"].append(name)
        elif each.type == "POINTER" and not _is_data_block(each.fixed_type):
            names["members"].append(name)
        elif each.is_readonly and name not in TELLING:
            continue
        elif each.type == "POINTER":
            names["pointers"].append(name)
        else:
            names["arrays" if getattr(each, "is_array", False) else "values"].append(name)
    return Layout(*map(tuple, names.values()))


def _is_data_block(kind: Any) -> bool:
    return kind is not None and (kind.identifier == "ID" or _is_data_block(kind.base))


def structs_of(obj: Object) -> list[tuple[Path, Any]]:
    """The object and all that it holds: modifiers, constraints, posed bones, drivers, physics and so on."""
    found: list[tuple[Path, Any]] = [((), obj)]
    seen = set()  # A modifier and its object may hold the same struct.
    for path, struct in found:
        layout = layout_of(struct.__class__)
        held = [((*path, name), member) for name in layout.members if (member := getattr(struct, name)) is not None]
        for name in layout.lists:
            held += [((*path, name, index), each) for index, each in enumerate(getattr(struct, name))]
        for place, each in held:
            if each.id_data == obj and (key := (type(each), each.as_pointer())) not in seen and not _is_idle(each):
                seen.add(key)
                found.append((place, each))
    return found


def _is_idle(struct: Any) -> bool:
    """Blender makes these in passing, and leaves them behind."""
    if isinstance(struct, bpy.types.AnimData):
        return not (struct.action or struct.drivers or struct.nla_tracks)
    return isinstance(struct, bpy.types.FieldSettings) and struct.type == "NONE"


def property_groups(holder: Any, create: bool = False) -> list[Any]:
    """Where its custom properties are, and the values of those that add-ons register, even while these are disabled.

    Blender 5 keeps the two apart. With `create`, any holder gives as many groups as any other.
    """
    if bpy.app.version < (5, 0):
        return [holder]
    registered = holder.bl_system_properties_get(do_create=create)
    return [holder] if registered is None else [holder, registered]


class NodeSocket(NamedTuple):
    """What a Geometry Nodes modifier has for one input or output of its group."""

    identifier: str
    is_input: bool
    value: Any
    attribute: str | None  # The name of the one that is read in place of the value, or is written.


def node_sockets(modifier: Any) -> Iterator[NodeSocket]:
    if modifier.type != "NODES" or modifier.node_group is None:
        return
    for item in modifier.node_group.interface.items_tree:
        if item.item_type != "SOCKET":
            continue
        name, is_input = item.identifier, item.in_out == "INPUT"
        if hasattr(modifier, "properties"):
            socket = getattr(modifier.properties.inputs if is_input else modifier.properties.outputs, name, None)
            value, attribute = getattr(socket, "value", None), getattr(socket, "attribute_name", "")
            is_switched = getattr(socket, "type", None) == "ATTRIBUTE"
        else:  # Earlier Blenders keep them as custom properties.
            value, attribute = modifier.get(name), modifier.get(f"{name}_attribute_name", "")
            is_switched = modifier.get(f"{name}_use_attribute")
        yield NodeSocket(name, is_input, value, attribute if is_switched or not is_input else None)


def pointers_of(obj: Any) -> list[tuple[Any, Callable[[Object], None]]]:
    """Each data-block that an object points at, but for its parent, with what makes it point at another."""
    found: list[tuple[Any, Callable[[Object], None]]] = []
    for path, struct in structs_of(obj):
        names = [name for name in layout_of(struct.__class__).pointers if (*path, name) != ("parent",)]
        found += [(getattr(struct, name), partial(setattr, struct, name)) for name in names]
        for group in property_groups(struct) if has_properties(struct) else ():
            found += [(target, partial(setitem, holder, key)) for holder, key, target in pointers_in(group)]
    for modifier in obj.modifiers:
        for name, _, target, _ in node_sockets(modifier):
            if isinstance(target, ID) and hasattr(modifier, "properties"):
                found.append((target, partial(setattr, getattr(modifier.properties.inputs, name), "value")))
            elif isinstance(target, ID):
                found.append((target, partial(setitem, modifier, name)))
    return found


def has_properties(struct: Any) -> bool:
    return isinstance(struct, ID | bpy.types.PoseBone)


def pointers_in(group: Any) -> Iterator[tuple[Any, str, Object]]:
    """The objects in a group of properties at any depth, each with the group and the key that it is under."""
    for key, value in group.items():
        if isinstance(value, Object):
            yield group, key, value
        for inner in value if isinstance(value, list) else [value]:
            if hasattr(inner, "to_dict"):
                yield from pointers_in(inner)
