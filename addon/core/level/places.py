"""The places of a level that are to be kept clear. keep_clear.py says of what."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import NO_INDICES, UP, Array, unit
from ..mesh.mesh import Mesh
from ..spatial.bodies import Bodies, Shapes
from ..spatial.world import Parts
from ..things.clearances import UPRIGHT_COSINE


class PlacePrisms(NamedTuple):
    """Upright convex prisms that together hold the zones and doorways."""

    place: Array  # (h,) sorted
    corners: Array  # (h, 6, 3)
    axes: Array  # (h, 5, 3) the unit normals of their faces


def _no_parts() -> Parts:
    return Parts([], NO_INDICES, np.empty((0, 4, 4)))


@dataclass(frozen=True)
class ClearPlaces:
    """All in world space. Zones and doorways have an inside, and are numbered. Roads and water are surfaces."""

    meshes: list[Mesh] = field(default_factory=list)  # A closed one for each zone and doorway.
    is_zone: Array = field(default_factory=lambda: np.zeros(0, bool))  # (k,)
    owner: Array = field(default_factory=lambda: NO_INDICES)  # (k,) the prop that the zone or door is a part of, or -1
    roads: Parts = field(default_factory=_no_parts)
    water: Parts = field(default_factory=_no_parts)

    @cached_property
    def solids(self) -> Bodies:
        """The zones and doorways (k,), in their true shapes."""
        centres = np.array([mesh.bounds.mean(0) for mesh in self.meshes]).reshape(-1, 3)
        shapes = Shapes([mesh.moved(-centre) for mesh, centre in zip(self.meshes, centres)])
        rows = np.arange(len(centres))
        return Bodies(shapes, rows, np.tile(np.eye(3), (len(rows), 1, 1)), centres, rows)

    @cached_property
    def prisms(self) -> PlacePrisms:
        """One under each face that points up, down to its place's lowest level.

        They are exact for a place of any outline with upright sides. Under an overhang they hold more than it does.
        """
        place = np.repeat(self.solids.ids, self.solids.triangle_counts)
        tops = np.concatenate([np.empty((0, 3, 3)), *(mesh.corners().T for mesh in self.meshes)])
        edges = np.roll(tops, -1, axis=1) - tops
        normals = unit(np.cross(edges[:, 0], edges[:, 1]))
        upward = normals[:, 2] > UPRIGHT_COSINE
        place, tops, edges, normals = place[upward], tops[upward], edges[upward], normals[upward, None]
        bottoms = tops.copy()
        bottoms[:, :, 2] = self.solids.boxes[0][place, 2:]
        axes = np.concatenate([unit(np.cross(edges, UP)), normals, np.broadcast_to(UP, normals.shape)], axis=1)
        return PlacePrisms(place, np.concatenate([tops, bottoms], axis=1), axes)
