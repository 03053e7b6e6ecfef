"""Which way each prop travels. It gets a frame in which that way is down, and the pipeline knows no other."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, apply, arg_least, cross, flagged, inverted, length, members, unit
from ..mesh.mesh import POINT
from ..mesh.upright import AXES
from ..query.distance import distance
from ..query.ray import RayHits, inside, ray
from ..rotation import axis_angle, tilted_to, turn_between
from ..spatial.bodies import Bodies, Shapes
from ..spatial.tree import gathered
from ..spatial.world import World, parts_of
from ..tolerances import APART, is_wall
from .options import Options
from .props import Props

WALL_RAYS = 48
CORNER_RATIO = 1.5  # Past a corner of a tower, the next facet is at most this many times as far.
SEARCH_GROWTH = 4
BULK_SHARE = 0.5  # A planet's middle is that of the parts with this share of the largest one's size.
LOCAL_UP, LOCAL_DOWN = 2, 5  # In AXES.


def aimed(world: World, props: Props) -> Props:
    """Props in world space, with their frames.

    A prop that meets a ceiling or wall with its top or side has that for its base, and starts facing it.
    """
    ways = [options.toward for options in props.options]
    if all(ways[rule] == "DOWN" for rule in np.unique(props.rule)):
        return props
    bodies, count = props.start, len(props)
    up, axis, linear = np.tile(UP, (count, 1)), np.full(count, LOCAL_UP), bodies.linear.copy()
    kept = props.each(lambda options: options.align == "KEEP")
    way = np.array([each if isinstance(each, str) else "" for each in ways])[props.rule]
    if len(rows := np.flatnonzero(way == "WALL")):
        up[rows] = _wall_normals(world, bodies[rows], props.offset[rows])
    if len(rows := np.flatnonzero(way == "NEAREST")):
        up[rows] = _nearest_normals(world, bodies[rows])
    for rule, rows in members(props.rule):
        if ways[rule] == "CENTER":
            up[rows] = unit(props.pivot_points(bodies[rows]) - _middle(world, rows[0]))
        elif not isinstance(ways[rule], str):
            up[rows] = -unit(np.array(ways[rule]))
    up[way == "UP"], axis[way == "UP"] = -UP, LOCAL_DOWN
    lost = ~(length(up) > 0)
    up[lost] = UP

    on_walls, standing = (way == "WALL") & ~kept & ~lost, (way == "NEAREST") & ~kept & ~lost
    linear[on_walls] = tilted_to(linear[on_walls], np.tile(UP, (on_walls.sum(), 1)))
    sides = unit(apply(inverted(linear).transpose(0, 2, 1), np.tile(AXES, (count, 1, 1))))
    facing = (sides * up[:, None]).sum(2) - 2 * on_walls[:, None] * np.abs(AXES[:, 2])
    axis = np.where(props.each(lambda options: options.picks_base), facing.argmax(1), axis)
    axis = np.where(on_walls & (props.front >= 0), props.front, axis)
    side = sides[np.arange(count), axis]
    linear[standing] = turn_between(side[standing], up[standing]) @ linear[standing]
    linear[on_walls] = _swung(side[on_walls], up[on_walls]) @ linear[on_walls]

    frames, middle = turn_between(up, UP), bodies.bounds.mean(1)
    start = props.constrain(bodies, bodies.turned(linear, middle), middle)
    shown = props.shown.stood_on(axis)
    start = shown.carried(props.shown, start)
    shown, start, front = shown.in_frames(frames), start.in_frames(frames), np.where(on_walls, axis, -1)
    props = replace(props, shown=shown, start=start, frames=frames, front=front, lost=lost)
    # A wall prop has been turned already, and the slope of a wall means nothing.
    return props.with_options(np.flatnonzero(way == "WALL"), Options.unturned)


def _swung(start: Array, end: Array) -> Array:
    """Turns (n, 3, 3) about the vertical between level directions (n, 3). A half turn must not tip a prop over."""
    return axis_angle(UP, np.arctan2(cross(start.T, end.T)[2], (start * end).sum(1)))


def has_surface(world: World, bodies: Bodies, toward: str, limit: Array) -> Array:
    """Which bodies (n,) have a wall, or for UP a ceiling, within a limit (n,)."""
    if toward == "UP":
        return ray(world, bodies.bases, np.tile(UP, (len(bodies), 1)), bodies.ids, limit).part >= 0
    body, _, hits = _walls_in_sight(world, bodies)
    return flagged(body[hits.distance <= limit[body]], len(bodies))


def _walls_in_sight(world: World, bodies: Bodies) -> tuple[Array, Array, RayHits]:
    """The level rays from the bodies' middles that meet a wall: their bodies (k,), directions (k, 3) and hits.

    A body goes square to its wall, so a place that it would pass by counts only if more wall is just beyond.
    """
    angle = np.arange(WALL_RAYS) * 2 * np.pi / WALL_RAYS
    ways = np.tile(np.column_stack([np.cos(angle), np.sin(angle), 0 * angle]), (len(bodies), 1))
    body = np.repeat(np.arange(len(bodies)), WALL_RAYS)
    hits = ray(world, bodies.centres[body], ways, bodies.ids[body])
    met = np.flatnonzero((hits.part >= 0) & is_wall(hits.normal.T))
    normal, far, spacing = unit(hits.normal[met] * (1, 1, 0)), hits.distance[met], 2 * np.pi / WALL_RAYS
    along, square = cross(normal.T, UP[:, None]).T, normal * np.sign((normal * ways[met]).sum(1, keepdims=True))
    half = np.abs(apply(bodies.box_edges()[body[met], 1:], along)).sum(1) / 2
    in_front = far * (np.abs((ways[met] * along).sum(1)) - spacing / 2) <= half
    ahead = body[met] * WALL_RAYS + np.round(np.arctan2(square[:, 1], square[:, 0]) / spacing).astype(int) % WALL_RAYS
    met = met[in_front | (hits.distance[ahead] <= CORNER_RATIO * far)]
    return body[met], ways[met], RayHits(*(each[met] for each in hits))


def _wall_normals(world: World, bodies: Bodies, offset: Array) -> Array:
    """Level unit normals (n, 3) of the walls that the bodies are on, or else the nearest in sight; NaN with none."""
    count, (body, ways, (distance, normal, part)) = len(bodies), _walls_in_sight(world, bodies)
    half = np.abs(apply(bodies.box_edges()[body, 1:], normal)).sum(1) / 2
    gap = distance * np.abs((normal * ways).sum(1)) - half - offset[body]
    best = arg_least(body, np.where(np.abs(gap) <= APART * bodies.margin[body], -1 / (1 + distance), distance), count)
    best, normals = best[best >= 0], np.full((count, 3), np.nan)
    own, normal = bodies[body[best]], unit(normal[best] * (1, 1, 0))
    normals[body[best]] = _outward(world, own.centres, own.ids, part[best], normal, (normal * ways[best]).sum(1) > 0)
    return normals


def _nearest_normals(world: World, bodies: Bodies) -> Array:
    """Normals (n, 3) of the surfaces nearest to the bodies' middles or bases; NaN where there is none."""
    count = len(bodies)
    points, ids = np.concatenate([bodies.bases, bodies.centres]), np.tile(bodies.ids, 2)
    probes = Bodies(Shapes([POINT]), np.zeros(2 * count, int), np.tile(np.eye(3), (2 * count, 1, 1)), points, ids)
    furthest = length(np.abs(np.concatenate([*world.parts.boxes, points])).max(0)) * 2
    normals, rows, limit = np.full((count, 3), np.nan), np.arange(count), np.maximum(bodies.size, furthest / 1e4)
    while len(rows):
        both = np.append(rows, rows + count)
        found = distance(world, probes[both], np.tile(limit[rows], 2))
        best = found.distance.reshape(2, -1).argmin(0) * len(rows) + np.arange(len(rows))
        met = np.isfinite(found.distance[best])
        own, triangle = bodies[rows[met]], found.triangle[best[met]]
        normal = world.normals(triangle, own.ids).T
        behind = ((own.centres - found.other[best[met]]) * normal).sum(1) < -own.margin
        normals[rows[met]] = _outward(world, own.centres, own.ids, parts_of(triangle), normal, behind)
        rows = rows[~met & (limit[rows] < furthest)]
        limit *= SEARCH_GROWTH
    return normals


def _outward(world: World, points: Array, ids: Array, part: Array, normal: Array, behind: Array) -> Array:
    """The side (n, 3) of faces to be on. A point `behind` one stays on its own side, unless it is in a solid."""
    rows = np.flatnonzero(behind)
    rows = rows[~inside(world.as_bodies(part[rows], ids[rows]), np.arange(len(rows)), points[rows])]
    return np.where(flagged(rows, len(part))[:, None], -normal, normal)


def _middle(world: World, prop: int) -> Array:
    everywhere = np.full((3, 1), np.inf)
    _, part = gathered(world.parts_meeting(-everywhere, everywhere, np.array([prop])))
    low, high = (side[part] for side in world.parts.boxes)
    bulk = length(high - low) >= BULK_SHARE * length(high - low).max(initial=0)
    return (low[bulk].min(0) + high[bulk].max(0)) / 2 if len(part) else np.full(3, np.nan)
