"""What can be told of a level from the boxes of its things: which are neighbours, and which are terrain."""

import numpy as np

from . import tree
from .arrays import Array, components, least
from .ordering import space_order

MAX_NEIGHBOURS = 64  # The search for one box's neighbours stops here, which keeps a heap near linear.
FLAT_SHARE = 0.5  # Terrain is no higher than this share of its width.
SEAM_SHARE = 0.02  # Tiles meet to within this share of their width...
TILE_OVERLAP_SHARE = 0.25  # ...overlap by no more than this share of their area...
TILE_AREA_RATIO = 4  # ...and differ in area by no more than this.
LARGEST_SHARE = 0.5  # Whatever covers this share of the largest area is as much ground as that is.
DWARFING_RATIO = 25  # Terrain covers this many times a typical prop's area.
SPAN_SHARE = 0.25  # Lesser terrain, such as a road, covers this share of the area that the props span.

Boxes = tuple[Array, Array]  # Low and high corners, (n, 3) each.


def meeting_boxes(queries: Boxes, boxes: Boxes) -> tree.Pairs:
    """(query, box) for boxes that meet."""
    low, high = (side.T.copy() for side in boxes)
    if not low.size:
        return tree.gathered(iter(()))
    index = tree.build(low, high, space_order(low + high))
    in_box, met = index.box_test(*(side.T.copy() for side in queries)), np.zeros(len(queries[0]), int)
    found = []
    for query, box in index.search(lambda query, node: in_box(query, node) & (met[query] <= MAX_NEIGHBOURS), len(met)):
        np.add.at(met, query, 1)
        found.append((query, box))
    return tree.gathered(iter(found))


def likely_terrain(boxes: Boxes, asked: Array, wide: float) -> tuple[Array, Array]:
    """Which things (n,) look like terrain, and which dwarf a typical one of those `asked` about (n,).

    Tiles count together. Only the largest surface may be narrower than `wide`.
    """
    low, high = boxes
    extent = high - low
    width, own_area = extent[:, :2].max(1), extent[:, :2].prod(1)
    flat = (extent[:, 2] <= FLAT_SHARE * width) & (own_area > 0)
    group = _tilings(boxes, np.flatnonzero(flat))
    area = np.bincount(group, own_area, len(group))[group]
    typical = np.sort(area[np.unique(group[asked & (own_area > 0)])])
    if not len(typical):
        return np.zeros((2, len(group)), bool)  # type: ignore[return-value]
    huge, ground = area >= DWARFING_RATIO * typical[(len(typical) - 1) // 2], area >= LARGEST_SHARE * area.max()
    sides = [-least(group, -high[:, axis], len(group)) - least(group, low[:, axis], len(group)) for axis in (0, 1)]
    is_wide = np.maximum(*sides)[group] >= wide
    ground &= huge | flat | is_wide  # The largest of a few crates is still a crate.
    if (small := ~huge & ~ground).any():
        span = (high[small].max(0) - low[small].min(0))[:2].prod()
        ground |= huge & flat & (area >= SPAN_SHARE * span) & is_wide
    return ground, huge


def _tilings(boxes: Boxes, rows: Array) -> Array:
    """A label (n,) for each box, shared by those of the rows that lie edge to edge and are about equal."""
    low, high = (side[rows] for side in boxes)
    area, seam = (high - low)[:, :2].prod(1), SEAM_SHARE * (high - low)[:, :2].max(1, keepdims=True)
    a, b = meeting_boxes((low - seam, high + seam), (low, high))
    shared = np.maximum(np.minimum(high[a], high[b]) - np.maximum(low[a], low[b]), 0)[:, :2].prod(1)
    tiled = (area[a] <= area[b]) & (area[b] <= TILE_AREA_RATIO * area[a]) & (shared <= TILE_OVERLAP_SHARE * area[a])
    return components(len(boxes[0]), rows[a[tiled]], rows[b[tiled]])
