"""Digests of what a user can change on an object, a node group or an animation curve. They outlast saving."""

import hashlib
from operator import attrgetter
from typing import Any

import numpy as np
from bpy.types import ID, Object

from . import storage
from .edit.curves import active_curves
from .table import read_array

# What placing an object writes on it. A rule, a kind or a flag is the user's.
BOOKKEEPING = {storage.MADE, storage.PLACED, storage.POSE, storage.ANCHOR, storage.ROW_PLACE, storage.ROW_POSE}
PANEL_STATE = {"active", "is_active", "show_expanded"}  # A mere click on a modifier or constraint changes these.
_object_settings = attrgetter(
    "display_type",
    "empty_display_size",
    "empty_display_type",
    "hide_render",
    "instance_type",
    "parent_bone",
    "pass_index",
    "show_name",
    "visible_camera",
    "visible_shadow",
)


def digest(content: Any) -> str:
    """Of numbers, text and bytes in nested lists."""
    return hashlib.blake2b(repr(content).encode(), digest_size=8).hexdigest()


def build_of(obj: Object) -> list[Any]:
    """What gives an object its look, apart from its data."""
    materials = [_plain(slot.material) for slot in obj.material_slots if slot.link == "OBJECT"]
    modifiers = [(_settings(each), _node_inputs(each)) for each in obj.modifiers]
    return [obj.type, _plain(obj.instance_collection), materials, modifiers]


def properties_of(obj: Object) -> list[tuple[str, Any]]:
    """Its custom properties, less the empty groups that add-ons leave when their panels are drawn."""
    found = [(key, _plain(value)) for key, value in obj.items() if key not in BOOKKEEPING]
    return sorted((key, value) for key, value in found if value != [])


def of_object(obj: Any) -> str:
    """Of all but its name, data, pose and children."""
    content = [
        build_of(obj),
        properties_of(obj),
        [_settings(each) for each in obj.constraints],
        _animation(obj.animation_data),
        _object_settings(obj),
        obj.color[:],
        obj.lock_location[:] + obj.lock_rotation[:] + obj.lock_scale[:],
        [each is None for each in (obj.parent, obj.rigid_body, obj.asset_data)],
    ]
    return digest(content)


def of_node_group(group: Any) -> str:
    """Where the nodes lie in the editor does not count."""
    nodes = [
        (node.name, node.label, node.mute, getattr(node, "operation", None), _socket_values(node))
        for node in group.nodes
    ]
    links = [
        (link.from_node.name, link.from_socket.identifier, link.to_node.name, link.to_socket.identifier)
        for link in group.links
    ]
    return digest([sorted(nodes), sorted(links), len(group.interface.items_tree)])


def of_keys(curve: Any) -> str:
    """Of an animation curve."""
    points = curve.keyframe_points
    places = read_array(points, "co", 2, np.float32)
    interpolations = read_array(points, "interpolation", 1, np.int32)
    return digest([places.tobytes(), interpolations.tobytes(), len(curve.modifiers), curve.mute, curve.extrapolation])


def of_path(curve: Object) -> str:
    """Of the course that a curve object takes through the world."""
    data: Any = curve.data
    content: list[Any] = [np.array(curve.matrix_world).tobytes()]
    for spline in data.splines:
        content.append([spline.type, spline.use_cyclic_u, spline.use_endpoint_u, spline.use_bezier_u, spline.order_u])
        content.append(read_array(spline.points, "co", 4, np.float32).tobytes())
        for name in ("co", "handle_left", "handle_right"):
            content.append(read_array(spline.bezier_points, name, 3, np.float32).tobytes())
    return digest(content)


def _animation(data: Any) -> list[Any]:
    if data is None or not (data.action or data.drivers or data.nla_tracks):
        return []
    return [[of_keys(curve) for curve in active_curves(data)], len(data.drivers), len(data.nla_tracks)]


def _settings(owner: Any) -> list[Any]:
    """Those that differ from their defaults, so that a setting which a later Blender adds is no change."""
    found = [owner.type]
    for setting in owner.bl_rna.properties:
        if setting.is_readonly or setting.identifier in PANEL_STATE:
            continue
        default = setting.default_array if getattr(setting, "is_array", False) else getattr(setting, "default", None)
        value = _plain(getattr(owner, setting.identifier))
        if value != _plain(default):
            found.append((setting.identifier, value))
    return found


def _node_inputs(modifier: Any) -> list[Any]:
    if modifier.type != "NODES":
        return []
    if not hasattr(modifier, "properties"):  # Earlier Blenders keep them as custom properties.
        return _plain(dict(modifier.items()))
    inputs = getattr(modifier.properties, "inputs", None)
    names = inputs.bl_rna.properties.keys() if inputs else []
    return [_plain(getattr(getattr(inputs, name), "value", None)) for name in names]


def _socket_values(node: Any) -> list[Any]:
    return [_plain(getattr(socket, "default_value", None)) for socket in node.inputs if socket.enabled]


def _plain(value: Any) -> Any:
    """A Blender value as numbers, text and lists."""
    if value is None or isinstance(value, str | bytes | int | float):
        return value
    if isinstance(value, ID):
        return value.name
    if isinstance(value, set):
        return sorted(value)
    if hasattr(value, "bl_rna"):
        return type(value).__name__
    if hasattr(value, "keys"):
        return sorted((key, _plain(each)) for key, each in value.items())
    return [_plain(each) for each in value]
