"""A coarse grid that throws away most of two big meshes before anything is built on them."""

import numpy as np

from ..arrays import TINY, Array, chunks
from ..mesh.mesh import Mesh

WORTH_A_GRID = 3000  # Faces.
CELLS = (24, 144)  # The fewest and most along the grid.


def parts_that_may_meet(a: Mesh, b: Mesh, margin: float) -> tuple[Mesh, Mesh] | None:
    """Two world meshes without the faces that are far from the other; None if all are."""
    low, high = np.maximum(a.bounds[0], b.bounds[0]) - margin, np.minimum(a.bounds[1], b.bounds[1]) + margin
    if (low > high).any():
        return None
    a, b = (Mesh(mesh.points, mesh.faces_in_box(low, high)) for mesh in (a, b))
    if min(len(a), len(b)) > WORTH_A_GRID:
        cell = max(float((high - low).max()), TINY) / int(np.clip((len(a) + len(b)) ** 0.5 / 5, *CELLS))
        shape = ((high - low) / cell).astype(int) + 4  # With a border for all that lies outside.
        blocks_a, blocks_b = (_blocks(mesh, low - 1.5 * cell, cell, shape) for mesh in (a, b))
        a, b = a.subset(_near(blocks_a, blocks_b, shape)), b.subset(_near(blocks_b, blocks_a, shape))
    return (a.without_loose_points(), b.without_loose_points()) if len(a) and len(b) else None


def _blocks(mesh: Mesh, corner: Array, cell: float, shape: Array) -> tuple[Array, Array]:
    """The first cell (3, f) of each face, and the most further cells (3,) that any covers."""
    cells = np.zeros((mesh.points.shape[1], 4), np.uint8)  # Whole rows are gathered in a third of the time.
    for some in chunks(len(cells)):
        for axis in range(3):
            cells[some, axis] = ((mesh.points[axis, some] - corner[axis]) * (1 / cell)).clip(0, shape[axis] - 1)
    first, last = np.empty((2, len(mesh), 4), np.uint8)
    for some in chunks(len(mesh)):
        corners = cells.take(mesh.faces[some].T, axis=0)
        first[some], last[some] = corners.min(0), corners.max(0)
    return first.T[:3].copy(), (last - first).T[:3].copy().max(1).astype(int)


def _near(blocks: tuple[Array, Array], others: tuple[Array, Array], shape: Array) -> Array:
    """Which blocks (f,) may meet any of the others. Each counts as the largest of its kind."""
    (first, span), (other_first, other_span) = blocks, others
    occupied = np.zeros(shape + span, bool)
    strides = np.array(occupied.strides, np.int32)
    occupied.ravel()[(other_first * strides[:, None]).sum(0, np.int32).astype(np.intp)] = True
    for axis, reach in enumerate((span + other_span).tolist()):
        along, done = occupied.swapaxes(0, axis), 0
        while step := min(done + 1, reach - done):
            along[step:] |= along[:-step].copy(order="K")
            done += step
    return occupied.ravel()[span @ strides :].take((first * strides[:, None]).sum(0, np.int32))
