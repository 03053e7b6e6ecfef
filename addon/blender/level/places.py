"""Reading the places that are kept clear: zones, doorways, roads and water."""

from functools import cache

import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array
from ...core.level.places import ClearPlaces
from ...core.mesh.mesh import Mesh
from ...core.spatial.world import Parts
from ...core.things.clearances import BOX, doorway_of, lie_as_roads, road_along, zone_from
from ...core.things.names import place_in_name, unnumbered
from .. import storage
from ..edit.pads import read_pads
from ..report import some_names
from ..scene.family import ancestors
from ..scene.snapshot import Snapshot
from ..units import metres
from .scope import Scope

HEADROOM_METRES = 100  # A zone that is only an outline reaches this far over and under all that is in the level.

Found = tuple[Object, Mesh, int]  # A zone or a door, its place in world space, and the prop that it is a part of.


def read_places(scope: Scope) -> tuple[ClearPlaces, list[Object]]:
    """The places, and the zone or the door that each numbered one comes from."""
    doors, roads = _named_parts(scope)
    zones = _zones(scope)
    found = zones + _doorways(scope, doors)
    places = ClearPlaces(
        meshes=[mesh for _, mesh, _ in found],
        is_zone=np.arange(len(found)) < len(zones),
        owner=np.array([prop for _, _, prop in found], int),
        roads=_roads(scope, roads),
        water=scope.snapshot.parts(scope.water),
    )
    return places, [obj for obj, _, _ in found]


def _named_parts(scope: Scope) -> tuple[Array, Array]:
    """The parts (k,) that are named as doors, and those that are named as roads."""
    snapshot, has_parents = scope.snapshot, bool(scope.things.family.children)

    @cache
    def said_of(obj: Object) -> str | None:
        """An importer often gives the name to an empty, and calls the meshes under it anything."""
        parent = obj.parent if has_parents else None
        own = place_in_name(unnumbered(obj.name))
        return own or (said_of(parent) if parent is not None and parent.type == "EMPTY" else None)

    said = [place_in_name(unnumbered(obj.name)) for obj in snapshot.sources]
    if has_parents or snapshot.sources != snapshot.owners:
        said = [said_of(source) or said_of(owner) for source, owner in zip(snapshot.sources, snapshot.owners)]
    if not any(said):
        return NO_INDICES, NO_INDICES
    seen = snapshot.counts & ~snapshot.broken & ~scope.things.parts_of({*scope.unseen, *scope.things.helpers})
    meanings = np.array([each or "" for each in said])
    return np.flatnonzero(seen & (meanings == "DOOR")), np.flatnonzero(seen & (meanings == "ROAD"))


def _in_world(snapshot: Snapshot, part: int) -> Mesh:
    return snapshot.meshes[snapshot.mesh[part]].without_loose_points().copies(snapshot.matrices[[part]])


def _doorways(scope: Scope, doors: Array) -> list[Found]:
    snapshot, found = scope.snapshot, []

    @cache
    def about_its_origin(mesh: int, linear: tuple[float, ...]) -> Mesh | None:
        """Most doors are copies that face one of a few ways."""
        door = snapshot.meshes[mesh].without_loose_points()
        return doorway_of(Mesh(np.reshape(linear, (3, 3)) @ door.points, door.faces), metres(1))

    for part in doors.tolist():
        matrix = snapshot.matrices[part]
        if (doorway := about_its_origin(snapshot.mesh[part], tuple(matrix[:3, :3].flat))) is not None:
            found.append((snapshot.owners[part], doorway.moved(matrix[:3, 3]), int(scope.prop_of_part[part])))
    return found


def _zones(scope: Scope) -> list[Found]:
    things, snapshot = scope.things, scope.snapshot
    zones = [obj for obj in things.zones if obj not in scope.unseen and snapshot.is_evaluated(obj)]
    if not zones:
        return []
    parts = np.flatnonzero(things.parts_of(set(zones)) & ~snapshot.broken).tolist()
    shapes = [(snapshot.owners[part], _in_world(snapshot, part)) for part in parts]
    shapes += [(obj, _box_of(obj)) for obj in zones if obj.type == "EMPTY" and obj.empty_display_type == "CUBE"]

    low, high = snapshot.boxes
    heights = low[:, 2].min(initial=0) - metres(HEADROOM_METRES), high[:, 2].max(initial=0) + metres(HEADROOM_METRES)
    prop_of = dict(zip(scope.objects, scope.prop.tolist()))
    found = []
    for obj, shape in shapes:
        if np.isfinite(shape.points).all() and (zone := zone_from(shape, heights)) is not None:
            found.append((obj, zone, next((prop_of[each] for each in ancestors(obj) if each in prop_of), -1)))

    shaped = {obj for obj, _, _ in found}
    if shapeless := [obj for obj in zones if obj not in shaped and obj not in things.family.children]:
        note = f"A zone must be a mesh with an area or a cube empty, so {some_names(shapeless)} kept nothing clear"
        scope.notes.extend({note}.difference(scope.notes))
    return found


def _box_of(empty: Object) -> Mesh:
    return BOX.copies((np.array(empty.matrix_world) @ np.diag([*[empty.empty_display_size] * 3, 1]))[None])


def _roads(scope: Scope, named: Array) -> Parts:
    """The parts (k,) that lie as roads do, and a strip for each road that Flatten has graded."""
    snapshot = scope.snapshot
    if len(named):
        low, high = snapshot.boxes
        named = named[lie_as_roads(high[named] - low[named])]
    try:
        pads = [each.pad for own in read_pads().values() for each in own if each.pad.is_road]
    except storage.Damaged as cause:
        pads = []
        scope.notes.extend({str(cause)}.difference(scope.notes))
    strips = [road_along(pad.stations, pad.margin) for pad in pads]
    mesh = np.append(snapshot.mesh[named], len(snapshot.meshes) + np.arange(len(strips)))
    matrices = np.concatenate([snapshot.matrices[named], np.tile(np.eye(4), (len(strips), 1, 1))])
    return Parts([*snapshot.meshes, *strips], mesh, matrices)
