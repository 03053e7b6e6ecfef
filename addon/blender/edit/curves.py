"""Animation curves, in the action systems from before and after Blender 4.4."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import FCurve, Object

ROTATION_PATHS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def rotation_path(mode: str) -> str:
    return ROTATION_PATHS.get(mode, "rotation_euler")


def active_curves(player: Any) -> list[FCurve]:
    """The curves that an object's animation data, or one NLA strip, plays."""
    action = player and player.action
    if action is None:
        return []
    if not hasattr(player, "action_slot"):
        return list(action.fcurves)
    slot = player.action_slot
    bags = [strip.channelbag(slot) for layer in action.layers for strip in layer.strips] if slot else []
    return [curve for bag in bags if bag for curve in bag.fcurves]


def keyed_curves(obj: Object) -> Iterator[FCurve]:
    """Every curve with a say in the object's properties, from its action and its NLA tracks."""
    animation: Any = obj.animation_data
    strips = [strip for track in animation.nla_tracks if not track.mute for strip in track.strips if not strip.mute]
    for player in [animation, *strips]:
        yield from (curve for curve in active_curves(player) if not curve.mute and not curve.is_empty)


def is_animated(obj: Object) -> bool:
    """Whether keyframes, a constraint or a parent with either may move the object."""
    data = obj.animation_data
    keyed = data is not None and bool(data.action or data.nla_tracks or data.drivers)
    return keyed or bool(obj.constraints) or (obj.parent is not None and is_animated(obj.parent))


def is_transform_curve(curve: FCurve) -> bool:
    return curve.data_path in ("location", "rotation_euler", *ROTATION_PATHS.values())


def takes_keys(obj: Object) -> bool:
    """Whether a key set on an animated object would hold, and move no other object."""
    animation: Any = obj.animation_data
    preferences: Any = bpy.context.preferences
    action, curves = animation.action, list(filter(is_transform_curve, active_curves(animation)))
    if action is None:
        return not preferences.edit.use_keyframe_insert_available
    slot = getattr(animation, "action_slot", None)
    shared = len(slot.users()) > 1 if hasattr(slot, "users") else action.users - action.use_fake_user > 1  # type: ignore[union-attr]
    return action.library is None and not shared and not any(curve.lock for curve in curves)
