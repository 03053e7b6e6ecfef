"""The rows of a scene: which copies are still a row's own, and whether its curve or model has changed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from ... import current, storage
from ...scene.family import Family
from ...storage import Row, RowSource
from ...store import fingerprint, ownership
from ...store.records import is_where_placed, read_records
from ...table import read_array

FORMAT_2_SLACK = 1e-3  # In any number of a world matrix. A copy that differs by less is as it was laid.


def rows_among(objects: Iterable[Object], notes: list[str]) -> dict[Collection, Row]:
    """The rows that any of the objects is a copy in, or the curve of. What has left the scene is None in them."""
    homes = [home for home in bpy.data.collections if storage.has(home, storage.ROW) and home.is_editable]
    if not homes:
        return {}
    chosen = set(objects)
    in_scene = set(current.scene().objects)
    found = {}
    for home in homes:
        row = storage.read(home, storage.ROW, notes)
        copies = [obj for obj in copies_in(home) if obj in in_scene]
        if row and copies and (row.curve in chosen or not chosen.isdisjoint(copies)):
            curve = row.curve if row.curve in in_scene and row.curve.type == "CURVE" else None
            found[home] = replace(row, curve=curve, model=row.model if row.model in in_scene else None)
    return found


def copies_in(home: Collection) -> list[Object]:
    """With those that the user has edited or duplicated."""
    return storage.having(home.objects, storage.ROW_PLACE)


def own_copies(home: Collection, family: Family) -> dict[int, Object]:
    """The copies that nobody has changed, by their places in the row."""
    own = [obj for obj in copies_in(home) if ownership.is_ours(obj, family)]
    places = [(storage.read(obj, storage.ROW_PLACE, []), obj) for obj in own]
    return {place: obj for place, obj in places if place is not None}


class Sources:
    """Digests of what rows are laid from. Each model is read once."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self._models: dict[tuple[Object, str | None], tuple[str, str, str]] = {}

    def of(self, row: Row) -> RowSource:
        """To be stored."""
        return self._source(row, None)

    def as_before(self, row: Row) -> RowSource:
        """To be compared with the one that was stored."""
        return self._source(row, row.laid_from.known if row.laid_from else None)

    def _source(self, row: Row, known: str | None) -> RowSource:
        path = fingerprint.of_path(row.curve)
        if row.model is None:  # A model that is gone counts as unchanged.
            return (row.laid_from or RowSource("", "", "", ""))._replace(path=path)
        if (row.model, known) not in self._models:
            parts = self._family.with_descendants([row.model])
            names = fingerprint.settings_known(parts) if known is None else known
            build = [(obj.data and obj.data.name, fingerprint.build_of(obj, names)) for obj in parts]
            child_poses = [fingerprint.rounded(obj.matrix_basis) for obj in parts[1:]]
            size = [row.model.scale[:], *map(_mesh_bounds, parts)]
            digests = fingerprint.digest([build, child_poses]), fingerprint.digest(size)
            self._models[row.model, known] = *digests, names
        return RowSource(path, *self._models[row.model, known])


def _mesh_bounds(obj: Object) -> list[Any]:
    """From the mesh itself, since a model that is hidden is not evaluated."""
    mesh: Any = obj.data
    if obj.type != "MESH" or not mesh.vertices:
        return []
    points = read_array(mesh.vertices, "co", 3, np.float32)
    return [points.min(0).tolist(), points.max(0).tolist()]


def claim_format_2(home: Collection, model: Object | None, family: Family) -> None:
    """These copies have no stamps. One is unchanged if it is where it was laid and has nothing its model lacks."""
    copies = [obj for obj in copies_in(home) if not storage.has(obj, storage.MADE)]
    if not copies:
        return
    traits = {obj: _traits(obj, family) for obj in copies}
    usual = _traits(model, family) if model else Counter(traits.values()).most_common(1)[0][0]
    usual_name = Counter(map(ownership.unnumbered, copies)).most_common(1)[0][0]
    alike = [obj for obj in copies if ownership.unnumbered(obj) == usual_name and traits[obj] <= usual]
    ownership.claim(filter(_is_as_laid, alike), family)


def _traits(root: Object, family: Family) -> frozenset[str]:
    """Digests of the build, the properties and the constraints of an object and each of its descendants."""
    found: list[Any] = []
    for number, obj in enumerate(family.with_descendants([root])):
        found.append((number, obj.data and obj.data.name, fingerprint.build_of(obj, fingerprint.settings_known([obj]))))
        found += [(number, each) for each in fingerprint.properties_of(obj)]
        found += [(number, each.name) for each in obj.constraints]
    return frozenset(map(fingerprint.digest, found))


def _is_as_laid(obj: Object) -> bool:
    if storage.has(obj, storage.RULE) or (obj.animation_data and obj.animation_data.action):
        return False
    pose = storage.read(obj, storage.ROW_POSE, [])
    if pose is None:  # The first rows of that format have only the record of their drop.
        return is_where_placed(obj, read_records([obj], []).get(obj))
    return bool(np.abs(np.array(obj.matrix_world)[:3].ravel() - pose).max() <= FORMAT_2_SLACK)
