"""Where rays meet triangles."""

import numpy as np

from .arrays import Array, cross, dot, ratio
from .tolerances import ROUNDING


def ray_times(start: Array, direction: Array, corners: Array) -> tuple[Array, Array]:
    """How far along rays (3, n) triangles (3, 3, n) lie, infinite for a miss, and which are hit from behind."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    offset = start - corners[:, 0]
    beside, above = cross(direction, second), cross(offset, first)
    facing = dot(first, beside)
    u, v, time = ratio(np.array([dot(offset, beside), dot(direction, above), dot(second, above)]), facing)
    hit = (u >= -ROUNDING) & (v >= -ROUNDING) & (u + v <= 1 + ROUNDING) & (time >= 0)
    return np.where(hit, time, np.inf), facing < 0
