"""Helpers for ragged and column-wise arrays.

Hot loops keep the batch on the last axis, as in (3, n), because numpy is slow over short inner axes.
Arrays that are read with `take` must be C-contiguous, or every call copies them whole.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

UP = np.array([0.0, 0.0, 1.0])
NEXT = [1, 2, 0]  # The corner at which each triangle edge ends.
TINY = 1e-100  # Stands in for zero as a divisor.
Pairs = tuple[Array, Array]  # Two index arrays of one length.
Boxes = tuple[Array, Array]  # Low and high corners, (n, 3) each.
NO_INDICES = np.empty(0, np.intp)
CHUNK = 1 << 15


def columns_of(table: Array, rows: Array) -> Array:
    """The chosen rows of a (m, k) table as (k, n). Whole rows are gathered to spare the cache."""
    return np.ascontiguousarray(table.take(rows, axis=0).T)


def magnitudes(matrices: Array) -> Array:
    """The absolute entries of matrices (n, r, c) as (r, c, n), in which numpy reduces them several times faster."""
    return np.abs(matrices.transpose(1, 2, 0), order="C")


def dot(a: Array, b: Array) -> Array:
    """Dot products over the first axis: (3, ...) to (...)."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Array, b: Array) -> Array:
    """Cross products over the first axis: (3, ...) to (3, ...)."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def length(vectors: Array, axis: int = -1) -> Array:
    if axis == 0:
        return np.sqrt(np.add.reduce(vectors * vectors))
    vectors = vectors.swapaxes(axis, -1)  # einsum is much faster than a sum over a short axis.
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: Array, axis: int = -1) -> Array:
    """Vectors of length one; zero vectors stay zero."""
    lengths = np.maximum(length(vectors, axis), TINY)
    return vectors / (lengths if axis == 0 else lengths[..., None].swapaxes(axis, -1))


def ratio(top: Array, bottom: Array) -> Array:
    """`top / bottom`, and NaN, which fails every comparison, where `bottom` is zero."""
    return top / np.where(bottom == 0, np.nan, bottom)


def apply(linear: Array, vectors: Array) -> Array:
    """Matrices (n, 3, 3) times vectors (n, 3) or (n, k, 3)."""
    if vectors.ndim == 2:
        return np.einsum("nij,nj->ni", linear, vectors)
    return vectors @ linear.transpose(0, 2, 1)


def transformed(pose: Array, points: Array) -> Array:
    """Points (3, k, n) under matrices (3, 4, n)."""
    pose = pose[:, :, None]
    return pose[:, 0] * points[0] + pose[:, 1] * points[1] + pose[:, 2] * points[2] + pose[:, 3]


def world_boxes(bounds: Array, linear: Array, origin: Array) -> tuple[Array, Array]:
    """Low and high corners (n, 3) around local boxes (n, 2, 3) under poses (n, 3, 3) and (n, 3)."""
    centre = apply(linear, (bounds[:, 0] + bounds[:, 1]) / 2) + origin
    half = apply(np.abs(linear), (bounds[:, 1] - bounds[:, 0]) / 2)
    return centre - half, centre + half


def determinants(linear: Array) -> Array:
    """(n,) of matrices (n, 3, 3)."""
    a, b, c = linear.transpose(2, 1, 0)
    return dot(a, cross(b, c))


def inverted(linear: Array) -> Array:
    """The inverses of matrices (n, 3, 3). Several times faster than `np.linalg.inv` on so small a size."""
    a, b, c = np.ascontiguousarray(linear.transpose(2, 1, 0))
    rows = np.array([cross(b, c), cross(c, a), cross(a, b)])
    return np.ascontiguousarray((rows / dot(a, rows[0])).transpose(2, 0, 1))


def rows_of(values: Array) -> Iterator[tuple[float, ...]]:
    """The rows of (n, k) as tuples, one at a time. A list of lists would set off the garbage collector."""
    return zip(*values.T.tolist())


def chunks(count: int, size: int = CHUNK) -> Iterator[slice]:
    """Slices over `count` items. Big arrays worked in these stay in the cache and need no big temporaries."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def spread(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Lay ranges end to end. Returns the range that each element is from, and its value."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(counts) - counts))[owner]


def batches(costs: Array, budget: int) -> Iterator[Array]:
    """Consecutive indices in runs whose costs add up to about the budget."""
    if len(costs):
        run = (np.cumsum(costs, dtype=np.int64) - costs) // budget
        yield from np.split(np.arange(len(costs)), np.flatnonzero(np.diff(run)) + 1)


def pair_keys(first: Array, second: Array, count: int) -> Array:
    """One number for each pair, with `second` under `count`. On Windows, numpy 1 would multiply in 32 bits."""
    return first.astype(np.int64) * count + second


def among(keys: Array, known: Array) -> Array:
    """Which keys are in a sorted array."""
    return np.searchsorted(known, keys) < np.searchsorted(known, keys, "right")


def least(group: Array, values: Array, count: int) -> Array:
    """The smallest value in each of `count` groups; infinite for an empty group."""
    found = np.full(count, np.inf)
    np.minimum.at(found, group, values)
    return found


def greatest(group: Array, values: Array, count: int) -> Array:
    """The largest value in each of `count` groups; minus infinity for an empty group."""
    return -least(group, -values, count)


def arg_least(group: Array, values: Array, count: int) -> Array:
    """Where the smallest value of each of `count` groups is; -1 for an empty group."""
    winners = np.flatnonzero(values == least(group, values, count)[group])[::-1]
    found = np.full(count, -1)
    found[group[winners]] = winners
    return found


def rank_in_group(group: Array) -> Array:
    """Each element's place among the equal elements of a sorted array."""
    return np.arange(len(group)) - np.searchsorted(group, group)


def smallest_few(group: Array, values: Array, count: int) -> Array:
    """Where the `count` smallest values of each group are."""
    order = np.lexsort((values, group))
    return order[rank_in_group(group[order]) < count]


def evenly_few(group: Array, count: int) -> Array:
    """Where at most `count` evenly spaced elements of each group are."""
    order = np.argsort(group, kind="stable")
    stride = -(-np.bincount(group) // count)
    return order[rank_in_group(group[order]) % stride[group[order]] == 0]


def sums(group: Array, vectors: Array, count: int) -> Array:
    """Vectors (3, k) added up in each of `count` groups, (3, count)."""
    return np.array([np.bincount(group, row, count) for row in vectors], float)


def flagged(indices: Array | list[int], count: int) -> Array:
    """A mask (count,) that is set at the indices."""
    mask = np.zeros(count, bool)
    mask[indices] = True
    return mask


def rows_and_columns(mask: Array | np.bool_) -> Pairs:
    """Where a mask (r, c) is set. This takes a third of the time of `np.nonzero`."""
    (flat,) = mask.ravel().nonzero()
    row = flat // (width := np.size(mask, 1))
    return row, flat - row * width


def members(labels: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct label with the indices that carry it."""
    if len(labels):
        order = np.argsort(labels, kind="stable")
        labels = labels[order]
        starts = [0, *((labels[1:] != labels[:-1]).nonzero()[0] + 1).tolist()]
        for start, end in zip(starts, [*starts[1:], None]):
            yield int(labels[start]), order[start:end]


def distinct(keys: Array) -> tuple[Array, Array]:
    """Number the distinct columns of (k, n) keys. Returns one index of each, and every column's number."""
    order = np.lexsort(keys[::-1])
    ordered = keys[:, order]
    fresh = np.ones(len(order), bool)
    fresh[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(0)
    labels = np.empty(len(order), np.intp)
    labels[order] = np.cumsum(fresh) - 1
    return order[fresh], labels


def snapped(points: Array, cell: float | Array) -> Array:
    """Grid cells of points. The grid is off centre, so that round coordinates never sit on its lines."""
    return np.floor(points / cell + 0.3819660113)


def components(count: int, first: Array, second: Array) -> Array:
    """Label `count` nodes by the lowest node that links (first[i], second[i]) join them to."""
    labels = np.arange(count)
    while len(first):
        labels[np.maximum(first, second)] = np.minimum(first, second)
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
        first, second = labels[first], labels[second]
        apart = first != second
        first, second = first[apart], second[apart]
    return labels
