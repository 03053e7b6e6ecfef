"""Moving objects by their location and rotation channels.

Assigning `matrix_world` would rewrite the scale and the Euler angles, and is wrong under some parents.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Euler, Matrix, Quaternion

from ..geometry.arrays import Array, apply
from ..geometry.rotation import nearest_rotation
from .curves import rotation_path
from .table import Table

# These turn an object without turning the space that its location is in.
AIMING = {"TRACK_TO", "DAMPED_TRACK", "LOCKED_TRACK", "STRETCH_TO", "COPY_ROTATION", "LIMIT_ROTATION", "COPY_SCALE"}
UNTURNED = 4e-7  # A rotation matrix that changes by less is not written, so that typed angles stay.


def auto_key() -> bool:
    return bpy.context.scene.tool_settings.use_keyframe_insert_auto


class Transforms:
    """The channels of objects as they were when this was made, and how they map to the world."""

    def __init__(self, objects: list[Object]) -> None:
        """The objects must be evaluated, and have neither zero scale nor NaN."""
        self.objects = objects
        self.table = table = Table(objects)
        self.world = table.matrices()
        self.location, self.euler = table.read("location"), table.read("rotation_euler")
        self.modes = [obj.rotation_mode for obj in objects]
        self.scale = table.read("scale") * table.read("delta_scale")
        basis = table.matrices("matrix_basis")[:, :3, :3]
        self.frame = self._unaimed()[:, :3, :3] @ np.linalg.inv(basis)  # From channel space to the world.
        self.inverse_frame = np.linalg.inv(self.frame)
        self._has_delta = table.read("delta_rotation_euler").any(1)
        self._has_delta |= table.read("delta_rotation_quaternion", 4)[:, 1:].any(1)
        self.rotations: list[Any] = self.euler.tolist()
        for row, mode in enumerate(self.modes):
            if len(mode) > 3:
                self.rotations[row] = getattr(objects[row], rotation_path(mode))[:]
        self.location_locks = table.read("lock_location", 3, bool)
        self.rotation_locks = table.read("lock_rotation", 3, bool)
        self.moved, self._turned = np.zeros((2, len(objects)), bool)

    def refresh_table(self) -> None:
        """To be called after objects were added to the file."""
        self.table = Table(self.objects)

    def _unaimed(self) -> Array:
        """World matrices (n, 4, 4) as they would be without aiming constraints."""
        constrained = [obj.constraints for obj in self.objects if obj.constraints]
        aiming = [each for own in constrained for each in own if each.type in AIMING and each.enabled]
        if not aiming:
            return self.world
        try:
            for constraint in aiming:
                constraint.enabled = False
            bpy.context.view_layer.update()
            return self.table.matrices()
        finally:
            for constraint in aiming:
                constraint.enabled = True
            bpy.context.view_layer.update()

    def local_rotations(self, rows: Array, linear: Array) -> Array:
        """The rotations (k, 3, 3) in channel space that come nearest to world orientations (k, 3, 3)."""
        return nearest_rotation(self.inverse_frame[rows] @ linear / self.scale[rows, None])

    def delta_rotation(self, row: int) -> Array:
        obj: Any = self.objects[row]
        if not self._has_delta[row] or obj.rotation_mode == "AXIS_ANGLE":
            return np.eye(3)
        if obj.rotation_mode == "QUATERNION":
            return np.array(obj.delta_rotation_quaternion.normalized().to_matrix())
        return np.array(Euler(obj.delta_rotation_euler, obj.rotation_mode).to_matrix())

    def channels(self, rows: Array, world: Array, near: list[Any] | None = None) -> tuple[Array, list[Any], Array]:
        """Locations (k, 3) and rotation values for world matrices (k, 4, 4), and which (k,) are turned.

        Of the equal ways to write a rotation, the one closest to `near` or else to the old value is taken.
        """
        step = apply(self.inverse_frame[rows], world[:, :3, 3] - self.world[rows, :3, 3])
        location = self.location[rows] + step * ~self.location_locks[rows]
        change = np.abs(world[:, :3, :3] - self.world[rows, :3, :3]).max(1)
        turned = (change > UNTURNED * np.abs(self.world[rows, :3, :3]).max(1)).any(1)
        values = [self.rotations[row] for row in rows.tolist()]
        which = np.flatnonzero(turned)
        rotations = self.local_rotations(rows[which], world[which, :3, :3])
        for index in np.flatnonzero(self._has_delta[rows[which]]):
            rotations[[index]] = nearest_rotation((self.delta_rotation(rows[which[index]]).T @ rotations[index])[None])
        locked = self.rotation_locks.any(1).tolist()
        for index, row, matrix in zip(which.tolist(), rows[which].tolist(), rotations.tolist()):
            old = values[index]
            values[index] = _rotation_value(Matrix(matrix), self.modes[row], near[index] if near else old)
            if locked[row] and len(old) == 3:
                values[index] = np.where(self.rotation_locks[row], old, values[index]).tolist()
        return location, values, turned

    def write(self, rows: Array, world: Array) -> None:
        """Give objects new world matrices (k, 4, 4). The scene is not updated."""
        location, values, turned = self.channels(rows, world)
        rewrite = turned | self._turned[rows]
        self.moved[rows], self._turned[rows] = True, turned
        self._set(rows, location, values, rewrite)

    def restore(self) -> None:
        rows = np.flatnonzero(self.moved)
        self._set(rows, self.location[rows], [self.rotations[row] for row in rows], self._turned[rows])
        self.moved[:] = self._turned[:] = False

    def _set(self, rows: Array, location: Array, values: list[Any], turned: Array) -> None:
        for row, place, value, turn in zip(rows.tolist(), location.tolist(), values, turned.tolist()):
            obj = self.objects[row]
            obj.location = place
            if turn:
                setattr(obj, rotation_path(self.modes[row]), value)

    def insert_keys(self) -> None:
        """Key what was written, as Blender's auto-key does after a move."""
        only_available = bpy.context.preferences.edit.use_keyframe_insert_available
        for row in np.flatnonzero(self.moved):
            obj = self.objects[row]
            for path in ["location", rotation_path(self.modes[row])][: 1 + self._turned[row]]:
                if not only_available:
                    obj.keyframe_insert(path)
                elif obj.animation_data and obj.animation_data.action:
                    obj.keyframe_insert(path, options={"INSERTKEY_AVAILABLE"})


def _rotation_value(matrix: Matrix, mode: Any, near: Any) -> Any:
    if len(mode) == 3:
        return matrix.to_euler(mode, Euler(near))
    turn = matrix.to_quaternion()
    old = Quaternion(near) if mode == "QUATERNION" else Quaternion(near[1:], near[0])
    if turn.dot(old) < 0:
        turn.negate()
    if mode == "QUATERNION":
        return turn
    # mathutils takes the angle from a cosine, which loses small turns.
    sine = float(np.linalg.norm(turn[1:]))
    return [2 * np.arctan2(sine, turn.w), *(np.divide(turn[1:], sine) if sine else near[1:])]
