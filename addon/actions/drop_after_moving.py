"""Seating what the user has just moved, duplicated or brought in."""

from dataclasses import replace
from functools import cache, partial

from bpy.types import Object

from ..blender import current, storage
from ..blender.level.picking import pick_props
from ..blender.level.placing import placing
from ..blender.report import Report
from ..blender.scene.terrain import Source, find_terrain
from ..blender.storage import Settings
from ..blender.store.records import Record
from ..blender.table import Table
from ..blender.things.things import whole_scene
from ..core.drop import plans
from ..core.place.options import Options
from ..core.steps import finish


def drop_moved(moved: list[Object], terrain: Source | str | None, options: Options) -> Report:
    """Drop the props among some objects, with the headings that they have. A piece that is now joined stays."""
    current.update()
    source = find_terrain(terrain)
    props = _props_among(moved, source)
    if not props:
        return Report()
    default = Settings(options)

    def settings_of(obj: Object, _: Record | None) -> Settings:
        placed = storage.record_of(obj)
        mounted = placed if placed is not None and placed.options.mounts else None  # It stays on its wall.
        return without_yaw(storage.rule_of(obj) or mounted or default)

    @cache
    def without_yaw(own: Settings) -> Settings:
        return replace(own, options=replace(own.options, random_yaw=0.0))

    pick = partial(pick_props, settings_of=settings_of, ground=source, together=options.together)
    return finish(placing(pick, props, plans.drop_unless_joined))


def _props_among(moved: list[Object], terrain: Source | None) -> list[Object]:
    """Nobody asked for this drop, so it takes only whole, solid props; and none that went along with their ground."""
    things = whole_scene()
    for sorting in (things.sorting(terrain), things.sorting(None)):
        if (sorting.hierarchy.mask(moved) & sorting.ground & sorting.hierarchy.own_surface).any():
            return []
    sorting = things.sorting(terrain)
    hierarchy = sorting.hierarchy
    dropped_children = hierarchy.mask(filter(storage.is_known_prop, moved)) & hierarchy.solid & ~sorting.passed
    return hierarchy.chosen(hierarchy.mask(moved) & (sorting.props | dropped_children))


def lie_on_their_originals(copies: list[Object]) -> bool:
    """Whether each has the very pose of some other object, as after a duplicate whose move was cancelled."""
    others = list(set(current.visible_objects()).difference(copies))
    poses = {matrix.tobytes() for matrix in Table(others).matrices()}
    return all(matrix.tobytes() in poses for matrix in Table(copies).matrices())
