"""Where two objects collide."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object

from ..blender.report import counted
from ..blender.scene.family import Family, as_objects, require_object_mode
from ..blender.scene.snapshot import DISABLED, NOT_FINITE, Snapshot
from ..blender.units import distance_text
from ..core.arrays import Array, flagged, length, unit
from ..core.collide.contacts import bounce, spin
from ..core.collide.pair import BodyPairs, MeshPair
from ..core.collide.relation import Relation
from ..core.mesh.mesh import Mesh, centre_of_mass
from ..core.place.options import direction_from
from ..core.steps import Steps, finish
from ..core.tolerances import GroundSnapError

DOWN = (0.0, 0.0, -1.0)
NO_FACES = "has no faces"
PLACE_SHARE = 0.5  # Of the smaller object: a view of a collision shows at least this much.
PHRASES = {
    Relation.APART: "'{a}' and '{b}' do not collide",
    Relation.TOUCHING: "'{a}' and '{b}' touch, but do not collide",
    Relation.CROSSING: "'{a}' and '{b}' cross",
    Relation.COPLANAR: "'{a}' and '{b}' share volume, with coplanar faces",
    Relation.INSIDE: "'{a}' is inside '{b}'",
    Relation.CONTAINS: "'{b}' is inside '{a}'",
    Relation.DUPLICATE: "'{a}' and '{b}' are exact duplicates",
}
GISTS = {Relation.INSIDE: "inside", Relation.CONTAINS: "contains", Relation.DUPLICATE: "duplicate"}


@dataclass(frozen=True)
class Contact:
    point: Array  # (3,) the mean of its crossing points
    normal: Array  # (3,) pushes a out of b
    depth: float
    bounce: Array  # (3,) the incoming direction, mirrored in the contact plane
    spin: Array  # (3,) the axis about a's centre of mass; zero for a push through it
    curve: Array  # (k, 3) its crossing points in order. A ring ends where it began


class Collision:
    """How two objects met when they were compared. It does not change when they do."""

    def __init__(self, a: Object, b: Object, pairs: BodyPairs, row: int, incoming: Array) -> None:
        self.a, self.b = a, b
        self.names = a.name, b.name  # An undo or a deletion frees the objects.
        self._pairs, self._row, self._incoming = pairs, row, incoming
        self._relation = Relation(pairs.relations[row])
        self.kind: str = self._relation.name
        self.colliding: bool = self._relation > Relation.TOUCHING
        self.points: Array = np.ascontiguousarray(pairs.points(row))
        self.average: Array | None = self.points.mean(0) if len(self.points) else None
        self._smaller = min(pairs.bodies, key=lambda side: side.size[row])
        self.size = float(self._smaller.size[row])  # The smaller object's diagonal.

    @property
    def title(self) -> str:
        return " \N{MULTIPLICATION SIGN} ".join(self.names)

    @property
    def depth(self) -> float:
        """Of the deepest contact; zero if there is none."""
        return float(self.pushes[2].max(initial=0))

    @property
    def gist(self) -> str:
        """The depth as text, or one word where there are no contacts."""
        return GISTS.get(self._relation) or distance_text(self.depth)

    @property
    def place(self) -> tuple[Array, float]:
        """The middle (3,) and the size of where they meet, with some of the smaller object around it."""
        if self.average is None:
            corner, *edges = self.smaller_box
            return corner + np.sum(edges, axis=0) / 2, self.size
        return self.average, max(float(length(np.ptp(self.points, axis=0))), PLACE_SHARE * self.size)

    @property
    def segments(self) -> Array:
        """The ends (s, 2, 3) of the pieces of the crossing curves."""
        return self._pairs.segments(self._row)

    @property
    def smaller_box(self) -> Array:
        """A corner of the smaller object's box and the three edges from it, (4, 3)."""
        return self._smaller[[self._row]].box_edges()[0]

    @property
    def pushes(self) -> tuple[Array, Array, Array]:
        """The points (c, 3), normals (c, 3) and depths (c,) of the contacts, which is all that a drawing needs."""
        rows, found = self._pairs.contact_rows(self._row), self._pairs.contacts
        return found.point[rows], found.normal[rows], found.depth[rows]

    @cached_property
    def contacts(self) -> list[Contact]:
        """Deepest first."""
        if not len(self.points):
            return []
        points, normals, depths = self.pushes
        body = self._pairs.bodies[0][[self._row]]
        centre = body.to_world(centre_of_mass(body.shapes.meshes[body.shape[0]])[None])[0]
        axes = spin(centre, points, normals, float(self._pairs.margin[self._row]))
        curves = map(self._pairs.curve, self._pairs.contacts.curve[self._pairs.contact_rows(self._row)])
        return list(map(Contact, points, normals, depths.tolist(), bounce(self._incoming, normals), axes, curves))

    def __str__(self) -> str:
        phrase = PHRASES[self._relation].format(a=self.names[0], b=self.names[1])
        if len(self.points):
            return f"{phrase} at {counted(len(self.points), 'point')}"
        return phrase


def collide(a: Object, b: Object, direction: Sequence[float] = DOWN) -> Collision:
    """Compare two objects, each with its children. `direction` is the way that `a` comes in."""
    return finish(colliding(a, b, direction))


def colliding(a: Object, b: Object, direction: Sequence[float] = DOWN) -> Steps[Collision]:
    incoming = incoming_direction(direction)
    pair = MeshPair(*world_meshes(a, [b]))
    yield from pair.measure()
    return Collision(a, b, pair, 0, incoming)


def incoming_direction(direction: Sequence[float]) -> Array:
    return unit(direction_from("The incoming direction", direction))


def world_meshes(a: Object, others: list[Object]) -> list[Mesh]:
    """Each of the objects with its children, as one mesh in world space."""
    require_object_mode()
    objects = as_objects([a, *others])
    if a in others:
        raise GroundSnapError(f"'{a.name}' cannot collide with itself")
    family = Family()
    snapshot = Snapshot(family, set(family.with_descendants(objects)), objects)
    holder = snapshot.holders(family, objects)
    for obj, reason in unusable(snapshot, objects, holder).items():
        raise GroundSnapError(f"'{obj.name}' {reason}")
    return [snapshot.parts(np.flatnonzero(holder == index)).flattened()[0].exact() for index in range(len(objects))]


def unusable(snapshot: Snapshot, objects: list[Object], holder: Array) -> dict[Object, str]:
    """Those of the objects that cannot be compared, and why. `holder` (parts,) is each part's object, or -1."""
    parts = np.flatnonzero(holder >= 0)
    broken = snapshot.broken[parts]
    sound = parts[~broken]
    spread_out = sound[np.linalg.matrix_rank(snapshot.matrices[sound, :3, :3]) >= 2] if len(sound) else sound
    has_faces = flagged(holder[parts], len(objects))
    is_broken = flagged(holder[parts[broken]], len(objects))
    has_area = flagged(holder[spread_out], len(objects))

    reasons = {}
    for index in np.flatnonzero(is_broken | ~has_area).tolist():
        obj = objects[index]
        if is_broken[index]:
            culprit = snapshot.owners[parts[broken & (holder[parts] == index)][0]]
            reasons[obj] = NOT_FINITE if culprit == obj else f"has a part, '{culprit.name}', that {NOT_FINITE}"
        elif has_faces[index]:
            reasons[obj] = "has zero scale"
        else:
            reasons[obj] = NO_FACES if snapshot.is_evaluated(obj) else DISABLED
    return reasons
