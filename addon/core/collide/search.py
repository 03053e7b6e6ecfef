"""Finding the pairs among many bodies that may collide, in batches that are measured together."""

from collections.abc import Iterator

import numpy as np

from ..arrays import NO_INDICES, Array, Pairs, batches, members, pair_keys
from ..spatial.bodies import Bodies, Shapes
from ..spatial.tree import BoxIndex
from ..tolerances import refuse_above
from .pair import BodyPairs

MAX_PAIRS = 200_000
TRIANGLES_AT_ONCE = 100_000
LARGE_MESH = 50_000  # Triangles. The meshes of a batch are copied into one, so a larger one is kept by itself.


def near_pairs(bodies: Bodies, count: int) -> Pairs:
    """The pairs whose boxes meet, of which the first is among the first `count` bodies. They are sorted."""
    low, high = bodies.boxes
    slack = bodies.margin[:count, None]
    firsts, seconds = [NO_INDICES], [NO_INDICES]
    total = 0
    for first, second in BoxIndex((low, high)).meeting((low[:count] - slack).T, (high[:count] + slack).T):
        once = first < second
        firsts.append(first[once])
        seconds.append(second[once])
        total += len(firsts[-1])
        refuse_above(total, MAX_PAIRS, "pairs of objects that may collide", "Select fewer")
    first, second = np.concatenate(firsts), np.concatenate(seconds)
    order = np.lexsort((second, first))
    return first[order], second[order]


def in_batches(bodies: Bodies, first: Array, second: Array) -> Iterator[tuple[Array, BodyPairs]]:
    """The pairs (k,), some at a time, with their places in the list."""
    triangles = bodies.triangle_counts
    large_shape = np.where(triangles > LARGE_MESH, bodies.shape + 1, 0)
    cost = np.minimum(triangles[first], triangles[second])
    for _, alike in members(pair_keys(large_shape[first], large_shape[second], len(bodies.shapes.meshes) + 1)):
        for run in batches(cost[alike], TRIANGLES_AT_ONCE):
            rows = alike[run]
            yield rows, BodyPairs(_with_own_shapes(bodies[first[rows]]), _with_own_shapes(bodies[second[rows]]))


def _with_own_shapes(bodies: Bodies) -> Bodies:
    """The same bodies, without the meshes that none of them uses."""
    used, shape = np.unique(bodies.shape, return_inverse=True)
    shapes = Shapes([bodies.shapes.meshes[number] for number in used.tolist()])
    return Bodies(shapes, shape, bodies.linear, bodies.origin, bodies.ids)
