"""Baking animated props onto the ground."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array, length, unit
from ..geometry.options import Options, require_number
from ..geometry.rotation import tilted_to, up_of
from ..geometry.seat import Seats
from ..geometry.smoothing import blurred, draped
from ..geometry.steps import Steps, finish, stretch
from ..geometry.tolerances import MAX_COORDINATE, WALL_COSINE, GroundSnapError, refuse_above
from ..scene import bake, current, storage
from ..scene.bake import Animation
from ..scene.curves import rotation_path
from ..scene.family import Family, as_objects
from ..scene.terrain import Source
from .cast import Cast
from .drop import cast_for, options_from
from .report import Report, Skipped, metres
from .stage import Stage

STEP_METRES = 0.5
MAX_POSES = 2_000_000  # Frames times objects.
MAX_FRAME = 1_048_574  # Blender's own limit.
MAX_SMOOTHING = 100


@dataclass
class FollowReport(Report):
    frames_without_ground: dict[Object, list[int]] = field(default_factory=dict)


def follow(
    objects: Iterable[Object],
    terrain: Source | str | None = None,
    frame_start: int | None = None,
    frame_end: int | None = None,
    step_height: float | None = None,
    smoothing: int = 0,
    **options: Any,
) -> FollowReport:
    """Bake props onto the ground on every frame of a range, by default the scene's.

    `step_height` is in scene units and defaults to half a metre. `smoothing` is a number of frames each way.
    """
    return finish(following(objects, terrain, options_from(options), frame_start, frame_end, step_height, smoothing))


def unfollow(objects: Iterable[Object]) -> list[Object]:
    """Give baked props their original animation back. Returns those that had been baked."""
    chosen = as_objects(objects)
    baked = [obj for obj in dict.fromkeys(chosen + Family().roots(chosen)) if storage.has(obj, storage.BAKE)]
    for obj in baked:
        storage.require_editable(obj)
        Animation.unbaked(obj)
    for obj in baked:
        bake.unbake(obj)
    scene = current.scene()
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return baked


def following(
    objects: Iterable[Object],
    terrain: Source | str | None,
    options: Options,
    frame_start: int | None,
    frame_end: int | None,
    step_height: float | None,
    smoothing: int,
) -> Steps[FollowReport]:
    scene = current.scene()
    first, last = (
        scene.frame_start if frame_start is None else frame_start,
        scene.frame_end if frame_end is None else frame_end,
    )
    step = metres(STEP_METRES) if step_height is None else step_height
    require_number("frame_start", first, -MAX_FRAME, MAX_FRAME)
    require_number("frame_end", last, first, MAX_FRAME)
    require_number("step_height", step, 0, MAX_COORDINATE)
    require_number("smoothing", smoothing, 0, MAX_SMOOTHING)
    cast = cast_for(objects, terrain, options)
    if not cast.groups:
        return FollowReport([], cast.skipped, cast.notes)
    frames, movers = np.arange(int(first), int(last) + 1), cast.objects
    refuse_above(len(frames) * len(movers), MAX_POSES, "poses (frames times objects)")

    playing = {obj: Animation.playing(obj) for obj in movers}
    originals = {obj: Animation.unbaked(obj) for obj in movers}
    now, subframe, baked = scene.frame_current, scene.frame_subframe, []
    try:
        for obj in movers:
            originals[obj].play_on(obj)
        walk = _Walk(cast, terrain, options, frames, step)
        yield from stretch(walk.run(), 0, 0.5 if smoothing else 1)
        if smoothing:
            yield from stretch(walk.smooth(int(smoothing)), 0.5, 1)
        report = walk.report()
        for obj, channels in walk.channels():
            if obj in report.placed:
                bake.bake(obj, originals[obj], frames, channels)
                baked.append(obj)
                if storage.has(obj, storage.BAKE) and playing[obj].action != originals[obj].action:
                    bake.discard(playing[obj].action)
    finally:
        for obj in set(movers) - set(baked):
            playing[obj].play_on(obj)
        scene.frame_set(now, subframe=subframe)
    return report


class _Walk:
    """The props' poses on every frame. Arrays are (frames, props, ...), or (frames, objects, ...)."""

    def __init__(self, cast: Cast, terrain: Source | str | None, options: Options, frames: Array, step: float) -> None:
        self._cast, self._terrain, self._options, self._frames, self._step = cast, terrain, options, frames, step
        self._objects = cast.objects
        shape = len(frames), len(cast.groups)
        self.placed, self.level, self.up = np.zeros(shape, bool), np.zeros(shape), np.zeros((*shape, 3))
        shape = len(frames), len(self._objects)
        self.location, self.rotation, self.lift = np.zeros((*shape, 3)), np.zeros((*shape, 4)), np.zeros((*shape, 3))
        self.height, self.changed = np.zeros(shape), np.zeros((len(self._objects), 4), bool)
        self._first: Stage | None = None
        self._held: dict[int, str] = {}

    def _stage(self, index: int) -> Stage:
        current.scene().frame_set(int(self._frames[index]))
        cast = cast_for(self._objects, self._terrain, self._options)
        for skipped in cast.skipped:
            raise GroundSnapError(
                f"On frame {self._frames[index]}, '{skipped.object.name}' cannot be placed: {skipped.reason}"
            )
        cast.regroup(self._cast)
        stage = Stage(cast, will_key=True, axis=self._first.axis if self._first else None)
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
            reached = stage.shown.posed(seats.linear, seats.origin).to_world(stage.pivots)[:, 2] - stage.job.each(
                "offset"
            )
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
        self.lift[index], self.height[index] = transforms.inverse_frame[:, :, 2], world[:, 2, 3]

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
                rise = draped(self.height[run, rows[0]], radius) - self.height[run, rows[0]]
                self.location[run[:, None], rows] += self.lift[run[:, None], rows] * rise[:, None, None]
                self.changed[rows, :3] |= (self.lift[run[:, None], rows] * rise[:, None, None]).any(0)

    def channels(self) -> Iterable[tuple[Object, dict[tuple[str, int], Array]]]:
        """For each object, the channels that differ from its own animation."""
        for row, obj in enumerate(self._objects):
            found = {
                ("location", axis): self.location[:, row, axis]
                for axis in np.flatnonzero(self.changed[row, :3]).tolist()
            }
            path = rotation_path(obj.rotation_mode)
            for axis in range(len(getattr(obj, path)) * self.changed[row, 3]):
                found[path, axis] = self.rotation[:, row, axis]
            yield obj, found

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
