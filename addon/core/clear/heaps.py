"""Heaps: many props on one spot, as after adding or duplicating them without a move."""

import numpy as np

from ..arrays import Array, components
from ..spatial.bodies import Bodies
from ..spatial.tree import meeting_boxes

NO_HEAP = -1
HEAP_COUNT = 5  # A prop is in a heap if it stands in the boxes of this many others.
MOST_COUNTED = 16  # The search around one prop stops here, since all the pairs of a heap are too many.


def find_heaps(poses: Bodies, asked: Array) -> Array:
    """For each prop (n,), a label that those of the `asked` (n,) share that are in one heap, or NO_HEAP."""
    rows, heap = np.flatnonzero(asked), np.full(len(poses), NO_HEAP)
    if len(rows) <= HEAP_COUNT:
        return heap
    bodies = poses[rows]
    lower_halves = np.minimum(bodies.bases, bodies.centres), np.maximum(bodies.bases, bodies.centres)
    prop, other = meeting_boxes(lower_halves, bodies.boxes, MOST_COUNTED)
    heaped = np.bincount(prop[prop != other], minlength=len(rows)) >= HEAP_COUNT
    linked = heaped[prop] & heaped[other]
    heap[rows[heaped]] = components(len(rows), prop[linked], other[linked])[heaped]
    return heap
