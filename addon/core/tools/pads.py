"""Level ground for buildings and roads, as a lattice in plan that says how far to pull the terrain to which height."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, arg_least, batches, components, distinct, least, length, spread, unit
from ..spatial.tree import meeting_boxes
from ..tolerances import refuse_above

CELLS_TO_A_BLEND = 16
BORDER_CELLS = 2  # The lattice reaches this far beyond what a pad changes.
MAX_CELLS = 4_000_000
CELLS_AT_ONCE = 1 << 20
SKEW = 0.3819660113  # Of a cell, so that round coordinates never sit on the lattice's lines.
QUAD = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


class Pad(NamedTuple):
    """A strip with square ends, widened all round by a margin. A building's has two stations."""

    stations: Array  # (k, 3) along its middle, at the heights that it is to have
    half_width: float
    margin: float  # The ground is level this far around the strip...
    reach: float  # ...and untouched from this far.

    @property
    def cell(self) -> float:
        return (self.reach - self.margin) / CELLS_TO_A_BLEND

    @property
    def is_road(self) -> bool:
        """A road's width is all margin, which rounds its bends."""
        return self.half_width == 0

    def boxes(self) -> tuple[Array, Array]:
        """Rectangles (k - 1, 2) in plan around what each stretch of it changes."""
        start, end, around = self.stations[:-1, :2], self.stations[1:, :2], self.half_width + self.reach
        return np.minimum(start, end) - around, np.maximum(start, end) + around

    def measure(self, points: Array, stretch: Array) -> tuple[Array, Array]:
        """How far (n,) points (n, 2) are outside these stretches (n,) of the strip, and its heights (n,) there."""
        start, step = self.stations[stretch], np.diff(self.stations, axis=0)[stretch]
        way, arm, span = unit(step[:, :2]), points - start[:, :2], length(step[:, :2])
        along, across = (arm * way).sum(1), np.abs(arm[:, 0] * way[:, 1] - arm[:, 1] * way[:, 0])
        within = np.clip(along, 0, span)
        heights = start[:, 2] + step[:, 2] * within / np.maximum(span, TINY)
        return np.hypot(along - within, np.maximum(across - self.half_width, 0)), heights


def same_pads(pads: Sequence[Pad], owners: Array) -> Array:
    """For each pad (n,), the first that has the same owner (n,) and, but for rounding, the same stations."""
    starts = np.array([pad.stations[0] for pad in pads])
    slack = np.array([pad.cell for pad in pads])[:, None]
    first = np.arange(len(pads))
    for one, other in zip(
        *(side.tolist() for side in meeting_boxes((starts, starts), (starts - slack, starts + slack)))
    ):
        if other < first[one] and owners[one] == owners[other]:
            ours, theirs = pads[one].stations, pads[other].stations
            if ours.shape == theirs.shape and np.abs(ours - theirs).max() <= slack[one, 0]:
                first[one] = other
    return first[first]


def cells_of(pads: Sequence[Pad]) -> list[float]:
    """The size of the lattice for each pad. Those that meet share the finest, which costs the others nothing."""
    if not pads:
        return []
    cells = np.array([pad.cell for pad in pads])
    boxes = [pad.boxes() for pad in pads]
    pad_of = np.repeat(np.arange(len(pads)), [len(low) for low, _ in boxes])
    low, high = (np.pad(np.concatenate(side), [(0, 0), (0, 1)]) for side in zip(*boxes))
    border = (BORDER_CELLS + 1) * cells[pad_of, None]
    first, second = meeting_boxes((low - border, high + border), (low - border, high + border))
    cluster = components(len(pads), pad_of[first], pad_of[second])
    return least(cluster, cells, len(pads))[cluster].tolist()


def lattice(pads: Sequence[Pad], cells: Sequence[float]) -> tuple[Array, Array, Array, Array]:
    """Points (n, 2), the quads (q, 4) between them, and at each point the pull (n,) from 0 to 1 and the height (n,).

    Where pads meet, each counts by its odds, which are infinite on the pad itself. So none disturbs another.
    """
    by_cell: dict[float, list[Pad]] = {}
    for pad, cell in zip(pads, cells):
        by_cell.setdefault(cell, []).append(pad)
    points, quads, pull, height = zip(*(_lattice(own, cell) for cell, own in by_cell.items()))
    starts = np.cumsum([0, *map(len, points)])
    renumbered = np.concatenate([own + start for own, start in zip(quads, starts)])
    return np.concatenate(points), renumbered, np.concatenate(pull), np.concatenate(height)


def _lattice(pads: Sequence[Pad], cell: float) -> tuple[Array, Array, Array, Array]:
    cells, odds, heights = (np.concatenate(field, axis=-1) for field in zip(*(_odds(pad, cell) for pad in pads)))
    first, point = distinct(cells)
    total = np.bincount(point, odds)
    pull, height, cells = total / (1 + total), np.bincount(point, odds * heights) / (total + TINY), cells[:, first]
    stride = np.ptp(cells[1]) + 2
    keys = (cells[0] - cells[0].min()) * stride + cells[1] - cells[1].min()
    wanted = keys[:, None] + QUAD @ (stride, 1)
    quads = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return (cells.T + SKEW) * cell, quads[(keys[quads] == wanted).all(1)], pull, height


def _odds(pad: Pad, cell: float) -> tuple[Array, Array, Array]:
    low, high = (np.floor(side / cell).astype(np.int64) for side in pad.boxes())
    low, shape = low - BORDER_CELLS, high - low + 2 * BORDER_CELLS + 1
    refuse_above(int(shape.prod(1).sum()), 8 * MAX_CELLS, "points to level", "Use a wider blend, or a shorter curve")
    found = []
    for run in batches(shape.prod(1), CELLS_AT_ONCE):
        stretch, place = spread(0 * run, shape[run].prod(1))
        stretch = run[stretch]
        cells = low[stretch].T + np.divmod(place, shape[stretch, 1])
        distance, height = pad.measure((cells.T + SKEW) * cell, stretch)
        near = distance <= pad.reach + BORDER_CELLS * cell
        found.append((cells[:, near], distance[near], height[near]))
    cells, distance, height = (np.concatenate(field, axis=-1) for field in zip(*found))
    first, point = distinct(cells)
    nearest = arg_least(point, distance, len(first))
    # Between its points the lattice is interpolated, so the ease starts a diagonal late and ends one early.
    start, end = pad.margin + cell * 2**0.5, pad.reach - cell * 2**0.5
    share = np.clip((end - distance[nearest]) / (end - start), 0, 1)
    pull = share**2 * (3 - 2 * share)
    return cells[:, first], pull / (1 - pull + np.finfo(float).eps), height[nearest]
