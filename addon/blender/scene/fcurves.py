"""Animation curves, in the action systems from before and after Blender 4.4."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ..table import read_array

KEY_FIELDS = [
    (("co", "handle_left", "handle_right"), 2, np.float32),
    (("back", "amplitude", "period"), 1, np.float32),
    (("interpolation", "easing", "type", "handle_left_type", "handle_right_type"), 1, np.int32),
]
ROTATION_PATHS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def rotation_path(mode: str) -> str:
    return ROTATION_PATHS.get(mode, "rotation_euler")


def active_curves(player: Any) -> list[FCurve]:
    """The curves that an object's animation data, or one NLA strip, plays."""
    action = player and player.action
    if action is None:
        return []
    return curves_of(action, getattr(player, "action_slot_handle", None))


def curves_of(action: Any, slot: int | None) -> list[FCurve]:
    return [curve for curves in curve_lists(action, slot) for curve in curves]


def curve_lists(action: Any, slot: int | None) -> list[Any]:
    """Blender's collections of the curves for the slot with this handle. None is for an action from before slots."""
    if bpy.app.version < (4, 4):
        return [action.fcurves]
    return [bag.fcurves for bag in _bags(action) if slot is None or bag.slot_handle == slot]


def all_curves(action: Any) -> list[FCurve]:
    return curves_of(action, None)


def _bags(action: Any) -> list[Any]:
    return [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]


def copy_curve(source: Any, target: Any) -> None:
    """Give a curve the keys, modifiers and settings of another."""
    count = len(source.keyframe_points)
    target.keyframe_points.clear()
    target.keyframe_points.add(count)
    for names, width, dtype in KEY_FIELDS:
        for name in names:
            target.keyframe_points.foreach_set(name, read_array(source.keyframe_points, name, width, dtype).ravel())
    for name in ("mute", "lock", "extrapolation", "auto_smoothing"):
        setattr(target, name, getattr(source, name))
    for modifier in source.modifiers:
        made = target.modifiers.new(modifier.type)
        _copy_settings(modifier, made)
        for point in getattr(modifier, "control_points", ()):
            _copy_settings(point, made.control_points.add(point.frame))
    target.update()


def _copy_settings(source: Any, target: Any) -> None:
    names = [each.identifier for each in source.bl_rna.properties if not each.is_readonly]
    for name in names * 2:  # Blender clamps some by others, as a range's start by its end.
        setattr(target, name, getattr(source, name))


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
