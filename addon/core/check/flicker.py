"""Visible faces of two things that lie in one plane and face the same way, which flicker when drawn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import (
    NEXT,
    TINY,
    UP,
    Array,
    Pairs,
    among,
    arg_least,
    cross,
    determinants,
    distinct,
    dot,
    flagged,
    length,
    pair_keys,
    ratio,
    smallest_few,
    unit,
)
from ..collide.penetration import MAX_NEIGHBOURS
from ..mesh.mesh import Mesh, area_vectors, per_mesh
from ..mesh.triangles import plane_distances
from ..query.overlap import near_world
from ..query.ray import ray, vertical_hits
from ..spatial.bodies import Bodies, Shapes
from ..spatial.tree import gathered, meeting_boxes
from ..spatial.world import Parts, Sight, World, parts_of
from ..tolerances import APART, WALL_COSINE

PARALLEL_COSINE = 1 - 1e-6
MOST_GROUND_TRIANGLES = 50_000  # A larger part of the ground is only compared with smaller things and exact copies.
GENERIC_SHARE = 1e-7  # One triangle is shrunk by this, so that no two edges coincide.
GROUND_WEIGHT = 1000  # Ground counts as this many times larger, so that a prop that flickers with it is the subject.
COVERED_SHARE = 0.25  # Of the largest side of a thing's box. Only in a heap do many others each cover this much...
MOST_COVERS = 16  # ...so it is compared with this many such props, and as many parts: the nearest to it in size.
AROUND = unit(np.array([way for way in np.ndindex(3, 3, 3) if way != (1, 1, 1)]) - 1.0)  # 26 directions.


class Eye(NamedTuple):
    narrowest: float  # It sees no narrower strip...
    room: float  # ...and gets into no closed space that is narrower than this.


class Flicker(NamedTuple):
    subject: int  # The smaller: a body, or ~part for a part of the world.
    other: int
    area: float
    point: Array  # (3,)
    normal: Array  # (3,)


def flickers(world: World, bodies: Bodies, seen: Array, asked: Sight, eye: Eye) -> Iterator[Flicker]:
    """Of bodies in world space, with each other and with the world's parts.

    Only the bodies that are `seen` (k,) count, and only pairs of things that are `asked`.
    """
    count, ground = len(bodies), world.parts
    # Things are numbered through the bodies and then the parts. Each has its name in a `Flicker`.
    name = np.append(np.arange(count), ~np.arange(len(ground)))
    rank = _ranks(np.append(bodies.size, GROUND_WEIGHT * length(np.subtract(*ground.boxes))))
    everything = world.for_rows(np.zeros(count, int)).with_props(bodies[seen], lambda own, other: other >= 0)
    thing = np.append(np.arange(len(ground)) + count, seen)  # Of each part of `everything`.

    subjects = bodies[seen[bodies.size[seen] > 0]]
    subject, part = _partners(
        everything.narrowed(lambda own, part: rank[thing[part]] > rank[own]), subjects, rank[thing]
    )
    wanted = asked(subject, name[thing[part]])
    partners = _only(everything, subject[wanted], part[wanted])
    for (own, other), area, point, normal in _shared(everything, partners, subjects, eye):
        yield Flicker(own, int(name[thing[other]]), area, point, normal)


def ground_flickers(world: World, eye: Eye) -> Iterator[Flicker]:
    """Of a world's parts with each other. All of them are in sight."""
    ground = world.parts
    rank = _ranks(length(np.subtract(*ground.boxes)))
    smaller, larger = _meeting_parts(ground, rank, eye.narrowest)
    is_heavy = np.array([len(ground.meshes[mesh]) > MOST_GROUND_TRIANGLES for mesh in ground.mesh[smaller]], bool)
    yield from _doubled_parts(ground, smaller[is_heavy], larger[is_heavy])

    tiles = _as_bodies(ground, np.unique(smaller[~is_heavy]))
    tiles = tiles[np.flatnonzero(determinants(tiles.linear) != 0)]
    partners = _only(world, *_partners(world.narrowed(lambda own, part: rank[part] > rank[own]), tiles, rank))
    for (own, other), area, point, normal in _shared(world, partners, tiles, eye):
        yield Flicker(~own, ~other, area, point, normal)


def _ranks(size: Array) -> Array:
    """Of two things of one size, the later counts as the smaller."""
    return np.argsort(np.lexsort((-np.arange(len(size)), size)))


def _meeting_parts(ground: Parts, rank: Array, narrowest: float) -> Pairs:
    """The smaller and the larger of the pairs of parts whose boxes share more than a strip."""
    low, high = ground.boxes
    a, b = meeting_boxes(ground.boxes, ground.boxes, MAX_NEIGHBOURS)
    is_wide = np.sort(np.minimum(high[a], high[b]) - np.maximum(low[a], low[b]), axis=1)[:, 1] > narrowest
    kept = is_wide & (rank[a] < rank[b])
    return a[kept], b[kept]


def _doubled_parts(ground: Parts, smaller: Array, larger: Array) -> Iterator[Flicker]:
    """Those of some pairs of parts that are exact copies."""
    low, high = ground.boxes
    for part, other in zip(smaller.tolist(), larger.tolist()):
        if ground.mesh[part] == ground.mesh[other] and np.array_equal(ground.matrices[part], ground.matrices[other]):
            yield Flicker(~part, ~other, float((high[part] - low[part])[:2].prod()), (high[part] + low[part]) / 2, UP)


def _as_bodies(ground: Parts, parts: Array) -> Bodies:
    used, shape = np.unique(ground.mesh[parts], return_inverse=True)
    shapes, matrices = Shapes([_exact(ground.meshes[index]) for index in used]), ground.matrices[parts]
    return Bodies(shapes, shape, matrices[:, :3, :3], matrices[:, :3, 3], parts)


_exact = per_mesh(Mesh.exact)


def _partners(world: World, bodies: Bodies, rank: Array) -> Pairs:
    """The (id of a body, part) to compare. `rank` (p,) orders the parts by size."""
    low, high = bodies.boxes
    low, high = low - bodies.margin[:, None], high + bodies.margin[:, None]
    start, end = world.parts.boxes
    covered = COVERED_SHARE * _largest_sides(high - low)

    def capped(body: Array, part: Array) -> Pairs:
        shared = np.minimum(high[body], end[part]) - np.maximum(low[body], start[part])
        kept = _largest_sides(shared) < covered[body]
        covers = np.flatnonzero(~kept)
        group = 2 * body[covers] + (world.prop[part[covers]] >= 0)
        kept[covers[smallest_few(group, rank[part[covers]], MOST_COVERS)]] = True
        return body[kept], part[kept]

    body, part = capped(*gathered(capped(*batch) for batch in world.parts_meeting(low.T, high.T, bodies.ids)))
    return bodies.ids[body], part


def _largest_sides(extents: Array) -> Array:
    """The area (n,) of the largest side of boxes with extents (n, 3)."""
    return (extents * extents[:, NEXT]).max(1)


def _only(world: World, ids: Array, parts: Array) -> World:
    """The world in which nothing is in sight but for these pairs."""
    keys = np.sort(pair_keys(ids, parts, len(world.parts)))
    return world.narrowed(lambda own, part: among(pair_keys(own, part, len(world.parts)), keys))


def _shared(
    everything: World, partners: World, bodies: Bodies, eye: Eye
) -> Iterator[tuple[list[int], float, Array, Array]]:
    """(id of a body, part) with the visible area that they share, and a point and the normal there."""
    found = [(np.empty((2, 0), np.int64), np.empty(0), np.empty((3, 0)), np.empty((3, 0)))]
    handed = np.sign(determinants(bodies.linear))
    for near in near_world(partners, bodies, bodies.margin) if len(bodies) else ():
        height, normal = plane_distances(near.own, near.other)
        facing = dot(unit(area_vectors(near.own), 0), normal) * handed[near.row]
        pair = np.flatnonzero((facing > PARALLEL_COSINE) & (np.abs(height).max(0) <= bodies.margin[near.row]))
        area, centre = _overlap(near.own[:, :, pair], near.other[:, :, pair], normal[:, pair])
        row, normal = near.row[pair], normal[:, pair]
        kept = np.flatnonzero(area > bodies.margin[row] ** 2)
        kept = kept[_are_visible(everything, bodies[row[kept]], centre.T[kept], normal.T[kept], eye)]
        things = np.array([bodies.ids[row[kept]], parts_of(near.other_face[pair[kept]])])
        found.append((things, area[kept], centre[:, kept], normal[:, kept]))
    pairs, area, centre, normal = (np.concatenate(field, axis=-1) for field in zip(*found))
    first, label = distinct(pairs)
    total, largest = np.bincount(label, area, len(first)), arg_least(label, -area, len(first))
    size = bodies.size[np.searchsorted(bodies.ids, pairs[0, first])]
    for group in np.flatnonzero(total > eye.narrowest * size).tolist():
        yield pairs[:, first[group]].tolist(), float(total[group]), centre[:, largest[group]], normal[:, largest[group]]


def _are_visible(world: World, bodies: Bodies, points: Array, normal: Array, eye: Eye) -> Array:
    """Which points (k, 3), one on each body, can be seen.

    One is hidden if a surface is right in front of it, or if the first thing that it faces is the inside of a solid.
    An underside with nothing under it faces out of the level. Nor is anything seen in a closed box.
    """
    hair = APART * bodies.margin
    start = points + normal * hair[:, None]
    hits = ray(world, start, normal, bodies.ids, bodies.size)
    visible = (hits.part < 0) | (((hits.normal * normal).sum(1) < 0) & (hits.distance > eye.narrowest))

    rows = np.flatnonzero(visible & (normal[:, 2] <= -WALL_COSINE))
    below = np.array([np.full(len(rows), -np.inf), start[rows, 2]])
    under = vertical_hits(world, start[rows], hair[rows], bodies.ids[rows], below)
    visible[rows] = flagged(under.query[under.height < start[rows[under.query], 2]], len(rows))

    rows = np.flatnonzero(visible & (hits.part >= 0) & (hits.distance < eye.room))
    middles = start[rows] + normal[rows] * hits.distance[rows, None] / 2
    visible[rows] = ~_are_shut_in(world, middles, bodies.ids[rows], eye.room)
    return visible


def _are_shut_in(world: World, points: Array, ids: Array, room: float) -> Array:
    """Which points (k, 3) have surfaces close by on all sides. Queries are for the things `ids` (k,)."""
    ways = np.tile(AROUND, (len(points), 1))
    hits = ray(world, points.repeat(len(AROUND), axis=0), ways, ids.repeat(len(AROUND)), np.full(len(ways), room / 2))
    return np.asarray((hits.part >= 0).reshape(-1, len(AROUND)).all(1))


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
