"""The report of an edit: what was placed, what was not and why, and what the user should know."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ...core.place.props import Outcome, Placements
from ..report import Report, Skipped, counted, some_names
from ..scatters import scatters_among
from .edit import Edit

NOT_FOUND = {"WALL": "it faces no wall at its height", "UP": "there is no ceiling over it"}
REPEATERS = {"ARRAY", "PARTICLE_SYSTEM"}


def report_of(edit: Edit, placements: Placements) -> Report:
    selection, props, placed = edit.selection, edit.props, placements.placed
    report, riding = Report([], list(selection.skipped), list(selection.notes)), props.passenger | ~edit.selected
    stayed = ~(placed | props.passenger)
    stayed[list(edit.held)] = True
    stayed &= ~props.fixed  # Those only stand by.

    def objects(which: Array) -> list[Object]:
        return [obj for row in np.flatnonzero(which).tolist() for obj in selection.groups[row]]

    def note(rows: Array, text: str) -> None:
        if len(rows):
            report.notes.append(text.format(some_names(list(dict.fromkeys(edit.leaders[row] for row in rows)))))

    report.placed, report.carried = objects(~stayed & ~riding), objects(riding & edit.moved(placements))
    for row in np.flatnonzero(stayed & (selection.instance < 0)).tolist():
        reason = reason_for(edit, placements, row)
        report.skipped += [Skipped(obj, reason) for obj in selection.groups[row] if reason]
    for scatter in selection.scatters:
        rows = selection.rows_of(scatter)
        report.placed += [scatter.owner] * (not stayed[rows].all())
        left = np.flatnonzero(stayed[rows])
        if len(left) and (reason := reason_for(edit, placements, rows[left[0]])):
            reason = f"{counted(len(left), 'instance')} stayed, such as #{left[0]}: {reason}"
            report.skipped.append(Skipped(scatter.owner, reason))
    if edit.automatic.any():
        kinds = zip(edit.leaders, edit.settings, riding.tolist())
        report.kinds = {obj: own.kind for obj, own, rides in kinds if own.kind and not rides}
    for mode, rows in props.by_mode(props.shown):
        which, text = mode.remark(props.shown[rows], (props.each("offset") - placements.shift)[rows])
        # Auto may fall back on a first touch without a word, but not hide a prop.
        note(rows[which & placed[rows] & ~(edit.automatic[rows] & mode.solid)], text)
    locked = placed & edit.freedom.turn_locked & (props.each("align") != "KEEP")
    note(np.flatnonzero(locked), "Locked or animated rotation was kept on {}")
    modified = [obj for obj, _ in edit.modified(placed)]
    if repeating := [obj for obj in modified if any(each.type in REPEATERS for each in obj.modifiers)]:
        report.notes.append(f"The array or particles of {some_names(repeating)} moved as one")
    if whole := [each.owner for each in scatters_among(selection.snapshot, modified)]:
        report.notes.append(f"{some_names(whole)} moved as one. Drop it with Instances on to seat each instance")
    return report


def reason_for(edit: Edit, placements: Placements, row: int) -> str:
    """Why a prop was not placed."""
    if row in edit.held:
        return edit.held[row]
    if placements.outcome[row] == Outcome.TOO_STEEP:
        return f"the ground slopes {np.degrees(placements.slope[row]):.0f}°, which is over the limit"
    if placements.outcome[row] == Outcome.NO_ROOM:
        return "there is no room for it nearby"
    return NOT_FOUND.get(str(edit.settings[row].options.toward), "there is no ground above or below it")
