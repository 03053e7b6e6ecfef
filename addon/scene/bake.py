"""Baked animation, kept in a copy of the object's action so that the original can come back."""

import json
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array
from ..geometry.tolerances import GroundSnapError
from . import current, storage
from .curves import active_curves

CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
LINEAR = 1  # Blender's number for the interpolation.


@dataclass(frozen=True)
class Animation:
    """What moves an object: its action, if any, and the values of the channels that have no curve."""

    action: bpy.types.Action | None
    slot: int | None
    channels: dict[str, Any]

    @classmethod
    def playing(cls, obj: Object) -> "Animation":
        data: Any = obj.animation_data
        channels = {path: list(getattr(obj, path)) for path in CHANNELS}
        return cls(data and data.action, getattr(data, "action_slot_handle", None), channels)

    @classmethod
    def unbaked(cls, obj: Object) -> "Animation":
        """As it was before any bake."""
        if not storage.has(obj, storage.BAKE):
            return cls.playing(obj)
        try:
            stored = storage.stored_json(obj[storage.BAKE])
            return cls(obj.get(storage.UNBAKED_ACTION), stored["slot"], stored["channels"])
        except (ValueError, TypeError, LookupError) as cause:
            raise GroundSnapError(f"The notes in '{storage.BAKE}' on '{obj.name}' cannot be read: {cause}") from None

    def play_on(self, obj: Object) -> None:
        data: Any = obj.animation_data_create() if self.action else obj.animation_data
        if data is not None and data.action != self.action:
            data.action = self.action
            if self.action and self.slot and hasattr(data, "action_slot_handle"):
                data.action_slot_handle = self.slot
        for path in CHANNELS:
            setattr(obj, path, self.channels[path])


def bake(obj: Object, original: Animation, frames: Array, channels: dict[tuple[str, int], Array]) -> None:
    """Key each (path, index) with values (frames,) on an object that is playing its original animation."""
    if original.action is not None:
        Animation(original.action.copy(), original.slot, original.channels).play_on(obj)
    for (path, index), values in channels.items():
        old = _curve(obj, path, index)
        times, keys = (frames, values) if old is None or old.is_empty else _spliced(old, frames, values)
        if old is None:
            obj.keyframe_insert(path, index=index, frame=float(frames[0]), group="Object Transforms")
        curve = _curve(obj, path, index)
        for modifier in list(curve.modifiers):  # Their effect is in the samples.
            curve.modifiers.remove(modifier)
        curve.mute, curve.extrapolation = False, "CONSTANT"
        curve.keyframe_points.clear()
        curve.keyframe_points.add(len(times))
        curve.keyframe_points.foreach_set("co", np.column_stack([times, keys]).astype(np.float32).ravel())
        curve.keyframe_points.foreach_set("interpolation", np.full(len(times), LINEAR, np.int32))
        curve.update()
    if (baked := Animation.playing(obj).action) is not None:
        baked.name, baked.use_fake_user = f"{obj.name} on Ground", False
    obj[storage.BAKE] = json.dumps({"format": storage.FORMAT, "slot": original.slot, "channels": original.channels})
    storage.store(obj, storage.UNBAKED_ACTION, original.action)


def unbake(obj: Object) -> None:
    baked = Animation.playing(obj).action
    Animation.unbaked(obj).play_on(obj)
    storage.store(obj, storage.BAKE, None)
    storage.store(obj, storage.UNBAKED_ACTION, None)
    discard(baked)


def discard(action: bpy.types.Action | None) -> None:
    if action is not None and not action.users:
        bpy.data.actions.remove(action)


def _curve(obj: Object, path: str, index: int) -> Any:
    curves = active_curves(obj.animation_data)
    return next((curve for curve in curves if (curve.data_path, curve.array_index) == (path, index)), None)


def _spliced(curve: Any, frames: Array, values: Array) -> tuple[Array, Array]:
    """The new values within their range, and the curve's own on every frame around it."""
    scene, (first, last) = current.scene(), curve.range()
    before = np.arange(min(int(first) - 1, scene.frame_start), frames[0])
    after = np.arange(frames[-1], max(int(last) + 1, scene.frame_end)) + 1
    if not curve.modifiers and curve.extrapolation == "CONSTANT":  # Past its keys the curve only holds still.
        before, after = before[before >= np.floor(first)], after[after <= np.ceil(last)]
    outside = [[curve.evaluate(frame) for frame in side.tolist()] for side in (before, after)]
    return np.concatenate([before, frames, after]), np.concatenate([outside[0], values, outside[1]])
