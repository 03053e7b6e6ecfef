"""Whether pairs of bodies collide, and how. Touching is not colliding.

Where no triangles cut through each other, rays from probe points decide whether the bodies share volume.
"""

from enum import IntEnum

import numpy as np

from ..arrays import NO_INDICES, Array, evenly_few, flagged, length, unit
from ..mesh.mesh import area_vectors
from ..mesh.triangles import cut_through, only_graze, piercings
from ..query.overlap import Near, faces_within, near_each_other, pair_margin
from ..query.ray import DIRECTIONS, inside
from ..spatial.bodies import Bodies
from ..spatial.tree import gathered

PROBES = 48  # Points tried on each body of a pair, where no triangles cut through each other.
PROBE_DEPTH = 4  # In margins.
NUDGE_SHARE = 0.02  # A probe at a touching point moves this share of the smaller body into its triangle.


class Relation(IntEnum):
    APART = 0
    TOUCHING = 1
    CROSSING = 2
    COPLANAR = 3  # They share volume, but their surfaces only run along each other.
    INSIDE = 4
    CONTAINS = 5
    DUPLICATE = 6


class RelationTest:
    """Works out the relations of pairs of bodies from their triangles that are near each other."""

    def __init__(self, a: Bodies, b: Bodies) -> None:
        self.a, self.b = a, b
        self.margin, self.size = pair_margin(a, b), np.minimum(a.size, b.size)
        self.found = np.where(_duplicates(a, b, self.margin), Relation.DUPLICATE, Relation.APART)
        self.done = self.found != Relation.APART
        self.reach = np.where(self.done, np.nan, self.margin)  # For the search, which it stops once a pair is known.
        self.probes = [[(NO_INDICES, np.empty((0, 3)), np.empty((0, 3)))] for _ in range(2)]

    def see(self, near: Near) -> Near:
        """Takes in one batch, and hands it on."""
        if self.done.all():
            return near
        margin = self.margin[near.row]
        cut = np.flatnonzero(cut_through(near.own, near.other, margin))
        crossing = near.row[cut[~only_graze(near.own[:, :, cut], near.other[:, :, cut], margin[cut])]]
        self.found[crossing], self.done[crossing], self.reach[crossing] = Relation.CROSSING, True, np.nan
        kept = np.flatnonzero(~self.done[near.row])
        row, triangles = near.row[kept], (near.own[:, :, kept], near.other[:, :, kept])
        for edges_of, pierced in (triangles, triangles[::-1]):
            pair, point = piercings(edges_of, pierced, self.margin[row])
            self.found[row[pair]] = Relation.TOUCHING
            few = evenly_few(row[pair], PROBES)
            pair, point = pair[few], point[:, few]
            for side, corners in zip(self.probes, triangles):
                side.append(_probes(row[pair], corners[:, :, pair], point, NUDGE_SHARE * self.size[row[pair]]))
        return near

    def verdict(self) -> Array:
        """The relation (n,) of each pair, once every batch has been seen."""
        found, done, margin = self.found, self.done, self.margin
        sides = [(self.a, self.b, Relation.INSIDE), (self.b, self.a, Relation.CONTAINS)]
        for (own, other, enclosed), side in zip(sides, self.probes):
            rows = np.flatnonzero(~done)
            if not len(rows):
                break
            touching = [np.concatenate(field) for field in zip(*side)]
            few = evenly_few(touching[0], PROBES)
            few = few[~done[touching[0][few]]]
            row, face = gathered(faces_within(own[rows], other[rows], margin[rows]))
            spaced = evenly_few(row, PROBES)
            corners = own.corners(rows[row[spaced]], face[spaced])
            centres = _probes(rows[row[spaced]], corners, corners.mean(1), np.zeros(len(spaced)))
            row, point, normal = (np.concatenate([field[few], more]) for field, more in zip(touching, centres))
            hit = flagged(row[_in_both(own, other, row, point, normal, margin)], len(found))
            found[hit] = np.where(found[hit] == Relation.TOUCHING, Relation.COPLANAR, enclosed)
            done |= hit
        return found


def relations(a: Bodies, b: Bodies) -> Array:
    """The relation (n,) of each pair."""
    test = RelationTest(a, b)
    for near in near_each_other(a, b, test.reach):
        test.see(near)
    return test.verdict()


def _probes(row: Array, corners: Array, point: Array, nudge: Array) -> tuple[Array, Array, Array]:
    """Points (k, 3) moved from (3, k) towards the middle of triangles (3, 3, k), and the normals there."""
    inward = corners.mean(1) - point
    return row, (point + unit(inward, 0) * np.minimum(nudge, length(inward, 0))).T, unit(area_vectors(corners), 0).T


def _in_both(own: Bodies, other: Bodies, row: Array, point: Array, normal: Array, margin: Array) -> Array:
    """Which points (k, 3) of the own surface are well inside the other body, or have shared volume behind them."""
    depth = PROBE_DEPTH * margin[row, None]
    behind = normal * np.sign(np.linalg.det(own.linear))[row, None] * -depth
    kept = np.flatnonzero(inside(other, row, point + behind))
    solid = inside(other, row[kept], (point - behind)[kept])
    solid[~solid] = inside(own, row[kept[~solid]], (point + behind)[kept[~solid]])
    kept = kept[solid]
    around = (point + behind)[kept, None] + DIRECTIONS * depth[kept, None] / 2
    firm = inside(other, np.repeat(row[kept], len(DIRECTIONS)), around.reshape(-1, 3))
    return flagged(kept[firm.reshape(-1, len(DIRECTIONS)).all(1)], len(row))


def _duplicates(a: Bodies, b: Bodies, margin: Array) -> Array:
    alike = (a.triangle_counts == b.triangle_counts) & (np.abs(np.subtract(a.boxes, b.boxes)).max((0, 2)) <= margin)
    copies = alike & (a.shapes is b.shapes) & (a.shape == b.shape) & (a.travel_to(b) <= margin)
    for row in np.flatnonzero(alike & ~copies).tolist():
        # Equal shadows on skew lines mean equal vertices, in any order and however they are split.
        first, second = (np.sort(DIRECTIONS[::2] @ side[[row]].vertices()[1]) for side in (a, b))
        copies[row] = all(_covers(x, y, margin[row]) and _covers(y, x, margin[row]) for x, y in zip(first, second))
    return copies


def _covers(values: Array, others: Array, margin: float) -> bool:
    """Whether each of the sorted others has one of the sorted values within the margin."""
    return bool((np.searchsorted(values, others - margin) < np.searchsorted(values, others + margin, "right")).all())
