"""Drop and Align."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ..blender.edit.freedom import LINKED, is_linked
from ..blender.level.outcome import report_of
from ..blender.level.picking import pick_with_options
from ..blender.level.placing import placing
from ..blender.level.reading import read_level, reasons_by_prop
from ..blender.level.remember import remember_axes
from ..blender.level.scope import Scope
from ..blender.level.surroundings import in_its_surroundings
from ..blender.level.writing import write_what_stays
from ..blender.report import Report
from ..blender.scene.family import as_objects
from ..blender.scene.terrain import Source
from ..blender.things.things import without_folders
from ..core.drop import plans
from ..core.drop.dropped import Dropped
from ..core.level.plan import Plan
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


def dropping(
    objects: Iterable[Object], terrain: Source | str | None, options: Options, whole_level: bool = False
) -> Steps[Report]:
    """For the `whole_level`, all the ground counts as selected too."""

    def pick(some: list[Object]) -> Scope:
        scope = pick_with_options(some, terrain, options, recall=True, scatters=True)
        return replace(scope, chosen_ground=set(scope.things.family.objects)) if whole_level else scope

    chosen = as_objects(objects) if options.together else without_folders(as_objects(objects))
    return (yield from placing(pick, chosen, plans.drop))


def aligning(objects: Iterable[Object], terrain: Source | str | None, options: Options) -> Steps[Report]:
    scope = pick_with_options(objects, terrain, options)
    if not scope.groups:
        return Report([], scope.skipped, scope.notes)
    reading = read_level(in_its_surroundings(scope))
    # Only what keeps a prop from turning holds it here.
    scope, unturnable = reading.scope, np.flatnonzero(reading.transforms.rotation_locks[:, :2].all(1)).tolist()
    locked = reasons_by_prop(scope, dict.fromkeys(unturnable, "its rotation is locked or animated"))
    linked = {int(prop): LINKED for prop, obj in zip(scope.prop, scope.objects) if is_linked(obj)}
    reading = replace(reading, held=locked | linked)

    level, rows = reading.level, np.flatnonzero(reading.scope.chosen)
    plan = Plan.freeing(level, level.traits.chosen)
    by_origin = np.flatnonzero(reading.props.each(lambda own: not own.mode.has_base))
    props = reading.props.with_options(by_origin, lambda own: replace(own, contact="REST"))
    placements = Placements.unplaced(props.shown)
    placements.put(
        rows, (yield from place(level.among_neighbours(plan.fixed), props, props.start[rows], turn_only=True))
    )
    placements.leave(np.array(list(reading.held), int), props.shown)
    reading, written = write_what_stays(reading, placements)
    remember_axes(reading, placements, written)
    return report_of(reading, Dropped.of(plan, placements), written)
