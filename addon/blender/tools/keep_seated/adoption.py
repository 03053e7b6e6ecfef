"""Records for props that were never dropped, kept in memory, so that they can follow the ground and store nothing."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....core.arrays import Array
from ....core.drop.adopted import following_as_built, records_on
from ....core.drop.dropped import Dropped
from ....core.drop.pile import Simulation
from ....core.drop.plans import redrop_from
from ....core.level.graph import Graph
from ....core.level.level import Level
from ....core.level.plan import Plan
from ....core.place.options import Options
from ....core.spatial.world import Parts, World
from ....core.steps import Steps
from ... import storage
from ...level.ground import tags_of
from ...level.reading import Reading, read_level
from ...level.scope import Scope
from ...scene.family import ancestors
from ...scene.scatters import scatters_among
from ...storage import Settings
from ...things.things import Things
from .changes import Surfaces

AS_BUILT = Settings(Options(align="KEEP", carry=True))

Key = tuple[int, bytes]  # A prop's session id and its pose. An undo brings back an earlier pose, and so its record.
Memory = dict[Key, Array]  # Rows of a `LastDrop`.


def adoptable(things: Things) -> list[Object]:
    """The props that were never dropped, other than scatters and the parents of dropped ones."""
    snapshot, sorting = things.snapshot, things.sorting(None, False)
    barred = {each.owner for each in scatters_among(snapshot, list(snapshot.node_instances))}
    for obj in filter(storage.was_placed, things.family.objects):
        barred.update((obj, *ancestors(obj)))
    return [obj for obj in sorting.hierarchy.chosen(sorting.props) if obj not in barred]


def key_of(obj: Object) -> Key:
    return obj.session_uid, np.array(obj.matrix_world, np.float32).tobytes()


class Adoption:
    """One re-drop in which some props take part that have no records of their own.

    Those that are `unmoved` are measured on the ground as it was `before`. The others have records in the memory.
    """

    def __init__(self, memory: Memory, before: Surfaces, props: set[Object], unmoved: set[Object]) -> None:
        self._memory, self._before, self.props, self._unmoved = memory, before, props, unmoved

    def read(self, scope: Scope) -> Reading:
        """The reading, with the records filled in."""
        self._adopted = scope.chosen & np.array([obj in self.props for obj in scope.leaders], bool)
        if not self._adopted.any():
            return read_level(scope)
        # Only their kinds tell trees whose crowns mingle from planks that are nailed together.
        reading, rows = read_level(scope, guess_kinds=True), np.flatnonzero(self._adopted)
        self._measure(reading, np.array([row for row in rows if reading.scope.leaders[row] in self._unmoved], int))
        reading.level.history.last.numbers[rows] = [
            self._memory[key_of(reading.scope.leaders[row])] for row in rows.tolist()
        ]
        # A new comparison has worked nothing out from the empty records.
        level = replace(reading.level, history=replace(reading.level.history))
        return replace(reading, level=level, unrecorded=self._adopted)

    def dropping(self, level: Level, held: Array, simulate: Simulation) -> Steps[Dropped]:
        """For the level that was read last."""
        graph = Graph(level.taking_apart(~level.traits.auto & ~self._adopted), level.traits.chosen)
        plan = following_as_built(graph, Plan.freeing(level, level.traits.chosen & ~held), self._adopted)
        return redrop_from(graph, level, plan, held, simulate)

    def _measure(self, reading: Reading, rows: Array) -> None:
        if len(rows):
            records = records_on(reading.level, *self._ground_before(reading.scope), rows)
            records.set_poses(reading.matrices[rows], reading.axis[rows])
            self._memory.update(zip((key_of(reading.scope.leaders[row]) for row in rows.tolist()), records.numbers))

    def _ground_before(self, scope: Scope) -> tuple[World, Array]:
        """The objects that are ground now, with the surfaces that they had then; and their tags (parts,)."""
        snapshot, parts = scope.snapshot, scope.ground
        tag_of = {snapshot.owners[part].session_uid: tag for part, tag in zip(parts.tolist(), tags_of(snapshot, parts))}
        tagged = [(tag, surface) for uid, tag in tag_of.items() for surface in self._before.get(uid, ())]
        meshes = [surface.mesh for _, surface in tagged]
        matrices = np.reshape([surface.matrix for _, surface in tagged], (-1, 4, 4))
        world = World(snapshot.forest, Parts(meshes, np.arange(len(meshes)), matrices))
        return world, np.array([tag for tag, _ in tagged], float)
