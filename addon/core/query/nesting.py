"""Whether one thing is inside another, where no triangles of the two cut."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, apply, arg_least, flagged, greatest, least, length, spread
from ..mesh.base import DIAGONALS
from ..mesh.mesh import Mesh, per_mesh, pieces
from .ray import Solids, inside

MOST_PIECES = 4  # Of one mesh, that are each looked for inside other things.
MOST_FACES = 24  # Of one mesh, whose middles are looked for under a shell.
INWARD_SHARE = 0.002  # Of the way to its middle: a point that goes so far is off any surface that its mesh touches.


def nested(meshes: Sequence[Mesh], mesh: Array, inner: Solids, outer: Solids, pairs: Array, all_over: Array) -> Array:
    """Which of some pairs (k,) have a piece of the inner solid, whose mesh is given (n,), in the outer one.

    A piece can reach part of the way into an outer one that has holes, so some (n,) are tried `all_over`.
    """
    if not len(pairs):
        return np.zeros(0, bool)
    used, which = np.unique(2 * mesh[pairs] + all_over[pairs], return_inverse=True)
    probes = [(_spread_points if key % 2 else _piece_points)(meshes[key // 2]) for key in used.tolist()]
    counts = np.array([len(each) for each in probes])
    row, probe = spread((np.cumsum(counts) - counts)[which], counts[which])
    pair = pairs[row]
    points = apply(inner.linear[pair], np.concatenate(probes)[probe]) + inner.origin[pair]
    return flagged(row[inside(outer, pair, points)], len(pairs))


@per_mesh
def _piece_points(mesh: Mesh) -> Array:
    """The highest vertex (k, 3) of the largest piece, and of each other piece that is clear of that one's box."""
    _, piece = np.unique(pieces(mesh), return_inverse=True)
    count, (low, high) = piece.max() + 1, mesh.boxes()
    start = np.array([least(piece, side, count) for side in low])
    end = np.array([greatest(piece, side, count) for side in high])
    by_size = np.argsort(-length(end - start, 0), kind="stable")
    main = by_size[:1]
    is_apart = ((start > end[:, main]) | (end < start[:, main])).sum(0) > 0
    chosen = np.append(main, by_size[is_apart[by_size]])[:MOST_PIECES]
    corners = mesh.corners(arg_least(piece, -high[2], count)[chosen])
    return corners[:, corners[2].argmax(0), np.arange(len(chosen))].T


@per_mesh
def _spread_points(mesh: Mesh) -> Array:
    """Points (k, 3) all over a mesh: its outermost vertices, and the middles of some faces."""
    ways = np.concatenate([np.column_stack([DIAGONALS, np.full(4, rise)]) for rise in (-1, 1)])
    outermost = mesh.points[:, (ways @ mesh.points).argmax(1)]
    middles = mesh.corners(np.arange(0, len(mesh), -(-len(mesh) // MOST_FACES))).mean(1)
    points = np.concatenate([outermost, middles], axis=1).T
    return points + INWARD_SHARE * (mesh.bounds.mean(0) - points)
