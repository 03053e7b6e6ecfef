"""Choosing a prop's up axis, and standing its mesh on that axis."""

import numpy as np

from ..arrays import Array, cross, length, unit
from .mesh import Mesh, per_mesh

AXES = np.concatenate([np.eye(3), -np.eye(3)])  # X, Y, Z, then their opposites.
PREFERENCE = np.array([0, 1, 2, 0, 1, 2]) * 1e-5  # Breaks ties at 45 degrees in favour of Z.
TURNED_OVER = np.radians(20)  # Tilted this much further than it was left, a prop has been turned by hand.
EXACTLY_UP = 1e-4  # Radians.
LONGER_SHARE = 1.001  # A square prop keeps its Y as the long side, whatever the rounding.


def _frames() -> Array:
    """Rotations (6, 2, 3, 3) that take each axis to +Z, with either of the other two to Y."""
    forward = np.array([[AXES[2], AXES[1]], [AXES[2], AXES[0]], [AXES[1], AXES[0]]] * 2)
    up = np.repeat(AXES[:, None], 2, axis=1)
    return np.stack([cross(forward.T, up.T).T, forward, up], axis=2)


FRAMES = _frames()


def _axis_tilts(linear: Array) -> Array:
    """The angles (n, 6) between each local axis and world up."""
    axes = unit(linear, 1)
    tilt = np.arctan2(np.hypot(axes[:, 0], axes[:, 1]), axes[:, 2])
    return np.concatenate([tilt, np.pi - tilt], axis=1)


def choose_axes(linear: Array, remembered: Array, remembered_tilt: Array) -> Array:
    """Indices (n,) into AXES: the remembered one, where it is not -1 and the prop has not been turned over."""
    tilts = _axis_tilts(linear)
    now = tilts[np.arange(len(linear)), remembered]
    untouched = np.abs(now - remembered_tilt) <= EXACTLY_UP
    kept = untouched | ((now <= remembered_tilt + TURNED_OVER) & (tilts.min(1) > EXACTLY_UP))
    return np.where((remembered >= 0) & kept, remembered, (tilts - PREFERENCE).argmin(1))


def choose_frames(linear: Array, bounds: Array, axis: Array) -> Array:
    """Indices (n,) into FRAMES, flattened, that put the up axis on Z and the long side on Y."""
    extent = (bounds[:, 1] - bounds[:, 0]) * length(linear, 1)
    first, second = np.einsum("nki,ni->kn", FRAMES[axis, :, 1], extent)
    return 2 * axis + (second > LONGER_SHARE * first)


@per_mesh
def stood_up(mesh: Mesh, frame: int) -> Mesh:
    """The mesh in one of the FRAMES, flattened."""
    return Mesh(FRAMES.reshape(-1, 3, 3)[frame] @ mesh.points, mesh.faces)
