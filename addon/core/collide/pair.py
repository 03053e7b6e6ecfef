"""All that can be said of two meshes in world space. The costly parts are worked out when asked for."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..mesh.mesh import Mesh, sheet_side
from ..query.overlap import Near, near_each_other, pair_margin
from ..spatial.bodies import Bodies
from ..steps import Steps
from .contacts import contacts_of, depths
from .crossing import Crossings, crossings
from .culling import parts_that_may_meet
from .relation import Relation, RelationTest


class MeshPair:
    def __init__(self, a: Mesh, b: Mesh) -> None:
        self.meshes = a, b
        self.bodies = Bodies.standing(a), Bodies.standing(b)
        self.margin = pair_margin(*self.bodies)
        self.relation = Relation.APART
        self.curves: Crossings | None = None

    def measure(self) -> Steps[None]:
        """Find the relation and, if they collide, the crossing points."""
        test = RelationTest(*self.bodies)
        parts = None if test.done[0] else parts_that_may_meet(*self.meshes, float(self.margin[0]))
        yield 0.0
        batches: Iterable[Near] = ()
        if parts:
            a, b = (  # Where little is culled, one tree serves the depths and the test for inside as well.
                whole if 2 * len(part) > len(mesh) else Bodies.standing(part)
                for part, mesh, whole in zip(parts, self.meshes, self.bodies)
            )
            batches = near_each_other(a, b, self.margin)
        curves = yield from crossings(map(test.see, batches), self.margin)
        self.relation = Relation(test.verdict()[0])
        if self.relation in (Relation.CROSSING, Relation.COPLANAR):
            self.curves = curves

    @property
    def points(self) -> Array:
        """(k, 3)"""
        return np.empty((0, 3)) if self.curves is None else self.curves.points.T

    @cached_property
    def sheet_sides(self) -> list[int]:
        return [sheet_side(mesh) for mesh in self.meshes]

    @cached_property
    def contacts(self) -> tuple[Array, Array, Array]:
        """Points (c, 3), normals (c, 3) and depths (c,), deepest first."""
        if self.curves is None or not len(self.points):
            return np.empty((0, 3)), np.empty((0, 3)), np.empty(0)
        found = contacts_of(self.curves, np.array([[side or 1 for side in self.sheet_sides]]))
        a, b = (
            Bodies.standing(mesh.flipped()) if side < 0 else body
            for mesh, body, side in zip(self.meshes, self.bodies, self.sheet_sides)
        )
        depth = depths(a, b, self.curves, found, np.arange(len(found.row)))
        order = np.argsort(-depth, kind="stable")
        if depth.max() > self.margin[0]:  # The rest are places where they only touch.
            order = order[depth[order] > self.margin[0]]
        return found.point[order], found.normal[order], depth[order]
