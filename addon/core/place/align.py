"""The direction that each way of aligning gives a prop's up axis.

The footprint is the most level plane that lies on a 3 by 3 pattern of heights.
"""

import numpy as np

from ..arrays import NEXT, TINY, UP, Array, cross, dot, least, length, sums, unit
from ..mesh.mesh import area_vectors
from ..mesh.triangles import plan_sides
from ..query.ray import vertical_hits
from ..rotation import tilt_of, tilted_to
from ..spatial.bodies import Bodies
from ..spatial.tree import gathered
from ..spatial.world import World
from ..tolerances import STEP_SHARE, WALL_COSINE, noise
from .floors import Floors

CREASE_COSINE = 0.5  # Faces that meet at a sharper angle are not smoothed together.
# The footprint is the plane that lies on the ground under these points: four directions, then their opposites.
PATTERN = np.array([(1, 0), (0, 1), (1, 1), (1, -1), (-1, 0), (0, -1), (-1, -1), (-1, 1)], float)
INSET = 0.97  # Keeps the points off a wall or ledge that the base only abuts.
NARROWEST_SHARE = 0.1  # A pointed base is sampled over this share of the prop's width.
WALL_GRADE = np.tan(np.arccos(WALL_COSINE))
FEW_FACES = 32  # Gathering this many under a footprint is quicker than a search for each of its points.


def ground_normals(world: World, bodies: Bodies, pivot: Array, floors: Floors, align: str, by_bearing: bool) -> Array:
    """Normals (n, 3) of the ground as the alignment reads it, for bodies with local pivots (n, 3)."""
    points = bodies.to_world(pivot)
    if align == "FACE":
        return floors.normal
    if align == "SMOOTH":
        return smooth_normals(world, points, floors, bodies.ids)
    upright = bodies.turned(tilted_to(bodies.linear, np.tile(UP, (len(bodies), 1)), by_bearing), pivot)
    return footprint_normals(world, upright, points, floors)


def slopes(normal: Array, floors: Floors) -> Array:
    """Angles (n,) of the ground under props. A footprint does not follow a cliff, so there the face counts."""
    return tilt_of(np.where(floors.normal[:, 2:] < WALL_COSINE, floors.normal, normal))


def without_roll(normal: Array, linear: Array) -> Array:
    """Normals (n, 3) brought into the vertical plane through the local Y axes of poses (n, 3, 3)."""
    side = unit(cross(linear[:, :, 1].T, UP[:, None]).T)
    return unit(normal - side * (side * normal).sum(1, keepdims=True))


def smooth_normals(world: World, points: Array, floors: Floors, ids: Array) -> Array:
    """Angle-weighted vertex normals, interpolated at points (n, 3). Vertices join across seams and tiles."""
    rows = np.flatnonzero(floors.triangle >= 0)
    corners = world.corners(floors.triangle[rows], ids[rows])
    vertices = corners.reshape(3, -1)
    weld = noise(vertices.T, np.tile(length(corners[:, 1] - corners[:, 0], 0), 3))
    vertex, triangle = gathered(world.triangles(vertices - weld, vertices + weld, np.tile(ids[rows], 3)))
    own = np.tile(rows, 3)[vertex]
    around = world.corners(triangle, ids[own])
    edges = unit(around[:, NEXT] - around, 0)
    angles = np.arccos(np.clip(-dot(edges, edges[:, [2, 0, 1]]), -1, 1))
    angle = (angles * (length(around - vertices[:, None, vertex], 0) <= weld[vertex])).sum(0)
    normal = unit(area_vectors(around), 0) * np.where(floors.flipped[own], -1, 1)
    weight = angle * (dot(normal, floors.normal[own].T) >= CREASE_COSINE)
    at_corners = unit(sums(vertex, normal * weight, vertices.shape[1]), 0).reshape(3, 3, -1)
    shares = np.abs(plan_sides(corners, points[rows].T)[0])
    blended = unit((at_corners * shares).sum(1), 0).T
    normals = floors.normal.copy()
    normals[rows] = np.where(blended[:, 2:] > 0, blended, normals[rows])
    return normals


def footprint_normals(world: World, upright: Bodies, pivots: Array, floors: Floors) -> Array:
    """Normals (n, 3) for upright bodies with world pivots (n, 3). They depend on no height or tilt."""
    width = upright.bounds[:, 1, :2] - upright.bounds[:, 0, :2]
    half = np.maximum(INSET * upright.shapes.base.half[upright.shape], NARROWEST_SHARE * width / 2)
    half = np.maximum(half, NARROWEST_SHARE**2 * half.max(1, keepdims=True))
    arms = (upright.linear[:, :, :2] * half[:, None]).transpose(2, 1, 0).copy()  # (2, 3, n)
    arms[:, 2] = 0
    offsets = np.einsum("pa,ain->ipn", PATTERN, arms[:, :2])
    step = STEP_SHARE * np.minimum(upright.extent[:, 2], 2 * length(arms, 1).max(0))
    arms[:, 2] = _supporting_rises(_heights(world, upright, pivots, floors, offsets, step))
    normal = cross(*arms)
    measured = (length(arms, 1).min(0) > upright.noise) & (floors.triangle >= 0)
    return np.where(measured[:, None], unit(normal * np.sign(normal[2]), 0).T, floors.normal)


def _heights(world: World, bodies: Bodies, pivots: Array, floors: Floors, offsets: Array, step: Array) -> Array:
    """Heights (8, n) above each floor at offsets (2, 8, n). Past a wall or a drop, the floor's plane goes on."""
    count, points = len(bodies), len(PATTERN)
    distance, gradient = length(offsets, 0), -floors.normal.T[:2] / floors.normal[:, 2]
    grade = length(gradient, 0)
    within = step + bodies.margin + distance.max(0) * np.maximum(grade, WALL_GRADE)
    between = floors.height + np.array([-within, within])
    bundles = 1 if _lie_on_few_faces(world, floors, bodies.ids, distance.max(0)) else points
    samples = (pivots.T[:2, None] + offsets).T.reshape(-1, points // bundles, 2)
    hits = vertical_hits(world, samples, *(each.repeat(bundles, -1) for each in (bodies.noise, bodies.ids, between)))
    body, distance = hits.query // points, distance.T.ravel()[hits.query]
    rise = hits.height - floors.height[body]
    # Only slopes explain a big difference in height. Between level surfaces it is another storey.
    slope = np.maximum(grade[body], np.minimum(length(hits.normal[:2], 0) / np.abs(hits.normal[2]), WALL_GRADE))
    near = floors.is_floor(body, hits.normal) & (np.abs(rise) <= (step + bodies.margin)[body] + distance * slope)
    found = -least(hits.query[near], -rise[near], count * points).reshape(count, points).T
    # The pivot may be on the bevel of a step, whose slope says nothing about the floor around it.
    continued = (floors.normal[:, 2] >= WALL_COSINE) * (offsets * gradient[:, None]).sum(0)
    return np.where(np.isfinite(found), found, continued)


def _lie_on_few_faces(world: World, floors: Floors, ids: Array, radius: Array) -> bool:
    """Whether footprints with radii (n,) cover FEW_FACES on average, judged by the widths of their floors."""
    rows = np.flatnonzero(floors.triangle >= 0)
    corners = world.corners(floors.triangle[rows], ids[rows])
    width = np.abs(area_vectors(corners)[2]) / length(corners[:2, NEXT] - corners[:2], 0).max(0)
    return bool(((2 * radius[rows] / np.maximum(width, TINY)) ** 2).sum() < FEW_FACES * len(rows))


def _supporting_rises(heights: Array) -> Array:
    """The rise (2, n) along each arm of the plane that lies on heights (8, n), and on zero at the centre.

    It is the plane that is lowest over the centre, and of those the most level.
    """
    east, north, northeast, southeast, west, south, southwest, northwest = heights
    centre = np.maximum.reduce(
        [
            np.zeros_like(east),
            *(heights[:4] + heights[4:]) / 2,
            *np.array([east + north + southwest, north + west + southeast]) / 3,
            *np.array([west + south + northeast, south + east + northwest]) / 3,
            *np.array([northeast + northwest + 2 * south, southeast + southwest + 2 * north]) / 4,
            *np.array([northeast + southeast + 2 * west, northwest + southwest + 2 * east]) / 4,
        ]
    )
    low, high = heights[:4] - centre, centre - heights[4:]  # Limits on x, y, x + y and x - y.
    x_first = _most_level(low, high)
    y_first = _most_level(np.array([low[1], low[0], low[2], -high[3]]), np.array([high[1], high[0], high[2], -low[3]]))
    return (x_first + y_first[::-1]) / 2


def _most_level(low: Array, high: Array) -> Array:
    """The x nearest zero within limits (4, n) on x, y, x + y and x - y; then the y nearest zero."""
    x = np.clip(
        0,
        np.maximum.reduce([low[0], low[2] - high[1], low[3] + low[1], (low[2] + low[3]) / 2]),
        np.minimum.reduce([high[0], high[2] - low[1], high[3] + high[1], (high[2] + high[3]) / 2]),
    )
    y = np.clip(
        0, np.maximum.reduce([low[1], low[2] - x, x - high[3]]), np.minimum.reduce([high[1], high[2] - x, x - low[3]])
    )
    return np.array([x, y])
