"""The modifier that gives each instance of a scatter its own pose, and leaves the user's node tree alone."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array, length
from ...core.tolerances import noise
from .. import current
from ..table import read_array
from . import modifiers
from .modifiers import SEATS
from .nodes import NodeBuilder, helper_mesh

PROBE = "Ground Snap Probe"
MATCH_SLACK = 16  # In steps of rounding noise: an instance this near its remembered pose is the same instance.
WITNESS = (0.61, 0.83, 1.0)  # With its origin, this point shows whether an instance was moved, turned or scaled.


class Instances(NamedTuple):
    """The top-level instances of an object, in its own space."""

    ids: Array  # (n,)
    scattered: Array  # (n, 4, 4) as the user's nodes leave them
    shown: Array  # (n, 4, 4) after our modifier
    modifier: Any  # Ours, if new seats can take its place in the stack.


def instances_of(objects: list[Object]) -> dict[Object, Instances]:
    """Blender 4.2 shows them to no script, so a modifier turns them into vertices for a moment."""
    if not objects:
        return {}
    seats = {obj: modifier for obj in objects if (modifier := modifiers.own(obj, SEATS))}
    later = [each for obj, modifier in seats.items() for each in modifiers.after(obj, modifier)]
    with ExitStack() as undo:
        undo.callback(current.update)
        graph = NodeBuilder(PROBE)
        undo.callback(bpy.data.node_groups.remove, graph.tree)
        probe = graph.finished(_probe(graph))
        for obj in objects:
            undo.callback(obj.modifiers.remove, modifiers.add(obj, PROBE, probe))
        shown = _probed(objects)
        with _disabled(later):
            seated = _probed(objects) if later else shown
        # Seats cannot say where an instance ends if a later modifier moves it, so new ones go after that.
        replaceable = {
            obj: modifier for obj, modifier in seats.items() if np.array_equal(seated[obj][1], shown[obj][1])
        }
        with _disabled([*replaceable.values()]):
            scattered = _probed(objects) if replaceable else shown
    return {obj: Instances(shown[obj][0], scattered[obj][1], shown[obj][1], replaceable.get(obj)) for obj in objects}


@contextmanager
def _disabled(enabled: list[Any]) -> Iterator[None]:
    try:
        for modifier in enabled:
            modifier.show_viewport = False
        yield
    finally:
        for modifier in enabled:
            modifier.show_viewport = True


def _probe(graph: NodeBuilder) -> Any:
    geometry = graph.geometry
    for name, kind, node in [("pose", "FLOAT4X4", "InstanceTransform"), ("number", "INT", "InputID")]:
        inputs = {"Geometry": geometry, "Name": name, "Value": graph.node(f"GeometryNode{node}")[0]}
        geometry = graph.node("GeometryNodeStoreNamedAttribute", inputs, data_type=kind, domain="INSTANCE")[0]
    geometry = graph.node("GeometryNodeSeparateComponents", {0: geometry})["Instances"]
    return graph.node(
        "GeometryNodePointsToVertices", {0: graph.node("GeometryNodeInstancesToPoints", {0: geometry})[0]}
    )[0]


def _probed(objects: list[Object]) -> dict[Object, tuple[Array, Array]]:
    """The ids (n,) and poses (n, 4, 4) that the probe shows on each."""
    current.update()
    found = dict.fromkeys(objects, (np.empty(0, np.int32), np.empty((0, 4, 4))))
    item: Any
    for item in bpy.context.evaluated_depsgraph_get().object_instances:  # A curve's mesh is only listed here.
        if item.object.type != "MESH" or (owner := (item.parent or item.object).original) not in found:
            continue
        data = item.object.to_mesh()
        try:
            if "pose" in data.attributes and not len(found[owner][0]):
                poses = read_array(data.attributes["pose"].data, "value", 16, np.float32).reshape(-1, 4, 4)
                ids = read_array(data.attributes["number"].data, "value", 1, np.int32)[:, 0]
                found[owner] = ids, poses.transpose(0, 2, 1).astype(float)
        finally:
            item.object.to_mesh_clear()
    return found


def set_seats(seats: dict[Object, tuple[Instances, Array]]) -> None:
    """From now on, instances that come as they were scattered get these poses (n, 4, 4), and any others stay."""
    if not seats:
        return
    with modifiers.restored_on_error(seats):
        template = _seating()  # Copying is far faster than building, where Blender updates the file for each link.
        for obj, (instances, seated) in seats.items():
            scattered = instances.scattered
            slack = MATCH_SLACK * noise(scattered[:, :3, 3], length(scattered[:, :3, :3], 1).max(1))
            group = template if obj == next(reversed(seats)) else template.copy()
            table = helper_mesh(SEATS, scattered[:, :3, 3], scattered=scattered, seated=seated, slack=slack)
            modifiers.object_sockets(group)[0].default_value = table
            modifiers.install(obj, SEATS, group, instances.modifier)
    modifiers.release(list(seats), SEATS)


def _seating() -> Any:
    """The node group, which has yet to be given its table."""
    graph = NodeBuilder(SEATS)
    table = graph.object_info(None)["Geometry"]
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
    choices = {0: matches(index), "False": nearest, "True": index}
    row = graph.node("GeometryNodeSwitch", choices, input_type="INT")[0]
    inputs = {0: graph.geometry, "Selection": matches(row), "Transform": looked_up("seated", "FLOAT4X4", row)}
    return graph.finished(graph.node("GeometryNodeSetInstanceTransform", inputs)[0])
