"""Exact tests on triangles, (3 axes, 3 corners, n): against rays, and against each other."""

import numpy as np

from ..arrays import NEXT, TINY, Array, cross, dot, length, ratio, rows_and_columns, unit
from ..tolerances import ROUNDING
from .mesh import area_vectors

EDGE_SLACK = 1e-9  # As a share of a triangle: a point this near its border is on it.


def plane_distances(points: Array, triangles: Array) -> tuple[Array, Array]:
    """Signed distances (3, n) of one triangle's corners from another's plane, and that plane's normal."""
    normal = unit(area_vectors(triangles), 0)
    return dot(points - triangles[:, :1], normal[:, None]), normal


def piercings(edges_of: Array, triangles: Array, flat: Array | float) -> tuple[Array, Array]:
    """Where the edges of some triangles pass through others: the pair (k,) and the point (3, k).

    An end within `flat` (n,) of the plane is on it, and an edge that lies in the plane pierces nothing.
    """
    distance, _ = plane_distances(edges_of, triangles)
    distance[np.abs(distance) <= flat] = 0
    edge, pair = rows_and_columns(np.sign(distance) != np.sign(distance[NEXT]))
    end = np.take(NEXT, edge)
    start_distance, end_distance = distance[edge, pair], distance[end, pair]
    # Written the same from either end, so that two triangles that share the edge agree to the last bit.
    span = start_distance - end_distance
    point = edges_of[:, end, pair] * (start_distance / span) - edges_of[:, edge, pair] * (end_distance / span)
    inside = _faces(triangles.take(pair, axis=2), point)
    return pair[inside], point[:, inside]


def _faces(triangles: Array, points: Array) -> Array:
    """Which points (3, n) are in their triangles, seen along the normal."""
    normal, arms = area_vectors(triangles), triangles - points[:, None]
    area = dot(normal, normal)
    return (dot(cross(arms, arms[:, NEXT]), normal[:, None]) >= -EDGE_SLACK * area).all(0) & (area > 0)


def cut_through(a: Array, b: Array, margin: Array) -> Array:
    """Which pairs (n,) pass through each other by more than the margin (n,), and do not merely touch."""
    found = np.zeros(a.shape[2], bool)
    (normal_a, wire_a), (normal_b, wire_b) = _cutting_planes(a, b), _cutting_planes(b, a)
    from_b, from_a = dot(a - b[:, :1], normal_b[:, None]), dot(b - a[:, :1], normal_a[:, None])
    straddle = np.minimum.reduce([from_b.max(0), -from_b.min(0), from_a.max(0), -from_a.min(0)])
    pair = np.flatnonzero((straddle > margin) & ~(wire_a & wire_b))
    line = unit(cross(normal_a[:, pair], normal_b[:, pair]), 0)[:, None]
    ends = []
    for corners, distance in [(a[:, :, pair], from_b[:, pair]), (b[:, :, pair], from_a[:, pair])]:
        along, share = dot(corners, line), ratio(distance, distance - distance[NEXT])
        cut = np.where((share >= 0) & (share <= 1), along + share * (along[NEXT] - along), np.nan)
        ends.append((np.fmin.reduce(cut), np.fmax.reduce(cut)))
    (start_a, end_a), (start_b, end_b) = ends
    found[pair] = np.minimum(end_a - start_b, end_b - start_a) > margin[pair]
    return found


def only_graze(a: Array, b: Array, margin: Array) -> Array:
    """Which pairs (n,) a move of the margin (n,) would part, at right angles to an edge of each.

    Two edges that meet at a shallow angle leave a cut that is far longer than it is deep.
    """
    edges_a, edges_b = (a[:, NEXT] - a)[:, :, None], (b[:, NEXT] - b)[:, None]
    axes = cross(edges_a, edges_b).reshape(3, 1, 9, a.shape[2])
    along_a, along_b = (dot((corners - a[:, :1])[:, :, None], axes) for corners in (a, b))  # (3 corners, 9 axes, n)
    overlap = np.minimum(along_a.max(0) - along_b.min(0), along_b.max(0) - along_a.min(0))
    return (overlap < margin * length(axes[:, 0], 0)).any(0)


def _cutting_planes(own: Array, other: Array) -> tuple[Array, Array]:
    """Unit normals (3, n), and which triangles (n,) are collapsed to a line.

    Such a wire takes the plane along an edge of the other triangle, which splits that one if the wire pierces it.
    """
    first, second = own[:, 1] - own[:, 0], own[:, 2] - own[:, 0]
    normal, squares = cross(first, second), np.array([dot(first, first), dot(second, second)])
    wire = dot(normal, normal) <= (ROUNDING * squares.max(0)) ** 2
    along = np.where(squares[0, wire] > squares[1, wire], first[:, wire], second[:, wire])
    normal[:, wire] = cross(along, other[:, 1, wire] - other[:, 0, wire])
    return unit(normal, 0), wire


def meet(a: Array, b: Array) -> Array:
    """Which pairs (n,) have an edge of one on or through the other."""
    found = np.zeros(a.shape[2], bool)
    found[piercings(a, b, 0.0)[0]] = True
    found[piercings(b, a, 0.0)[0]] = True
    return found


def closest_points(a: Array, b: Array) -> tuple[Array, Array]:
    """The nearest points (3, n) of two triangles: edge to edge, corner to face, or where they cross."""
    count = a.shape[2]
    own, other, apart = (a[:, NEXT] - a)[:, :, None], (b[:, NEXT] - b)[:, None], a[:, :, None] - b[:, None]
    own_square, other_square, both = dot(own, own) + TINY, dot(other, other) + TINY, dot(own, other)
    along_own, along_other = dot(own, apart), dot(other, apart)
    s = np.clip(
        (both * along_other - along_own * other_square) / np.maximum(own_square * other_square - both**2, TINY), 0, 1
    )
    t = np.clip((both * s + along_other) / other_square, 0, 1)
    s = np.clip((both * t - along_own) / own_square, 0, 1)
    ends = [[(a[:, :, None] + s * own).reshape(3, 9, count), (b[:, None] + t * other).reshape(3, 9, count)]]
    for points, triangles, way in [(a, b, 1), (b, a, -1)]:
        height, normal = plane_distances(points, triangles)
        foot = points - height * normal[:, None]
        over = np.array([_faces(triangles, foot[:, corner]) for corner in range(3)])
        ends.append([points, np.where(over, foot, np.inf)][::way])
    on_a, on_b = (np.concatenate(side, axis=1) for side in zip(*ends))
    best, row = length(on_a - on_b, 0).argmin(0), np.arange(count)
    on_a, on_b = on_a[:, best, row], on_b[:, best, row]
    for pair, point in (piercings(a, b, 0.0), piercings(b, a, 0.0)):
        on_a[:, pair] = on_b[:, pair] = point
    return on_a, on_b


def plan_sides(corners: Array, points: Array) -> tuple[Array, Array]:
    """Seen from above, the unscaled barycentric weights (3, n) of points (2 or 3, n), and the opposite edges' spans."""
    around = corners[:2].take([*NEXT, NEXT[0]], axis=1) - points[:2, None]
    start, end = around[:, :3], around[:, 1:]
    sides = start[0] * end[1] - start[1] * end[0]
    return sides * np.sign(sides.sum(0)), np.abs(end - start).sum(0)


def ray_times(start: Array, direction: Array, corners: Array) -> tuple[Array, Array]:
    """How far along rays (3, n) triangles (3, 3, n) lie, infinite for a miss, and which are hit from behind."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    offset = start - corners[:, 0]
    beside, above = cross(direction, second), cross(offset, first)
    facing = dot(first, beside)
    u, v, time = ratio(np.array([dot(offset, beside), dot(direction, above), dot(second, above)]), facing)
    hit = (u >= -ROUNDING) & (v >= -ROUNDING) & (u + v <= 1 + ROUNDING) & (time >= 0)
    return np.where(hit, time, np.inf), facing < 0
