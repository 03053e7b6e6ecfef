"""Baking animated props onto the ground."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.edit import bake
from ..blender.edit.bake import Unbaking
from ..blender.level.picking import pick_with_options
from ..blender.report import Report
from ..blender.scene.family import Family, as_objects
from ..blender.scene.terrain import Source
from ..blender.things.companions import find_companions, loose_companions
from ..blender.tools.follow import FollowReport, Walk
from ..blender.units import metres
from ..core.place.options import Options, options_from
from ..core.steps import Steps, finish, stretch
from ..core.tolerances import MAX_COORDINATE, refuse_above, require_number

STEP_METRES = 0.5
MAX_POSES = 2_000_000  # Frames times objects.
MAX_FRAME = 1_048_574  # Blender's own limit.
MAX_SMOOTHING = 100


def follow(
    objects: Iterable[Object],
    terrain: Source | str | None = None,
    frame_start: int | None = None,
    frame_end: int | None = None,
    step_height: float | None = None,
    smoothing: int = 0,
    **options: Any,
) -> FollowReport:
    """Bake props onto the ground on every frame of a range, by default the scene's.

    `step_height` is in scene units and defaults to half a metre. `smoothing` is a number of frames each way.
    """
    return finish(following(objects, terrain, options_from(options), frame_start, frame_end, step_height, smoothing))


def unfollow(objects: Iterable[Object]) -> list[Object]:
    """Give baked props their original animation back. Returns those that had been baked."""
    return restoring(objects).placed


def restoring(objects: Iterable[Object]) -> Report:
    chosen = as_objects(objects)
    family = Family()
    props = dict.fromkeys(chosen + family.roots(chosen))
    baked = storage.having([*props, *loose_companions(find_companions(family), props)], storage.BAKE)
    for obj in baked:
        storage.require_editable(obj)
        bake.require_changeable(obj)
    with bake.restored_on_error(baked):
        ways_back = {obj: Unbaking(obj) for obj in baked}
        for obj, way_back in ways_back.items():
            way_back.unbaked.play_on(obj)
            storage.store(obj, storage.BAKE, None)
            storage.store(obj, storage.UNBAKED_ACTION, None)
    notes = bake.tidy(ways_back.values())
    scene = current.scene()
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return Report(baked, notes=notes)


def following(
    objects: Iterable[Object],
    terrain: Source | str | None,
    options: Options,
    frame_start: int | None,
    frame_end: int | None,
    step_height: float | None,
    smoothing: int,
) -> Steps[FollowReport]:
    scene = current.scene()
    first, last = (
        scene.frame_start if frame_start is None else frame_start,
        scene.frame_end if frame_end is None else frame_end,
    )
    step = metres(STEP_METRES) if step_height is None else step_height
    require_number("frame_start", first, -MAX_FRAME, MAX_FRAME)
    require_number("frame_end", last, first, MAX_FRAME)
    require_number("step_height", step, 0, MAX_COORDINATE)
    require_number("smoothing", smoothing, 0, MAX_SMOOTHING)
    scope = pick_with_options(objects, terrain, options)
    if not scope.groups:
        return FollowReport([], scope.skipped, scope.notes)
    frames, movers = np.arange(int(first), int(last) + 1), scope.objects
    refuse_above(len(frames) * len(movers), MAX_POSES, "poses (frames times objects)")

    for obj in movers:
        bake.require_changeable(obj)
    now, subframe = scene.frame_current, scene.frame_subframe
    try:
        with bake.restored_on_error(movers):
            ways_back = {obj: Unbaking(obj) for obj in movers}
            for obj, way_back in ways_back.items():
                way_back.unbaked.play_on(obj)
            walk = Walk(scope, terrain, options, frames, step)
            yield from stretch(walk.run(), 0, 0.5 if smoothing else 0.95)
            if smoothing:
                yield from stretch(walk.smooth(int(smoothing)), 0.5, 0.95)
            channels = walk.channels()
            report = walk.report()
            for obj in report.placed + report.carried:
                bake.set_keys(obj, ways_back[obj].unbaked, frames, channels[obj])
            yield from stretch(walk.verify(), 0.95, 1)
            report = walk.report()
            baked = report.placed + report.carried
            for obj in baked:
                bake.keep(obj, ways_back[obj].unbaked, list(channels[obj]))
            for obj in set(movers).difference(baked):
                ways_back[obj].playing.play_on(obj)
        report.notes += bake.tidy(ways_back[obj] for obj in baked)
    finally:
        scene.frame_set(now, subframe=subframe)
    return report
