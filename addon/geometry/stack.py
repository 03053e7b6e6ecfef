"""Which props stand on which, and ground that includes the props beneath."""

from collections.abc import Iterator

import numpy as np

from . import tree
from .arrays import NO_INDICES, Array, batches, flagged, pair_keys, smallest_few
from .ground import Ground
from .mesh import Mesh, joined
from .nearby import cutting, meeting
from .ordering import space_order
from .rest import STEEPEST_COSINE
from .shapes import Bodies
from .terrain import Terrain
from .tolerances import APART, STEP_SHARE
from .touch import widest_gap
from .tree import Pairs

MAX_SUPPORTS = 16  # The nearest props beneath one that it can land on. Keeps a heap from growing quadratic.
SUPPORT_TRIANGLES_AT_ONCE = 500_000
HIGHER_SHARE = 1e-3  # A base within this share of a neighbour's height of its bottom stands beside it.
PLATE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
PLATE_SHARE = 0.99  # Keeps a base off a neighbour that it only abuts.


def base_levels(bodies: Bodies) -> Array:
    return bodies.to_world(bodies.base_centres)[:, 2]


def _plates(bodies: Bodies) -> Array:
    """The corners (n, 4, 3) of the rectangle around each base."""
    half = np.pad(bodies.shapes.base.half[bodies.shape], [(0, 0), (0, 1)])
    return bodies.to_world(bodies.base_centres[:, None] + PLATE_SHARE * PLATE * half[:, None])


def candidates(bodies: Bodies, climbers: Array) -> Pairs:
    """(upper, lower) for each of the climbers whose base is over the box of a body that starts lower."""
    solid = np.flatnonzero(bodies.size > 0)
    if len(bodies) < 2 or not len(solid) or not len(climbers):
        return NO_INDICES, NO_INDICES
    level = base_levels(bodies)
    low, high = (side[solid].T.copy() for side in bodies.boxes)
    low[2] = (level + HIGHER_SHARE * bodies.extent[:, 2] / 2 + bodies.margin)[solid]
    high[2] = np.maximum(high[2], low[2])
    bottom = low[2].min()
    rows = climbers[level[climbers] >= bottom]
    if not len(rows):
        return NO_INDICES, NO_INDICES
    index = tree.build(low, high, space_order(low + high))
    plates = _plates(bodies)
    depth = np.maximum(bodies.size, np.median(bodies.size[solid]))
    found = []
    while len(rows):  # Look ever further down, until enough is found.
        start, end = plates[rows].min(1).T.copy(), plates[rows].max(1).T.copy()
        start[2], end[2] = level[rows] - depth[rows], level[rows]
        query, item = NO_INDICES, NO_INDICES
        for more_query, more_item in tree.regrouped(index.overlaps(start, end), MAX_SUPPORTS * len(rows)):
            query, item = np.append(query, more_query), np.append(item, more_item)
            nearest = smallest_few(query, -low[2, item], MAX_SUPPORTS)
            query, item = query[nearest], item[nearest]
        done = (np.bincount(query, minlength=len(rows)) >= MAX_SUPPORTS) | (start[2] <= bottom)
        found.append((rows[query[done[query]]], solid[item[done[query]]]))
        rows, depth = rows[~done], depth * 8
    return tree.gathered(iter(found))


def starts_above(upper: Bodies, lower: Bodies) -> Array:
    """Which of the pairs have the upper's base over the lower, or rest on it, and are not tangled in it."""
    count = len(upper)
    step = STEP_SHARE * np.minimum(upper.extent[:, 2], lower.extent[:, 2]) + upper.margin
    margin = APART * np.maximum(upper.margin, lower.margin)
    corner = 4 * np.arange(count, dtype=np.int32)[:, None, None]
    faces = (corner + np.array([(0, 1, 2), (0, 2, 3)], np.int32)).reshape(-1, 3)
    pair = np.repeat(np.arange(count), 2)
    plates = Ground(Mesh(np.ascontiguousarray(_plates(upper).reshape(-1, 3).T), faces), pair)
    over = np.isfinite(widest_gap(plates, lower, step, among=(pair, np.arange(2 * count)))[0])
    above = over.copy()
    rows = np.flatnonzero(over)
    for lift in (margin, step):
        rows = rows[cutting(upper.raised(lift)[rows], lower[rows])]
    above[rows] = False
    above[~over] = rests_on(upper[~over], lower[~over])
    return above


def rests_on(upper: Bodies, lower: Bodies) -> Array:
    """Which of the pairs touch in such a way that the upper cannot fall."""
    margin = APART * np.maximum(upper.margin, lower.margin)
    sunk = upper.raised(-APART * margin)
    rows = np.flatnonzero(meeting(sunk, lower))
    rows = rows[~cutting(upper.raised(margin)[rows], lower[rows])]
    resting = flagged(rows[cutting(sunk[rows], lower[rows])], len(upper))
    rows = rows[~resting[rows]]  # Flush with its side, or held by a face that is all but vertical.
    resting[rows] = cutting(upper.raised(-margin / STEEPEST_COSINE)[rows], lower[rows])
    return resting


def layers(bodies: Bodies, upper: Array, lower: Array) -> Array:
    """For each body (n,), the most props that lie between it and the ground."""
    layer = [0] * len(bodies)
    order = np.argsort(base_levels(bodies)[upper], kind="stable")
    for above, below in zip(upper[order].tolist(), lower[order].tolist()):
        layer[above] = max(layer[above], layer[below] + 1)
    return np.array(layer)


def in_runs(bodies: Bodies, upper: Array, lower: Array) -> Iterator[Pairs]:
    """The pairs in runs that bound memory, with all the supports of a prop in one run."""
    _, owner = np.unique(upper, return_inverse=True)
    cost = np.bincount(owner, bodies[lower].triangle_counts).astype(int)
    for run in batches(cost, SUPPORT_TRIANGLES_AT_ONCE):
        chosen = (owner >= run[0]) & (owner <= run[-1])
        yield upper[chosen], lower[chosen]


def with_supports(ground: Ground, low: Array, high: Array, supports: Bodies, sees: Pairs) -> Ground:
    """The ground in rectangles (n, 2), with props added that only the (prop id, support id) in `sees` see."""
    mesh, part = ground.around(low, high)
    props, row = Terrain(supports.shapes.meshes, supports.shape, supports.matrices).flattened()
    stride = int(supports.ids.max()) + 1
    keys = np.sort(pair_keys(*sees, stride))

    def visible(ids: Array, parts: Array) -> Array:
        wanted = pair_keys(ids, ~parts, stride)
        supporting = keys[np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)] == wanted
        return np.where(parts < 0, supporting, True if ground.sees is None else ground.sees(ids, np.maximum(parts, 0)))

    return Ground(joined([mesh, props]), np.concatenate([part, ~supports.ids[row]]), visible)
