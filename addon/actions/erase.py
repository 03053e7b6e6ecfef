"""Erasing painted copies that nobody has changed."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ..blender import current
from ..blender.report import some_names
from ..blender.scene.family import Family, as_objects, require_object_mode
from ..blender.scene.snapshot import Snapshot
from ..blender.store import ownership
from ..blender.things.companions import find_companions
from ..blender.things.things import Things
from ..blender.tools.erasing import delete, painted_among
from ..blender.tools.paint.site import NO_PROP, Spot
from ..core.arrays import TINY, Array, length, unit
from ..core.query.ray import ray
from ..core.spatial.world import World


def erase(objects: Iterable[Object]) -> int:
    """Delete the painted copies among the objects that nobody has changed and nothing needs. Returns how many."""
    require_object_mode()
    chosen = as_objects(objects)
    current.update()
    family = Family()
    copies = painted_among(chosen, find_companions(family))
    changed, bearing = delete(copies, family)
    return len(copies) - len(changed) - len(bearing)


class Eraser:
    """One stroke, from `Eraser(...)` to `confirm` or `cancel`. Copies are only hidden until it ends."""

    def __init__(self, radius: float) -> None:
        require_object_mode()
        self.radius, self._family = radius, Family()
        snapshot = Snapshot(self._family, None)
        things = Things(self._family, snapshot)
        self._roots_of = painted_among(self._family.objects, things.companions)
        self._copies = self._family.roots(self._roots_of)

        holder = snapshot.holders(self._family, self._copies)
        low, high = snapshot.boxes_around(holder, len(self._copies))
        self._waiting = length(high - low) > 0  # A hidden copy has no box, and is out of the brush's reach.
        self._feet = np.column_stack([(low + high)[:, :2] / 2, low[:, 2]])
        self._heights = (high - low)[:, 2]
        parts = np.flatnonzero(things.surfaces(None, ~snapshot.broken))
        self._copy_of_part, self._world = holder[parts], World(snapshot.forest, snapshot.parts(parts))
        self._ground = self._world.narrowed(lambda _, part: self._copy_of_part[part] < 0)
        self._reached: list[Object] = []
        self._hidden: list[Object] = []
        self._selected: list[Object] = []  # Those of the hidden that were, since hiding deselects.

    @property
    def stride(self) -> float:
        """How far a drag goes from one dab to the next."""
        return self.radius / 2 + TINY

    def canvas_at(self, start: Array, direction: Array) -> Spot | None:
        """Where a ray meets the surface behind the copies."""
        direction = unit(direction)
        hit = ray(self._ground, start[None], direction[None], np.zeros(1, int))
        if hit.part[0] < 0:
            return None
        return Spot(start + hit.distance[0] * direction, -np.sign(hit.normal[0] @ direction) * hit.normal[0], NO_PROP)

    def click(self, start: Array, direction: Array) -> None:
        """Erase the one copy that a ray meets."""
        (part,) = ray(self._world, start[None], unit(direction)[None], np.zeros(1, int)).part
        if part >= 0 and self._copy_of_part[part] >= 0:
            self._erase(self._copy_of_part[[part]])

    def dab(self, start: Array, direction: Array) -> Spot | None:
        """Erase that, and those within the radius of the surface behind it."""
        self.click(start, direction)
        if (spot := self.canvas_at(start, direction)) is not None:
            nearest = self._feet.copy()  # On the upright line through each copy.
            nearest[:, 2] += np.clip(spot.point[2] - nearest[:, 2], 0, self._heights)
            rows = np.flatnonzero(self._waiting & (length(nearest - spot.point) <= self.radius))
            self._erase(rows[self._in_sight(spot, rows)])
        return spot

    def _in_sight(self, spot: Spot, rows: Array) -> Array:
        """Which copies (k,) are not in the next room, or on another storey."""
        if not len(rows):
            return np.zeros(0, bool)
        half = self._heights[rows, None] / 2
        starts = spot.point + spot.normal * np.minimum(half, self.radius)
        ways = self._feet[rows] + half * (0, 0, 1) - starts
        return ray(self._ground, starts, unit(ways + TINY), np.zeros(len(rows), int), length(ways)).part < 0

    def _erase(self, rows: Array) -> None:
        for row in rows[self._waiting[rows]].tolist():
            self._waiting[row] = False
            copy = self._copies[row]
            self._reached.append(copy)
            roots = self._roots_of[copy]
            if not all(ownership.is_ours(root, self._family) for root in roots):
                continue
            for obj in self._family.with_descendants(roots):
                if obj.visible_get():
                    if obj.select_get():
                        self._selected.append(obj)
                    obj.hide_set(True)
                    self._hidden.append(obj)

    def confirm(self) -> tuple[int, list[str]]:
        """How many copies were deleted, and notes."""
        copies = {copy: self._roots_of[copy] for copy in self._reached}
        self.cancel()
        changed, bearing = delete(copies, self._family)
        kept = {"Changed, copied or in use": changed, "Bearing something else": bearing}
        notes = [f"{why}, so not erased: {some_names(own)}" for why, own in kept.items() if own]
        return len(copies) - len(changed) - len(bearing), notes

    def cancel(self) -> None:
        for obj in self._hidden:
            obj.hide_set(False)
        for obj in self._selected:
            obj.select_set(True)
        self._reached, self._hidden, self._selected = [], [], []
