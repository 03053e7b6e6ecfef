"""Seating props again as they were placed."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.level.picking import SettingsOf, pick_props
from ..blender.level.placing import placing
from ..blender.report import Report
from ..blender.scene.family import ancestors, as_objects, require_object_mode
from ..blender.scene.snapshot import Snapshot
from ..blender.scene.terrain import Source, find_terrain
from ..blender.storage import Settings
from ..blender.store.records import Record
from ..blender.tools.rows.again import seating_with_rows
from ..core.arrays import Array
from ..core.drop import plans
from ..core.place.options import Options
from ..core.spatial.tree import meeting_boxes
from ..core.steps import Steps, finish


def redrop(
    objects: Iterable[Object] | None = None, terrain: Source | str | None = None, keep_tweaks: bool = False
) -> Report:
    """Seat again those of the objects, or of the scene, that were placed before, as they were placed.

    A `terrain` replaces the one that they were placed on. `keep_tweaks` keeps a sink or tilt that was made by hand.
    """
    require_object_mode()
    return finish(redropping(objects, terrain, keep_tweaks))


def redropping(
    objects: Iterable[Object] | None, terrain: Source | str | None, keep_tweaks: bool = False, laying: bool = True
) -> Steps[Report]:
    """With `laying`, rows whose curve or model has changed are laid again."""
    source = find_terrain(terrain) if terrain else None
    settings_of = as_placed(on_new_terrain=bool(terrain))

    def seating(props: list[Object], unseen: list[Object]) -> Steps[Report]:
        pick = partial(pick_props, settings_of=settings_of, ground=source, scatters=True, unseen=unseen)
        return placing(pick, props, plans.redrop_keeping_tweaks if keep_tweaks else plans.redrop)

    chosen = as_objects(current.scene().objects if objects is None else objects)
    current.update()
    return (yield from seating_with_rows(chosen, source, seating, laying))


def as_placed(on_new_terrain: bool) -> SettingsOf:
    """What gives each prop the settings of its last drop, or those of its rule."""
    unplaced = Settings(Options())

    @cache
    def again(record: Settings, rule: Settings | None) -> Settings:
        own = rule or record
        last = record.options  # Only a scatter's has a random yaw, since that starts from its own poses every time.
        options = replace(own.options, together=last.together, instances=last.instances, random_yaw=last.random_yaw)
        # Without a named terrain, a prop may have been dropped onto another that is now moving too.
        options = replace(options, stack=True) if record.terrain is None else options
        return Settings(options, None if on_new_terrain else own.terrain or record.terrain, own.kind)

    def settings_of(obj: Object, _: Record | None) -> Settings:
        return again(storage.record_of(obj) or unplaced, storage.rule_of(obj))

    return settings_of


def objects_over(snapshot: Snapshot, low: Array, high: Array) -> list[Object]:
    """The objects that are over or under any of some rectangles (n, 2), with their ancestors."""
    flat = [(0, 0), (0, 1)]
    start, end = (side * (1, 1, 0) for side in snapshot.boxes)
    _, parts = meeting_boxes((np.pad(low, flat), np.pad(high, flat)), (start, end))
    found: dict[Object, None] = {}
    for owner in dict.fromkeys(snapshot.owners[part] for part in np.unique(parts).tolist()):
        found |= dict.fromkeys((owner, *ancestors(owner)))
    return list(found)
