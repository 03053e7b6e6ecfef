"""Records for props that were never dropped, kept in memory, so that they can follow the ground and store nothing."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....core.arrays import Array
from ....core.drop.adopted import following_as_built, records_on
from ....core.drop.pile import Simulation
from ....core.drop.plans import Dropped, redrop_from
from ....core.level.level import Level, Plan
from ....core.place.options import Options
from ....core.spatial.world import Parts, World
from ....core.steps import Steps
from ... import storage
from ...level.edit import Edit
from ...level.selection import Selection
from ...scene.family import ancestors
from ...scene.scatters import scatters_among
from ...storage import Settings
from ...things.things import Census
from .changes import Surfaces

AS_BUILT = Settings(Options(align="KEEP", carry=True))

Key = tuple[int, bytes]  # A prop's session id and its pose. An undo brings back an earlier pose, and so its record.
Memory = dict[Key, Array]  # Rows of a `LastDrop`.


def adoptable(census: Census) -> list[Object]:
    """The props that were never dropped, other than scatters and the parents of dropped ones."""
    snapshot, division = census.snapshot, census.division(None, False)
    barred = {each.owner for each in scatters_among(snapshot, list(snapshot.node_instances))}
    for obj in filter(storage.was_placed, census.family.objects):
        barred.update((obj, *ancestors(obj)))
    return [obj for obj in division.outline.chosen(division.props) if obj not in barred]


def key_of(obj: Object) -> Key:
    return obj.session_uid, np.array(obj.matrix_world, np.float32).tobytes()


class Adoption:
    """One re-drop in which some props take part that have no records of their own.

    Those that are `unmoved` are measured on the ground as it was `before`. The others have records in the memory.
    """

    def __init__(self, memory: Memory, before: Surfaces, props: set[Object], unmoved: set[Object]) -> None:
        self._memory, self._before, self.props, self._unmoved = memory, before, props, unmoved

    def read(self, selection: Selection) -> Edit:
        """The edit, with the records filled in."""
        self._adopted = selection.chosen & np.array([obj in self.props for obj in selection.leaders], bool)
        if not self._adopted.any():
            return Edit(selection)
        edit, rows = _EditWithKinds(selection), np.flatnonzero(self._adopted)
        edit.unrecorded = self._adopted
        self._measure(edit, np.array([row for row in rows if edit.leaders[row] in self._unmoved], int))
        edit.level.history.last.numbers[rows] = [self._memory[key_of(edit.leaders[row])] for row in rows.tolist()]
        # A new comparison has worked nothing out from the empty records.
        edit.level = replace(edit.level, history=replace(edit.level.history))
        return edit

    def dropping(self, level: Level, held: Array, simulate: Simulation) -> Steps[Dropped]:
        """For the level that was read last."""
        plan = Plan.freeing(level, level.traits.chosen & ~held)
        return redrop_from(level, following_as_built(level, plan, self._adopted), held, simulate)

    def _measure(self, edit: Edit, rows: Array) -> None:
        if len(rows):
            records = records_on(edit.level, *self._ground_before(edit.selection), rows)
            records.set_poses(edit.matrices[rows], edit.axis[rows])
            self._memory.update(zip((key_of(edit.leaders[row]) for row in rows.tolist()), records.numbers))

    def _ground_before(self, selection: Selection) -> tuple[World, Array]:
        """The objects that are ground now, with the surfaces that they had then; and their tags (parts,)."""
        snapshot, grounds = selection.snapshot, selection.grounds
        parts = grounds.parts
        tag_of = {snapshot.owners[part].session_uid: tag for part, tag in zip(parts.tolist(), grounds.tags(parts))}
        tagged = [(tag, surface) for uid, tag in tag_of.items() for surface in self._before.get(uid, ())]
        meshes = [surface.mesh for _, surface in tagged]
        matrices = np.reshape([surface.matrix for _, surface in tagged], (-1, 4, 4))
        world = World(snapshot.forest, Parts(meshes, np.arange(len(meshes)), matrices))
        return world, np.array([tag for tag, _ in tagged], float)


class _EditWithKinds(Edit):
    def guesses_kinds(self) -> bool:
        """Only their kinds tell trees whose crowns mingle from planks that are nailed together."""
        return True
