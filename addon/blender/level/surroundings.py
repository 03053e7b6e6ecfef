"""The unselected props around the selected ones. They stay, but are props to those, and neither ground nor walls."""

from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np
from bpy.types import Object

from ...core.arrays import TINY, Array, Boxes, length, members
from ...core.level.level import PLATFORM_SHARE
from ...core.place.options import Options
from ...core.place.push import NEIGHBOUR_RATIO
from ...core.spatial.tree import meeting_boxes
from .. import storage
from ..scene.family import ancestors
from ..scene.terrain import objects_of
from ..storage import Settings
from ..store.records import last_drops, read_records
from ..things.kinds import named_kind
from ..things.things import Things
from ..units import metres
from .groups import grouped, unusable_among
from .scope import Scope

REACH_SIZES = 4  # A prop's surroundings reach this many of its sizes around it in plan.
SIZE_CLASSES = 2  # Props are searched for in classes of size, this many for each doubling.
TALLEST_TREE_METRES = 60  # Anything larger that is named as a plant is a forest, and so ground.
HEAVY_TRIANGLES = 100_000  # A finer prop of many parts is slow to make a body of, so it is one only where it must be.


def in_its_surroundings(scope: Scope, reach: float = REACH_SIZES) -> Scope:
    """With its neighbours, if any prop's options make other props more to it than ground."""
    return with_neighbours(scope, reach) if scope.looks_around else scope


def with_neighbours(scope: Scope, reach: float = REACH_SIZES, boxes: Boxes | None = None) -> Scope:
    """With the props within `reach` of the sizes of the picked ones, where they are or were dropped, or of `boxes`."""
    things = scope.things
    roots, parts = _props_near(things, scope.solid, boxes or _boxes_of(scope), _barred(scope), reach)
    unusable = {obj for obj, _ in unusable_among(things, roots)}  # Those stay ground.
    roots = [obj for obj in roots if obj not in unusable]
    if not roots and not len(parts):
        return scope
    records = read_records(roots, scope.notes)

    @cache
    def standing(before: Settings | None) -> Settings:
        """Each has the options that it was dropped with, if it fell: as a load, it may have to land again."""
        fell = before is not None and before.options.toward == "DOWN" and not before.options.mode.simulated
        options = replace(before.options, random_yaw=0.0) if before and fell else Options()
        return Settings(options, next(iter(scope.terrains)), before.kind if before else None)

    asked = {obj: standing(records[obj].settings if obj in records else None) for obj in roots}
    return replace(
        scope,
        neighbours=grouped(things, asked, []),
        neighbour_parts=parts,
        asked=scope.asked | asked,
        records=scope.records | records,
        alone=scope,
    )


def _boxes_of(scope: Scope) -> Boxes:
    """The boxes (k, 3) of the props, and those in which they were dropped."""
    matrices = scope.matrices
    low, high = scope.snapshot.boxes_around(scope.prop_of_part, len(matrices))
    points = np.flatnonzero((low == high).all(1))
    low[points] = high[points] = matrices[points, :3, 3]
    last = last_drops(scope.records, scope.object_leaders, len(matrices))
    moved = np.flatnonzero(last.exists & ~last.is_pose(matrices))
    back = last.matrix[moved, :, 3] - matrices[moved, :3, 3]
    return np.concatenate([low, low[moved] + back]), np.concatenate([high, high[moved] + back])


def _barred(scope: Scope) -> set[Object]:
    """What is no neighbour: the props' ancestors, their scatters, and their terrains but for the props in those."""
    barred = {ancestor for obj in scope.objects for ancestor in ancestors(obj)}
    barred.update(each.owner for each in scope.scatters)
    for terrain in filter(None, scope.terrains.values()):
        inside = objects_of(scope.things.family, terrain)
        barred.update(obj for obj in inside if obj == terrain or not storage.is_known_prop(obj))
    return barred


def _props_near(
    things: Things, parts: Array, boxes: Boxes, barred: set[Object], reach: float
) -> tuple[list[Object], Array]:
    """The roots and the instances (parts) among some parts (k,), within `reach` of the sizes of boxes (n, 3) in plan.

    Something far larger that was never dropped stays ground, as it would act anyway, unless it is a plant.
    """
    snapshot = things.snapshot
    low, high = (side[parts] for side in snapshot.boxes)
    size = length(boxes[1] - boxes[0])
    largest_near = _largest_within((low, high), boxes, size, reach)
    near = largest_near >= 0
    largest_over = _largest_within((low, high), boxes, size, 0)
    extent = high - low
    is_small = length(extent) <= NEIGHBOUR_RATIO * largest_near
    stands = extent[:, 2] > PLATFORM_SHARE * extent[:, :2].max(1)  # A lawn called "Grass" is ground.
    may_be_tree = stands & (length(extent) < metres(TALLEST_TREE_METRES))

    @cache
    def is_plant(obj: Object) -> bool:
        guess = named_kind(obj, None)
        return guess.kind == "TREE" if guess else obj.parent is not None and is_plant(obj.parent)

    scattered = {part for own in snapshot.node_instances.values() for part, _, _ in own}
    found: dict[Object, float] = {}  # With the size of the largest box that it is over or under.
    instances = []
    for row in np.flatnonzero(near).tolist():
        part = int(parts[row])
        owner, source = snapshot.owners[part], snapshot.sources[part]
        is_known = any(map(storage.is_known_prop, (owner, *ancestors(owner))))
        if not (is_known or is_small[row] or (may_be_tree[row] and (is_plant(source) or is_plant(owner)))):
            continue
        prop = None if owner in barred else things.prop_of(owner)
        if prop is not None and prop not in barred and (part not in scattered or is_known):
            found[prop] = max(found.get(prop, -np.inf), largest_over[row])
        elif (source != owner or part in scattered) and stands[row] and (owner not in barred or is_plant(source)):
            instances.append(part)
    return _affordable(things, found), np.array(instances, np.intp)


def _largest_within(parts: Boxes, boxes: Boxes, size: Array, reach: float) -> Array:
    """For each part (k,), about the size of the largest box (n, 3) that has it within `reach` of its sizes in plan.

    It is minus infinity if there is none. So a large prop far away changes nothing about the parts around a small one.
    """
    if reach == np.inf:
        return np.full(len(parts[0]), size.max())
    spread = reach * size[:, None] + np.array([0, 0, np.inf])
    largest = np.full(len(parts[0]), -np.inf)
    # One search for each class of sizes may stop at its first find, which keeps a crowd near linear.
    for size_class, rows in members(np.ceil(SIZE_CLASSES * np.log2(size + TINY)).astype(int)):
        met, _ = meeting_boxes(parts, (boxes[0][rows] - spread[rows], boxes[1][rows] + spread[rows]), 1)
        largest[met] = 2 ** (size_class / SIZE_CLASSES)
    return largest


def _affordable(things: Things, largest_over: dict[Object, float]) -> list[Object]:
    """The roots among some objects, but for heavy ones that are far larger than any prop over or under them."""
    snapshot, roots = things.snapshot, things.family.roots(largest_over)
    holder = snapshot.holders(things.family, roots)
    parts = np.flatnonzero(holder >= 0)
    triangles = np.array([len(mesh) for mesh in snapshot.meshes])[snapshot.mesh[parts]]
    is_light = np.bincount(holder[parts], triangles, len(roots)) <= HEAVY_TRIANGLES
    sizes = length(np.subtract(*snapshot.boxes_around(holder, len(roots))))
    is_small = sizes <= NEIGHBOUR_RATIO * np.array([largest_over.get(obj, 0) for obj in roots])
    return list(compress(roots, is_light | is_small))
