"""What a drop stores on its props, and how the next drop picks up from there."""

from dataclasses import replace
from functools import cache

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array, rows_of
from ..geometry.floors import has_floor_at
from ..geometry.ground import Ground
from ..geometry.job import Job
from ..geometry.options import Options
from ..geometry.seat import Seats
from ..geometry.upright import EXACTLY_UP, axis_tilts, choose_axes
from ..scene import storage
from ..scene.storage import AXIS, FLOOR, SHIFT, TILT, Settings, X, Z
from .cast import Cast, store_anchors


class Memory:
    def __init__(self, cast: Cast) -> None:
        self._cast = cast
        self._record = cache(_record_text)
        self._poses = np.tile(storage.NO_POSE, (len(cast.groups), 1))
        for row in [row for row, group in enumerate(cast.groups) if storage.has(group[0], storage.POSE)]:
            self._poses[row] = storage.numbers(cast.groups[row][0], storage.POSE, 7) or storage.NO_POSE

    def up_axes(self) -> Array:
        remembered = np.nan_to_num(self._poses[:, AXIS]).clip(-1, 5).astype(int)
        return choose_axes(self._cast.world[:, :3, :3], remembered, self._poses[:, TILT])

    def resumed(self, job: Job, ground: Ground) -> Job:
        """The job, with props that are as a drop left them put back to where they met their floor.

        So an offset or a deep embedding cannot take a prop to another floor on the next drop.
        """
        poses, bodies = self._poses, job.bodies
        same_height = (poses[:, AXIS] >= 0) & (np.abs(bodies.origin[:, 2] - poses[:, Z]) <= bodies.margin)
        rows = np.flatnonzero(same_height)
        if not len(rows):
            return job
        same_floor, undisturbed = np.zeros((2, len(bodies)), bool)
        own = bodies[rows]
        same_floor[rows] = has_floor_at(ground, own, own.to_world(job.pivots(own)), poses[rows, FLOOR])
        shift = np.where(same_floor | (same_height & (poses[:, SHIFT] < 0)), poses[:, SHIFT], 0)

        unmoved = np.abs(own.origin - poses[rows, X : Z + 1]).max(1) <= own.margin
        unmoved &= np.abs(axis_tilts(own.linear)[:, 2] - poses[rows, TILT]) <= EXACTLY_UP
        for row in rows[unmoved & same_floor[rows] & (job.each("random_yaw")[rows] == 0)].tolist():
            group = self._cast.groups[row]
            undisturbed[row] = group[0].get(storage.PLACED) == self._record(self._cast.settings[row], len(group) > 1)
        # A round prop stops tipping at the limit of its travel, and must not go on from there.
        settled = np.flatnonzero(undisturbed & (job.each("contact") == "SETTLE"))
        job = job.with_options(settled, Options.unturned)
        return replace(job, bodies=bodies.raised(-shift), undisturbed=undisturbed)

    def store_poses(self, seats: Seats, axis: Array, groups: list[list[Object]]) -> None:
        # The bodies stand on their up axes, which makes that their Z.
        poses = [axis, axis_tilts(seats.linear)[:, 2], seats.origin, seats.shift, np.nan_to_num(seats.floor)]
        for row, pose in zip(np.flatnonzero(seats.placed).tolist(), rows_of(np.column_stack(poses)[seats.placed])):
            groups[row][0][storage.POSE] = pose

    def store_settings(self, seats: Seats, world: Array, groups: list[list[Object]]) -> None:
        """`world` (objects, 4, 4) has the matrices that the objects end with."""
        starts = np.searchsorted(self._cast.prop, np.arange(len(groups)))
        for row in np.flatnonzero(seats.placed).tolist():
            group = groups[row]
            text = self._record(self._cast.settings[row], len(group) > 1)
            for obj in group:
                obj[storage.PLACED] = text
            if len(group) > 1:
                store_anchors(group, world[starts[row] :][: len(group)])


def _record_text(settings: Settings, together: bool) -> str:
    return Settings(replace(settings.options, random_yaw=0.0, together=together), settings.terrain).text
