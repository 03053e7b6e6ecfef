"""Exact tests on pairs of triangles, (3 axes, 3 corners, n) each."""

import numpy as np

from .arrays import NEXT, Array, cross, dot, ratio, unit
from .mesh import area_vectors
from .tolerances import ROUNDING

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
    edge, pair = np.nonzero(np.sign(distance) != np.sign(distance[NEXT]))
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


def within(a: Array, b: Array, distance: Array) -> Array:
    """Which pairs (n,) meet, or come within a distance (n,) corner to face or edge to edge."""
    found = meet(a, b)
    for points, triangles in [(a, b), (b, a)]:
        corner, pair = np.nonzero(np.abs(plane_distances(points, triangles)[0]) <= distance)
        found[pair[_faces(triangles.take(pair, axis=2), points[:, corner, pair])]] = True
    own, other = (a[:, NEXT] - a)[:, :, None], (b[:, NEXT] - b)[:, None]
    apart, square = b[:, None] - a[:, :, None], cross(own, other)
    squared = dot(square, square)
    shares = ratio(np.array([dot(cross(apart, other), square), dot(cross(apart, own), square)]), squared)
    passing = (np.abs(shares - 0.5) <= 0.5).all(0) & (dot(apart, square) ** 2 <= distance**2 * squared)
    return found | passing.any((0, 1))
