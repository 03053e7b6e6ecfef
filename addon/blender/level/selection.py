"""Sorting a selection into props, in groups that move as one body, and their ground."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array, Boxes, flagged
from ...core.place.options import AUTO, Options
from ...core.spatial.world import World
from ...core.tolerances import MAX_PROPS, refuse_above
from .. import current, storage
from ..report import Skipped, some_names
from ..scene.family import Family, ancestors, as_objects, require_object_mode
from ..scene.scatters import scatters_among
from ..scene.snapshot import Snapshot
from ..scene.terrain import Source, by_name, find_terrain, name_of, objects_of, require_surface
from ..storage import Settings, TerrainName
from ..store.anchors import anchor_groups
from ..store.records import deliberate_record, last_drops
from ..table import Table
from ..things.caught import caught_ground, caught_with_ground
from ..things.companions import find_companions
from ..things.things import Census
from ..things.unusable import unusable_matrices, unusable_surfaces
from .auto import is_automatic
from .grounds import Grounds
from .roster import Roster
from .surroundings import REACH_SIZES, surroundings


class Selection(Roster):
    """Picks the props out of some objects. A root is an object that moves with all its descendants."""

    grounds: Grounds
    grounds_with_neighbours: Grounds  # The same, with the neighbours still in it.
    unusable: list[Skipped]
    skipped: list[Skipped]  # Those, and the others that were left out for a reason that the user should hear.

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
        self.notes: list[str] = []
        self.dropped_before: list[Object] = []  # By the same action, which has not stored their records yet.
        self.is_whole = True  # False if the action has other props, which are placed before or after these.
        self._settings_of, self._ground, self._together = settings_of, ground, together
        self._unseen = set(self.family.with_descendants(unseen))
        self._with_terrain = cache(self._resolved)
        self._terrains: dict[TerrainName | None, Source | None] = {}
        self._left_out: list[Skipped] = []
        self._neighbours: list[Object] = []
        self._loose_parts = NO_INDICES  # Instances among the neighbours.

        companions = find_companions(self.family)
        self._chosen = list(dict.fromkeys(companions.get(obj, obj) for obj in objects)) if companions else objects
        self._choose_roots()
        if not self._roots:  # There is ground even with nothing to put on it.
            self._with_terrain(Settings(Options()))
        refuse_above(len(self._roots), MAX_PROPS, "props")
        self.snapshot = self._taken()
        self.census = Census(self.family, self.snapshot, companions)
        self._find_scatters(scatters)
        self._leave_out_what_was_caught(guess_terrain)
        self._sort()
        for name, source in self._terrains.items():
            if source is not None:
                require_surface(self.snapshot, source, self.grounds.of_terrain[name])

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

    @property
    def looks_around(self) -> bool:
        return any(
            each.options.push_clear or each.options.carry or each.options.rooted or each.kind or is_automatic(each)
            for each in set(self.settings)
        )

    def in_its_surroundings(self, reach: float = REACH_SIZES) -> "Selection":
        """With its neighbours, if any prop's options make other props more to it than ground."""
        return self.with_neighbours(reach) if self.looks_around else self

    def with_neighbours(self, reach: float = REACH_SIZES, places: Boxes | None = None) -> "Selection":
        """With the props within `reach` of the sizes of these, where they are or were dropped, or of other boxes."""
        barred = {ancestor for obj in self.objects for ancestor in ancestors(obj)}
        barred.update(each.owner for each in self.scatters)
        for terrain in filter(None, self._terrains.values()):
            members = objects_of(self.family, terrain)
            barred.update(obj for obj in members if obj == terrain or not storage.is_known_prop(obj))
        near = surroundings(self.census, self.grounds.solid, places or self._places(), barred, reach)
        if not near.objects and not len(near.instances):
            return self
        other = copy(self)
        other._neighbours, other._loose_parts = near
        other._sort()
        return other

    def without(self, roots: list[Object]) -> "Selection":
        """With some of the props out of the action, and out of sight."""
        objects = set(self.family.with_descendants(roots))
        other = copy(self)
        other.is_whole = False
        other._unseen = self._unseen | objects
        other._scatter_settings = {obj: own for obj, own in self._scatter_settings.items() if obj not in objects}
        other.scatters = [each for each in self.scatters if each.owner not in objects]
        other._leave_out(objects)
        other._sort()
        return other

    def as_seen(self) -> "Selection":
        """With the props' visible meshes in the place of their collision models."""
        if self.snapshot.use_detail_of(set(self.family.with_descendants(self._roots))):
            self._sort()
        return self

    def _places(self) -> Boxes:
        """The boxes (k, 3) of the props, and those in which they were dropped."""
        low, high = self.snapshot.boxes_around(self.holder, len(self.groups))
        points = np.flatnonzero((low == high).all(1))
        low[points] = high[points] = self.matrices[points, :3, 3]
        last = last_drops(self.leaders[: len(self.leader)], self.matrices, [])
        moved = np.flatnonzero(last.exists & ~last.is_pose(self.matrices))
        back = last.matrix[moved, :, 3] - self.matrices[moved, :3, 3]
        return np.concatenate([low, low[moved] + back]), np.concatenate([high, high[moved] + back])

    def _resolved(self, settings: Settings) -> Settings:
        options, source = settings.options, by_name(settings.terrain) if settings.terrain else None
        if settings.terrain and source is None:
            self.notes.append(f"The terrain '{settings.terrain[1]}' is gone or renamed, so the default ground was used")
        if isinstance(source, Object) and storage.is_known_prop(source) and source in self._chosen:
            options, source = replace(options, stack=True), None  # A cup's table that is moving too.
        source = self._ground if source is None else source
        self._terrains[name_of(source)] = source
        return Settings(options, name_of(source), settings.kind)

    def _choose_roots(self) -> None:
        self._roots, self._settings = [], []
        for root in self.family.roots(self._chosen):
            try:
                self._settings.append(self._with_terrain(self._settings_of(root)))
                self._roots.append(root)
            except storage.Damaged as cause:
                self._left_out = [*self._left_out, *{Skipped(root, str(cause))}.difference(self._left_out)]

    def _leave_out(self, objects: Iterable[Object]) -> None:
        if objects := set(objects):
            self._chosen = [obj for obj in self._chosen if obj not in objects]
            self._choose_roots()

    def _taken(self) -> Snapshot:
        """Only what can matter is read. To a prop that pushes or carries, all does."""
        named = [source for source in self._terrains.values() if source is not None]
        self._sees_all = any(each.options.push_clear or each.options.carry for each in set(self._settings))
        wanted = None
        if len(named) == len(self._terrains) and not self._sees_all:
            wanted = set(self.family.with_descendants(self._chosen + self._roots))
            wanted.update(*(objects_of(self.family, source) for source in named))
        return Snapshot(self.family, wanted, [*self._roots, *named])

    def _find_scatters(self, allowed: bool) -> None:
        """A scatter itself stays, and any surface of its own is ground."""
        owners = self.snapshot.node_instances if allowed and not self._together else {}
        asked = {obj: own for obj, own in zip(self._roots, self._settings) if obj in owners} if owners else {}
        self.scatters = scatters_among(self.snapshot, [obj for obj, own in asked.items() if own.options.instances])
        self._scatter_settings = {each.owner: asked[each.owner] for each in self.scatters}
        refuse_above(len(self._roots) + sum(len(each.ids) for each in self.scatters), MAX_PROPS, "props and instances")
        self._leave_out(self._scatter_settings)

    def _leave_out_what_was_caught(self, guess_terrain: bool) -> None:
        has_ground = self._leave_out_named_terrain()
        if guess_terrain and len(self._chosen) + len(self.scatters) > 1:
            chosen = self._chosen + list(self._scatter_settings)
            ground = caught_ground(self.census, chosen, list(self._terrains.values()))
            if ground := [obj for obj in ground if obj not in self._scatter_settings]:
                self.notes.append(f"{some_names(ground)} in the selection counted as terrain")
                self._leave_out(ground)
                has_ground = True
        markers = storage.having(self._chosen, storage.MARKER)
        self._leave_out(markers)
        if not has_ground:
            self._left_out += [Skipped(obj, "it is a collision marker") for obj in markers]

        others: list[Object] = []
        if has_ground and guess_terrain:
            others = caught_with_ground(self.census, self._roots)
        elif guess_terrain and any(map(is_automatic, set(self._settings))):
            others = [obj for obj in self._roots if obj in self.census.helpers]
        if others and len(others) < len(self._roots) + len(self.scatters):
            self.notes.append(f"What is no prop stayed where it was: {some_names(others)}")
            self._leave_out(self.family.with_descendants(others))

    def _leave_out_named_terrain(self) -> bool:
        """Returns whether any was chosen."""
        named = [source for source in self._terrains.values() if isinstance(source, Object)]
        carriers = {ancestor: source for source in named for ancestor in ancestors(source)}
        caught = {*named, *carriers}.intersection(self._chosen)
        self._left_out += [Skipped(obj, f"it carries the terrain '{carriers[obj].name}'") for obj in caught - {*named}]
        self._leave_out(caught)
        if not self._roots and not self.scatters:
            self._left_out += [Skipped(obj, "it is the terrain") for obj in named if obj in caught]
        return bool(caught)

    def _sort(self) -> None:
        """Sort the parts into the props' and the ground's, and the roots into props."""
        snapshot, roots = self.snapshot, self._roots + self._neighbours
        self._holder = snapshot.holders(self.family, roots)  # (parts,) the root of each, or -1
        table = Table(roots)
        self._matrices = table.matrices()
        reasons = unusable_matrices(self._matrices, table.matrices("matrix_basis"))
        reasons |= unusable_surfaces(self.family, snapshot, roots, self._holder, self._together)
        chosen = len(self._roots)
        self.unusable = [Skipped(roots[row], reason) for row, reason in sorted(reasons.items()) if row < chosen]
        self.skipped = self._left_out + self.unusable
        self._holder[np.isin(self._holder, [row for row in reasons if row >= chosen])] = -1  # Those stay ground.

        # An instance of a prop's own collection moves when the prop does.
        self._echoes = snapshot.instances_of(set(self.family.with_descendants(self._roots)))
        free = (self._holder < 0) & ~self._echoes
        for parts in (self._loose_parts, *(each.parts for each in self.scatters)):
            free[parts] = False
        if self._unseen:
            free &= np.array([owner not in self._unseen for owner in snapshot.owners], bool)
        self.grounds = Grounds(self.census, self._terrains, free, self._sees_all)
        if not self._neighbours and not len(self._loose_parts):
            self.grounds_with_neighbours = self.grounds

        self._all_settings = self._settings + self._settings_of_neighbours()
        self._set_groups(*self._grouped(np.flatnonzero(~flagged(list(reasons), len(roots)))))

    def _settings_of_neighbours(self) -> list[Settings]:
        """Each has the options that it was dropped with, if it fell: as a load, it may have to land again."""

        @cache
        def standing(record: Settings | None) -> Settings:
            fell = record is not None and record.options.toward == "DOWN" and not record.options.mode.simulated
            options = replace(record.options, random_yaw=0.0) if record and fell else Options()
            return Settings(options, next(iter(self._terrains)), record.kind if record else None)

        return [standing(storage.read(obj, storage.PLACED, [])) for obj in self._neighbours]

    def _grouped(self, rows: Array) -> tuple[Array, Array]:
        """Some roots (k,) in the order of their props, with the largest of each first; and those props (k,)."""
        if not self._together and not any(each.options.together for each in set(self._all_settings)):
            return rows, np.arange(len(rows))
        roots, is_chosen = self._roots + self._neighbours, rows < len(self._roots)
        objects = [roots[row] for row in rows]
        joinable = np.array([self._all_settings[row].options.together for row in rows], bool)
        prop = np.zeros(len(rows), int)
        if not self._together:
            prop = anchor_groups(objects, self._matrices[rows], (joinable & is_chosen).tolist(), self.notes)
        others = anchor_groups(objects, self._matrices[rows], (joinable & ~is_chosen).tolist(), [])
        prop = np.unique(np.where(is_chosen, prop, len(rows) + others), return_inverse=True)[1]
        sizes = self.snapshot.surface_sizes(self._holder, len(roots))[rows]
        order = np.lexsort((np.array([obj.name for obj in objects]), -sizes, prop))
        return rows[order], prop[order]

    def regroup(self, other: "Selection") -> None:
        """Group the props as another selection of the same objects does."""
        row = {root: index for index, root in enumerate(self._roots)}
        members = [(row[obj], prop) for prop, group in enumerate(other.groups) for obj in group]
        self._set_groups(*np.array(members).T)

    def _set_groups(self, rows: Array, prop: Array) -> None:
        """From some roots (k,), and their props (k,) in order."""
        roots = self._roots + self._neighbours
        prop_of_root = np.full(len(roots) + 1, -1)
        prop_of_root[rows] = prop
        objects, settings = ([each[row] for row in rows.tolist()] for each in (roots, self._all_settings))
        self.start_with(
            objects, prop, settings, self._matrices[rows], rows < len(self._roots), prop_of_root[self._holder]
        )
        self.add_companions(self.census.companions)
        for scatter in self.scatters:
            self.add_scatter(scatter, self._scatter_settings[scatter.owner])
        self.add_loose_parts(self._loose_parts, Settings(Options(), next(iter(self._terrains))))

    @property
    def echoing(self) -> Array:
        """The props (k,) that instance other props, and so change shape when those move. A scatter counts whole."""
        echoes = self._echoes.copy()
        for scatter in self.scatters:
            echoes[scatter.parts] = echoes[scatter.parts].any()
        return np.unique(self.holder[echoes & (self.holder >= 0)])

    @property
    def ground(self) -> Array:
        """The parts of the snapshot that the props land on."""
        return self.grounds.parts

    def world(self) -> World:
        return self.grounds.world(self.ground, [each.terrain for each in self.settings])
