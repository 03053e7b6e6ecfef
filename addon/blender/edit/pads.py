"""The modifier that levels a terrain. Its own vertices stay as they are, so sculpting goes on underneath.

Pads are kept in the space of an anchor, an empty that is parented to the terrain. So they move with the terrain, and
stay when its transform is applied, because Blender then keeps its children where they are.
"""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.arrays import Array, components
from ...core.tolerances import GroundSnapError
from ...core.tools.junctions import regrading
from ...core.tools.pads import Pad, cells_of, lattice, same_pads
from .. import current, storage
from ..table import read_array
from . import modifiers, pad_duplicates
from .modifiers import PADS
from .nodes import NodeBuilder, helper_mesh


class StoredPad(NamedTuple):
    owner: Object | None  # The building or curve.
    pad: Pad  # In world space.
    side: int  # 1 if it is on the top of the terrain; -1 if it is on the bottom, as the floor of a cave is.


Layout = dict[Object, list[StoredPad]]  # By terrain object.


def read_pads() -> Layout:
    """Those that are in force: not where the modifier was removed, applied, disabled or edited."""
    found: Layout = {}
    for tile in storage.having(current.scene().objects, storage.PADS):
        if (modifier := modifiers.own(tile, PADS)) is None:
            continue
        world = np.array(tile.matrix_world @ _anchoring(modifier.node_group))
        scale = abs(np.linalg.det(world[:2, :2])) ** 0.5 if _helpers(modifier.node_group)[1] else 1.0
        found[tile] = []
        records = storage.read(tile, storage.PADS)
        top = top_facing(tile) if any(side is None for *_, side in records) else 0
        for owner, stations, lengths, facing, side in records:
            pad = Pad(stations @ world[:3, :3].T + world[:3, 3], *np.multiply(lengths, scale))
            found[tile].append(StoredPad(owner, pad, side or facing * top))
    for duplicate, original in _duplicates(found).items():  # Its pads are its own, and belong to no building.
        owners = {each.owner for each in found[original]}
        found[duplicate] = [each._replace(owner=None) if each.owner in owners else each for each in found[duplicate]]
    return found


def top_facing(tile: Object) -> int:
    """1 if the faces on a terrain's top point up, or -1. Applying a mirror turns them over, so `_top_facing` asks anew.

    Each face votes with its area in plan, and the higher it is the more it counts.
    """
    mesh: Any = tile.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    world = np.array(tile.matrix_world)
    normals, centres = (read_array(mesh.polygons, name, 3, np.float32) for name in ("normal", "center"))
    areas, heights = read_array(mesh.polygons, "area", 1, np.float32)[:, 0], centres @ world[2, :3]
    upward = normals @ np.linalg.pinv(world[:3, :3])[:, 2]
    return -1 if (areas * upward) @ (heights - heights.min(initial=np.inf) + 1) < 0 else 1


def _top_facing(graph: NodeBuilder, upward: Any, height: Any) -> Any:
    """The same in nodes, as a number with that sign."""

    def over_faces(value: Any) -> Any:
        return graph.node("GeometryNodeAttributeStatistic", {0: graph.geometry, 2: value}, domain="FACE")

    weight = graph.math("ADD", graph.math("SUBTRACT", height, over_faces(height)["Min"]), 1)
    area_in_plan = graph.math("MULTIPLY", graph.node("GeometryNodeInputMeshFaceArea")[0], upward)
    return graph.math("SIGN", over_faces(graph.math("MULTIPLY", area_in_plan, weight))["Sum"])


def _helpers(group: Any) -> tuple[Any, Any]:
    """The lattice and the anchor. Format 2 has no anchor, and keeps pads in the terrain's own space."""
    helpers = [socket.default_value for socket in modifiers.object_sockets(group)] + [None, None]
    return helpers[0], helpers[1]


def _anchoring(group: Any) -> Matrix:
    """From the anchor's space to the terrain's."""
    field, anchor = _helpers(group)
    if anchor is None:
        return Matrix.Identity(4)
    return (anchor.matrix_parent_inverse if anchor.parent else field.matrix_basis.inverted_safe()) @ anchor.matrix_basis


def _duplicates(tiles: Iterable[Object]) -> dict[Object, Object]:
    """The original of each terrain that was duplicated with its modifier."""
    sharing: dict[tuple[Any, Any], list[Object]] = {}
    for tile in tiles:
        sharing.setdefault(_helpers(modifiers.own(tile, PADS).node_group), []).append(tile)
    found: dict[Object, Object] = {}
    for (_, anchor), same in sharing.items():
        original = anchor.parent if anchor and anchor.parent in same else min(same, key=lambda tile: tile.name)
        found |= {tile: original for tile in same if tile != original}
    return found


def write_pads(layout: Layout, changed: Iterable[Object]) -> None:
    """Rebuild the `changed` tiles, and those that share pads with them, so that they still meet.

    Do it within `rollback.restored_on_error`. A tile with no pads keeps an idle modifier until `tidy_pads`.
    """
    rebuilt = _shaped(layout, set(changed))
    if flat := [tile for tile in rebuilt if layout[tile] and not abs(tile.matrix_world.determinant()) > 0]:
        raise GroundSnapError(f"The terrain '{flat[0].name}' has zero scale, so it cannot hold a pad")
    for duplicate in _duplicates(tile for tile in storage.having(layout, storage.PADS) if modifiers.own(tile, PADS)):
        if duplicate not in rebuilt:  # Once the original has another modifier, nothing else would show what this is.
            records = [each.to_dict() for each in duplicate[storage.PADS]]
            disowned = [record for record, each in zip(records, layout[duplicate]) if each.owner is None]
            for record in disowned:
                record.pop("owner", None)
            storage.store(duplicate, storage.PADS, records)
    for tile, (pads, cells) in rebuilt.items():
        origin = np.array(tile.matrix_world.translation)
        graph = NodeBuilder(PADS)
        geometry = _levelling(graph, tile, pads, cells, layout[tile][0].side) if pads else graph.geometry
        modifiers.install(tile, PADS, graph.finished(geometry), modifiers.own(tile, PADS))
        storage.store(tile, storage.PADS, [_record(each, origin) for each in layout[tile]] or None)
    current.update()


def tidy_pads(layout: Layout, changed: Iterable[Object]) -> list[str]:
    """Remove the idle modifiers, and leave to the user those that they have disabled or edited. Returns notes."""
    tiles = list(changed)
    with modifiers.restored_on_error(tiles):
        for tile in tiles:
            if not layout[tile] and (idle := modifiers.own(tile, PADS)):
                tile.modifiers.remove(idle)
    current.update()
    pad_duplicates.watch_new_pads()
    return modifiers.release(tiles, PADS)


def junction_boxes(layout: Layout, changed: Iterable[Object]) -> list[tuple[Array, Array]]:
    """Rectangles (n, 2) in plan around where roads on those tiles leave their own grades to meet."""
    boxes = []
    for tile, (pads, _) in _shaped(layout, set(changed)).items():
        for stored, pad in zip(layout[tile], pads):
            is_moved = stored.pad.stations[:, 2] != pad.stations[:, 2]
            if is_moved.any():
                low, high = pad.boxes()
                stretches = is_moved[1:] | is_moved[:-1]
                boxes.append((low[stretches], high[stretches]))
    return boxes


def _shaped(layout: Layout, changed: set[Object]) -> dict[Object, tuple[list[Pad], list[float]]]:
    """For the `changed` tiles and those that share pads with them: the pads with their junctions, and their cells."""
    tiles = list(layout)
    shaped: dict[Object, tuple[list[Pad], list[float]]] = {tile: ([], []) for tile in tiles if tile in changed}
    stored = [each for own in layout.values() for each in own]
    if not stored:
        return shaped
    tile_of = np.repeat(np.arange(len(tiles)), [len(own) for own in layout.values()])
    owners = np.array([each.owner.session_uid if each.owner else 0 for each in stored])
    first = same_pads([each.pad for each in stored], owners)  # A pad that spans tiles is stored on each.
    landscape = components(len(tiles), tile_of, tile_of[first])
    for label in {landscape[number] for number, tile in enumerate(tiles) if tile in changed}:
        rows = np.flatnonzero(landscape[tile_of] == label).tolist()
        pads = {row: stored[row].pad for row in rows if first[row] == row}
        roads = {row: pad for row, pad in pads.items() if pad.is_road}
        for (row, road), rise in zip(roads.items(), regrading(list(roads.values()))):
            pads[row] = road._replace(stations=road.stations + rise[:, None] * (0, 0, 1))
        cells = dict(zip(pads, cells_of(list(pads.values()))))
        for row in rows:
            own_pads, own_cells = shaped.setdefault(tiles[tile_of[row]], ([], []))
            own_pads.append(pads[first[row]])
            own_cells.append(cells[first[row]])
    return shaped


def _record(stored: StoredPad, origin: Array) -> dict[str, Any]:
    owner, pad, side = stored
    stations = (pad.stations - origin).tolist()
    text = json.dumps({"format": storage.FORMAT, "stations": stations, "lengths": pad[1:], "side": side})
    return {"text": text, "owner": owner} if owner else {"text": text}


def _levelling(graph: NodeBuilder, tile: Object, pads: list[Pad], cells: list[float], side: int) -> Any:
    """The lattice lies at the anchor's height, and each vertex reads it with a vertical ray."""
    origin = np.array(tile.matrix_world.translation)
    points, quads, pull, to = lattice(pads, cells)
    values = np.column_stack([pull * (to - origin[2]), pull, 0 * pull])
    field = helper_mesh(PADS, np.column_stack([points - origin[:2], 0 * pull]), quads, pull=values)
    # It shows where this terrain is, so that a duplicate, which shares the nodes, has the pads in the same parts.
    field.matrix_basis = tile.matrix_world
    follower: Any = field.constraints.new("COPY_TRANSFORMS")
    follower.target = tile
    field_info, anchor_info = graph.object_info(field), graph.object_info(_anchor(tile))

    def inverse(matrix: Any) -> Any:
        return graph.node("FunctionNodeInvertMatrix", {0: matrix})[0]

    to_anchor = graph.node("FunctionNodeMatrixMultiply", {0: inverse(anchor_info[0]), 1: field_info[0]})[0]
    position = graph.node("GeometryNodeInputPosition")[0]
    position = graph.node("FunctionNodeTransformPoint", {0: position, 1: to_anchor})[0]
    up = graph.node("FunctionNodeTransformDirection", {0: (0, 0, 1), 1: inverse(to_anchor)})[0]
    ray = {
        "Target Geometry": field_info["Geometry"],
        "Attribute": graph.attribute("pull", "FLOAT_VECTOR"),
        "Source Position": graph.vector_math("MULTIPLY_ADD", position, (1, 1, 0), (0, 0, 1)),
        "Ray Direction": (0, 0, -1),
        "Ray Length": 2,
    }
    found = graph.node("GeometryNodeRaycast", ray, data_type="FLOAT_VECTOR")["Attribute"]
    pulled, share, _ = graph.node("ShaderNodeSeparateXYZ", {0: found})
    height = graph.node("ShaderNodeSeparateXYZ", {0: position})[2]
    rise = graph.math("SUBTRACT", pulled, graph.math("MULTIPLY", share, height))
    upward = graph.vector_math("DOT_PRODUCT", graph.node("GeometryNodeInputNormal")[0], up)
    like_the_top = graph.math("MULTIPLY", upward, _top_facing(graph, upward, height))
    is_floor = graph.math("GREATER_THAN" if side > 0 else "LESS_THAN", like_the_top, 0)
    offset = graph.vector_math("MULTIPLY", up, rise)
    return graph.node("GeometryNodeSetPosition", {"Geometry": graph.geometry, "Selection": is_floor, "Offset": offset})[
        0
    ]


def _anchor(tile: Object) -> Object:
    """An empty in no scene, at the terrain's origin and on the world's axes."""
    anchor = bpy.data.objects.new(PADS, None)
    anchor[storage.MODIFIER] = PADS
    anchor.parent = tile
    anchor.matrix_parent_inverse = Matrix(np.linalg.inv(np.array(tile.matrix_world, float)).tolist())
    anchor.location = tile.matrix_world.translation
    return anchor
