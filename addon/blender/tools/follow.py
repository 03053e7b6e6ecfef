"""Placing props on every frame of an animation, each from the floor of the frame before."""

from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, length, unit
from ...core.place.options import Options
from ...core.place.pipeline import place
from ...core.place.props import Placements
from ...core.rotation import tilted_to, up_of
from ...core.smoothing import blurred, draped
from ...core.steps import Steps, finish
from ...core.tolerances import WALL_COSINE, GroundSnapError, noise
from .. import current
from ..edit.bake import Channel
from ..edit.freedom import what_put_back
from ..level.picking import pick_with_options
from ..level.reading import Reading, never_mounts, read_level
from ..level.scope import Scope
from ..level.writing import worlds_for
from ..report import Report, Skipped
from ..scene.fcurves import rotation_path
from ..scene.terrain import Source
from ..table import Table

PLAYED_SLACK = 64  # In steps of rounding noise: how far from its baked place an object may play.


@dataclass
class FollowReport(Report):
    frames_without_ground: dict[Object, list[int]] = field(default_factory=dict)


class Walk:
    """The props' poses on every frame. Arrays are (frames, props, ...), or (frames, objects, ...)."""

    def __init__(
        self, scope: Scope, terrain: Source | str | None, options: Options, frames: Array, step: float
    ) -> None:
        self._scope, self._terrain, self._options, self._frames, self._step = (
            scope,
            terrain,
            options,
            frames,
            step,
        )
        self._objects = scope.objects
        shape = len(frames), len(scope.groups)
        self.placed, self.level, self.up = np.zeros(shape, bool), np.zeros(shape), np.zeros((*shape, 3))
        shape = len(frames), len(self._objects)
        self.location, self.rotation, self.lift = np.zeros((*shape, 3)), np.zeros((*shape, 4)), np.zeros((*shape, 3))
        self.place, self.changed = np.zeros((*shape, 3)), np.zeros((len(self._objects), 4), bool)
        self.linear = np.zeros((*shape, 3, 3), np.float32)
        self._first: Reading | None = None
        self._held: dict[int, str] = {}

    def _read(self, index: int) -> Reading:
        current.scene().frame_set(int(self._frames[index]))
        scope = pick_with_options(self._objects, self._terrain, self._options, guess_terrain=False)
        if scope.skipped:
            skipped = scope.skipped[0]
            raise GroundSnapError(
                f"On frame {self._frames[index]}, '{skipped.object.name}' cannot be placed: {skipped.reason}"
            )
        # The props keep the groups and the up axes that they had at first.
        scope, axis = replace(scope, picked=self._scope.picked), self._first.axis if self._first else None
        if strays := scope.companions.keys() ^ self._scope.companions.keys():
            name = min(obj.name for obj in strays)
            raise GroundSnapError(
                f"On frame {self._frames[index]}, '{name}' is not with its prop. Make it a child of that"
            )
        reading = read_level(scope, may_mount=never_mounts, axis=axis, baking=True)
        if reading.props.frames is not None:
            other = reading.scope.leaders[(reading.props.frames[:, 2, 2] < 1).argmax()]
            raise GroundSnapError(f"Follow only goes down, and '{other.name}' is set to go another way")
        self._first = self._first or reading
        self._held |= reading.held
        return reading

    def run(self) -> Steps[None]:
        count = len(self._scope.groups)
        floor, plan, grade = np.full(count, np.nan), np.zeros((count, 2)), np.zeros(count)
        for index in range(len(self._frames)):
            reading = self._read(index)
            pivot = reading.props.shown.to_world(reading.props.pivots(reading.props.shown))
            # On a slope the floor may have risen by more than a step since the last frame.
            self.level[index] = floor + self._step + grade * length(pivot[:, :2] - plan)
            placements = self._place(index, reading)
            ended = reading.props.shown.posed(placements.linear, placements.origin)
            reached = ended.to_world(reading.props.pivots(reading.props.shown))[:, 2] - reading.props.offset
            floor = np.where(placements.placed, np.fmax(placements.floor, reached), floor)
            plan = np.where(placements.placed[:, None], pivot[:, :2], plan)
            grade = np.where(placements.placed & (np.cos(placements.slope) >= WALL_COSINE), np.tan(placements.slope), 0)
            yield index / len(self._frames)

    def _place(self, index: int, reading: Reading, up: Array | None = None) -> Placements:
        """Place the props from their starting levels, tilted to `up` (n, 3) if that is given."""
        props, bodies, level = reading.props, reading.props.shown, self.level[index]
        pivots = props.pivots(bodies)
        if up is not None:
            rows = np.flatnonzero(props.each(lambda options: options.align != "KEEP") & ~props.tumbles)
            bearing = props.each(lambda options: options.mode.keeps_bearing or options.align == "PITCH")
            linear = np.where(bearing[:, None, None], tilted_to(bodies.linear, up, True), tilted_to(bodies.linear, up))
            tilted = props.constrain(bodies, bodies.turned(linear, pivots), pivots)
            bodies = bodies.replaced(rows, tilted[rows])
            props = props.with_options(rows, lambda options: replace(options, align="KEEP"))
        bodies = bodies.raised(np.nan_to_num(level - bodies.to_world(pivots)[:, 2]))
        placements = finish(
            place(reading.level.ground, props, bodies, np.where(np.isnan(level), np.nan, bodies.margin))
        )
        placements.leave(np.flatnonzero(~placements.placed), reading.props.shown)
        self.placed[index], self.up[index] = placements.placed, up_of(placements.linear)
        self._record(index, reading, worlds_for(reading, placements))
        return placements

    def _record(self, index: int, reading: Reading, world: Array) -> None:
        transforms = reading.transforms
        near = self.rotation[index - 1] if index else None
        self.location[index], self.rotation[index], turned = transforms.channels(np.arange(len(world)), world, near)
        moved = (
            np.abs(self.location[index] - transforms.location) > reading.props.shown.noise[reading.scope.prop, None] / 8
        )
        self.changed |= np.column_stack([moved, turned])
        self.lift[index], self.place[index] = transforms.inverse_frame[:, :, 2], world[:, :3, 3]
        self.linear[index] = world[:, :3, :3]

    def smooth(self, radius: int) -> Steps[None]:
        """Smooth the tilt and seat again with it; then smooth the height, but only ever upwards."""
        assert self._first is not None
        if self.changed[:, 3].any():
            up = unit(blurred(self.up, radius))
            for index in range(len(self._frames)):
                self._place(index, self._read(index), up[index])
                yield index / len(self._frames)
        for prop, placed in enumerate(self.placed.T):
            rows = np.flatnonzero(self._scope.prop == prop)
            for run in _runs(np.flatnonzero(placed)):
                rise = draped(self.place[run, rows[0], 2], radius) - self.place[run, rows[0], 2]
                self.place[run[:, None], rows, 2] += rise[:, None]
                self.location[run[:, None], rows] += self.lift[run[:, None], rows] * rise[:, None, None]
                self.changed[rows, :3] |= (self.lift[run[:, None], rows] * rise[:, None, None]).any(0)

    def verify(self) -> Steps[None]:
        """Play the baked keys, and hold the props that something else has the last word on."""
        assert self._first is not None
        size = self._first.props.shown.size[self._scope.prop]
        for index, frame in enumerate(self._frames.tolist()):
            current.scene().frame_set(frame)
            world = Table(self._objects).matrices()
            turn = length(unit(world[:, :3, :3], 1) - unit(self.linear[index], 1), 1).max(1)
            error = length(world[:, :3, 3] - self.place[index]) + turn * size
            allowed = PLAYED_SLACK * noise(
                np.maximum(np.abs(self.place[index]), np.abs(self.location[index])), size + 1
            )
            error[self._first.transforms.disabled_rows] = 0  # Blender plays no keys on a disabled companion.
            for row in np.flatnonzero(error > allowed).tolist():
                self._held.setdefault(int(self._scope.prop[row]), what_put_back(self._objects[row]))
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
        report = FollowReport([], list(self._scope.skipped), list(self._scope.notes))
        for prop, group in enumerate(self._scope.groups):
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
        placed = set(report.placed)
        report.carried = [obj for obj, prop in self._scope.companions.items() if self._scope.leaders[prop] in placed]
        return report


def _runs(numbers: Array) -> list[Array]:
    return np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []
