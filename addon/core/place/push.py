"""Moving bodies sideways among obstacles: out of those that they are in, and up to those in their way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import UP, Array, Pairs, apply, arg_least, evenly_few, flagged, least, length, spread, unit, world_boxes
from ..mesh.base import has_open_rim
from ..mesh.mesh import area_vectors
from ..mesh.triangles import cut_through
from ..query.distance import Nearest, distance
from ..query.nesting import nested
from ..query.overlap import near_world, overlap
from ..query.sweep import sweep
from ..rotation import turn_between
from ..spatial.bodies import Bodies
from ..spatial.tree import gathered
from ..spatial.world import Sight, World, parts_of
from ..tolerances import APART, WALL_COSINE, is_wall
from .floors import Floors, engulfed
from .modes.rest import STEEPEST_COSINE

COMPASS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(8) * np.pi / 4])
MAX_MARCHES = 40
FIRST_CUTS = 8  # The first stride clears only this many cuts, which is enough to rule most ways out as too long.
LEAD_RATIO = 1.3  # Ways out are followed while they are no longer than this many times the shortest.
MAX_GLIDES = 3
INSIDE_STRIDE = 0.25  # Of a body's size: how far it goes on while it is wholly inside something.
SPACING_SLACK = 0.01  # A gap this share short of the spacing will do.
NEIGHBOUR_RATIO = 3  # Spacing is kept from parts up to this many times a prop's size. Larger ones are the level.

# Given bodies (k,) and their moves (k, 3): what each costs beyond its length, which is infinite if it is barred.
Penalty = Callable[[Array, Array], Array]


class Cuts(NamedTuple):
    """The pairs of a body and a triangle of the world that cut."""

    body: Array  # (k,)
    triangle: Array  # (k,)
    nested: Array  # (n,) the bodies that cut nothing, but are in or around a prop or a part of their size


class Footing(NamedTuple):
    """What bodies stand on. Their ids index each array."""

    floors: Floors
    bases: Array  # (ids, 3) where each floor was measured
    support: Array  # (ids,) the prop that each floor belongs to, or -1
    sinks: Array  # (ids,) it is meant to be in what it stands on
    embedded: Array  # (ids,) how far under its floor each went to reach ground that is in daylight
    slack: Array  # (ids,) how far its top may be in a ceiling

    @classmethod
    def on_top(cls, floors: Floors, bases: Array) -> "Footing":
        """For bodies that are not sunk in any prop."""
        count = len(bases)
        return cls(floors, bases, np.full(count, -1), np.zeros(count, bool), *np.zeros((2, count)))

    def headroom(self, bodies: Bodies) -> Array:
        """The heights (n,) over which ground is not in the way of bodies. No push frees one that grazes a ceiling."""
        return bodies.boxes[1][:, 2] - self.slack[bodies.ids]


@dataclass(frozen=True)
class Obstacles:
    """What is in the way of bodies that move along their floors.

    That is all but the floors themselves, what is under them, and slopes at foot level. With no footing, it is all.
    Other props are always in the way, but for what a body that sinks stands on.
    """

    world: World
    footing: Footing | None = None

    def counts(self, bodies: Bodies) -> Sight | None:
        """For (body, triangle) pairs: which triangles are in the way."""
        world, footing, step = self.world, self.footing, bodies.step_heights
        if footing is None:
            return None
        floors, headroom = footing.floors, footing.headroom(bodies)

        def in_the_way(body: Array, triangle: Array) -> Array:
            found = world.is_prop(triangle) & ~footing.sinks[bodies.ids[body]]
            if len(rest := np.flatnonzero(~found)):
                found[rest] = is_over_floor(body[rest], triangle[rest])
            return found

        def is_over_floor(body: Array, triangle: Array) -> Array:
            ids, part = bodies.ids[body], parts_of(triangle)
            corners, base = world.corners(triangle, ids), footing.bases[ids, :2]
            plane = [floors.plane_heights(ids, corners[:2, corner].T - base) for corner in range(3)]
            depth = (np.array(plane) - corners[2]).min(0) + APART * bodies.margin[body]  # Of its highest corner.

            facing = unit(area_vectors(corners), 0)[2]
            gentle = np.where(floors.flipped[ids], np.abs(facing), facing) >= WALL_COSINE
            underfoot = (part == parts_of(floors.triangle[ids])) | (corners[2].min(0) <= step[body])
            overhead = corners[2].min(0) > headroom[body]
            ground_counts = (depth < 0) & ~(gentle & underfoot) & ~overhead
            sunk_into = (depth >= footing.embedded[ids]) | (world.prop[part] == footing.support[ids])
            return np.where(world.is_prop(triangle), ~sunk_into, ground_counts)

        return in_the_way

    def cuts(self, bodies: Bodies) -> Cuts:
        """All that the bodies are in."""
        thin = _shrunk(bodies)
        body, triangle = overlap(self.world, thin, bodies.margin / 2, self.counts(bodies))
        rows = np.flatnonzero(~flagged(body, len(bodies)))
        return Cuts(body, triangle, flagged(rows[self._are_nested(thin[rows])], len(bodies)))

    def _are_nested(self, bodies: Bodies) -> Array:
        """Which bodies (n,) that cut nothing have a piece inside a neighbour, or have a prop inside them."""
        world, (low, high) = self.world, bodies.boxes
        body, part = gathered(world.parts_meeting(low.T, high.T, bodies.ids))
        body, part = (side[self.is_neighbour(bodies, body, part)] for side in (body, part))
        if not len(body):
            return np.zeros(len(bodies), bool)
        own, others, meshes = bodies[body], world.as_bodies(part, bodies.ids[body]), world.parts.meshes
        mesh, is_prop = world.parts.mesh[part], world.prop[part] >= 0
        size = length(apply(others.linear, np.ptp(others.bounds, axis=1)))
        # A far larger shell is a roof over a prop, and no more in its way than a room is.
        is_peer = is_prop & (size <= NEIGHBOUR_RATIO * own.size) & (own.size <= NEIGHBOUR_RATIO * size)
        used, which = np.unique(mesh[is_peer], return_inverse=True)
        is_shell = is_peer.copy()
        is_shell[is_peer] = np.array([has_open_rim(meshes[each]) for each in used.tolist()], bool)[which]

        middles = apply(others.inverse, own.centres - others.origin)
        in_box = is_prop & ((middles > others.bounds[:, 0]) & (middles < others.bounds[:, 1])).all(1)

        found = nested(own.shapes.meshes, own.shape, own, others, np.arange(len(body)), is_shell | in_box)
        if self.footing is not None:
            bottoms = world_boxes(others.bounds, others.linear, others.origin)[0][:, 2]
            found &= is_prop | (bottoms <= self.footing.headroom(own))
        may_sink = np.zeros(len(body), bool) if self.footing is None else self.footing.sinks[own.ids]
        peers = np.flatnonzero(is_peer & ~found & ~may_sink)
        found[peers] = nested(meshes, mesh, others, own, peers, own.shapes.open_rims[own.shape])
        return flagged(body[found], len(bodies))

    def is_neighbour(self, bodies: Bodies, body: Array, part: Array) -> Array:
        """For pairs of a body and a part: whether spacing is kept from that part."""
        parts = self.world.parts
        size = length(apply(parts.matrices[part, :3, :3], np.ptp(parts.bounds[part], axis=1)))
        return (self.world.prop[part] >= 0) | (size <= NEIGHBOUR_RATIO * bodies.size[body])

    def crowding(self, bodies: Bodies, spacing: Array) -> Nearest:
        """The nearest neighbours that are within the spacing (n,)."""
        counts = self.counts(bodies)

        def neighbours_only(body: Array, triangle: Array) -> Array:
            return self.is_neighbour(bodies, body, parts_of(triangle)) & (counts is None or counts(body, triangle))

        return distance(
            self.world, bodies, np.where(spacing > 0, spacing * (1 - SPACING_SLACK), np.nan), neighbours_only
        )

    def block(self, bodies: Bodies, spacing: Array) -> Array:
        """Which bodies (n,) are not clear."""
        cut, blocked = self._cut_or_nested(bodies)
        if len(rows := np.flatnonzero(cut)):
            # Shrinking takes a table's top down into what holds it up, so a cut must outlast a hair's lift.
            lifted = bodies[rows].raised(2 * APART * bodies.margin[rows])
            blocked[rows] = np.logical_or(*self._cut_or_nested(lifted))
        return blocked | np.isfinite(self.crowding(bodies, spacing * ~blocked).distance) if spacing.any() else blocked

    def block_each(self, bodies: Bodies, things: Array, spacing: Array) -> Array:
        """The same, where each body (n,) has one thing to be clear of: a prop, or ~part."""
        ids, frames, footing = bodies.ids, self.world.frames, self.footing
        world = self.world.for_rows(ids).turned(None if frames is None else frames[ids])
        world = world.narrowed(lambda row, part: self.world.things(part) == things[row])
        if footing is not None:
            footing = Footing(footing.floors.at(ids), *(field[ids] for field in footing[1:]))
        return Obstacles(world, footing).block(replace(bodies, ids=np.arange(len(ids))), spacing)

    def _cut_or_nested(self, bodies: Bodies) -> tuple[Array, Array]:
        """Which bodies (n,) cut anything, and which others (n,) are nested. A first cut ends the search for one."""
        thin = _shrunk(bodies)
        reach = thin.margin.copy()
        for near in near_world(self.world, thin, reach, self.counts(bodies)):
            reach[near.row[cut_through(near.own, near.other, bodies.margin[near.row] / 2)]] = np.nan
        rows = np.flatnonzero(~np.isnan(reach))
        return np.isnan(reach), flagged(rows[self._are_nested(thin[rows])], len(bodies))

    def exits(self, bodies: Bodies, ways: Array, limit: Array, penalty: Penalty | None = None) -> Array:
        """The shortest moves (n, 3) along any of the unit directions (n, d, 3) that end clear; NaN if none does.

        A trial marches along each way, past what it cuts, until it cuts nothing. The `penalty` adds to its length.
        """
        count, first_cuts = len(bodies), self.cuts(bodies)
        in_wall = self._partly_in_walls(bodies, first_cuts)

        def cost_of(body: Array, move: Array) -> Array:
            barred = self._vanish(bodies[body], move, in_wall[body])
            return np.where(barred, np.inf, length(move) + (0 if penalty is None else penalty(body, move)))

        owner, ways = np.repeat(np.arange(count), ways.shape[1]), ways.reshape(-1, 3)
        gone, cost = np.zeros(len(owner)), np.full(len(owner), np.inf)
        open_ways = leading = np.flatnonzero(ways.any(1))
        for march in range(MAX_MARCHES):
            body = owner[leading]
            trials = bodies[body].moved(ways[leading] * gone[leading, None])
            cuts = self.cuts(trials) if march else _for_each_way(first_cuts, body)
            at_least = gone[leading] * march / MAX_MARCHES  # Fine detail gives only short strides.
            stride = self._strides(trials, ways[leading], cuts, at_least)

            ended = leading[stride == 0]
            cost[ended] = cost_of(owner[ended], ways[ended] * gone[ended, None])
            gone[leading] += stride
            to_beat = np.minimum(least(owner, cost, count), limit)
            open_ways = np.setdiff1d(open_ways[gone[open_ways] < to_beat[owner[open_ways]]], ended)
            if not len(open_ways):
                break
            shortest = least(owner[open_ways], gone[open_ways], count)  # The longer ones may never be needed.
            leading = open_ways[gone[open_ways] <= LEAD_RATIO * shortest[owner[open_ways]]]

        best = arg_least(owner, cost, count)
        moves = np.where(np.isfinite(cost[best, None]), ways[best] * gone[best, None], np.nan)
        if self.footing is not None:
            # The directions are few, so slide back toward the start as far as the obstacles allow.
            back = np.flatnonzero((length(moves) > 0) & (ways[best, 2] > -1))
            nearer = moves[back] + self.glide(bodies[back].moved(moves[back]), -moves[back])[0]
            sound = ~self.block(bodies[back].moved(nearer), np.zeros(len(back)))
            sound &= cost_of(back, nearer) <= cost[best[back]]
            moves[back[sound]] = nearer[sound]
        return moves

    def _strides(self, trials: Bodies, ways: Array, cuts: Cuts, at_least: Array) -> Array:
        """How far (k,) trials must go on along their ways (k, 3) to pass what they are in. Zero if they are clear."""
        is_cut = flagged(cuts.body, len(trials))
        view, seen, _ = self._along(trials, -ways)
        past_cuts = -sweep(view, seen, among=(cuts.body, cuts.triangle)).gap
        stride = np.where(is_cut, np.maximum(past_cuts, at_least) + APART * trials.margin, 0)
        return np.where(cuts.nested, INSIDE_STRIDE * trials.size, stride)

    def _vanish(self, bodies: Bodies, moves: Array, in_wall: Array) -> Array:
        """Which of the bodies that stick out of a wall (n,) slide wholly into it. They cut nothing, but are not out."""
        rows = np.flatnonzero(in_wall & moves[:, :2].any(1))
        if len(rows):
            ended = _shrunk(bodies[rows]).moved(moves[rows])
            rows = rows[engulfed(self.world, ended, ended.summits[:, None])]
        return flagged(rows, len(bodies))

    def _partly_in_walls(self, bodies: Bodies, cuts: Cuts) -> Array:
        """Which bodies (n,) stick out of a wall."""
        body, triangle, _ = cuts
        steep = is_wall(self.world.normals(triangle, bodies.ids[body]))
        rows = np.unique(body[steep & ~self.world.is_prop(triangle)])
        own = _shrunk(bodies[rows])
        return flagged(rows[~engulfed(self.world, own, own.box_corners)] if len(rows) else rows, len(bodies))

    def compass(self, bodies: Bodies) -> Array:
        """Unit directions (n, d, 3) in the planes of the floors, all round each body's own axes."""
        normal, side = self.ups(bodies), unit(bodies.linear[:, :2, 0])
        plan = COMPASS[:, :1] * side[:, None] + COMPASS[:, 1:] * (side[:, ::-1] * (-1, 1))[:, None]
        rise = -(plan * normal[:, None, :2]).sum(2) / np.maximum(normal[:, 2:], WALL_COSINE)
        return unit(np.concatenate([plan, rise[:, :, None]], axis=2))

    def ups(self, bodies: Bodies) -> Array:
        """The normals (n, 3) of their floors."""
        return np.tile(UP, (len(bodies), 1)) if self.footing is None else self.footing.floors.normal[bodies.ids]

    def glide(self, bodies: Bodies, moves: Array) -> tuple[Array, Array]:
        """As much (n, 3) of the moves as obstacles allow, sliding along them; and the last normals (n, 3) met."""
        made, met, rows = np.zeros_like(moves), np.zeros_like(moves), np.arange(len(bodies))
        up = self.ups(bodies)
        for _ in range(MAX_GLIDES):
            rows = rows[length(moves[rows]) > APART * bodies.margin[rows]]
            if not len(rows):
                break
            trial, far, way = bodies[rows].moved(made[rows]), length(moves[rows]), unit(moves[rows])
            low, high = trial.boxes
            ahead = self.in_boxes(trial, (low + np.minimum(moves[rows], 0)).T, (high + np.maximum(moves[rows], 0)).T)
            if not len(ahead[0]):
                made[rows] += moves[rows]
                break
            view, seen, turn = self._along(_shrunk(trial), way)
            touch = sweep(view, seen, reach=trial.margin, limit=far, among=ahead)
            hit, normal = touch.triangle >= 0, np.nan_to_num(apply(turn.transpose(0, 2, 1), touch.normal))
            normal = unit(normal - up[rows] * (normal * up[rows]).sum(1, keepdims=True))
            # It stops a hair off, so that sliding on does not meet the same face again.
            hair = APART * trial.margin / np.maximum(-(normal * way).sum(1), STEEPEST_COSINE)
            stride = np.where(hit, np.maximum(touch.gap - hair, 0), far)
            made[rows] += way * stride[:, None]
            left = way * (far - stride)[:, None]
            moves = moves.copy()
            moves[rows] = left - normal * (left * normal).sum(1, keepdims=True)
            met[rows[hit]] = normal[hit]
        return made, met

    def in_boxes(self, bodies: Bodies, low: Array, high: Array) -> Pairs:
        """The (body, triangle) that may be in the way within a box (3, n) for each. On open ground there are none."""
        counts = self.counts(bodies)
        body, triangle = gathered(self.world.triangles(low, high, bodies.ids))
        kept = slice(None) if counts is None else counts(body, triangle)
        return body[kept], triangle[kept]

    def _along(self, bodies: Bodies, ways: Array) -> tuple[World, Bodies, Array]:
        """The world and the bodies turned so that each body's direction (n, 3) is down, and those turns."""
        turn, frames = turn_between(-ways, UP), self.world.frames
        view = self.world.for_rows(bodies.ids).turned(turn if frames is None else turn @ frames[bodies.ids])
        return view, replace(bodies.in_frames(turn), ids=np.arange(len(bodies))), turn


def _for_each_way(cuts: Cuts, owner: Array) -> Cuts:
    """A few cuts of each body, repeated for trials of which each has its `owner` (k,), in order."""
    few = evenly_few(cuts.body, FIRST_CUTS)
    body, triangle = cuts.body[few], cuts.triangle[few]
    first = np.searchsorted(owner, np.arange(len(cuts.nested) + 1))
    pair, trial = spread(first[body], np.diff(first)[body])
    return Cuts(trial, triangle[pair], cuts.nested[owner])


def _shrunk(bodies: Bodies) -> Bodies:
    """A hair smaller on every side, so that what is flush is clear, and an exact copy is inside."""
    return bodies.shrunk(APART * bodies.margin)
