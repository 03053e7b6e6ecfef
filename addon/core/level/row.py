"""Where the copies of a row stand along a line. Lines are points (n, 3), and lengths along them are in plan."""

import math
from itertools import pairwise

import numpy as np

from ..arrays import Array, length, unit
from ..tolerances import ROUNDING

END_SHARE = 1e-4  # A line that is this share of a step too short still gets its last copy.
FITTED_SHARE = 0.03  # Copies fit a line that is this share of one too long or too short.
FITTING_STEPS = 6
CORNER_COSINE = math.cos(math.radians(30))
SHARPEST_COSINE = 0.25  # Bounds how far a line beside a sharp corner swings out.


def distances_along(line: Array) -> Array:
    return np.append(0, np.cumsum(length(np.diff(line[:, :2], axis=0))))


def points_along(line: Array, distances: Array) -> Array:
    along = distances_along(line)
    return np.column_stack([np.interp(distances, along, axis) for axis in line.T])


def is_closed(line: Array) -> bool:
    return bool((line[0] == line[-1]).all())


def beside(line: Array, side: float) -> Array:
    """The parallel line that far to the left."""
    left = unit(np.diff(line, axis=0)[:, [1, 0, 2]] * (-1, 1, 0))
    ends = (left[-1:], left[:1]) if is_closed(line) else (left[:1], left[-1:])
    before, after = np.vstack([ends[0], left]), np.vstack([left, ends[1]])
    between = unit(before + after)
    return line + side * between / np.maximum((between * after).sum(1, keepdims=True), SHARPEST_COSINE)


def subdivided(line: Array, step: float) -> Array:
    """The same line with points no more than a step apart."""
    along = distances_along(line)
    return points_along(line, np.union1d(along, np.arange(0, along[-1], step)))


def spaced(line: Array, spacing: float) -> tuple[Array, Array]:
    """Points (k, 3) at a spacing from the start, and the level directions (k, 3) there."""
    along = distances_along(line)
    distances = spacing * np.arange(math.floor(along[-1] / spacing + (0.5 if is_closed(line) else 1 + END_SHARE)))
    segment = np.clip(np.searchsorted(along, distances, "right") - 1, 0, len(line) - 2)
    return points_along(line, distances), unit(np.diff(line, axis=0)[segment] * (1, 1, 0))


def joints(line: Array, span: float, level: bool) -> Array:
    """Points (k + 1, 3) on a line, each exactly a span from the last: in plan if `level`, and else in space."""
    along, weights = distances_along(line), np.array([1, 1, not level])
    found, passed = [line[0]], 0  # Each joint starts where the last one ended, so they come one by one.
    while True:
        for end in (np.searchsorted(along, along[passed] + 4 * span) + 1, len(line)):
            arms = (line[passed + 1 : end] - found[-1]) * weights
            if len(beyond := np.flatnonzero(length(arms) >= span * (1 - END_SHARE))):
                break
        else:
            return np.array(found)
        start = line[passed + beyond[0]] if beyond[0] else found[-1]
        passed, step = passed + beyond[0], line[passed + beyond[0] + 1] - start
        arm, way = (start - found[-1]) * weights, step * weights
        root = math.sqrt(max((arm @ way) ** 2 - (way @ way) * (arm @ arm - span**2), 0))
        found.append(start + step * (root - arm @ way) / max(way @ way, ROUNDING))


def sides_of(loop: Array, span: float) -> list[Array]:
    """A closed line cut at its sharp corners; or whole, if any two of them are less than a span apart."""
    ahead = unit(np.diff(loop[:, :2], axis=0))
    corners = np.flatnonzero((ahead * np.roll(ahead, 1, axis=0)).sum(1) < CORNER_COSINE)
    twice, ends = np.vstack([loop[:-1], loop]), np.append(corners, corners[:1] + len(ahead))
    sides = [twice[start : end + 1] for start, end in pairwise(ends)]
    return sides if sides and min(distances_along(side)[-1] for side in sides) >= span * (1 - END_SHARE) else [loop]


def fitted_joints(line: Array, span: float, level: bool) -> Array:
    """Joints that are evenly a little nearer than a span, so that the last is the line's end.

    If corners allow no such spacing, they are a span apart, and end short.
    """
    plain = found = joints(line, span, level)
    count = 0
    for _ in range(FITTING_STEPS):
        spans = len(found) - 1 + float(length((line[-1] - found[-1]) * (1, 1, not level))) / span
        count = count or math.ceil(spans - FITTED_SHARE)
        if len(found) < 2 + is_closed(line):
            break
        if abs(spans - count) <= FITTED_SHARE:
            return np.vstack([found[:count], line[-1]])
        span *= spans / count
        found = joints(line, span, level)
    return plain
