"""Putting crossing points in order along their curves."""

import numpy as np

from ..arrays import NO_INDICES, Array, arg_least, components, greatest, least, members

END = -1  # What follows the last step of a walk.


def ordered_curves(label: Array, start: Array, end: Array) -> list[Array]:
    """For each curve, the indices of its points in order. A ring ends where it began.

    `label` (k,) numbers each point's curve, and the segments (s,) join points in either direction. Every step is a
    segment: where a curve forks, as it does around coplanar faces, it goes back along one branch to reach the next.
    """
    count = int(label.max(initial=-1)) + 1
    kept = _spanning_segments(len(label), start, end)
    branches = np.bincount(np.concatenate([start[kept], end[kept]]), minlength=len(label))
    first = arg_least(label, branches, count)  # A loose end of each curve.
    reached = _walk(first, start[kept], end[kept])
    reached = _without_way_home(reached, label, count)

    curves = [first[[curve]] for curve in range(count)]
    for curve, steps in members(label[reached]):
        curves[curve] = np.append(first[curve], reached[steps])

    # A ring lost one segment when it was opened, and that one joins its last point to its first.
    last = np.array([points[-1] for points in curves], np.intp)
    own = label[start]
    closing = ((start == first[own]) & (end == last[own])) | ((start == last[own]) & (end == first[own]))
    for curve in np.unique(own[closing]).tolist():
        if len(curves[curve]) > 2:
            curves[curve] = np.append(curves[curve], first[curve])
    return curves


def _spanning_segments(count: int, start: Array, end: Array) -> Array:
    """Segments (t,) that join all the points that the others do, but make no ring. This is Boruvka's method."""
    group = np.arange(count)
    segments = np.arange(len(start))
    chosen = [NO_INDICES]
    while len(segments := segments[group[start[segments]] != group[end[segments]]]):
        low, high = np.sort([group[start[segments]], group[end[segments]]], axis=0)
        once = arg_least(high, low, count)  # Each group joins its lowest neighbour.
        once = once[once >= 0]
        chosen.append(segments[once])
        group = components(count, low[once], high[once])[group]
    return np.concatenate(chosen)


def _walk(roots: Array, start: Array, end: Array) -> Array:
    """The points (2 t,) reached on a walk from each tree's root, along each of its segments (t,) and back."""
    leaves_from = np.concatenate([start, end])
    arrives_at = np.concatenate([end, start])
    steps = np.arange(len(leaves_from))
    way_back = np.roll(steps, len(start))

    # At each point, the walk leaves by the step that is listed after the way back.
    by_point = np.argsort(leaves_from, kind="stable")
    listed = leaves_from[by_point]
    low = np.searchsorted(listed, listed)
    high = np.searchsorted(listed, listed, "right")
    next_listed = np.empty_like(steps)
    next_listed[by_point] = by_point[np.where(steps + 1 < high, steps + 1, low)]
    following = next_listed[way_back]

    first_steps = by_point[low[np.isin(listed, roots)]]
    following[np.isin(following, first_steps)] = END
    return arrives_at[np.argsort(-_steps_left(following), kind="stable")]


def _steps_left(following: Array) -> Array:
    """How far (n,) each item of some linked lists is from its list's end. Each round doubles the stride."""
    ahead = following.copy()
    left = (ahead != END).astype(np.intp)
    while len(going := np.flatnonzero(ahead != END)):
        left[going] += left[ahead[going]]
        ahead[going] = ahead[ahead[going]]
    return left


def _without_way_home(reached: Array, label: Array, count: int) -> Array:
    """The walks, each cut off at the last point that was new to it."""
    times = np.arange(len(reached))
    first_visit = least(reached, times, len(label))[reached]
    home = greatest(label[reached], times, count)[label[reached]]  # The last step is the only one to the root.
    last_new = greatest(label[reached], np.where(times == home, -1, first_visit), count)
    return reached[times <= last_new[label[reached]]]
