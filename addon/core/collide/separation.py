"""The shortest straight moves found that take bodies out of others."""

import numpy as np

from ..arrays import Array, apply, arg_least, distinct, least, length, snapped, unit
from ..mesh.mesh import area_vectors
from ..query.overlap import faces_within, pair_margin
from ..spatial.bodies import Bodies
from ..spatial.tree import gathered
from ..steps import Steps
from .relation import PROBE_DEPTH, Relation, relations

FACE_DIRECTIONS = 4  # The largest faces of each body near the other, whose normals are tried.
SAME_DIRECTION = 1e-3
SCAN = (1 / 256, 1 / 64, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4)  # Shares of a move that surely clears.
CLEARANCE = 2 * PROBE_DEPTH  # In margins; leaves a true gap where the test would let a hair's overlap pass.
MAX_HALVINGS = 40


def ways_apart(a: Bodies, b: Bodies, ways: Array, precision: Array) -> Steps[Array]:
    """Moves (n, 3) of each `a` along one of its directions (n, d, 3), checked to end clear of its `b`.

    Zero directions are passed over. A move is within `precision` (n,) of the shortest, or NaN if none clears.
    """
    count = len(a)
    pair, slot = np.nonzero(ways.any(2))
    ways = unit(ways[pair, slot])

    def collides(rows: Array, distance: Array) -> Array:
        moved = a[pair[rows]]
        moved = moved.posed(moved.linear, moved.origin + ways[rows] * distance[:, None])
        return relations(moved, b[pair[rows]]) > Relation.TOUCHING

    clear = np.maximum(_reach(b[pair], ways) + _reach(a[pair], -ways), 0) + precision[pair]
    stuck, longest = np.zeros(len(ways)), least(pair, clear, count)[pair]
    for step in range(len(SCAN) + MAX_HALVINGS):
        best = least(pair, clear, count)[pair]
        rows = np.flatnonzero(stuck < best - precision[pair])
        if not len(rows):
            break
        # From near to far first, so that a pocket close by is found before the far side.
        scan = longest[rows] * (SCAN[step] if step < len(SCAN) else np.inf)
        trial = np.where((scan < best[rows]) & (scan > stuck[rows]), scan, (stuck[rows] + best[rows]) / 2)
        hit = collides(rows, trial)
        stuck[rows[hit]], clear[rows[~hit]] = trial[hit], trial[~hit]
        yield step / (step + len(SCAN))
    moves = np.full((count, 3), np.nan)
    rows = arg_least(pair, clear, count)
    rows = rows[rows >= 0]
    spare = (CLEARANCE * pair_margin(a, b) + precision)[pair[rows]]
    for distance in (clear[rows], clear[rows] + spare):
        free = ~collides(rows, distance)
        moves[pair[rows[free]]] = (ways[rows] * distance[:, None])[free]
    return moves


def _reach(bodies: Bodies, ways: Array) -> Array:
    """How far (n,) the bodies' boxes go along directions (n, 3)."""
    local = apply(bodies.linear.transpose(0, 2, 1), ways)
    return (bodies.bounds * local[:, None]).max(1).sum(1) + (bodies.origin * ways).sum(1)


def likely_ways(a: Bodies, b: Bodies, hints: Array, allowed: Array) -> Array:
    """Directions (d, 3) for a single pair: hints (k, 3), world axes and the normals of big faces nearby.

    `allowed` (3, 3) projects onto the directions in which `a` may move.
    """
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
    ways = unit(np.concatenate([*found, *(-ways for ways in found)])) @ allowed
    ways = unit(ways[length(ways) > SAME_DIRECTION])
    return ways[np.sort(distinct(snapped(ways.T, SAME_DIRECTION))[0])]
