"""Mending the errors of the level check by the smallest moves, and never making new ones."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.family import as_objects
from ..blender.level.outcome import reason_for
from ..blender.report import Report, Skipped
from ..blender.terrain import Source
from ..core.arrays import Array, flagged
from ..core.collide.penetration import neighbours
from ..core.level.arrange import arrange
from ..core.level.findings import Fault
from ..core.level.supports import among_props, find_supports, lower_than, riders
from ..core.place.options import Options
from ..core.place.props import Props
from ..core.spatial.bodies import Bodies
from ..core.steps import Steps, finish, stretch
from .check import Criteria, Findings, Inspection, checking, is_ignored, selection_for

TRIALS = 6
SIDEWAYS = ("OVERLAP", "IN_WALL", "TOO_CLOSE")


@dataclass
class FixReport(Report):
    findings: Findings = field(default_factory=Findings)  # What remains.


def fix(objects: Iterable[Object] | None = None, terrain: Source | str | None = None) -> FixReport:
    """Mend the errors that `check` finds among the props, or in the whole scene, and move nothing else."""
    chosen = as_objects(current.scene().objects if objects is None else objects)
    return finish(fixing(chosen, objects is None, Criteria(terrain)))


def fixing(
    objects: list[Object], whole_level: bool, criteria: Criteria, only: set[tuple[Object, str]] | None = None
) -> Steps[FixReport]:
    """`only` names the findings to mend, by object and kind, in place of all errors."""
    report = FixReport()
    if whole_level:
        objects, report.notes, _ = criteria.props_among(objects)
    selection = selection_for(objects, criteria, report.notes)
    report.skipped += selection.unusable
    if selection.groups:
        yield 0.0
        inspection = Inspection(selection, criteria)
        faults = yield from stretch(inspection.faults(inspection.props), 0, 0.3)

        def is_wanted(fault: Fault) -> bool:
            pair = [inspection.object_of(each) for each in (fault.subject, fault.other) if each is not None]
            if only is not None:
                return fault.subject >= 0 and (pair[0], fault.kind) in only
            return fault.subject >= 0 and not fault.excuse and not is_ignored(fault.kind, pair, [])

        if any(map(is_wanted, faults)):
            report.add((yield from stretch(_mend(inspection, faults, is_wanted), 0.3, 1)))
    # The scene has changed by now, so this part cannot be cancelled.
    report.findings = finish(checking(objects, False, criteria))
    return report


def _mend(inspection: Inspection, faults: list[Fault], is_wanted: Callable[[Fault], bool]) -> Steps[Report]:
    """Try the remedies on paper, and give up on the props whose moves would make new errors."""
    edit, shown = inspection.edit, inspection.props.shown
    old, wanted = {_key(fault): fault for fault in faults}, {_key(fault): fault for fault in faults if is_wanted(fault)}
    given_up: dict[int, str] = {}
    tipping: set[int] = set()
    for trial in range(TRIALS + 1):
        held = {*edit.held, *given_up} if trial < TRIALS else set(range(len(shown)))
        props = _remedies(inspection, list(wanted.values()), held, tipping)
        placements = yield from stretch(arrange(edit.world, props, edit.solids), 1 - 0.5**trial, 1 - 0.5 ** (trial + 1))
        moved, ended = edit.moved(placements), placements.of(shown)
        shift, rows = np.where(moved, placements.shift, props.shift), np.flatnonzero(moved)
        bodies = inspection.props.bodies.replaced(rows, ended.raised(-shift)[rows])
        after = finish(inspection.faults(replace(inspection.props, shown=ended, bodies=bodies, shift=shift)))
        errors = [fault for fault in after if not fault.excuse]
        # A warning becomes an error once the faults that were like it are mended.
        promoted = {_key(each): each for each in errors if _key(each) in old.keys() - wanted and is_wanted(each)}
        wanted |= promoted
        blamed = _blamed([fault for fault in errors if _key(fault) not in old], shown, moved, inspection)
        for row, kind in blamed.items():
            while props.carrier[row] >= 0:
                row = int(props.carrier[row])
            if kind == "UNSTABLE" and row not in tipping:
                tipping.add(row)
            else:
                given_up[row] = f"moving it would make a new error ({kind})"
        if not blamed and not (promoted and trial < TRIALS - 1) and edit.write(placements):
            break
    known = np.array([storage.has(obj, storage.PLACED) for obj in edit.leaders])
    edit.remember(placements, chosen=moved & (known | (edit.selection.instance >= 0)))
    report, groups = Report(), edit.selection.groups
    report.placed = [obj for row in np.flatnonzero(moved & (props.carrier < 0)) for obj in groups[row]]
    report.placed += [each.owner for each in edit.selection.scatters if moved[edit.selection.rows_of(each)].any()]
    report.carried = [obj for row in np.flatnonzero(moved & (props.carrier >= 0)) for obj in groups[row]]
    for row in sorted({fault.subject for fault in after if _key(fault) in wanted and not moved[fault.subject]}):
        reason = given_up.get(row) or reason_for(edit, placements, row)
        report.skipped.append(Skipped(edit.leaders[row], reason))
    return report


def _blamed(new: list[Fault], shown: Bodies, moved: Array, inspection: Inspection) -> dict[int, str]:
    """The moved props that are in new errors or, if none is, that were beside something that lost its support."""
    blamed: dict[int, str] = {}
    for fault in new:
        rows = [row for row in (fault.subject, fault.other) if row is not None and row >= 0]
        if rows and not moved[rows].any():
            rows = neighbours(shown, np.array(rows), inspection.standard.tolerance)[1].tolist()
        blamed |= {row: fault.kind for row in rows if moved[row]}
    return blamed


def _key(fault: Fault) -> tuple[str, frozenset[int | None]]:
    return fault.kind, frozenset((fault.subject, fault.other))


def _remedies(inspection: Inspection, faults: list[Fault], held: set[int], tipping: set[int]) -> Props:
    """The props, of which only those at fault and what stands on them are free. The `tipping` ones may also turn."""
    edit, props, standard = inspection.edit, inspection.props, inspection.standard
    count, shown = len(props), props.shown
    kinds: dict[int, set[str]] = {}
    nudge = np.zeros((count, 3))
    for fault in faults:
        row = (
            fault.other
            if fault.subject in held and fault.kind in SIDEWAYS and fault.other is not None
            else fault.subject
        )
        if row >= 0 and row not in held:
            kinds.setdefault(row, set()).add(fault.kind)
            nudge[row] += 0 if fault.remedy is None else fault.remedy

    def with_kind(*wanted: str) -> Array:
        return np.array([row for row, own in kinds.items() if own.intersection(wanted)], int)

    movers, buried = flagged(list(kinds), count), flagged(with_kind("BURIED"), count)
    carrier, rows = np.full(count, -1), np.flatnonzero(movers)
    world, band = among_props(edit.world, props, shown, lower_than(shown)), standard.tolerance + shown.margin
    while len(rows):
        rows = np.setdiff1d(neighbours(shown, rows, standard.tolerance)[1], [*np.flatnonzero(carrier >= 0), *held])
        under = find_supports(world, props, shown[rows], band[rows])
        on_props = under.where(under.lower >= 0).carriers(count)
        rising = np.append(buried | riders(carrier, buried), False)[on_props]  # Ground around those holds nothing.
        found = np.where(rising, on_props, under.carriers(count))
        rows = rows[np.append(movers | (carrier >= 0), False)[found[rows]]]
        carrier[rows] = found[rows]

    # It keeps the tilt that it was given by hand, and one that is only pushed aside keeps any tilt.
    by_hand = np.flatnonzero(movers & ~np.array([storage.is_known_prop(obj) for obj in edit.leaders]))
    props = props.with_options(np.setdiff1d(by_hand, list(tipping)), Options.unturned)
    sealed = np.flatnonzero(movers & standard.sealed & props.each("mode.solid"))
    props = props.with_options(
        np.intersect1d(sealed, np.union1d(by_hand, with_kind("GAP"))), lambda own: replace(own, contact="EMBED")
    )
    props = props.with_options(
        np.flatnonzero(movers),
        lambda own: replace(own.unturned() if own.mode.simulated else own, push_clear=True, stack=True),
    )
    props = props.with_options(
        with_kind("TOO_CLOSE"), lambda own: replace(own, spacing=max(own.spacing, standard.clearance or 0))
    )
    # Off the plane is all that a flickering face needs, and a drop would undo that.
    lifted = flagged([row for row, own in kinds.items() if own == {"FLICKER"}], count)
    riding, nothing = (carrier >= 0) & ~movers, np.zeros(count, bool)
    bodies = props.bodies.replaced(np.flatnonzero(riding | lifted), shown[np.flatnonzero(riding | lifted)]).moved(nudge)
    return replace(
        props, bodies=bodies, fixed=~movers & ~riding, undisturbed=nothing, passenger=riding | lifted, carrier=carrier
    )
