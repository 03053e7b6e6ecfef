"""One number for the ground around each prop, which tells a later action whether that ground has changed."""

import numpy as np

from ..arrays import TINY, Array, Boxes, dot, length
from ..spatial.world import World

WAVE = np.array([7.31, 5.17, 9.73])  # No two are in a simple ratio, so that no tidy edit cancels out.
SAME_CHECKSUM = 1e-7  # Adding the same triangles in another order changes a sum by far less.


def ground_checksums(ground: World, regions: Boxes, ids: Array) -> Array:
    """A sum (n,) over the triangles that meet each box in world space.

    Only parts larger than the box count. The smaller ones come and go with the props, and contacts tell of those.
    """
    low, high = (np.ascontiguousarray(side.T) for side in regions)
    size = np.maximum(length(high - low, 0), TINY)
    part_size = length(np.subtract(*ground.parts.boxes))
    larger = ground.for_rows(ids).narrowed(lambda row, part: part_size[part] > size[row])
    sums = np.zeros(len(ids))
    for row, triangle in larger.triangles(low, high, np.arange(len(ids))):
        corners = larger.corners(triangle, row)
        start = low.take(row, axis=1)
        meets = ((corners.max(1) >= start) & (corners.min(1) <= high.take(row, axis=1))).all(0)
        phase = dot(corners.sum(1) - 3 * start, WAVE) / size.take(row)
        sums += np.bincount(row, np.sin(phase) * meets, len(ids))
    return sums
