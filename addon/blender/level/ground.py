"""The ground of a scope as worlds for the core."""

import numpy as np

from ...core.arrays import Array
from ...core.spatial.world import World
from .. import storage
from ..scene.snapshot import Snapshot
from ..storage import TerrainName
from ..store.records import tag_of
from .scope import Scope


def ground_world(scope: Scope, parts: Array, terrains: list[TerrainName | None], boats: Array | None = None) -> World:
    """Of some parts (k,). Each prop sees only its own terrain (n,), and water if it is among the `boats` (n,)."""
    snapshot = scope.snapshot
    if len(scope.terrains) < 2 and boats is None:
        return World(snapshot.forest, snapshot.parts(parts))
    order = {name: index for index, name in enumerate(scope.in_terrain)}
    terrain = np.array([order[name] for name in terrains])
    seen = np.array([*scope.in_terrain.values()])[:, parts]
    is_water = seen.sum(0) == 0
    sees_water = np.zeros(len(terrains), bool) if boats is None else boats

    def sees(prop: Array, part: Array) -> Array:
        return seen[terrain[prop], part] | (is_water[part] & sees_water[prop])

    return World(snapshot.forest, snapshot.parts(parts), sees)


def never_dropped(scope: Scope, parts: Array) -> Array:
    """Those of the parts (k,) that belong to no prop that was ever dropped."""
    snapshot, family = scope.snapshot, scope.things.family
    owners = [snapshot.owners[part] for part in parts.tolist()]
    tops = storage.having(family.objects if family.children else owners, storage.PLACED)
    moving = set(family.with_descendants(tops + scope.dropped_before))
    bare = ~np.fromiter(map(moving.__contains__, owners), bool, len(owners))
    scatters = [own for obj, own in snapshot.node_instances.items() if storage.has(obj, storage.SCATTERED)]
    seated = [part for own in scatters for part, _, _ in own]
    return parts[bare & ~np.isin(parts, seated)]


def tags_of(snapshot: Snapshot, parts: Array) -> Array:
    """A number (k,) that stands for the name of each part's object."""
    return np.array([tag_of(snapshot.owners[part]) for part in parts.tolist()], float)
