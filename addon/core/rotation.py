"""The axis-angle (Rodrigues) matrix, the turns built from it, and Euler angles in Blender's six orders."""

import numpy as np

from .arrays import UP, Array, cross, inverted, length, unit

GIMBAL_COSINE = 1e-7  # Nearer to gimbal lock, only the sum of the outer two angles means anything.
POLAR_STEPS = 40
POLAR_SETTLED = 1e-6  # The error left is about the square of this.
PARALLEL_SINE = 1e-12  # Below this, the cross product of two directions is rounding error.


def axis_angle(axis: Array, angle: Array) -> Array:
    """Matrices (n, 3, 3) that turn by angles (n,) about unit axes (n, 3) or (3,)."""
    x, y, z = axis.T
    cos, sin = np.cos(angle), np.sin(angle)
    rest = 2 * np.sin(angle / 2) ** 2  # 1 - cos, without its cancellation near zero.
    rows = [
        [cos + x * x * rest, x * y * rest - z * sin, x * z * rest + y * sin],
        [y * x * rest + z * sin, cos + y * y * rest, y * z * rest - x * sin],
        [z * x * rest - y * sin, z * y * rest + x * sin, cos + z * z * rest],
    ]
    return np.ascontiguousarray(np.array(rows).transpose(2, 0, 1))


def axis_and_angle(start: Array, end: Array) -> tuple[Array, Array]:
    """The shortest turns between unit vectors (n, 3) or (3,), as axes (n, 3) and angles (n,)."""
    axis = cross(start.T, end.T).T
    sine = length(axis)
    parallel = sine < PARALLEL_SINE
    if parallel.any():  # Any square axis serves, for no turn and for a half turn alike.
        own = (start + 0 * end)[parallel]
        axis[parallel] = cross(own.T, np.eye(3)[np.abs(own).argmin(1)].T).T
    return unit(axis), np.arctan2(sine, (start * end).sum(1))


def turn_between(start: Array, end: Array) -> Array:
    """Matrices (n, 3, 3) of the shortest turns from unit vectors `start` to `end`."""
    return axis_angle(*axis_and_angle(start, end))


def up_of(linear: Array) -> Array:
    """Unit normals (n, 3) of the local XY planes, on the local +Z side even if mirrored or sheared."""
    normal = cross(linear[:, :, 0].T, linear[:, :, 1].T).T
    return unit(normal * np.sign((normal * linear[:, :, 2]).sum(1))[:, None])


def tilt_of(normal: Array) -> Array:
    """Angles (n,) from upright."""
    return np.arctan2(np.hypot(normal[:, 0], normal[:, 1]), normal[:, 2])


def tilted_to(linear: Array, normal: Array, keep_bearing: bool = False) -> Array:
    """Stand poses (n, 3, 3) upright, then tilt them to the normals, so that tilts never add up.

    With `keep_bearing`, local Y also keeps its direction on the map.
    """
    tilted = turn_between(UP, normal) @ turn_between(up_of(linear), UP) @ linear
    if not keep_bearing:
        return tilted
    wanted = linear[:, :, 1] * normal[:, 2:]
    wanted[:, 2] = -(linear[:, :2, 1] * normal[:, :2]).sum(1)
    forward = tilted[:, :, 1]
    spin = np.arctan2((cross(forward.T, wanted.T).T * normal).sum(1), (forward * wanted).sum(1))
    return axis_angle(normal, spin) @ tilted


def limited(normal: Array, factor: float, max_tilt: float | None) -> Array:
    """Normals (n, 3) brought towards upright by a factor, then capped."""
    if factor == 1 and max_tilt is None:
        return normal
    axis, angle = axis_and_angle(UP, normal)
    return axis_angle(axis, np.minimum(angle * factor, np.pi if max_tilt is None else max_tilt))[:, :, 2]


def nearest_rotation(linear: Array) -> Array:
    """The rotations (n, 3, 3) closest to matrices that keep handedness, by Newton's polar iteration."""
    for _ in range(POLAR_STEPS):
        change = (inverted(linear).transpose(0, 2, 1) - linear) / 2
        linear = linear + change
        if not (np.abs(change) > POLAR_SETTLED).any():
            break
    return linear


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
