"""Which way each prop travels. It gets a frame in which that way is down, and the rest of the pipeline knows no other."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, apply, arg_least, flagged, inverted, length, members, unit
from ..mesh.mesh import POINT
from ..mesh.upright import AXES
from ..query.distance import distance
from ..query.ray import inside, ray
from ..rotation import tilted_to, turn_between, up_of
from ..spatial.bodies import Bodies, Shapes
from ..spatial.tree import gathered
from ..spatial.world import World, parts_of
from ..tolerances import WALL_COSINE
from .options import Options
from .props import Props

WALL_RAYS = 48
SEARCH_GROWTH = 4
BULK_SHARE = 0.5  # A planet's middle is that of the parts with this share of the largest one's size.
LOCAL_UP, LOCAL_DOWN = 2, 5  # In AXES.


def aimed(world: World, props: Props, turning: bool = True) -> Props:
    """Props in world space, with their frames.

    A prop that meets a ceiling or wall with its top or side has that for its base. With `turning`, it also faces it.
    """
    ways = [options.toward for options in props.options]
    if all(ways[rule] == "DOWN" for rule in np.unique(props.rule)):
        return props
    bodies, count = props.bodies, len(props)
    up, axis, linear = np.tile(UP, (count, 1)), np.full(count, LOCAL_UP), bodies.linear.copy()
    for rule, rows in members(props.rule):
        own, way = bodies[rows], ways[rule]
        turns = turning and props.options[rule].align != "KEEP"
        if way == "UP":
            up[rows], axis[rows] = -UP, LOCAL_DOWN
        elif way == "WALL":
            up[rows] = _wall_normals(world, own)
            upright = tilted_to(own.linear, np.tile(UP, (len(own), 1))) if turns else own.linear
            sides = unit(apply(inverted(upright).transpose(0, 2, 1), np.tile(AXES * (1, 1, 0), (len(own), 1, 1))))
            axis[rows] = (sides * up[rows, None]).sum(2).argmax(1)
            facing = turn_between(sides[np.arange(len(own)), axis[rows]], np.nan_to_num(up[rows])) @ upright
            linear[rows] = np.where(turns & ~np.isnan(up[rows, :1, None]), facing, own.linear)
        elif way == "NEAREST":
            up[rows] = _nearest_normals(world, own)
            facing = turn_between(up_of(own.linear), np.nan_to_num(up[rows])) @ own.linear
            linear[rows] = np.where(turns & ~np.isnan(up[rows, :1, None]), facing, own.linear)
        elif way == "CENTER":
            up[rows] = unit(own.to_world(props.pivots(own)) - _middle(world, own.ids[0]))
        elif way != "DOWN":
            up[rows] = -unit(np.array(way))
    lost = ~(length(up) > 0)
    frames, middle = turn_between(np.where(lost[:, None], UP, up), UP), bodies.bounds.mean(1)
    start = props.constrain(bodies, bodies.turned(linear, middle), middle)
    shown = props.shown.stood_on(axis)
    start = shown.carried(props.shown, start)
    props = replace(props, shown=shown.in_frames(frames), bodies=start.in_frames(frames), frames=frames, lost=lost)
    props = replace(props, unsteady=props.unsteady | props.each("aims"))
    # A wall prop has been turned already, and the slope of a wall means nothing.
    on_walls = np.flatnonzero(np.array([way == "WALL" for way in ways])[props.rule])
    return props.with_options(on_walls, Options.unturned)


def _wall_normals(world: World, bodies: Bodies) -> Array:
    """Level unit normals (n, 3) of the nearest walls in sight of the bodies' middles; NaN where there is none."""
    count, angle = len(bodies), np.arange(WALL_RAYS) * 2 * np.pi / WALL_RAYS
    ways = np.tile(np.column_stack([np.cos(angle), np.sin(angle), 0 * angle]), (count, 1))
    body = np.repeat(np.arange(count), WALL_RAYS)
    hits = ray(world, bodies.centres[body], ways, bodies.ids[body])
    steep = np.flatnonzero((hits.part >= 0) & (np.abs(hits.normal[:, 2]) < WALL_COSINE))
    best = steep[(first := arg_least(body[steep], hits.distance[steep], count))[first >= 0]]
    normals = np.full((count, 3), np.nan)
    own, normal = bodies[body[best]], unit(hits.normal[best] * (1, 1, 0))
    normals[body[best]] = _outward(
        world, own.centres, own.ids, hits.part[best], normal, (normal * ways[best]).sum(1) > 0
    )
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
    """The side (n, 3) of faces to be on. A point that is `behind` one stays on its own side, unless it is in a solid."""
    rows = np.flatnonzero(behind)
    rows = rows[~inside(world.as_bodies(part[rows], ids[rows]), np.arange(len(rows)), points[rows])]
    return np.where(flagged(rows, len(part))[:, None], -normal, normal)


def _middle(world: World, prop: int) -> Array:
    everywhere = np.full((3, 1), np.inf)
    _, part = gathered(world.parts_meeting(-everywhere, everywhere, np.array([prop])))
    low, high = (side[part] for side in world.parts.boxes)
    bulk = length(high - low) >= BULK_SHARE * length(high - low).max(initial=0)
    return (low[bulk].min(0) + high[bulk].max(0)) / 2 if len(part) else np.full(3, np.nan)
