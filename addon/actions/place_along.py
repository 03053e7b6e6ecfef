"""Rows of linked copies along a curve."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from ..blender import current, storage
from ..blender.edit.copies import linked_copies
from ..blender.edit.transforms import Transforms
from ..blender.family import Family, ancestors, as_objects, require_object_mode
from ..blender.level.edit import Edit
from ..blender.level.placing import placing
from ..blender.level.selection import Selection
from ..blender.lines import lines_of
from ..blender.report import Report, some_names
from ..blender.storage import Row, Settings
from ..blender.terrain import Source, find_terrain, name_of
from ..blender.units import distance_text
from ..core.arrays import UP, Array, length, unit
from ..core.level.row import beside, distances_along, fitted_joints, is_closed, joints, sides_of, spaced, subdivided
from ..core.place.floors import Columns
from ..core.place.options import UP_AXES, Options, options_from
from ..core.rotation import axis_angle, tilted_to
from ..core.steps import Steps, finish
from ..core.tolerances import MAX_COORDINATE, GroundSnapError, refuse_above, require_number
from .check import Criteria, checking

MAX_COPIES = 20_000  # Objects, children included. Blender makes and removes more in more than linear time.
SAMPLES_TO_A_COPY = 8  # Of the ground's height under a row that pitches with it.
EDITED_SLACK = 1e-3  # In any number of a world matrix. A copy that differs by less is as it was laid.
SHORT_SHARE = 0.05  # A row that ends this share of a copy before its curve does is worth a word.


def place_along(
    curve: Object,
    prop: Object,
    terrain: Source | str | None = None,
    spacing: float | None = None,
    side: float = 0,
    **options: Any,
) -> Report:
    """Put linked copies of a prop on the ground along a curve: at a spacing, or else end to end on its long side.

    `side` is how far to the left. End to end, `align="UPRIGHT"` gives level copies that step, and others pitch.
    """
    return finish(placing_along(curve, prop, terrain, spacing, side, options_from(options)))


def placing_along(
    curve: Object, prop: Object, terrain: Source | str | None, spacing: float | None, side: float, options: Options
) -> Steps[Report]:
    require_object_mode()
    curve, prop = as_objects([curve, prop])
    lines_of(curve)  # A bad curve, or swapped arguments, is the first thing to hear of.
    (prop,) = Family().roots([prop])
    if prop in (curve, *ancestors(curve)):
        raise GroundSnapError(f"'{curve.name}' cannot be both the curve and a part of the prop")
    require_number("side", side, -MAX_COORDINATE, MAX_COORDINATE)
    if spacing is not None:
        require_number("spacing", spacing, 1 / MAX_COORDINATE, MAX_COORDINATE)
    current.update()
    settings = storage.rule_of(prop) or Settings(options)
    settings = replace(settings, terrain=settings.terrain or name_of(find_terrain(terrain)))
    row = Row(curve, prop, settings, spacing, side, np.array(prop.matrix_world, float)[:3, :3], 0)
    home = bpy.data.collections.new(f"{prop.name} along {curve.name}")
    try:
        current.scene().collection.children.link(home)
        report = yield from laying(home, row)
    except BaseException:
        bpy.data.collections.remove(home)
        raise
    # Copies keep to the curve whatever is in their way. The scene has changed, so this cannot be cancelled.
    errors = finish(checking(report.placed, False, Criteria())).errors
    if faulty := list(dict.fromkeys(each.object for each in errors)):
        report.notes.append(f"The check finds errors at {some_names(faulty)}. Move the curve clear, and Re-drop")
    return report


def rows_among(objects: Iterable[Object], notes: list[str]) -> dict[Collection, Row]:
    """The rows that any of the objects is a copy in, or the curve of, if that curve is still in the scene."""
    chosen, found = set(objects), {}
    for home in bpy.data.collections:
        row = storage.read(home, storage.ROW, notes) if home.is_editable else None
        if row and row.curve and row.curve.users_scene and copies_in(home) and chosen & {row.curve, *home.objects}:
            found[home] = row
    return found


def copies_in(home: Collection) -> dict[int, Object]:
    """By their places in the row. A duplicate that the user made has the same place, and is an ordinary prop."""
    numbered = [(storage.read(obj, storage.ROW_PLACE, []), obj) for obj in home.objects]
    return {place: obj for place, obj in reversed(numbered) if place is not None}


def edited_copies(home: Collection, keep_tweaks: bool) -> list[Object]:
    """The copies that are to leave the row: they have a rule or, unless the whole row has been, were moved by hand."""
    copies = list(copies_in(home).values())
    laid = {obj: storage.read(obj, storage.ROW_POSE, []) for obj in copies} if keep_tweaks else {}
    moved = {obj for obj, pose in laid.items() if pose and np.abs(_pose_of(obj) - pose).max() > EDITED_SLACK}
    return [obj for obj in copies if storage.has(obj, storage.RULE) or (obj in moved and len(moved) < len(copies))]


def _pose_of(obj: Object) -> Array:
    return np.array(obj.matrix_world, float)[:3].ravel()


def release(copies: list[Object], notes: list[str]) -> None:
    """Make copies ordinary props. Their places in the row stay empty."""
    for obj in copies:
        storage.store(obj, storage.ROW_PLACE, None)
        storage.store(obj, storage.ROW_POSE, None)
    notes += [f"Edited by hand, and no longer part of a row: {some_names(copies)}"] * bool(copies)


def laying(home: Collection, row: Row, load: Iterable[Object] = ()) -> Steps[Report]:
    """Make the row's collection hold what its curve and the ground now call for. Its `load` is no ground to it.

    A copy that was deleted stays out.
    """
    family, old = Family(), copies_in(home)
    sizes = {obj: len(family.with_descendants([obj])) for obj in old.values()}
    model = min(sizes, key=sizes.__getitem__, default=row.model)  # One that the user has parented nothing to.
    unseen = [each for each in (row.curve, row.model, *load) if each and each != model]
    edit, parts = _edit_of(model, row, [*unseen, *old.values()]), len(family.with_descendants([model]))
    if (edit.settings[0].kind, edit.settings[0].terrain) == ("FENCE", None):  # It meets another, and does not climb it.
        in_rows = set(storage.having(family.objects, storage.ROW_PLACE)).difference(old.values(), [model])
        others = [obj for obj in in_rows if getattr(storage.record_of(obj, []), "kind", None) == "FENCE"]
        unseen += others
        edit = _edit_of(model, row, [*unseen, *old.values()]) if others else edit
    poses, notes = _poses(edit, row, parts)
    own = edit.settings[0]
    options = replace(own.options, stack=False, together=False, carry=False, instances=False)
    if row.spacing is None:  # The up axis is named, or a steep panel would seem to stand on its end.
        options = replace(options.unturned(), push_clear=False, random_yaw=0.0, up_axis=list(UP_AXES)[edit.axis[0] + 1])
    settings, places = replace(own, options=options), [i for i in range(len(poses)) if i in old or i >= row.count]
    beyond = [obj for place, obj in old.items() if place >= len(poses)]
    surplus = family.with_descendants(obj for obj in beyond if sizes[obj] == parts)
    with ExitStack() as undo:
        made: list[Object] = []
        undo.callback(bpy.data.batch_remove, made)
        for place in sorted(set(places) - old.keys()):
            copies = linked_copies(family, [model], home)
            made += copies.values()
            old[place] = copies[model]
            for lock in ("lock_location", "lock_rotation"):
                setattr(copies[model], lock, (False,) * 3)
            storage.store(copies[model], storage.RULE, None)  # The row has it, and would lose its joints to it.
            storage.store(copies[model], storage.ROW_PLACE, place)
        current.update()
        members, unseen = [old[place] for place in places], unseen + beyond + [row.model] * (row.model == model)
        if members:
            transforms = Transforms(members)
            undo.callback(transforms.restore)
            transforms.write(np.arange(len(members)), poses[places])
            current.update()
        report = yield from placing(
            lambda some: Selection(some, lambda _: settings, None, guess_terrain=False, unseen=unseen), members
        )
        undo.pop_all()
    for obj in members:
        storage.store(obj, storage.ROW_POSE, _pose_of(obj))
    release([obj for obj in beyond if sizes[obj] > parts], notes)
    bpy.data.batch_remove(surplus)
    storage.store(home, storage.ROW, replace(row, count=len(poses)).stored)
    report.notes += notes
    return report


def _edit_of(model: Object, row: Row, unseen: list[Object]) -> Edit:
    selection = Selection([model], lambda _: row.settings, None, guess_terrain=False, unseen=unseen)
    if selection.skipped:
        raise GroundSnapError(f"'{model.name}' cannot be copied: {selection.skipped[0].reason}")
    return Edit(selection, roaming=True)


def _poses(edit: Edit, row: Row, parts: int) -> tuple[Array, list[str]]:
    """World matrices (n, 4, 4) for the copies to fall from, and notes."""
    name, model = edit.leaders[0].name, edit.unaimed.shown
    to_shape = np.linalg.solve(edit.selection.matrices[0, :3, :3], model.linear[0])
    linear = tilted_to((row.linear @ to_shape)[None], UP[None])[0]
    pivot, (low, high) = model.base_centres[0].copy(), model.bounds[0]
    span = float((high - low)[1] * length(linear[:, 1]))
    if row.spacing is None:
        if not span > model.margin[0]:
            raise GroundSnapError(f"'{name}' has no length, so copies cannot go end to end. Give a spacing")
        linear = axis_angle(UP, -np.arctan2(linear[1:2, 1], linear[0, 1]))[0] @ linear
        pivot[1] = (low[1] + high[1]) / 2
    lines, step, notes = [beside(line, row.side) for line in lines_of(row.curve)], row.spacing or span, []
    total = sum(distances_along(line)[-1] for line in lines)
    refuse_above(int(total / step) * parts, MAX_COPIES, f"objects in a row of '{name}'", "Use a wider spacing")
    stands = []
    for line in lines:
        if row.spacing is not None:
            stands.append(spaced(line, row.spacing))
            continue
        level = edit.settings[0].options.align in ("UPRIGHT", "KEEP")
        lay, sides = (fitted_joints, sides_of(line, span)) if is_closed(line) else (joints, [line])
        for side in (_draped(edit, subdivided(each, span / SAMPLES_TO_A_COPY)) for each in sides):
            ends = lay(side, span, level)
            stands.append(((ends[1:] + ends[:-1]) / 2, unit(np.diff(ends, axis=0) * (1, 1, not level))))
            if (short := float(length((side[-1] - ends[-1])[:2]))) > SHORT_SHARE * span:
                notes.append(f"The row ends {distance_text(short)} before '{row.curve.name}' does")
    points, ahead = (np.concatenate(field) for field in zip(*stands))
    if not len(points):
        raise GroundSnapError(f"The curve '{row.curve.name}' is too short for one '{name}'")
    left = unit(np.cross(UP, ahead))
    turned = np.stack([ahead, left, np.cross(ahead, left)], axis=2) @ linear
    poses = np.tile(np.eye(4), (len(points), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = turned @ np.linalg.inv(to_shape), points - turned @ pivot
    return poses, notes


def _draped(edit: Edit, line: Array) -> Array:
    """A line (n, 3) brought onto its floor, where it has one."""
    slack = np.full(len(line), edit.props.shown.margin[0])
    columns = Columns(edit.world.turned(None), line, slack, np.zeros(len(line), int))
    heights = columns.heights(columns.surfacing(line[:, 2], columns.standing(line[:, 2] + slack)))
    known, along = np.isfinite(heights), distances_along(line)
    return np.column_stack([line[:, :2], np.interp(along, along[known], heights[known])]) if known.any() else line
