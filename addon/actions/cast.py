"""The props of one action: the usable roots of a selection, in groups that move as one body."""

import zlib
from collections.abc import Callable

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array, determinants, flagged, length
from ..geometry.terrain import Terrain
from ..geometry.tolerances import MAX_COORDINATE
from ..scene.anchors import anchor_groups
from ..scene.family import require_object_mode
from ..scene.roles import is_hidden_shape
from ..scene.storage import Settings
from ..scene.survey import DISABLED, NOT_FINITE
from ..scene.table import Table
from ..scene.terrain import Source
from .report import Skipped
from .selection import Selection

FLAT_SHARE = 1e-9  # A matrix that keeps less than this share of a cube's volume has zero scale.


class Cast:
    """Each of `groups` is one prop, with its leader first."""

    def __init__(
        self,
        objects: list[Object],
        settings_of: Callable[[Object], Settings],
        ground: Source | None,
        together: bool = False,
        guess_terrain: bool = True,
    ) -> None:
        require_object_mode()
        self._selection = selection = Selection(objects, settings_of, ground, guess_terrain)
        self.family, self.survey, self.notes = selection.family, selection.survey, selection.notes
        self._roots, self._table = selection.roots, Table(selection.roots)
        self._world, self._basis = self._table.matrices(), self._table.matrices("matrix_basis")
        self._ground = np.flatnonzero(np.any([*selection.ground_parts.values()], axis=0))
        faults = self._faults()
        self.unusable = [Skipped(self._roots[row], reason) for row, reason in sorted(faults.items())]
        self.skipped = selection.left_out + self.unusable
        self._group(np.flatnonzero(~flagged(list(faults), len(self._roots))), together)

    def _faults(self) -> dict[int, str]:
        """Why roots cannot be used, by row."""
        world, holder, roots = self._world, self._selection.holder, self._roots
        faults: dict[int, str] = {}
        sound = (np.abs(world) < MAX_COORDINATE).all((1, 2))
        for matrices in (world[sound, :3, :3], self._basis[sound, :3, :3]):
            flat = ~(np.abs(determinants(matrices)) > FLAT_SHARE * length(matrices, 1).prod(1))
            faults |= dict.fromkeys(np.flatnonzero(sound)[flat].tolist(), "it has zero scale, or its parent has")
        faults |= dict.fromkeys(np.flatnonzero(~sound).tolist(), f"it {NOT_FINITE}")
        for part in np.flatnonzero(self.survey.broken & (holder >= 0)):
            owner, row = self.survey.owners[part], int(holder[part])
            faults[row] = f"it {NOT_FINITE}" if owner == roots[row] else f"its child '{owner.name}' {NOT_FINITE}"
        for row in np.flatnonzero(~flagged(holder[holder >= 0], len(roots))).tolist():
            if not self.survey.is_evaluated(roots[row]):
                faults[row] = f"it {DISABLED}"
            elif any(map(is_hidden_shape, self.family.with_descendants([roots[row]]))):
                faults[row] = "all of its surface is hidden"
        return faults

    def _group(self, rows: Array, together: bool) -> None:
        settings = self._selection.settings
        if not together and not any(each.options.together for each in set(settings)):
            self._set_groups(rows, np.arange(len(rows)))
            return
        objects, joinable = [self._roots[row] for row in rows], [settings[row].options.together for row in rows]
        prop = np.zeros(len(rows), int) if together else anchor_groups(objects, self._world[rows], joinable, self.notes)
        sizes = self.survey.surface_sizes(self._selection.holder, len(self._roots))[rows]
        order = np.lexsort(([obj.name for obj in objects], -sizes, prop))  # The largest leads.
        self._set_groups(rows[order], prop[order])

    def regroup(self, other: "Cast") -> None:
        """Group the props as another cast of the same objects does."""
        row = {root: index for index, root in enumerate(self._roots)}
        self._set_groups(np.array([row[obj] for obj in other.objects]), other.prop)

    def _set_groups(self, rows: Array, prop: Array) -> None:
        self.objects = [self._roots[row] for row in rows.tolist()]
        self.prop = prop  # (objects,) sorted
        self.table, self.matrices = self._table.some(rows), (self._world[rows], self._basis[rows])
        starts = np.flatnonzero(np.diff(prop, prepend=-1)).tolist()
        self.groups = [self.objects[start:end] for start, end in zip(starts, [*starts[1:], None])]
        prop_of_root = np.full(len(self._roots) + 1, -1)
        prop_of_root[rows] = prop
        self.holder = prop_of_root[self._selection.holder]  # (parts,) the prop of each part of the survey, or -1
        self.world = self._world[rows[starts]]
        self.settings = [self._selection.settings[row] for row in rows[starts].tolist()]

    def terrain(self) -> Terrain:
        """All the props' ground. Where their terrains differ, each sees only its own."""
        found, parts = self.survey.terrain(self._ground), self._selection.ground_parts
        if len(parts) < 2:
            return found
        order = {name: index for index, name in enumerate(parts)}
        own, seen = (
            np.array([order[each.terrain] for each in self.settings]),
            np.array([*parts.values()])[:, self._ground],
        )
        return Terrain(found.meshes, found.mesh, found.matrices, lambda ids, part: seen[own[ids], part])

    def ground_tags(self, parts: Array) -> Array:
        """For parts (n,) of `terrain()`, a number that stands for the name of each one's object; -1 for none."""
        used, index = np.unique(parts, return_inverse=True)
        owners = self.survey.owners
        return np.array(
            [zlib.crc32(owners[self._ground[part]].name.encode()) if part >= 0 else -1 for part in used], float
        )[index]
