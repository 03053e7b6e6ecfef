"""Building Geometry Nodes groups. Ours read helper meshes, so a file looks the same without the add-on."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array

ATTRIBUTES = {(): ("FLOAT", "value"), (3,): ("FLOAT_VECTOR", "vector"), (4, 4): ("FLOAT4X4", "value")}


class NodeBuilder:
    """A node group from geometry to geometry."""

    def __init__(self, name: str) -> None:
        groups: Any = bpy.data.node_groups
        self.tree = groups.new(name, "GeometryNodeTree")
        for way in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
        self.geometry = self.tree.nodes.new("NodeGroupInput").outputs[0]

    def node(self, kind: str, inputs: Mapping[Any, Any] | None = None, **settings: Any) -> Any:
        """Add a node. Each input is a socket to link or a value. Returns its outputs."""
        node = self.tree.nodes.new(kind)
        node.location = 200 * (len(self.tree.nodes) // 4), -250 * (len(self.tree.nodes) % 4)
        for name, value in settings.items():
            setattr(node, name, value)
        for key, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[key])
            else:
                node.inputs[key].default_value = value
        return node.outputs

    def math(self, operation: str, *values: Any) -> Any:
        return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation)[0]

    def vector_math(self, operation: str, *values: Any) -> Any:
        outputs = self.node("ShaderNodeVectorMath", dict(enumerate(values)), operation=operation)
        return outputs["Value" if operation in ("DOT_PRODUCT", "DISTANCE") else "Vector"]

    def attribute(self, name: str, kind: str) -> Any:
        return self.node("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)["Attribute"]

    def object_info(self, obj: Object | None) -> Any:
        return self.node("GeometryNodeObjectInfo", {"Object": obj})

    def finished(self, geometry: Any) -> Any:
        """The node group, with this socket as its output."""
        self.node("NodeGroupOutput", {0: geometry})
        return self.tree


def helper_mesh(name: str, points: Array, quads: Array | None = None, **attributes: Array) -> Object:
    """An object in no scene, with points (n, 3), quads (q, 4) and attributes (n, ...) for nodes to read."""
    mesh: Any = bpy.data.meshes.new(name)
    mesh.vertices.add(len(points))
    mesh.attributes["position"].data.foreach_set("vector", points.astype(np.float32).ravel())
    if quads is not None:
        mesh.loops.add(quads.size)
        mesh.attributes[".corner_vert"].data.foreach_set("value", quads.astype(np.int32).ravel())
        mesh.polygons.add(len(quads))
        mesh.polygons.foreach_set("loop_start", np.arange(0, quads.size, 4, dtype=np.int32))
    for attribute, values in attributes.items():
        kind, field = ATTRIBUTES[values.shape[1:]]
        by_columns = values.swapaxes(-1, 1) if values.ndim > 1 else values
        mesh.attributes.new(attribute, kind, "POINT").data.foreach_set(field, by_columns.astype(np.float32).ravel())
    mesh.update(calc_edges=quads is not None)
    return bpy.data.objects.new(name, mesh)
