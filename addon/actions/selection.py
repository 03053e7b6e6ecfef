"""Sorting a selection into the roots of props and their terrain."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array
from ..geometry.layout import likely_terrain
from ..geometry.tolerances import MAX_PROPS, refuse_above
from ..scene import storage, terrain
from ..scene.family import Family, ancestors
from ..scene.storage import Settings, TerrainName
from ..scene.survey import Survey
from ..scene.terrain import Source
from .report import Skipped, metres, some_names

WIDE_METRES = 15  # Only a level's largest surface is taken for terrain if it is narrower than this.


class Selection:
    def __init__(
        self, objects: list[Object], settings_of: Callable[[Object], Settings], ground: Source | None, guess: bool
    ) -> None:
        """`ground` is the terrain of props whose settings name none. `guess` looks for terrain among the objects."""
        self.family = Family()
        self.notes: list[str] = []
        self.left_out = [
            Skipped(obj, "it is a collision marker") for obj in objects if storage.has(obj, storage.MARKER)
        ]
        self._chosen = [obj for obj in objects if not storage.has(obj, storage.MARKER)] if self.left_out else objects
        self._settings_of, self._ground = settings_of, ground
        self._with_terrain = cache(self._resolved)
        self._sources: dict[TerrainName | None, Source | None] = {}
        self._choose_roots()
        self._leave_out_named_terrain()
        refuse_above(len(self.roots), MAX_PROPS, "props")

        self.survey = self._surveyed()
        self.holder = self.survey.holders(self.family, self.roots)  # (parts,) the root of each, or -1
        self.ground_parts = self._ground_among(self.holder < 0)  # For each terrain: (parts,)
        if guess and (selected := self._selected_terrain()):
            self.notes.append(f"{some_names(selected)} in the selection counted as terrain")
            self._leave_out(set(selected))
            self.holder = self.survey.holders(self.family, self.roots)
            self.ground_parts = self._ground_among(self.holder < 0)
        for name, source in self._sources.items():
            if source is not None:
                terrain.require_surface(self.survey, source, self.ground_parts[name])

    def _resolved(self, settings: Settings) -> Settings:
        options, source = settings.options, terrain.by_name(settings.terrain) if settings.terrain else None
        if settings.terrain and source is None:
            self.notes.append(f"The terrain '{settings.terrain[1]}' is gone or renamed, so the default ground was used")
        if isinstance(source, Object) and storage.is_known_prop(source) and source in self._chosen:
            options, source = replace(options, stack=True), None  # A cup's table that is moving too.
        source = self._ground if source is None else source
        self._sources[terrain.name_of(source)] = source
        return Settings(options, terrain.name_of(source))

    def _choose_roots(self) -> None:
        self.roots, self.settings = [], []
        for root in self.family.roots(self._chosen):
            try:
                self.settings.append(self._with_terrain(self._settings_of(root)))
                self.roots.append(root)
            except storage.Damaged as cause:
                self.left_out += {Skipped(root, str(cause))}.difference(self.left_out)

    def _leave_out(self, objects: set[Object]) -> None:
        self._chosen = [obj for obj in self._chosen if obj not in objects]
        self._choose_roots()

    def _leave_out_named_terrain(self) -> None:
        named = [source for source in self._sources.values() if isinstance(source, Object)]
        carriers = {ancestor: source for source in named for ancestor in ancestors(source)}
        caught = {*named, *carriers}.intersection(self._chosen)
        self.left_out += [Skipped(obj, f"it carries the terrain '{carriers[obj].name}'") for obj in caught - {*named}]
        if caught:
            self._leave_out(caught)
            if not self.roots:
                self.left_out += [Skipped(obj, "it is the terrain") for obj in named if obj in caught]

    def _surveyed(self) -> Survey:
        named = [source for source in self._sources.values() if source is not None]
        wanted = None
        if len(named) == len(self._sources):
            wanted = set(self.family.with_descendants(self._chosen + self.roots))
            wanted.update(*(terrain.objects_of(self.family, source) for source in named))
        return Survey(self.family, wanted, self.roots + [each for each in named if isinstance(each, Object)])

    def _ground_among(self, free: Array) -> dict[TerrainName | None, Array]:
        return {name: terrain.ground_parts(self.survey, self.family, own, free) for name, own in self._sources.items()}

    def _selected_terrain(self) -> list[Object]:
        """The roots that are terrain caught in the selection, as after Select All."""
        count, rows = len(self.roots), np.arange(len(self.roots))
        if None not in self._sources:
            inside = {obj for own in self._sources.values() if own for obj in terrain.objects_of(self.family, own)}
            rows = rows[[root in inside for root in self.roots]]
        if len(self._chosen) < 2 or not len(rows):
            return []
        others = np.flatnonzero(np.any([*self.ground_parts.values()], axis=0))
        if len(others) or len(rows) == count:  # Otherwise they are all the terrain that there is.
            thing = self.holder.copy()
            thing[others] = count + np.arange(len(others))
            boxes = self.survey.boxes_around(thing, count + len(others))
            ground, huge = likely_terrain(boxes, np.arange(count + len(others)) < count, metres(WIDE_METRES))
            rows = rows[(ground & (huge | (not len(others))))[rows]]
        found = [self.roots[row] for row in rows if not storage.is_known_prop(self.roots[row])]
        return found if len(found) < len(self._chosen) else []
