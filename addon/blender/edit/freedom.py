"""What stops an object from moving or turning: locks, animation, links and stretched parents."""

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array, apply, unit
from ...core.place.props import Props
from ...core.rotation import turn_between, up_of
from ...core.spatial.bodies import Bodies
from .. import current
from ..scene.fcurves import keyed_curves, rotation_path, takes_keys
from .transforms import Transforms, auto_key

NEEDED_SHARE = 1e-5  # A channel with less than this share in a move is not needed for it.
STRETCH_SHARE = 1e-5  # A parent scaled more unevenly than this shears a child that turns.
LOCK_STEPS = 24
LINKED = "it is linked from a library, which would put it back"
UNKEYABLE = "its location has keyframes that Auto Keying cannot change: they are locked, shared or in an NLA strip"
KEYED = "its location has keyframes, which would put it back. Drop it with Auto Keying on, or use Follow"


def is_linked(obj: Object) -> bool:
    return obj.library is not None or (obj.override_library is not None and obj.is_property_readonly("location"))


def lock_animated(transforms: Transforms, baking: bool = False) -> dict[tuple[int, int], str]:
    """Add linked objects and animated channels to the locks. Returns the causes, by row and location axis.

    Keyframes are no lock when `baking`, or if Auto Keying can change them.
    """
    causes: dict[tuple[int, int], str] = {}
    any_linked = bool(bpy.data.libraries)
    for row, obj in enumerate(transforms.objects):
        if any_linked and is_linked(obj):
            causes |= {(row, axis): LINKED for axis in range(3)}
        elif (animation := obj.animation_data) is not None:
            curves = [(curve, "a driver sets its location") for curve in animation.drivers if not curve.mute]
            if not baking and not (auto_key() and takes_keys(obj)):
                curves += [(curve, UNKEYABLE if auto_key() else KEYED) for curve in keyed_curves(obj)]
            for curve, cause in curves:
                if curve.data_path == "location":
                    causes.setdefault((row, curve.array_index), cause)
                elif curve.data_path == rotation_path(obj.rotation_mode):
                    axes = curve.array_index if len(obj.rotation_mode) == 3 else slice(3)
                    transforms.rotation_locks[row, axes] = True
    for channel in causes:
        transforms.location_locks[channel] = True
    return causes


def reasons_to_stay(transforms: Transforms, causes: dict[tuple[int, int], str], way: Array) -> dict[int, str]:
    """Why objects cannot travel along directions (n, 3), by row."""
    needed = np.abs(unit(apply(transforms.inverse_frame, way))) > NEEDED_SHARE
    barred = np.argwhere(transforms.location_locks & needed).tolist()
    return {row: causes.get((row, axis), "its location is locked") for row, axis in barred}


def what_put_back(obj: Object) -> str:
    """The likely reason why an object did not end where it was put."""
    for constraint in obj.constraints:
        if constraint.enabled and constraint.influence > 0 and constraint.type != "CHILD_OF":
            return f"its constraint '{constraint.name}' puts it back"
    world = current.scene().rigidbody_world
    if obj.rigid_body is not None and world is not None:
        return f"the rigid body simulation puts it back. Go to frame {world.point_cache.frame_start}"
    if obj.animation_data is not None and obj.animation_data.drivers:
        return "a driver puts it back"
    if obj.animation_data is not None and obj.animation_data.nla_tracks:
        return "its NLA tracks put it back"
    return "its locks or its parent do not allow the pose"


class Freedom:
    """The placement pipeline's constraint, for props that are led by these rows of the transforms."""

    def __init__(self, transforms: Transforms, leader: Array, props: Props) -> None:
        self._transforms, self._leader, self._props = transforms, leader, props
        self._shown, frame = props.in_world(props.shown), transforms.frame[leader]
        axes, locks = np.ascontiguousarray(frame.T), transforms.rotation_locks[leader]
        metric = np.einsum("ain,bin->abn", axes, axes)
        stretched = np.abs(metric / metric[0, 0] - np.eye(3)[:, :, None]).max((0, 1)) > STRETCH_SHARE
        limits = np.zeros((4, len(props)), bool)  # Instances come last, and have no leader.
        limits[:, : len(leader)] = stretched, locks.any(1), locks[:, 2], transforms.location_locks[leader].any(1)
        self._stretched, self.turn_locked, self.heading_locked, _ = limits
        self.limited: Array = limits.sum(0) > 0

    def __call__(self, before: Bodies, wanted: Bodies, pivot: Array) -> Bodies:
        props, rows = self._props, np.flatnonzero(self.limited[wanted.ids])
        allowed = self._allowed(props.in_world(before[rows]), props.in_world(wanted[rows]), pivot[rows])
        return wanted.replaced(rows, props.in_frames(allowed))

    def _allowed(self, before: Bodies, wanted: Bodies, pivot: Array) -> Bodies:
        transforms, linear = self._transforms, wanted.linear.copy()
        rows = np.flatnonzero((self._stretched | self.turn_locked)[wanted.ids])
        if len(rows):
            linear[rows] = self._allowed_turns(before[rows], wanted[rows])
        bodies, own = wanted.turned(linear, pivot), self._leader[wanted.ids]
        step = apply(transforms.inverse_frame[own], bodies.origin - transforms.world[own, :3, 3])
        return bodies.posed(linear, bodies.origin - apply(transforms.frame[own], step * transforms.location_locks[own]))

    def _allowed_turns(self, before: Bodies, wanted: Bodies) -> Array:
        transforms, own = self._transforms, self._leader[wanted.ids]
        frame, scale = transforms.frame[own], transforms.scale[own, None]
        to_shape = np.round(np.linalg.inv(transforms.world[own, :3, :3]) @ self._shown.linear[wanted.ids])
        locked = self.turn_locked[wanted.ids]
        start = np.where(locked[:, None, None], before.linear, wanted.linear)
        rotation = transforms.local_rotations(own, start @ to_shape.transpose(0, 2, 1))
        # A plane's normal goes into the parent's space by the transpose, so the base still lies flat.
        goal = unit(apply(frame.transpose(0, 2, 1), up_of(wanted.linear)))
        for _ in range(LOCK_STEPS if locked.any() else 1):
            last, rotation = rotation, turn_between(up_of(rotation * scale @ to_shape), goal) @ rotation
            # With any rotation locked the heading is held too, or it would creep with every drop.
            held = transforms.rotation_locks[own[locked]] | [False, False, True]
            rotation[locked] = transforms.within_locks(own[locked], last[locked], rotation[locked], held)
            if np.allclose(last, rotation, rtol=0, atol=NEEDED_SHARE / 10):
                break
        return frame @ (rotation * scale) @ to_shape
