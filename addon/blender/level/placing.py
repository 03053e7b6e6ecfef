"""From some objects to a report: the steps that Drop, Re-drop, rows and pads share."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from bpy.types import Object

from ...core.drop.plans import Dropping, redrop
from ...core.level.loads import with_loads
from ...core.level.plan import Plan
from ...core.steps import Steps, finish
from ..edit.physics import tumbled
from ..edit.rollback import restored_on_error
from ..report import Report
from .outcome import objects_of, report_of
from .reading import Reading, read_level
from .remember import as_pieces, remember
from .scope import Scope, without
from .surroundings import in_its_surroundings, with_neighbours
from .waiting import waiting_objects
from .writing import holding, take_back, write
from .yaw import yawed_at_random

Pick = Callable[[list[Object]], Scope]  # It is called again for the props that wait for a later pass.
Reader = Callable[[Scope], Reading]


def placing(
    pick: Pick, objects: list[Object], plan_and_seat: Dropping = redrop, read: Reader = read_level
) -> Steps[Report]:
    """Place the props among some objects with a function of `core/drop/plans.py`. Only the last step writes."""
    scope = pick(objects)
    with restored_on_error() if scope.scatters else nullcontext():  # Seats are written after the props are.
        return (yield from _placing(scope, pick, plan_and_seat, read))


def _placing(scope: Scope, pick: Pick, plan_and_seat: Dropping, read: Reader) -> Steps[Report]:
    if not scope.groups:
        return Report([], scope.skipped, scope.notes)
    yield 0.0
    reading = read(in_its_surroundings(scope))
    if waiting := waiting_objects(reading):
        reading = read(in_its_surroundings(without(scope, waiting)))
    reading = yawed_at_random(reading)
    yield 0.0

    while True:  # A prop that turns out to be put back is held, and those on top of it land on it there.
        dropped = yield from plan_and_seat(reading.level, reading.immovable, tumbled)
        written, put_back = write(reading, dropped.placements)
        if not put_back:
            break
        reading = holding(reading, put_back)
    report = report_of(reading, dropped, written)

    if waiting:  # Their pass runs at once, since a cancel must not find the scene half written.
        try:
            second = replace(pick(waiting), chosen_ground=scope.chosen_ground)
            second = replace(second, dropped_before=scope.dropped_before + report.placed)
            report.add(finish(_placing(second, pick, plan_and_seat, read)))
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
