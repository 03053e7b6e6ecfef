"""The height and normal of the ground at points."""

from typing import Any, NamedTuple

import numpy as np

from ..blender.scene.family import Family
from ..blender.scene.snapshot import Snapshot
from ..blender.scene.terrain import Source, find_terrain, objects_of, require_surface
from ..blender.things.things import Things
from ..core.arrays import Array, chunks
from ..core.place.floors import Columns
from ..core.spatial.world import World
from ..core.tolerances import MAX_COORDINATE, GroundSnapError, noise


class GroundSamples(NamedTuple):
    heights: Array  # (n,) NaN where there is no ground
    normals: Array  # (n, 3) unit and upward; NaN where there is no ground


def ground_at(points: Any, terrain: Source | str | None = None) -> GroundSamples:
    """The ground at world points: the top surface for (n, 2), and each point's own floor for (n, 3)."""
    points = _checked(points)
    source, family = find_terrain(terrain), Family()
    objects = None if source is None else objects_of(family, source)
    snapshot = Snapshot(family, None if objects is None else set(objects), [source] if source else [])
    parts = Things(family, snapshot).surfaces(source, np.ones(len(snapshot.mesh), bool))
    if source is not None:
        require_surface(snapshot, source, parts)
    heights, normals = np.empty(len(points)), np.empty((len(points), 3))
    world, ids = World(snapshot.forest, snapshot.parts(np.flatnonzero(parts))), np.zeros(len(points), int)
    slack = noise(points[:, :2], 0.0)
    for run in chunks(len(points)):
        columns = Columns(world, points[run], slack[run], ids[run])
        level = points[run, 2] if points.shape[1] == 3 else np.full(columns.count, MAX_COORDINATE)
        floors = columns.floors(columns.surfacing(level, columns.standing(level + 2 * noise(points[run], 0.0))))
        heights[run], normals[run] = floors.height, np.where(floors.triangle[:, None] < 0, np.nan, floors.normal)
    return GroundSamples(heights, normals)


def _checked(points: Any) -> Array:
    try:
        array = np.array(points, float, ndmin=2)
    except (TypeError, ValueError):
        raise GroundSnapError("The points must be numbers in an array of shape (n, 2) or (n, 3)") from None
    if not array.size:
        return np.empty((0, 2))
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise GroundSnapError(f"The points must have shape (n, 2) or (n, 3), not {array.shape}")
    if len(bad := np.flatnonzero(~(np.abs(array) < MAX_COORDINATE).all(1))):
        raise GroundSnapError(f"Point {bad[0]} is {array[bad[0]].tolist()}, which is not finite or is out of range")
    return array
