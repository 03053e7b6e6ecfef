"""Orders that put neighbours side by side, so that runs of them make tight boxes.

Few items are sorted into a k-d order, and many along a Hilbert or Morton curve.
"""

from collections.abc import Callable

import numpy as np

from ..arrays import TINY, Array, chunks

BRANCHES = 4  # Of each node of a tree.
STEP_BITS = 5
PLAN_BITS = 20  # Tells apart centres 2 mm from each other on a 2 km map.
INDEX_BITS = 64 - 2 * PLAN_BITS
SPACE_BITS = 13
FLAT_SHARE = 0.5  # Terrain is no higher than this share of its width.
SPLIT_SAMPLE = 32  # This many centres of a cell say which way it is longest.
WORTH_SPLITTING = 40_000  # A k-d order gives tighter boxes, but costs a sort for each level.


def _hilbert_table() -> tuple[Array, Array]:
    """For each (orientation, x, y) of one step: the place along the curve, and the next orientation."""
    state, x, y = np.indices((4, 1 << STEP_BITS, 1 << STEP_BITS)).reshape(3, -1)
    swapped, reversed_ = state & 1, state >> 1
    place = np.zeros_like(state)
    for bit in range(STEP_BITS - 1, -1, -1):
        right = (np.where(swapped, y, x) >> bit & 1) ^ reversed_
        above = (np.where(swapped, x, y) >> bit & 1) ^ reversed_
        place = place << 2 | (3 * right) ^ above
        swapped, reversed_ = swapped ^ (1 - above), reversed_ ^ (right & (1 - above))
    return place.astype(np.uint64), ((swapped | reversed_ << 1) << 2 * STEP_BITS).astype(np.int32)


_PLACE, _NEXT_STATE = _hilbert_table()
_CELLS = np.arange(1 << SPACE_BITS, dtype=np.int64)  # On Windows, numpy 1 would shift in 32 bits.
_SPREAD = np.sum([(_CELLS >> bit & 1) << 3 * bit for bit in range(SPACE_BITS)], 0).astype(np.uint64)


def plan_order(centres: Array) -> Array:
    """Indices of centres (2 or more, n) along a Hilbert curve in plan. One sort, so it suits big ground."""
    return _sorted_by(_hilbert_keys, centres[:2], PLAN_BITS)


def _hilbert_keys(cells: Array) -> Array:
    """Places (n,) of cells (2, n) along the curve."""
    x, y = cells
    keys, state, mask = np.zeros(len(x), np.uint64), np.zeros(len(x), np.int32), (1 << STEP_BITS) - 1
    for shift in range(PLAN_BITS - STEP_BITS, -1, -STEP_BITS):
        entry = (state | (x >> shift & mask) << STEP_BITS | y >> shift & mask).astype(np.intp)
        keys <<= np.uint64(2 * STEP_BITS)
        keys |= _PLACE.take(entry)
        state = _NEXT_STATE.take(entry)
    return keys


def _morton_keys(cells: Array) -> Array:
    """The same for cells (3, n) in space."""
    x, y, z = _SPREAD.take(cells)
    return x | y << np.uint64(1) | z << np.uint64(2)


def _sorted_by(keys_of: Callable[[Array], Array], centres: Array, bits: int) -> Array:
    """Sorting keys that carry their index is several times faster than `argsort`."""
    low = centres.min(1, keepdims=True).astype(float)
    scale = ((1 << bits) - 1) / max((centres.max(1, keepdims=True) - low).max(), TINY)
    keys = np.arange(centres.shape[1], dtype=np.uint64)
    for some in chunks(len(keys)):
        keys[some] |= keys_of(((centres[:, some] - low) * scale).astype(np.int32)) << np.uint64(INDEX_BITS)
    keys.sort()
    keys &= np.uint64((1 << INDEX_BITS) - 1)
    return keys.view(np.int64)


def space_order(centres: Array) -> Array:
    """Indices of centres (3, n) that keep neighbours in space together."""
    return _split_order(centres) if centres.shape[1] <= WORTH_SPLITTING else curve_order(centres)


def curve_order(centres: Array) -> Array:
    """The same by one sort: in plan along the two widest axes if the third is much narrower."""
    extent = np.ptp(centres, axis=1)
    wide = np.sort(np.argsort(-extent)[:2])
    if extent.min() <= FLAT_SHARE * extent[wide].min():
        return plan_order(centres[wide])
    return _sorted_by(_morton_keys, centres, SPACE_BITS)


def _split_order(centres: Array) -> Array:
    """Indices of centres (3, n) such that every aligned run of 2^k is a cell of a k-d tree."""
    count = centres.shape[1]
    size = 1 << max(count - 1, 1).bit_length()
    padded = np.full((3, count + 1), np.nan, np.float32)  # NaN sorts last, so padding stays at the end.
    padded[:, :count] = centres - centres[:, :1]
    order = np.minimum(np.arange(size), count)
    while size > BRANCHES:
        runs = order[: -(-count // size) * size].reshape(-1, size)
        sample = padded.take(runs[:, :: -(-size // SPLIT_SAMPLE)].T, axis=1)
        longest = (np.fmax.reduce(sample, 1) - np.fmin.reduce(sample, 1)).argmax(0)
        halves = padded.take(runs + (count + 1) * longest[:, None]).argpartition(size // 2, axis=1)
        order = runs.take(halves + size * np.arange(len(runs))[:, None]).ravel()
        size //= 2
    return order[order < count]
