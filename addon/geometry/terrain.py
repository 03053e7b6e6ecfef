"""Everything that may be ground, from which only the part near the props is indexed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import NO_INDICES, Array, apply, members
from .ground import Ground, Sight
from .mesh import Mesh, joined
from .occupancy import Grid, faces_in_box
from .tolerances import MAX_GROUND_TRIANGLES, noise, refuse_above

GRID_CELLS = 768
WORTH_CULLING = 2000  # Fewer triangles than this are indexed faster than they are culled.
MOSTLY_NEEDED = 0.8  # Past this share, cutting out the rest costs more than indexing it.
FEWER = "Pick a terrain, mark foliage as Never Ground, or use collision models"
REGION_SLACK = 16  # In steps of rounding noise; covers the slack of a height query.


def world_boxes(bounds: Array, linear: Array, origin: Array) -> tuple[Array, Array]:
    """Low and high corners (n, 3) around local boxes (n, 2, 3) under poses (n, 3, 3) and (n, 3)."""
    centre = apply(linear, (bounds[:, 0] + bounds[:, 1]) / 2) + origin
    half = apply(np.abs(linear), (bounds[:, 1] - bounds[:, 0]) / 2)
    return centre - half, centre + half


@dataclass(frozen=True)
class Terrain:
    """Parts of the ground: each is one of the meshes under a matrix."""

    meshes: Sequence[Mesh]
    mesh: Array  # (parts,)
    matrices: Array  # (parts, 4, 4)
    sees: Sight | None = None  # For props that have different terrains.

    def boxes(self) -> tuple[Array, Array]:
        """Low and high corners (parts, 3)."""
        used, mesh = np.unique(self.mesh, return_inverse=True)
        bounds = np.array([self.meshes[index].bounds for index in used]).reshape(-1, 2, 3)
        return world_boxes(bounds[mesh], self.matrices[:, :3, :3], self.matrices[:, :3, 3])

    def flattened(self, parts: Array | None = None) -> tuple[Mesh, Array]:
        """The chosen parts, or all, as one mesh in world space, and the part (f,) of each face."""
        parts = np.arange(len(self.mesh)) if parts is None else parts
        groups = [(self.meshes[index], parts[rows]) for index, rows in members(self.mesh[parts])]
        refuse_above(sum(len(mesh) * len(own) for mesh, own in groups), MAX_GROUND_TRIANGLES, "triangles", FEWER)
        whole = joined([mesh.copies(self.matrices[own]) for mesh, own in groups])
        if len(parts) == 1:
            return whole, np.broadcast_to(parts, len(whole))
        return whole, np.concatenate([NO_INDICES, *(np.repeat(own, len(mesh)) for mesh, own in groups)], dtype=np.int32)

    def whole(self) -> Ground:
        return Ground(*self.flattened(), self.sees)

    def near(self, low: Array, high: Array, with_neighbours: bool = False) -> Ground:
        """The ground that meets any of the rectangles (n, 2) in plan, and perhaps a little more.

        `with_neighbours` adds the triangles that touch those, which smooth normals need.
        """
        slack = REGION_SLACK * noise(high, 1.0)[:, None]
        low, high = low - slack, high + slack
        outer = low.min(0), high.max(0)
        grid = Grid(*outer, min(GRID_CELLS, 32 * len(low)))
        grid.fill(grid.cells(low.T), grid.cells(high.T))
        part_low, part_high = self.boxes()
        parts = np.flatnonzero(grid.meets(grid.cells(part_low.T), grid.cells(part_high.T)))
        mesh, part = self.flattened(parts)
        if len(mesh) > WORTH_CULLING:
            covered = np.prod(part_high[parts, :2].max(0) - part_low[parts, :2].min(0))
            if np.prod(outer[1] - outer[0]) < covered / 2:
                kept = faces_in_box(mesh, *outer)
                mesh, part = mesh.subset(kept), part[kept]
        if len(mesh) > WORTH_CULLING and len(low) > 1:
            kept = grid.occupied_faces(mesh)
            if len(kept) < MOSTLY_NEEDED * len(mesh):
                mesh, part = mesh.subset(kept), part[kept]
        if with_neighbours and len(mesh):
            face_low, face_high = mesh.boxes()
            return self.near(face_low[:2].T, face_high[:2].T)
        return Ground(mesh, part, self.sees)
