"""What each object is: ground, a prop, a companion, a helper, water or a zone. Every action asks here."""

from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, flagged
from ...core.mesh.mesh import faces_inward
from ...core.things.names import PIECE, kind_in_name, thing_in_name, unnumbered
from ...core.things.terrain import likely_terrain
from ...core.tolerances import WALKABLE_METRES, GroundSnapError
from .. import storage
from ..report import some_names
from ..scene.family import Family, ancestors
from ..scene.roles import is_collision_model, is_hidden_shape
from ..scene.scatters import scatters_among
from ..scene.snapshot import NOT_FINITE, Snapshot
from ..scene.terrain import Source, objects_of
from ..units import metres
from .companions import find_companions
from .helpers import WIDE_METRES, Said, Thing, guess_helpers, never_ground, said_by_user, shown_as_wire, zones_in
from .hierarchy import Hierarchy

ROOM_TRIANGLES = 500_000  # A finer mesh is not searched for an inside.
GROUND_NAMED = 8
DROPPED = Said(Thing.PROP, "it was dropped, or has a rule")


class Sorting(NamedTuple):
    """The things of a level. The masks are of the hierarchy."""

    hierarchy: Hierarchy
    props: Array  # The top of each.
    ground: Array
    fixtures: Array  # The ground that is so whichever terrain is named: floors, rooms and caves.
    passed: Array  # Helpers, water, zones and companions.
    opened: Array  # Folders and ground whose children are things of their own.
    area: Array  # In plan. Tiles of ground count together.


class Things:
    """What each object of the scene is, worked out as it is asked."""

    def __init__(self, family: Family, snapshot: Snapshot, companions: dict[Object, Object] | None = None) -> None:
        """Companions and zones have no surface, so this takes their parts out of the snapshot's count."""
        self.family, self.snapshot = family, snapshot
        self.companions = find_companions(family) if companions is None else companions  # With their props.
        self.zones = zones_in(self._said)
        if surplus := {*self.zones, *(obj for obj in self.companions if not is_collision_model(obj))}:
            snapshot.counts &= ~self.parts_of(surplus)
        self.sorting = cache(self._sorting)

    def parts_of(self, objects: set[Object]) -> Array:
        """The parts (n,) that these objects show, themselves or as instances."""
        owners, sources = self.snapshot.owners, self.snapshot.sources
        if not objects:
            return np.zeros(len(owners), bool)
        found = np.fromiter(map(objects.__contains__, owners), bool, len(owners))
        return found if owners == sources else found | np.fromiter(map(objects.__contains__, sources), bool)

    @cached_property
    def _said(self) -> dict[Object, Said]:
        return said_by_user(self.family)

    @cached_property
    def helpers(self) -> dict[Object, Said]:
        """What is not seen at all, water and zones."""
        found = guess_helpers(self.family, self.snapshot) | self._said
        return {obj: said for obj, said in found.items() if said.thing in (Thing.HELPER, Thing.WATER, Thing.KEEP_CLEAR)}

    def flagged(self, objects: list[Object], terrain: Source | None = None) -> dict[Object, Said]:
        """What is no ground, though it may be dropped as a prop. Only these objects are looked at for their wire."""
        found = never_ground(self.family, terrain) | shown_as_wire(objects)
        return {obj: said for obj, said in found.items() if obj not in self._said}

    @cached_property
    def water(self) -> Array:
        """The parts (n,) that are water."""
        return self.parts_of({obj for obj, said in self.helpers.items() if said.thing is Thing.WATER})

    def surfaces(self, terrain: Source | None, free: Array) -> Array:
        """The parts (n,) of a terrain, or all solid ones, among those that are `free` (n,) of the props."""
        snapshot = self.snapshot
        parts = free & snapshot.counts
        if terrain is not None:
            inside = set(objects_of(self.family, terrain))
            parts &= np.fromiter(map(inside.__contains__, snapshot.owners), bool, len(parts))
        involved = [obj for obj in compress(snapshot.owners, parts.tolist()) if obj is not terrain]
        if snapshot.owners != snapshot.sources:
            involved += compress(snapshot.sources, parts.tolist())
        if involved:
            barred = {*self.flagged(involved, terrain), *self.helpers, *snapshot.hidden} - {terrain}
            allowed = parts & ~self.parts_of(barred)
            # If all of a terrain is wire, hidden or water, naming it means that it counts.
            parts = allowed if terrain is None or allowed.any() else parts
        if len(broken := np.flatnonzero(parts & snapshot.broken)):
            raise GroundSnapError(f"The ground '{snapshot.owners[broken[0]].name}' {NOT_FINITE}")
        return parts

    def _sorting(self, terrain: Source | None, instances: bool = True) -> Sorting:
        """With no terrain, the ground is guessed. With `instances`, those of scatters are no part of their owners."""
        snapshot, family = self.snapshot, self.family
        counts = snapshot.counts.copy()
        owners = [obj for obj in snapshot.node_instances if instances or storage.has(obj, storage.SCATTERED)]
        for scatter in scatters_among(snapshot, owners):
            counts[scatter.parts] = False
        hierarchy = Hierarchy(snapshot, counts & ~self.parts_of(set(self.helpers) - {terrain}))

        known = hierarchy.mask(filter(storage.is_known_prop, hierarchy.objects))
        known = (known & ~hierarchy.mask(self._said)) | hierarchy.mask(self._called(Thing.PROP))
        leaves = [obj for obj in hierarchy.objects if obj not in family.children]
        passed = hierarchy.mask(self.flagged(leaves, terrain)) & ~known
        passed |= hierarchy.mask([*self.helpers, *self.companions]) & ~hierarchy.has_children
        opened = hierarchy.folders() & ~known
        ground = fixtures = hierarchy.mask(self._called(Thing.GROUND))
        if terrain is not None:
            named = [terrain] if isinstance(terrain, Object) else list(terrain.all_objects)
            opened |= hierarchy.mask(ancestor for obj in named for ancestor in ancestors(obj))
            ground = ground | (hierarchy.mask(family.with_descendants(named)) & ~known)
            ground |= hierarchy.mask(named if isinstance(terrain, Object) else [])

        area = hierarchy.area.copy()
        while True:  # The children of what turns out to be ground are things of their own, and may be ground too.
            tops = hierarchy.tops(~opened & ~passed & ~ground & hierarchy.solid)
            rooms = self._rooms(hierarchy, tops & ~known)
            found = rooms.copy()
            if terrain is None:
                rows = np.flatnonzero(tops | ((opened | ground) & hierarchy.own_surface))
                asked = (tops & ~known)[rows]
                likely, area[rows] = likely_terrain(
                    (hierarchy.low[rows], hierarchy.high[rows]), asked, metres(WIDE_METRES)
                )
                found[rows[likely & asked]] = True
            if not (found & hierarchy.has_children).any():
                ground = ground | found | (opened & hierarchy.own_surface)
                return Sorting(hierarchy, tops & ~found, ground, fixtures | rooms, passed, opened, area)
            fixtures = fixtures | (rooms & hierarchy.has_children)
            opened |= found & hierarchy.has_children

    def _called(self, thing: Thing) -> list[Object]:
        return [obj for obj, said in self._said.items() if said.thing is thing]

    def _rooms(self, hierarchy: Hierarchy, asked: Array) -> Array:
        """Those that are wide enough to walk in, and are named as ground or are made to be seen from inside."""
        snapshot = self.snapshot
        wide = asked & hierarchy.own_surface & (hierarchy.extent[:, :2].min(1) >= metres(WALKABLE_METRES))
        found = []
        for part in np.flatnonzero(np.append(wide, False)[hierarchy.part_row]).tolist():
            name, mesh = unnumbered(snapshot.owners[part].name), snapshot.meshes[snapshot.mesh[part]]
            kind, word = kind_in_name(name), thing_in_name(name)
            if kind is None or kind.meaning in (PIECE, "ROCK"):
                is_named = word is not None and word.meaning == "GROUND" and (kind is None or kind.meaning == PIECE)
                is_own = snapshot.owners[part] == snapshot.sources[part]
                is_alone = is_own and not hierarchy.has_children[hierarchy.part_row[part]]
                if is_alone and np.median(snapshot.owners[part].dimensions[:]) < metres(WALKABLE_METRES):
                    continue  # Its box is only that wide because it is turned.
                if is_named or (is_own and kind is None and len(mesh) <= ROOM_TRIANGLES and faces_inward(mesh)):
                    found.append(hierarchy.part_row[part])
        return flagged(found, len(asked))

    def prop_of(self, obj: Object) -> Object | None:
        """The prop that an object is, or is a part of. With no terrain named, that is."""
        if obj.parent is None and storage.is_known_prop(obj) and not storage.has(obj, storage.THING):
            return obj
        line, sorting = [obj, *ancestors(obj)], self.sorting(None)
        return next(compress(line, np.append(sorting.props, False)[sorting.hierarchy.rows(line)]), None)

    def explain(self, obj: Object, terrain: Source | None) -> Said:
        """What an object is, and why."""
        if obj in self.companions:
            return Said(Thing.COMPANION, f"it belongs to '{self.companions[obj].name}'")
        if obj == terrain:
            return Said(Thing.GROUND, "it is the terrain")
        if storage.has(obj, storage.MARKER):
            return Said(Thing.HELPER, "it is a collision marker")
        if said := self._said.get(obj) or self.helpers.get(obj):
            return said
        if storage.is_known_prop(obj):
            return DROPPED
        if said := self.flagged([obj], terrain).get(obj):
            return said
        sorting = self.sorting(terrain)
        (row,) = sorting.hierarchy.rows([obj])
        if row >= 0 and sorting.fixtures[row]:
            return Said(Thing.GROUND, "it is a floor, a room or a cave")
        if row >= 0 and sorting.ground[row]:
            return Said(Thing.GROUND, "it is wide beside the props" if terrain is None else "it is in the terrain")
        return Said(Thing.PROP, "it is no ground, companion, helper or water")


def whole_scene() -> Things:
    family = Family()
    return Things(family, Snapshot(family, None))


def level_props(
    objects: list[Object], terrain: Source | None, instances: bool = False
) -> tuple[list[Object], list[str], bool]:
    """The props among these objects; notes on what was assumed; and whether any were left out for being hidden.

    Scatters whose `instances` are props, or were placed as such, are always among them.
    """
    things = whole_scene()
    snapshot, sorting = things.snapshot, things.sorting(terrain, instances)
    hierarchy, passed = sorting.hierarchy, sorting.passed
    given = hierarchy.mask(objects)
    props = hierarchy.tops(given & (sorting.props | hierarchy.below(sorting.props)) & ~passed & hierarchy.solid)
    owners = [obj for obj in snapshot.node_instances if instances or storage.has(obj, storage.SCATTERED)]
    props |= given & hierarchy.mask(each.owner for each in scatters_among(snapshot, owners)) & ~passed

    notes = []
    if terrain is None and sorting.ground.any():
        rows = np.flatnonzero(sorting.ground & hierarchy.own_surface)
        largest_first = [hierarchy.objects[row] for row in rows[np.argsort(-hierarchy.area[rows], kind="stable")]]
        notes.append(f"No terrain was named, so {some_names(largest_first, GROUND_NAMED)} counted as ground")
    if isinstance(terrain, Object) and (hierarchy.mask([terrain]) & hierarchy.own_surface).any():
        children = hierarchy.mask(things.family.children.get(terrain, [])) & hierarchy.solid & sorting.ground
        if children.any():
            notes.append(f"As children of the terrain, {some_names(hierarchy.chosen(children))} counted as ground")
    unseen = hierarchy.chosen(given & ~passed & ~sorting.ground & ~hierarchy.solid)
    hidden = [obj for obj in unseen if is_hidden_shape(obj) and not is_collision_model(obj)]
    if hidden:
        notes.append(f"Hidden or excluded objects were left out: {some_names(hidden)}")
    helpers = hierarchy.tops(passed & (hierarchy.solid | hierarchy.mask(things.helpers))) & ~hierarchy.mask(
        things.companions
    )
    if (given & helpers).any():
        names = some_names(hierarchy.chosen(given & helpers))
        notes.append(f"Helpers, water, and objects that are never ground or are shown as wire were left out: {names}")
    return hierarchy.chosen(props), notes, bool(hidden)


def without_folders(objects: list[Object]) -> list[Object]:
    """An empty that only holds scattered props is no prop itself where those are chosen too, as after Select All."""
    parents = {parent for obj in objects if (parent := obj.parent)}.intersection(objects)
    if not (empties := {obj for obj in parents if obj.type == "EMPTY" and not storage.is_known_prop(obj)}):
        return objects
    hierarchy = whole_scene().sorting(None).hierarchy
    folders = empties.intersection(hierarchy.chosen(hierarchy.folders()))
    return [obj for obj in objects if obj not in folders]
