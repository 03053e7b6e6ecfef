"""Placing props on every frame of an animation, each from the floor of the frame before."""

from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array, length, unit
from ..geometry.options import Options
from ..geometry.rotation import tilted_to, up_of
from ..geometry.seat import Seats
from ..geometry.smoothing import blurred, draped
from ..geometry.steps import Steps, finish
from ..geometry.tolerances import WALL_COSINE, GroundSnapError, noise
from ..scene import current
from ..scene.bake import Channel
from ..scene.curves import rotation_path
from ..scene.freedom import what_put_back
from ..scene.table import Table
from ..scene.terrain import Source
from .cast import Cast
from .drop import cast_for
from .report import Report, Skipped
from .stage import Stage

STAYED_SLACK = 64  # In steps of rounding noise: how far from its baked place an object may play.


@dataclass
class FollowReport(Report):
    frames_without_ground: dict[Object, list[int]] = field(default_factory=dict)


class Walk:
    """The props' poses on every frame. Arrays are (frames, props, ...), or (frames, objects, ...)."""

    def __init__(self, cast: Cast, terrain: Source | str | None, options: Options, frames: Array, step: float) -> None:
        self._cast, self._terrain, self._options, self._frames, self._step = cast, terrain, options, frames, step
        self._objects = cast.objects
        shape = len(frames), len(cast.groups)
        self.placed, self.level, self.up = np.zeros(shape, bool), np.zeros(shape), np.zeros((*shape, 3))
        shape = len(frames), len(self._objects)
        self.location, self.rotation, self.lift = np.zeros((*shape, 3)), np.zeros((*shape, 4)), np.zeros((*shape, 3))
        self.place, self.changed = np.zeros((*shape, 3)), np.zeros((len(self._objects), 4), bool)
        self.linear = np.zeros((*shape, 3, 3), np.float32)
        self._first: Stage | None = None
        self._held: dict[int, str] = {}

    def _stage(self, index: int) -> Stage:
        current.scene().frame_set(int(self._frames[index]))
        cast = cast_for(self._objects, self._terrain, self._options, guess_terrain=False)
        if cast.skipped:
            skipped = cast.skipped[0]
            raise GroundSnapError(
                f"On frame {self._frames[index]}, '{skipped.object.name}' cannot be placed: {skipped.reason}"
            )
        cast.regroup(self._cast)
        stage = Stage(cast, baking=True, axis=self._first.axis if self._first else None)
        self._first = self._first or stage
        self._held |= stage.held
        return stage

    def run(self) -> Steps[None]:
        count = len(self._cast.groups)
        floor, plan, grade = np.full(count, np.nan), np.zeros((count, 2)), np.zeros(count)
        for index in range(len(self._frames)):
            stage = self._stage(index)
            pivot = stage.shown.to_world(stage.pivots)
            # On a slope the floor may have risen by more than a step since the last frame.
            self.level[index] = floor + self._step + grade * length(pivot[:, :2] - plan)
            seats = self._seat(index, stage)
            ended = stage.shown.posed(seats.linear, seats.origin)
            reached = ended.to_world(stage.pivots)[:, 2] - stage.job.each("offset")
            floor = np.where(seats.placed, np.fmax(seats.floor, reached), floor)
            plan = np.where(seats.placed[:, None], pivot[:, :2], plan)
            grade = np.where(seats.placed & (np.cos(seats.slope) >= WALL_COSINE), np.tan(seats.slope), 0)
            yield index / len(self._frames)

    def _seat(self, index: int, stage: Stage, up: Array | None = None) -> Seats:
        """Place the props from their starting levels, tilted to `up` (n, 3) if that is given."""
        job, bodies, level = stage.job, stage.shown, self.level[index]
        ground = job.ground(stage.cast.terrain())
        if up is not None:
            rows = np.flatnonzero((job.each("align") != "KEEP") & (job.each("contact") != "SETTLE"))
            bearing = (job.each("contact") == "WHEELS") | (job.each("align") == "PITCH")
            linear = np.where(bearing[:, None, None], tilted_to(bodies.linear, up, True), tilted_to(bodies.linear, up))
            tilted = job.constrain(bodies, bodies.turned(linear, stage.pivots), stage.pivots)
            bodies = bodies.replaced(rows, tilted[rows])
            job = job.with_options(rows, lambda options: replace(options, align="KEEP"))
        bodies = bodies.raised(np.nan_to_num(level - bodies.to_world(stage.pivots)[:, 2]))
        seats = finish(job.seats(ground, bodies, np.where(np.isnan(level), np.nan, bodies.margin)))
        seats.leave(np.flatnonzero(~seats.placed), stage.shown)
        self.placed[index], self.up[index] = seats.placed, up_of(seats.linear)
        self._record(index, stage, stage.worlds(seats))
        return seats

    def _record(self, index: int, stage: Stage, world: Array) -> None:
        transforms = stage.transforms
        near = self.rotation[index - 1] if index else None
        self.location[index], self.rotation[index], turned = transforms.channels(np.arange(len(world)), world, near)
        moved = np.abs(self.location[index] - transforms.location) > stage.shown.noise[stage.prop, None] / 8
        self.changed |= np.column_stack([moved, turned])
        self.lift[index], self.place[index] = transforms.inverse_frame[:, :, 2], world[:, :3, 3]
        self.linear[index] = world[:, :3, :3]

    def smooth(self, radius: int) -> Steps[None]:
        """Smooth the tilt and seat again with it; then smooth the height, but only ever upwards."""
        assert self._first is not None
        if self.changed[:, 3].any():
            up = unit(blurred(self.up, radius))
            for index in range(len(self._frames)):
                self._seat(index, self._stage(index), up[index])
                yield index / len(self._frames)
        for prop, placed in enumerate(self.placed.T):
            rows = np.flatnonzero(self._first.prop == prop)
            for run in _runs(np.flatnonzero(placed)):
                rise = draped(self.place[run, rows[0], 2], radius) - self.place[run, rows[0], 2]
                self.place[run[:, None], rows, 2] += rise[:, None]
                self.location[run[:, None], rows] += self.lift[run[:, None], rows] * rise[:, None, None]
                self.changed[rows, :3] |= (self.lift[run[:, None], rows] * rise[:, None, None]).any(0)

    def verify(self) -> Steps[None]:
        """Play the baked keys, and hold the props that something else has the last word on."""
        assert self._first is not None
        size = self._first.shown.size[self._cast.prop]
        for index, frame in enumerate(self._frames.tolist()):
            current.scene().frame_set(frame)
            world = Table(self._objects).matrices()
            turn = length(unit(world[:, :3, :3], 1) - unit(self.linear[index], 1), 1).max(1)
            error = length(world[:, :3, 3] - self.place[index]) + turn * size
            allowed = STAYED_SLACK * noise(
                np.maximum(np.abs(self.place[index]), np.abs(self.location[index])), size + 1
            )
            for row in np.flatnonzero(error > allowed).tolist():
                self._held.setdefault(int(self._cast.prop[row]), what_put_back(self._objects[row]))
            yield index / len(self._frames)

    def channels(self) -> dict[Object, dict[Channel, Array]]:
        """For each object, the channels that differ from its own animation."""
        channels = {}
        for row, obj in enumerate(self._objects):
            found = {
                ("location", axis): self.location[:, row, axis]
                for axis in np.flatnonzero(self.changed[row, :3]).tolist()
            }
            path = rotation_path(obj.rotation_mode)
            for axis in range(len(getattr(obj, path)) * self.changed[row, 3]):
                found[path, axis] = self.rotation[:, row, axis]
            channels[obj] = found
        return channels

    def report(self) -> FollowReport:
        report = FollowReport([], list(self._cast.skipped), list(self._cast.notes))
        for prop, group in enumerate(self._cast.groups):
            missed = self._frames[~self.placed[:, prop]]
            reason = self._held.get(
                prop, "it has no usable ground on any frame" if len(missed) == len(self._frames) else ""
            )
            if reason:
                report.skipped += [Skipped(obj, reason) for obj in group]
                continue
            report.placed += group
            if len(missed):
                report.frames_without_ground[group[0]] = missed.tolist()
                spans = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in _runs(missed))
                report.notes.append(f"'{group[0].name}' has no ground on frames {spans}, which are left as they were")
        return report


def _runs(numbers: Array) -> list[Array]:
    return np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []
