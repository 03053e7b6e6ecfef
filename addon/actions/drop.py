"""Drop, Align and Re-drop."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.edit.freedom import LINKED, is_linked
from ..blender.family import as_objects
from ..blender.storage import Settings
from ..blender.terrain import Source, find_terrain, near_matches
from ..core.arrays import NO_INDICES, flagged
from ..core.place.options import DECLARED, Options
from ..core.place.pipeline import place
from ..core.steps import Steps, finish
from ..core.tolerances import GroundSnapError
from .common.carry import with_riders
from .common.edit import Edit
from .common.report import Report
from .common.selection import Selection


def drop(objects: Iterable[Object], terrain: Source | str | None = None, **options: Any) -> Report:
    """Align props and bring them into contact with the ground. The options are those of the Drop operator."""
    return finish(dropping(objects, terrain, options_from(options)))


def align(objects: Iterable[Object], terrain: Source | str | None = None, **options: Any) -> Report:
    """Only turn props to the ground, about their base centres."""
    return finish(aligning(objects, terrain, options_from(options)))


def redrop(
    objects: Iterable[Object] | None = None, terrain: Source | str | None = None, keep_tweaks: bool = False
) -> Report:
    """Seat again those of the objects, or of the scene, that were placed before, as they were placed.

    A `terrain` replaces the one that they were placed on. `keep_tweaks` keeps a sink or tilt that was made by hand.
    """
    return finish(redropping(objects, terrain, keep_tweaks))


def options_from(keywords: dict[str, Any]) -> Options:
    if unknown := [name for name in keywords if name not in DECLARED]:
        raise GroundSnapError(f"There is no option '{unknown[0]}'{near_matches(unknown[0], DECLARED)}")
    return Options(**keywords)


def dropping(objects: Iterable[Object], terrain: Source | str | None, options: Options) -> Steps[Report]:
    return (yield from placing(lambda chosen: Selection.of(chosen, terrain, options), as_objects(objects)))


def redropping(
    objects: Iterable[Object] | None, terrain: Source | str | None, keep_tweaks: bool = False
) -> Steps[Report]:
    source = find_terrain(terrain)

    @cache
    def again(record: Settings, rule: Settings | None) -> Settings:
        own = rule or record
        # Without a named terrain, a prop may have been dropped onto another that is now moving too.
        options = replace(own.options, random_yaw=0.0, together=record.options.together)
        options = replace(options, stack=True) if record.terrain is None else options
        return Settings(options, None if terrain else own.terrain or record.terrain, own.kind)

    def settings_of(obj: Object) -> Settings:
        return again(storage.read(obj, storage.PLACED) or unplaced, storage.rule_of(obj))

    unplaced = Settings(Options())
    chosen = as_objects(current.scene().objects if objects is None else objects)
    placed = [obj for obj in chosen if storage.has(obj, storage.PLACED)]
    return (
        yield from placing(lambda some: Selection(some, settings_of, source if terrain else None), placed, keep_tweaks)
    )


def placing(
    select: Callable[[list[Object]], Selection], objects: list[Object], keep_tweaks: bool = False
) -> Steps[Report]:
    selection = with_riders(select(objects))
    if not selection.groups:
        return Report([], selection.skipped, selection.notes)
    yield 0.0
    edit = Edit(selection, keep_tweaks=keep_tweaks)
    yield 0.0
    # Instances of other props take their shapes from where those end, so they go second.
    later = selection.echoing if len(selection.echoing) < len(selection.groups) else NO_INDICES
    edit.held |= dict.fromkeys(later.tolist(), "")
    props = edit.resumed()
    placements = yield from edit.placing(replace(props, foliage=props.foliage | flagged(later, len(props))))
    report = edit.report(placements)
    if len(later):
        try:
            report.add(finish(placing(select, [obj for row in later for obj in selection.groups[row]], keep_tweaks)))
        except BaseException:
            edit.take_back()
            raise
    edit.remember(placements)
    return report


def aligning(objects: Iterable[Object], terrain: Source | str | None, options: Options) -> Steps[Report]:
    selection = Selection.of(objects, terrain, options)
    if not selection.groups:
        return Report([], selection.skipped, selection.notes)
    edit = Edit(selection)
    edit.held = {int(prop): LINKED for prop, obj in zip(selection.prop, edit.objects) if is_linked(obj)}
    for row in np.flatnonzero(edit.transforms.rotation_locks[:, :2].all(1)).tolist():
        edit.hold(row, "its rotation is locked or animated")
    by_origin = np.flatnonzero(~edit.props.each("mode.has_base"))
    props = edit.props.with_options(by_origin, lambda own: replace(own, contact="REST"))
    edit.world.prepare(*props.regions(props.bodies), props.bodies.ids)
    placements = yield from place(edit.world, props, props.bodies, turn_only=True)
    while True:
        placements.leave(np.array(list(edit.held), int), props.shown)
        if edit.write(placements):
            edit.remember(placements, only_turned=True)
            return edit.report(placements)
