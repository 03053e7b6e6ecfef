"""The props of an action, with the objects and the parts that each one is made of."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ..scene.scatters import Scatter
from ..scene.snapshot import Snapshot
from ..storage import Settings
from ..things.companions import loose_companions


class Roster:
    """The props that are objects come first, and after them those that are instances."""

    snapshot: Snapshot
    holder: Array  # (parts,) the prop that each part of the snapshot belongs to, or -1

    # For each object that is moved by itself. The companions are last.
    objects: list[Object]
    prop: Array  # The prop that it belongs to.
    companions: list[Object]

    # For each prop.
    groups: list[list[Object]]  # Its objects, with the leader first; none for an instance.
    leaders: list[Object]  # For an instance, its owner.
    leader: Array  # Its leader's row among the objects, for the props that have one.
    models: list[Object]  # What its kind is told from.
    settings: list[Settings]
    matrices: Array  # (n, 4, 4) in the world
    chosen: Array  # The others are neighbours.
    instance: Array  # Which of its owner's instances it is, or -1.

    def start_with(
        self,
        objects: list[Object],
        prop: Array,
        settings: list[Settings],
        matrices: Array,
        chosen: Array,
        holder: Array,
    ) -> None:
        """From objects that are sorted by their props (k,). All but the `holder` has an entry for each object."""
        self.objects, self.prop, self.holder = objects, prop, holder
        self.leader = np.flatnonzero(np.diff(prop, prepend=-1))
        starts = self.leader.tolist()
        self.groups = [objects[start:end] for start, end in zip(starts, [*starts[1:], None])]
        self.leaders = [objects[start] for start in starts]
        self.models = list(self.leaders)
        self.settings = [settings[start] for start in starts]
        self.matrices, self.chosen = matrices[self.leader], chosen[self.leader]
        self.instance = np.full(len(starts), -1)

    def add_companions(self, companions: dict[Object, Object]) -> None:
        """Those that are no children of these props. A child goes with its prop anyway."""
        prop_of = dict(zip(self.objects, self.prop.tolist())) if companions else {}
        loose = loose_companions(companions, prop_of)
        self.companions = [obj for obj in loose if self.snapshot.is_evaluated(obj) and obj.matrix_world.determinant()]
        self.objects = self.objects + self.companions
        self.prop = np.append(self.prop, [prop_of[loose[obj]] for obj in self.companions]).astype(int)

    def add_scatter(self, scatter: Scatter, settings: Settings) -> None:
        self.holder[scatter.parts] = len(self.groups) + scatter.instance
        self._add_instances(scatter.leading_parts, scatter.models(self.snapshot), settings, chosen=True)

    def add_loose_parts(self, parts: Array, settings: Settings) -> None:
        """Some parts (k,), each as a neighbour by itself."""
        self.holder[parts] = len(self.groups) + np.arange(len(parts))
        self._add_instances(parts, [self.snapshot.sources[part] for part in parts.tolist()], settings, chosen=False)

    def _add_instances(self, parts: Array, models: list[Object], settings: Settings, chosen: bool) -> None:
        count = len(parts)
        self.groups += [[]] * count
        self.leaders += [self.snapshot.owners[part] for part in parts.tolist()]
        self.models += models
        self.settings += [settings] * count
        self.matrices = np.concatenate([self.matrices, self.snapshot.matrices[parts]])
        self.chosen = np.append(self.chosen, np.full(count, chosen))
        self.instance = np.append(self.instance, np.arange(count))

    def rows_of(self, scatter: Scatter) -> Array:
        """The props that are a scatter's instances."""
        return self.holder[scatter.leading_parts]
