"""Turning the viewports on a spot."""

from itertools import compress
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Vector

from ..blender.scene.family import Family
from ..blender.scene.snapshot import Snapshot
from ..blender.things.helpers import shown_as_wire
from ..core.arrays import Array
from ..core.spatial.world import World
from ..core.tools.viewpoint import viewpoint


def look_at(context: Any, spot: Array, box: Array, objects: list[Object]) -> None:
    """Show a spot (3,) on some objects, and the box (4, 3) around it, from where nothing hides them."""
    areas = context.screen.areas if context.screen else ()
    views = [area.spaces.active.region_3d for area in areas if area.type == "VIEW_3D"]
    if not views:
        return
    world, is_own = _in_the_way(objects)
    for view in views:
        view.view_perspective, view.view_location = "PERSP", spot  # An orthographic view draws what is behind the eye.
        if box[1:].any():
            way = np.array(view.view_rotation @ Vector((0, 0, 1)))
            view.view_location, best, view.view_distance = viewpoint(world, is_own, spot, box, way)
            if not np.array_equal(best, way):
                view.view_rotation = Vector(best.tolist()).to_track_quat("Z", "Y")


def _in_the_way(objects: list[Object]) -> tuple[World, Array]:
    """All that is drawn solid, and which of its parts (n,) belong to the objects."""
    family = Family()
    snapshot = Snapshot(family, None)
    wires, own = shown_as_wire(snapshot.owners), set(family.with_descendants(objects))
    is_solid = ~snapshot.broken & np.array([owner not in wires for owner in snapshot.owners], bool)
    is_own = np.array([owner in own for owner in compress(snapshot.owners, is_solid)], bool)
    return World(snapshot.forest, snapshot.parts(np.flatnonzero(is_solid))), is_own
