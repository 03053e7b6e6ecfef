"""The `drop`, `redrop` and `follow` subcommands."""

from argparse import Namespace
from collections.abc import Sized

from bpy.types import Object

from ..actions.drop import dropping
from ..actions.follow import following
from ..actions.redrop import redropping
from ..blender import storage
from ..blender.tools.follow import FollowReport
from ..core.tolerances import GroundSnapError
from ..files import clips
from ..files.level import LevelFile
from .choice import Choice, choosing
from .console import FINDINGS, Console
from .moving import begin, conclude

NOTHING_TO_DROP = "other than the terrain. Name some with --objects, or the ground with --terrain"
NO_RECORDS = "that were placed before. Use drop first. Moves written into a .glb, .gltf, .fbx or .obj leave no record"


def drop(request: Namespace, console: Console) -> int:
    level, config = begin(request)
    with choosing(request, level, config) as choice:
        props, notes, _ = choice.props()
        _require_any(props, level, NOTHING_TO_DROP)
        report = console.watch("Placing", dropping(props, choice.terrain, choice.options, not request.objects))
    report.notes[:0] = notes
    return conclude(request, level, report, console)


def redrop(request: Namespace, console: Console) -> int:
    level, config = begin(request)
    with choosing(request, level, config) as choice:
        # Unless one is named, each prop has the terrain of its own record, whatever the sidebar shows.
        terrain = choice.terrain if request.terrain or config.terrain else None
        recorded = storage.having(choice.objects, storage.PLACED)
        report = console.watch("Placing", redropping(choice.objects, terrain, request.keep_tweaks))
    _require_any([*report.placed, *report.skipped, *recorded], level, NO_RECORDS)
    return conclude(request, level, report, console)


def follow(request: Namespace, console: Console) -> int:
    level, config = begin(request, only_moves=False)
    with choosing(request, level, config) as choice:
        props = choice.animated_props()
        _require_any(props, level, "that are animated")
        if level.clips:
            report = _follow_clips(request, level, choice, props, console)
        else:
            report = _bake(request, choice, props, console)
    without_ground = {obj.name: frames for obj, frames in report.frames_without_ground.items()}
    status = conclude(request, level, report, console, frames_without_ground=without_ground)
    return FINDINGS if without_ground else status


def _follow_clips(
    request: Namespace, level: LevelFile, choice: Choice, props: list[Object], console: Console
) -> FollowReport:
    """Bake each clip by itself, with the props that it moves."""
    report = FollowReport()
    for clip, movers in clips.movers_by_clip(level.clips, props).items():
        with clips.playing(clip):
            baked = _bake(request, choice, movers, console)
        report.add(baked)
        for obj, frames in baked.frames_without_ground.items():
            report.frames_without_ground[obj] = sorted({*frames, *report.frames_without_ground.get(obj, ())})
    report.placed = list(dict.fromkeys(report.placed))
    report.skipped = list(dict.fromkeys(report.skipped))
    return report


def _bake(request: Namespace, choice: Choice, props: list[Object], console: Console) -> FollowReport:
    limits = request.frame_start, request.frame_end, request.step_height, request.smoothing
    return console.watch("Baking", following(props, choice.terrain, choice.options, *limits))


def _require_any(props: Sized, level: LevelFile, which: str) -> None:
    if not props:
        raise GroundSnapError(f"'{level.path}' has no props {which}" + (f". {level.hint}" if level.hint else ""))
