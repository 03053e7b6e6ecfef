"""What was only caught in a selection, as after Select All, and stays where it is."""

import numpy as np
from bpy.types import Object

from ...core.arrays import flagged
from ...core.things.terrain import DWARFING_RATIO
from .. import storage
from ..scene.family import ancestors
from ..scene.terrain import Source, objects_of
from .things import Things


def caught_ground(things: Things, chosen: list[Object], terrains: list[Source | None]) -> list[Object]:
    """The chosen objects that are ground, or carry it. With only named terrains, it is a part of those, or a room.

    It is meant to be dropped if nothing else is chosen, or if it is about as small as the rest and has ground under it.
    """
    if None not in terrains:
        inside = {obj for terrain in terrains if terrain is not None for obj in objects_of(things.family, terrain)}
        if inside.isdisjoint(chosen):
            return []
    sorting = things.sorting(None)
    hierarchy = sorting.hierarchy
    given = hierarchy.mask(chosen)
    ground = given & sorting.ground
    if None not in terrains:
        ground &= hierarchy.mask(inside) | sorting.fixtures
    others = given & ~ground & ~sorting.opened
    is_whole_level = not (hierarchy.own_surface & ~given & ~sorting.passed).any()
    if not ground.any() or not (others.any() or is_whole_level):
        return []

    areas = np.sort(hierarchy.area[others & (hierarchy.area > 0)])
    typical = areas[(len(areas) - 1) // 2] if len(areas) else 0
    dwarfs = (sorting.area[ground] >= DWARFING_RATIO * typical).any()
    is_all_ground = not (sorting.ground & ~given & hierarchy.own_surface).any()
    if not (dwarfs or is_all_ground):
        return []
    above = {ancestor for obj in hierarchy.chosen(ground) for ancestor in ancestors(obj)}
    return hierarchy.chosen(ground) + hierarchy.chosen(given & ~ground & hierarchy.mask(above))


def caught_with_ground(things: Things, roots: list[Object]) -> list[Object]:
    """The roots that are no props: helpers, water, lights, cameras, empties, and floors, rooms and caves."""
    holder = things.snapshot.holders(things.family, roots)
    has_surface = flagged(holder[holder >= 0], len(roots)).tolist()
    unseen = {*things.helpers, *things.flagged(roots)}
    sorting = things.sorting(None)
    fixtures = set(sorting.hierarchy.chosen(sorting.fixtures))
    return [
        obj
        for obj, is_solid in zip(roots, has_surface)
        if (obj in unseen or obj in fixtures or not is_solid) and not _is_prop(obj)
    ]


def _is_prop(obj: Object) -> bool:
    said = storage.read(obj, storage.THING, [])
    return storage.is_known_prop(obj) if said is None else said == "PROP"
