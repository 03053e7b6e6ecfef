"""The unselected props around the selected ones. They stay, but are props to those, and neither ground nor walls."""

from functools import cache
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, Boxes, flagged, length
from ...core.level.level import PLATFORM_SHARE
from ...core.place.push import NEIGHBOUR_RATIO
from ...core.spatial.tree import meeting_boxes
from .. import storage
from ..scene.family import ancestors
from ..things.kinds import named_kind
from ..things.things import Census
from ..units import metres

REACH_SIZES = 4  # A prop's surroundings reach this many of its sizes around it in plan.
TALLEST_TREE_METRES = 60
HEAVY_TRIANGLES = 100_000  # A finer prop of many parts is slow to make a body of, so it is one only where it must be.


class Surroundings(NamedTuple):
    objects: list[Object]
    instances: Array  # (k,) parts that a scatter or the ground instances, each a prop by itself


def surroundings(census: Census, parts: Array, boxes: Boxes, barred: set[Object], reach: float) -> Surroundings:
    """The props that some parts (k,) belong to, within `reach` of the sizes of some boxes (n, 3) in plan.

    Something far larger that was never dropped stays ground, as it would act anyway, unless it is a plant.
    """
    snapshot = census.snapshot
    low, high = (side[parts] for side in snapshot.boxes)
    size = length(boxes[1] - boxes[0])
    near = _in_plan((low, high), boxes, reach * size[:, None]) if reach < np.inf else np.ones(len(parts), bool)
    touching = _in_plan((low, high), boxes, 0)
    extent = high - low
    is_small = length(extent) <= NEIGHBOUR_RATIO * size.max()
    stands = extent[:, 2] > PLATFORM_SHARE * extent[:, :2].max(1)  # A lawn called "Grass" is ground.
    may_be_tree = stands & (length(extent) < metres(TALLEST_TREE_METRES))

    @cache
    def is_plant(obj: Object) -> bool:
        guess = named_kind(obj, None)
        return guess.kind == "TREE" if guess else obj.parent is not None and is_plant(obj.parent)

    scattered = {part for own in snapshot.node_instances.values() for part, _, _ in own}
    found: dict[Object, bool] = {}  # With whether it is over or under one of the boxes.
    instances = []
    for row in np.flatnonzero(near).tolist():
        part = int(parts[row])
        owner, source = snapshot.owners[part], snapshot.sources[part]
        is_known = any(map(storage.is_known_prop, (owner, *ancestors(owner))))
        if not (is_known or is_small[row] or (may_be_tree[row] and (is_plant(source) or is_plant(owner)))):
            continue
        prop = None if owner in barred else census.prop_of(owner)
        if prop is not None and prop not in barred and (part not in scattered or is_known):
            found[prop] = found.get(prop, False) or bool(touching[row])
        elif (source != owner or part in scattered) and stands[row] and (owner not in barred or is_plant(source)):
            instances.append(part)
    return Surroundings(_affordable(census, found, size.max()), np.array(instances, np.intp))


def _in_plan(boxes: Boxes, others: Boxes, reach: Array | float) -> Array:
    """Which boxes (k,) come within a reach (n, 1) of any of the others (n, 3), at any height."""
    spread = reach + np.array([0, 0, np.inf])
    met, _ = meeting_boxes(boxes, (others[0] - spread, others[1] + spread), 1)
    return flagged(met, len(boxes[0]))


def _affordable(census: Census, touching: dict[Object, bool], size: float) -> list[Object]:
    snapshot, roots = census.snapshot, census.family.roots(touching)
    holder = snapshot.holders(census.family, roots)
    parts = np.flatnonzero(holder >= 0)
    triangles = np.array([len(mesh) for mesh in snapshot.meshes])[snapshot.mesh[parts]]
    is_light = np.bincount(holder[parts], triangles, len(roots)) <= HEAVY_TRIANGLES
    is_small = length(np.subtract(*snapshot.boxes_around(holder, len(roots)))) <= NEIGHBOUR_RATIO * size
    return [obj for obj, light, small in zip(roots, is_light, is_small) if light or (small and touching.get(obj))]
