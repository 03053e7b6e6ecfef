"""Telling the props of a whole level from its terrain, and from the empties that only hold them."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, components, flagged, greatest, least
from ...core.collide.penetration import MAX_NEIGHBOURS
from ...core.level.layout import SEAM_SHARE, likely_terrain
from ...core.spatial.tree import meeting_boxes
from .. import current, storage
from ..family import Family, ancestors
from ..report import some_names
from ..roles import helpers_among, is_collision_model, is_hidden_shape
from ..scatters import scatters_among
from ..snapshot import Snapshot
from ..terrain import Source, never_ground
from ..units import metres
from .selection import WIDE_METRES

GROUND_NAMED = 8
WHOLE_SHARE = 0.7  # The parts of one model hang together over this share of its width. A folder's children do not.


def level_props(
    objects: list[Object], terrain: Source | None, instances: bool = False
) -> tuple[list[Object], list[str], bool]:
    """The top-level objects with a surface among these, other than the terrain; notes on what was assumed;
    and whether any were left out for being hidden.

    With no terrain named, objects that dwarf the others are left out, and so become the ground.
    Scatters whose `instances` are props, or were placed as such, are always among them.
    """
    family = Family()
    snapshot = Snapshot(family, None)
    scatters = scatters_among(
        snapshot, [obj for obj in snapshot.node_instances if instances or storage.has(obj, storage.SCATTERED)]
    )
    for scatter in scatters:
        snapshot.counts[scatter.parts] = False
    outline = Outline(family, snapshot)
    known = outline.mask([obj for obj in outline.objects if storage.is_known_prop(obj)])
    helpers = [obj for obj in helpers_among(outline.objects) if obj not in family.children]
    barred = outline.mask([*never_ground(family, terrain), *helpers]) & ~known
    left_out, opened = barred.copy(), outline.folders() & ~known
    if terrain is not None:
        named = [terrain] if isinstance(terrain, Object) else list(terrain.all_objects)
        opened |= outline.mask([ancestor for obj in named for ancestor in ancestors(obj)])
        left_out |= outline.mask(family.with_descendants(named)) & ~known
        left_out |= outline.mask(named if isinstance(terrain, Object) else [])
    ground = np.zeros(len(known), bool)
    while True:
        things = outline.tops(~opened & ~left_out & outline.solid)
        if terrain is not None:
            break
        ground = outline.terrain_among(things & ~known, things | (opened & outline.own_surface))
        if not (ground & outline.has_children).any():
            break
        opened |= ground & outline.has_children
    props = outline.tops(outline.mask(objects) & ~opened & ~left_out & ~ground & outline.solid)
    props |= outline.mask(objects) & outline.mask([each.owner for each in scatters]) & ~barred
    ground |= opened & outline.own_surface
    notes = []
    if terrain is None and ground.any():
        largest_first = [outline.objects[row] for row in np.argsort(-outline.area, kind="stable") if ground[row]]
        notes.append(f"No terrain was named, so {some_names(largest_first, GROUND_NAMED)} counted as ground")
    if isinstance(terrain, Object) and (outline.mask([terrain]) & outline.own_surface).any():
        children = outline.chosen(outline.mask(family.children.get(terrain, [])) & outline.solid & ~known)
        notes += [f"As children of the terrain, {some_names(children)} counted as ground"] * bool(children)
    hidden = [obj for obj in outline.chosen(outline.mask(objects) & ~left_out & ~outline.solid) if is_hidden_shape(obj)]
    if hidden := [obj for obj in hidden if not is_collision_model(obj)]:
        notes.append(f"Hidden or excluded objects were left out: {some_names(hidden)}")
    if helpers := outline.chosen(outline.mask(objects) & outline.tops(barred & outline.solid)):
        notes.append(f"Objects that are never ground, or are shown as wire, were left out: {some_names(helpers)}")
    return outline.chosen(props), notes, bool(hidden)


def without_folders(objects: list[Object]) -> list[Object]:
    """An empty that only holds scattered props is no prop itself where those are chosen too, as after Select All."""
    parents = {parent for obj in objects if (parent := obj.parent)}.intersection(objects)
    if not (empties := {obj for obj in parents if obj.type == "EMPTY" and not storage.is_known_prop(obj)}):
        return objects
    family = Family()
    folders = empties.intersection(Outline(family, Snapshot(family, None)).folder_objects())
    return [obj for obj in objects if obj not in folders]


class Outline:
    """The scene's hierarchy, with the box around each object and its descendants."""

    def __init__(self, family: Family, snapshot: Snapshot) -> None:
        self.objects = list(current.scene().objects)
        self._row = {obj: row for row, obj in enumerate(self.objects)}
        self.parent = np.array([self._row.get(obj.parent, -1) if obj.parent else -1 for obj in self.objects], np.intp)
        count = len(self.objects)
        shown = np.array([owner in self._row and owner not in snapshot.hidden for owner in snapshot.owners], bool)
        parts = np.flatnonzero(shown & snapshot.counts)
        row = np.array([self._row[snapshot.owners[part]] for part in parts], int)
        self.own_surface = flagged(row, count)
        self.low, self.high = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
        low, high = (side[parts] for side in snapshot.boxes)
        while len(row):
            np.minimum.at(self.low, row, low)
            np.maximum.at(self.high, row, high)
            row = np.unique(row[self.parent[row] >= 0])
            row, low, high = self.parent[row], self.low[row], self.high[row]
        self.solid = np.isfinite(self.low[:, 0])
        self.extent = np.maximum(self.high - self.low, 0)[:, :2]
        self.area = self.extent.prod(1)
        self._children = np.flatnonzero(self.solid & (self.parent >= 0))
        self.has_children = flagged(self.parent[self._children], count)

    def mask(self, objects: list[Object]) -> Array:
        return flagged([self._row[obj] for obj in objects if obj in self._row], len(self.objects))

    def chosen(self, mask: Array) -> list[Object]:
        return [self.objects[row] for row in np.flatnonzero(mask)]

    def tops(self, chosen: Array) -> Array:
        """The chosen objects that have no chosen ancestor."""
        return chosen & ~self._below(chosen)

    def _below(self, chosen: Array) -> Array:
        below, above = np.zeros(len(chosen), bool), self.parent
        while (above >= 0).any():
            below |= chosen[above] & (above >= 0)
            above = np.where(above >= 0, self.parent[above], -1)
        return below

    def folders(self) -> Array:
        """The empties whose children lie scattered, and the empties above those."""
        rows = self._children[~(self.own_surface | self._below(self.own_surface))[self.parent[self._children]]]
        low, high, width = self.low[rows], self.high[rows], self.extent.max(1)
        seam = SEAM_SHARE * width[rows, None]
        a, b = meeting_boxes((low - seam, high + seam), (low, high), MAX_NEIGHBOURS)
        siblings = self.parent[rows[a]] == self.parent[rows[b]]
        cluster = components(len(rows), a[siblings], b[siblings])
        spans = [
            greatest(cluster, high[:, axis], len(rows)) - least(cluster, low[:, axis], len(rows)) for axis in (0, 1)
        ]
        found = self.has_children & (
            greatest(self.parent[rows], np.maximum(*spans)[cluster], len(width)) < WHOLE_SHARE * width
        )
        found &= ~self.own_surface & ~self._below(self.own_surface)
        rows = np.flatnonzero(found)
        while len(rows := self.parent[rows][self.parent[rows] >= 0]):
            found[rows] = True
        return found

    def folder_objects(self) -> list[Object]:
        return self.chosen(self.folders())

    def terrain_among(self, candidates: Array, everything: Array) -> Array:
        """The candidates that look like terrain beside everything."""
        rows = np.flatnonzero(everything)
        ground, _ = likely_terrain((self.low[rows], self.high[rows]), candidates[rows], metres(WIDE_METRES))
        return candidates & flagged(rows[ground], len(candidates))
