"""A level as the check reads it: as it is shown, with every kind, and with the props that are parented to others."""

from dataclasses import replace
from functools import cache

import numpy as np
from bpy.types import Object

from ...core.arrays import components, flagged, length
from ...core.check.faults import Fault, Problem
from ...core.collide.penetration import MAX_NEIGHBOURS
from ...core.level.level import Level
from ...core.place.options import Options
from ...core.spatial.tree import meeting_boxes
from .. import current, storage
from ..scene.family import ancestors, require_object_mode
from ..scene.terrain import Source, find_terrain
from ..storage import Settings
from ..store.records import Record, is_where_placed
from .picking import pick_props
from .reading import Reading, mounts_with_auto, read_level
from .scope import Scope
from .surroundings import with_neighbours


def pick_for_check(objects: list[Object], terrain: Source | str | None, options: Options, notes: list[str]) -> Scope:
    """The props, each with how it should sit: by its rule, else as it was placed, else by the options."""
    require_object_mode()
    default = Settings(options)
    current.update()

    @cache
    def merged(rule: Settings | None, record: Settings | None, on_recorded_terrain: bool) -> Settings:
        own = rule or record or default
        together = own.options.together or bool(record and record.options.together)
        ground = (rule.terrain if rule else None) or (record.terrain if record and on_recorded_terrain else None)
        instances = any(some and some.options.instances for some in (rule, record, default))
        each = own.options.each or options.each
        checked = replace(own.options, together=together, random_yaw=0.0, instances=instances, each=each)
        return Settings(checked, ground, own.kind)

    def settings_of(obj: Object, record: Record | None) -> Settings:
        placed = storage.record_of(obj, notes)
        # Its terrain may be water or a hidden proxy, which is not ground otherwise.
        return merged(storage.rule_of(obj, notes), placed, not terrain and is_where_placed(obj, record))

    ground = find_terrain(terrain)
    return pick_props(objects, settings_of, ground, together=options.together, scatters=True, as_seen=True)


def read_for_check(scope: Scope, tolerance: float) -> Reading:
    scope = with_neighbours(scope)
    return read_level(scope, tolerance=tolerance, guess_kinds=True, may_mount=_belongs_on_a_wall, as_shown=True)


def _belongs_on_a_wall(obj: Object, options: Options) -> bool:
    """Whatever the options, a painting that nobody has dropped does."""
    return mounts_with_auto(obj, options) or (options.toward == "DOWN" and not storage.is_known_prop(obj))


def object_of(scope: Scope, thing: int) -> Object:
    """Of a prop, or of ~part for a part of the solids."""
    return scope.leaders[thing] if thing >= 0 else scope.snapshot.owners[scope.solid[~thing]]


def other_of(reading: Reading, fault: Fault) -> Object | None:
    """The second object that a fault names, if any."""
    if fault.place is not None:
        return reading.place_objects[fault.place]
    return None if fault.other is None else object_of(reading.scope, fault.other)


def weighed(reading: Reading, faults: list[Fault], are_children: bool) -> list[Fault]:
    """The faults, with the doubts that only the scene can tell. Children have their parents for ground."""
    scope, level = reading.scope, reading.level
    if scope.snapshot.stood_in_for:
        props = scope.prop_of_part[scope.things.parts_of(scope.snapshot.stood_in_for)]
        dropped_by_model = flagged(props[props >= 0], len(level)) & level.history.untouched
        for fault in faults:
            if not fault.doubt and dropped_by_model[fault.props].any():
                fault.doubt = "it was dropped by its collision model"
    return _of_children(level, faults) if are_children else faults


def _of_children(level: Level, faults: list[Fault]) -> list[Fault]:
    """A child that was never dropped may be joined to its parent in any way, so it can only be found floating."""
    found = []
    for fault in faults:
        if level.traits.known[fault.subject]:
            found.append(fault)
        elif fault.problem in (Problem.FLOATING, Problem.NO_GROUND):
            if not level.free_standing[fault.subject]:
                fault.doubt = fault.doubt or "it may be a part of its parent"
            found.append(fault)
    return found


def parented_props(reading: Reading) -> list[Object]:
    """The descendants of the props that are props themselves: dropped ones, and those that touch no other part."""
    scope, snapshot, tolerance = reading.scope, reading.scope.snapshot, reading.level.tolerance
    if not scope.things.family.children:
        return []
    prop = scope.prop_of_part
    parts = np.flatnonzero((prop >= 0) & (scope.chosen & (scope.instance < 0))[prop])
    parts = parts[np.bincount(prop[parts])[prop[parts]] > 1]  # A prop of one part has no such children.
    low, high = (side[parts] for side in snapshot.boxes)
    first, second = meeting_boxes((low - tolerance, high + tolerance), (low, high), MAX_NEIGHBOURS)
    same_prop = prop[parts[first]] == prop[parts[second]]
    cluster = components(len(parts), first[same_prop], second[same_prop])
    by_size = np.argsort(length(high - low), kind="stable")
    main = dict(zip(prop[parts[by_size]].tolist(), cluster[by_size].tolist()))  # That of each one's largest part.

    attached, apart = set(scope.objects), []
    for part, own in zip(parts.tolist(), cluster.tolist()):
        owner = snapshot.owners[part]
        if own == main[prop[part]] and not storage.is_known_prop(owner):
            attached.update((owner, *ancestors(owner)))
        else:
            apart.append(owner)
    roots = scope.things.family.roots(obj for obj in apart if obj not in attached)
    return [obj for obj in roots if obj not in attached]
