"""Drop and Align."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ..blender.edit.freedom import LINKED, is_linked
from ..blender.level.edit import Edit
from ..blender.level.outcome import report_of
from ..blender.level.placing import placing
from ..blender.level.remember import remember_axes
from ..blender.level.selection import Selection
from ..blender.report import Report
from ..blender.scene.family import as_objects
from ..blender.scene.terrain import Source
from ..blender.things.things import without_folders
from ..core.drop import plans
from ..core.drop.plans import Dropped
from ..core.level.level import Plan
from ..core.place.options import Options, options_from
from ..core.place.pipeline import place
from ..core.place.props import Placements
from ..core.steps import Steps, finish


def drop(objects: Iterable[Object], terrain: Source | str | None = None, **options: Any) -> Report:
    """Align props and bring them into contact with the ground. The options are those of the Drop operator."""
    return finish(dropping(objects, terrain, options_from(options)))


def align(objects: Iterable[Object], terrain: Source | str | None = None, **options: Any) -> Report:
    """Only turn props to the ground, about their base centres."""
    return finish(aligning(objects, terrain, options_from(options)))


def dropping(objects: Iterable[Object], terrain: Source | str | None, options: Options) -> Steps[Report]:
    def select(some: list[Object]) -> Selection:
        return Selection.of(some, terrain, options, recall=True, scatters=True)

    chosen = as_objects(objects) if options.together else without_folders(as_objects(objects))
    return (yield from placing(select, chosen, plans.drop))


def aligning(objects: Iterable[Object], terrain: Source | str | None, options: Options) -> Steps[Report]:
    selection = Selection.of(objects, terrain, options)
    if not selection.groups:
        return Report([], selection.skipped, selection.notes)
    edit = Edit(selection.in_its_surroundings())
    edit.held = {int(prop): LINKED for prop, obj in zip(edit.selection.prop, edit.objects) if is_linked(obj)}
    for row in np.flatnonzero(edit.transforms.rotation_locks[:, :2].all(1)).tolist():
        edit.hold(row, "its rotation is locked or animated")

    level, rows = edit.level, np.flatnonzero(edit.selection.chosen)
    plan = Plan.freeing(level, level.traits.chosen)
    by_origin = np.flatnonzero(edit.props.each(lambda own: not own.mode.has_base))
    props = edit.props.with_options(by_origin, lambda own: replace(own, contact="REST"))
    placements = Placements.unplaced(props.shown)
    placements.put(rows, (yield from place(level.among_neighbours(plan), props, props.start[rows], turn_only=True)))
    while True:
        placements.leave(np.array(list(edit.held), int), props.shown)
        if edit.write(placements):
            remember_axes(edit, placements)
            return report_of(edit, Dropped(plan, placements, np.zeros(len(level), bool)))
