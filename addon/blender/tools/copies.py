"""The copies that a stroke of the brush or a slide leaves behind, and the collections that they go into."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Collection, Object
from mathutils import Matrix

from ...core.arrays import Array
from .. import current, storage
from ..edit.copies import collections_shown_by, shown_copies
from ..scene.family import Family
from ..store import ownership
from ..store.references import rigid_body_collections

HOME_NAME = "Painted"
PAST = (storage.PLACED, storage.POSE, storage.ANCHOR, storage.IGNORED)  # What a model remembers of where it is.


def is_painted(obj: Object) -> bool:
    """Whether it was made as a painted prop, changed since or not. All else that is made and placed is in a row."""
    is_made = storage.has(obj, storage.MADE) and storage.has(obj, storage.PLACED)
    return is_made and not storage.has(obj, storage.ROW_PLACE) and not ownership.is_part(obj)


def free_copies(
    family: Family, roots: list[Object], home: Collection | None, ledger: list[Object]
) -> dict[Object, Object]:
    """Linked copies that belong to no row, and are shown even if their prop is hidden. `finish_copies` comes next."""
    copies: dict[Object, Any] = shown_copies(family, roots, home, ledger)
    for made in copies.values():
        for key in ownership.TAGS:
            if storage.has(made, key):
                storage.store(made, key, None)
        if made.asset_data is not None:
            made.asset_clear()
        if roots[0].hide_viewport:
            made.hide_viewport = False
    return copies


def pose(objects: Iterable[Any], worlds: Array) -> None:
    """Give new objects world matrices (k, 4, 4), and no parent, locks or past."""
    for obj, world in zip(objects, worlds.tolist()):
        if obj.parent is not None:
            obj.parent = None
        obj.matrix_world = Matrix(world)
        obj.lock_location = obj.lock_rotation = (False, False, False)
        for key in PAST:
            if storage.has(obj, key):
                storage.store(obj, key, None)


def finish_copies(props: list[dict[Object, Object]]) -> None:
    """Deselect the copies of some props, and hide the parts that are hidden in a model which is not hidden itself."""
    closed = []
    for copies in props:
        leader = next(iter(copies))
        closed += [made for obj, made in copies.items() if obj.hide_get() and not leader.hide_get()]
        for made in copies.values():
            if made.select_get():  # It would be a model of the next stroke.
                made.select_set(False)
    for made in [each for each in closed if each.visible_get()]:
        made.hide_set(True)


class Homes:
    """Copies do not go among their models, which may be hidden or be a palette, but into a collection of like name."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self._of: dict[Object, Collection] = {}
        self._made: dict[str, Collection] = {}

    def of(self, model: Object) -> Collection:
        if model not in self._of:
            simulated = rigid_body_collections()
            own = [each.name for each in model.users_collection if not each.is_embedded_data and each not in simulated]
            name = " ".join([HOME_NAME, *own[:1]]).replace(f"{HOME_NAME} {HOME_NAME}", HOME_NAME)
            barred = collections_shown_by(self._family.with_descendants([model]))
            self._of[model] = self._made.get(name) or self._shown(name, barred) or self._new(name)
        return self._of[model]

    def _shown(self, name: str, barred: set[Collection]) -> Collection | None:
        layers = list(current.view_layer().layer_collection.children)
        for layer in layers:
            if layer.is_visible and layer.collection not in barred:
                if ownership.unnumbered(layer.collection) == name and layer.collection.is_editable:
                    return layer.collection
                layers += layer.children
        return None

    def _new(self, name: str) -> Collection:
        self._made[name] = bpy.data.collections.new(name)
        current.scene().collection.children.link(self._made[name])
        return self._made[name]

    def remove_unused(self) -> None:
        for name in [name for name, home in self._made.items() if not home.objects]:
            bpy.data.collections.remove(self._made.pop(name))
        self._of.clear()


class Stamps:
    """Copies that are on trial until `keep` makes them painted props, or `cancel` takes them away."""

    def __init__(self, family: Family) -> None:
        self._family, self._homes = family, Homes(family)
        self._stamps: list[list[Object]] = []  # All the objects of each.

    def add(self, roots: list[Object], worlds: Array | None = None) -> dict[Object, Object]:
        """Copy some roots with their descendants. With no `worlds` (k, 4, 4) to go to, they are finished in place."""
        self._stamps.append([])
        home = None if worlds is None else self._homes.of(roots[0])
        copies = free_copies(self._family, roots, home, self._stamps[-1])
        if worlds is None:
            finish_copies([copies])
        else:
            pose(map(copies.__getitem__, roots), worlds)
        return copies

    def take_back_last(self) -> None:
        bpy.data.batch_remove(self._stamps.pop())

    def keep(self) -> None:
        """The copies must have their records by now."""
        if made := [obj for stamp in self._stamps for obj in stamp]:
            family = Family()
            ownership.claim(family.roots(made), family)
        self._stamps = []

    def cancel(self) -> None:
        if made := [obj for stamp in self._stamps for obj in stamp]:
            bpy.data.batch_remove(made)
        self._stamps = []
        self._homes.remove_unused()
