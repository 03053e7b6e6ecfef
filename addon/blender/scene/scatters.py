"""Which objects scatter things with Geometry Nodes, as opposed to building one thing out of instances."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, determinants, length
from ...core.spatial.ordering import FLAT_SHARE
from .. import storage
from .snapshot import Snapshot

SPREAD_RATIO = 3  # A scatter, and any ground of its own, is this many times as wide as a typical instance is large.


class Scatter(NamedTuple):
    owner: Object
    parts: Array  # (k,) of the snapshot
    instance: Array  # (k,) that each is in, counted from zero
    ids: Array  # (instances,) as Blender numbers them

    @property
    def leading_parts(self) -> Array:
        return self.parts[np.flatnonzero(np.diff(self.instance, prepend=-1))]

    def models(self, snapshot: Snapshot) -> list[Object]:
        """What each instance's kind is told from: its source, unless the user gave the whole scatter a kind."""
        if storage.has(self.owner, storage.KIND):
            return [self.owner] * len(self.ids)
        return [snapshot.sources[part] for part in self.leading_parts.tolist()]


def scatters_among(snapshot: Snapshot, objects: Iterable[Object]) -> list[Scatter]:
    owned: dict[Object, list[int]] = {obj: [] for obj in objects if obj in snapshot.node_instances}
    for part, owner in enumerate(snapshot.owners if owned else ()):
        if owner in owned:
            owned[owner].append(part)
    found = []
    for obj in owned:
        listed = np.array(snapshot.node_instances[obj], np.intp).reshape(-1, 3)
        # A curve's own surface is listed as its first instance.
        own = len(listed) and obj.type != "MESH" and (snapshot.matrices[listed[0, 0]] == obj.matrix_world).all()
        parts, outer, inner = listed[int(own) :].T
        sized = (determinants(snapshot.matrices[parts, :3, :3]) != 0) & ~snapshot.broken[parts]
        parts, outer, inner = parts[sized], outer[sized], inner[sized]  # Scaling to zero is a way to hide some.
        if len(parts) < 2:
            continue
        ids = outer if np.ptp(outer) else inner  # Beside other geometry, all instances are inside one more.
        fresh = np.append(True, ids[1:] != ids[:-1])
        scatter = Scatter(obj, parts, np.cumsum(fresh) - 1, ids[fresh])
        if _is_spread_out(snapshot, scatter, owned[obj]):
            found.append(scatter)
    return found


def _is_spread_out(snapshot: Snapshot, scatter: Scatter, owned: list[int]) -> bool:
    """`owned` are all the parts of the scatter's owner."""
    low, high = snapshot.boxes
    starts = np.flatnonzero(np.diff(scatter.instance, prepend=-1))
    lows, highs = np.minimum.reduceat(low[scatter.parts], starts), np.maximum.reduceat(high[scatter.parts], starts)
    least_width = SPREAD_RATIO * np.median(length(highs - lows))
    if (highs.max(0) - lows.min(0))[:2].max() < least_width:
        return False
    surface = np.setdiff1d(owned, scatter.parts)
    if not len(surface):
        return True
    extent = high[surface].max(0) - low[surface].min(0)
    width = extent[:2].max()
    return bool(not extent.any() or (width >= least_width and extent[2] <= FLAT_SHARE * width))
