"""Replacing props by linked copies of models. The old ones are deleted last, once all else has worked."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Collection, Object

from ..blender import current
from ..blender.edit.rollback import restored_on_error
from ..blender.report import Report, Skipped
from ..blender.scene.family import as_objects
from ..blender.scene.terrain import Source, find_terrain
from ..blender.things.things import without_folders
from ..blender.tools.palette import Models, Palette
from ..blender.tools.swap.hand_over import hand_over
from ..blender.tools.swap.old_props import Swap
from ..blender.tools.swap.planning import plan_swaps, refuse_ground
from ..blender.tools.swap.successors import Attempt, MisfitError
from ..core.place.options import Options, options_from
from ..core.tolerances import GroundSnapError


def swap(
    objects: Iterable[Object],
    models: Models,
    seed: int = 0,
    terrain: Source | str | None = None,
    fit: bool = False,
    **options: Any,
) -> Report:
    """Replace each prop by a linked copy of a random model, on the same spot and heading. Its load lands on that.

    With `fit`, the copy is stretched to the prop's width, length and height.
    """
    if not isinstance(fit, bool):
        raise GroundSnapError(f"fit must be True or False, not {fit!r}")
    return swapped(objects, models, terrain, fit, options_from(options | {"seed": seed}))


def swapped(
    objects: Iterable[Object], models: Models, terrain: Source | str | None, fit: bool, options: Options
) -> Report:
    chosen, ground = as_objects(objects), find_terrain(terrain)
    palette = Palette(models, ground, options)
    options = replace(options, together=False)  # That is said of the model. Each prop is replaced by itself.
    in_models = set(palette.family.with_descendants(obj for roots in palette.roots for obj in roots))
    chosen = without_folders([obj for obj in chosen if obj not in in_models])
    if not isinstance(models, Collection):
        refuse_ground(palette, chosen, ground)
    if not chosen:
        raise GroundSnapError("There is nothing to replace but the models themselves")

    swaps, report = plan_swaps(chosen, palette, ground, options)
    while swaps:  # What does not fit stays as it is, and the others are then placed again around it.
        try:
            report.add(_replaced(swaps, palette, ground, fit, options))
            break
        except MisfitError as cause:
            report.skipped += [Skipped(each.old, reason) for each, reason in cause.reasons.items()]
            swaps = [each for each in swaps if each not in cause.reasons]
    return report


def _replaced(swaps: list[Swap], palette: Palette, ground: Source | None, fit: bool, options: Options) -> Report:
    """All of them or, after an error or an interruption, none."""
    doomed = [part for each in swaps for part in each.parts]
    with ExitStack() as undo:
        with restored_on_error():
            report = Attempt(swaps, palette, ground, options, undo).placed(fit)
            report.notes += hand_over(swaps, undo)
        undo.pop_all()
        bpy.data.batch_remove(doomed)
    current.update()
    return report
