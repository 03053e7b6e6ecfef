"""What can be told of a level from the boxes of its things: which of them are terrain."""

import numpy as np

from ..arrays import Array, Boxes, components, flagged, least
from ..collide.penetration import MAX_NEIGHBOURS
from ..spatial.ordering import FLAT_SHARE
from ..spatial.tree import meeting_boxes

SEAM_SHARE = 0.02  # Tiles meet to within this share of their width...
TILE_OVERLAP_SHARE = 0.25  # ...overlap by no more than this share of their area...
TILE_AREA_RATIO = 4  # ...and differ in area by no more than this.
LARGEST_SHARE = 0.5  # Whatever covers this share of the largest area is as much ground as that is.
DWARFING_RATIO = 25  # Terrain covers this many times a typical prop's area.
SHEET_HEIGHT_SHARE = 0.1  # A road or a lake is lower than this share of its width.


def likely_terrain(boxes: Boxes, asked: Array, wide: float) -> tuple[Array, Array]:
    """Which things (n,) look like terrain beside those `asked` about (n,), and the area (n,) of each in plan.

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
        return np.zeros(len(group), bool), area
    huge, ground = area >= DWARFING_RATIO * typical[(len(typical) - 1) // 2], area >= LARGEST_SHARE * area.max()
    sides = [-least(group, -high[:, axis], len(group)) - least(group, low[:, axis], len(group)) for axis in (0, 1)]
    is_wide = np.maximum(*sides)[group] >= wide
    ground &= huge | flat | is_wide  # The largest of a few crates is still a crate.
    # Less than the largest is ground if it is a sheet, or if it bears things and is joined to the rest.
    main = ground & (
        (area == area.max()) | (extent[:, 2] <= SHEET_HEIGHT_SHARE * width) | (np.bincount(group)[group] > 1)
    )
    rows = np.flatnonzero((ground | (huge & flat & is_wide)) & ~main)
    seam = SEAM_SHARE * width[rows, None]
    own, other = meeting_boxes((low[rows] - seam, high[rows] + seam), boxes)
    own, middle = rows[own], (low + high)[other, :2] / 2
    borne = (
        (own_area[other] < own_area[own])
        & (low[other, 2] > low[own, 2])
        & ((middle > low[own, :2]) & (middle < high[own, :2])).all(1)
    )
    sheet = flagged(rows, len(low)) & (extent[:, 2] <= SHEET_HEIGHT_SHARE * width)
    joined_on = flagged(own[(main | sheet)[other] & (own != other)], len(low))
    return main | sheet | (flagged(own[borne], len(low)) & joined_on), area


def _tilings(boxes: Boxes, rows: Array) -> Array:
    """A label (n,) for each box, shared by those of the rows that lie edge to edge and are about equal."""
    low, high = (side[rows] for side in boxes)
    area, seam = (high - low)[:, :2].prod(1), SEAM_SHARE * (high - low)[:, :2].max(1, keepdims=True)
    a, b = meeting_boxes((low - seam, high + seam), (low, high), MAX_NEIGHBOURS)
    shared = np.maximum(np.minimum(high[a], high[b]) - np.maximum(low[a], low[b]), 0)[:, :2].prod(1)
    tiled = (area[a] <= area[b]) & (area[b] <= TILE_AREA_RATIO * area[a]) & (shared <= TILE_OVERLAP_SHARE * area[a])
    return components(len(boxes[0]), rows[a[tiled]], rows[b[tiled]])
