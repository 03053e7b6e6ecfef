"""Overlap: which triangles of a body come near, or cut, those of the world or of another body."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Pairs, apply, columns_of, distinct, dot, length, world_boxes
from ..mesh.mesh import area_vectors
from ..mesh.triangles import cut_through, meet
from ..spatial.bodies import Bodies
from ..spatial.tree import Test, regrouped
from ..spatial.world import Sight, World
from ..tolerances import PAIRS_AT_ONCE

LARGE_RATIO = 4


class Near(NamedTuple):
    """Pairs of triangles that may meet."""

    row: Array  # (k,) the body, or pair of bodies
    own: Array  # (3, 3, k) in world space
    other: Array  # (3, 3, k)
    other_face: Array  # (k,) a triangle of the world, or a face of the other body's shapes


def pair_margin(a: Bodies, b: Bodies) -> Array:
    """Surfaces of the pairs that are closer than this (n,) touch. The smaller body sets it."""
    return np.minimum(a.margin, b.margin)


def near_world(world: World, bodies: Bodies, reach: Array, counts: Sight | None = None) -> Iterator[Near]:
    """Within `reach` (n,). The caller may lower that on the way, or make it NaN to hear no more of a body.

    `counts(bodies, triangles)` leaves some triangles out.
    """
    low, high = bodies.boxes
    for body, triangle in regrouped(world.triangles(low.T - reach, high.T + reach, bodies.ids), 2 * PAIRS_AT_ONCE):
        kept = ~np.isnan(reach[body]) & (counts is None or counts(body, triangle))
        body, triangle = body[kept], triangle[kept]
        yield from _near_triangles(bodies, body, world.corners(triangle, bodies.ids[body]), triangle, reach)


def near_each_other(a: Bodies, b: Bodies, reach: Array) -> Iterator[Near]:
    """The same for the pairs (a[i], b[i])."""
    for pair, face in regrouped(faces_within(b, a, reach), 2 * PAIRS_AT_ONCE):
        yield from _near_triangles(a, pair, b.corners(pair, face), face, reach)


def faces_within(bodies: Bodies, around: Bodies, reach: Array) -> Iterator[Pairs]:
    """Batches of (row, face) for the faces of each body that may lie in the box of the one `around` it."""
    shift = apply(bodies.inverse, around.origin - bodies.origin)
    low, high = world_boxes(around.bounds, bodies.inverse @ around.linear, shift)
    slack = np.abs(bodies.inverse).sum(2) * reach[:, None]
    in_box = bodies.shapes.tree.box_test((low - slack).T, (high + slack).T)
    return bodies.shapes.tree.search(
        lambda row, node: in_box(row, node) & (reach[row, None] >= 0), len(bodies), bodies.shape
    )


def _near_triangles(bodies: Bodies, body: Array, corners: Array, labels: Array, reach: Array) -> Iterator[Near]:
    """Walk world triangles (3, 3, k) down their bodies' trees, by box and by plane."""
    shapes = bodies.shapes
    inverse = columns_of(bodies.inverse.reshape(-1, 9), body).reshape(3, 3, 1, -1)
    moved = corners - columns_of(bodies.origin, body)[:, None]
    local = inverse[:, 0] * moved[0] + inverse[:, 1] * moved[1] + inverse[:, 2] * moved[2]
    normal = area_vectors(local)
    plane = np.vstack([normal, dot(normal, local[:, 0]), length(dot(inverse[:, :, 0], normal[:, None]), 0)])
    low, high, tree = local.min(1), local.max(1), shapes.tree
    stretch = length(inverse[:, :, 0], 1)  # How far a step of one in the world can go along each local axis.
    # The plane of a triangle that is no larger than a body's own bounds it little better than its box.
    large = (high - low).max(0) > LARGE_RATIO * shapes.face_sizes[bodies.shape[body]]
    among_large = np.cumsum(large) - 1

    def tests() -> tuple[Array, Test, Test | None]:
        slack = reach[body]
        level, depth = plane[3:4, large], (plane[4] * slack)[large]
        in_slab = tree.turned_box_test(normal[None, :, large], level - depth, level + depth) if large.any() else None
        return reach.copy(), tree.box_test(low - stretch * slack, high + stretch * slack), in_slab

    def test(query: Array, node: Array) -> Array:
        passed = in_box(query, node)
        passed[np.isnan(reach).take(body.take(query))] = False
        if in_slab is not None:
            rows = np.flatnonzero(large.take(query))
            passed[rows] &= in_slab(among_large.take(query.take(rows)), node.take(rows))
        return passed

    reached, in_box, in_slab = tests()
    for query, face in regrouped(tree.search(test, len(body), bodies.shape[body]), PAIRS_AT_ONCE // 2):
        own = plane.take(query, axis=1)
        heights, slack = dot(shapes.mesh.corners(face), own[:3, None]) - own[3], own[4] * reach[body[query]]
        reaches = (heights.min(0) <= slack) & (heights.max(0) >= -slack)
        query, face = query[reaches], face[reaches]
        row = body[query]
        yield Near(row, bodies.corners(row, face), corners.take(query, axis=2), labels[query])
        if (reach < reached).any():
            reached, in_box, in_slab = tests()


def cutting(a: Bodies, b: Bodies) -> Array:
    """Which pairs (a[i], b[i]) have triangles that pass through each other."""
    margin = pair_margin(a, b)
    reach = margin.copy()
    for near in near_each_other(a, b, reach):
        reach[near.row[cut_through(near.own, near.other, margin[near.row])]] = np.nan
    return np.isnan(reach)


def overlap(world: World, bodies: Bodies, depth: Array | None = None, counts: Sight | None = None) -> Pairs:
    """The distinct (body, triangle of the world) that meet or, given a `depth` (n,), cut by more than that."""
    found = [np.empty((2, 0), np.int64)]
    for near in near_world(world, bodies, bodies.margin, counts):
        cut = meet(near.own, near.other) if depth is None else cut_through(near.own, near.other, depth[near.row])
        found.append(np.array([near.row[cut], near.other_face[cut]], np.int64))
    pairs = np.concatenate(found, axis=1)
    body, triangle = pairs[:, distinct(pairs)[0]]
    return body, triangle
