"""The inside of bodies, judged by rays so that game meshes with holes still have one."""

from collections.abc import Iterator

import numpy as np

from .arrays import Array, apply, unit
from .rays import ray_times
from .shapes import Bodies
from .tree import regrouped

# Up first. Skewed, so that no ray runs along the edges of a tidy model.
DIRECTIONS = unit(
    np.array([(0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]) + np.array([0.0137, 0.0291, 0.0213])
)
OPEN_SIDES = 1  # A solid may lack this many sides, as rocks and houses lack a bottom.
RAYS_AT_ONCE = 16384


def _cast(bodies: Bodies, body: Array, points: Array, directions: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Batches of (ray, distance, from behind) for all hits of world rays (k, 3) on their bodies."""
    inverse = bodies.inverse[body]
    start, step = apply(inverse, points - bodies.origin[body]).T.copy(), apply(inverse, directions).T.copy()
    for ray, face in regrouped(bodies.shapes.tree.along(start, step, bodies.shape[body]), RAYS_AT_ONCE):
        time, behind = ray_times(start.take(ray, axis=1), step.take(ray, axis=1), bodies.shapes.mesh.corners(face))
        hit = np.isfinite(time)
        yield ray[hit], time[hit], behind[hit]


def inside(bodies: Bodies, body: Array, points: Array) -> Array:
    """Which points (k, 3) are inside their bodies: rays from them leave more often than they enter."""
    local = apply(bodies.inverse[body], points - bodies.origin[body])
    bounds = bodies.bounds[body]
    rows = np.flatnonzero(((local > bounds[:, 0]) & (local < bounds[:, 1])).all(1))
    for directions, allowed in [(DIRECTIONS[:1], 0), (DIRECTIONS[1:], OPEN_SIDES)]:
        if not len(rows):
            break
        point = np.repeat(rows, len(directions))
        exits = np.zeros(len(point))
        for ray, _, behind in _cast(bodies, body[point], points[point], np.tile(directions, (len(rows), 1))):
            exits += np.bincount(ray, np.where(behind, 1, -1), len(point))
        rows = rows[(exits.reshape(len(rows), -1) < 1).sum(1) <= allowed]
    found = np.zeros(len(points), bool)
    found[rows] = True
    return found


def way_out(bodies: Bodies, body: Array, points: Array, directions: Array) -> Array:
    """How far (k,) rays (k, 3) go inside their bodies; zero for those that start outside."""
    enter, leave = np.full((2, len(points)), np.inf)
    for ray, time, behind in _cast(bodies, body, points, directions):
        np.minimum.at(leave, ray[behind], time[behind])
        np.minimum.at(enter, ray[~behind], time[~behind])
    return np.where(np.isfinite(leave) & (leave <= enter), leave, 0)
