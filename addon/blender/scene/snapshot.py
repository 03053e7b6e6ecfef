"""The evaluated scene as a list of surfaces, each a mesh under a matrix."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, compress, islice, repeat
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object

from ...core.arrays import Array, flagged, least, length
from ...core.mesh.mesh import inside_out, is_a_block
from ...core.spatial.world import Parts
from ...core.things.names import kind_in_name, names_a_room, unnumbered
from ...core.tolerances import HEADROOM_METRES, MAX_COORDINATE, refuse_above
from .. import current, storage
from ..table import Table
from ..units import metres
from .family import Family, ancestors
from .meshes import NO_FACES, SURFACE_TYPES, MeshReader
from .roles import is_collision_model, is_stray_child, wheels_among

Source = Object | Collection

CURVED_TYPES = SURFACE_TYPES - {"MESH"}  # Blender lists their surfaces as instances.
DEFORMING_TYPES = {"ARMATURE", "LATTICE", "CURVE"}  # As parents, they can reshape a child that has no modifier.
MAX_PARTS = 2_000_000
UNCOUNTED_PARTS = 20_000  # With more instances than this, they are counted before they are read.
SAMPLE_STEP = 1000
UNUSED_ID = 2**31 - 1
NOT_FINITE = "has coordinates that are not finite numbers (NaN) or are out of range"
DISABLED = "is disabled in viewports, excluded from the view layer or not in this scene"


class Snapshot:
    """The parts of the scene: visible objects with faces, and their instances."""

    def __init__(self, family: Family, wanted: set[Object] | None, named: Sequence[Source] = ()) -> None:
        """Only parts whose owners are `wanted` are read; None reads all. What is `named` counts even if hidden."""
        self.depsgraph = bpy.context.evaluated_depsgraph_get()
        self._reader = MeshReader()
        self.meshes, self.forest = self._reader.meshes, self._reader.kept.forest
        self.owners: list[Object] = []  # The object in the scene that each part moves with.
        self.sources: list[Object] = []  # The same, or for a collection instance the object in the collection.
        self.modified: set[Object] = set()  # The objects that have modifiers.
        self._mesh: list[int] = []
        self._own_matrices: dict[int, Any] = {}
        # By owner, each part that Geometry Nodes instance, with its two outermost ids.
        self.node_instances: dict[Object, list[tuple[int, int, int]]] = {}
        visible = [obj for obj in current.visible_objects() if wanted is None or obj in wanted]
        self.hidden = dict.fromkeys(filter(self.is_evaluated, _hidden_in(named, set(visible), family)))
        self._read(visible + list(self.hidden), family)
        self._replaced = self._use_collision_models(family, wanted, named)
        self.counts = ~self._replaced  # (n,) the parts that are surfaces
        self.stood_in_for: set[Object] = set()  # The objects that `use_detail_of` has brought back.

        self.mesh = np.array(self._mesh, np.intp)
        self.matrices = Table(self.owners).matrices()
        if self._own_matrices:
            self.matrices[list(self._own_matrices)] = np.array(list(self._own_matrices.values())).reshape(-1, 4, 4)
        self._turn_rooms_inward()

    def _turn_rooms_inward(self) -> None:
        """A room that was blocked out from a cube faces outwards, which would make it a solid."""
        extents = np.array([np.ptp(mesh.bounds, axis=0) for mesh in self.meshes]).reshape(-1, 3)
        narrowest = (extents[self.mesh] * length(self.matrices[:, :3, :3], 1)).min(1, initial=np.inf)
        for part in np.flatnonzero(narrowest >= metres(HEADROOM_METRES)).tolist():
            name, mesh = unnumbered(self.sources[part].name), self.meshes[self.mesh[part]]
            if names_a_room(name) and kind_in_name(name) is None and is_a_block(mesh):
                self.mesh[part] = len(self.meshes)
                self.meshes.append(inside_out(mesh))

    def _read(self, objects: list[Object], family: Family) -> None:
        """Blender's list of instances is slow to go through, so it is left alone unless something may make any."""
        self.modified = {obj for obj in objects if obj.modifiers}
        mesh = self._meshes_of(objects, family)
        others = chain(compress(objects, (mesh == NO_FACES).tolist()), family.children)
        if makers := self.modified.union(obj for obj in others if obj.is_instancer or obj.type in CURVED_TYPES):
            if not self._read_instances(listed := set(objects), UNCOUNTED_PARTS):
                self._refuse_too_many(listed)
                self._read_instances(listed, None)
            shy, instancing = (obj for obj in makers if not obj.show_instancer_for_viewport), set(self.owners)
            if emitters := {obj for obj in shy if obj in instancing or obj.is_instancer or obj.particle_systems}:
                mesh[[obj in emitters for obj in objects]] = NO_FACES  # They show only their instances.
            for obj in self.hidden:
                if obj.type in CURVED_TYPES and obj not in instancing:
                    self._add(obj)
        solid = list(compress(objects, (mesh != NO_FACES).tolist()))
        self.owners += solid
        self.sources += solid
        self._mesh += mesh[mesh != NO_FACES].tolist()

    def _meshes_of(self, objects: list[Object], family: Family) -> Array:
        """The number (n,) of each one's own mesh. A shared one is read once, unless something may reshape it."""
        blocks = [obj.data for obj in objects]
        bent = [child for parent, own in family.children.items() if parent.type in DEFORMING_TYPES for child in own]
        keyed = {keys.user for keys in bpy.data.shape_keys}
        if (apart := self.modified.union(bent)) or keyed:
            blocks = [
                obj.evaluated_get(self.depsgraph).data if obj in apart or block in keyed else block
                for obj, block in zip(objects, blocks)
            ]
        numbers = {
            block: self._reader.read(obj.evaluated_get(self.depsgraph)) if obj.type == "MESH" else NO_FACES
            for block, obj in dict(zip(blocks, objects)).items()
        }
        return np.fromiter(map(numbers.__getitem__, blocks), np.intp, len(blocks))

    def _read_instances(self, wanted: set[Object], most: int | None) -> bool:
        """Start the parts afresh with the instances. Returns False if it gave up at `most`."""
        self.owners, self.sources, self._mesh, self._own_matrices, self.node_instances = [], [], [], {}, {}
        known: dict[Mesh, int] = {}
        owners = self.owners
        item: Any
        for item in self.depsgraph.object_instances:
            if not item.is_instance or (obj := item.object).type != "MESH":
                continue
            if (owner := item.parent.original) in wanted and item.show_self:
                if (mesh := known.get(data := obj.data)) is None:
                    mesh = known[data] = self._reader.read(obj)
                if mesh == NO_FACES:
                    continue
                first, second, third, fourth = item.matrix_world
                self._own_matrices[len(owners)] = first[:] + second[:] + third[:] + fourth[:]
                if owner.modifiers and owner.instance_type == "NONE" and item.particle_system is None:
                    path = item.persistent_id[:]
                    depth = path.index(UNUSED_ID) if UNUSED_ID in path else len(path)
                    ids = len(owners), path[depth - 1], path[max(depth - 2, 0)]
                    self.node_instances.setdefault(owner, []).append(ids)
                owners.append(owner)
                self.sources.append(obj.original)
                self._mesh.append(mesh)
                if len(owners) == most:
                    return False
        return True

    def _refuse_too_many(self, wanted: set[Object]) -> None:
        """Reading is slow, so count first. Blender skips through its list quickly."""
        sample: Any = islice(self.depsgraph.object_instances, SAMPLE_STEP - 1, None, SAMPLE_STEP)
        owners = Counter((item.parent or item.object).original for item in sample)
        if counts := [(count, obj.name) for obj, count in owners.items() if obj in wanted]:
            total = SAMPLE_STEP * sum(count for count, _ in counts)
            refuse_above(total, MAX_PARTS, f"instances, most of them from '{max(counts)[1]}'")

    def _use_collision_models(self, family: Family, wanted: set[Object] | None, named: Sequence[Source]) -> Array:
        """Add the models that are hidden, as most are. Returns the parts (n,) that models replace."""
        stands_for = {model: top for top, own in family.children.items() for model in own if is_collision_model(model)}
        if not stands_for:
            return np.zeros(len(self.owners), bool)
        seen = set(self.owners)
        self.hidden = {obj: None for obj in self.hidden if obj not in stands_for}  # A model is as shown as its prop.
        for model, top in stands_for.items():
            missing = model not in seen and (wanted is None or model in wanted) and model.type in SURFACE_TYPES
            if missing and (top in seen or top.visible_get()) and self._add(model) and not self.is_evaluated(model):
                matrix = top.matrix_world @ model.matrix_parent_inverse @ model.matrix_basis  # Its own is stale.
                self._own_matrices[len(self._mesh) - 1] = np.array(matrix).ravel()
        props = set(named)
        detail = {obj: top for top in set(stands_for.values()) for obj in _detail_of(top, family, props)}
        parts = [(None if owner == source else owner, source) for owner, source in zip(self.owners, self.sources)]
        modelled = {(instancer, stands_for[source]) for instancer, source in parts if source in stands_for}
        replaced = [
            source not in stands_for and (instancer, detail.get(source)) in modelled for instancer, source in parts
        ]
        return np.array(replaced, bool)

    def use_detail_of(self, objects: set[Object]) -> bool:
        """Count these objects' visible meshes, and not their collision models. Returns whether any had one."""
        if not self._replaced.any():
            return False
        own = np.array([owner in objects for owner in self.owners], bool)
        self.stood_in_for = {self.owners[part] for part in np.flatnonzero(own & self._replaced).tolist()}
        detailed = self.stood_in_for.union(*map(ancestors, self.stood_in_for))
        for part in np.flatnonzero(own).tolist():
            owner, source = self.owners[part], self.sources[part]
            if is_collision_model(source) and (source.parent if owner == source else owner) in detailed:
                self.counts[part] = False
        self.counts |= own & self._replaced
        return bool(self.stood_in_for)

    def _add(self, obj: Object) -> bool:
        mesh = self._reader.read(obj.evaluated_get(self.depsgraph))
        if mesh != NO_FACES:
            self.owners.append(obj)
            self.sources.append(obj)
            self._mesh.append(mesh)
        return mesh != NO_FACES

    def is_evaluated(self, obj: Object) -> bool:
        """False for an object that is disabled in viewports, excluded or in another scene."""
        return obj.evaluated_get(self.depsgraph).is_evaluated

    def holders(self, family: Family, roots: list[Object]) -> Array:
        """For each part (n,), which of the roots it belongs to, or -1."""
        holder = {root: index for index, root in enumerate(roots)}
        if family.children:
            pending = [root for root in roots if root in family.children]
            for parent in pending:
                for child in family.children.get(parent, ()):
                    if child not in holder:
                        holder[child] = holder[parent]
                        pending.append(child)
        found = np.where(self.counts, np.fromiter(map(holder.get, self.owners, repeat(-1)), np.intp), -1)
        if len(holder) > len(roots):
            children = {child for child in list(holder)[len(roots) :] if is_stray_child(child)}
            stray = np.array([owner in children for owner in self.owners], bool)
            found[stray & np.isin(found, found[~stray])] = -1  # Unless that is all that the prop has.
        return found

    def instances_of(self, objects: set[Object]) -> Array:
        """The parts (n,) that are copies of these objects, made by others."""
        found = [
            part
            for part in self._own_matrices
            if self.sources[part] in objects and self.sources[part] != self.owners[part]
        ]
        return flagged(found, len(self.mesh))

    def parts(self, rows: Array) -> Parts:
        return Parts(self.meshes, self.mesh[rows], self.matrices[rows])

    @cached_property
    def broken(self) -> Array:
        """The parts (n,) with coordinates that are NaN, infinite or absurdly large."""
        sound = np.array([(np.abs(mesh.bounds) < MAX_COORDINATE).all() for mesh in self.meshes], bool)
        return ~(sound[self.mesh] & (np.einsum("nij->n", np.abs(self.matrices)) < MAX_COORDINATE))

    @cached_property
    def boxes(self) -> tuple[Array, Array]:
        """Low and high corners (n, 3) of the parts; zero for broken ones."""
        low, high = np.zeros((2, len(self.mesh), 3))
        sound = np.flatnonzero(~self.broken)
        low[sound], high[sound] = self.parts(sound).boxes
        return low, high

    @cached_property
    def largest_size(self) -> float:
        return float(length(np.subtract(*self.boxes)).max(initial=0))

    def boxes_around(self, holder: Array, count: int) -> tuple[Array, Array]:
        """Low and high corners (count, 3) around each holder's parts; zero if it has none."""
        parts = np.flatnonzero(holder >= 0)
        low, high = (
            sign * np.column_stack([least(holder[parts], sign * side[parts, axis], count) for axis in range(3)])
            for sign, side in zip((1, -1), self.boxes)
        )
        return np.nan_to_num(low, posinf=0), np.nan_to_num(high, neginf=0)

    def surface_sizes(self, holder: Array, count: int) -> Array:
        """A rough size (count,) of each holder's largest part, which turning it does not change."""
        parts = np.flatnonzero((holder >= 0) & ~self.broken)
        sizes = np.array([mesh.size for mesh in self.meshes])[self.mesh[parts]]
        found = np.zeros(count)
        np.maximum.at(found, holder[parts], sizes * np.linalg.norm(self.matrices[parts, :3, :3], axis=(1, 2)))
        return np.round(np.log1p(found), 3)


def _hidden_in(named: Sequence[Source], visible: set[Object], family: Family) -> list[Object]:
    """What is not visible of the named objects, collections and their descendants.

    One whose own eye is closed is left out, unless it is named or is under a named one that is like it.
    """
    objects = [each for each in named if isinstance(each, Object)]
    closed = [obj for obj in objects if obj not in visible]
    members = [obj for each in named if isinstance(each, Collection) for obj in each.all_objects]
    below = [obj for obj in family.with_descendants(objects + members) if obj not in visible and not obj.hide_get()]
    found = closed + below + family.with_descendants(obj for obj in closed if obj.hide_get())
    return [obj for obj in found if obj not in visible]


def _detail_of(top: Object, family: Family, props: set[Source]) -> list[Object]:
    """What a collision model of `top` stands in for: not wheels, and not other props that are parented to it."""
    found = [top]
    for obj in found:
        children = [
            each for each in family.children.get(obj, ()) if each not in props and not storage.is_known_prop(each)
        ]
        found += [child for child, wheel in zip(children, wheels_among(children)) if not wheel]
    return found
