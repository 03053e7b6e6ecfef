"""The prop under the cursor."""

import numpy as np
from bpy.types import Object

from ....core.arrays import Array, unit
from ....core.query.ray import ray
from ....core.spatial.world import World
from ... import storage
from ...scene.family import Family, ancestors
from ...scene.snapshot import Snapshot
from ...scene.terrain import find_terrain
from ...things.things import level_props


def prop_under(start: Array, direction: Array, selected: list[Object]) -> Object | None:
    """The selected object, or else the prop, that a ray meets first; None for the ground or nothing."""
    snapshot = Snapshot(Family(), None)
    parts = np.flatnonzero(~snapshot.broken)
    hit = ray(World(snapshot.forest, snapshot.parts(parts)), start[None], unit(direction)[None], np.zeros(1, int))
    if hit.part[0] < 0:
        return None
    owner = snapshot.owners[parts[hit.part[0]]]
    line = [owner, *ancestors(owner)]
    found = [obj for obj in selected if obj in line] or list(filter(storage.is_known_prop, line))
    if not found:
        found, _, _ = level_props(line, find_terrain(None))
    return found[0] if found else None
