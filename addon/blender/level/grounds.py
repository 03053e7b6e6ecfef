"""The parts of a snapshot that the props of a selection land on, and the worlds made of them."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ...core.spatial.world import World
from .. import storage
from ..scene.terrain import Source
from ..storage import TerrainName
from ..store.records import tag_of
from ..things.things import Census


class Grounds:
    """Each of `parts`, `solid` and `water` lists parts of the snapshot."""

    def __init__(
        self, census: Census, terrains: dict[TerrainName | None, Source | None], free: Array, all_solid: bool
    ) -> None:
        """Only the `free` parts (n,) are used. With `all_solid`, what is outside the terrains is in the way too."""
        self._census, self._free = census, free
        self.of_terrain = {name: census.surfaces(source, free) for name, source in terrains.items()}  # Masks (n,).
        is_ground = np.any([*self.of_terrain.values()], axis=0)
        self.parts = self.solid = np.flatnonzero(is_ground)
        if all_solid and None not in terrains:
            self.solid = np.flatnonzero(is_ground | census.surfaces(None, free))

    @property
    def water(self) -> Array:
        return np.setdiff1d(np.flatnonzero(self._census.water & self._free), self.parts)

    def world(self, parts: Array, terrains: list[TerrainName | None], boats: Array | None = None) -> World:
        """Of some parts. Each prop sees only its own terrain (n,), and water if it is among the `boats` (n,)."""
        snapshot = self._census.snapshot
        if len(self.of_terrain) < 2 and boats is None:
            return World(snapshot.forest, snapshot.parts(parts))
        order = {name: index for index, name in enumerate(self.of_terrain)}
        terrain = np.array([order[name] for name in terrains])
        seen = np.array([*self.of_terrain.values()])[:, parts]
        is_water = seen.sum(0) == 0
        sees_water = np.zeros(len(terrains), bool) if boats is None else boats

        def sees(prop: Array, part: Array) -> Array:
            return seen[terrain[prop], part] | (is_water[part] & sees_water[prop])

        return World(snapshot.forest, snapshot.parts(parts), sees)

    def solids(self) -> World:
        return World(self._census.snapshot.forest, self._census.snapshot.parts(self.solid))

    def never_dropped(self, parts: Array, dropped: list[Object]) -> Array:
        """Those of the parts that belong to no prop that was ever dropped, or is among those being `dropped`."""
        snapshot, family = self._census.snapshot, self._census.family
        owners = [snapshot.owners[part] for part in parts.tolist()]
        tops = storage.having(family.objects if family.children else owners, storage.PLACED)
        moving = set(family.with_descendants(tops + dropped))
        bare = ~np.fromiter(map(moving.__contains__, owners), bool, len(owners))
        scatters = [own for obj, own in snapshot.node_instances.items() if storage.has(obj, storage.SCATTERED)]
        seated = [part for own in scatters for part, _, _ in own]
        return parts[bare & ~np.isin(parts, seated)]

    def tags(self, parts: Array) -> Array:
        """A number (k,) that stands for the name of each part's object."""
        owners = self._census.snapshot.owners
        return np.array([tag_of(owners[part]) for part in parts.tolist()], float)
