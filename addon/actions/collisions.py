"""Which of many objects collide."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.report import Skipped, counted, some_names
from ..blender.scene.family import Family, ancestors, as_objects, require_object_mode
from ..blender.scene.shapes import bodies_of
from ..blender.scene.snapshot import Snapshot
from ..blender.store.marked import Pair
from ..blender.table import Table
from ..blender.things.helpers import guess_helpers, shown_as_wire
from ..blender.things.things import without_folders
from ..core.arrays import Array, determinants, flagged, length
from ..core.collide.relation import Relation
from ..core.collide.search import in_batches, near_pairs
from ..core.mesh.mesh import Mesh, per_mesh
from ..core.spatial.bodies import Bodies
from ..core.spatial.tree import BoxIndex
from ..core.steps import Steps, finish, stretch
from ..core.tolerances import MAX_COORDINATE
from .collide import DOWN, Collision, incoming_direction, unusable

Z_AXIS = 2
FLAT_SHARE = 1e-3  # A matrix is too flat to invert if its volume is under this share of its longest axis cubed.


class Collisions(list[Collision]):
    """One collision for each pair that collides."""

    def __init__(self, found: Iterable[Collision] = (), skipped: Iterable[Skipped] = ()) -> None:
        super().__init__(found)
        self.skipped = list(skipped)  # The objects that could not be compared.

    def summary(self) -> str:
        if len(self) == 1:
            return str(self[0])
        if not self:
            return "Nothing collides"
        points = sum(len(collision.points) for collision in self)
        return f"{len(self):,} pairs collide, at {counted(points, 'point')}"

    def notes(self) -> list[str]:
        by_reason: dict[str, list[Object]] = {}
        for obj, reason in self.skipped:
            by_reason.setdefault(reason, []).append(obj)
        return [f"Left out {some_names(objects)}: {reason}" for reason, objects in by_reason.items()]

    def measuring_depths(self) -> Steps[None]:
        """Depths are worked out when first asked for. This asks in steps, for a caller that shows progress."""
        for done, collision in enumerate(self):
            if collision.depth:
                yield done / len(self)

    def pairs(self) -> list[Pair]:
        """Those with no contacts, where one is wholly in the other, and then the deepest first."""
        colliding = [collision for collision in self if collision.colliding]
        found = []
        for collision in sorted(colliding, key=lambda each: (len(each.points) > 0, -each.depth)):
            centre, size = collision.place
            found.append(Pair(*collision.names, collision.gist, tuple(centre.tolist()), size))
        return found


def collisions(objects: Iterable[Object], direction: Sequence[float] = DOWN) -> Collisions:
    """Compare all the objects with each other. In each pair, `a` is the one that is listed first."""
    return finish(finding_collisions(whole_props(as_objects(objects)), direction))


def selected_props() -> list[Object]:
    """Normals push the earlier of two out of the later, so the active one comes first, and then the small ones."""
    objects = current.view_layer().objects
    active = objects.active
    return whole_props(sorted(objects.selected, key=lambda obj: (obj != active, obj.dimensions.length)))


def whole_props(objects: list[Object]) -> list[Object]:
    """What to compare, in the same order: no markers, and a hierarchy as its root, unless there is only that one."""
    markers = set(storage.having(objects, storage.MARKER))
    objects = [obj for obj in dict.fromkeys(objects) if obj not in markers]
    if len(objects) <= 2:
        return objects
    found: list[Object] = []
    rest = without_folders(objects)
    while len(roots := hierarchy_roots(rest)) == 1:
        found += roots
        rest = [obj for obj in rest if obj != roots[0]]
    return found + roots


def hierarchy_roots(objects: list[Object]) -> list[Object]:
    """Each object's highest ancestor among the objects, or else itself, once each."""
    listed = set(objects)
    lines = ([each for each in (obj, *ancestors(obj)) if each in listed] for obj in objects)
    return list(dict.fromkeys(line[-1] for line in lines))


class Compared:
    """The surfaces to compare: the props, each with its children, and perhaps the visible objects that reach them."""

    def __init__(self, props: list[Object], with_unselected: bool) -> None:
        family = Family()
        members = set(family.with_descendants(props))
        self._snapshot = snapshot = Snapshot(family, None if with_unselected else members, props)
        holder = snapshot.holders(family, props)

        reasons = unusable(snapshot, props, holder)
        self.skipped = [Skipped(obj, f"it {reason}") for obj, reason in reasons.items()]
        self.objects = [obj for obj in props if obj not in reasons]  # The props come first.
        self.prop_count = len(self.objects)
        usable = np.array([obj not in reasons for obj in props], bool)
        held = np.flatnonzero(holder >= 0)
        holder[held] = np.where(usable, np.cumsum(usable) - 1, -1)[holder[held]]

        if with_unselected and self.objects:
            for obj, parts in _surroundings(family, snapshot, holder, self.prop_count, members).items():
                holder[parts] = len(self.objects)
                self.objects.append(obj)
        self._holder = holder  # (parts,) each part's place in `objects`, or -1.

    def bodies(self) -> Bodies:
        """Copies share a mesh and its tree. A mirrored or flattened object has that worked into a mesh of its own."""
        world = Table(self.objects).matrices()
        world[~(np.abs(world) < MAX_COORDINATE).all((1, 2))] = np.eye(4)
        linear = world[:, :3, :3]
        is_plain = determinants(linear) > FLAT_SHARE * length(linear, 1).max(1) ** 3
        linear[~is_plain] = np.eye(3)
        return bodies_of(self._snapshot, self._holder, world, np.full(len(self.objects), Z_AXIS))

    def checksums(self) -> dict[str, int]:
        """By name, a number that changes when an object's surface does."""
        snapshot = self._snapshot
        sums = [0] * len(self.objects)
        for part in np.flatnonzero(self._holder >= 0).tolist():
            of_mesh = _checksum(snapshot.meshes[snapshot.mesh[part]])
            pose = snapshot.matrices[part] + 0.0  # Adding zero makes -0.0 plain.
            sums[self._holder[part]] += zlib.crc32(pose.tobytes(), of_mesh)
        return {obj.name: total for obj, total in zip(self.objects, sums)}


def finding_collisions(
    props: list[Object], direction: Sequence[float] = DOWN, with_unselected: bool = False
) -> Steps[Collisions]:
    """Compare the props with each other, and perhaps with all else that is visible."""
    incoming = incoming_direction(direction)
    require_object_mode()
    compared = Compared(props, with_unselected)
    objects, skipped = compared.objects, compared.skipped
    if len(objects) < 2:
        return Collisions([], skipped)
    bodies = compared.bodies()
    first, second = near_pairs(bodies, compared.prop_count)
    found: dict[int, Collision] = {}
    done = 0
    for places, pairs in in_batches(bodies, first, second):
        yield from stretch(pairs.measure(), done / len(first), (done + len(places)) / len(first))
        done += len(places)
        for row in np.flatnonzero(pairs.relations > Relation.TOUCHING).tolist():
            place = int(places[row])
            found[place] = Collision(objects[first[place]], objects[second[place]], pairs, row, incoming)
    return Collisions((found[place] for place in sorted(found)), skipped)


def _surroundings(
    family: Family, snapshot: Snapshot, holder: Array, count: int, members: set[Object]
) -> dict[Object, list[int]]:
    """The other objects that reach into the props' boxes, each with only those of its parts that do."""
    low, high = snapshot.boxes_around(holder, count)
    near = np.zeros(len(holder), bool)
    for _, parts in BoxIndex(snapshot.boxes).meeting(low.T, high.T):
        near |= flagged(parts, len(holder))
    found: dict[Object, list[int]] = {}
    for part in np.flatnonzero(near & snapshot.counts & ~snapshot.broken).tolist():
        if snapshot.owners[part] not in members:
            found.setdefault(snapshot.owners[part], []).append(part)
    for helper in shown_as_wire(list(found)) | guess_helpers(family, snapshot):
        found.pop(helper, None)
    return found


@per_mesh
def _checksum(mesh: Mesh) -> int:
    return zlib.crc32(mesh.faces.tobytes(), zlib.crc32(mesh.points.T.tobytes()))
