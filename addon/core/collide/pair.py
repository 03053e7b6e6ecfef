"""All that can be said of pairs of bodies. The costly parts are worked out when asked for."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, greatest
from ..mesh.mesh import SHEET_SHARE, Mesh, area_vectors, per_mesh
from ..query.overlap import Near, near_each_other, pair_margin
from ..spatial.bodies import Bodies, Shapes
from ..steps import Steps
from .contacts import CurveContacts, contacts_of, depths
from .crossing import crossings
from .culling import parts_that_may_meet
from .curves import ordered_curves
from .relation import Relation, RelationTest


class DeepContacts(NamedTuple):
    """Pair by pair, and deepest first in each."""

    point: Array  # (c, 3)
    normal: Array  # (c, 3) pushes a out of b
    depth: Array  # (c,)
    row: Array  # (c,) the pair
    curve: Array  # (c,) its number among all crossing curves


class BodyPairs:
    """The pairs (a[i], b[i]), none of them mirrored. Call `measure` first."""

    def __init__(self, a: Bodies, b: Bodies) -> None:
        self.bodies = a, b
        self.margin = pair_margin(a, b)

    def measure(self) -> Steps[None]:
        """Find the relations (n,) and the crossing points."""
        test = RelationTest(*self.bodies)
        reach = test.reach.copy()  # The test ends its own search at the first crossing, and here all are wanted.
        yield 0.0
        self._crossings = yield from crossings(map(test.see, self._near_triangles(reach)), self.margin)
        self.relations = test.verdict()
        self._crosses = np.isin(self.relations, (Relation.CROSSING, Relation.COPLANAR))

    def _near_triangles(self, reach: Array) -> Iterable[Near]:
        return near_each_other(*self.bodies, reach)

    def points(self, row: int) -> Array:
        """The crossing points (k, 3) of one pair. Surfaces that only touch have none."""
        if not self._crosses[row]:
            return np.empty((0, 3))
        return self._crossings.points.T[_run_of(row, self._crossings.row)]

    def segments(self, row: int) -> Array:
        """The ends (s, 2, 3) of the pieces of one pair's crossing curves, in no order."""
        if not self._crosses[row]:
            return np.empty((0, 2, 3))
        rows, ends = self._segments_by_row
        return self._crossings.points.T[ends[_run_of(row, rows)]]

    def contact_rows(self, row: int) -> slice:
        """Where one pair's contacts are in `contacts`."""
        return _run_of(row, self.contacts.row)

    def curve(self, number: int) -> Array:
        """The points (k, 3) of one crossing curve, in order."""
        return self._crossings.points.T[self._curves[number]]

    @cached_property
    def sheet_sides(self) -> Array:
        """(2, n): 1 for a sheet that faces up, as terrain does; -1 for one with flipped normals; else 0."""
        return np.array([_sheet_sides(side) for side in self.bodies])

    @cached_property
    def contacts(self) -> DeepContacts:
        found = self._all_contacts
        curve = np.flatnonzero(self._crosses[found.row])
        row = found.row[curve]
        depth = np.empty(0)
        if len(curve):
            a, b = map(_facing_up, self.bodies, self.sheet_sides)
            depth = depths(a, b, self._crossings, found, curve)

        # Where a pair has a deep contact, its shallow ones are places where it only touches.
        is_deep = depth > self.margin[row]
        has_deep = greatest(row, depth, len(self.margin)) > self.margin
        order = np.lexsort((-depth, row))
        order = order[(is_deep | ~has_deep[row])[order]]
        kept = curve[order]
        return DeepContacts(found.point[kept], found.normal[kept], depth[order], row[order], kept)

    @cached_property
    def _all_contacts(self) -> CurveContacts:
        """One for each crossing curve, also where surfaces only touch."""
        return contacts_of(self._crossings, np.where(self.sheet_sides.T < 0, -1, 1))

    @cached_property
    def _curves(self) -> list[Array]:
        return ordered_curves(self._all_contacts.label, self._crossings.start, self._crossings.end)

    @cached_property
    def _segments_by_row(self) -> tuple[Array, Array]:
        """Each segment's pair (s,), sorted, and its two points (s, 2)."""
        ends = np.column_stack([self._crossings.start, self._crossings.end])
        rows = self._crossings.row[self._crossings.start]
        order = np.argsort(rows, kind="stable")
        return rows[order], ends[order]


class MeshPair(BodyPairs):
    """Two meshes in world space that are compared once, so it pays to cull them before any tree is built."""

    def __init__(self, a: Mesh, b: Mesh) -> None:
        super().__init__(Bodies.standing(a), Bodies.standing(b))
        self.meshes = a, b

    @property
    def relation(self) -> Relation:
        return Relation(self.relations[0])

    def _near_triangles(self, reach: Array) -> Iterable[Near]:
        if np.isnan(reach[0]):  # They are duplicates.
            return ()
        parts = parts_that_may_meet(*self.meshes, float(self.margin[0]))
        if parts is None:
            return ()
        a, b = (  # Where little is culled, one tree serves the depths and the test for inside as well.
            whole if 2 * len(part) > len(mesh) else Bodies.standing(part)
            for part, mesh, whole in zip(parts, self.meshes, self.bodies)
        )
        return near_each_other(a, b, reach)


def _run_of(value: int, values: Array) -> slice:
    """Where a value is in a sorted array."""
    return slice(np.searchsorted(values, value), np.searchsorted(values, value, "right"))


@per_mesh
def _area_vectors(mesh: Mesh) -> Array:
    return area_vectors(mesh.corners())


_flipped = per_mesh(Mesh.flipped)


def _sheet_sides(bodies: Bodies) -> Array:
    """(n,). A body that is in many pairs, as the terrain is, is measured once."""
    _, once, copy = np.unique(bodies.ids, return_index=True, return_inverse=True)
    sides = np.zeros(len(once), int)
    for index, body in enumerate(once.tolist()):
        local = _area_vectors(bodies.shapes.meshes[bodies.shape[body]])
        upward = np.einsum("i,if->f", bodies.inverse[body, :, 2], local)
        if abs(upward.sum()) > SHEET_SHARE * np.abs(upward).sum():
            sides[index] = np.sign(upward.sum())
    return sides[copy]


def _facing_up(bodies: Bodies, sheet_sides: Array) -> Bodies:
    """The bodies with flipped sheets turned right side up, so that their inside is below them."""
    if (sheet_sides >= 0).all():
        return bodies
    variants, shape = np.unique(2 * bodies.shape + (sheet_sides < 0), return_inverse=True)
    meshes = []
    for variant in variants.tolist():
        number, is_flipped = divmod(variant, 2)
        mesh = bodies.shapes.meshes[number]
        meshes.append(_flipped(mesh) if is_flipped else mesh)
    return Bodies(Shapes(meshes), shape, bodies.linear, bodies.origin, bodies.ids)
