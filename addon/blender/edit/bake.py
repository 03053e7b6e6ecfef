"""Baked animation, kept in a copy of the object's action so that the original can come back."""

import json
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ...core.tolerances import GroundSnapError
from .. import current, storage
from ..scene.fcurves import active_curves, copy_curve, curve_lists, curves_of, rotation_path
from ..store import fingerprint, ownership
from ..table import read_array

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
        ownership.claim_data(baked)
    values = [(*channel, original.values[channel]) for channel in channels]
    keys = [fingerprint.of_keys(_curve(obj, *channel)) for channel in channels]
    content = {"format": storage.FORMAT, "slot": original.slot, "values": values, "keys": keys}
    storage.store(obj, storage.BAKE, json.dumps(content))
    storage.store(obj, storage.UNBAKED_ACTION, original.action)


class Unbaking:
    """The way from what an object plays to the same without its bake. Only the baked channels are ours.

    It may make an action, so use it within `restored_on_error`.
    """

    def __init__(self, obj: Object) -> None:
        self.obj = obj
        self.playing = self.unbaked = Animation.playing(obj)
        self.bake: Any = None  # The action with the baked keys.
        self.edited: list[Channel] = []  # The baked channels that the user has changed since.
        action = self.playing.action
        self.original = storage.read(obj, storage.UNBAKED_ACTION) if storage.has(obj, storage.BAKE) else None
        if not storage.has(obj, storage.BAKE) or action is None or not storage.has(action, storage.BAKE):
            return  # An action that the user has assigned since is the new original.
        slot, values, digests = storage.read(obj, storage.BAKE)
        curves = _by_channel(active_curves(obj.animation_data))
        originals = _by_channel(curves_of(self.original, slot) if self.original else [])
        self.edited = [each for each in values if each in curves and not _is_as_baked(curves[each], digests.get(each))]
        ours = {channel: value for channel, value in values.items() if channel not in self.edited}
        self.bake = action
        if ownership.is_alike(action) or (not digests and _differ_only_in(ours, curves, originals)):
            self.unbaked = Animation(self.original, slot, self.playing.values | ours)
        else:
            merged = _with_originals(action, self.playing.slot, list(ours), originals)
            merged.name = self.original.name if self.original else f"{obj.name}Action"
            self.unbaked = Animation(merged, self.playing.slot, self.playing.values | ours)


def tidy(ways_back: Iterable[Unbaking]) -> list[str]:
    """Once the objects play something else, delete the bakes that we made and keep all else that fell out of use."""
    notes = []
    bakes: dict[Any, None] = {}
    originals: dict[Any, None] = {}
    for each in ways_back:
        bakes[each.bake] = originals[each.original] = None
        if each.edited:
            channels = ", ".join(f"{path}[{index}]" for path, index in each.edited)
            notes.append(f"The baked keys of '{each.obj.name}' on {channels} were edited by hand, so kept as yours")
    for action in bakes | originals:
        if action is None or action.users:
            continue
        if action in bakes and ownership.was_made(action):  # What was changed in it lives on in a merged action.
            bpy.data.actions.remove(action)
        else:
            action.use_fake_user = True
            notes.append(f"The action '{action.name}' no longer plays, and was kept with a fake user")
    return notes


@contextmanager
def restored_on_error(objects: list[Object]) -> Iterator[None]:
    """If the block does not finish, the objects play what they did. The actions that it made and left unused go."""
    old = set(bpy.data.actions)
    before = {obj: (Animation.playing(obj), obj.get(storage.BAKE), obj.get(storage.UNBAKED_ACTION)) for obj in objects}
    try:
        yield
    except BaseException:
        for obj, (animation, record, original) in before.items():
            animation.play_on(obj)
            storage.store(obj, storage.BAKE, record)
            storage.store(obj, storage.UNBAKED_ACTION, original)
        raise
    finally:
        bpy.data.batch_remove([action for action in bpy.data.actions if action not in old and not action.users])


def _is_as_baked(curve: Any, digest: str | None) -> bool:
    """Formats 1 and 2 have no digests, so there only the straight keys on whole frames speak for it."""
    if digest is not None:
        return fingerprint.of_keys(curve) == digest
    frames = read_array(curve.keyframe_points, "co", 2, np.float32)[:, 0]
    interpolations = read_array(curve.keyframe_points, "interpolation", 1, np.int32)
    return bool((np.diff(frames) == 1).all() and (interpolations == LINEAR).all() and not curve.modifiers)


def _differ_only_in(ours: Container[Channel], curves: dict[Channel, Any], originals: dict[Channel, Any]) -> bool:
    def others(found: dict[Channel, Any]) -> set[str]:
        return {fingerprint.of_keys(curve) for channel, curve in found.items() if channel not in ours}

    return others(curves) == others(originals)


def _with_originals(action: Any, slot: int | None, channels: list[Channel], originals: dict[Channel, Any]) -> Any:
    """A copy of an action in which these channels are as they were before the bake."""
    merged = action.copy()
    merged.use_fake_user = False
    storage.store(merged, storage.BAKE, None)
    storage.store(merged, storage.MADE, None)
    for curves in curve_lists(merged, slot):
        for path, index in channels:
            curve = curves.find(path, index=index)
            if curve is not None and (path, index) in originals:
                copy_curve(originals[path, index], curve)
            elif curve is not None:
                curves.remove(curve)
    return merged


def _by_channel(curves: list[Any]) -> dict[Channel, Any]:
    return {(curve.data_path, curve.array_index): curve for curve in curves}


def _curve(obj: Object, path: str, index: int) -> Any:
    return _by_channel(active_curves(obj.animation_data)).get((path, index))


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
