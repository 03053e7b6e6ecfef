"""Euler angles in Blender's six orders, for many rotations at once and in double precision."""

import numpy as np

from .arrays import Array
from .rotation import axis_angle

GIMBAL_COSINE = 1e-7  # Nearer to gimbal lock, only the sum of the outer two angles means anything.


def euler_matrices(angles: Array, order: str) -> Array:
    """Matrices (n, 3, 3) of angles (n, 3) about X, Y and Z, applied in an order such as "ZXY"."""
    first, second, third = (axis_angle(np.eye(3)[axis], angles[:, axis]) for axis in map("XYZ".index, order))
    return third @ second @ first


def euler_angles(matrices: Array, order: str, near: Array) -> Array:
    """Angles (n, 3) of rotations (n, 3, 3): of all equal ways to write them, the closest to `near` (n, 3)."""
    axes = list(map("XYZ".index, order))
    hand = 1 if order in "XYZXY" else -1
    # In this frame the order is always XYZ.
    m, old = matrices.transpose(1, 2, 0)[axes][:, axes], hand * near.T[axes]
    cosine = np.hypot(m[0, 0], m[1, 0])
    first = np.where(cosine > GIMBAL_COSINE, np.arctan2(m[2, 1], m[2, 2]), old[0])
    sin, cos = np.sin(first), np.cos(first)
    last = np.arctan2(sin * m[0, 2] - cos * m[0, 1], cos * m[1, 1] - sin * m[1, 2])
    middle = np.arctan2(-m[2, 0], cosine)
    both = np.array([[first, middle, last], [first + np.pi, np.pi - middle, last + np.pi]])
    both -= np.round((both - old) / (2 * np.pi)) * 2 * np.pi
    distance = np.abs(both - old).sum(1)
    angles = np.empty_like(near)
    angles[:, axes] = hand * np.where(distance[0] <= distance[1], both[0], both[1]).T
    return angles
