"""The way from the instances of a selection's scatters to their modifiers."""

from functools import cached_property

import numpy as np

from ...core.arrays import Array
from .. import current, storage
from ..edit.freedom import LINKED, is_linked
from ..edit.seats import Instances, instances_of, set_seats
from ..scatters import Scatter
from .selection import Selection


class InstanceSeats:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self.held: dict[int, str] = {}  # Why props must stay.
        for scatter in selection.scatters:
            if is_linked(scatter.owner):
                self.held |= dict.fromkeys(selection.rows_of(scatter).tolist(), LINKED)

    @cached_property
    def _read(self) -> list[tuple[Scatter, Instances, Array, Array]]:
        """Each scatter that can be changed, its instances, its props (k,), and which instances (k,) those are."""
        found = []
        for scatter in self._selection.scatters:
            rows = self._selection.rows_of(scatter)
            if rows[0] in self.held:
                continue
            instances, index = instances_of(scatter.owner), np.arange(len(rows))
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
        for scatter, instances, rows, index in self._read:
            if chosen[rows].any():
                world, seated = np.array(scatter.owner.matrix_world, float), instances.shown.copy()
                seated[index] = np.linalg.solve(world, changes[rows] @ world @ seated[index])
                set_seats(scatter.owner, instances.scattered, seated)
                if recorded:
                    storage.store(scatter.owner, storage.SCATTERED, self._selection.settings[rows[0]].text)
        current.update()
