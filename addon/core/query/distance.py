"""Distance: the nearest points of bodies and the world, or of pairs of bodies."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, arg_least, length
from ..mesh.triangles import closest_points
from ..spatial.bodies import Bodies
from ..spatial.world import Sight, World
from .overlap import Near, near_each_other, near_world, pair_margin

FIRST_SHARE = 1 / 16  # The search starts with this share of its limit, which is enough for things that touch.


class Nearest(NamedTuple):
    distance: Array  # (n,) infinite where nothing is within the limit
    own: Array  # (n, 3) on the body
    other: Array  # (n, 3)
    triangle: Array  # (n,) of the world, or -1


def distance(world: World, bodies: Bodies, limit: Array, counts: Sight | None = None) -> Nearest:
    """To whatever of the world is nearest, within `limit` (n,). `counts(bodies, triangles)` leaves some out."""
    return _nearest(lambda reach: near_world(world, bodies, reach, counts), limit, bodies.margin)


def distance_between(a: Bodies, b: Bodies, limit: Array) -> Nearest:
    """The same for the pairs (a[i], b[i])."""
    return _nearest(lambda reach: near_each_other(a, b, reach), limit, pair_margin(a, b))


def _nearest(search: Callable[[Array], Iterator[Near]], limit: Array, margin: Array) -> Nearest:
    count = len(limit)
    found = Nearest(np.full(count, np.inf), np.zeros((count, 3)), np.zeros((count, 3)), np.full(count, -1, np.int64))
    for share in (FIRST_SHARE, 1):
        reach = np.where(np.isinf(found.distance), share * limit, np.nan)
        for near in search(reach) if not np.isnan(reach).all() else ():
            own, other = closest_points(near.own, near.other)
            apart = length(own - other, 0)
            best = arg_least(near.row, np.where(apart <= reach[near.row], apart, np.inf), count)
            best = best[best >= 0]
            best = best[apart[best] <= reach[near.row[best]]]
            row = near.row[best]
            found.distance[row], found.triangle[row] = apart[best], near.other_face[best]
            found.own[row], found.other[row] = own.T[best], other.T[best]
            reach[row] = np.where(apart[best] > margin[row], apart[best], np.nan)  # Nothing is nearer than touching.
    return found
