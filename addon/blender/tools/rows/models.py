"""What laying rows needs of the level: the shapes of their models, the ground under their curves, and a drop."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ....core.arrays import Array
from ....core.place.floors import Columns
from ....core.place.options import UP_AXES
from ....core.steps import Steps
from ....core.tools.row import distances_along
from ... import storage
from ...level.picking import pick_props
from ...level.placing import placing
from ...level.reading import read_level
from ...level.scope import Scope
from ...level.surroundings import in_its_surroundings
from ...report import Report
from ...storage import Settings


class Model(NamedTuple):
    """A prop's shape, stood on its up axis with its long side on Y."""

    prop: int  # Among those that were read together.
    settings: Settings  # With Auto resolved.
    axis: int
    matrix: Array  # (3, 3) of the object
    linear: Array  # (3, 3) from the shape to the world
    base_centre: Array  # (3,)
    bounds: Array  # (2, 3)
    margin: float
    objects: int  # With its descendants.


class Samples:
    """A sample copy of each of some rows, and the ground as those see it."""

    def __init__(self, samples: dict[Object, Settings], unseen: list[Object]) -> None:
        self._unseen = list(unseen)
        self._read(samples)
        is_fence = [(each.settings.kind, each.settings.terrain) == ("FENCE", None) for each in self.models.values()]
        if any(is_fence) and (fences := self._other_fences()):  # A fence meets another, and does not climb it.
            self._unseen += fences
            self._read(samples)

    def _read(self, samples: dict[Object, Settings]) -> None:
        scope = self._pick(list(samples), samples)
        self._family = scope.things.family
        self.skipped = dict(scope.skipped)  # Why samples cannot be used.
        self.models: dict[Object, Model] = {}
        if not scope.groups:
            return
        reading = read_level(in_its_surroundings(scope, np.inf))
        level = reading.unaimed
        self._world = level.among_neighbours(~level.traits.chosen)
        shown = level.props.shown
        shapes = zip(scope.matrices[:, :3, :3], shown.linear, shown.base_centres, shown.bounds, shown.margin)
        for prop, (obj, shape) in enumerate(zip(scope.leaders, shapes)):
            objects = len(self._family.with_descendants([obj]))
            self.models[obj] = Model(prop, reading.settings[prop], reading.axis[prop], *shape, objects)

    def _other_fences(self) -> list[Object]:
        unseen = set(self._unseen)
        copies = [obj for obj in storage.having(self._family.objects, storage.ROW_PLACE) if obj not in unseen]
        return [obj for obj in copies if getattr(storage.record_of(obj, []), "kind", None) == "FENCE"]

    def draped(self, lines: list[tuple[Model, Array]]) -> list[Array]:
        """Lines (n, 3) brought onto the floors that their models would stand on, where they have any."""
        if not lines:
            return []
        counts = [len(line) for _, line in lines]
        points = np.concatenate([line for _, line in lines])
        slack = np.repeat([model.margin for model, _ in lines], counts)
        columns = Columns(self._world, points, slack, np.repeat([model.prop for model, _ in lines], counts))
        floors = columns.heights(columns.surfacing(points[:, 2], columns.standing(points[:, 2] + slack)))
        found = []
        for (_, line), heights in zip(lines, np.split(floors, np.cumsum(counts)[:-1])):
            known = np.isfinite(heights)
            along = distances_along(line)
            filled = np.interp(along, along[known], heights[known]) if known.any() else line[:, 2]
            found.append(np.column_stack([line[:, :2], filled]))
        return found

    def seating(self, copies: dict[Object, Settings]) -> Steps[Report]:
        return placing(lambda some: self._pick(some, copies), list(copies))

    def _pick(self, objects: list[Object], settings: dict[Object, Settings]) -> Scope:
        return pick_props(objects, lambda obj, _: settings[obj], None, guess_terrain=False, unseen=self._unseen)


def settings_of_copies(model: Model, end_to_end: bool) -> Settings:
    return _settings_of_copies(model.settings, int(model.axis), end_to_end)


@lru_cache(maxsize=64)  # Props with the same instance are placed in one batch.
def _settings_of_copies(own: Settings, axis: int, end_to_end: bool) -> Settings:
    options = replace(own.options, stack=False, together=False, carry=False, instances=False)
    if end_to_end:  # The up axis is named, or a steep panel would seem to stand on its end.
        options = replace(options.unturned(), push_clear=False, random_yaw=0.0, up_axis=list(UP_AXES)[axis + 1])
    return replace(own, options=options)
