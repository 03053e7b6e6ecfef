"""Seating props again as they were placed."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np
from bpy.types import Collection, Object

from ..blender import current, storage
from ..blender.family import Family, ancestors, as_objects, require_object_mode
from ..blender.level.placing import placing
from ..blender.level.selection import Selection
from ..blender.report import Report, Skipped
from ..blender.snapshot import Snapshot
from ..blender.storage import Settings
from ..blender.terrain import Source, find_terrain, name_of
from ..core.arrays import Array, flagged
from ..core.collide.penetration import MAX_NEIGHBOURS
from ..core.place.options import Options
from ..core.spatial.tree import meeting_boxes
from ..core.steps import Steps, finish
from ..core.tolerances import GroundSnapError
from .place_along import copies_in, edited_copies, laying, release, rows_among


def redrop(
    objects: Iterable[Object] | None = None, terrain: Source | str | None = None, keep_tweaks: bool = False
) -> Report:
    """Seat again those of the objects, or of the scene, that were placed before, as they were placed.

    A `terrain` replaces the one that they were placed on. `keep_tweaks` keeps a sink or tilt that was made by hand.
    """
    require_object_mode()
    return finish(redropping(objects, terrain, keep_tweaks))


def redropping(
    objects: Iterable[Object] | None, terrain: Source | str | None, keep_tweaks: bool = False
) -> Steps[Report]:
    source = find_terrain(terrain) if terrain else None

    @cache
    def again(record: Settings, rule: Settings | None) -> Settings:
        own = rule or record
        last = record.options  # Only a scatter's has a random yaw, since that starts from its own poses every time.
        options = replace(own.options, together=last.together, instances=last.instances, random_yaw=last.random_yaw)
        # Without a named terrain, a prop may have been dropped onto another that is now moving too.
        options = replace(options, stack=True) if record.terrain is None else options
        return Settings(options, None if terrain else own.terrain or record.terrain, own.kind)

    def settings_of(obj: Object) -> Settings:
        return again(storage.record_of(obj) or unplaced, storage.rule_of(obj))

    def seating(props: list[Object]) -> Steps[Report]:
        return placing(lambda some: Selection(some, settings_of, source, scatters=True), props, keep_tweaks)

    unplaced, notes = Settings(Options()), list[str]()
    chosen = as_objects(current.scene().objects if objects is None else objects)
    rows = rows_among(chosen, notes)
    current.update()
    edited = [obj for home in rows for obj in edited_copies(home, keep_tweaks)]
    in_rows = {obj for home in rows for obj in copies_in(home).values()}.difference(edited)
    placed = [obj for obj in chosen if storage.was_placed(obj) and obj not in in_rows]
    loads = _over_rows(placed, list(rows))
    later = {obj for own in loads.values() for obj in own}
    report = yield from seating([obj for obj in placed if obj not in later])
    release(edited, notes)
    for home, row in rows.items():  # The scene has changed by now, so this part cannot be cancelled.
        settings = replace(row.settings, terrain=name_of(source) or row.settings.terrain)
        try:
            report.add(finish(laying(home, replace(row, settings=settings), loads.get(home, []))))
        except GroundSnapError as cause:
            report.skipped += [Skipped(obj, f"its row cannot be laid: {cause}") for obj in copies_in(home).values()]
    if later:
        report.add(finish(seating([obj for obj in placed if obj in later])))
    report.notes += notes
    return report


def _over_rows(placed: list[Object], homes: list[Collection]) -> dict[Collection, list[Object]]:
    """For each row, the props that are stacked over it. They wait for it, and it passes under them.

    A prop that bears a row cannot wait, and nor can a part of a Together body.
    """
    single = [obj for obj in placed if not storage.has(obj, storage.ANCHOR)] if homes else []
    if not single:
        return {}
    family, copies = Family(), [(home, obj) for home in homes for obj in copies_in(home).values()]
    objects, count = single + [obj for _, obj in copies], len(single)
    snapshot = Snapshot(family, set(family.with_descendants(objects)))
    low, high = snapshot.boxes_around(snapshot.holders(family, objects), len(objects))
    plan = low * (1, 1, 0), high * (1, 1, 0)
    upper, lower = meeting_boxes(plan, plan, MAX_NEIGHBOURS)
    upper, lower = (side[low[upper, 2] > (low + high)[lower, 2] / 2] for side in (upper, lower))
    under = np.where(np.arange(len(objects)) < count, -1, np.arange(len(objects)))  # The copy that each is over.
    free = ~flagged(lower[upper >= count], len(objects))
    while (fresh := (under[lower] >= 0) & (under[upper] < 0) & free[upper]).any():
        under[upper[fresh]] = under[lower[fresh]]
    found: dict[Collection, list[Object]] = {}
    for row in np.flatnonzero(under[:count] >= 0).tolist():
        found.setdefault(copies[under[row] - count][0], []).append(single[row])
    return found


def objects_over(snapshot: Snapshot, low: Array, high: Array) -> list[Object]:
    """The objects that are over or under any of some rectangles (n, 2), with their ancestors."""
    flat = [(0, 0), (0, 1)]
    start, end = (side * (1, 1, 0) for side in snapshot.boxes)
    _, parts = meeting_boxes((np.pad(low, flat), np.pad(high, flat)), (start, end))
    found: dict[Object, None] = {}
    for owner in dict.fromkeys(snapshot.owners[part] for part in np.unique(parts).tolist()):
        found |= dict.fromkeys((owner, *ancestors(owner)))
    return list(found)
