"""A few convex prisms that hold a whole mesh: one for a crate or a barrel, and five for a table.

The mesh is cut into level slabs, and each slab into quarters. A slab stays in quarters where that leaves much air
out, as between legs. Pieces that lie on each other then merge where that takes little air in.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, members
from .mesh import Mesh, per_mesh

SLAB_HALVINGS = 3
WHOLE_SHARE = 0.75  # A slab stays whole if its quarters fill this share of its box.
MERGED_RATIO = 1.15  # Pieces merge if the result has at most this many times their volume.
THINNEST_SHARE = 0.02  # Of the mesh's box: a sheet counts as this thick when volumes are compared.

# In a mesh's box, scaled to a unit cube: the outward normals of a prism's eight sides, then of its top and bottom.
_ANGLES = np.arange(8) * np.pi / 4
SIDES = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(8)]).round(15)
NORMALS = np.vstack([SIDES, (0, 0, 1), (0, 0, -1)])
TOP, BOTTOM = 8, 9
WHOLE = -1  # In place of the number of a quarter.


class Prisms(NamedTuple):
    corners: Array  # (p, 16, 3) in the mesh's space
    axes: Array  # (5, 3) the normals of their faces, which they all share. They are not of unit length.


@per_mesh
def prisms_of(mesh: Mesh) -> Prisms:
    middle, extent = mesh.bounds.mean(0), mesh.bounds[1] - mesh.bounds[0]
    scale = np.where(extent > THINNEST_SHARE**3 * mesh.size, extent, mesh.size + TINY)
    in_unit_cube = (mesh.corners() - middle[:, None, None]) / scale[:, None, None]
    reaches = _merged(_slabs(in_unit_cube))
    return Prisms(_corners(np.array(reaches)) * scale + middle, NORMALS[[0, 1, 2, 3, TOP]] / scale)


def _slabs(corners: Array) -> list[dict[int, Array]]:
    """For each slab from the bottom up, its pieces by quarter, or itself as the WHOLE.

    A piece is how far it reaches (10,) along each of the NORMALS.
    """
    count = 2**SLAB_HALVINGS
    for halving in range(SLAB_HALVINGS):
        layers = 2**halving
        middles = (np.floor((corners[2].mean(0) + 0.5) * layers).clip(0, layers - 1) + 0.5) / layers - 0.5
        corners = _split(corners, corners[2] - middles)
    for axis in (0, 1):
        corners = _split(corners, corners[axis])

    x, y, z = corners.mean(1)
    cells = 4 * np.floor((z + 0.5) * count).clip(0, count - 1).astype(int) + 2 * (y > 0) + (x > 0)
    slabs: dict[int, dict[int, Array]] = {}
    for cell, faces in members(cells):
        slabs.setdefault(cell // 4, {})[cell % 4] = (NORMALS @ corners[:, :, faces].reshape(3, -1)).max(1)
    return [_whole_or_quarters(quarters) for quarters in slabs.values()]


def _split(corners: Array, heights: Array) -> Array:
    """Triangles (3, 3, n), with each cut into three where its corners' heights (3, n) over a plane change sign."""
    crossing = (heights.min(0) < 0) & (heights.max(0) > 0)
    heights = heights[:, crossing]
    above = heights > 0
    lone = np.where(above.sum(0) == 1, above.argmax(0), above.argmin(0))
    order, face = (lone + np.arange(3)[:, None]) % 3, np.arange(len(lone))
    tip, left, right = corners[:, :, crossing][:, order, face].transpose(1, 0, 2)
    of_tip, of_left, of_right = heights[order, face]
    on_left = tip + (left - tip) * (of_tip / (of_tip - of_left))
    on_right = tip + (right - tip) * (of_tip / (of_tip - of_right))
    pieces = [(tip, on_left, on_right), (on_left, left, right), (on_left, right, on_right)]
    return np.concatenate([corners[:, :, ~crossing], *(np.stack(piece, axis=1) for piece in pieces)], axis=2)


def _whole_or_quarters(quarters: dict[int, Array]) -> dict[int, Array]:
    whole = np.max(list(quarters.values()), axis=0)
    if sum(map(_area, quarters.values())) >= WHOLE_SHARE * _area(whole):
        return {WHOLE: whole}
    # A solid has no faces inside it, so a quarter keeps the corner that points to the middle.
    for quarter, reach in quarters.items():
        inward = (1, 3, 7, 5)[quarter]
        reach[inward] = (reach[inward - 1] + reach[(inward + 1) % 8]) / np.sqrt(2)
    return quarters


def _merged(slabs: list[dict[int, Array]]) -> list[Array]:
    """The pieces of all the slabs, of which each has joined the one under it if they are much alike."""
    pieces: list[Array] = []
    volumes: list[float] = []  # Of what each was merged from.
    under: dict[int, int] = {}
    for slab in slabs:
        here = {}
        for quarter, reach in slab.items():
            piece = under.get(quarter)
            if piece is not None:
                both, volume = np.maximum(pieces[piece], reach), volumes[piece] + _volume(reach)
                if _volume(both) <= MERGED_RATIO * volume:
                    pieces[piece], volumes[piece], here[quarter] = both, volume, piece
                    continue
            here[quarter] = len(pieces)
            pieces.append(reach)
            volumes.append(_volume(reach))
        under = here
    return pieces


def _area(reach: Array) -> float:
    """Of a piece's box in plan."""
    return max(reach[0] + reach[4], THINNEST_SHARE) * max(reach[2] + reach[6], THINNEST_SHARE)


def _volume(reach: Array) -> float:
    return _area(reach) * max(reach[TOP] + reach[BOTTOM], THINNEST_SHARE)


def _corners(reaches: Array) -> Array:
    """The corners (p, 16, 3) of pieces (p, 10), which are where each side meets the next."""
    sides = reaches[:, :8, None]
    along = np.roll(SIDES, -2, axis=0)  # Each side's own direction.
    ring = sides * SIDES + (np.sqrt(2) * np.roll(sides, -1, axis=1) - sides) * along
    return np.concatenate([ring + reaches[:, end, None, None] * NORMALS[end] for end in (TOP, BOTTOM)], axis=1)
