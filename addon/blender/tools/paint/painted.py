"""The copies of one stroke. They become objects only at its end: any new one makes Blender go over the whole scene."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from bpy.types import Object

from ....core.arrays import NO_INDICES
from ....core.level.last_drop import LastDrop, new_records, pose_numbers
from ....core.tools.painting import Copies
from ... import current, storage
from ...report import Report
from ...storage import Settings
from ...store.anchors import store_anchors
from ...table import Table
from ..copies import Stamps, finish_copies
from ..palette import Palette
from .site import Seated


class Painted:
    def __init__(self, palette: Palette) -> None:
        self._palette = palette
        self.copies = Copies.in_place(NO_INDICES)
        self._settings: list[Settings] = []
        self._records: list[LastDrop] = []

    def add(self, seated: Seated) -> None:
        """Take in those that have found a place."""
        level, placements, kept = seated.level, seated.placements, seated.kept
        records = new_records(level.history, placements, kept, np.zeros(len(level), bool))
        records.support[:] = np.append(pose_numbers(level.history.matrices), 0)[placements.support[kept]]
        records.front[:] = level.props.front[kept]
        self._records.append(records)
        self._settings += [seated.settings[row] for row in kept.tolist()]
        self.copies = self.copies.joined(seated.copies.at(kept))

    def write(self) -> Report:
        palette = self._palette
        report = Report([], list(palette.skipped), list(palette.notes))
        if not self._settings:
            return report
        stamps = Stamps(palette.family)
        try:
            groups = self._make(stamps)
            self._store_records(groups)
            stamps.keep()
        except BaseException:
            stamps.cancel()
            raise
        report.placed = [obj for group in groups for obj in group]
        report.kinds = {group[0]: own.kind for group, own in zip(groups, self._settings) if own.kind}
        return report

    def _make(self, stamps: Stamps) -> list[list[Object]]:
        """Returns the objects that get each copy's record."""
        palette, groups, made = self._palette, [], list[dict[Object, Object]]()
        for model, change in zip(self.copies.model.tolist(), self.copies.change):
            roots = palette.roots[model]
            copies = stamps.add(roots, change @ palette.worlds[model])
            groups.append([copies[obj] for obj in roots[: palette.group_sizes[model]]])
            made.append(copies)
        finish_copies(made)
        # Only an update gives children their world matrices.
        if any(obj.parent for copies in made for obj in copies.values()):
            current.update()
        return groups

    def _store_records(self, groups: list[list[Object]]) -> None:
        leaders = [group[0] for group in groups]
        records = LastDrop(np.concatenate([each.numbers for each in self._records]))
        records.set_poses(Table(leaders).matrices("matrix_basis"), self._palette.reading.axis[self.copies.model])
        storage.store_each(storage.POSE, zip(leaders, records.numbers))
        for group, own in zip(groups, self._settings):
            storage.store_each(storage.PLACED, ((obj, _record_text(own, len(group) > 1)) for obj in group))
            if len(group) > 1:
                store_anchors(group, Table(group).matrices("matrix_basis"))


@lru_cache(maxsize=64)
def _record_text(settings: Settings, together: bool) -> str:
    """Max Slope only chose where to paint. A copy must still follow its ground once that is made steeper."""
    options = replace(settings.options, random_yaw=0.0, max_slope=None, together=together)
    return replace(settings, options=options).text
