"""A rough copy of a dense mesh, for a solver whose time grows with the triangles under each body."""

import numpy as np

from ..arrays import NEXT, distinct, flagged, length, snapped, sums
from .mesh import Mesh


def coarsened(mesh: Mesh, cell: float) -> Mesh:
    """The mesh with the vertices in each cell of a grid merged, so that none moves further than across a cell.

    Triangles whose edges are all longer than a cell stay as they are, so a plain wall or floor keeps its exact place.
    """
    first, welded = distinct(mesh.points)
    points, faces = mesh.points[:, first], welded[mesh.faces]
    corners = mesh.corners()
    is_large = length(corners[:, NEXT] - corners, 0).min(0) > cell
    stays = flagged(faces[is_large].ravel(), len(first))

    # A vertex that stays has a cluster to itself.
    own_cluster = np.where(stays, np.arange(len(first)), -1)
    one_each, cluster = distinct(np.vstack([snapped(points, cell), own_cluster]))
    merged = sums(cluster, points, len(one_each)) / np.bincount(cluster)
    faces = cluster[faces]
    has_area = (faces != faces[:, NEXT]).all(1)
    return Mesh(merged, faces[has_area].astype(np.int32))
