"""Where two objects collide."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object

from ..blender.family import Family, as_objects, require_object_mode
from ..blender.report import counted
from ..blender.snapshot import DISABLED, NOT_FINITE, Snapshot
from ..core.arrays import Array, unit
from ..core.collide.contacts import bounce, spin
from ..core.collide.pair import MeshPair
from ..core.collide.relation import Relation
from ..core.mesh.mesh import Mesh, centre_of_mass
from ..core.place.options import direction_from
from ..core.steps import Steps, finish
from ..core.tolerances import GroundSnapError

DOWN = (0.0, 0.0, -1.0)
PHRASES = {
    Relation.APART: "'{a}' and '{b}' do not collide",
    Relation.TOUCHING: "'{a}' and '{b}' touch, but do not collide",
    Relation.CROSSING: "'{a}' and '{b}' cross",
    Relation.COPLANAR: "'{a}' and '{b}' share volume, with coplanar faces",
    Relation.INSIDE: "'{a}' is inside '{b}'",
    Relation.CONTAINS: "'{b}' is inside '{a}'",
    Relation.DUPLICATE: "'{a}' and '{b}' are exact duplicates",
}


@dataclass(frozen=True)
class Contact:
    point: Array  # (3,) the mean of its crossing points
    normal: Array  # (3,) pushes a out of b
    depth: float
    bounce: Array  # (3,) the incoming direction, mirrored in the contact plane
    spin: Array  # (3,) the axis about a's centre of mass; zero for a push through it


class Collision:
    """The result of `collide`. It holds no reference to the scene."""

    def __init__(self, pair: MeshPair, names: tuple[str, str], direction: Array) -> None:
        self._pair, self._names, self._direction = pair, names, direction
        self.points: Array = np.ascontiguousarray(pair.points)
        self.average: Array | None = self.points.mean(0) if len(self.points) else None
        self.size: float = min(mesh.size for mesh in pair.meshes)  # The smaller object's diagonal.
        self.kind: str = pair.relation.name
        self.colliding: bool = pair.relation > Relation.TOUCHING

    @cached_property
    def contacts(self) -> list[Contact]:
        """Deepest first."""
        point, normal, depth = self._pair.contacts
        if not len(depth):
            return []
        axes = spin(centre_of_mass(self._pair.meshes[0]), point, normal, float(self._pair.margin[0]))
        return list(map(Contact, point, normal, depth.tolist(), bounce(self._direction, normal), axes))

    def __str__(self) -> str:
        phrase = PHRASES[self._pair.relation].format(a=self._names[0], b=self._names[1])
        return phrase + (f" at {counted(len(self.points), 'point')}" if len(self.points) else "")


def collide(a: Object, b: Object, direction: Sequence[float] = DOWN) -> Collision:
    """Compare two objects, each with its children. `direction` is the way that `a` comes in."""
    return finish(colliding(a, b, direction))


def colliding(a: Object, b: Object, direction: Sequence[float] = DOWN) -> Steps[Collision]:
    incoming = unit(direction_from("The incoming direction", direction))
    pair = MeshPair(*world_meshes(a, [b]))
    yield from pair.measure()
    return Collision(pair, (a.name, b.name), incoming)


def world_meshes(a: Object, others: list[Object]) -> list[Mesh]:
    require_object_mode()
    both, family = as_objects([a, *others]), Family()
    if a in others:
        raise GroundSnapError(f"'{a.name}' cannot collide with itself")
    snapshot = Snapshot(family, set(family.with_descendants(both)), both)
    holder, meshes = snapshot.holders(family, both), []
    for index, obj in enumerate(both):
        parts = np.flatnonzero(holder == index)
        if not len(parts):
            raise GroundSnapError(f"'{obj.name}' {'has no faces' if snapshot.is_evaluated(obj) else DISABLED}")
        if len(broken := parts[snapshot.broken[parts]]):
            raise GroundSnapError(f"'{snapshot.owners[broken[0]].name}' {NOT_FINITE}")
        if (np.linalg.matrix_rank(snapshot.matrices[parts, :3, :3]) < 2).all():
            raise GroundSnapError(f"'{obj.name}' has zero scale")
        meshes.append(snapshot.parts(parts).flattened()[0].exact())
    return meshes
