"""The scene's hierarchy as arrays, with the box around each object and its descendants."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, components, flagged, greatest, least
from ...core.collide.penetration import MAX_NEIGHBOURS
from ...core.spatial.tree import meeting_boxes
from ...core.things.terrain import SEAM_SHARE
from .. import current
from ..scene.snapshot import Snapshot

WHOLE_SHARE = 0.7  # The parts of one model hang together over this share of its width. A folder's children do not.


class Hierarchy:
    """Arrays and masks have a row for each of `objects`."""

    def __init__(self, snapshot: Snapshot, counts: Array) -> None:
        """Only the parts that `counts` (parts,) has are surfaces."""
        self.objects: list[Object] = current.scene().objects.values()  # type: ignore[assignment]
        count = len(self.objects)
        self._row = dict(zip(self.objects, range(count)))
        self.parent = self.rows([obj.parent for obj in self.objects])
        self.part_row = np.where(counts, self.rows(snapshot.owners), -1)  # (parts,)
        if snapshot.hidden:
            self.part_row[np.append(self.mask(snapshot.hidden), False)[self.part_row]] = -1

        parts = np.flatnonzero(self.part_row >= 0)
        row = self.part_row[parts]
        self.own_surface = flagged(row, count)
        self.low, self.high = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
        low, high = (side[parts] for side in snapshot.boxes)
        while len(row):  # Each round hands the boxes up to the parents.
            for axis in range(3):
                np.minimum.at(self.low[:, axis], row, low[:, axis])
                np.maximum.at(self.high[:, axis], row, high[:, axis])
            row = np.unique(row[self.parent[row] >= 0])
            row, low, high = self.parent[row], self.low[row], self.high[row]
        self.solid = np.isfinite(self.low[:, 0])  # It or a descendant has a surface.
        self.extent = np.maximum(self.high - self.low, 0)
        self.area = self.extent[:, :2].prod(1)
        self._children = np.flatnonzero(self.solid & (self.parent >= 0))
        self.has_children = flagged(self.parent[self._children], count)

    def rows(self, objects: Iterable[Object | None]) -> Array:
        """The row of each, or -1 if it is not in the scene."""
        return np.fromiter(map(self._row.get, objects, repeat(-1)), np.intp)  # type: ignore[arg-type]

    def mask(self, objects: Iterable[Object]) -> Array:
        rows = self.rows(objects)
        return flagged(rows[rows >= 0], len(self.objects))

    def chosen(self, mask: Array) -> list[Object]:
        return [self.objects[row] for row in np.flatnonzero(mask).tolist()]

    def tops(self, mask: Array) -> Array:
        """Those in the mask that have no ancestor in it."""
        return mask & ~self.below(mask)

    def below(self, mask: Array) -> Array:
        """The descendants of those in the mask."""
        below, above = np.zeros(len(mask), bool), self.parent
        while (above >= 0).any():
            below |= mask[above] & (above >= 0)
            above = np.where(above >= 0, self.parent[above], -1)
        return below

    def folders(self) -> Array:
        """The empties whose children lie scattered, and the empties above those."""
        is_empty = ~self.own_surface & ~self.below(self.own_surface)
        rows = self._children[is_empty[self.parent[self._children]]]
        low, high, width = self.low[rows], self.high[rows], self.extent[:, :2].max(1)
        seam = SEAM_SHARE * width[rows, None]
        first, second = meeting_boxes((low - seam, high + seam), (low, high), MAX_NEIGHBOURS)
        siblings = self.parent[rows[first]] == self.parent[rows[second]]
        cluster = components(len(rows), first[siblings], second[siblings])
        spans = [
            greatest(cluster, high[:, axis], len(rows)) - least(cluster, low[:, axis], len(rows)) for axis in (0, 1)
        ]
        widest_cluster = greatest(self.parent[rows], np.maximum(*spans)[cluster], len(width))
        found = is_empty & self.has_children & (widest_cluster < WHOLE_SHARE * width)
        rows = np.flatnonzero(found)
        while len(rows := self.parent[rows][self.parent[rows] >= 0]):
            found[rows] = True
        return found
