"""The modifier that levels a terrain. Its own vertices stay as they are, so sculpting goes on underneath."""

import json
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ...core.level.pads import Pad, lattice
from ...core.tolerances import GroundSnapError
from .. import current, storage
from .nodes import Graph, set_modifier

PADS = "Ground Snap Pads"


class StoredPad(NamedTuple):
    owner: Object | None  # The building or curve.
    pad: Pad  # In world space.
    facing: int  # 1 if the terrain's faces point up, or -1.


Layout = dict[Object, list[StoredPad]]  # By terrain object.


def read_pads() -> Layout:
    found = {}
    for obj in current.scene().objects:
        if storage.has(obj, storage.PADS):
            world = np.array(obj.matrix_world)
            found[obj] = [
                StoredPad(owner, Pad(stations @ world[:3, :3].T + world[:3, 3], *lengths), facing)
                for owner, stations, lengths, facing in storage.read(obj, storage.PADS)
            ]
    return found


def write_pads(layout: Layout) -> None:
    """All share one lattice, so that tiles still meet. Pads are kept in the terrain's space, and move with it."""
    cell = min((each.pad.cell for own in layout.values() for each in own), default=0)
    fields = {obj: lattice([each.pad for each in own], cell) for obj, own in layout.items() if own}
    if flat := [obj for obj in fields if not abs(obj.matrix_world.determinant()) > 0]:
        raise GroundSnapError(f"The terrain '{flat[0].name}' has zero scale, so it cannot hold a pad")
    for obj, own in layout.items():
        inverse, records = np.linalg.inv(np.array(obj.matrix_world, float)) if own else np.eye(4), []
        for owner, pad, facing in own:
            stations = pad.stations @ inverse[:3, :3].T + inverse[:3, 3]
            text = {"format": storage.FORMAT, "stations": stations.tolist(), "lengths": pad[1:], "facing": facing}
            records.append({"text": json.dumps(text)} | ({"owner": owner} if owner else {}))
        storage.store(obj, storage.PADS, records or None)
        set_modifier(obj, PADS, partial(_levelling, inverse, own[0].facing, *fields[obj]) if own else None)
    current.update()


def _levelling(inverse: Array, facing: int, points: Array, quads: Array, pull: Array, to: Array, graph: Graph) -> Any:
    """The lattice lies at height zero, and each vertex reads it with a vertical ray."""
    up, world = inverse[:3, 2], np.linalg.inv(inverse)
    values = np.column_stack([pull * to, pull, 0 * pull])
    field = graph.helper(points @ inverse[:3, :2].T + inverse[:3, 3], quads, pull=values)
    position, normal = graph.node("GeometryNodeInputPosition")[0], graph.node("GeometryNodeInputNormal")[0]
    height = graph.math("ADD", graph.vector_math("DOT_PRODUCT", position, world[2, :3]), world[2, 3])
    ray = {
        "Target Geometry": field,
        "Attribute": graph.attribute("pull", "FLOAT_VECTOR"),
        "Source Position": graph.vector_math("MULTIPLY_ADD", -up, graph.math("SUBTRACT", height, 1), position),
        "Ray Direction": -up,
        "Ray Length": 2 * np.linalg.norm(up),
    }
    found = graph.node("GeometryNodeRaycast", ray, data_type="FLOAT_VECTOR")["Attribute"]
    pulled, share, _ = graph.node("ShaderNodeSeparateXYZ", {0: found})
    rise = graph.math("SUBTRACT", pulled, graph.math("MULTIPLY", share, height))
    on_top = graph.math("GREATER_THAN", graph.vector_math("DOT_PRODUCT", normal, facing * up), 0)
    offset = graph.vector_math("MULTIPLY", up, rise)
    return graph.node("GeometryNodeSetPosition", {"Geometry": graph.geometry, "Selection": on_top, "Offset": offset})[0]
