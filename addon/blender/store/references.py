"""What refers to an object, and would be left pointing at nothing if that were deleted."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ID, Collection, Object

LISTS = (
    Collection,
    bpy.types.Scene,
    bpy.types.Screen,
    bpy.types.WindowManager,
)  # They use every object that they list.


class References:
    """Those to some objects, found in one pass over the file."""

    def __init__(self, objects: list[Object]) -> None:
        self._users: Any = bpy.data.user_map(subset=objects)
        self._named_by: dict[Object, list[ID]] = {}
        for owner in [*bpy.data.scenes, *bpy.data.collections]:
            for obj in {*_in_properties(owner.values()), *_in_drivers(owner)}:
                self._named_by.setdefault(obj, []).append(owner)

    def dependants(self, obj: Object) -> list[ID]:
        """All that does more than list it: its children, and the owners of constraints, drivers and the like."""
        return [user for user in self._users[obj] if not isinstance(user, LISTS)] + self._named_by.get(obj, [])

    def collection_count(self, obj: Object) -> int:
        return sum(isinstance(user, Collection) for user in self._users[obj])


def _in_properties(values: Any) -> Iterator[Object]:
    for value in values:
        if isinstance(value, Object):
            yield value
        elif isinstance(value, list):
            yield from _in_properties(value)
        elif hasattr(value, "to_dict"):
            yield from _in_properties(value.values())


def _in_drivers(owner: Any) -> Iterator[Object]:
    animation = getattr(owner, "animation_data", None)
    for curve in animation.drivers if animation else ():
        for variable in curve.driver.variables:
            yield from (target.id for target in variable.targets if isinstance(target.id, Object))
