"""The report of an action: what was placed, what was not and why, and what the user should know."""

from itertools import compress

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, flagged, length
from ...core.drop.dropped import Dropped, Left
from ...core.place.props import NO_ROOM, Outcome, Placements
from ...core.tolerances import APART
from ..report import Report, Skipped, counted, some_names
from ..scene.scatters import scatters_among
from .reading import Reading
from .writing import changes_for, modified_objects

WHY_LEFT = {
    Left.STANDS: "in a structure that reaches the ground",
    Left.ON_A_WALL: "on a wall or ceiling that is selected",
    Left.FLIES: "flying, with the ground selected",
    Left.HELD: "joined to something that stays",
}
NOT_FOUND = {"WALL": "it faces no wall at its height", "UP": "there is no ceiling over it"}


def report_of(reading: Reading, dropped: Dropped, written: Array) -> Report:
    """`written` are the matrices (objects, 4, 4) that the objects have now."""
    scope = reading.scope
    plan, placements, _, why_left = dropped
    left = why_left != Left.NO
    chosen, moved = scope.chosen, placements.moves(reading.props.shown)
    failed = chosen & (flagged(list(reading.held), len(chosen)) | (plan.free & ~placements.placed))
    failed |= placements.outcome == Outcome.NO_ROOM
    failed &= ~left

    report = Report([], list(scope.skipped), list(scope.notes))
    carried = moved & (~chosen | (plan.rides & (plan.carriers >= 0)))
    report.placed = objects_of(reading, chosen & ~failed & ~left & ~carried)
    report.left = objects_of(reading, left)
    report.why_left = {obj: WHY_LEFT[why_left[row]] for row in np.flatnonzero(left) for obj in scope.groups[row]}
    report.carried = objects_of(reading, carried) + moved_companions(reading, moved)
    for row in np.flatnonzero(failed & (scope.instance < 0)).tolist():
        report.skipped += [Skipped(obj, reason_for(reading, placements, row)) for obj in scope.groups[row]]
    for scatter in scope.scatters:
        rows = scope.rows_of(scatter)
        stayed = np.flatnonzero(failed[rows])
        if len(stayed) < len(rows):
            report.placed.append(scatter.owner)
        if len(stayed):
            reason = reason_for(reading, placements, rows[stayed[0]])
            text = f"{counted(len(stayed), 'instance')} stayed, such as #{stayed[0]}: {reason}"
            report.skipped.append(Skipped(scatter.owner, text))
    if reading.level.traits.auto.any():
        kinds = zip(reading.scope.leaders, reading.settings, chosen.tolist())
        report.kinds = {obj: own.kind for obj, own, is_chosen in kinds if own.kind and is_chosen}
    describe_moves(reading, placements, written, report)
    report.notes += _remarks(reading, placements, placements.placed & plan.free)
    return report


def objects_of(reading: Reading, props: Array) -> list[Object]:
    groups = reading.scope.groups
    return [obj for row in np.flatnonzero(props).tolist() for obj in groups[row]]


def moved_companions(reading: Reading, moved: Array) -> list[Object]:
    return [obj for obj, prop in reading.scope.companions.items() if moved[prop]]


def describe_moves(reading: Reading, placements: Placements, written: Array, report: Report) -> None:
    """Tell the report which props moved, which were pushed aside, and which rose by more than their height."""
    report.moved = _really_moved(reading, placements, written)
    scope, shown = reading.scope, reading.props.shown
    ended, objects = placements.of(shown), placements.placed & (scope.instance < 0)
    step = ended.bases - shown.bases
    aside = length(step[:, :2])
    for row in np.flatnonzero(objects & (placements.pushed > 0) & (aside > APART * shown.margin)).tolist():
        report.pushed |= dict.fromkeys(scope.groups[row], float(aside[row]))

    rise = step[:, 2] - np.maximum(reading.props.offset, 0)
    rose = objects & (shown.size > 0) & (rise > np.maximum(shown.extent[:, 2], reading.level.tolerance))
    for row in np.flatnonzero(rose & (placements.part >= 0)).tolist():
        part, support = placements.part[row], placements.support[row]
        if support < 0:
            floor = scope.snapshot.owners[reading.ground_parts[part]]
        elif ended.bases[support, 2] - shown.bases[support, 2] < rise[row] / 2:
            floor = scope.leaders[support]
        else:  # It only went up with what it stands on.
            continue
        report.risen |= dict.fromkeys(scope.groups[row], floor)


def _really_moved(reading: Reading, placements: Placements, written: Array) -> list[Object]:
    """The objects whose matrices have changed, and the scatters whose instances' have."""
    scope = reading.scope
    moved = list(compress(scope.objects, (written != reading.transforms.world).any((1, 2)).tolist()))
    if scope.scatters:
        # The instances are seated from their scattered poses every time, and may end where they were.
        ended = reading.props.in_world(placements.of(reading.props.shown))
        before = ended.transformed(np.linalg.inv(changes_for(reading, placements)))
        differs = placements.placed & (before.travel_to(ended) > ended.margin)
        moved += [each.owner for each in scope.scatters if differs[scope.rows_of(each)].any()]
    return moved


def reason_for(reading: Reading, placements: Placements, row: int) -> str:
    """Why a prop was not placed."""
    if row in reading.held:
        return reading.held[row]
    if placements.outcome[row] == Outcome.TOO_STEEP:
        return f"the ground slopes {np.degrees(placements.slope[row]):.0f}°, which is over the limit"
    if placements.outcome[row] == Outcome.NO_ROOM:
        return NO_ROOM
    return NOT_FOUND.get(str(reading.settings[row].options.toward), "there is no ground above or below it")


def _remarks(reading: Reading, placements: Placements, landed: Array) -> list[str]:
    props, auto, notes = reading.props, reading.level.traits.auto, []

    def names(rows: Array) -> str:
        return some_names(list(dict.fromkeys(reading.scope.leaders[row] for row in rows.tolist())))

    for mode, rows in props.by_mode(props.shown):
        which, text = mode.remark(props.shown[rows], (props.offset - placements.shift)[rows])
        # Auto may fall back on a first touch without a word, but not hide a prop.
        if len(rows := rows[which & landed[rows] & ~(auto[rows] & mode.solid)]):
            notes.append(text.format(names(rows)))
    locked = landed & reading.freedom.turn_locked & props.each(lambda options: options.align != "KEEP")
    if locked.any():
        notes.append(f"Locked or animated rotation was kept on {names(np.flatnonzero(locked))}")
    modified = list(modified_objects(reading.scope, landed))
    if repeating := list(filter(_repeats, modified)):
        notes.append(f"The array or particles of {some_names(repeating)} moved as one")
    if whole := [each.owner for each in scatters_among(reading.scope.snapshot, modified)]:
        notes.append(f"{some_names(whole)} moved as one. Drop it with Instances on to seat each instance")
    return notes


def _repeats(obj: Object) -> bool:
    """Whether it has an array or particles. From Blender 5, the Array modifier is a node group of that name."""
    for modifier in obj.modifiers:
        group = getattr(modifier, "node_group", None)
        if modifier.type in ("ARRAY", "PARTICLE_SYSTEM") or (group is not None and group.name.split(".")[0] == "Array"):
            return True
    return False
