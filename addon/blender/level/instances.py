"""The way from the instances of a scope's scatters to their modifiers."""

from functools import cached_property

import numpy as np

from ...core.arrays import Array
from .. import current, storage
from ..edit.freedom import LINKED, is_linked
from ..edit.modifiers import SEATS, notes_on
from ..edit.seats import Instances, instances_of, set_seats
from ..scene.scatters import Scatter
from .scope import Scope


class InstanceSeats:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.held: dict[int, str] = {}  # Why props must stay.
        for scatter in scope.scatters:
            if is_linked(scatter.owner):
                self.held |= dict.fromkeys(scope.rows_of(scatter).tolist(), LINKED)

    @cached_property
    def _read(self) -> list[tuple[Scatter, Instances, Array, Array]]:
        """Each scatter that can be changed, its instances, its props (k,), and which instances (k,) those are."""
        found = []
        scatters = [scatter for scatter in self._scope.scatters if not is_linked(scatter.owner)]
        read = instances_of([scatter.owner for scatter in scatters])
        self._scope.notes.extend(notes_on(read, SEATS))
        for scatter in scatters:
            rows = self._scope.rows_of(scatter)
            instances, index = read[scatter.owner], np.arange(len(rows))
            if len(instances.ids) != len(rows):  # Some have no faces, so go by their ids.
                ids, first, counts = np.unique(instances.ids, return_index=True, return_counts=True)
                known = np.isin(scatter.ids, ids[counts == 1])
                self.held |= dict.fromkeys(rows[~known].tolist(), "it has no id of its own to tell it from the others")
                rows, index = rows[known], first[np.searchsorted(ids, scatter.ids[known])]
            found.append((scatter, instances, rows, index))
        return found

    def as_scattered(self, matrices: Array) -> Array:
        """The props' world matrices (n, 4, 4) without earlier seats, so that every drop starts from the same poses."""
        matrices = matrices.copy()
        for scatter, instances, rows, index in self._read:
            world = np.array(scatter.owner.matrix_world, float)
            seated, scattered = world @ instances.shown[index], world @ instances.scattered[index]
            matrices[rows] = scattered @ np.linalg.solve(seated, matrices[rows])
        return matrices

    def write(self, changes: Array, chosen: Array, recorded: bool) -> None:
        """Apply world-space changes (n, 4, 4) to the scatters that have a `chosen` (n,) instance."""
        seats, records = {}, {}
        for scatter, instances, rows, index in self._read:
            if chosen[rows].any():
                world, seated = np.array(scatter.owner.matrix_world, float), instances.shown.copy()
                seated[index] = np.linalg.solve(world, changes[rows] @ world @ seated[index])
                seats[scatter.owner] = instances, seated
                records[scatter.owner] = self._scope.settings[rows[0]].text
        set_seats(seats)
        if recorded:
            storage.store_each(storage.SCATTERED, records.items())
        current.update()
