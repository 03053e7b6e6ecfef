"""Mending the errors of the level check by the smallest moves, and never making new ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bpy.types import Object

from ..blender import current
from ..blender.level.inspection import object_of, other_of, weighed
from ..blender.level.outcome import describe_moves, moved_companions, objects_of, reason_for
from ..blender.level.reading import Reading
from ..blender.level.remember import remember
from ..blender.level.writing import holding, write
from ..blender.report import Report, Skipped
from ..blender.scene.family import as_objects
from ..blender.scene.terrain import Source
from ..core.arrays import Array
from ..core.check.faults import Fault, Standard
from ..core.check.findings import find_faults
from ..core.check.mending import Mending, Trial
from ..core.place.options import Options
from ..core.steps import Steps, finish, stretch
from .check import Criteria, Findings, checking, is_ignored


@dataclass
class FixReport(Report):
    findings: Findings = field(default_factory=Findings)  # What remains.


def fix(objects: Iterable[Object] | None = None, terrain: Source | str | None = None, each: bool = False) -> FixReport:
    """Mend the errors that `check` finds among the props, or in the whole scene.

    With `each`, every prop is taken for free-standing, as suits a generated scene.
    """
    chosen = as_objects(current.scene().objects if objects is None else objects)
    return finish(fixing(chosen, objects is None, Criteria(terrain, options=Options(each=each))))


def fixing(
    objects: list[Object], whole_level: bool, criteria: Criteria, only: set[tuple[Object, str]] | None = None
) -> Steps[FixReport]:
    """`only` names the findings to mend, by object and kind, in place of all errors."""
    report, given = FixReport(), objects
    if whole_level:
        objects, report.notes, _ = criteria.props_among(objects)
    scope = criteria.pick(objects, report.notes)
    report.skipped += scope.unusable
    yield 0.0
    for reading, are_children in criteria.readings(scope, report.notes):
        steps = _mending(reading, are_children, criteria.standard, only)
        # Once the scene has changed, the rest cannot be cancelled.
        report.add(finish(steps) if are_children else (yield from steps))
    report.findings = finish(checking(given, whole_level, criteria))
    return report


def _mending(
    reading: Reading, are_children: bool, standard: Standard, only: set[tuple[Object, str]] | None
) -> Steps[Report]:
    level = reading.level

    def is_wanted(fault: Fault) -> bool:
        pair = list(filter(None, [object_of(reading.scope, fault.subject), other_of(reading, fault)]))
        if not weighed(reading, [fault], are_children):
            return False
        if only is not None:
            return (pair[0], str(fault.problem)) in only
        return not fault.doubt and not is_ignored(fault.problem, pair, [])

    faults = yield from stretch(find_faults(level, standard), 0, 0.3)
    if not any(map(is_wanted, faults)):
        return Report()
    while True:  # A prop that turns out to be put back is held, and the others are mended around it.
        mending = Mending(level, standard, faults, is_wanted, reading.immovable)
        mended = yield from stretch(mending.run(), 0.3, 1)
        written, put_back = write(reading, mended.placements)
        if not put_back:
            break
        reading = holding(reading, put_back)
    # A prop that was placed by hand stays so, and gets no record.
    recorded = mended.moved & (level.history.last.exists | ~level.traits.is_object)
    remember(reading, mended.plan, mended.placements, written, recorded)
    return _report(reading, mended, written, mending.unmended(mended))


def _report(reading: Reading, mended: Trial, written: Array, unmended: dict[int, str | None]) -> Report:
    scope, moved, is_load = reading.scope, mended.moved, mended.plan.carriers >= 0
    report = Report()
    report.placed = objects_of(reading, moved & ~is_load)
    report.placed += [each.owner for each in scope.scatters if moved[scope.rows_of(each)].any()]
    report.carried = objects_of(reading, moved & is_load) + moved_companions(reading, moved)
    describe_moves(reading, mended.placements, written, report)
    for row, reason in unmended.items():
        report.skipped.append(Skipped(scope.leaders[row], reason or reason_for(reading, mended.placements, row)))
    return report
