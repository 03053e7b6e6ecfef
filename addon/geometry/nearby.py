"""The broad phase of collisions: which triangles of a body lie near those of another, or of the ground."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .arrays import NO_INDICES, Array, columns_of, dot, pair_keys
from .ground import Ground
from .mesh import area_vectors
from .shapes import Bodies
from .terrain import world_boxes
from .tree import BRANCHES, Pairs, regrouped
from .triangles import cut_through, meet

AT_ONCE = 16384


class Near(NamedTuple):
    """Pairs of triangles that may meet."""

    row: Array  # (k,) the body, or pair of bodies
    own: Array  # (3, 3, k) in world space
    other: Array  # (3, 3, k)
    own_face: Array  # (k,)
    other_face: Array  # (k,)


def pair_margin(a: Bodies, b: Bodies) -> Array:
    """Surfaces of the pairs that are closer than this (n,) touch. The smaller body sets it."""
    return np.minimum(a.margin, b.margin)


def near_ground(ground: Ground, bodies: Bodies, margin: Array, done: Array | None = None) -> Iterator[Near]:
    """Within `margin` (n,). The caller may set `done` (n,) on the way, to hear no more of a body."""
    low, high = bodies.boxes
    for body, triangle in regrouped(ground.overlaps(low.T - margin, high.T + margin, bodies.ids), AT_ONCE):
        yield from _near_triangles(bodies, body, ground.mesh.corners(triangle), triangle, margin, done)


def near_each_other(a: Bodies, b: Bodies, margin: Array, done: Array | None = None) -> Iterator[Near]:
    """The same for the pairs (a[i], b[i])."""
    for pair, face in regrouped(faces_within(b, a, margin, done), AT_ONCE):
        yield from _near_triangles(a, pair, b.corners(pair, face), face, margin, done)


def faces_within(bodies: Bodies, around: Bodies, margin: Array, done: Array | None = None) -> Iterator[Pairs]:
    """Batches of (row, face) for the faces of each body that may lie in the box of the one `around` it."""
    shift = np.einsum("nij,nj->ni", bodies.inverse, around.origin - bodies.origin)
    low, high = world_boxes(around.bounds, bodies.inverse @ around.linear, shift)
    slack = np.abs(bodies.inverse).sum(2) * margin[:, None]
    tree = bodies.shapes.tree
    in_box = tree.box_test((low - slack).T, (high + slack).T)
    test = in_box if done is None else lambda row, node: in_box(row, node) & ~done[row]
    return tree.search(test, len(bodies), bodies.shape)


def _near_triangles(
    bodies: Bodies, body: Array, corners: Array, labels: Array, margin: Array, done: Array | None = None
) -> Iterator[Near]:
    """Walk world triangles (3, 3, k) down their bodies' trees, by box and by plane."""
    shapes = bodies.shapes
    inverse = columns_of(bodies.inverse.reshape(-1, 9), body).reshape(3, 3, 1, -1)
    moved = corners - columns_of(bodies.origin, body)[:, None]
    local = inverse[:, 0] * moved[0] + inverse[:, 1] * moved[1] + inverse[:, 2] * moved[2]
    slack = np.abs(inverse[:, :, 0]).sum(1) * margin[body]
    low, high, normal = local.min(1) - slack, local.max(1) + slack, area_vectors(local)
    planes = np.array([dot(normal, local[:, 0]), dot(np.abs(normal), slack)])
    table = np.ascontiguousarray(np.concatenate([(high + low) / 2, (high - low) / 2, normal, planes]).T)

    def test(query: Array, node: Array) -> Array:
        own = columns_of(table, query)[:, None]
        centre, half = columns_of(shapes.branch_extents, node).reshape(2, 3, BRANCHES, -1)
        meets = np.logical_and.reduce(np.abs(centre - own[:3]) <= half + own[3:6])
        meets &= np.abs(dot(centre, own[6:9]) - own[9]) <= dot(half, np.abs(own[6:9])) + own[10]
        return meets if done is None else meets & ~done[body[query]]

    for query, face in regrouped(shapes.tree.search(test, len(body), bodies.shape[body]), AT_ONCE // 4):
        plane = columns_of(table, query)[6:]
        heights = dot(shapes.mesh.corners(face), plane[:3, None]) - plane[3]
        reaches = (heights.min(0) <= plane[4]) & (heights.max(0) >= -plane[4])
        query, face = query[reaches], face[reaches]
        row = body[query]
        yield Near(row, bodies.corners(row, face), corners.take(query, axis=2), face, labels[query])


def cutting(a: Bodies, b: Bodies) -> Array:
    """Which pairs (a[i], b[i]) have triangles that pass through each other."""
    found, margin = np.zeros(len(a), bool), pair_margin(a, b)
    for near in near_each_other(a, b, margin, found):
        found[near.row[cut_through(near.own, near.other, margin[near.row])]] = True
    return found


def meeting(a: Bodies, b: Bodies) -> Array:
    """Which pairs (a[i], b[i]) have triangles that meet, however slightly."""
    found = np.zeros(len(a), bool)
    for near in near_each_other(a, b, pair_margin(a, b), found):
        found[near.row[meet(near.own, near.other)]] = True
    return found


def ground_cuts(ground: Ground, bodies: Bodies) -> Pairs:
    """The distinct (body, ground triangle) that meet."""
    keys = [NO_INDICES]
    for near in near_ground(ground, bodies, bodies.margin):
        cut = meet(near.own, near.other)
        keys.append(np.unique(pair_keys(near.row[cut], near.other_face[cut], len(ground.mesh))))
    body, triangle = np.divmod(np.unique(np.concatenate(keys)), max(len(ground.mesh), 1))
    return body, triangle
