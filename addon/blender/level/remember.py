"""What an edit leaves behind once its moves are written: records on the props, seats on scatters, and keys."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ...core.level.last_drop import LastDrop, new_records, pose_numbers
from ...core.level.level import Plan
from ...core.place.props import Placements
from .. import storage
from ..edit.transforms import auto_key
from ..store.anchors import store_anchors
from .edit import Edit


def remember(edit: Edit, plan: Plan, placements: Placements, recorded: Array | None = None) -> None:
    """Finish an edit whose placements have been written. Only the `recorded` props (n,), or else all, get records."""
    if edit.selection.scatters:
        seated = placements.placed if recorded is None else placements.placed & recorded
        edit.seats.write(edit.changes(placements), seated, recorded=recorded is None)
    if auto_key():
        edit.transforms.insert_keys()
    store_records(edit, plan, placements, edit.written, edit.selection.groups, recorded)


def store_records(
    edit: Edit,
    plan: Plan,
    placements: Placements,
    worlds: Array,
    groups: list[list[Object]],
    recorded: Array | None = None,
) -> None:
    """Store how each prop was placed, on its objects or on their copies, whose matrices are (objects, 4, 4)."""
    selection, history = edit.selection, edit.level.history
    asked = placements.placed & (selection.instance < 0) & ~edit.unrecorded & (True if recorded is None else recorded)
    landed = asked & plan.free & (selection.chosen | history.last.exists)
    rode = asked & plan.rides & history.last.exists & placements.moves(edit.props.shown)
    rows = np.flatnonzero(landed | rode)
    if not len(rows):
        return

    ends = np.concatenate([worlds[selection.leader], edit.matrices[len(selection.leader) :]])
    poses = ends[rows]
    if len(tweaked := np.flatnonzero((rode & history.edited)[rows])):  # Its record goes along, and so its tweak stays.
        poses[tweaked] = (
            poses[tweaked] @ np.linalg.inv(history.matrices[rows[tweaked]]) @ history.last.poses[rows[tweaked]]
        )
    records = new_records(history, placements, rows, rode)
    records.set_poses(poses, edit.axis[rows])
    records.support[:] = np.append(pose_numbers(ends), 0)[placements.support[rows]]
    records.front[:] = edit.props.front[rows]
    _store_poses([groups[row][0] for row in rows.tolist()], records)

    listed = np.flatnonzero(landed & selection.chosen).tolist()
    storage.store_each(storage.PLACED, ((obj, edit.records[row]) for row in listed for obj in groups[row]))
    for row in listed:
        if len(groups[row]) > 1:
            store_anchors(groups[row], worlds[selection.leader[row] :][: len(groups[row])])


def remember_axes(edit: Edit, placements: Placements) -> None:
    """Finish an edit that only turned the props. To their records that is a tweak, but each keeps its up axis."""
    if auto_key():
        edit.transforms.insert_keys()
    rows = np.flatnonzero(placements.placed)
    before = edit.level.history.last
    records = LastDrop(before.numbers[rows])
    records.set_poses(edit.written[edit.selection.leader[rows]], edit.axis[rows])
    records.matrix[:] = before.matrix[rows]
    _store_poses([edit.leaders[row] for row in rows.tolist()], records)


def _store_poses(objects: list[Object], records: LastDrop) -> None:
    storage.store_each(storage.POSE, zip(objects, np.ascontiguousarray(records.numbers)))
