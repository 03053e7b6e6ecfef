"""Where two objects collide."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array, length, unit
from ..geometry.collision import Encounter
from ..geometry.contacts import bounce, spin
from ..geometry.mesh import centre_of_mass
from ..geometry.relation import Relation
from ..geometry.steps import Steps, finish
from ..geometry.tolerances import GroundSnapError
from ..scene.family import Family, as_objects, require_object_mode
from ..scene.survey import DISABLED, NOT_FINITE, Survey
from .report import counted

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

    def __init__(self, encounter: Encounter, names: tuple[str, str], direction: Array) -> None:
        self._encounter, self._names, self._direction = encounter, names, direction
        self.points: Array = np.ascontiguousarray(encounter.points)
        self.average: Array | None = self.points.mean(0) if len(self.points) else None
        self.size: float = min(mesh.size for mesh in encounter.meshes)  # The smaller object's diagonal.
        self.kind: str = encounter.relation.name
        self.colliding: bool = encounter.relation > Relation.TOUCHING

    @cached_property
    def contacts(self) -> list[Contact]:
        """Deepest first."""
        point, normal, depth = self._encounter.contacts
        if not len(depth):
            return []
        axes = spin(centre_of_mass(self._encounter.meshes[0]), point, normal, float(self._encounter.margin[0]))
        return list(map(Contact, point, normal, depth.tolist(), bounce(self._direction, normal), axes))

    def __str__(self) -> str:
        phrase = PHRASES[self._encounter.relation].format(a=self._names[0], b=self._names[1])
        return phrase + (f" at {counted(len(self.points), 'point')}" if len(self.points) else "")


def collide(a: Object, b: Object, direction: Sequence[float] = DOWN) -> Collision:
    """Compare two objects, each with its children. `direction` is the way that `a` comes in."""
    return finish(colliding(a, b, direction))


def colliding(a: Object, b: Object, direction: Sequence[float] = DOWN) -> Steps[Collision]:
    if (
        np.shape(direction) != (3,)
        or not all(isinstance(each, Real) for each in direction)
        or not 0 < length(np.array(direction, float)) < np.inf
    ):
        raise GroundSnapError(f"The incoming direction must be three numbers, not all zero, but is {direction!r}")
    encounter = encounter_of(a, b)
    yield from encounter.measure()
    return Collision(encounter, (a.name, b.name), unit(np.array(direction, float)))


def encounter_of(a: Object, b: Object) -> Encounter:
    require_object_mode()
    pair, family = as_objects([a, b]), Family()
    if a == b:
        raise GroundSnapError(f"'{a.name}' cannot collide with itself")
    survey = Survey(family, set(family.with_descendants(pair)), pair)
    holder, meshes = survey.holders(family, pair), []
    for index, obj in enumerate(pair):
        parts = np.flatnonzero(holder == index)
        if not len(parts):
            raise GroundSnapError(f"'{obj.name}' {'has no faces' if survey.is_evaluated(obj) else DISABLED}")
        if len(broken := parts[survey.broken[parts]]):
            raise GroundSnapError(f"'{survey.owners[broken[0]].name}' {NOT_FINITE}")
        if (np.linalg.matrix_rank(survey.matrices[parts, :3, :3]) < 2).all():
            raise GroundSnapError(f"'{obj.name}' has zero scale")
        meshes.append(survey.terrain(parts).flattened()[0].exact())
    return Encounter(*meshes)
