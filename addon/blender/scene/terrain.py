"""The terrain that a user names."""

from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.props import EnumProperty, PointerProperty
from bpy.types import Collection, Object

from ...core.arrays import Array
from ...core.tolerances import GroundSnapError, near_matches
from .. import current
from ..storage import TerrainName
from .family import Family, as_objects
from .snapshot import DISABLED, Snapshot, Source

TERRAIN_KINDS = [
    ("OBJECT", "Object", "The terrain is an object with its children", "OBJECT_DATA", 0),
    ("COLLECTION", "Collection", "The terrain is a collection", "OUTLINER_COLLECTION", 1),
]
TERRAIN_HELP = "What counts as ground. Leave empty to use every visible surface"


class TerrainChoice:
    """The part of the sidebar's settings that says what the terrain is. The command line reads it too."""

    if not TYPE_CHECKING:
        terrain_kind: EnumProperty(name="Terrain Type", description="What the terrain is", items=TERRAIN_KINDS)
        terrain_object: PointerProperty(name="Terrain", description=TERRAIN_HELP, type=Object)
        terrain_collection: PointerProperty(name="Terrain", description=TERRAIN_HELP, type=Collection)


def find_terrain(terrain: Source | str | None) -> Source | None:
    """The terrain that a caller means. None, or an empty name, is the sidebar's choice if there is one."""
    if isinstance(terrain, Object | Collection):
        return as_objects(terrain)[0] if isinstance(terrain, Object) else terrain
    if terrain is None or terrain == "":
        sidebar: Any = getattr(current.scene(), "groundsnap", None)
        return None if sidebar is None else getattr(sidebar, f"terrain_{sidebar.terrain_kind.lower()}")
    if not isinstance(terrain, str):
        raise GroundSnapError(f"The terrain must be an object, a collection or a name, not {terrain!r}")
    found = current.scene().objects.get(terrain) or bpy.data.collections.get(terrain) or bpy.data.objects.get(terrain)
    if found is None:
        names = [*current.scene().objects.keys(), *bpy.data.collections.keys()]
        raise GroundSnapError(f"No object or collection is called '{terrain}'{near_matches(terrain, names)}")
    return found


def name_of(terrain: Source | None) -> TerrainName | None:
    return None if terrain is None else ("OBJECT" if isinstance(terrain, Object) else "COLLECTION", terrain.name)


def by_name(name: TerrainName) -> Source | None:
    return (current.scene().objects if name[0] == "OBJECT" else bpy.data.collections).get(name[1])


def objects_of(family: Family, terrain: Source) -> list[Object]:
    return family.with_descendants([terrain] if isinstance(terrain, Object) else terrain.all_objects)


def require_surface(snapshot: Snapshot, terrain: Source, parts: Array) -> None:
    if parts.any():
        if (np.linalg.matrix_rank(snapshot.matrices[parts, :2, :3]) < 2).all():
            raise GroundSnapError(f"The terrain '{terrain.name}' has zero scale, so it has no area")
        return
    objects = [terrain] if isinstance(terrain, Object) else list(terrain.all_objects)
    if objects and not any(map(snapshot.is_evaluated, objects)):
        raise GroundSnapError(f"The terrain '{terrain.name}' {DISABLED}")
    raise GroundSnapError(f"The terrain '{terrain.name}' has no faces that are visible and not part of a prop")
