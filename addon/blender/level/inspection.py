"""A level as the check reads it: as it is shown, with every kind, and with the props that are parented to others."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, components, flagged, length
from ...core.collide.penetration import MAX_NEIGHBOURS
from ...core.level.faults import Fault, Problem
from ...core.level.floating import FLIES
from ...core.level.last_drop import LastDrop
from ...core.place.options import Options
from ...core.spatial.tree import meeting_boxes
from .. import current, storage
from ..scene.family import ancestors, require_object_mode
from ..scene.terrain import Source, find_terrain
from ..storage import Settings
from ..store.records import are_where_placed, is_where_placed
from .edit import Edit
from .selection import Selection


def selection_for(objects: list[Object], terrain: Source | str | None, options: Options, notes: list[str]) -> Selection:
    """The props, each with how it should sit: by its rule, else as it was placed, else by the options."""
    require_object_mode()
    default = Settings(options)
    current.update()
    in_place = {} if terrain else are_where_placed(objects)  # All at once is ten times faster.

    @cache
    def merged(rule: Settings | None, record: Settings | None, on_recorded_terrain: bool) -> Settings:
        own = rule or record or default
        together = own.options.together or bool(record and record.options.together)
        ground = (rule.terrain if rule else None) or (record.terrain if record and on_recorded_terrain else None)
        instances = any(each and each.options.instances for each in (rule, record, default))
        return Settings(replace(own.options, together=together, random_yaw=0.0, instances=instances), ground, own.kind)

    def settings_of(obj: Object) -> Settings:
        record = storage.record_of(obj, notes)
        # Its terrain may be water or a hidden proxy, which is not ground otherwise.
        recorded = not terrain and record is not None and record.terrain is not None
        if recorded:
            recorded = in_place[obj] if obj in in_place else is_where_placed(obj)
        return merged(storage.rule_of(obj, notes), record, recorded)

    return Selection(objects, settings_of, find_terrain(terrain), options.together, scatters=True).as_seen()


class Inspection(Edit):
    def __init__(self, selection: Selection, tolerance: float) -> None:
        self._tolerance = tolerance
        super().__init__(selection.with_neighbours())

    def starting_matrices(self) -> Array:
        return self.selection.matrices

    def last_drops(self) -> LastDrop:
        """An instance has no record, but is as it was dropped for as long as its scatter has one."""
        last = super().last_drops()
        for scatter in self.selection.scatters:
            if storage.has(scatter.owner, storage.SCATTERED):
                rows = self.selection.rows_of(scatter)
                last.matrix[rows] = self.matrices[rows, :3]
        return last

    def guesses_kinds(self) -> bool:
        return True

    def may_mount(self, row: int) -> bool:
        """Whatever the options, a painting that nobody has dropped belongs on a wall."""
        falls = self.selection.settings[row].options.toward == "DOWN"
        return super().may_mount(row) or (falls and not storage.is_known_prop(self.leaders[row]))

    def tolerance(self) -> float:
        return self._tolerance

    def object_of(self, thing: int) -> Object:
        """Of a prop, or of ~part for a part of the solids."""
        selection = self.selection
        return selection.leaders[thing] if thing >= 0 else selection.snapshot.owners[selection.grounds.solid[~thing]]

    def weighed(self, faults: list[Fault]) -> list[Fault]:
        """The faults, with the doubts that only the scene can tell."""
        for fault in faults:
            if not fault.doubt and self._dropped_by_model[fault.props].any():
                fault.doubt = "it was dropped by its collision model"
        return [fault for fault in faults if not self._is_told_to_fly(fault)]

    def _is_told_to_fly(self, fault: Fault) -> bool:
        return fault.doubt == FLIES and storage.has(self.leaders[fault.subject], storage.KIND)

    @cached_property
    def _dropped_by_model(self) -> Array:
        selection, untouched = self.selection, self.level.history.untouched
        props = selection.holder[selection.census.parts_of(selection.snapshot.stood_in_for)]
        return flagged(props[props >= 0], len(untouched)) & untouched

    def parented_props(self) -> list[Object]:
        """The descendants of the props that are props themselves: dropped ones, and those that touch no other part."""
        selection, snapshot = self.selection, self.selection.snapshot
        if not selection.family.children:
            return []
        holder = np.where(
            np.append(selection.chosen & (selection.instance < 0), False)[selection.holder], selection.holder, -1
        )
        parts = np.flatnonzero(holder >= 0)
        parts = parts[np.bincount(holder[parts])[holder[parts]] > 1]
        low, high = (side[parts] for side in snapshot.boxes)
        first, second = meeting_boxes((low - self._tolerance, high + self._tolerance), (low, high), MAX_NEIGHBOURS)
        same_prop = holder[parts[first]] == holder[parts[second]]
        cluster = components(len(parts), first[same_prop], second[same_prop])
        by_size = np.argsort(length(high - low), kind="stable")
        main = dict(zip(holder[parts[by_size]].tolist(), cluster[by_size].tolist()))  # That of each one's largest part.

        attached, apart = set(selection.objects), []
        for part, own in zip(parts.tolist(), cluster.tolist()):
            owner = snapshot.owners[part]
            if own == main[holder[part]] and not storage.is_known_prop(owner):
                attached.update((owner, *ancestors(owner)))
            else:
                apart.append(owner)
        return [
            obj for obj in selection.family.roots(obj for obj in apart if obj not in attached) if obj not in attached
        ]


class ChildInspection(Inspection):
    """Of the props that are parented to others. Their parents are ground to them."""

    def weighed(self, faults: list[Fault]) -> list[Fault]:
        """A child that was never dropped may be joined to its parent in any way, so it can only be found floating."""
        traits, found = self.level.traits, []
        for fault in super().weighed(faults):
            if fault.subject < 0:
                continue
            if traits.known[fault.subject]:
                found.append(fault)
            elif fault.problem in (Problem.FLOATING, Problem.NO_GROUND):
                if not self.level.loose[fault.subject]:
                    fault.doubt = fault.doubt or "it may be a part of its parent"
                found.append(fault)
        return found
