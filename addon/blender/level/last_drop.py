"""What a drop stores on its props, and how the next drop picks up from there."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from bpy.types import Object

from ...core.arrays import TINY, Array, apply, length, unit
from ...core.mesh.upright import AXES, EXACTLY_UP, choose_axes
from ...core.place.floors import Columns
from ...core.place.props import Placements, Props
from ...core.rotation import tilt_of, turn_between
from ...core.spatial.bodies import Bodies
from ...core.spatial.world import World, parts_of
from ...core.tolerances import APART
from .. import storage
from ..storage import AXIS, FLOOR, GROUND, PROPPED, SHIFT, TILT, UP_X, X, Z

SAME_SHARE = 1e-5  # A position this near to the stored one, or this share of it, has not been moved.
NUDGED_SHARE = 0.25  # A prop that went further sideways than this share of its size was moved, not tweaked.


class LastDrop:
    def __init__(self, leaders: list[Object], notes: list[str], objects: int | None = None) -> None:
        """Only the first `objects` of the props are objects. Instances store nothing."""
        self._leaders = leaders
        self.poses = np.tile(storage.NO_POSE, (len(leaders), 1))
        rows = [row for row, obj in enumerate(leaders[:objects]) if storage.has(obj, storage.POSE)]
        if rows:
            self.poses[rows] = [storage.read(leaders[row], storage.POSE, notes) or storage.NO_POSE for row in rows]

    def up_axes(self, matrices: Array) -> Array:
        return choose_axes(matrices[:, :3, :3], self.poses[:, AXIS].clip(-1, 5).astype(int), self.poses[:, TILT])

    def edits(self, matrices: Array, size: Array | float) -> Array:
        """How far (2, n) props with world matrices (n, 4, 4) have been lifted by hand, and about how far moved at all.

        A turn about the up axis does not show.
        """
        poses, up = self.poses, apply(matrices[:, :3, :3], AXES[self.poses[:, AXIS].clip(0, 5).astype(int)])
        step = _change(matrices[:, :3, 3], poses[:, X : Z + 1])
        turn = length(_change(up, poses[:, UP_X:])) / np.maximum(length(up), TINY) * poses[:, UP_X:].any(1)
        return np.array([np.maximum(step[:, 2], 0), length(step) + turn * size]) * (poses[:, AXIS] >= 0)

    def untouched(self, matrices: Array) -> Array:
        """Which of them (n,) are as their last drop left them."""
        return (self.poses[:, AXIS] >= 0) & (self.edits(matrices, 1.0)[1] == 0)

    def untweaked(self, matrices: Array, size: Array) -> Array:
        """World matrices (n, 4, 4) without the tilt and the sink that were given by hand since the last drop."""
        poses, found = self.poses, matrices.copy()
        step = matrices[:, :3, 3] - poses[:, X : Z + 1]
        rows = np.flatnonzero((poses[:, AXIS] >= 0) & (length(step[:, :2]) <= NUDGED_SHARE * size))
        found[rows, 2, 3] -= np.where(step[rows, 2] > -size[rows], np.minimum(step[rows, 2], 0), 0)
        rows = rows[poses[rows, UP_X:].any(1)]  # Format 1 has no direction.
        now = unit(apply(matrices[rows, :3, :3], AXES[poses[rows, AXIS].clip(0, 5).astype(int)]))
        found[rows, :3, :3] = turn_between(now, unit(poses[rows, UP_X:])) @ matrices[rows, :3, :3]
        return found

    def resumed(
        self, props: Props, world: World, tags: Callable[[Array], Array], tilt: Array, records: list[str]
    ) -> Props:
        """The props, with those that are as a drop left them put back to where they met their floor.

        So an offset or a deep embedding cannot take a prop to another floor on the next drop, and ground that was
        sculpted upwards takes its props along. `tilt` (n,) is that of their up axes, and `records` are their settings.
        """
        poses, shown = self.poses, props.shown
        stored = poses[:, X : Z + 1] if props.frames is None else apply(props.frames, poses[:, X : Z + 1])
        same_height = (poses[:, AXIS] >= 0) & (np.abs(shown.origin[:, 2] - stored[:, 2]) <= shown.margin)
        same_height &= ~props.passenger  # It rides as it is.
        rows = np.flatnonzero(same_height)
        if not len(rows):
            return props
        own, same_floor, undisturbed, rise = shown[rows], *np.zeros((2, len(props)), bool), np.zeros(len(props))
        unmoved = np.abs(own.origin - stored[rows]).max(1) <= own.margin
        change = self._floor_changes(world, own, own.to_world(props.pivots(own)), tags)
        # A direction or a base that is found afresh need not be the same, so heights cannot be compared.
        afresh = props.each("aims") | (props.each("picks_base") & props.each("mode.tumbles"))
        change[unmoved & afresh[rows]] = 0
        same_floor[rows] = np.abs(change) <= APART * own.margin
        rise[rows] = np.where(unmoved & (change > APART * own.margin), change, 0)
        shift = np.where(same_floor | (rise > 0) | (same_height & (poses[:, SHIFT] < 0)), poses[:, SHIFT], 0)

        unmoved &= (np.abs(tilt - poses[:, TILT]) <= EXACTLY_UP)[rows] & (props.each("random_yaw")[rows] == 0)
        for row in rows[unmoved & same_floor[rows]].tolist():
            record = storage.read(self._leaders[row], storage.PLACED, [])
            undisturbed[row] = record is not None and record.text == records[row] and not props.stray[row]
        propped = poses[:, PROPPED] > 0
        return replace(
            props, bodies=props.bodies.raised(rise - shift), undisturbed=undisturbed, propped=propped, shift=shift
        )

    def _floor_changes(self, world: World, bodies: Bodies, points: Array, tags: Callable[[Array], Array]) -> Array:
        """How far (n,) each remembered floor has gone up: to the nearest surface of the same object, or NaN."""
        columns = Columns(world, points, bodies.noise, bodies.ids)
        floor, tag = self.poses[bodies.ids, FLOOR], self.poses[bodies.ids, GROUND]
        apart = np.abs(columns.height - floor[columns.query])
        same = tags(parts_of(columns.triangle)) == tag[columns.query]
        unchanged = apart <= APART * bodies.margin[columns.query]  # Even if the object was renamed.
        change = columns.heights(columns.highest(columns.walkable & (same | unchanged), -apart)) - floor
        return np.where(tag < 0, 0, change)  # It had only other props under its pivot.

    def new_poses(self, matrices: Array, axis: Array, placements: Placements, tags: Array) -> Array:
        """What to store (n, 12) on props that end with these world matrices (n, 4, 4)."""
        up = apply(matrices[:, :3, :3], AXES[axis])  # Its length shows a later change of scale.
        floors = placements.shift, np.nan_to_num(placements.floor), tags, placements.propped
        return np.column_stack([axis, tilt_of(unit(up)), matrices[:, :3, 3], *floors, up])

    def carried(self, poses: Array) -> Array:
        """The same for props that were only carried: one that had its carrier for a floor still has."""
        kept = poses.copy()
        kept[:, SHIFT:UP_X] = self.poses[:, SHIFT:UP_X]
        kept[:, FLOOR] += poses[:, Z] - self.poses[:, Z]
        kept[:, FLOOR:PROPPED] = np.where(
            self.poses[:, PROPPED, None] > 0, poses[:, FLOOR:PROPPED], kept[:, FLOOR:PROPPED]
        )
        return kept

    def only_turned(self, poses: Array, before: Array) -> Array:
        """The same for props that were only aligned: an earlier drop's floor holds if they have not moved since."""
        untouched = np.isclose(before[:, 2, 3], self.poses[:, Z], SAME_SHARE, SAME_SHARE) & (self.poses[:, AXIS] >= 0)
        poses[:, SHIFT:UP_X] = np.where(untouched[:, None], self.poses[:, SHIFT:UP_X], storage.NO_POSE[SHIFT:UP_X])
        return poses


def _change(now: Array, then: Array) -> Array:
    """Differences (n, 3), or zero where they are only rounding."""
    return (now - then) * (length(now - then) > SAME_SHARE * (1 + length(then)))[:, None]


def is_where_placed(obj: Object) -> bool:
    if storage.has(obj, storage.SCATTERED):
        return True
    pose = storage.read(obj, storage.POSE, [])
    near = partial(math.isclose, rel_tol=SAME_SHARE, abs_tol=SAME_SHARE)
    return pose is not None and all(map(near, obj.matrix_world.translation[:], pose[X : Z + 1]))


def deliberate_record(obj: Object) -> storage.Settings | None:
    """How a prop was placed, if Auto would not have placed it so and it has not been moved since."""
    record = storage.read(obj, storage.PLACED, []) if storage.has(obj, storage.PLACED) else None
    by_hand = record and (record.options.toward != "DOWN" or record.options.contact == "PILE")
    return record if (by_hand or storage.has(obj, storage.ROW_PLACE)) and is_where_placed(obj) else None
