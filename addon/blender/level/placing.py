"""From a selection to its report: the steps that Drop, Re-drop, rows and pads share."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array, flagged
from ...core.drop.plans import Dropping, redrop
from ...core.level.level import Level, Plan
from ...core.level.loads import with_loads
from ...core.spatial.tree import meeting_boxes
from ...core.steps import Steps, finish
from ..edit.physics import tumbled
from ..edit.rollback import restored_on_error
from ..report import Report
from .edit import Edit
from .outcome import objects_of, report_of
from .remember import remember
from .selection import Selection

Select = Callable[[list[Object]], Selection]


def placing(
    select: Select, objects: list[Object], dropping: Dropping = redrop, read: Callable[[Selection], Edit] = Edit
) -> Steps[Report]:
    """Place the props among some objects as `dropping` plans it. Nothing is written until the last step."""

    def place(selection: Selection) -> Steps[Report]:
        if not selection.groups:
            return Report([], selection.skipped, selection.notes)
        yield 0.0
        edit = read(selection.in_its_surroundings())
        later = _going_second(edit)
        waiting = [obj for row in later.tolist() for obj in edit.selection.groups[row] or [edit.leaders[row]]]
        if waiting:
            edit = read(selection.without(waiting).in_its_surroundings())
        edit.yaw_at_random()
        yield 0.0

        while True:  # A prop that turns out to be put back is held, and those on top of it land on it there.
            dropped = yield from dropping(edit.level, edit.immovable, tumbled)
            if edit.write(dropped.placements):
                break
        report = report_of(edit, dropped)
        if waiting:
            try:
                second = select(list(dict.fromkeys(waiting)))
                second.is_whole = False
                second.dropped_before = selection.dropped_before + report.placed
                report.add(finish(place(second)))
            except BaseException:
                edit.take_back()
                raise
        remember(edit, dropped.plan, dropped.placements)
        return report

    selection = select(objects)
    with restored_on_error() if selection.scatters else nullcontext():  # Seats are written after the props are.
        return (yield from place(selection))


def loads_on(selection: Selection) -> list[Object]:
    """The unselected props that would go along with the selected ones."""
    if not selection.groups:
        return []
    edit = Edit(selection.with_neighbours())
    chosen = edit.selection.chosen
    return objects_of(edit, with_loads(edit.level, Plan.freeing(edit.level, chosen), chosen, edit.immovable).rides)


def _going_second(edit: Edit) -> Array:
    """The props (k,) that wait until the others are written, since only then is there a surface for them.

    An echo is a prop that instances another, and so changes shape with that. A prop that is mounted may go onto
    another's wall. Its load goes with it, and what is falling onto it waits once more.
    """
    selection, level = edit.selection, edit.level
    chosen = selection.chosen
    echoing = chosen & flagged(selection.echoing, len(chosen))
    mounted = chosen & level.traits.any_ground & level.props.each(lambda options: options.mounts)
    loads = falling = np.zeros(len(chosen), bool)
    if mounted.any() and not mounted[chosen].all():
        shelves = mounted & level.history.last.exists
        loads = chosen & (with_loads(level, Plan.freeing(level, chosen), shelves, edit.immovable).carriers >= 0)
        falling = chosen & ~mounted & ~loads & _over(level, mounted)
    after_the_hosts = echoing | mounted | loads | falling
    after_the_mounted = echoing | falling  # In the second pass, the mounted ones are those that go first.
    for later in (after_the_hosts, after_the_mounted, echoing):  # Something must go first.
        if not later[chosen].all():
            return np.flatnonzero(later)
    return NO_INDICES


def _over(level: Level, lower: Array) -> Array:
    """The props (n,) whose bases are over any of some others (n,)."""
    shown = level.props.in_world(level.props.shown)
    low, high = shown[np.flatnonzero(lower)].boxes
    found, _ = meeting_boxes((shown.bases, shown.bases), (low, high + np.array([0, 0, np.inf])), 1)
    return flagged(found, len(level))
