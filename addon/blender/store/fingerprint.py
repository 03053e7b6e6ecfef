"""Digests of what a user can change on a model, a node group, an action or a curve. They outlast saving."""

import hashlib
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from bpy.types import ID, Object

from .. import storage
from ..scene.fcurves import all_curves
from ..table import read_array
from . import rna

# What placing an object writes on it. A rule, a kind or a flag is the user's.
BOOKKEEPING = {storage.MADE, storage.PLACED, storage.POSE, storage.ANCHOR, storage.ROW_PLACE, storage.ROW_POSE}
PANEL_STATE = {"active", "is_active", "show_expanded"}  # A mere click on a modifier or constraint changes these.
MATRIX_DIGITS = 4
VALUE_SOCKETS = {"VALUE", "INT", "VECTOR", "STRING", "OBJECT"}


def digest(content: Any) -> str:
    """Of numbers, text and bytes in nested lists."""
    return hashlib.blake2b(repr(content).encode(), digest_size=8).hexdigest()


def settings_known(objects: Iterable[Any]) -> str:
    """The names of the settings that this Blender gives their modifiers and constraints.

    A digest covers only those that were known when it was first taken, so a setting that a later one adds is no change.
    """
    kinds: set[Any] = {type(each) for obj in objects for each in (*obj.modifiers, *obj.constraints)}
    return " ".join(sorted({name for kind in kinds for name in _setting_names(kind)}))


def build_of(obj: Object, known: str) -> list[Any]:
    """What gives an object its look, apart from its data."""
    materials = [plain(slot.material) for slot in obj.material_slots if slot.link == "OBJECT"]
    modifiers = [(top_settings(each, known), _node_inputs(each)) for each in obj.modifiers]
    return [obj.type, plain(obj.instance_collection), materials, modifiers]


def rounded(matrix: Any) -> list[Any]:
    """Machines differ in the last digits of a matrix."""
    return (np.array(matrix, float).round(MATRIX_DIGITS) + 0.0).tolist()  # Adding zero takes the sign off -0.0.


def properties_of(holder: Any) -> list[tuple[str, Any]]:
    """Its custom properties and those that add-ons register. Blender 5 has an older file's among both."""
    found = {repr(item): item for group in rna.property_groups(holder) for item in properties_in(group)}
    return [found[text] for text in sorted(found)]


def properties_in(group: Any) -> list[tuple[str, Any]]:
    """Less the empty groups that add-ons leave when their panels are drawn."""
    found = [(key, plain(group[key])) for key in group.keys() if key not in BOOKKEEPING]  # noqa: SIM118
    return sorted((key, value) for key, value in found if value != [])


def of_node_group(group: Any) -> str:
    """Where the nodes lie in the editor does not count, nor do the switches that a later Blender turns into sockets."""
    nodes = [
        (node.name, node.label, node.mute, getattr(node, "operation", None), _socket_values(node))
        for node in group.nodes
    ]
    links = [(link.from_node.name, link.to_node.name, link.is_muted) for link in group.links]
    return digest([sorted(nodes), sorted(links), len(group.interface.items_tree), group.animation_data is None])


def of_keys(curve: Any) -> str:
    """Of an animation curve."""
    points = curve.keyframe_points
    places = [read_array(points, name, 2, np.float32).tobytes() for name in ("co", "handle_left", "handle_right")]
    shapes = [read_array(points, name, 1, np.int32).tobytes() for name in ("interpolation", "easing")]
    modifiers = [top_settings(each) for each in curve.modifiers]
    hashed = hashlib.blake2b(b"".join(places + shapes)).hexdigest()
    return digest([curve.data_path, curve.array_index, hashed, modifiers, curve.mute, curve.extrapolation])


def of_action(action: Any) -> str:
    curves = sorted(map(of_keys, all_curves(action)))
    markers = [(each.name, each.frame) for each in action.pose_markers]
    return digest([curves, markers, properties_in(action), action.use_frame_range, action.asset_data is None])


def of_path(curve: Object) -> str:
    """Of the course that a curve object takes through the world."""
    data: Any = curve.data
    content: list[Any] = [rounded(curve.matrix_world)]
    for spline in data.splines:
        content.append([spline.type, spline.use_cyclic_u, spline.use_endpoint_u, spline.use_bezier_u, spline.order_u])
        content.append(read_array(spline.points, "co", 4, np.float32).tobytes())
        for name in ("co", "handle_left", "handle_right"):
            content.append(read_array(spline.bezier_points, name, 3, np.float32).tobytes())
    return digest(content)


@cache
def _setting_names(kind: Any) -> list[str]:
    names = [each.identifier for each in kind.bl_rna.properties if not each.is_readonly]
    return sorted(name for name in names if name not in PANEL_STATE and not name.endswith("_panel"))


def top_settings(owner: Any, known: str | None = None) -> list[Any]:
    """Of a modifier or a constraint, without the structs that it holds."""
    kind: Any = type(owner)
    names = _setting_names(kind)
    if known is not None:
        names = sorted(set(known.split()).intersection(names))
    return [owner.type, *(plain(getattr(owner, name)) for name in names)]


def _node_inputs(modifier: Any) -> list[Any]:
    return [plain(socket.value) for socket in rna.node_sockets(modifier) if socket.is_input]


def _socket_values(node: Any) -> list[Any]:
    typed_in = [socket for socket in node.inputs if socket.enabled and not socket.is_linked]
    return [plain(socket.default_value) for socket in typed_in if socket.type in VALUE_SOCKETS]


def plain(value: Any) -> Any:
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
        return sorted((key, plain(each)) for key, each in value.items())
    return [plain(each) for each in value]
