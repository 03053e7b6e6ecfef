"""Which measurements are alike, so that many copies of one fault can be told from many faults."""

import numpy as np

from ..arrays import TINY, Array, distinct

ALIKE_SHARE = 0.1  # Sizes and amounts this near each other are alike.
BAND_RATIO = 4  # A chain of alike values is cut after this many of those shares.


def alike(kinds: Array, values: Array, share: float) -> Array:
    """A number (k,) shared by rows of one kind (k,) whose values (k, m) differ by no more than about a share."""
    group = np.unique(kinds, return_inverse=True)[1].reshape(-1)
    for column in values.T:
        order = np.lexsort((column, group))
        column = column[order]
        # A run ends where the sorted values leave a gap...
        starts = np.ones(len(order), bool)
        starts[1:] = (np.diff(group[order]) != 0) | (np.diff(column) > share * column[1:])
        run = np.cumsum(starts) - 1
        # ...and is cut into bands where they drift far from its middle one.
        typical = column[np.flatnonzero(starts) + np.bincount(run) // 2][run]
        band = np.round(np.log((column + TINY) / (typical + TINY)) / (BAND_RATIO * share))
        group = distinct(np.array([run, band]))[1][np.argsort(order)]
    return group
