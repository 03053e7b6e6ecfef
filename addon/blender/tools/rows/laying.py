"""Laying rows: making, moving and removing copies until each row is what its curve and model call for."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from ....core.arrays import Array, unit
from ....core.steps import Steps
from ....core.tolerances import GroundSnapError
from ... import current, storage
from ...edit.copies import linked_copies
from ...edit.transforms import Transforms
from ...report import Report
from ...scene.family import Family
from ...scene.lines import line_reader
from ...storage import Row, Settings
from ...store import ownership
from .models import Samples, settings_of_copies
from .poses import Course, Poses
from .stored import Sources, copies_in, own_copies

PITCH_SLACK = 2e-3  # In radians. A panel whose pitch is this near to the one that the ground calls for is left.


@dataclass(eq=False)
class _RowPlan:
    """What becomes of one row."""

    home: Collection
    row: Row  # As it will be stored.
    sample: Object  # An unchanged copy, which new ones are made from.
    copies: dict[int, Object]  # The row's own, by place.
    theirs: list[Object] = field(default_factory=list)  # Those that the user has changed or duplicated.
    spare: list[Object] = field(default_factory=list)  # Its own that it no longer needs.
    unused: list[Object] = field(default_factory=list)  # The sample, if that is new and has no place yet.
    only_pitched: bool = False
    easing: bool = True


class Laying:
    """Add rows, `lay` them, `store` them, and `tidy` up. Only the last deletes anything that was there before.

    The new copies go if `undo` is unwound. Putting back the others is left to the caller.
    """

    def __init__(self, undo: ExitStack) -> None:
        self._family = Family()
        self._sources = Sources(self._family)
        self._made: list[Object] = []
        self._waiting: list[_RowPlan] = []
        self._laid: list[_RowPlan] = []
        self.failures: dict[Collection, GroundSnapError] = {}  # The rows that cannot be laid stay as they are.
        undo.callback(bpy.data.batch_remove, self._made)

    @property
    def spare(self) -> list[Object]:
        """The copies that `tidy` will remove."""
        return [obj for plan in self._laid for obj in plan.spare + plan.unused]

    def add(self, home: Collection, row: Row) -> None:
        """A row that is new, or whose curve or model has changed."""
        copies = own_copies(home, self._family)
        own = set(copies.values())
        theirs = [obj for obj in copies_in(home) if obj not in own]
        gaps = row.gaps | {place for place in range(row.count) if place not in copies}
        source = self._sources.of(row)
        laid = replace(row, laid_from=source, gaps=gaps, joints=())
        # Format 2 does not tell whether anything has changed. Laid as it was then, an unchanged row does not move.
        easing = row.laid_from is not None or not row.count
        has_new_model = row.laid_from is not None and row.laid_from.build != self._sources.as_before(row).build
        if copies and not has_new_model:
            self._waiting.append(_RowPlan(home, laid, copies[min(copies)], copies, theirs, easing=easing))
        elif row.model is None:
            self.failures[home] = GroundSnapError("its model is gone, and all of its copies were changed by hand")
        else:
            laid = replace(laid, linear=np.array(row.model.matrix_world, float)[:3, :3])
            sample = self._copy(row.model, home)
            self._waiting.append(_RowPlan(home, laid, sample, {}, theirs, [*copies.values()], [sample], easing=easing))

    def add_for_pitch(self, home: Collection, row: Row) -> None:
        """A row whose ground alone has changed. Its copies keep their places in plan, and none comes or goes."""
        if copies := own_copies(home, self._family):
            self._waiting.append(_RowPlan(home, row, copies[min(copies)], copies, only_pitched=True))

    def lay(self, load: Iterable[Object] = ()) -> Steps[Report]:
        """Lay the rows that were added since the last time, in one batch. Their `load` is no ground to them."""
        plans, self._waiting = self._waiting, []
        if not plans:
            return Report()
        unseen = [*load, *self.spare]
        scales = {}
        for plan in plans:
            unseen += [plan.row.curve, *plan.home.objects, *filter(None, [plan.row.model])]
            if plan.row.model is not None and plan.sample.scale != plan.row.model.scale and not plan.only_pitched:
                scales[plan] = plan.sample.scale[:]
                self._scale(plan, plan.row.model.scale)
        current.update()
        samples = Samples({plan.sample: plan.row.settings for plan in plans}, unseen)

        starts: dict[Object, Array] = {}
        settings: dict[Object, Settings] = {}
        notes = []
        for plan, poses in self._poses(samples, plans).items():
            own = _pitched(plan, poses) if plan.only_pitched else self._filled(plan, poses)
            starts |= own
            settings |= dict.fromkeys(own, settings_of_copies(samples.models[plan.sample], plan.row.spacing is None))
            notes += poses.notes
            self._laid.append(plan)
        for plan in plans:
            if plan.home in self.failures:
                self._give_up(plan, scales.get(plan))
        report = (yield from self._seating(samples, starts, settings)) if starts else Report()
        report.notes += notes
        return report

    def _poses(self, samples: Samples, plans: list[_RowPlan]) -> dict[_RowPlan, Poses]:
        """Those that have none are in `failures`."""
        courses = {}
        with line_reader() as lines_of:
            for plan in plans:
                name = (plan.row.model or plan.sample).name
                try:
                    if plan.sample not in samples.models:
                        reason = samples.skipped.get(plan.sample, "it moves with another object")
                        raise GroundSnapError(f"'{name}' cannot be copied: {reason}")
                    courses[plan] = Course(plan.row, samples.models[plan.sample], name, lines_of(plan.row.curve))
                except GroundSnapError as cause:
                    self.failures[plan.home] = cause
        lines = [(samples.models[plan.sample], line) for plan, course in courses.items() for line in course.lines]
        draped = iter(samples.draped(lines))
        found = {}
        for plan, course in courses.items():
            try:
                found[plan] = course.poses([next(draped) for _ in course.lines], plan.easing)
            except GroundSnapError as cause:
                self.failures[plan.home] = cause
        return found

    def _filled(self, plan: _RowPlan, poses: Poses) -> dict[Object, Array]:
        """Give the row a copy for each place but its gaps. Returns their world matrices (4, 4)."""
        count = len(poses.matrices)
        plan.spare += [plan.copies.pop(place) for place in list(plan.copies) if place >= count]
        for place in range(count):
            if place not in plan.copies and place not in plan.row.gaps:
                obj = plan.unused.pop() if plan.unused else self._copy(plan.sample, plan.home)
                storage.store(obj, storage.ROW_PLACE, place)
                plan.copies[place] = obj
        plan.row = replace(plan.row, count=count, joints=poses.joints)
        return {obj: poses.matrices[place] for place, obj in sorted(plan.copies.items())}

    def _copy(self, source: Object, home: Collection) -> Object:
        made: dict[Object, Any] = linked_copies(self._family, [source], home, self._made)
        for original, obj in made.items():
            if original in self._family.children:
                self._family.children[obj] = [made[child] for child in self._family.children[original]]
        copy = made[source]
        copy.lock_location = copy.lock_rotation = (False, False, False)
        for key in (storage.RULE, storage.ANCHOR):  # The row has the rule, and would lose its joints to it.
            storage.store(copy, key, None)
        return copy

    def _scale(self, plan: _RowPlan, scale: Iterable[float]) -> None:
        for obj in plan.copies.values():
            obj.scale = tuple(scale)

    def _give_up(self, plan: _RowPlan, scale: Iterable[float] | None) -> None:
        if scale is not None:
            self._scale(plan, scale)
        if plan.unused:
            self._laid.append(replace(plan, copies={}, theirs=[], spare=[], only_pitched=True))

    def _seating(
        self, samples: Samples, starts: dict[Object, Array], settings: dict[Object, Settings]
    ) -> Steps[Report]:
        """Drop copies from their starts. One that was there before, and is skipped, goes back to where it was."""
        copies = list(starts)
        current.update()
        transforms = Transforms(copies)
        transforms.write(np.arange(len(copies)), np.array(list(starts.values())))
        current.update()
        report = yield from samples.seating(settings)
        stayed = {obj for obj, _ in report.skipped}.difference(self._made)
        if rows := [row for row, obj in enumerate(copies) if obj in stayed]:
            transforms.write(np.array(rows), transforms.world[rows])
            current.update()
        return report

    def store(self) -> None:
        """Stamp the copies as they are now, and keep what the rows were laid from."""
        for plan in self._laid:
            ownership.claim([*plan.copies.values(), *plan.spare, *plan.unused], self._family)
        for plan in self._laid:
            if not plan.only_pitched:
                storage.store(plan.home, storage.ROW, plan.row.stored)
                storage.store_each(storage.ROW_POSE, ((obj, None) for obj in plan.copies.values()))

    def tidy(self) -> list[str]:
        """Remove the spare copies, and leave to the user those that they have changed. Returns notes."""
        theirs = [obj for plan in self._laid for obj in plan.theirs]
        kept = ownership.remove(self.spare, self._family)
        for plan in self._laid if kept else ():  # Their places stay empty if the row grows again.
            if taken := {obj[storage.ROW_PLACE] for obj in plan.spare if obj in kept}:
                storage.store(plan.home, storage.ROW, replace(plan.row, gaps=plan.row.gaps | taken).stored)
        return ownership.release(theirs + kept)


def _pitched(plan: _RowPlan, poses: Poses) -> dict[Object, Array]:
    """World matrices (4, 4) for the copies whose pitch no longer suits the ground."""
    found = {}
    for place, obj in sorted(plan.copies.items()):
        if place < len(poses.matrices):
            wanted = poses.matrices[place]
            turn = unit(wanted[:3, :3], 0) - unit(np.array(obj.matrix_world)[:3, :3], 0)
            if np.abs(turn).max() > PITCH_SLACK:
                found[obj] = wanted
    return found
