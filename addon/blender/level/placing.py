"""From some objects to a report: the steps that Drop, Re-drop, rows and pads share."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array, flagged
from ...core.drop.plans import Dropping, graph_of_chosen, redrop
from ...core.level.graph import NO_HOST
from ...core.level.level import Level
from ...core.level.loads import with_loads
from ...core.level.plan import Plan
from ...core.spatial.tree import meeting_boxes
from ...core.steps import Steps, finish
from ..edit.physics import tumbled
from ..edit.rollback import restored_on_error
from ..report import Report
from .outcome import objects_of, report_of
from .reading import Reading, read_level
from .remember import as_pieces, remember
from .scope import Scope, without
from .surroundings import in_its_surroundings, with_neighbours
from .writing import holding, take_back, write
from .yaw import yawed_at_random

Pick = Callable[[list[Object]], Scope]
Reader = Callable[[Scope], Reading]


def placing(pick: Pick, objects: list[Object], dropping: Dropping = redrop, read: Reader = read_level) -> Steps[Report]:
    """Place the props among some objects as `dropping` plans it. Nothing is written until the last step."""
    scope = pick(objects)
    with restored_on_error() if scope.scatters else nullcontext():  # Seats are written after the props are.
        return (yield from _placing(scope, pick, dropping, read))


def _placing(scope: Scope, pick: Pick, dropping: Dropping, read: Reader) -> Steps[Report]:
    if not scope.groups:
        return Report([], scope.skipped, scope.notes)
    yield 0.0
    reading = read(in_its_surroundings(scope))
    if waiting := _waiting(reading):
        reading = read(in_its_surroundings(without(scope, waiting)))
    reading = yawed_at_random(reading)
    yield 0.0

    while True:  # A prop that turns out to be put back is held, and those on top of it land on it there.
        dropped = yield from dropping(reading.level, reading.immovable, tumbled)
        written, put_back = write(reading, dropped.placements)
        if not put_back:
            break
        reading = holding(reading, put_back)
    report = report_of(reading, dropped, written)

    if waiting:
        try:
            second = replace(pick(waiting), chosen_ground=scope.chosen_ground)
            second = replace(second, dropped_before=scope.dropped_before + report.placed)
            report.add(finish(_placing(second, pick, dropping, read)))
        except BaseException:
            take_back(reading)
            raise
    remember(as_pieces(reading, dropped.as_one), dropped.plan, dropped.placements, written)
    return report


def loads_on(scope: Scope) -> list[Object]:
    """The unselected props that would go along with the selected ones."""
    if not scope.groups:
        return []
    reading = read_level(with_neighbours(scope))
    level, chosen = reading.level, reading.scope.chosen
    return objects_of(reading, with_loads(level, Plan.freeing(level, chosen), chosen, reading.immovable).rides)


def _waiting(reading: Reading) -> list[Object]:
    """The roots and the scatters of the props that go second."""
    scope, rows = reading.scope, _going_second(reading).tolist()
    return list(dict.fromkeys(obj for row in rows for obj in scope.groups[row] or [scope.leaders[row]]))


def _going_second(reading: Reading) -> Array:
    """The props (k,) that wait until the others are written, since only then is there a surface for them.

    An echo is a prop that instances another, and so changes shape with that. A prop that is mounted may go onto
    another's wall. Its load goes with it, and what is falling onto it waits once more.
    """
    scope, level = reading.scope, reading.level
    chosen = scope.chosen
    echoing = chosen & _echoing(scope)
    mounted = chosen & level.traits.any_ground & level.props.mounts
    if mounted.any():  # One that is joined to another of the props goes with that.
        graph = graph_of_chosen(level)
        mounted &= ~graph.in_structures & (graph.host == NO_HOST)
    loads = falling = np.zeros(len(chosen), bool)
    if mounted.any() and not mounted[chosen].all():
        shelves = mounted & level.history.last.exists
        loads = chosen & (with_loads(level, Plan.freeing(level, chosen), shelves, reading.immovable).carriers >= 0)
        falling = chosen & ~mounted & ~loads & _over(level, mounted)
    after_the_hosts = echoing | mounted | loads | falling
    after_the_mounted = echoing | falling  # In the second pass, the mounted ones are those that go first.
    for later in (after_the_hosts, after_the_mounted, echoing):  # Something must go first.
        if not later[chosen].all():
            return np.flatnonzero(later)
    return NO_INDICES


def _echoing(scope: Scope) -> Array:
    """The props (n,) that instance other props. A scatter counts whole."""
    echoes = scope.echoes.copy()
    for scatter in scope.scatters:
        echoes[scatter.parts] = echoes[scatter.parts].any()
    return flagged(scope.prop_of_part[echoes & (scope.prop_of_part >= 0)], len(scope.groups))


def _over(level: Level, lower: Array) -> Array:
    """The props (n,) whose bases are over any of some others (n,)."""
    shown = level.props.in_world(level.props.shown)
    low, high = shown[np.flatnonzero(lower)].boxes
    found, _ = meeting_boxes((shown.bases, shown.bases), (low, high + np.array([0, 0, np.inf])), 1)
    return flagged(found, len(level))
