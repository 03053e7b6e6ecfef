"""Visible faces of two things that lie in one plane and face the same way, which flicker when drawn."""

from collections.abc import Iterator

import numpy as np

from ..arrays import NEXT, TINY, UP, Array, arg_least, cross, determinants, distinct, dot, flagged, length, ratio, unit
from ..collide.penetration import MAX_NEIGHBOURS
from ..mesh.mesh import Mesh, area_vectors, per_mesh
from ..mesh.triangles import plane_distances
from ..query.overlap import near_world
from ..query.ray import ray, vertical_hits
from ..spatial.bodies import Bodies, Shapes
from ..spatial.tree import meeting_boxes
from ..spatial.world import World, parts_of
from ..tolerances import APART, WALL_COSINE

PARALLEL_COSINE = 1 - 1e-6
MOST_GROUND_TRIANGLES = 50_000  # A larger part of the ground is only compared with smaller things and exact copies.
GENERIC_SHARE = 1e-7  # One triangle is shrunk by this, so that no two edges coincide.


def flickers(world: World, bodies: Bodies, narrowest: float) -> Iterator[tuple[int, int, float, Array, Array]]:
    """(subject, other, area, point, normal) among bodies in world space and the world's parts, given as ~part.

    The subject is the smaller. Strips that are no wider than `narrowest` do not count.
    """
    world, ground = world.for_rows(np.zeros(len(bodies) + len(world.parts), int)), world.parts
    low, high = ground.boxes
    size = np.append(bodies.size, length(high - low))
    rank = np.argsort(np.lexsort((-np.arange(len(size)), size * (1 + 1e3 * (np.arange(len(size)) >= len(bodies))))))
    used, shape = np.unique(ground.mesh, return_inverse=True)
    triangles = np.array([len(ground.meshes[index]) for index in used], int)[shape]
    a, b = meeting_boxes(ground.boxes, ground.boxes, MAX_NEIGHBOURS)
    wide = np.sort(np.minimum(high[a], high[b]) - np.maximum(low[a], low[b]), axis=1)[:, 1] > narrowest
    a, b = (side[wide & (rank[a + len(bodies)] < rank[b + len(bodies)])] for side in (a, b))
    heavy = triangles[a] > MOST_GROUND_TRIANGLES
    for part, other in zip(a[heavy].tolist(), b[heavy].tolist()):
        if ground.mesh[part] == ground.mesh[other] and np.array_equal(ground.matrices[part], ground.matrices[other]):
            yield ~part, ~other, float((high - low)[part, :2].prod()), (high + low)[part] / 2, UP
    parts = np.unique(a[~heavy])
    used, shape = np.unique(ground.mesh[parts], return_inverse=True)
    shapes, matrices = Shapes([_exact(ground.meshes[index]) for index in used]), ground.matrices[parts]
    tiles = Bodies(shapes, shape, matrices[:, :3, :3], matrices[:, :3, 3], parts + len(bodies))
    everything = world.with_props(bodies, lambda own, other: own != other)
    thing = np.append(np.arange(len(ground)) + len(bodies), bodies.ids)  # Of each part of `everything`.
    larger = everything.narrowed(lambda own, part: rank[thing[part]] > rank[own])
    for own in (bodies[np.flatnonzero(bodies.size > 0)], tiles[np.flatnonzero(determinants(tiles.linear) != 0)]):
        for pair, area, point, normal in _shared(everything, larger, own, narrowest):
            subject, other = (
                each if each < len(bodies) else ~(each - len(bodies)) for each in (pair[0], int(thing[pair[1]]))
            )
            yield subject, other, area, point, normal


_exact = per_mesh(Mesh.exact)


def _shared(
    everything: World, larger: World, bodies: Bodies, narrowest: float
) -> Iterator[tuple[list[int], float, Array, Array]]:
    found = [(np.empty((2, 0), np.int64), np.empty(0), np.empty((3, 0)), np.empty((3, 0)))]
    handed = np.sign(determinants(bodies.linear))
    for near in near_world(larger, bodies, bodies.margin) if len(bodies) else ():
        height, normal = plane_distances(near.own, near.other)
        facing = dot(unit(area_vectors(near.own), 0), normal) * handed[near.row]
        pair = np.flatnonzero((facing > PARALLEL_COSINE) & (np.abs(height).max(0) <= bodies.margin[near.row]))
        area, centre = _overlap(near.own[:, :, pair], near.other[:, :, pair], normal[:, pair])
        kept = area > bodies.margin[near.row[pair]] ** 2
        pair, row = pair[kept], near.row[pair[kept]]
        # It is hidden if a surface is right in front of it, or the first thing that it faces is the inside of a solid.
        off = APART * bodies.margin[row]
        start = (centre[:, kept] + normal[:, pair] * off).T
        ids = bodies.ids[row]
        hits, back = ray(everything, start, normal[:, pair].T, ids, bodies.size[row]), everything.for_rows(ids)
        seen = (hits.part < 0) | (((hits.normal * normal[:, pair].T).sum(1) < 0) & (hits.distance > narrowest))
        under = vertical_hits(back, start, off, np.arange(len(ids)))
        seen &= (normal[2, pair] > -WALL_COSINE) | flagged(under.query[under.height < start[under.query, 2]], len(ids))
        pair = pair[seen]
        found.append(
            (
                np.array([ids[seen], parts_of(near.other_face[pair])]),
                area[kept][seen],
                centre[:, kept][:, seen],
                normal[:, pair],
            )
        )
    pairs, area, centre, normal = (np.concatenate(field, axis=-1) for field in zip(*found))
    first, label = distinct(pairs)
    total, largest = np.bincount(label, area, len(first)), arg_least(label, -area, len(first))
    size = bodies.size[np.searchsorted(bodies.ids, pairs[0, first])]
    for group in np.flatnonzero(total > narrowest * size).tolist():
        yield pairs[:, first[group]].tolist(), float(total[group]), centre[:, largest[group]], normal[:, largest[group]]


def _overlap(a: Array, b: Array, normal: Array) -> tuple[Array, Array]:
    """The area (n,) that coplanar triangles share, and a point (3, n) in it, from each one's edges within the other."""
    middle = b.mean(1, keepdims=True)
    a, b = a - middle, (b - middle) * (1 - GENERIC_SHARE)
    area, weighted, span = np.zeros(a.shape[2]), np.zeros_like(normal), np.full(a.shape[2], TINY)
    for own, other in [(a, b), (b, a)]:
        winding = [np.sign(dot(area_vectors(each), normal)) for each in (own, other)]
        inward = cross(normal[:, None], other[:, NEXT] - other) * winding[1]
        start = dot(own[:, :, None] - other[:, None], inward[:, None])  # (own corner, other edge, n)
        end = start[NEXT]
        share = ratio(start, start - end)
        enter = np.where(start < 0, np.where(end < 0, 1, share), 0).max(1)
        leave = np.maximum(np.where(end < 0, np.where(start < 0, 0, share), 1).min(1), enter)
        first, last = (own + each * (own[:, NEXT] - own) for each in (enter, leave))
        area += winding[0] * dot(cross(first, last), normal[:, None]).sum(0) / 2
        weighted += ((first + last) / 2 * length(last - first, 0)).sum(1)
        span += length(last - first, 0).sum(0)
    return area, weighted / span + middle[:, 0]
