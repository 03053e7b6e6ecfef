"""Sorting a selection into props, terrain and objects that cannot be used."""

from collections.abc import Callable
from functools import cache

import numpy as np
from bpy.types import Object
from mathutils.kdtree import KDTree

from ..geometry.arrays import Array, components, determinants, flagged, length
from ..geometry.terrain import Terrain
from ..geometry.tolerances import MAX_COORDINATE, MAX_PROPS, noise, refuse_above
from ..scene import storage, terrain
from ..scene.family import Family, ancestors, require_object_mode
from ..scene.meshes import SURFACE_TYPES
from ..scene.storage import Settings, TerrainName
from ..scene.survey import DISABLED, NOT_FINITE, Survey
from ..scene.table import Table
from ..scene.terrain import Source
from .report import Skipped, some_names

LARGEST_SHARE = 0.5  # Selected terrain covers at least this share of the scene's largest surface.
FLAT_SHARE = 1e-9  # A matrix that keeps less than this share of a cube's volume has zero scale.
ANCHOR_SLACK = 64  # In steps of rounding noise.


class Cast:
    """The props of one action, each a group of root objects with the leader first, and their ground."""

    def __init__(
        self,
        objects: list[Object],
        settings_of: Callable[[Object], Settings],
        ground: Source | None,
        together: bool = False,
    ) -> None:
        """`ground` is the terrain of props whose settings name none."""
        require_object_mode()
        self.skipped = [Skipped(obj, "it is a collision marker") for obj in objects if storage.has(obj, storage.MARKER)]
        self.notes: list[str] = []
        self.family = Family()
        self._chosen = [obj for obj in objects if not storage.has(obj, storage.MARKER)] if self.skipped else objects
        self._settings_of, self._ground = settings_of, ground
        self._with_terrain = cache(self._resolved)
        self._sources: dict[TerrainName | None, Source | None] = {}
        self._choose_roots()
        self._leave_out_named_terrain()
        refuse_above(len(self._roots), MAX_PROPS, "props")

        named = [source for source in self._sources.values() if source is not None]
        wanted = None
        if len(named) == len(self._sources):
            wanted = set(self.family.with_descendants(self._chosen + self._roots))
            wanted.update(*(terrain.objects_of(self.family, source) for source in named))
        hidden = [root for root in self._roots if root in self.family.children and root.hide_get()]
        asked_for = [
            *self._roots,
            *self.family.with_descendants(hidden),
            *(each for each in named if isinstance(each, Object)),
        ]
        self.survey = Survey(self.family, wanted, asked_for)
        self._holder = self.survey.holders(self.family, self._roots)
        self._parts = self._find_ground()
        self._group(self._usable_roots(), together)

    def _resolved(self, settings: Settings) -> Settings:
        source = settings.terrain and terrain.by_name(settings.terrain)
        if settings.terrain and source is None:
            self.notes.append(f"The terrain '{settings.terrain[1]}' is gone or renamed, so the default ground was used")
        source = self._ground if source is None else source
        self._sources[terrain.name_of(source)] = source
        return Settings(settings.options, terrain.name_of(source))

    def _choose_roots(self) -> None:
        self._roots = self.family.roots(self._chosen)
        self._settings = [self._with_terrain(self._settings_of(root)) for root in self._roots]

    def _leave_out(self, objects: set[Object]) -> None:
        self._chosen = [obj for obj in self._chosen if obj not in objects]
        self._choose_roots()

    def _leave_out_named_terrain(self) -> None:
        named = [source for source in self._sources.values() if isinstance(source, Object)]
        carriers = {ancestor: source for source in named for ancestor in ancestors(source)}
        caught = {*named, *carriers}.intersection(self._chosen)
        self.skipped += [Skipped(obj, f"it carries the terrain '{carriers[obj].name}'") for obj in caught - {*named}]
        if caught:
            self._leave_out(caught)
            if not self._roots:
                self.skipped += [Skipped(obj, "it is the terrain") for obj in named if obj in caught]

    def _find_ground(self) -> dict[TerrainName | None, Array]:
        def ground(free: Array) -> dict[TerrainName | None, Array]:
            return {
                name: terrain.ground_parts(self.survey, self.family, own, free) for name, own in self._sources.items()
            }

        parts = ground(self._holder < 0)
        bare = not any(own.any() for own in parts.values())
        if selected := self._selected_terrain(bare, ground):
            self.notes.append(f"{some_names(selected)} in the selection counted as terrain")
            self._leave_out(set(selected))
            self._holder = self.survey.holders(self.family, self._roots)
            parts = ground(self._holder < 0)
        for name, source in self._sources.items():
            if source is not None:
                terrain.require_surface(self.survey, source, parts[name])
        return parts

    def _selected_terrain(self, bare: bool, ground: Callable[[Array], dict[TerrainName | None, Array]]) -> list[Object]:
        """The roots that are terrain caught in the selection, as after Select All."""
        if len(self._chosen) < 2:
            return []
        areas = self.survey.plan_areas(self._holder, len(self._roots))
        low, high = self.survey.boxes
        huge = terrain.terrain_sized(areas) & (areas >= LARGEST_SHARE * (high - low)[:, :2].prod(1).max(initial=0))
        if not bare and not huge.any():
            return []
        suspect = np.append(huge | bare, False)[self._holder] & ~self.survey.broken
        rows = np.unique(self._holder[np.any([*ground(suspect).values()], axis=0)])
        rows = rows[[not storage.is_known_prop(self._roots[row]) for row in rows]]
        if bare and len(rows) and (self._ground is None or len(rows) == len(self._roots)):
            rows = rows[huge[rows] | (areas[rows] >= LARGEST_SHARE * areas[rows].max())]
            rows = rows[: 0 if len(rows) == len(self._chosen) else None]
        return [self._roots[row] for row in rows]

    def _usable_roots(self) -> Array:
        self._table = table = Table(self._roots)
        self._world = world = table.matrices()
        reasons: dict[int, str] = {}
        sound = (np.abs(world) < MAX_COORDINATE).all((1, 2))
        for matrices in (world[sound, :3, :3], table.matrices("matrix_basis")[sound, :3, :3]):
            flat = ~(np.abs(determinants(matrices)) > FLAT_SHARE * length(matrices, 1).prod(1))
            reasons |= dict.fromkeys(np.flatnonzero(sound)[flat].tolist(), "it has zero scale, or its parent has")
        reasons |= dict.fromkeys(np.flatnonzero(~sound).tolist(), f"it {NOT_FINITE}")
        for part in np.flatnonzero(self.survey.broken & (self._holder >= 0)):
            owner, row = self.survey.owners[part], int(self._holder[part])
            reasons[row] = f"it {NOT_FINITE}" if owner == self._roots[row] else f"its child '{owner.name}' {NOT_FINITE}"
        for row in np.flatnonzero(~flagged(self._holder, len(world) + 1)[:-1]).tolist():
            if not self.survey.is_evaluated(self._roots[row]):
                reasons[row] = f"it {DISABLED}"
            elif any(map(_is_hidden_shape, self.family.with_descendants(self._roots[row : row + 1]))):
                reasons[row] = "all of its surface is hidden"
        self.skipped += [Skipped(self._roots[row], reason) for row, reason in sorted(reasons.items())]
        return np.flatnonzero(~flagged(list(reasons), len(world)))

    def _group(self, rows: Array, together: bool) -> None:
        if not together and not any(settings.options.together for settings in set(self._settings)):
            self._set_groups(rows, np.arange(len(rows)))
            return
        prop = np.zeros(len(rows), int) if together else np.unique(self._anchor_groups(rows), return_inverse=True)[1]
        sizes = self.survey.surface_sizes(self._holder, len(self._roots))[rows]
        order = np.lexsort(([self._roots[row].name for row in rows], -sizes, prop))  # The largest leads.
        self._set_groups(rows[order], prop[order])

    def regroup(self, other: "Cast") -> None:
        """Group the props as another cast of the same objects does."""
        row = {root: index for index, root in enumerate(self._roots)}
        self._set_groups(np.array([row[obj] for obj in other.objects]), other.prop)

    def _set_groups(self, rows: Array, prop: Array) -> None:
        self.objects = [self._roots[row] for row in rows.tolist()]
        self.prop = prop  # (objects,) sorted
        self.table = self._table.some(rows)
        starts = np.flatnonzero(np.diff(prop, prepend=-1)).tolist()
        self.groups = [self.objects[start:end] for start, end in zip(starts, [*starts[1:], None])]
        prop_of_root = np.full(len(self._roots) + 1, -1)
        prop_of_root[rows] = prop
        self.holder = prop_of_root[self._holder]  # (parts,) the prop of each part of the survey, or -1
        self.world = self._world[rows[starts]]
        self.settings = [self._settings[row] for row in rows[starts].tolist()]

    def _anchor_groups(self, rows: Array) -> Array:
        """Parts that were joined share a point in the world. Their copies share another."""
        anchors = {}
        for index, row in enumerate(rows.tolist()):
            local = storage.numbers(self._roots[row], storage.ANCHOR, 3)
            if local and self._settings[row].options.together:
                anchors[index] = (self._world[row] @ [*local, 1], length(self._world[row, :3, :3] @ local))
        points = KDTree(len(anchors))
        for index, (point, _) in anchors.items():
            points.insert(point[:3], index)
        points.balance()
        first = np.arange(len(rows))
        for index, (point, arm) in anchors.items():
            if first[index] == index:
                near = points.find_range(point[:3], ANCHOR_SLACK * float(noise(point, arm)))
                first[[other for _, other, _ in near]] = index
        return components(len(rows), np.arange(len(rows)), first)

    def terrain(self) -> Terrain:
        """All the props' ground. Where their terrains differ, each sees only its own."""
        seen = np.array(list(self._parts.values())).reshape(len(self._parts), -1)
        parts = np.flatnonzero(seen.any(0))
        found = self.survey.terrain(parts)
        if len(seen) < 2:
            return found
        order = {name: index for index, name in enumerate(self._parts)}
        own, seen = np.array([order[settings.terrain] for settings in self.settings]), seen[:, parts]
        return Terrain(found.meshes, found.mesh, found.matrices, lambda ids, part: seen[own[ids], part])


def _is_hidden_shape(obj: Object) -> bool:
    return (obj.type in SURFACE_TYPES or obj.instance_collection is not None) and not obj.visible_get()


def store_anchors(objects: list[Object], world: Array) -> None:
    """Mark objects with matrices (n, 4, 4) as parts of one body, by a point that they share."""
    for obj, local in zip(objects, np.linalg.pinv(world) @ world[0, :, 3]):
        obj[storage.ANCHOR] = local[:3].tolist()
