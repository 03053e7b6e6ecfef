"""Animation curves, in the action systems from before and after Blender 4.4."""

from collections.abc import Iterator
from typing import Any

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
