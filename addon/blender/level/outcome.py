"""The report of an edit: what was placed, what was not and why, and what the user should know."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, flagged, length
from ...core.drop.plans import Dropped
from ...core.place.props import NO_ROOM, Outcome, Placements
from ...core.tolerances import APART
from ..report import Report, Skipped, counted, some_names
from ..scene.scatters import scatters_among
from .edit import Edit

NOT_FOUND = {"WALL": "it faces no wall at its height", "UP": "there is no ceiling over it"}


def report_of(edit: Edit, dropped: Dropped) -> Report:
    selection, (plan, placements, left) = edit.selection, dropped
    chosen, moved = selection.chosen, placements.moves(edit.props.shown)
    failed = chosen & (flagged(list(edit.held), len(chosen)) | (plan.free & ~placements.placed))
    failed |= placements.outcome == Outcome.NO_ROOM
    failed &= ~left

    report = Report([], list(selection.skipped), list(selection.notes))
    carried = moved & (~chosen | (plan.rides & (plan.carriers >= 0)))
    report.placed = objects_of(edit, chosen & ~failed & ~left & ~carried)
    report.left = objects_of(edit, left)
    report.carried = objects_of(edit, carried) + moved_companions(edit, moved)
    for row in np.flatnonzero(failed & (selection.instance < 0)).tolist():
        report.skipped += [Skipped(obj, reason_for(edit, placements, row)) for obj in selection.groups[row]]
    for scatter in selection.scatters:
        rows = selection.rows_of(scatter)
        stayed = np.flatnonzero(failed[rows])
        if len(stayed) < len(rows):
            report.placed.append(scatter.owner)
        if len(stayed):
            reason = reason_for(edit, placements, rows[stayed[0]])
            text = f"{counted(len(stayed), 'instance')} stayed, such as #{stayed[0]}: {reason}"
            report.skipped.append(Skipped(scatter.owner, text))
    if edit.level.traits.auto.any():
        kinds = zip(edit.leaders, edit.settings, chosen.tolist())
        report.kinds = {obj: own.kind for obj, own, is_chosen in kinds if own.kind and is_chosen}
    describe_moves(edit, placements, report)
    report.notes += _remarks(edit, placements, placements.placed & plan.free)
    return report


def objects_of(edit: Edit, props: Array) -> list[Object]:
    groups = edit.selection.groups
    return [obj for row in np.flatnonzero(props).tolist() for obj in groups[row]]


def moved_companions(edit: Edit, moved: Array) -> list[Object]:
    selection = edit.selection
    props = selection.prop[len(selection.prop) - len(selection.companions) :]
    return [obj for obj, prop in zip(selection.companions, props.tolist()) if moved[prop]]


def describe_moves(edit: Edit, placements: Placements, report: Report) -> None:
    """Tell the report which props were pushed aside, and which rose by more than their height and out of what."""
    selection, shown = edit.selection, edit.props.shown
    ended, objects = placements.of(shown), placements.placed & (selection.instance < 0)
    step = ended.bases - shown.bases
    aside = length(step[:, :2])
    for row in np.flatnonzero(objects & (placements.pushed > 0) & (aside > APART * shown.margin)).tolist():
        report.pushed |= dict.fromkeys(selection.groups[row], float(aside[row]))

    rise = step[:, 2] - np.maximum(edit.props.offset, 0)
    rose = objects & (shown.size > 0) & (rise > np.maximum(shown.extent[:, 2], edit.level.tolerance))
    for row in np.flatnonzero(rose & (placements.part >= 0)).tolist():
        part, support = placements.part[row], placements.support[row]
        if support < 0:
            floor = selection.snapshot.owners[edit.ground_parts[part]]
        elif ended.bases[support, 2] - shown.bases[support, 2] < rise[row] / 2:
            floor = selection.leaders[support]
        else:  # It only went up with what it stands on.
            continue
        report.risen |= dict.fromkeys(selection.groups[row], floor)


def reason_for(edit: Edit, placements: Placements, row: int) -> str:
    """Why a prop was not placed."""
    if row in edit.held:
        return edit.held[row]
    if placements.outcome[row] == Outcome.TOO_STEEP:
        return f"the ground slopes {np.degrees(placements.slope[row]):.0f}°, which is over the limit"
    if placements.outcome[row] == Outcome.NO_ROOM:
        return NO_ROOM
    return NOT_FOUND.get(str(edit.settings[row].options.toward), "there is no ground above or below it")


def _remarks(edit: Edit, placements: Placements, landed: Array) -> list[str]:
    props, auto, notes = edit.props, edit.level.traits.auto, []

    def names(rows: Array) -> str:
        return some_names(list(dict.fromkeys(edit.leaders[row] for row in rows.tolist())))

    for mode, rows in props.by_mode(props.shown):
        which, text = mode.remark(props.shown[rows], (props.offset - placements.shift)[rows])
        # Auto may fall back on a first touch without a word, but not hide a prop.
        if len(rows := rows[which & landed[rows] & ~(auto[rows] & mode.solid)]):
            notes.append(text.format(names(rows)))
    locked = landed & edit.freedom.turn_locked & props.each(lambda options: options.align != "KEEP")
    if locked.any():
        notes.append(f"Locked or animated rotation was kept on {names(np.flatnonzero(locked))}")
    modified = [obj for obj, _ in edit.modified(landed)]
    if repeating := list(filter(_repeats, modified)):
        notes.append(f"The array or particles of {some_names(repeating)} moved as one")
    if whole := [each.owner for each in scatters_among(edit.selection.snapshot, modified)]:
        notes.append(f"{some_names(whole)} moved as one. Drop it with Instances on to seat each instance")
    return notes


def _repeats(obj: Object) -> bool:
    """Whether it has an array or particles. From Blender 5, the Array modifier is a node group of that name."""
    for modifier in obj.modifiers:
        group = getattr(modifier, "node_group", None)
        if modifier.type in ("ARRAY", "PARTICLE_SYSTEM") or (group is not None and group.name.split(".")[0] == "Array"):
            return True
    return False
