"""One number for the ground around each prop, which tells a later action whether that ground has changed.

It sums a sine over the triangles that meet the prop's box, so their order does not matter. It leaves out props that
were ever dropped, and small parts that lie on the prop: contacts tell of those.
"""

import numpy as np

from ..arrays import TINY, Array, Boxes, dot, length
from ..spatial.world import World
from ..tolerances import STEP_SHARE

WAVE = np.array([7.31, 5.17, 9.73])  # No two are in a simple ratio, so that no tidy edit cancels out.
SAME_CHECKSUM = 1e-7  # Adding the same triangles in another order changes a sum by far less.


def ground_checksums(ground: World, regions: Boxes, ids: Array) -> Array:
    """A sum (n,) over the triangles that meet each box in world space.

    A small part that is high up in the box does not count. It is a load, and comes and goes with the prop.
    """
    low, high = (np.ascontiguousarray(side.T) for side in regions)
    size = np.maximum(length(high - low, 0), TINY)
    part_size = length(np.subtract(*ground.parts.boxes))
    part_bottom, step = ground.parts.boxes[0][:, 2], low[2] + STEP_SHARE * (high[2] - low[2])

    def counts(row: Array, part: Array) -> Array:
        return (part_size[part] > size[row]) | (part_bottom[part] <= step[row])

    counted = ground.for_rows(ids).narrowed(counts)
    sums = np.zeros(len(ids))
    for row, triangle in counted.triangles(low, high, np.arange(len(ids))):
        corners = counted.corners(triangle, row)
        start = low.take(row, axis=1)
        meets = ((corners.max(1) >= start) & (corners.min(1) <= high.take(row, axis=1))).all(0)
        phase = dot(corners.sum(1) - 3 * start, WAVE) / size.take(row)
        sums += np.bincount(row, np.sin(phase) * meets, len(ids))
    return sums
