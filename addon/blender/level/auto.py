"""Auto: the kind of each prop, the options that follow from it, and what it then counts as ground."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import TINY, Array, flagged, length, rows_of
from ...core.level.kinds import PRESETS, has_roots, kind_by_shape, kind_in_name
from ...core.place.options import AUTO
from ...core.place.props import Props
from ...core.place.push import NEIGHBOUR_RATIO
from ...core.place.toward import has_surface
from ...core.spatial.bodies import Bodies
from ...core.spatial.world import World
from ...core.tolerances import STEP_SHARE
from .. import storage
from ..family import Family, as_objects
from ..scatters import scatters_among
from ..shapes import bodies_of
from ..snapshot import Snapshot
from ..storage import Settings
from ..table import Table
from ..units import metres
from .last_drop import LastDrop, is_where_placed
from .selection import Selection

NEAR_SIZES = 12  # What is within this many of a prop's sizes is near it.
MOST_NAMES = 12  # Of a prop's children. A big hierarchy is no one thing.
PLATFORM_SHARE = 0.2  # A part lower than this share of its width is a road or platform, which things may root in.
LOWEST_TREE_METRES, TALLEST_TREE_METRES = 1, 60

Kind = tuple[str, str]  # The preset, and why.


def kind_of(obj: Object) -> str:
    """The preset that Auto picks for an object."""
    return explained_kind(obj)[0]


def explained_kind(obj: Object) -> Kind:
    (obj,), family = as_objects([obj]), Family()
    snapshot = Snapshot(family, set(family.with_descendants([obj])), [obj])
    world = Table([obj]).matrices()
    if snapshot.broken.any() or not abs(np.linalg.det(world[0])) > 0:
        return "PROP", "it has no usable shape"
    holder, model = snapshot.holders(family, [obj]), obj
    for scatter in scatters_among(snapshot, [obj]):  # Its first instance speaks for it.
        holder = flagged(scatter.parts[scatter.instance == 0], len(holder)) - 1
        model, world = scatter.models(snapshot)[0], snapshot.matrices[scatter.parts[:1]]
    return kinds_of([model], bodies_of(snapshot, holder, world, LastDrop([obj], []).up_axes(world)), family)[0]


def named_kind(obj: Object, family: Family | None) -> Kind | None:
    """What the user said that it is, or the first of its own, its mesh's, its children's and its collection's names."""
    if (chosen := storage.read(obj, storage.KIND, [])) is not None:
        return chosen, "you said so"
    if obj.type in ("CAMERA", "ARMATURE"):
        return _first_kind([obj]) or (
            "CAMERA" if obj.type == "CAMERA" else "CHARACTER",
            f"it is a{'n' * (obj.type[0] == 'A')} {obj.type.lower()}",
        )
    if found := _first_kind([obj, obj.data, obj.instance_collection]):
        return found
    children = family.with_descendants([obj])[1:] if family else []
    found = _first_kind(children) if len(children) <= MOST_NAMES else None
    return found if found and found[0] not in ("PROP", "WALL", "CEILING") else None


def _first_kind(blocks: Iterable[Any]) -> Kind | None:
    for block in filter(None, blocks):
        if found := kind_in_name(block.name.rstrip("0123456789.")):
            return found[0], f"'{found[1]}' is in the name '{block.name}'"
    return None


def kinds_of(objects: list[Object], bodies: Bodies, family: Family) -> list[Kind]:
    """Own names come first, then the shape, and last the names of collections and materials, which are shared."""
    homes: dict[Object, Kind] = {}
    for collection in bpy.data.collections:
        if found := _first_kind([collection]):
            homes |= dict.fromkeys(collection.objects, found)

    @cache
    def by_shape(shape: int, small: bool, *extent: float) -> Kind:
        return kind_by_shape(bodies.shapes.meshes[shape], np.array(extent), small)

    @cache
    def by_materials(data: Any) -> Kind | None:
        found = _first_kind(getattr(data, "materials", ()))
        return found if found and found[0] in ("TREE", "VEHICLE", "CHARACTER") else None

    kinds, by_names = [], cache(lambda obj: named_kind(obj, family) or homes.get(obj))
    proportions = np.round(bodies.extent / np.maximum(bodies.size, TINY)[:, None], 2)
    low = (bodies.extent[:, 2] < metres(LOWEST_TREE_METRES)).tolist()
    for obj, shape, small, extent in zip(objects, bodies.shape.tolist(), low, rows_of(proportions)):
        kind = by_names(obj) or by_shape(shape, small, *extent)
        unsure = kind == by_shape(0, False, 0, 0, 0)
        kinds.append((unsure and by_materials(obj.data)) or kind)
    return kinds


def resolved(selection: Selection, bodies: Bodies, mounting: bool) -> list[Settings]:
    """The settings with AUTO replaced by each prop's preset.

    A prop for a wall or ceiling falls like a plain one if it has none near, or without `mounting`. It then stays
    down until it is moved, though from there it may see a wall.
    """

    @cache
    def for_kind(own: Settings, kind: str, roots: bool, plain: bool = False) -> Settings:
        preset, options = PRESETS["PROP" if plain else kind], own.options
        changes: dict[str, Any] = {"align": preset.options.align} if options.align == AUTO else {}
        if options.contact == AUTO:
            changes["contact"] = "ORIGIN" if roots else preset.options.contact
            changes["offset"] = options.offset + metres(preset.options.offset)
            changes["stack"] = options.stack and preset.options.stack
            changes["rooted"] = options.rooted or (preset.rooted and options.toward in ("DOWN", "CENTER"))
            changes["toward"] = preset.options.toward if options.toward == "DOWN" else options.toward
        return Settings(replace(options, **changes), own.terrain, kind)

    settings = selection.settings
    automatic = {each for each in set(settings) if AUTO in (each.options.contact, each.options.align)}
    rows = [row for row, each in enumerate(settings) if each in automatic] if automatic else []
    found, roots = list(settings), cache(lambda shape: has_roots(bodies.shapes.bounds[shape]))
    kinds = kinds_of([selection.models[row] for row in rows], bodies[rows], selection.family) if rows else []
    mounted: dict[Any, list[int]] = {}
    for row, (kind, _) in zip(rows, kinds):
        found[row] = for_kind(settings[row], kind, kind == "TREE" and roots(int(bodies.shape[row])))
        if found[row].options.toward != settings[row].options.toward:
            mounted.setdefault(found[row].options.toward, []).append(row)
    unnamed = np.array([each.terrain is None for each in found] if mounted else [], bool)
    for toward, rows in mounted.items():
        own, falling = (
            bodies[rows],
            np.flatnonzero((bodies.size > 0) & [each.options.toward == "DOWN" for each in found]),
        )
        world = selection.world().with_props(bodies[falling], lambda own, _: unnamed[own])  # Those are placed first.
        for row, near in zip(rows, has_surface(world, own, toward, NEAR_SIZES * own.size) & mounting):
            if not near or _lies_as_it_fell(selection.leaders[row], found[row].kind):
                found[row] = for_kind(settings[row], found[row].kind, False, plain=True)
    return found


def _lies_as_it_fell(obj: Object, kind: str | None) -> bool:
    record = storage.read(obj, storage.PLACED, [])
    return record is not None and (record.kind, record.options.toward) == (kind, "DOWN") and is_where_placed(obj)


def foliage_among(snapshot: Snapshot, parts: Array) -> Array:
    """Which of some parts (k,) belong to a plant, by how it was placed or by its names."""

    @cache
    def is_plant(obj: Object) -> bool:
        record = storage.read(obj, storage.PLACED, [])
        kind = (record and record.kind) or (named_kind(obj, None) or [None])[0]
        return kind == "TREE" if kind else obj.parent is not None and is_plant(obj.parent)

    low, high = (side[parts] for side in snapshot.boxes)
    standing = (high - low)[:, 2] > PLATFORM_SHARE * (high - low)[:, :2].max(1)  # A lawn called "Grass" is ground.
    owners, sources = snapshot.owners, snapshot.sources
    rows = [
        row
        for row in np.flatnonzero(standing).tolist()
        if is_plant(sources[parts[row]]) or is_plant(owners[parts[row]])
    ]
    return flagged(rows, len(parts)) & (length(high - low) < metres(TALLEST_TREE_METRES))


def narrowed_for_kinds(
    world: World, snapshot: Snapshot, parts: Array, props: Props, automatic: Array, near: Array, landing: bool
) -> World:
    """Nothing that Auto places (n,) lands on foliage, and a rooted prop passes through things of about its own size.

    In a world for being pushed out of, and not for `landing`, plants ignore plants, and rooted props what is small.
    `parts` (p,) are the world's in the snapshot, and `near` (k,) those of the world that can matter.
    """
    extent = np.subtract(*world.parts.boxes[::-1])
    size, rooted = length(extent), props.each("rooted")
    loose = (extent[:, 2] > PLATFORM_SHARE * extent[:, :2].max(1)) & (size < size.max(initial=0))
    foliage = flagged(near[foliage_among(snapshot, parts[near])], len(parts)) & loose

    def sees(own: Array, part: Array) -> Array:
        passed = (
            rooted[own]
            & loose[part]
            & (size[part] <= (NEIGHBOUR_RATIO if landing else STEP_SHARE) * props.shown.size[own])
        )
        return ~passed & ~(foliage[part] & (automatic | rooted if landing else props.foliage)[own])

    return world.narrowed(sees)
