"""Dragging props over the ground. The ground is indexed once, and the scene is never updated on the way."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NoReturn

import bpy
import numpy as np
from bpy.types import Object

from ..geometry.arrays import UP, Array, apply, evenly_few, flagged
from ..geometry.options import Options
from ..geometry.placement import place
from ..geometry.rotation import axis_angle
from ..geometry.seat import Seats
from ..geometry.stack import base_levels
from ..geometry.steps import finish
from ..geometry.tolerances import APART, WALL_COSINE, GroundSnapError
from ..geometry.touch import first_touch
from ..scene import current
from ..scene.curves import active_curves, is_transform_curve
from ..scene.terrain import Source
from .drop import cast_for, write_seats
from .report import Report, Skipped
from .stage import Stage

CONTACT_SHARE = 1e-3  # Gaps under this share of a prop's size are shown as contacts.
MOST_CONTACTS_SHOWN = 16  # For each of as many props. The rest show only their first.
HOVER_SHARE = 0.05  # Props start this share of their height over the surface under the cursor.


class Drag:
    """One drag, from `Drag(...)` to `confirm` or `cancel`. The first object is the one under the cursor."""

    def __init__(self, objects: Iterable[Object], terrain: Source | str | None, options: Options) -> None:
        objects = list(objects)
        cast = cast_for(objects, terrain, options)
        if not cast.groups:
            _refuse(cast.skipped)
        self._stage = stage = Stage(cast)
        if len(stage.held) == len(cast.groups):
            _refuse(stage.report(Seats.unplaced(stage.shown)).skipped)
        self.ground = cast.terrain().whole()
        if not len(self.ground.mesh):
            raise GroundSnapError(f"There is no ground for '{stage.leaders[0].name}' to slide on")
        self._job = replace(stage.job, fixed=flagged(list(stage.held), len(stage.shown)))
        self._free = np.flatnonzero(~self._job.fixed)
        self._lead = next((row for row in self._free if objects[0] in cast.groups[row]), self._free[0])
        self._pivots = stage.shown.to_world(stage.pivots)
        self.start: Array = self._pivots[self._lead]
        # How far each prop stands above its floor on other props of the selection.
        stacked = finish(place(self.ground, self._job, stage.shown))
        alone = finish(self._job.seats(self.ground, stage.shown))
        levels = [base_levels(stage.shown.posed(seats.linear, seats.origin)) for seats in (stacked, alone)]
        rise = (levels[0] - levels[1]) * (stacked.placed & alone.placed)
        self._rise = np.where(rise > APART * stage.shown.margin, rise, 0)
        self.seats = Seats.unplaced(stage.shown)
        self._copies: list[Object] = []

    @property
    def lead(self) -> tuple[Array, Array, float]:
        """The pivot (3,), ground normal (3,) and slope of the prop under the cursor."""
        ended = self._stage.shown.posed(self.seats.linear, self.seats.origin)
        return (
            ended.to_world(self._stage.pivots)[self._lead],
            self.seats.normal[self._lead],
            self.seats.slope[self._lead],
        )

    @property
    def size(self) -> float:
        return float(self._stage.shown.size[self._lead])

    def contacts(self) -> Array:
        """The points (k, 3) at which the props touch."""
        ended = self._stage.shown.posed(self.seats.linear, self.seats.origin)[self._free[:MOST_CONTACTS_SHOWN]]
        ended = ended.raised(-self._job.each("offset")[ended.ids])
        band = CONTACT_SHARE * ended.size
        touch = first_touch(self.ground, ended, reach=band, band=band)
        resting = (touch.gap <= band) & np.isin(self._job.each("contact")[ended.ids], ["REST", "WHEELS", "SETTLE"])
        rows = np.flatnonzero(resting[touch.close_body])
        rows = rows[evenly_few(touch.close_body[rows], MOST_CONTACTS_SHOWN)]
        return np.concatenate([self.seats.point[self._free], touch.close_point[rows]])

    def move(self, point: Array, normal: Array, yaw: float) -> bool:
        """Bring the props to a point (3,) of the ground. If any would have no ground, none moves."""
        stage, shown = self._stage, self._stage.shown
        point = point + normal * shown.margin[self._lead] * APART * (normal[2] < WALL_COSINE)  # Off a wall or ceiling.
        arms = apply(np.broadcast_to(axis_angle(UP, np.array([yaw])), (len(shown), 3, 3)), self._pivots - self.start)
        arms[:, 2] = -(arms[:, :2] @ normal[:2]) / normal[2] if normal[2] >= WALL_COSINE else 0
        arms[:, 2] += (self._rise + HOVER_SHARE * shown.extent[:, 2]) * (1 + (self._rise > 0) / 4) * (normal[2] > 0)
        bodies = stage.yawed(
            shown.posed(shown.linear, shown.origin + point + arms - self._pivots), np.full(len(shown), yaw)
        )
        held = np.flatnonzero(self._job.fixed)
        bodies = bodies.replaced(held, shown[held])
        seats = finish(place(self.ground, replace(self._job, bodies=bodies), bodies, stacking=bool(self._rise.any())))
        if not seats.placed[self._free].all():
            return False
        self.seats = seats
        rows = np.flatnonzero(seats.placed[stage.prop])
        stage.transforms.write(rows, stage.worlds(seats)[rows])
        return True

    def stamp(self) -> None:
        """Leave linked copies of the props where they are now."""
        stage = self._stage
        roots = dict.fromkeys(obj for obj, placed in zip(stage.objects, self.seats.placed[stage.prop]) if placed)
        copies: dict[Object, Any] = {obj: obj.copy() for obj in stage.cast.family.with_descendants(roots)}
        self._copies += copies.values()
        for collection in [current.scene().collection, *current.scene().collection.children_recursive]:
            for obj in [obj for obj in collection.objects if obj in copies and collection.library is None]:
                collection.objects.link(copies[obj])
        for obj, copy in copies.items():
            _point_at_copies(copy, copies)
            if (
                obj in roots
                and copy.animation_data
                and any(map(is_transform_curve, active_curves(copy.animation_data)))
            ):
                copy.animation_data.action = None  # The shared keys would pull it onto the original.
            if obj.hide_get():
                copy.hide_set(True)
            if copy.visible_get():
                copy.select_set(False)
        stage.remember(self.seats, [[copies.get(obj, obj) for obj in group] for group in stage.cast.groups])

    def confirm(self) -> Report:
        stage = self._stage
        if not self.seats.placed.any():
            return Report()
        stage.transforms.restore()
        current.view_layer().update()
        while not write_seats(stage, self.seats):
            self.seats.leave(np.array(list(stage.held), int), stage.shown)
        stage.remember(self.seats)
        return stage.report(self.seats)

    def cancel(self) -> None:
        self._stage.transforms.restore()
        if self._copies:
            bpy.data.batch_remove(self._copies)
        self._copies = []


def _refuse(skipped: list[Skipped]) -> NoReturn:
    reasons = [f"'{obj.name}' cannot slide: {reason}" for obj, reason in skipped]
    raise GroundSnapError(reasons[0] if reasons else "Nothing is selected")


def _point_at_copies(copy: Object, copies: dict[Object, Object]) -> None:
    if copy.parent in copies:
        inverse = copy.matrix_parent_inverse.copy()
        settings = copy.parent_type, copy.parent_bone
        copy.parent = copies[copy.parent]
        (copy.parent_type, copy.parent_bone), copy.matrix_parent_inverse = settings, inverse
    link: Any
    for link in [*copy.modifiers, *copy.constraints]:
        for name in ("object", "target", "mirror_object", "offset_object"):
            if isinstance(target := getattr(link, name, None), Object) and target in copies:
                setattr(link, name, copies[target])
