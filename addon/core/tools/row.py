"""Where the copies of a row stand along a line. Lines are points (n, 3), and lengths along them are in plan."""

import math
from itertools import pairwise

import numpy as np

from ..arrays import UP, Array, length, unit
from ..tolerances import ROUNDING

END_SHARE = 1e-4  # A line that is this share of a step too short still gets its last copy.
FITTED_SHARE = 0.03  # Copies fit a line that is this share of one too long or too short.
FITTING_STEPS = 6
EASING_PASSES = 16  # These even out the pitch over about three spans each way.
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


def eased(line: Array, span: float, allowance: float) -> Array:
    """The line with its crests and dips evened out, since rigid panels cross or gape as much as their pitch differs.

    It is nowhere steeper than it was, and flatter by at most `allowance` over a span. An even slope stays as it is.
    """
    along = distances_along(line)
    count = max(math.floor(along[-1] / span), 1)
    edges = span * np.arange(count + 1)
    rises = np.diff(np.interp(edges, along, line[:, 2]))
    flattest = rises - np.clip(rises, -allowance, allowance)
    low, high = np.minimum(rises, flattest), np.maximum(rises, flattest)
    before, after = np.arange(count) - 1, np.arange(count) + 1
    before[0], after[-1] = (count - 1, 0) if is_closed(line) else (0, count - 1)
    # Averaging within the bounds pulls the rises taut, like a string through a bent pipe.
    taut = rises
    for _ in range(EASING_PASSES):
        taut = np.minimum(np.maximum((taut[before] + taut + taut[after]) / 3, low), high)
    lift = np.append(0, np.cumsum(taut - rises))
    return line + np.interp(along, edges, lift)[:, None] * UP


def spaced(line: Array, spacing: float) -> tuple[Array, Array]:
    """Points (k, 3) at a spacing from the start, and the level directions (k, 3) there."""
    along = distances_along(line)
    distances = spacing * np.arange(math.floor(along[-1] / spacing + (0.5 if is_closed(line) else 1 + END_SHARE)))
    segment = np.clip(np.searchsorted(along, distances, "right") - 1, 0, len(line) - 2)
    return points_along(line, distances), unit(np.diff(line, axis=0)[segment] * (1, 1, 0))


def joints(line: Array, span: float, level: bool) -> Array:
    """How far along a line (k + 1,) points are that are exactly a span apart: in plan if `level`, and else in space."""
    along = distances_along(line)
    points = line * (1, 1, not level)
    found = [0.0]
    joint, passed = points[0], 0  # Each joint starts where the last one ended, so they come one by one.
    while True:
        for end in (np.searchsorted(along, along[passed] + 4 * span) + 1, len(line)):
            beyond = np.flatnonzero(length(points[passed + 1 : end] - joint) >= span * (1 - END_SHARE))
            if len(beyond):
                break
        else:
            return np.array(found)
        passed += beyond[0]
        arm, way = points[passed] - joint, points[passed + 1] - points[passed]
        root = math.sqrt(max((arm @ way) ** 2 - (way @ way) * (arm @ arm - span**2), 0))
        share = (root - arm @ way) / max(way @ way, ROUNDING)
        joint = points[passed] + share * way
        found.append(along[passed] + share * (along[passed + 1] - along[passed]))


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
        rest = line[-1] - points_along(line, found[-1:])[0]
        spans = len(found) - 1 + float(length(rest * (1, 1, not level))) / span
        count = count or math.ceil(spans - FITTED_SHARE)
        if len(found) < 2 + is_closed(line):
            break
        if abs(spans - count) <= FITTED_SHARE:
            return np.append(found[:count], distances_along(line)[-1])
        span *= spans / count
        found = joints(line, span, level)
    return plain
