"""Swapping: where the new props and the loads of the old ones start, and which of them are then seated."""

from typing import NamedTuple

import numpy as np

from ..arrays import UP, Array, apply, flagged, length, ratio, unit
from ..level.graph import Graph
from ..level.level import Level
from ..level.loads import chain
from ..mesh.upright import AXES
from ..query.distance import distance
from ..rotation import axis_angle, turn_between
from ..spatial.bodies import Bodies
from ..things.kinds import Nature

LEVEL_SHARE = 0.005  # Of a prop's size. Sides of two boxes that are nearer to each other than this line up.


class Posed(NamedTuple):
    """Some props (k,) with their objects' own axes, which their bodies do not keep."""

    bodies: Bodies
    matrices: Array  # (k, 4, 4) in the world
    axis: Array  # (k,) which of their AXES is up
    nature: Array  # (k,)


class Starts(NamedTuple):
    changes: Array  # (k, 4, 4) from each model to its copy
    final: Array  # (k,) the copy hangs or is built in as the old prop was, and is not seated
    built: Array  # (n,) the pieces of the structures that copies are built into, which stay as they are


def starts_of(level: Level, old: Posed, models: Posed, mounted: Array, fit: bool) -> Starts:
    """Where the copies of some models go. The `mounted` old props (k,) were dropped onto a wall or a ceiling."""
    rows, graph = old.bodies.ids, Graph(level, np.ones(len(level), bool))
    changes = np.tile(np.eye(4), (len(rows), 1, 1))
    turn = headings(old.matrices, old.axis) - headings(models.matrices, models.axis)
    changes[:, :3, :3] = axis_angle(UP, turn)
    if fit:
        changes[:, :3, :3] = _stretches(models.bodies.transformed(changes), old.bodies) @ changes[:, :3, :3]

    away = np.zeros((len(rows), 3))
    away[~mounted] = _hung_by(graph, rows[~mounted])
    hung = length(away) > 0
    new = models.bodies.transformed(changes)
    bases = old.bodies.bases - level.history.shift[rows, None] * UP
    flush = away * (_half_width(new, away) - _half_width(old.bodies, away))[:, None]
    changes[:, :3, 3] = np.where((mounted | hung)[:, None], old.bodies.centres + flush - new.centres, bases - new.bases)

    are_pieces = (old.nature < Nature.FREE_STANDING) & (models.nature < Nature.FREE_STANDING) & ~mounted
    if not fit:
        by_origin = _origin_on_origin(old, models)
        of_one_kit = are_pieces & (old.axis == models.axis)
        of_one_kit &= _line_up(models.bodies.transformed(by_origin), old.bodies)
        changes[of_one_kit] = by_origin[of_one_kit]
    built_in = are_pieces & _line_up(models.bodies.transformed(changes), old.bodies)
    if not built_in.any():
        return Starts(changes, hung, np.zeros(len(level), bool))
    built_in &= graph.in_structures[rows]
    return Starts(changes, hung | built_in, graph.whole(flagged(rows[built_in], len(level))))


def headings(matrices: Array, axis: Array) -> Array:
    """The angles (k,) about the vertical of world matrices (k, 4, 4), once their up AXES (k,) are upright."""
    linear = matrices[:, :3, :3]
    forward = linear[np.arange(len(axis)), :, (axis % 3 == 0).astype(int)]  # Its own X, or its Y if X is up.
    forward = apply(turn_between(unit(apply(linear, AXES[axis])), UP), forward)
    return np.arctan2(forward[:, 1], forward[:, 0])


def _stretches(models: Bodies, old: Bodies) -> Array:
    """The matrices (k, 3, 3) that give models the old props' sizes, along the models' own sides. A sheet stays flat."""
    sides = unit(models.linear, 1)
    matching = np.abs(sides.transpose(0, 2, 1) @ unit(old.linear, 1)).argmax(2)
    wanted = np.take_along_axis(old.extent, matching, 1)
    has_depth = (models.extent > models.margin[:, None]) & (wanted > old.margin[:, None])
    factors = np.where(has_depth, ratio(wanted, models.extent), 1)
    return (sides * factors[:, None]) @ np.linalg.inv(sides)


def _hung_by(graph: Graph, rows: Array) -> Array:
    """The directions (k, 3) away from what some props hang on, which is larger. Zero for those that stand or float."""
    level, away = graph.level, np.zeros((len(rows), 3))
    shown = level.props.shown
    aloft = np.flatnonzero(graph.hanging(rows))
    if not len(aloft):
        return away
    world = level.with_props(level.ground, shown, lambda prop, other: shown.size[other] > shown.size[prop])
    nearest = distance(world, shown[rows[aloft]], level.reach[rows[aloft]])
    touch = np.isfinite(nearest.distance)
    hung = shown[rows[aloft[touch]]]
    normal = world.normals(nearest.triangle[touch], hung.ids).T
    is_behind = ((hung.centres - nearest.other[touch]) * normal).sum(1, keepdims=True) < 0
    away[aloft[touch]] = np.where(is_behind, -normal, normal)
    return away


def _half_width(bodies: Bodies, directions: Array) -> Array:
    """Of the bodies' boxes (k,) along some directions (k, 3)."""
    return (np.abs(apply(unit(bodies.linear, 1).transpose(0, 2, 1), directions)) * bodies.extent).sum(1) / 2


def _origin_on_origin(old: Posed, models: Posed) -> Array:
    """The changes (k, 4, 4) that give models the old props' origins and axes, and leave them their scales."""
    wanted = old.matrices.copy()
    wanted[:, :3, :3] = unit(old.matrices[:, :3, :3], 1) * length(models.matrices[:, :3, :3], 1)[:, None]
    return wanted @ np.linalg.inv(models.matrices)


def _line_up(new: Bodies, old: Bodies) -> Array:
    """Which pairs (k,) of boxes have two of their four sides in common, and their bottoms or their tops."""
    axes = unit(old.linear, 1).transpose(0, 2, 1)
    offset = apply(axes, new.centres - old.centres)
    growth = (apply(np.abs(axes @ unit(new.linear, 1)), new.extent) - old.extent) / 2
    is_level = np.abs([offset - growth, offset + growth]) <= LEVEL_SHARE * old.size[:, None]  # (2, k, 3)
    return (is_level[:, :, :2].sum((0, 2)) >= 2) & is_level[:, :, 2].any(0)


def steps_of_loads(props: Bodies, successors: dict[int, Bodies], carrier_of: dict[int, int]) -> Array:
    """The moves (n, 3) that take each load as far up its carrier's successor as it was up the carrier, and onto it."""
    steps = np.zeros((len(props), 3))
    for load in sorted(carrier_of, key=lambda prop: len(chain(carrier_of, prop))):
        carrier = carrier_of[load]
        steps[load] = steps[carrier]
        if carrier in successors:
            steps[load] += _step(props[[load]], props[[carrier]], successors[carrier])
    return steps


def _step(load: Bodies, old: Bodies, new: Bodies) -> Array:
    (base,), (low, high) = load.bases, new.bounds[0]
    share = np.clip(np.nan_to_num(ratio(base[2] - old.bases[:, 2], old.extent[:, 2]), nan=1), 0, 1)[0]
    local = apply(new.inverse, base - new.origin)[0]
    if ((local < low) | (local > high))[:2].any():
        inset = np.minimum(load.base_radii[0] / length(new.linear, 1)[0], (high - low) / 2)
        local = np.clip(local, low + inset, high - inset)
    end = new.to_world(local[None])[0]
    end[2] = new.bases[0, 2] + share * new.extent[0, 2]
    return end - base
