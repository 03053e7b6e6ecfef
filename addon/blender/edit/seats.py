"""The modifier that gives each instance of a scatter its own pose, and leaves the user's node tree alone."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array, length
from ...core.tolerances import noise
from .. import current
from ..table import read_array
from .nodes import Graph, own_modifier, set_modifier

SEATS, PROBE = "Ground Snap Instances", "Ground Snap Probe"
MATCH_SLACK = 16  # In steps of rounding noise: an instance this near its remembered pose is the same instance.
WITNESS = (0.61, 0.83, 1.0)  # With its origin, this point shows whether an instance was moved, turned or scaled.


class Instances(NamedTuple):
    """The top-level instances of an object, in its own space."""

    ids: Array  # (n,)
    scattered: Array  # (n, 4, 4) as the user's nodes leave them
    shown: Array  # (n, 4, 4) after our modifier


def instances_of(obj: Object) -> Instances:
    """Blender 4.2 shows them to no script, so a modifier turns them into vertices for a moment."""
    seats = own_modifier(obj, SEATS)
    corrected = seats is not None and seats.show_viewport
    try:
        set_modifier(obj, PROBE, _probe)
        ids, shown = _probed(obj)
        if corrected:
            seats.show_viewport = False
        return Instances(ids, _probed(obj)[1] if corrected else shown, shown)
    finally:
        if corrected:
            seats.show_viewport = True
        set_modifier(obj, PROBE, None)
        current.update()


def _probe(graph: Graph) -> Any:
    geometry = graph.geometry
    for name, kind, node in [("pose", "FLOAT4X4", "InstanceTransform"), ("number", "INT", "InputID")]:
        inputs = {"Geometry": geometry, "Name": name, "Value": graph.node(f"GeometryNode{node}")[0]}
        geometry = graph.node("GeometryNodeStoreNamedAttribute", inputs, data_type=kind, domain="INSTANCE")[0]
    geometry = graph.node("GeometryNodeSeparateComponents", {0: geometry})["Instances"]
    return graph.node(
        "GeometryNodePointsToVertices", {0: graph.node("GeometryNodeInstancesToPoints", {0: geometry})[0]}
    )[0]


def _probed(obj: Object) -> tuple[Array, Array]:
    current.update()
    item: Any
    for item in bpy.context.evaluated_depsgraph_get().object_instances:  # A curve's mesh is only listed here.
        if item.object.type == "MESH" and (item.parent or item.object).original == obj:
            data = item.object.to_mesh()
            try:
                if "pose" in data.attributes:
                    poses = read_array(data.attributes["pose"].data, "value", 16, np.float32).reshape(-1, 4, 4)
                    ids = read_array(data.attributes["number"].data, "value", 1, np.int32)[:, 0]
                    return ids, poses.transpose(0, 2, 1).astype(float)
            finally:
                item.object.to_mesh_clear()
    return np.empty(0, np.int32), np.empty((0, 4, 4))


def set_seats(obj: Object, scattered: Array, seated: Array) -> None:
    """From now on, instances that come with the poses `scattered` (n, 4, 4) get `seated`, and any others stay."""
    slack = MATCH_SLACK * noise(scattered[:, :3, 3], length(scattered[:, :3, :3], 1).max(1))

    def build(graph: Graph) -> Any:
        table = graph.helper(scattered[:, :3, 3], scattered=scattered, seated=seated, slack=slack)
        pose, position = graph.node("GeometryNodeInstanceTransform")[0], graph.node("GeometryNodeInputPosition")[0]

        def looked_up(name: str, kind: str, row: Any) -> Any:
            inputs = {"Geometry": table, "Value": graph.attribute(name, kind), "Index": row}
            return graph.node("GeometryNodeSampleIndex", inputs, data_type=kind)[0]

        def matches(row: Any) -> Any:
            both, errors = (pose, looked_up("scattered", "FLOAT4X4", row)), []
            for point in ((0, 0, 0), WITNESS):
                ends = [graph.node("FunctionNodeTransformPoint", {0: point, 1: each})[0] for each in both]
                errors.append(graph.vector_math("DISTANCE", *ends))
            return graph.math("LESS_THAN", graph.math("MAXIMUM", *errors), looked_up("slack", "FLOAT", row))

        # Once some are added or removed, the others have new indices but the same places.
        index = graph.node("GeometryNodeInputIndex")[0]
        nearest = graph.node("GeometryNodeSampleNearest", {"Geometry": table, "Sample Position": position})[0]
        row = graph.node("GeometryNodeSwitch", {0: matches(index), "False": nearest, "True": index}, input_type="INT")[
            0
        ]
        inputs = {0: graph.geometry, "Selection": matches(row), "Transform": looked_up("seated", "FLOAT4X4", row)}
        return graph.node("GeometryNodeSetInstanceTransform", inputs)[0]

    set_modifier(obj, SEATS, build)
