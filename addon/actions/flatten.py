"""Levelling the terrain under buildings, and grading it under roads."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.edit.modifiers import PADS, notes_on
from ..blender.edit.pads import Layout, StoredPad, junction_boxes, read_pads, tidy_pads, top_facing, write_pads
from ..blender.edit.rollback import restored_on_error
from ..blender.level.picking import pick_props
from ..blender.level.placing import loads_on, placing
from ..blender.level.reading import never_mounts, read_level
from ..blender.level.scope import Scope
from ..blender.report import Report, Skipped, some_names
from ..blender.scene.family import Family, as_objects, require_object_mode
from ..blender.scene.lines import lines_of
from ..blender.scene.snapshot import Snapshot
from ..blender.scene.terrain import Source, find_terrain, name_of
from ..blender.storage import Settings
from ..blender.things.things import level_props
from ..blender.units import distance_text, metres
from ..core.arrays import UP, Array, length
from ..core.drop.structures import as_bodies, leaders_of
from ..core.level.graph import Graph
from ..core.level.plan import Plan
from ..core.place.floors import Columns, Floors
from ..core.place.options import Options
from ..core.rotation import tilted_to
from ..core.smoothing import blurred
from ..core.spatial.bodies import Bodies
from ..core.spatial.tree import gathered
from ..core.spatial.world import World, parts_of
from ..core.steps import finish
from ..core.tolerances import MAX_COORDINATE, GroundSnapError, noise, refuse_above, require_number
from ..core.tools.pads import Pad
from ..core.tools.row import distances_along, points_along
from .redrop import objects_over, redropping

ROAD_METRES = 4
BLEND_RATIO = 1.0  # The default blend, as a share of a pad's width.
SAMPLES = 24  # Along each side of a pad, to weigh cut against fill.
STATIONS_TO_A_WIDTH = 2
GRADING_STATIONS = 6  # A road's height is averaged over this many stations each way.
MAX_STATIONS = 20_000
STANDING = Options("EMBED", "UPRIGHT")
JOINED = Options("AUTO", "AUTO")  # Only Auto moves a structure as one.


def flatten(
    objects: Iterable[Object],
    terrain: Source | str | None = None,
    blend: float | None = None,
    width: float | None = None,
) -> Report:
    """Level the terrain under buildings and stand them on it, or grade it under curves.

    The ground is untouched from `blend` away. `width` is a road's: by default its curve's own, or else 4 m.
    """
    require_object_mode()
    for name, value in [("blend", blend), ("width", width)]:
        if value is not None:
            require_number(name, value, 0 if name == "blend" else 1 / MAX_COORDINATE, MAX_COORDINATE)
    source, chosen = find_terrain(terrain), Family().roots(as_objects(objects))
    chosen = [obj for obj in chosen if obj != source]
    roads, buildings = ([obj for obj in chosen if (obj.type == "CURVE") == is_road] for is_road in (True, False))
    current.update()
    props = [obj for obj in level_props(list(current.scene().objects), source)[0] if obj not in chosen]
    with _changing_pads(read_pads(), set(chosen), props) as (layout, report):

        @cache
        def standing(rule: Settings | None, is_joined: bool = False) -> Settings:
            options = JOINED if is_joined else rule.options if rule else STANDING
            return Settings(replace(options, carry=True), name_of(source))

        def pick(some: list[Object]) -> Scope:
            return pick_props(some, lambda obj, _: standing(storage.rule_of(obj), obj in joined), source, unseen=others)

        plain = Settings(Options(), name_of(source))
        scope = pick_props(buildings, lambda *_: plain, source, unseen=props + roads)
        owners, bodies, joined = _buildings(scope)
        riders = loads_on(pick_props(scope.objects, lambda *_: standing(None), source))
        # What else is nearby is still where the old ground had it, so it is nothing to stand on.
        others = list(set(props).difference(riders))
        ground = _Ground(scope)
        changed: list[Object] = []
        top_of = cache(top_facing)
        for owner, strip, radius in [*_footprints(owners, bodies, ground), *_roads(roads, ground, width)]:
            pad, tiles, facing = ground.fitted(owner, strip, radius, blend)
            for tile in tiles:
                layout.setdefault(tile, []).append(StoredPad(owner, pad, facing * top_of(tile)))
            changed += tiles
        write_pads(layout, changed)
        report.placed += roads
        report.skipped += scope.skipped
        report.add(finish(placing(pick, scope.objects)))
    return report


def unflatten(objects: Iterable[Object]) -> Report:
    """Take back the pads of buildings and curves, or all the pads of a terrain."""
    require_object_mode()
    chosen = as_objects(objects)
    current.update()
    before = read_pads()
    # A terrain's pads go from the other tiles that they span, too.
    owners = {*chosen, *(each.owner for tile in chosen for each in before.get(tile, ()) if each.owner)}
    had_pads = {*before, *(each.owner for own in before.values() for each in own)}
    with _changing_pads(before, owners) as (_, report):
        report.placed += [obj for obj in chosen if obj in had_pads]
        report.skipped += [Skipped(obj, "it has no pad") for obj in chosen if obj not in had_pads]
        if report.skipped:
            report.notes += notes_on(storage.having(current.scene().objects, storage.PADS), PADS)
    return report


@contextmanager
def _changing_pads(before: Layout, gone: set[Object], props: Iterable[Object] = ()) -> Iterator[tuple[Layout, Report]]:
    """Remove the pads of buildings, curves or tiles, let the caller add others, and seat again what is near either.

    An error undoes it all. Those of the `props` that are near, but were never dropped, stay and are named.
    """
    report = Report()
    layout = {
        tile: [each for each in own if each.owner not in gone and tile not in gone] for tile, own in before.items()
    }
    cleared = [tile for tile, own in layout.items() if len(own) < len(before[tile])]
    with restored_on_error():
        if cleared:
            write_pads(layout, cleared)
        yield layout, report
        added = {tile: [each for each in own if each.owner in gone] for tile, own in layout.items()}
        tiles = list(dict.fromkeys(cleared + [tile for tile, own in added.items() if own]))
        removed = [each for tile in cleared for each in before[tile] if each.owner in gone or tile in gone]
        new = [each for own in added.values() for each in own]
        boxes = [each.pad.boxes() for each in removed + new]
        if any(each.pad.is_road for own in (*before.values(), new) for each in own):
            boxes += junction_boxes(before, tiles) + junction_boxes(layout, tiles)
        if boxes:
            near = objects_over(Snapshot(Family(), None), *map(np.concatenate, zip(*boxes)))
            stood = {each.owner for each in new}
            _seat_again([obj for obj in near if obj not in stood], gone, set(props), report)
    report.notes += tidy_pads(layout, tiles)


def _seat_again(near: list[Object], chosen: set[Object], props: set[Object], report: Report) -> None:
    reseated = finish(redropping(filter(storage.was_placed, near), None, keep_tweaks=True, laying=False))
    reseated.carried = [obj for obj in reseated.moved if obj not in chosen]
    reseated.placed = []
    report.add(reseated)
    left = props.difference(report.carried)
    if stayed := [obj for obj in near if obj in left and not storage.was_placed(obj)]:
        report.notes.append(f"The ground may have changed under {some_names(stayed)}, which only a drop will seat")


class _Ground:
    """The terrain that pads are cut into."""

    def __init__(self, scope: Scope) -> None:
        self._snapshot = snapshot = scope.snapshot
        scattered = [part for own in snapshot.node_instances.values() for part, _, _ in own]
        self._parts = np.setdiff1d(scope.ground, scattered).astype(np.intp)
        self._world = World(snapshot.forest, snapshot.parts(self._parts))

    def floors(self, owner: Object, points: Array) -> Floors:
        slack = noise(points, 0.0)
        columns = Columns(self._world, points, slack, np.zeros(len(points), int))
        floors = columns.floors(columns.surfacing(points[:, 2], columns.standing(points[:, 2] + slack)))
        if (floors.triangle < 0).all():
            raise GroundSnapError(f"There is no terrain under '{owner.name}' to level")
        return floors

    def fitted(self, owner: Object, strip: Pad, radius: float, blend: float | None) -> tuple[Pad, list[Object], int]:
        """The strip's pad, the objects that it changes, and which way they face.

        Its margin takes in every triangle that the strip touches, since only whole triangles can be level.
        """
        floors, width = self.floors(owner, strip.stations), 2 * (strip.half_width + radius)
        blend = BLEND_RATIO * width if blend is None else blend
        strip = strip._replace(reach=radius)
        low, high = strip.boxes()
        stretch, triangle = gathered(self._world.triangles(low.T, high.T, np.zeros(len(low), int)))
        corners = self._world.corners(triangle, 0 * stretch)[:2]
        sides = length(corners - corners[:, [1, 2, 0]], 0).max(0)
        near = strip.measure(corners.mean(1).T, stretch)[0] <= radius + sides
        coarseness = float(sides[near & np.isin(parts_of(triangle), parts_of(floors.triangle))].max(initial=0))
        if coarseness > max(blend, width):
            raise GroundSnapError(
                f"The terrain is too coarse to hold a pad for '{owner.name}': its edges there are "
                f"{distance_text(coarseness)} long. Subdivide it, or give a blend that is wider than that"
            )
        pad = strip._replace(margin=radius + coarseness, reach=radius + max(blend, 2 * coarseness))
        return pad, self._tiles(owner, pad), -1 if floors.flipped[floors.triangle >= 0].all() else 1

    def _tiles(self, owner: Object, pad: Pad) -> list[Object]:
        """What is the floor anywhere within the pad's reach."""
        low, high = pad.boxes()
        share = np.stack(np.meshgrid(*[np.linspace(0, 1, SAMPLES)] * 2), axis=-1).reshape(-1, 1, 2)
        plan = (low + share * (high - low)).reshape(-1, 2)
        heights = np.tile(pad.stations[1:, 2] + pad.reach, SAMPLES**2)
        parts = np.unique(parts_of(self.floors(owner, np.column_stack([plan, heights])).triangle))
        tiles = []
        for part in self._parts[parts[parts >= 0]].tolist():
            tile = self._snapshot.owners[part]
            if tile.type != "MESH" or tile != self._snapshot.sources[part]:
                raise GroundSnapError(f"The terrain '{tile.name}' is not a mesh object, so it cannot be levelled")
            if not tile.is_editable or (tile.override_library and tile.override_library.is_system_override):
                raise GroundSnapError(f"The terrain '{tile.name}' is linked from a library, so it cannot be levelled")
            tiles.append(tile)
        return tiles


def _buildings(scope: Scope) -> tuple[list[Object], Bodies | None, set[Object]]:
    """Who owns each pad, what stands on it, and the pieces of structures. A structure is one building."""
    if not scope.groups:
        return [], None, set()
    level = read_level(scope, guess_kinds=True, may_mount=never_mounts).level
    graph = Graph(level, level.traits.chosen)
    leader_of = leaders_of(graph, graph.in_structures)
    if leader_of:
        level, _ = as_bodies(level, Plan.freeing(level, level.traits.chosen), leader_of)
    rows = [row for row in range(len(level)) if leader_of.get(row, row) == row]
    joined = {obj for row in leader_of for obj in scope.groups[row]}
    return [scope.leaders[row] for row in rows], level.props.shown[rows], joined


def _footprints(owners: list[Object], bodies: Bodies | None, ground: _Ground) -> Iterator[tuple[Object, Pad, float]]:
    """The rectangle around each building's base, at the mean height of the ground in it."""
    if bodies is None:
        return
    bodies = bodies.turned(tilted_to(bodies.linear, np.tile(UP, (len(bodies), 1))), bodies.base_centres)
    halves = bodies.linear[:, :, :2] * bodies.shapes.base.half[bodies.shape, None]
    steps = (2 * np.arange(SAMPLES) + 1) / SAMPLES - 1
    for obj, centre, half, top in zip(owners, bodies.bases, halves, bodies.boxes[1][:, 2]):
        if not length(half, 0).min() > 0:
            raise GroundSnapError(f"'{obj.name}' has no base to make a pad for")
        points = centre + np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) @ half.T
        points[:, 2] = (centre[2] + top) / 2
        centre = np.append(centre[:2], np.nanmean(ground.floors(obj, points).height))
        yield obj, Pad(np.array([centre - half[:, 1], centre + half[:, 1]]), float(length(half[:, 0])), 0, 0), 0.0


def _roads(curves: list[Object], ground: _Ground, width: float | None) -> Iterator[tuple[Object, Pad, float]]:
    """Each spline at the ground's own heights, smoothed, which balances cut and fill along it."""
    for curve in curves:
        data: Any = curve.data
        own = 2 * (data.bevel_depth + data.extrude) * float(length(np.array(curve.matrix_world)[:3, 0]))
        wide = width or own or metres(ROAD_METRES)
        for line in lines_of(curve):
            count = int(distances_along(line)[-1] / wide * STATIONS_TO_A_WIDTH) + 2
            refuse_above(count, MAX_STATIONS, f"stretches of the road '{curve.name}'", "Make it wider or shorter")
            stations = points_along(line, np.linspace(0, distances_along(line)[-1], count))
            heights, rows = ground.floors(curve, stations).height, np.arange(count)
            heights = np.interp(rows, rows[np.isfinite(heights)], heights[np.isfinite(heights)])
            stations[:, 2] = blurred(heights, min(GRADING_STATIONS, count - 1))
            yield curve, Pad(stations, 0, 0, 0), wide / 2
