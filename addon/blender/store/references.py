"""What refers to an object, and would be left pointing at nothing if that were deleted."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.types import ID, Collection, Object

from . import rna

# These use every object that they list.
LISTS = (Collection, bpy.types.Scene, bpy.types.Screen, bpy.types.WindowManager)


class References:
    """Those to some objects, found in one pass over the file."""

    def __init__(self, objects: list[Object]) -> None:
        self._users: Any = bpy.data.user_map(subset=objects)
        self._named_by: dict[Object, list[ID]] = {}
        for owner in [*bpy.data.scenes, *bpy.data.collections]:
            for obj in set(_named_by(owner)):
                self._named_by.setdefault(obj, []).append(owner)

    def dependants(self, obj: Object) -> list[ID]:
        """All that does more than list it: its children, and the owners of constraints, drivers and the like."""
        return [user for user in self._users[obj] if not isinstance(user, LISTS)] + self._named_by.get(obj, [])


def _named_by(owner: Any) -> Iterator[Object]:
    """The objects that a scene or a collection points at, other than by listing them."""
    holders = [owner]
    if isinstance(owner, bpy.types.Scene):
        holders += [owner.collection, *owner.view_layers]
        yield from filter(None, [owner.camera, *(marker.camera for marker in owner.timeline_markers)])
        curve: Any
        for curve in owner.animation_data.drivers if owner.animation_data else ():
            for variable in curve.driver.variables:
                yield from (target.id for target in variable.targets if isinstance(target.id, Object))
    for holder in holders:
        for group in rna.property_groups(holder):
            yield from (obj for _, _, obj in rna.pointers_in(group))


def collections_of(objects: Iterable[Object], with_simulations: bool = False) -> dict[Object, list[Collection]]:
    """In any scene. Those in which Blender only lists rigid bodies count `with_simulations`.

    Blender's own `users_collection` goes through the whole file for each object.
    """
    found: dict[Object, list[Collection]] = {obj: [] for obj in objects}
    simulated = set() if with_simulations else rigid_body_collections()
    for collection in [*(scene.collection for scene in bpy.data.scenes), *bpy.data.collections]:
        if collection.library is None and collection not in simulated:
            for obj in filter(found.__contains__, collection.objects):
                found[obj].append(collection)
    return found


def rigid_body_collections() -> set[Collection]:
    """Blender puts every rigid body into one of these by itself, and every copy of one."""
    found = set()
    for scene in bpy.data.scenes:
        if (world := scene.rigidbody_world) is not None:
            found |= {world.collection, world.constraints}.difference([None], scene.collection.children_recursive)
    return found  # type: ignore[return-value]
