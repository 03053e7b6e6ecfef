"""A glTF's animation clips. Blender's importer keeps each in muted NLA tracks of its name, and plays only the first."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Object

from ..blender import current
from ..blender.scene.family import ancestors
from ..blender.scene.fcurves import active_curves

FRAME_SLACK = 1e-3  # Times in seconds come back a hair off their frames.


def strips_of(obj: Object) -> dict[str, Any]:
    """An object's strip in each clip that animates it, by the clip's name."""
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    return {track.name: track.strips[0] for track in tracks if track.strips}


def curves_of(obj: Object) -> list[Any]:
    """An object's curves in all clips."""
    return [curve for strip in strips_of(obj).values() for curve in active_curves(strip)]


def cover(actions: list[Any]) -> None:
    """Set the scene's range to the whole frames that imported actions span."""
    if actions:
        ranges = np.array([action.frame_range[:] for action in actions])
        current.scene().frame_start = math.floor(ranges.min() + FRAME_SLACK)
        current.scene().frame_end = math.ceil(ranges.max() - FRAME_SLACK)


def movers_by_clip(clips: list[str], props: list[Object]) -> dict[str, list[Object]]:
    """The props that each clip animates, themselves or by a parent. One that no clip animates is in them all."""
    movers: dict[str, list[Object]] = {clip: [] for clip in clips}
    for prop in props:
        own = {clip for obj in (prop, *ancestors(prop)) for clip in strips_of(obj)}
        for clip in own or clips:
            movers[clip].append(prop)
    return {clip: each for clip, each in movers.items() if each}


@contextmanager
def playing(clip: str) -> Iterator[None]:
    """Play one clip alone, over its own frames. An action that replaces an object's meanwhile becomes the clip's."""
    scene = current.scene()
    frames, poses = (scene.frame_start, scene.frame_end), {obj: obj.matrix_basis.copy() for obj in scene.objects}
    shown = {obj: _clip_shown_by(obj) for obj in scene.objects}
    for obj in scene.objects:
        _play(clip, obj)
    cover([strips_of(obj)[clip].action for obj in scene.objects if clip in strips_of(obj)])
    yield
    for obj in scene.objects:
        if obj.animation_data and obj.animation_data.action:
            _keep_as(clip, obj)
        _play(shown[obj], obj)
        if obj.matrix_basis != poses[obj]:  # Otherwise it stays where this clip left it while the next one plays.
            obj.matrix_basis = poses[obj]
    scene.frame_start, scene.frame_end = frames
    scene.frame_set(scene.frame_current)


def _clip_shown_by(obj: Object) -> str:
    animation: Any = obj.animation_data
    return next((clip for clip, strip in strips_of(obj).items() if strip.action == animation.action), "")


def _play(clip: str, obj: Object) -> None:
    if obj.animation_data:
        _share_action(strips_of(obj).get(clip), obj.animation_data)


def _keep_as(clip: str, obj: Object) -> None:
    animation: Any = obj.animation_data
    strip = strips_of(obj).get(clip)
    if strip is None:
        track = animation.nla_tracks.new()
        track.name, track.mute = clip, True
        strip = track.strips.new(clip, int(animation.action.frame_range[0]), animation.action)
    _share_action(animation, strip)
    strip.action_frame_start, strip.action_frame_end = animation.action.frame_range


def _share_action(giver: Any, taker: Any) -> None:
    """Each of the two is a strip or an object's animation data. With no giver, the taker plays nothing."""
    taker.action = giver.action if giver else None
    if giver and hasattr(giver, "action_slot"):  # Actions have slots from Blender 4.4 on.
        taker.action_slot = giver.action_slot
