"""Ray casts: along any direction, down whole vertical lines, and to tell inside from outside.

A point is inside if rays along the axes leave the surface more often than they enter it. If one side is open, a fan of
rays must find the other side whole, which loose leaves are not.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import NO_INDICES, UP, Array, apply, flagged, ratio, rows_and_columns, unit
from ..mesh.mesh import area_vectors
from ..mesh.triangles import plan_sides, ray_times
from ..rotation import turn_between
from ..spatial.bodies import Bodies
from ..spatial.runs import RUN
from ..spatial.tree import regrouped
from ..spatial.world import PartBodies, World, parts_of
from ..tolerances import PAIRS_AT_ONCE, ROUNDING

# Up first. Skewed, so that no ray runs along the edges of a tidy model.
DIRECTIONS = unit(
    np.array([(0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]) + np.array([0.0137, 0.0291, 0.0213])
)
OPEN_SIDES = 1  # A solid may lack this many sides, as rocks and houses lack a bottom.
_AROUND = np.arange(23) * 2 * np.pi / 23  # A prime, so that no ring of leaves has one in the way of every ray.
FAN = unit(np.column_stack([np.cos(_AROUND), np.sin(_AROUND), np.ones(len(_AROUND))]))
VERTICAL_COSINE = 1e-9  # A triangle that faces up less than this has no height.

Solids = Bodies | PartBodies


class Hits(NamedTuple):
    """Where vertical lines meet the world, in no order."""

    query: Array  # (k,)
    triangle: Array  # (k,)
    height: Array  # (k,)
    normal: Array  # (3, k), unit, on the side that the triangle faces


class RayHits(NamedTuple):
    distance: Array  # (n,) infinite for a miss
    normal: Array  # (n, 3) on the side that the triangle faces
    part: Array  # (n,) or -1


def vertical_hits(world: World, points: Array, slack: Array, ids: Array, between: Array | None = None) -> Hits:
    """Every triangle over or under points (n, 2 or 3), or within `slack` (n,) of being so.

    Those that are not `between` two heights (2, n) may be left out. Points (n, k, 2) are searched for in bundles of k,
    which pays where few triangles lie among them. The queries then count through all n * k.
    """
    plan = np.ascontiguousarray((points if points.ndim == 3 else points[:, None]).T[:2])
    low, high = plan.min(1) - slack, plan.max(1) + slack
    if between is not None:
        low, high = np.concatenate([low, between[:1]]), np.concatenate([high, between[1:]])
    found = [Hits(NO_INDICES, np.empty(0, np.int64), np.empty(0), np.empty((3, 0)))]
    for bundle, triangle in regrouped(world.triangles(low, high, ids), PAIRS_AT_ONCE):
        corners, lines, reach = world.corners(triangle, ids.take(bundle)), plan.take(bundle, axis=2), slack.take(bundle)
        start, end = corners[:2].min(1, keepdims=True) - reach, corners[:2].max(1, keepdims=True) + reach
        line, pair = rows_and_columns(((lines >= start) & (lines <= end)).all(0))
        lines = lines.reshape(2, -1).take(line * len(bundle) + pair, axis=1)
        weights, spans = plan_sides(corners[:2].take(pair, axis=2), lines)
        over = np.flatnonzero((weights >= -reach.take(pair) * spans).all(0))
        line, pair = line.take(over), pair.take(over)
        corners, weights = corners.take(pair, axis=2), np.maximum(weights.take(over, axis=1), 0)
        normal = unit(area_vectors(corners), 0)
        height = ratio((weights * corners[2]).sum(0), weights.sum(0))
        (flat,) = ((np.abs(normal[2]) > VERTICAL_COSINE) & ~np.isnan(height)).nonzero()
        hits = bundle.take(pair) * plan.shape[1] + line, triangle.take(pair), height, normal
        found.append(Hits(*(field.take(flat, axis=-1) for field in hits)))
    return Hits(*(np.concatenate(field, axis=-1) for field in zip(*found)))


def ray(world: World, start: Array, direction: Array, ids: Array, limit: Array | float = np.inf) -> RayHits:
    """The first hit of rays (n, 3) with unit directions. Each is a vertical line in a frame of its own."""
    rays, turn = np.arange(len(ids)), turn_between(-direction, UP)
    seen = world.for_rows(ids).turned(turn if world.frames is None else turn @ world.frames[ids])
    start = apply(turn, start).T
    slack = ROUNDING * np.abs(start).max(0, initial=1)
    low = start - slack
    low[2] -= limit
    found = RayHits(np.full(len(ids), np.inf), np.zeros((len(ids), 3)), np.full(len(ids), -1))
    for row, triangle in regrouped(seen.triangles(low, start + slack, rays), PAIRS_AT_ONCE):
        corners = seen.corners(triangle, row)
        distance, _ = ray_times(start[:, row], -UP[:, None], corners)
        distance[start[2, row] - distance < low[2, row]] = np.inf
        np.minimum.at(found.distance, row, distance)
        best = (distance == found.distance[row]) & np.isfinite(distance)
        found.normal[row[best]], found.part[row[best]] = area_vectors(corners[:, :, best]).T, parts_of(triangle[best])
    return found._replace(normal=unit(apply(turn.transpose(0, 2, 1), found.normal)))


def _cast(solids: Solids, body: Array, points: Array, directions: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Batches of (ray, distance, from behind) for all hits of rays (k, 3), each on one solid."""
    inverse = solids.inverse[body]
    start, step = apply(inverse, points - solids.origin[body]).T.copy(), apply(inverse, directions).T.copy()
    tree, roots, faces_of = solids.indexed(body)
    for ray, leaf in regrouped(
        tree.walk(np.arange(len(body)), roots, tree.ray_test(start, step)), PAIRS_AT_ONCE // RUN
    ):
        time, behind = ray_times(start[:, None, ray], step[:, None, ray], faces_of(leaf))
        face, row = rows_and_columns(np.isfinite(time))
        yield ray[row], time[face, row], behind[face, row]


def inside(solids: Solids, body: Array, points: Array) -> Array:
    """Which points (k, 3) are inside their solids. This is the one definition of inside.

    Rays go six ways, and each must leave the surface more often than it enters, which holds where blocks overlap
    and fails among loose leaves. One ray that is not upward may meet nothing, as under a rock with no bottom.
    """
    local = apply(solids.inverse[body], points - solids.origin[body])
    bounds = solids.bounds[body]
    rows = np.flatnonzero(((local > bounds[:, 0]) & (local < bounds[:, 1])).all(1))
    rows = rows[_exits(solids, body[rows], points[rows], DIRECTIONS[:1])[:, 0] >= 1]
    exits = _exits(solids, body[rows], points[rows], DIRECTIONS[1:])
    missing = (exits < 1).sum(1)
    enclosed = (missing <= OPEN_SIDES) & (exits >= 0).all(1)

    # A shell with an open side is whole on the other. A ring of leaves has gaps there too.
    doubtful = np.flatnonzero(enclosed & (missing > 0))
    away = -DIRECTIONS[1:][exits[doubtful].argmin(1)]
    fans = np.einsum("nij,dj->ndi", turn_between(np.tile(UP, (len(away), 1)), away), FAN)
    enclosed[doubtful] = (_exits(solids, body[rows[doubtful]], points[rows[doubtful]], fans) >= 1).all(1)
    return flagged(rows[enclosed], len(points))


def _exits(solids: Solids, body: Array, points: Array, directions: Array) -> Array:
    """How much more often (k, d) rays from points (k, 3) leave their solids than enter. Directions are ([k,] d, 3)."""
    count = directions.shape[-2]
    exits = np.zeros(len(points) * count)
    if len(points):
        rays = np.broadcast_to(directions, (len(points), count, 3)).reshape(-1, 3)
        for row, _, behind in _cast(solids, body.repeat(count), points.repeat(count, axis=0), rays):
            exits += np.bincount(row, np.where(behind, 1, -1), len(exits))
    return exits.reshape(-1, count)


def first_hits(bodies: Solids, body: Array, points: Array, directions: Array) -> tuple[Array, Array]:
    """How far (k,) rays (k, 3) go until they first enter their bodies, and until they first leave them."""
    enter, leave = np.full((2, len(points)), np.inf)
    for row, time, behind in _cast(bodies, body, points, directions):
        np.minimum.at(leave, row[behind], time[behind])
        np.minimum.at(enter, row[~behind], time[~behind])
    return enter, leave


def way_out(bodies: Bodies, body: Array, points: Array, directions: Array) -> Array:
    """How far (k,) rays (k, 3) go inside their bodies; zero for those that start outside."""
    enter, leave = first_hits(bodies, body, points, directions)
    return np.where(np.isfinite(leave) & (leave <= enter), leave, 0)
