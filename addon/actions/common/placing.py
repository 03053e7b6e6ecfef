"""From a selection to its report: the steps that Drop, Re-drop, rows and pads share."""

from collections.abc import Callable
from dataclasses import replace

from bpy.types import Object

from ...core.arrays import NO_INDICES, flagged
from ...core.steps import Steps, finish
from .carry import with_riders
from .edit import Edit
from .outcome import report_of
from .report import Report
from .selection import Selection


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
    report = report_of(edit, placements)
    if len(later):
        try:
            report.add(finish(placing(select, [obj for row in later for obj in selection.groups[row]], keep_tweaks)))
        except BaseException:
            edit.take_back()
            raise
    edit.remember(placements)
    return report
