"""A cast of props as a job for the placement pipeline, and the way back from its result to the scene."""

import hashlib
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ..geometry.arrays import UP, Array
from ..geometry.floors import SUNK_SHARE
from ..geometry.job import Job
from ..geometry.options import UP_AXES, Options
from ..geometry.rotation import axis_angle
from ..geometry.seat import Outcome, Seats, unconstrained
from ..geometry.shapes import Bodies
from ..scene.freedom import Freedom, reasons_to_stay
from ..scene.shapes import bodies_of
from ..scene.storage import Settings
from ..scene.transforms import Transforms
from .cast import Cast
from .memory import Memory
from .report import Report, Skipped, some_names

AIMED_TYPES = {"CAMERA", "LIGHT", "SPEAKER"}


class Stage:
    def __init__(self, cast: Cast, baking: bool = False, axis: Array | None = None) -> None:
        """The cast has at least one prop. `axis` (n,) overrides the choice of up axes."""
        self.cast = cast
        self.objects, self.prop = cast.objects, cast.prop
        leader = np.flatnonzero(np.diff(self.prop, prepend=-1))
        self.leaders = [group[0] for group in cast.groups]
        self.transforms = Transforms(self.objects, cast.table, cast.matrices)
        self.memory = Memory(cast)

        numbers: dict[Settings, int] = {}
        rule = np.array([numbers.setdefault(settings, len(numbers)) for settings in cast.settings])
        options = [settings.options for settings in numbers]
        chosen = np.array([UP_AXES.index(own.up_axis) - 1 for own in options])[rule]
        self.axis = np.where(chosen >= 0, chosen, self.memory.up_axes()) if axis is None else axis
        self.shown = bodies_of(cast.survey, cast.holder, cast.world, self.axis)

        self.held: dict[int, str] = {}  # Why props must stay.
        for row, reason in reasons_to_stay(self.transforms, baking).items():
            self.hold(row, reason)
        self.freedom = Freedom(self.transforms, leader, self.shown)
        constrain = self.freedom if self.freedom.limits_any else unconstrained
        job = Job(self.shown, options, rule, np.zeros(len(rule), bool), constrain)
        aimed = [row for row in np.flatnonzero(self.shown.size == 0) if self.leaders[row].type in AIMED_TYPES]
        self.job = job.with_options(np.array(aimed, int), _keeping_aim)

    def hold(self, row: int, reason: str) -> None:
        """Keep the prop of an object's row from moving."""
        alone = len(self.cast.groups[self.prop[row]]) == 1
        self.held.setdefault(
            int(self.prop[row]), reason if alone else f"it moves with '{self.objects[row].name}', and {reason}"
        )

    def yawed(self, bodies: Bodies, angles: Array) -> Bodies:
        """Turned about the vertical through their bases by angles (n,), as far as their locks allow."""
        turn = axis_angle(UP, angles * ~self.freedom.heading_locked)
        bodies = bodies.turned(turn @ bodies.linear, self.pivots)
        return self.job.constrain(bodies, bodies, self.pivots)

    @property
    def pivots(self) -> Array:
        return self.job.pivots(self.shown)

    def random_yaws(self) -> Array:
        """Angles (n,) that depend on each prop's name and seed, and not on what else is selected."""
        angles = self.job.each("random_yaw").astype(float)
        for row in np.flatnonzero(angles):
            key = f"{self.job.each('seed')[row]} {self.leaders[row].name}".encode()
            angles[row] *= int.from_bytes(hashlib.sha256(key).digest()[:4]) / 2**31 - 1
        return angles

    def worlds(self, seats: Seats) -> Array:
        """The world matrices (objects, 4, 4) that put the props on their seats."""
        old, shown = self.transforms.world, self.shown
        turn = (seats.linear @ shown.inverse)[self.prop]
        new = old.copy()
        new[:, :3, :3] = turn @ old[:, :3, :3]
        new[:, :3, 3] = seats.origin[self.prop] + np.einsum("nij,nj->ni", turn, old[:, :3, 3] - shown.origin[self.prop])
        return new

    def remember(self, seats: Seats, groups: list[list[Object]] | None = None, placed: bool = True) -> None:
        """Store each placed prop's up axis and, if it was `placed` and not only turned, how it was placed.

        `groups` names copies to store on instead.
        """
        self.memory.store_poses(seats, self.axis, groups or self.cast.groups, only_turned=not placed)
        if placed:
            world = self.worlds(seats) if len(self.objects) > len(self.leaders) else self.transforms.world
            self.memory.store_settings(seats, world, groups or self.cast.groups)

    def report(self, seats: Seats) -> Report:
        report = Report([], list(self.cast.skipped), list(self.cast.notes))
        for row, (group, placed) in enumerate(zip(self.cast.groups, seats.placed.tolist())):
            if row in self.held:
                report.skipped += [Skipped(obj, self.held[row]) for obj in group]
            elif placed:
                report.placed += group
            elif seats.outcome[row] == Outcome.TOO_STEEP:
                reason = f"the ground slopes {np.degrees(seats.slope[row]):.0f}°, which is over the limit"
                report.skipped += [Skipped(obj, reason) for obj in group]
            else:
                report.skipped += [Skipped(obj, "there is no ground above or below it") for obj in group]
        wheeled = seats.placed & (self.job.each("contact") == "WHEELS")
        if wheeled.any():
            self._note(report, wheeled & (self.shown.shapes.running_gear.count[self.shown.shape] == 0), NO_WHEELS)
        sunk = (self.job.each("offset") - seats.shift) * (self.job.each("contact") == "EMBED")
        self._note(report, seats.placed & (sunk > SUNK_SHARE * self.shown.extent[:, 2] + self.shown.margin), DEEP)
        self._note(report, seats.placed & self.freedom.turn_locked & (self.job.each("align") != "KEEP"), TURN_LOCKED)
        return report

    def _note(self, report: Report, which: Array, text: str) -> None:
        if which.any():
            report.notes.append(text.format(some_names([self.leaders[row] for row in np.flatnonzero(which)])))


NO_WHEELS = "No wheels were found on {}, so it was placed by its first touch"
DEEP = "The ground is so uneven under {} that embedding took more than half its height"
TURN_LOCKED = "Locked or animated rotation was kept on {}"


def _keeping_aim(options: Options) -> Options:
    """A camera or light has no footprint, and is aimed on purpose."""
    return replace(options, align="KEEP") if options.align == "FOOTPRINT" else options
