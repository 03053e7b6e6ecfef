"""Sorting a selection into props, in groups that move as one body, and their ground."""

import zlib
from collections.abc import Callable, Container, Iterable
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array, determinants, flagged, length
from ...core.level.layout import likely_terrain
from ...core.place.options import AUTO, Options
from ...core.spatial.world import World
from ...core.tolerances import MAX_COORDINATE, MAX_PROPS, refuse_above
from .. import current, storage
from ..anchors import anchor_groups
from ..family import Family, ancestors, as_objects, require_object_mode
from ..report import Skipped, some_names
from ..roles import is_hidden_shape, metaball_family
from ..scatters import Scatter, scatters_among
from ..snapshot import DISABLED, NOT_FINITE, Snapshot
from ..storage import Settings, TerrainName
from ..table import Table
from ..terrain import Source, by_name, find_terrain, ground_parts, name_of, objects_of, require_surface
from ..units import metres
from .last_drop import deliberate_record

WIDE_METRES = 15  # Only a level's largest surface is taken for terrain if it is narrower than this.
NO_VOLUME_SHARE = 1e-9  # A matrix that keeps less than this share of a cube's volume has zero scale.


class Selection:
    """Each of `groups` is one prop, with its leader first. The instances of `scatters` come last, as empty groups."""

    def __init__(
        self,
        objects: list[Object],
        settings_of: Callable[[Object], Settings],
        ground: Source | None,
        together: bool = False,
        guess_terrain: bool = True,
        scatters: bool = False,
        unseen: Iterable[Object] = (),
    ) -> None:
        """`ground` is the terrain of props whose settings name none. `guess_terrain` looks for it among the objects.

        With `scatters`, instances are props where the settings say so. `unseen` objects are no ground or obstacle.
        """
        self.family = Family()
        self._unseen = set(self.family.with_descendants(unseen))
        self.notes: list[str] = []
        self.unselected: list[Object] = []  # Each goes with its carrier or, with none, is a bystander.
        self.carriers: dict[Object, Object] = {}
        self.strays: set[Object] = set()  # Those that have lost touch with their carriers, and land on them anew.
        self._left_out = [Skipped(obj, "it is a collision marker") for obj in storage.having(objects, storage.MARKER)]
        self._chosen = [obj for obj in objects if not storage.has(obj, storage.MARKER)] if self._left_out else objects
        self._settings_of, self._ground, self._together = settings_of, ground, together
        self._with_terrain = cache(self._resolved)
        self._sources: dict[TerrainName | None, Source | None] = {}
        self._choose_roots()
        if not self._roots:  # There is ground even with nothing to put on it.
            self._with_terrain(Settings(Options()))
        refuse_above(len(self._roots), MAX_PROPS, "props")
        self.snapshot = self._taken()
        self._find_scatters(scatters)
        self._leave_out_named_terrain()
        self._find_ground()
        if guess_terrain and (selected := self._selected_terrain()):
            self.notes.append(f"{some_names(selected)} in the selection counted as terrain")
            self._leave_out(set(selected))
            self._find_ground()
        for name, source in self._sources.items():
            if source is not None:
                require_surface(self.snapshot, source, self._ground_parts[name])
        self._group()

    @classmethod
    def of(
        cls, objects: Iterable[Object], terrain: Source | str | None, options: Options, recall: bool = False, **how: Any
    ) -> "Selection":
        """The props among the objects, each with its pinned rule or else these options.

        With `recall`, Auto leaves a prop that is still on its wall, in its pile or in its row as it was put there.
        """
        require_object_mode()
        default, chosen = Settings(options), as_objects(objects)
        recall &= (options.contact, options.toward) == (AUTO, "DOWN")
        current.update()

        def settings_of(obj: Object) -> Settings:
            return storage.rule_of(obj) or (recall and deliberate_record(obj)) or default

        return cls(chosen, settings_of, find_terrain(terrain), options.together, **how)

    def including(self, objects: list[Object], strays: Container[Object] = ()) -> "Selection":
        """Each keeps its kind. One of the `strays` also keeps its rule, or the options that it was dropped with."""

        @cache
        def settings_of(record: Settings | None, lands: bool) -> Settings:
            options = record.options if record and lands else Options()
            return Settings(options, self.settings[0].terrain, record.kind if record else None)

        other = copy(self)
        other.unselected, other._roots = self.unselected + objects, self._roots + objects
        records = (storage.rule_of(obj, []) or storage.read(obj, storage.PLACED, []) for obj in objects)
        added = [settings_of(record, obj in strays) for obj, record in zip(objects, records)]
        other._settings = self._settings + added
        other._find_ground()
        other._group()
        return other

    def _resolved(self, settings: Settings) -> Settings:
        options, source = settings.options, by_name(settings.terrain) if settings.terrain else None
        if settings.terrain and source is None:
            self.notes.append(f"The terrain '{settings.terrain[1]}' is gone or renamed, so the default ground was used")
        if isinstance(source, Object) and storage.is_known_prop(source) and source in self._chosen:
            options, source = replace(options, stack=True), None  # A cup's table that is moving too.
        source = self._ground if source is None else source
        self._sources[name_of(source)] = source
        return Settings(options, name_of(source), settings.kind)

    def _choose_roots(self) -> None:
        self._roots, self._settings = [], []
        for root in self.family.roots(self._chosen):
            try:
                self._settings.append(self._with_terrain(self._settings_of(root)))
                self._roots.append(root)
            except storage.Damaged as cause:
                self._left_out += {Skipped(root, str(cause))}.difference(self._left_out)

    def _leave_out(self, objects: set[Object]) -> None:
        self._chosen = [obj for obj in self._chosen if obj not in objects]
        self._choose_roots()

    def _find_scatters(self, allowed: bool) -> None:
        """A scatter itself stays, and any surface of its own is ground."""
        owners = self.snapshot.node_instances if allowed and not self._together else {}
        asked = {obj: own for obj, own in zip(self._roots, self._settings) if obj in owners} if owners else {}
        self.scatters = scatters_among(self.snapshot, [obj for obj, own in asked.items() if own.options.instances])
        self._scatter_settings = [asked[each.owner] for each in self.scatters]
        self._scattered = np.concatenate([NO_INDICES, *(each.parts for each in self.scatters)])
        refuse_above(len(self._roots) + sum(len(each.ids) for each in self.scatters), MAX_PROPS, "props and instances")
        if self.scatters:
            self._leave_out({each.owner for each in self.scatters})

    def _leave_out_named_terrain(self) -> None:
        named = [source for source in self._sources.values() if isinstance(source, Object)]
        carriers = {ancestor: source for source in named for ancestor in ancestors(source)}
        caught = {*named, *carriers}.intersection(self._chosen)
        self._left_out += [Skipped(obj, f"it carries the terrain '{carriers[obj].name}'") for obj in caught - {*named}]
        if caught:
            self._leave_out(caught)
            if not self._roots and not self.scatters:
                self._left_out += [Skipped(obj, "it is the terrain") for obj in named if obj in caught]

    def _taken(self) -> Snapshot:
        """Only what can matter is read. To a prop that pushes or carries, all does."""
        named = [source for source in self._sources.values() if source is not None]
        self._sees_all = any(each.options.push_clear or each.options.carry for each in set(self._settings))
        wanted = None
        if len(named) == len(self._sources) and not self._sees_all:
            wanted = set(self.family.with_descendants(self._chosen + self._roots))
            wanted.update(*(objects_of(self.family, source) for source in named))
        return Snapshot(self.family, wanted, [*self._roots, *named])

    def _find_ground(self) -> None:
        snapshot = self.snapshot
        self._holder = snapshot.holders(self.family, self._roots)  # (parts,) the root of each, or -1
        # An instance of a prop's own collection moves when the prop does.
        self._echoes = snapshot.instances_of(set(self.family.with_descendants(self._roots)))
        free = (self._holder < 0) & ~self._echoes
        free[self._scattered] = False
        if self._unseen:
            free &= np.array([owner not in self._unseen for owner in snapshot.owners], bool)
        self._ground_parts = {
            name: ground_parts(snapshot, self.family, own, free) for name, own in self._sources.items()
        }
        self.ground = np.flatnonzero(np.any([*self._ground_parts.values()], axis=0))  # The parts of `world`.
        self.solid = self.ground  # The parts of `solids`.
        if self._sees_all and None not in self._sources:
            self.solid = np.union1d(self.ground, np.flatnonzero(ground_parts(snapshot, self.family, None, free)))

    def _selected_terrain(self) -> list[Object]:
        """The roots that are terrain caught in the selection, as after Select All."""
        count, rows, others = len(self._roots), np.arange(len(self._roots)), self.ground
        if None not in self._sources:
            inside = {obj for own in self._sources.values() if own for obj in objects_of(self.family, own)}
            rows = rows[[root in inside for root in self._roots]]
        if len(self._chosen) + len(self.scatters) < 2 or not len(rows):
            return []
        if len(others) or len(rows) == count:  # Otherwise they are all the terrain that there is.
            thing = self._holder.copy()
            thing[others] = count + np.arange(len(others))
            boxes = self.snapshot.boxes_around(thing, count + len(others))
            ground, huge = likely_terrain(boxes, np.arange(count + len(others)) < count, metres(WIDE_METRES))
            rows = rows[(ground & (huge | (not len(others))))[rows]]
        found = [self._roots[row] for row in rows if not storage.is_known_prop(self._roots[row])]
        return found if len(found) < len(self._chosen) + len(self.scatters) else []

    def _group(self) -> None:
        table, settings = Table(self._roots), self._settings
        self._matrices = table.matrices()
        faults = self._faults(self._matrices, table.matrices("matrix_basis"))
        self.unusable = [Skipped(self._roots[row], reason) for row, reason in sorted(faults.items())]
        self.skipped = self._left_out + self.unusable
        rows = np.flatnonzero(~flagged(list(faults), len(self._roots)))
        if not self._together and not any(each.options.together for each in set(settings)):
            self._set_groups(rows, np.arange(len(rows)))
            return
        objects, joinable = [self._roots[row] for row in rows], [settings[row].options.together for row in rows]
        if self._together:
            prop = np.cumsum(rows >= len(self._roots) - len(self.unselected))
        else:
            prop = anchor_groups(objects, self._matrices[rows], joinable, self.notes)
        sizes = self.snapshot.surface_sizes(self._holder, len(self._roots))[rows]
        order = np.lexsort((np.array([obj.name for obj in objects]), -sizes, prop))  # The largest leads.
        self._set_groups(rows[order], prop[order])

    def _faults(self, world: Array, basis: Array) -> dict[int, str]:
        """Why roots cannot be used, by row."""
        holder, roots, snapshot = self._holder, self._roots, self.snapshot
        faults: dict[int, str] = {}
        sound = (np.abs(world) < MAX_COORDINATE).all((1, 2))
        for matrices in (world[sound, :3, :3], basis[sound, :3, :3]):
            flat = ~(np.abs(determinants(matrices)) > NO_VOLUME_SHARE * length(matrices, 1).prod(1))
            faults |= dict.fromkeys(np.flatnonzero(sound)[flat].tolist(), "it has zero scale, or its parent has")
        faults |= dict.fromkeys(np.flatnonzero(~sound).tolist(), f"it {NOT_FINITE}")
        for part in np.flatnonzero(snapshot.broken & (holder >= 0)):
            owner, row = snapshot.owners[part], int(holder[part])
            faults[row] = f"it {NOT_FINITE}" if owner == roots[row] else f"its child '{owner.name}' {NOT_FINITE}"
        for row in np.flatnonzero(~flagged(holder[holder >= 0], len(roots))).tolist():
            if not snapshot.is_evaluated(roots[row]):
                faults[row] = f"it {DISABLED}"
            elif any(map(is_hidden_shape, self.family.with_descendants([roots[row]]))):
                faults[row] = "all of its surface is hidden"
        for row, root in enumerate(roots if bpy.data.metaballs else ()):
            moving = self.family.with_descendants(roots if self._together else [root])
            if apart := [obj for obj in metaball_family(root) if obj not in moving]:
                faults[row] = f"it has one surface with {some_names(apart)}. Select them all and turn on Together"
        return faults

    def regroup(self, other: "Selection") -> None:
        """Group the props as another selection of the same objects does."""
        row = {root: index for index, root in enumerate(self._roots)}
        self._set_groups(np.array([row[obj] for obj in other.objects]), other.prop)

    def _set_groups(self, rows: Array, prop: Array) -> None:
        self.objects = [self._roots[row] for row in rows.tolist()]
        self.prop = prop  # (objects,) sorted
        self.leader = np.flatnonzero(np.diff(prop, prepend=-1))  # (props,) among the objects
        starts = self.leader.tolist()
        self.groups = [self.objects[start:end] for start, end in zip(starts, [*starts[1:], None])]
        self.leaders = [self.objects[start] for start in starts]
        prop_of_root = np.full(len(self._roots) + 1, -1)
        prop_of_root[rows] = prop
        self.holder = prop_of_root[self._holder]  # (parts,) the prop of each part of the snapshot, or -1
        self.matrices = self._matrices[rows[starts]]
        self.settings = [self._settings[row] for row in rows[starts].tolist()]
        self.models = list(self.leaders)  # What each prop's kind is told from.
        self.instance = np.full(len(starts), -1)  # (props,) which of its scatter's instances each is
        for scatter, settings in zip(self.scatters, self._scatter_settings):
            parts, count = scatter.leading_parts, len(scatter.ids)
            self.holder[scatter.parts] = len(self.groups) + scatter.instance
            self.matrices = np.concatenate([self.matrices, self.snapshot.matrices[parts]])
            self.instance = np.append(self.instance, np.arange(count))
            self.models += scatter.models(self.snapshot)
            self.groups += [[]] * count
            self.leaders += [scatter.owner] * count
            self.settings += [settings] * count

    def rows_of(self, scatter: Scatter) -> Array:
        """The props that are a scatter's instances."""
        return self.holder[scatter.leading_parts]

    @property
    def echoing(self) -> Array:
        """The props (k,) that instance other props, and so change shape when those move. A scatter counts whole."""
        echoes = self._echoes.copy()
        for scatter in self.scatters:
            echoes[scatter.parts] = echoes[scatter.parts].any()
        return np.unique(self.holder[echoes & (self.holder >= 0)])

    def world(self) -> World:
        """All the props' ground. Where their terrains differ, each sees only its own."""
        order = {name: index for index, name in enumerate(self._ground_parts)}
        if len(order) < 2:
            return World(self.snapshot.forest, self.snapshot.parts(self.ground))
        own = np.array([order[each.terrain] for each in self.settings])
        seen = np.array([*self._ground_parts.values()])[:, self.ground]
        return World(self.snapshot.forest, self.snapshot.parts(self.ground), lambda ids, part: seen[own[ids], part])

    def solids(self) -> World:
        """The ground and whatever else is visible."""
        return World(self.snapshot.forest, self.snapshot.parts(self.solid))

    def ground_tags(self, parts: Array) -> Array:
        """For parts (n,) of `world`, a number that stands for the name of each one's object; -1 for none."""
        used, index = np.unique(parts, return_inverse=True)
        owners = [self.snapshot.owners[self.ground[part]] if 0 <= part < len(self.ground) else None for part in used]
        return np.array([zlib.crc32(owner.name.encode()) if owner else -1 for owner in owners], float)[index]
