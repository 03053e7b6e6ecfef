"""Smoothing of values along the frames of an animation."""

import numpy as np

from .arrays import Array

PASSES = 12


def blurred(values: Array, radius: int) -> Array:
    """A bell-shaped average over `radius` rows each way of values (frames, ...). Straight lines stay."""
    padded = np.pad(values, [(radius, radius)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    weights = np.hanning(2 * radius + 3)[1:-1]
    return np.lib.stride_tricks.sliding_window_view(padded, len(weights), axis=0) @ (weights / weights.sum())


def draped(heights: Array, radius: int) -> Array:
    """Smooth heights (frames,) that are nowhere below the given ones."""
    raised = heights
    for _ in range(PASSES):
        raised = raised + np.maximum(heights - blurred(raised, radius), 0)
    return np.maximum(blurred(raised, radius), heights)
