"""Rows of linked copies along a curve."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.report import Report, some_names
from ..blender.scene.family import Family, ancestors, as_objects, require_object_mode
from ..blender.scene.lines import lines_of
from ..blender.scene.terrain import Source, find_terrain, name_of
from ..blender.storage import Row, Settings
from ..blender.tools.rows.laying import Laying
from ..core.place.options import Options, options_from
from ..core.steps import Steps, finish
from ..core.tolerances import MAX_COORDINATE, GroundSnapError, require_number
from .check import Criteria, checking

FULL_TURN = 6.2832  # Rounded up, as the property of an operator is.


def place_along(
    curve: Object,
    prop: Object,
    terrain: Source | str | None = None,
    spacing: float | None = None,
    side: float = 0,
    turn: float = 0,
    **options: Any,
) -> Report:
    """Put linked copies of a prop on the ground along a curve: at a spacing, or else end to end on its long side.

    `side` is how far to the left, and `turn` an angle for each copy, counter-clockwise.
    End to end, `align="UPRIGHT"` gives level copies that step, and others pitch.
    """
    return finish(placing_along(curve, prop, terrain, spacing, side, turn, options_from(options)))


def placing_along(
    curve: Object,
    prop: Object,
    terrain: Source | str | None,
    spacing: float | None,
    side: float,
    turn: float,
    options: Options,
) -> Steps[Report]:
    require_object_mode()
    curve, prop = as_objects([curve, prop])
    lines_of(curve)  # A bad curve, or swapped arguments, is the first thing to hear of.
    (prop,) = Family().roots([prop])
    if prop in (curve, *ancestors(curve)):
        raise GroundSnapError(f"'{curve.name}' cannot be both the curve and a part of the prop")
    require_number("side", side, -MAX_COORDINATE, MAX_COORDINATE)
    require_number("turn", turn, -FULL_TURN, FULL_TURN)
    if spacing is not None:
        require_number("spacing", spacing, 1 / MAX_COORDINATE, MAX_COORDINATE)
    current.update()
    settings = storage.rule_of(prop) or Settings(options)
    settings = replace(settings, terrain=settings.terrain or name_of(find_terrain(terrain)))
    row = Row(curve, prop, settings, spacing, side, np.array(prop.matrix_world, float)[:3, :3], 0, turn=turn)
    with ExitStack() as undo:
        home = bpy.data.collections.new(f"{prop.name} along {curve.name}")
        undo.callback(bpy.data.collections.remove, home)
        current.scene().collection.children.link(home)
        laying = Laying(undo)
        laying.add(home, row)
        report = yield from laying.lay()
        if home in laying.failures:
            raise laying.failures[home]
        # Copies keep to the curve whatever is in their way.
        errors = finish(checking(report.placed, False, Criteria())).errors
        laying.store()
        undo.pop_all()
    report.notes += laying.tidy()
    if faulty := list(dict.fromkeys(each.object for each in errors)):
        report.notes.append(f"The check finds errors at {some_names(faulty)}. Move the curve clear, and Re-drop")
    return report
