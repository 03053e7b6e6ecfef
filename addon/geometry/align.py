"""The direction that each way of aligning gives a prop's up axis."""

import numpy as np

from .arrays import NEXT, UP, Array, cross, dot, length, sums, unit
from .floors import Floors
from .footprint import footprint_normals
from .ground import Ground
from .mesh import area_vectors
from .rotation import tilt_of, tilted_to
from .shapes import Bodies
from .tolerances import WALL_COSINE, noise
from .tree import gathered

CREASE_COSINE = 0.5  # Faces that meet at a sharper angle are not smoothed together.


def ground_normals(ground: Ground, bodies: Bodies, pivot: Array, floors: Floors, align: str, by_bearing: bool) -> Array:
    """Normals (n, 3) of the ground as the alignment reads it, for bodies with local pivots (n, 3)."""
    points = bodies.to_world(pivot)
    if align == "FACE":
        return floors.normal
    if align == "SMOOTH":
        return smooth_normals(ground, points, floors)
    upright = bodies.turned(tilted_to(bodies.linear, np.tile(UP, (len(bodies), 1)), by_bearing), pivot)
    return footprint_normals(ground, upright, points, floors)


def slopes(normal: Array, floors: Floors) -> Array:
    """Angles (n,) of the ground under props. A footprint does not follow a cliff, so there the face counts."""
    return tilt_of(np.where(floors.normal[:, 2:] < WALL_COSINE, floors.normal, normal))


def without_roll(normal: Array, linear: Array) -> Array:
    """Normals (n, 3) brought into the vertical plane through the local Y axes of poses (n, 3, 3)."""
    side = unit(cross(linear[:, :, 1].T, UP[:, None]).T)
    return unit(normal - side * (side * normal).sum(1, keepdims=True))


def smooth_normals(ground: Ground, points: Array, floors: Floors) -> Array:
    """Angle-weighted vertex normals, interpolated at points (n, 3). Vertices join across seams and tiles."""
    rows = np.flatnonzero(floors.triangle >= 0)
    corners = ground.mesh.corners(floors.triangle[rows])
    vertices = corners.reshape(3, -1)
    weld = noise(vertices.T, np.tile(length(corners[:, 1] - corners[:, 0], 0), 3))
    vertex, triangle = gathered(ground.overlaps(vertices - weld, vertices + weld))
    around = ground.mesh.corners(triangle)
    edges = unit(around[:, NEXT] - around, 0)
    angles = np.arccos(np.clip(-dot(edges, edges[:, [2, 0, 1]]), -1, 1))
    angle = (angles * (length(around - vertices[:, None, vertex], 0) <= weld[vertex])).sum(0)
    own = np.tile(rows, 3)[vertex]
    normal = unit(area_vectors(around), 0) * np.where(floors.flipped[own], -1, 1)
    weight = angle * (dot(normal, floors.normal[own].T) >= CREASE_COSINE)
    at_corners = unit(sums(vertex, normal * weight, vertices.shape[1]), 0).reshape(3, 3, -1)
    x, y = corners[:2] - points[rows].T[:2, None]
    shares = np.abs(x * y[NEXT] - y * x[NEXT])[NEXT]
    blended = unit((at_corners * shares).sum(1), 0).T
    normals = floors.normal.copy()
    normals[rows] = np.where(blended[:, 2:] > 0, blended, normals[rows])
    return normals
