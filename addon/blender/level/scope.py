"""What one action works on: its props, their neighbours and their ground, as objects and parts of the scene."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array
from ...core.place.options import Options
from .. import current
from ..report import Skipped
from ..scene.family import placed_matrix
from ..scene.scatters import Scatter
from ..scene.snapshot import Snapshot
from ..scene.terrain import Source
from ..storage import Settings, TerrainName
from ..store.records import Record
from ..table import Table
from ..things.companions import loose_companions
from ..things.things import Things
from .auto import is_automatic


@dataclass(frozen=True, eq=False)
class Scope:
    """The fields are what was decided. The properties only lay that out in rows, one for each prop.

    The rows are in this order: picked objects, neighbouring objects, instances of scatters, neighbouring instances.
    """

    things: Things
    picked: list[list[Object]]  # The roots of each prop that the action was given, with its leader first.
    scatters: list[Scatter]  # Each of their instances is a picked prop too.
    asked: dict[Object, Settings]  # For each root and each scatter's owner.
    records: dict[Object, Record]  # For the roots that have one.
    terrains: dict[TerrainName | None, Source | None]  # All that the settings name. None is every surface.
    chosen_ground: set[Object]  # The ground that was selected along with the props, as after Select All.
    unseen: set[Object]  # These are no ground or obstacle.
    sees_all: bool  # What is outside the terrains is in the way too.
    left_out: list[Skipped]  # What is no prop, for a reason that the user should hear.
    unusable: list[Skipped]  # Roots that cannot be placed. They are no ground either.
    notes: list[str]  # The later steps add theirs.

    neighbours: list[list[Object]] = field(default_factory=list)
    neighbour_parts: Array = field(default_factory=lambda: NO_INDICES)  # (k,) instances, each a neighbour by itself
    alone: "Scope | None" = None  # If there are neighbours: the scope in which they are still ground.

    dropped_before: list[Object] = field(default_factory=list)  # By the same action, with no records stored yet.

    @property
    def snapshot(self) -> Snapshot:
        return self.things.snapshot

    @property
    def skipped(self) -> list[Skipped]:
        return self.left_out + self.unusable

    @property
    def looks_around(self) -> bool:
        """Whether any prop's options make other props more to it than ground."""
        return any(
            each.options.push_clear or each.options.carry or each.options.rooted or each.kind or is_automatic(each)
            for each in set(self.settings)
        )

    # For each prop.

    @cached_property
    def groups(self) -> list[list[Object]]:
        """Its roots, with the leader first. An instance has none."""
        return self.picked + self.neighbours + [[]] * len(self._instance_parts)

    @cached_property
    def object_leaders(self) -> list[Object]:
        """The root that stands for it. Instances have none, so this ends before them."""
        return [group[0] for group in self.picked + self.neighbours]

    @cached_property
    def leaders(self) -> list[Object]:
        """The same, and for an instance its owner."""
        owners = [self.snapshot.owners[part] for part in self._instance_parts.tolist()]
        return self.object_leaders + owners

    @cached_property
    def models(self) -> list[Object]:
        """What its kind is told from."""
        scattered = [model for scatter in self.scatters for model in scatter.models(self.snapshot)]
        sources = [self.snapshot.sources[part] for part in self.neighbour_parts.tolist()]
        return self.object_leaders + scattered + sources

    @cached_property
    def settings(self) -> list[Settings]:
        """As they were asked for. Auto is not resolved yet."""
        count = len(self.neighbour_parts)
        asked = [self.asked[obj] for obj in self.leaders[: len(self.leaders) - count]]
        return asked + [Settings(Options(), next(iter(self.terrains)))] * count

    @cached_property
    def matrices(self) -> Array:
        """(n, 4, 4) in the world."""
        of_objects = Table(self.object_leaders).matrices()
        return np.concatenate([of_objects, self.snapshot.matrices[self._instance_parts]])

    @cached_property
    def chosen(self) -> Array:
        """It was picked. The others are neighbours."""
        scattered = sum(len(scatter.ids) for scatter in self.scatters)
        counts = [len(self.picked), len(self.neighbours), scattered, len(self.neighbour_parts)]
        return np.repeat([True, False, True, False], counts)

    @cached_property
    def instance(self) -> Array:
        """Which of its owner's instances it is, or -1."""
        scattered = [np.arange(len(scatter.ids)) for scatter in self.scatters]
        return np.concatenate([np.full(len(self.object_leaders), -1), *scattered, np.arange(len(self.neighbour_parts))])

    @cached_property
    def leader_rows(self) -> Array:
        """Where the `object_leaders` are among the `objects`."""
        return np.cumsum(self._group_sizes) - self._group_sizes

    @cached_property
    def _group_sizes(self) -> Array:
        return np.fromiter(map(len, self.picked + self.neighbours), np.intp)

    @cached_property
    def _instance_parts(self) -> Array:
        """The first part of each prop that is an instance."""
        return np.concatenate([*(scatter.leading_parts for scatter in self.scatters), self.neighbour_parts])

    def rows_of(self, scatter: Scatter) -> Array:
        """The props that are a scatter's instances."""
        return self.prop_of_part[scatter.leading_parts]

    # For each object that is moved by itself: the roots, and then the companions.

    @cached_property
    def roots(self) -> list[Object]:
        return [obj for group in self.picked + self.neighbours for obj in group]

    @cached_property
    def companions(self) -> dict[Object, int]:
        """Those that are no children of their props, each with its prop. A child goes with its parent anyway."""
        if not self.things.companions:
            return {}
        prop_of = {obj: prop for prop, group in enumerate(self.picked + self.neighbours) for obj in group}
        in_scene = set(current.scene().objects)
        return {
            obj: prop_of[root]
            for obj, root in loose_companions(self.things.companions, prop_of).items()
            if obj in in_scene and placed_matrix(obj).determinant()
        }

    @cached_property
    def objects(self) -> list[Object]:
        return self.roots + list(self.companions)

    @cached_property
    def prop(self) -> Array:
        """The prop that each of the `objects` belongs to."""
        of_roots = np.repeat(np.arange(len(self.object_leaders)), self._group_sizes)
        return np.append(of_roots, list(self.companions.values())).astype(int)

    # For the parts of the snapshot.

    @cached_property
    def prop_of_part(self) -> Array:
        """The prop (parts,) that each belongs to, or -1."""
        prop_of_root = np.append(self.prop[: len(self.roots)], np.full(len(self.unusable) + 1, -1))
        prop_of_part, first = prop_of_root[self._root_of_part], len(self.object_leaders)
        for scatter in self.scatters:
            prop_of_part[scatter.parts] = first + scatter.instance
            first += len(scatter.ids)
        prop_of_part[self.neighbour_parts] = first + np.arange(len(self.neighbour_parts))
        return prop_of_part

    @cached_property
    def _root_of_part(self) -> Array:
        return self.snapshot.holders(self.things.family, self.roots + [obj for obj, _ in self.unusable])

    @cached_property
    def echoes(self) -> Array:
        """The parts (parts,) that are instances of picked props, and so move when those do."""
        roots = [obj for group in self.picked for obj in group] + [obj for obj, _ in self.unusable]
        return self.snapshot.instances_of(set(self.things.family.with_descendants(roots)))

    @cached_property
    def _free(self) -> Array:
        """The parts (parts,) that may be ground."""
        free = (self._root_of_part < 0) & (self.prop_of_part < 0) & ~self.echoes
        if self.unseen:
            free &= np.array([owner not in self.unseen for owner in self.snapshot.owners], bool)
        return free

    @cached_property
    def in_terrain(self) -> dict[TerrainName | None, Array]:
        """Which parts (parts,) are in each of the terrains."""
        return {name: self.things.surfaces(source, self._free) for name, source in self.terrains.items()}

    @cached_property
    def ground(self) -> Array:
        """The parts (k,) that the props land on."""
        return np.flatnonzero(np.any([*self.in_terrain.values()], axis=0))

    @cached_property
    def solid(self) -> Array:
        """The parts (k,) that they must be clear of."""
        if not self.sees_all or None in self.terrains:
            return self.ground
        return np.union1d(self.ground, np.flatnonzero(self.things.surfaces(None, self._free)))

    @cached_property
    def water(self) -> Array:
        """The parts (k,) that only boats land on."""
        return np.setdiff1d(np.flatnonzero(self.things.water & self._free), self.ground)


def without(scope: Scope, roots: list[Object]) -> Scope:
    """With some picked props or scatters out of the action, and out of sight."""
    gone = set(scope.things.family.with_descendants(roots))
    return replace(
        scope,
        picked=[group for group in scope.picked if group[0] not in gone],
        scatters=[scatter for scatter in scope.scatters if scatter.owner not in gone],
        unseen=scope.unseen | gone,
    )
