"""The shortest straight move found that takes one body out of another."""

import numpy as np

from .arrays import Array, distinct, length, snapped, unit
from .mesh import area_vectors
from .nearby import faces_within, pair_margin
from .relation import PROBE_DEPTH, Relation, relations
from .shapes import Bodies
from .steps import Steps
from .tree import gathered

FACE_DIRECTIONS = 4  # The largest faces of each body near the other, whose normals are tried.
SAME_DIRECTION = 1e-3
SCAN = (1 / 256, 1 / 64, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4)  # Shares of a move that surely clears.
CLEARANCE = 2 * PROBE_DEPTH  # In margins; leaves a true gap where the test would let a hair's overlap pass.
MAX_HALVINGS = 40


def way_apart(a: Bodies, b: Bodies, hints: Array, b_is_ground: bool) -> Steps[Array | None]:
    """The move (3,) of a single body `a`, checked to end clear of `b`. `hints` (k, 3) are directions to try.

    Where `b` is a sheet of ground, coming out underneath it is no way out.
    """
    margin = float(pair_margin(a, b)[0])
    ways = _directions(a, b, hints)
    if b_is_ground:
        ways = ways[ways[:, 2] > SAME_DIRECTION]
    own, other = a.vertices()[1], b.vertices()[1]
    clear = np.array([(way @ other).max() - (way @ own).min() for way in ways]) + margin
    ways, clear = ways[clear > 0], clear[clear > 0]
    if not len(ways):
        return None
    stuck, longest = np.zeros(len(ways)), clear.min()

    def collides(moves: Array) -> Array:
        same = np.zeros(len(moves), int)
        return relations(a[same].posed(a.linear[same], a.origin + moves), b[same]) > Relation.TOUCHING

    for step in range(len(SCAN) + MAX_HALVINGS):
        best = clear.min()
        rows = np.flatnonzero(stuck < best - margin)
        if not len(rows):
            break
        # From near to far first, so that a pocket close by is found before the far side.
        scanning = step < len(SCAN) and SCAN[step] * longest < best
        trial = np.full(len(rows), SCAN[step] * longest) if scanning else (stuck[rows] + best) / 2
        hit = collides(ways[rows] * trial[:, None])
        stuck[rows[hit]], clear[rows[~hit]] = trial[hit], trial[~hit]
        yield step / (len(SCAN) + MAX_HALVINGS / 2 + step)
    for row in np.argsort(clear, kind="stable"):
        for spare in (CLEARANCE * margin, 0):
            move = ways[row] * (clear[row] + spare)
            if not collides(move[None])[0]:
                return move
    return None


def _directions(a: Bodies, b: Bodies, hints: Array) -> Array:
    found = [np.eye(3)[::-1], hints]
    for own, other in [(b, a), (a, b)]:
        row, face = gathered(faces_within(own, other, pair_margin(a, b)))
        if not len(face):  # The other is deep inside.
            face = np.arange(own.triangle_counts[0]) + own.shapes.face_starts[own.shape[0]]
            row = np.zeros(len(face), int)
        normals = area_vectors(own.corners(row, face))
        first, label = distinct(snapped(unit(normals, 0), SAME_DIRECTION))
        largest = np.argsort(-np.bincount(label, length(normals, 0)), kind="stable")[:FACE_DIRECTIONS]
        found.append(normals.T[first[largest]])
    ways = unit(np.concatenate([*found, *(-ways for ways in found)]))
    ways = ways[ways.any(1)]
    return ways[np.sort(distinct(snapped(ways.T, SAME_DIRECTION))[0])]
