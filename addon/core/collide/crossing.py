"""Every point where an edge of one body passes through a triangle of another.

An edge whose ends lie on opposite sides of a triangle's plane is cut in proportion to the two distances, and counts if
that point is in the triangle.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import NO_INDICES, Array, arg_least, cross, distinct, dot, snapped
from ..mesh.triangles import piercings, plane_distances
from ..query.overlap import Near
from ..steps import Steps
from ..tolerances import MAX_CROSSINGS, ROUNDING, refuse_above

MERGE_SHARE = 1e-2  # Points closer than this share of the touching margin are one point.


class Crossings(NamedTuple):
    """The curves in which pairs of surfaces meet, as points and as the segments between them."""

    row: Array  # (k,) the pair of bodies
    points: Array  # (3, k), distinct and sorted
    start: Array  # (s,) index of a point. Seen from outside b, the part of b that is in a lies to the left
    end: Array  # (s,)
    weight: Array  # (s,) a half where the segment is an edge, and so is found from both its triangles
    facing: Array  # (3, s) b's normal less a's


def crossings(batches: Iterable[Near], margin: Array) -> Steps[Crossings]:
    """`margin` (n,) is the touching margin of each pair of bodies."""
    found = [(NO_INDICES, np.empty((3, 0)), np.empty((3, 0)), np.empty(0), np.empty((3, 0)))]
    total = 0
    for near in batches:
        found.append(_segments(near))
        total += len(found[-1][0])
        refuse_above(total, MAX_CROSSINGS, "crossing points")
        yield len(found) / (len(found) + 200)
    row, start, end, weight, facing = (np.concatenate(field, axis=-1) for field in zip(*found))
    row, ends = np.tile(row, 2), np.concatenate([start, end], axis=1)
    first, label = distinct(np.vstack([row, snapped(ends, MERGE_SHARE * margin[row])]))
    return Crossings(row[first], ends[:, first], label[: len(weight)], label[len(weight) :], weight, facing)


def _segments(near: Near) -> tuple[Array, Array, Array, Array, Array]:
    flat = ROUNDING * np.maximum(np.abs(near.own), np.abs(near.other)).max((0, 1))
    ours, theirs = piercings(near.own, near.other, flat), piercings(near.other, near.own, flat)
    pairs, owner = np.unique(np.concatenate([ours[0], theirs[0]]), return_inverse=True)
    points = np.concatenate([ours[1], theirs[1]], axis=1)
    own, other = near.own[:, :, pairs], near.other[:, :, pairs]
    (from_b, normal_b), (from_a, normal_a) = plane_distances(own, other), plane_distances(other, own)
    along = dot(points, cross(normal_b, normal_a)[:, owner])
    start, end = arg_least(owner, along, len(pairs)), arg_least(owner, -along, len(pairs))
    on_edges = ((np.abs([from_a, from_b]) <= flat[pairs]).sum(1) > 1).sum(0)
    return near.row[pairs], points[:, start], points[:, end], 0.5**on_edges, normal_b - normal_a
