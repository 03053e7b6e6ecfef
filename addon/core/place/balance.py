"""Which way a weight tips on its contacts, and how far, to first order."""

from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, arg_least, length

MAX_HINGES = 10


class Balance(NamedTuple):
    tilt: Array  # (2, n) in radians, toward the side that rises
    descent: Array  # (n,) of the centre of mass
    hinge: Array  # (2, n) the lever of the last hinge; zero once the weight is over its support


def balance(body: Array, lever: Array, gap: Array, most: Array, slack: Array) -> Balance:
    """Tip each body about the nearest edge of its support polygon, from contact to contact, by at most `most` (n,).

    A contact is `gap` (k,) above the ground, and rises by its `lever` (2, k) times the tilt. On level ground that is
    its way from the centre of mass. A hinge within `slack` (n,) of that is under it. This is the GJK method.
    """
    count = len(most)
    lever, gap, left = np.append(lever, np.zeros((2, 1)), axis=1), np.maximum(gap, 0) + TINY**0.5, most.copy()
    first = second = hinge = lever[:, arg_least(body, gap, count)]
    tilt, descent, contact = np.zeros((2, count)), np.zeros(count), np.arange(len(body))
    for _ in range(MAX_HINGES):
        arm = length(hinge, 0)
        going = (arm > slack) & (left > 0)
        kept = np.flatnonzero(going[body])
        if not len(kept):
            break
        body, contact, gap, way = body[kept], contact[kept], gap[kept], hinge / np.maximum(arm, TINY)
        closing = arm[body] - (lever.take(contact, axis=1) * way.take(body, axis=1)).sum(0)
        turns = np.where(closing > slack[body] / 2, gap / np.maximum(closing, TINY), np.inf)
        met = arg_least(body, turns, count)
        turn = np.minimum(np.append(turns, 0)[met], left)
        tilt, descent, left = tilt + turn * way, descent + turn * arm, left - turn
        gap = np.maximum(gap - turn[body] * closing, TINY**0.5)
        further = lever[:, np.append(contact, -1)[met]]
        first, second, hinge = np.where(going & (left > 0), _nearest(first, second, further), [first, second, hinge])
    return Balance(tilt, descent, hinge * (length(hinge, 0) > slack))


def _nearest(first: Array, second: Array, newest: Array) -> Array:
    """The side of each triangle, (2, n) for each corner, that has the newest and is nearest to the origin.

    Returns (3, 2, n): its ends, which are one if a corner is nearest; and that point, or the origin if it is inside.
    """
    ends = np.array([first, second])
    step = ends - newest
    share = (-(step * newest).sum(1) / np.maximum((step * step).sum(1), TINY)).clip(0, 1)[:, None]
    points, ends = newest + share * step, np.where(share > 0, ends, newest)
    by_first = length(points[0], 0) <= length(points[1], 0)
    sides = np.array([a[0] * b[1] - a[1] * b[0] for a, b in [(first, second), (second, newest), (newest, first)]])
    outside = ~((sides > 0).all(0) | (sides < 0).all(0))
    return np.array([np.where(by_first, *ends), newest, np.where(by_first, *points) * outside])
