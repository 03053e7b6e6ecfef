"""Moving objects by their location and rotation channels.

Assigning `matrix_world` would rewrite the scale and the Euler angles, and is wrong under some parents.
"""

from collections.abc import Container
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Quaternion

from ...core.arrays import Array, apply, inverted, magnitudes, members, rows_of
from ...core.rotation import euler_angles, euler_matrices, nearest_rotation
from .. import current
from ..scene.family import placed_matrix
from ..scene.fcurves import rotation_path
from ..store import ownership
from ..table import Table

# These turn an object without turning the space that its location is in.
AIMING = {"TRACK_TO", "DAMPED_TRACK", "LOCKED_TRACK", "STRETCH_TO", "COPY_ROTATION", "LIMIT_ROTATION", "COPY_SCALE"}
MODES = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION", "AXIS_ANGLE")
QUATERNION = MODES.index("QUATERNION")
UNTURNED = 4e-7  # A rotation matrix that changes by less is not written, so that typed angles stay.


def auto_key() -> bool:
    return current.scene().tool_settings.use_keyframe_insert_auto


class Transforms:
    """The channels of objects as they were when this was made, and how they map to the world."""

    def __init__(self, objects: list[Object], disabled: Container[Object] = ()) -> None:
        """The objects have neither zero scale nor NaN. Blender has evaluated all but those that are `disabled`."""
        self.objects = objects
        self.disabled_rows = [row for row, obj in enumerate(objects) if obj in disabled] if disabled else []
        self.table = table = Table(objects)
        self.world, basis = self.worlds_now(), table.matrices("matrix_basis")
        self.location = table.read("location")
        self.mode = np.array([MODES.index(obj.rotation_mode) for obj in objects], int)
        self.rotation = np.zeros((len(objects), 4))  # Euler angles use three.
        self.rotation[:, :3] = table.read("rotation_euler")
        self.delta = np.tile(np.eye(3), (len(objects), 1, 1))
        self._read_rotations()
        self.scale = table.read("scale") * table.read("delta_scale")
        self.frame = self._unaimed()[:, :3, :3] @ inverted(basis[:, :3, :3])  # From channel space to the world.
        self.inverse_frame = inverted(self.frame)
        self.location_locks = table.read("lock_location", 3, bool)
        self.rotation_locks = table.read("lock_rotation", 3, bool)
        self._moved, self._turned = np.zeros((2, len(objects)), bool)

    def worlds_now(self) -> Array:
        """The world matrices (n, 4, 4) as of the last scene update."""
        self.table.refresh()
        worlds = self.table.matrices()
        for row in self.disabled_rows:
            worlds[row] = placed_matrix(self.objects[row])
        return worlds

    def _read_rotations(self) -> None:
        deltas = self.table.read("delta_rotation_euler")
        for mode, rows in members(self.mode):
            if mode < QUATERNION:
                if len(rows := rows[deltas[rows].any(1)]):
                    self.delta[rows] = euler_matrices(deltas[rows], MODES[mode])
                continue
            self.rotation[rows] = self.table.read(rotation_path(MODES[mode]), 4)[rows]
            if mode == QUATERNION:  # Axis-angle objects ignore their delta.
                turns = self.table.read("delta_rotation_quaternion", 4)
                for row in rows[turns[rows, 1:].any(1)]:
                    self.delta[row] = np.array(Quaternion(turns[row]).normalized().to_matrix())

    def _unaimed(self) -> Array:
        """World matrices (n, 4, 4) as they would be without aiming constraints."""
        constrained = [obj.constraints for obj in self.objects if obj.constraints]
        aiming = [each for own in constrained for each in own if each.type in AIMING and each.enabled]
        if not aiming:
            return self.world
        try:
            for constraint in aiming:
                constraint.enabled = False
            current.update()
            return self.worlds_now()
        finally:
            for constraint in aiming:
                constraint.enabled = True
            current.update()

    def local_rotations(self, rows: Array, linear: Array) -> Array:
        """The rotations (k, 3, 3), with the delta, that come nearest to world orientations (k, 3, 3)."""
        return nearest_rotation(self.inverse_frame[rows] @ linear / self.scale[rows, None])

    def within_locks(self, rows: Array, before: Array, wanted: Array, held: Array) -> Array:
        """Local rotations `wanted` (k, 3, 3), with the `held` (k, 3) Euler angles taken from `before`."""
        allowed, delta = np.empty_like(wanted), self.delta[rows]
        for mode, own in members(self.mode[rows]):
            order, undo = MODES[mode if mode < QUATERNION else 0], delta[own].transpose(0, 2, 1)
            old = euler_angles(undo @ before[own], order, self.rotation[rows[own], :3] * (mode < QUATERNION))
            new = euler_angles(undo @ wanted[own], order, old)
            allowed[own] = delta[own] @ euler_matrices(np.where(held[own], old, new), order)
        return allowed

    def channels(self, rows: Array, world: Array, near: Array | None = None) -> tuple[Array, Array, Array]:
        """Locations (k, 3) and rotations (k, 4) for world matrices (k, 4, 4), and which (k,) are turned.

        Of the equal ways to write a rotation, the one closest to `near` or else to the old value is taken.
        """
        step = apply(self.inverse_frame[rows], world[:, :3, 3] - self.world[rows, :3, 3])
        location = self.location[rows] + step * ~self.location_locks[rows]
        before = self.world[rows, :3, :3]
        turned = (magnitudes(world[:, :3, :3] - before) > UNTURNED * magnitudes(before).sum(0)).any((0, 1))
        rotation = self.rotation[rows]
        near = rotation if near is None else near
        for mode, own in members(self.mode[rows]):
            own = own[turned[own]]
            wanted = self.delta[rows[own]].transpose(0, 2, 1) @ self.local_rotations(rows[own], world[own, :3, :3])
            if mode < QUATERNION:
                angles = euler_angles(wanted, MODES[mode], near[own, :3])
                rotation[own, :3] = np.where(self.rotation_locks[rows[own]], rotation[own, :3], angles)
            elif len(own):
                rotation[own] = [_four_numbers(*each, mode) for each in zip(wanted.tolist(), near[own].tolist())]
        return location, rotation, turned

    def write(self, rows: Array, world: Array) -> None:
        """Give objects new world matrices (k, 4, 4). The scene is not updated."""
        location, rotation, turned = self.channels(rows, world)
        rewrite = turned | self._turned[rows]
        self._moved[rows], self._turned[rows] = True, turned
        self._set(rows, location, rotation, rewrite)

    def restore(self) -> None:
        rows = np.flatnonzero(self._moved)
        self._set(rows, self.location[rows], self.rotation[rows], self._turned[rows])
        self._moved[:] = self._turned[:] = False

    def _set(self, rows: Array, location: Array, rotation: Array, turned: Array) -> None:
        objects = self.objects
        with ownership.moving(map(objects.__getitem__, rows.tolist())):
            for mode, own in members(self.mode[rows]):
                own, path = own[turned[own]], rotation_path(MODES[mode])
                values = rotation[own, : 3 + (mode >= QUATERNION)]
                self.table.write(path, rows[own], values)  # Setting the location, below, makes Blender notice.
            for row, place in zip(rows.tolist(), rows_of(location)):
                objects[row].location = place

    def insert_keys(self) -> None:
        """Key what was written, as Blender's auto-key does after a move."""
        preferences: Any = bpy.context.preferences
        only_available = preferences.edit.use_keyframe_insert_available
        for row in np.flatnonzero(self._moved):
            obj = self.objects[row]
            for path in ["location", rotation_path(obj.rotation_mode)][: 1 + self._turned[row]]:
                if not only_available:
                    obj.keyframe_insert(path)
                elif obj.animation_data and obj.animation_data.action:
                    obj.keyframe_insert(path, options={"INSERTKEY_AVAILABLE"})


def _four_numbers(matrix: Any, near: list[float], mode: int) -> Any:
    """A rotation as a quaternion, or as an angle and an axis."""
    turn = Matrix(matrix).to_quaternion()
    if turn.dot(Quaternion(near) if mode == QUATERNION else Quaternion(near[1:], near[0])) < 0:
        turn.negate()
    if mode == QUATERNION:
        return turn[:]
    # mathutils takes the angle from a cosine, which loses small turns.
    sine = float(np.linalg.norm(turn[1:]))
    return [2 * np.arctan2(sine, turn.w), *(np.divide(turn[1:], sine) if sine else near[1:])]
