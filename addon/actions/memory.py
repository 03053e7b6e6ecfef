"""What a drop stores on its props, and how the next drop picks up from there."""

from dataclasses import replace
from functools import cache, partial
from math import isclose

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array
from ..geometry.floors import Columns
from ..geometry.ground import Ground
from ..geometry.job import Job
from ..geometry.options import Options
from ..geometry.seat import Seats
from ..geometry.shapes import Bodies
from ..geometry.tolerances import APART
from ..geometry.upright import EXACTLY_UP, axis_tilts, choose_axes
from ..scene import storage
from ..scene.anchors import store_anchors
from ..scene.storage import AXIS, FLOOR, GROUND, PROPPED, SHIFT, TILT, Settings, X, Z
from .cast import Cast

SAME_SHARE = 1e-5  # A position this near to the stored one, or this share of it, has not been moved.


class Memory:
    def __init__(self, cast: Cast) -> None:
        self._cast = cast
        self._record = cache(_record_text)
        self._poses = np.tile(storage.NO_POSE, (len(cast.groups), 1))
        for row in [row for row, group in enumerate(cast.groups) if storage.has(group[0], storage.POSE)]:
            self._poses[row] = storage.read(cast.groups[row][0], storage.POSE, cast.notes) or storage.NO_POSE

    def up_axes(self) -> Array:
        remembered = np.nan_to_num(self._poses[:, AXIS]).clip(-1, 5).astype(int)
        return choose_axes(self._cast.world[:, :3, :3], remembered, self._poses[:, TILT])

    def resumed(self, job: Job, ground: Ground) -> Job:
        """The job, with props that are as a drop left them put back to where they met their floor.

        So an offset or a deep embedding cannot take a prop to another floor on the next drop, and
        ground that was sculpted upwards takes its props along.
        """
        poses, bodies = self._poses, job.bodies
        same_height = (poses[:, AXIS] >= 0) & (np.abs(bodies.origin[:, 2] - poses[:, Z]) <= bodies.margin)
        rows = np.flatnonzero(same_height)
        if not len(rows):
            return job
        own, same_floor, undisturbed, rise = bodies[rows], *np.zeros((2, len(bodies)), bool), np.zeros(len(bodies))
        unmoved = np.abs(own.origin - poses[rows, X : Z + 1]).max(1) <= own.margin
        change = self._floor_changes(ground, own, own.to_world(job.pivots(own)))
        same_floor[rows] = np.abs(change) <= APART * own.margin
        rise[rows] = np.where(unmoved & (change > APART * own.margin), change, 0)
        shift = np.where(same_floor | (rise > 0) | (same_height & (poses[:, SHIFT] < 0)), poses[:, SHIFT], 0)

        unmoved &= np.abs(axis_tilts(own.linear)[:, 2] - poses[rows, TILT]) <= EXACTLY_UP
        for row in rows[unmoved & same_floor[rows] & (job.each("random_yaw")[rows] == 0)].tolist():
            group = self._cast.groups[row]
            undisturbed[row] = group[0].get(storage.PLACED) == self._record(self._cast.settings[row], len(group) > 1)
        # A round prop stops tipping at the limit of its travel, and must not go on from there.
        settled = np.flatnonzero(undisturbed & (job.each("contact") == "SETTLE"))
        job = job.with_options(settled, Options.unturned)
        return replace(
            job, bodies=bodies.raised(-shift), undisturbed=undisturbed, propped=poses[:, PROPPED] > 0, rise=rise
        )

    def _floor_changes(self, ground: Ground, bodies: Bodies, points: Array) -> Array:
        """How far (n,) each remembered floor has gone up: to the nearest surface of the same object, or NaN."""
        columns = Columns(ground, points, bodies.noise, bodies.ids)
        floor, tag = self._poses[bodies.ids, FLOOR], self._poses[bodies.ids, GROUND]
        distance = np.abs(columns.height - floor[columns.query])
        same = self._cast.ground_tags(ground.part[columns.triangle]) == tag[columns.query]
        unchanged = distance <= APART * bodies.margin[columns.query]  # Even if the object was renamed.
        return columns.heights(columns.highest(columns.walkable & (same | unchanged), -distance)) - floor

    def store_poses(self, seats: Seats, axis: Array, groups: list[list[Object]], only_turned: bool) -> None:
        # The bodies stand on their up axes, which makes that their Z.
        floors = [seats.shift, np.nan_to_num(seats.floor), self._cast.ground_tags(seats.part), seats.propped]
        poses = np.column_stack([axis, axis_tilts(seats.linear)[:, 2], seats.origin, *floors])
        if only_turned:  # What an earlier drop found still holds, if the prop was where that left it.
            untouched = np.isclose(self._cast.world[:, 2, 3], self._poses[:, Z], SAME_SHARE, SAME_SHARE) & (
                self._poses[:, AXIS] >= 0
            )
            poses[:, SHIFT:] = np.where(untouched[:, None], self._poses[:, SHIFT:], storage.NO_POSE[SHIFT:])
        for row, pose in zip(np.flatnonzero(seats.placed).tolist(), np.ascontiguousarray(poses[seats.placed])):
            storage.store(groups[row][0], storage.POSE, pose)

    def store_settings(self, seats: Seats, world: Array, groups: list[list[Object]]) -> None:
        """`world` (objects, 4, 4) has the matrices that the objects end with."""
        starts = np.searchsorted(self._cast.prop, np.arange(len(groups)))
        for row in np.flatnonzero(seats.placed).tolist():
            group = groups[row]
            text = self._record(self._cast.settings[row], len(group) > 1)
            for obj in group:
                storage.store(obj, storage.PLACED, text)
            if len(group) > 1:
                store_anchors(group, world[starts[row] :][: len(group)])


def is_where_placed(obj: Object) -> bool:
    pose = storage.read(obj, storage.POSE, [])
    return pose is not None and all(
        map(partial(isclose, rel_tol=SAME_SHARE, abs_tol=SAME_SHARE), obj.matrix_world.translation[:], pose[X : Z + 1])
    )


def _record_text(settings: Settings, together: bool) -> str:
    return Settings(replace(settings.options, random_yaw=0.0, together=together), settings.terrain).text
