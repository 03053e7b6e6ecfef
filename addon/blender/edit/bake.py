"""Baked animation, kept in a copy of the object's action so that the original can come back."""

import json
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ...core.tolerances import GroundSnapError
from .. import current, storage
from .curves import active_curves, rotation_path

LINEAR = 1  # Blender's number for the interpolation.

Channel = tuple[str, int]  # A property and an index into it.


@dataclass(frozen=True)
class Animation:
    """What moves an object: its action, if any, and values for channels that may have no curve."""

    action: bpy.types.Action | None
    slot: int | None
    values: dict[Channel, float]

    @classmethod
    def playing(cls, obj: Object) -> "Animation":
        data: Any = obj.animation_data
        paths = ("location", rotation_path(obj.rotation_mode))
        values = {(path, index): value for path in paths for index, value in enumerate(getattr(obj, path))}
        return cls(data and data.action, getattr(data, "action_slot_handle", None), values)

    @classmethod
    def unbaked(cls, obj: Object) -> "Animation":
        """As it would be without its bake. An action that the user has assigned since is the new original."""
        now = cls.playing(obj)
        if not storage.has(obj, storage.BAKE) or not _is_baked(now.action):
            return now
        slot, values = storage.read(obj, storage.BAKE)
        return cls(storage.read(obj, storage.UNBAKED_ACTION), slot, now.values | values)

    def play_on(self, obj: Object) -> None:
        data: Any = obj.animation_data_create() if self.action else obj.animation_data
        if data is not None and data.action != self.action:
            data.action = self.action
            if self.action and self.slot is not None and hasattr(data, "action_slot"):
                # Blender picks a slot by itself, even if the user had chosen none.
                data.action_slot = next((each for each in self.action.slots if each.handle == self.slot), None)
        for (path, index), value in self.values.items():
            getattr(obj, path)[index] = value


def require_changeable(obj: Object) -> None:
    if obj.animation_data is not None and obj.animation_data.use_tweak_mode:
        raise GroundSnapError(f"'{obj.name}' is in NLA tweak mode. Leave it first")


def set_keys(obj: Object, original: Animation, frames: Array, channels: dict[Channel, Array]) -> None:
    """Key channels with values (frames,) in a new action, on an object that is playing its original animation."""
    if original.action is not None:
        Animation(original.action.copy(), original.slot, original.values).play_on(obj)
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
        baked.use_fake_user, baked[storage.BAKE] = False, storage.FORMAT
        baked.update_tag()  # Keys that are set in bulk go unnoticed.
    obj.update_tag()


def keep(obj: Object, original: Animation, channels: list[Channel]) -> None:
    """Store the way back from the keys that were set."""
    if (baked := Animation.playing(obj).action) is not None:
        baked.name = f"{obj.name} on Ground"
    values = [(*channel, original.values[channel]) for channel in channels]
    storage.store(obj, storage.BAKE, json.dumps({"format": storage.FORMAT, "slot": original.slot, "values": values}))
    storage.store(obj, storage.UNBAKED_ACTION, original.action)


def switch(obj: Object, animation: Animation) -> None:
    """Play another animation, and drop the bake that was playing."""
    replaced = Animation.playing(obj).action
    animation.play_on(obj)
    discard(replaced)


def unbake(obj: Object) -> None:
    switch(obj, Animation.unbaked(obj))
    storage.store(obj, storage.BAKE, None)
    storage.store(obj, storage.UNBAKED_ACTION, None)


def discard(action: bpy.types.Action | None) -> None:
    """Remove an action if it is a bake that nothing uses."""
    if action is not None and _is_baked(action) and not action.users:
        bpy.data.actions.remove(action)


def _is_baked(action: bpy.types.Action | None) -> bool:
    return action is not None and storage.has(action, storage.BAKE)


def _curve(obj: Object, path: str, index: int) -> Any:
    curves = active_curves(obj.animation_data)
    return next((curve for curve in curves if (curve.data_path, curve.array_index) == (path, index)), None)


def _spliced(curve: Any, frames: Array, values: Array) -> tuple[Array, Array]:
    """The new values within their range, and the curve's own on the frames around it."""
    scene, (first, last) = current.scene(), curve.range()
    if curve.modifiers or curve.extrapolation != "CONSTANT":
        first, last = min(first, scene.frame_start), max(last, scene.frame_end)
    before = np.arange(min(np.floor(first), frames[0] - 1), frames[0])
    after = np.arange(frames[-1], max(np.ceil(last), frames[-1] + 1)) + 1
    # No key is needed outside the scene's range if the original has none there.
    before = before[: 0 if min(first, scene.frame_start) >= frames[0] else None]
    after = after[: 0 if max(last, scene.frame_end) <= frames[-1] else None]
    outside = [[curve.evaluate(frame) for frame in side.tolist()] for side in (before, after)]
    return np.concatenate([before, frames, after]), np.concatenate([outside[0], values, outside[1]])
