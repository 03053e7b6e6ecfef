"""What an action leaves behind once its moves are written: records on the props, seats on scatters, and keys."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, members
from ...core.level.last_drop import LastDrop, new_records, pose_numbers
from ...core.level.plan import Plan
from ...core.place.props import Placements
from .. import storage
from ..edit.transforms import auto_key
from ..scene.family import ancestors
from ..store.anchors import store_anchors
from .reading import Reading, stored_text
from .writing import changes_for


def as_pieces(reading: Reading, pieces: Array) -> Reading:
    """The reading in which the records of some props (n,) will say that they were dropped together with others."""
    texts = list(reading.texts)
    for row in np.flatnonzero(pieces).tolist():
        texts[row] = stored_text(reading.settings[row], together=True)
    return replace(reading, texts=texts)


def remember(
    reading: Reading, plan: Plan, placements: Placements, written: Array, recorded: Array | None = None
) -> None:
    """Finish an action once it has `written` its matrices. Only the `recorded` props (n,), or all, get records."""
    if reading.scope.scatters:
        seated = placements.placed if recorded is None else placements.placed & recorded
        reading.seats.write(changes_for(reading, placements), seated, recorded=recorded is None)
    if auto_key():
        reading.transforms.insert_keys()
    store_records(reading, plan, placements, written, reading.scope.groups, recorded)


def store_records(
    reading: Reading,
    plan: Plan,
    placements: Placements,
    worlds: Array,
    groups: list[list[Object]],
    recorded: Array | None = None,
) -> None:
    """Store how each prop was placed, on its objects or on their copies, whose matrices are (objects, 4, 4)."""
    scope, history = reading.scope, reading.level.history
    asked = placements.placed & (scope.instance < 0) & ~reading.unrecorded & (True if recorded is None else recorded)
    # A neighbour or a rider gets a record only if it had one: to be carried is not to be dropped.
    landed = asked & plan.free & (scope.chosen | history.last.exists)
    rode = asked & plan.rides & history.last.exists & placements.moves(reading.props.shown)
    rows = np.flatnonzero(landed | rode)
    if not len(rows):
        return

    ends = np.concatenate([worlds[scope.leader_rows], reading.matrices[len(scope.leader_rows) :]])
    poses = ends[rows]
    if len(tweaked := np.flatnonzero((rode & history.edited)[rows])):  # Its record goes along, and so its tweak stays.
        moves = poses[tweaked] @ np.linalg.inv(history.matrices[rows[tweaked]])
        poses[tweaked] = moves @ history.last.poses[rows[tweaked]]
    records = new_records(history, placements, rows, rode)
    records.set_poses(poses, reading.axis[rows])
    records.support[:] = _supports(reading, placements, ends, rows)
    records.front[:] = reading.props.front[rows]
    _store_poses([groups[row][0] for row in rows.tolist()], records)

    listed = np.flatnonzero(landed & scope.chosen).tolist()
    storage.store_each(storage.PLACED, ((obj, reading.texts[row]) for row in listed for obj in groups[row]))
    for row in listed:
        if len(groups[row]) > 1:
            first = scope.leader_rows[row]
            store_anchors(groups[row], worlds[first : first + len(groups[row])])


def _supports(reading: Reading, placements: Placements, ends: Array, rows: Array) -> Array:
    """The `pose_numbers` (k,) of the props that some others landed on, or zero. All have the matrices (n, 4, 4)."""
    support, part = placements.support[rows], placements.part[rows]
    numbers = np.append(pose_numbers(ends), 0)[support]
    # With plain options, a prop that was dropped earlier is only ground. It may still carry these later.
    on_ground = np.flatnonzero((support < 0) & (part >= 0))
    for floor, own in members(part[on_ground]):
        owner = reading.scope.snapshot.owners[reading.ground_parts[floor]]
        if prop := next((obj for obj in (owner, *ancestors(owner)) if storage.has(obj, storage.POSE)), None):
            numbers[on_ground[own]] = pose_numbers(np.array([prop.matrix_world]))
    return numbers


def remember_axes(reading: Reading, placements: Placements, written: Array) -> None:
    """Finish an action that only turned the props. To their records that is a tweak, but each keeps its up axis."""
    if auto_key():
        reading.transforms.insert_keys()
    rows = np.flatnonzero(placements.placed)
    before = reading.level.history.last
    records = LastDrop(before.numbers[rows])
    records.set_poses(written[reading.scope.leader_rows[rows]], reading.axis[rows])
    records.matrix[:] = before.matrix[rows]
    _store_poses([reading.scope.leaders[row] for row in rows.tolist()], records)


def _store_poses(objects: list[Object], records: LastDrop) -> None:
    storage.store_each(storage.POSE, zip(objects, np.ascontiguousarray(records.numbers)))
