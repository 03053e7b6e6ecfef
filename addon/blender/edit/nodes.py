"""Our own Geometry Nodes modifiers. Each reads a helper mesh, so a file looks the same without the add-on."""

from collections.abc import Callable, Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from .. import storage

ATTRIBUTES = {(): ("FLOAT", "value"), (3,): ("FLOAT_VECTOR", "vector"), (4, 4): ("FLOAT4X4", "value")}


class Graph:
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

    def helper(self, points: Array, quads: Array | None = None, **attributes: Array) -> Any:
        """The geometry of a new mesh with points (n, 3), in an object that is in no scene."""
        mesh: Any = bpy.data.meshes.new(self.tree.name)
        mesh.vertices.add(len(points))
        mesh.vertices.foreach_set("co", points.astype(np.float32).ravel())
        if quads is not None:
            mesh.loops.add(quads.size)
            mesh.loops.foreach_set("vertex_index", quads.astype(np.int32).ravel())
            mesh.polygons.add(len(quads))
            mesh.polygons.foreach_set("loop_start", np.arange(0, quads.size, 4, dtype=np.int32))
        for name, values in attributes.items():
            kind, field = ATTRIBUTES[values.shape[1:]]
            by_columns = values.swapaxes(-1, 1) if values.ndim > 1 else values
            mesh.attributes.new(name, kind, "POINT").data.foreach_set(field, by_columns.astype(np.float32).ravel())
        mesh.update(calc_edges=quads is not None)
        return self.node("GeometryNodeObjectInfo", {"Object": bpy.data.objects.new(self.tree.name, mesh)})["Geometry"]


def own_modifier(obj: Object, name: str) -> Any:
    modifiers: Any = obj.modifiers
    groups = ((each, getattr(each, "node_group", None)) for each in modifiers)
    return next((each for each, group in groups if group and group.get(storage.MODIFIER) == name), None)


def set_modifier(obj: Object, name: str, build: Callable[[Graph], Any] | None) -> None:
    """Replace our modifier of this name by one at the end of the stack whose output `build` gives; None removes it."""
    modifier, active = own_modifier(obj, name), obj.modifiers.active
    if modifier is not None:
        old, active = modifier.node_group, None if active == modifier else active
        obj.modifiers.remove(modifier)
        if not old.users:  # A copy of the object may still use it.
            helpers = [node.inputs["Object"].default_value for node in old.nodes if node.type == "OBJECT_INFO"]
            bpy.data.batch_remove([old, *(block for each in helpers if each for block in (each, each.data))])
    if build is not None:
        graph = Graph(name)
        graph.tree[storage.MODIFIER] = name
        graph.node("NodeGroupOutput", {0: build(graph)})
        made: Any = obj.modifiers.new(name, "NODES")
        made.node_group, made.show_expanded = graph.tree, False
    if active is not None:
        obj.modifiers.active = active
