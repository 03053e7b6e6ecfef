"""From a selection to its report: the steps that Drop, Re-drop, rows and pads share."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array, flagged
from ...core.steps import Steps, finish
from ..edit.rollback import restored_on_error
from ..report import Report
from .carry import with_riders
from .edit import Edit
from .neighbours import tangled_neighbours, with_those_over
from .outcome import report_of
from .selection import Selection

MOUNTING = ("WALL", "UP", "NEAREST")


def placing(
    select: Callable[[list[Object]], Selection], objects: list[Object], keep_tweaks: bool = False, second: bool = False
) -> Steps[Report]:
    """Props that go `second` land on the first as on ground, which a drop of all at once might not repeat."""
    selection = with_riders(chosen := select(objects))
    if not selection.groups:
        return Report([], selection.skipped, selection.notes)
    with restored_on_error() if selection.scatters else nullcontext():  # Seats are written after the props are.
        return (yield from _placing(select, chosen, selection, keep_tweaks, second))


def _placing(
    select: Callable[[list[Object]], Selection],
    chosen: Selection,
    selection: Selection,
    keep_tweaks: bool,
    second: bool,
) -> Steps[Report]:
    yield 0.0
    edit = Edit(selection, keep_tweaks=keep_tweaks)
    tangled, neighbours = tangled_neighbours(chosen, edit)
    later = _going_second(edit, tangled)
    if not np.isin(tangled, later).all():  # Their neighbours stand by as props, which others would miss as ground.
        selection = with_riders(chosen.including(neighbours))
        edit = Edit(selection, keep_tweaks=keep_tweaks)
        later = _going_second(edit, NO_INDICES)
    yield 0.0
    edit.held |= dict.fromkeys(later.tolist(), "")
    props = edit.resumed()
    props = replace(props, waiting=flagged(later, len(props)), unsteady=props.unsteady | second)
    placements = yield from edit.placing(props)
    report = report_of(edit, placements)
    if len(later):
        objects_later = dict.fromkeys(obj for row in later for obj in selection.groups[row] or [selection.leaders[row]])
        try:
            report.add(finish(placing(select, list(objects_later), keep_tweaks, second=True)))
        except BaseException:
            edit.take_back()
            raise
    edit.remember(placements)
    return report


def _going_second(edit: Edit, tangled: Array) -> Array:
    """The props (k,) that wait for the others: instances of those, what may be mounted on them, and the `tangled`."""
    mounted = {each for each in set(edit.settings) if each.options.toward in MOUNTING and each.terrain is None}
    rows = [row for row, each in enumerate(edit.settings) if each in mounted] if mounted else []
    last = np.union1d(edit.selection.echoing, np.array(rows, int))
    if len(tangled):
        leaders = {edit.leaders[row] for row in with_those_over(edit.unaimed.shown, tangled)}  # A scatter goes whole.
        tangled = np.flatnonzero(edit.selected & [obj in leaders for obj in edit.leaders])
    for later in (np.union1d(last, tangled), last, edit.selection.echoing):
        if len(later) < np.count_nonzero(edit.selected):
            return later
    return NO_INDICES
