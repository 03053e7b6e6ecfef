"""Pushing props out of walls and each other, the shortest way along their floors."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import UP, Array, among, chunks, flagged, length, pair_keys, unit
from ..collide.penetration import neighbours
from ..place.floors import Columns, Floors, sunk_reach
from ..place.props import Props
from ..place.push import COMPASS, Obstacles
from ..query.ray import ray
from ..spatial.bodies import Bodies
from ..spatial.world import Sight, World
from ..steps import Steps, in_rounds
from ..tolerances import APART, STEP_SHARE, WALL_COSINE
from .kinds import TRUNK_SHARE
from .supports import among_props, find_supports, lower_than, riders

MAX_PUSH = 8  # In the prop's own sizes.
TRIALS_AT_ONCE = 2048  # Poses that a thread tests between two steps.
MAX_TURNS = 64  # Rounds in which crowded props take their places, the more important first.
OTHER_FLOOR_COST = 2  # In sizes: a prop goes this much further to stay on the level of its floor.


def on_floors(
    solids: World, props: Props, bodies: Bodies, shift: Array, rows: Array, known: Array | None = None
) -> Obstacles:
    """The obstacles to some of the props, on the floors that they have when they are not shifted (n,).

    A floor is at most a step over the pivot, or as high as one that the prop is `known` (n,) to be sunk in.
    """
    count, bases = len(props), bodies.bases
    floors = Floors(
        bases[:, 2].copy(), np.tile(UP, (count, 1)), np.full(count, -1, np.int64), *np.zeros((2, count), bool)
    )
    world = among_props(solids, props, bodies, lower_than(bodies))
    own = bodies[rows].raised(-shift[rows])
    bases[rows] = points = own.to_world(props.pivots(own))
    columns = Columns(world, points, own.noise, own.ids)
    rise = columns.height - points[columns.query, 2]
    highest = np.fmax(points[:, 2] + STEP_SHARE * own.extent[:, 2], np.nan if known is None else known[rows])
    low_enough = columns.height <= (highest + APART * own.margin)[columns.query]
    found = columns.floors(columns.highest(columns.walkable & low_enough, -np.abs(rise)))  # The nearest.
    near = points[:, 2] - found.height <= STEP_SHARE * own.size  # Over a drop, the plane of its base stands in.
    for values, own_values in zip(floors, found):
        values[rows[near]] = own_values[near]
    offset = props.each("offset")
    return Obstacles(world, floors, bases, ~props.each("mode.solid") | (offset < 0), np.maximum(offset - shift, 0))


def detours(world: World, bodies: Bodies, body: Array, move: Array) -> Array:
    """What moves (k, 3) of some bodies cost beyond their lengths. None may pass into a wall, or end over nothing."""
    start, level = bodies[body], world.narrowed(lambda _, part: world.prop[part] < 0)
    way, points = unit(move) + (length(move) == 0)[:, None] * UP, start.bases + move
    hits = ray(level, start.centres, way, start.ids, length(move))
    through = (hits.part >= 0) & ((hits.normal * way).sum(1) < 0) & (hits.normal[:, 2] < WALL_COSINE)
    columns = Columns(world, points, start.noise, start.ids)
    drop = points[:, 2] - columns.heights(columns.standing(points[:, 2] + sunk_reach(start) + length(move)))
    cost = OTHER_FLOOR_COST * start.size * (drop > STEP_SHARE * (start.size + length(move)))
    return np.where(move.any(1), np.where(through | np.isnan(drop), np.inf, cost), 0)


class Clearing:
    """Of two props that overlap, the one that was already there stays, or else the larger."""

    def __init__(
        self, solids: World, props: Props, ended: Bodies, shift: Array, wanting: Array, suspect: Array
    ) -> None:
        """`shift` (n,) is how far each has been sunk on purpose.

        Of the props that are `wanting` (n,) to be clear, all but the `suspect` (n,) are known to be.
        """
        self._solids, self._props, self._ended = solids, props, ended
        self._spacing, count = props.each("spacing").astype(float), len(props)
        there = ~wanting | (props.undisturbed & (props.shown.travel_to(ended) <= APART * ended.margin))
        # A touch is judged from the side of the one that gives way, so one that was pushed before keeps that role.
        giving_way = wanting, ~there, there & props.propped, -np.round(np.log1p(ended.size), 3), *ended.origin.T[::-1]
        self._rank = np.argsort(np.lexsort(giving_way[::-1]))
        self.carrier = np.full(count, -1)
        self._stacked = np.empty(0, np.int64)

        rows = np.flatnonzero(wanting & suspect & (ended.size > 0))
        self._floors = on_floors(solids, props, ended, shift, rows)
        self.blocked = np.zeros(count, bool)
        self.blocked[rows] = self._blocked(rows, ended, np.ones(count, bool))
        if self.blocked.any():
            self._find_stacks()
            rows = rows[(self.blocked | (self.carrier >= 0))[rows]]
            self.blocked[rows] = self._blocked(rows, ended, np.ones(count, bool))
            # A rider waits for the next round, since its carrier's move may clear it too.
            self.blocked &= ~riders(np.where(props.carrier >= 0, self.carrier, -1), self.blocked)

    def _find_stacks(self) -> None:
        """What stands on a blocked prop is not in its way, and goes with it."""
        ended, props, rows = self._ended, self._props, np.flatnonzero(self.blocked)
        seen, world = self.blocked.copy(), among_props(self._solids, props, ended, lower_than(ended))
        while len(rows):
            lower, upper = neighbours(ended, rows, APART**2 * float(ended.margin[rows].max()))
            rows = np.unique(upper[ended.bases[upper, 2] > ended.bases[lower, 2] + ended.margin[lower]])
            held = find_supports(world, props, ended[rows], APART**2 * ended.margin[rows])
            # What rode on a duplicate here stays with it, though it is on the original too.
            with_own = flagged(held.upper[(held.lower == props.carrier[held.upper]) & (held.lower >= 0)], len(props))
            held = held.where(~(with_own[held.upper] & np.append(props.fixed, False)[held.lower]))
            self.carrier[rows] = held.carriers(len(props))[rows]
            rows = rows[(self.carrier[rows] >= 0) & ~seen[rows]]
            seen[rows] = True
        self.carrier = np.where(props.passenger, props.carrier, self.carrier)
        keys, upper = [self._stacked], np.flatnonzero(self.carrier >= 0)
        lower = self.carrier[upper]
        for _ in range(MAX_TURNS):
            keys.append(pair_keys(lower, upper, len(props)))
            upper, lower = (side[self.carrier[lower] >= 0] for side in (upper, self.carrier[lower]))
        self._stacked = np.sort(np.concatenate(keys))

    def _obstacles(self, poses: Bodies, sees: Sight) -> Obstacles:
        props, size = self._props, self._ended.size
        feet, trunks = self._ended.bases[:, :2], TRUNK_SHARE * self._ended.base_radii

        def in_the_way(own: Array, other: Array) -> Array:
            soft = props.foliage[own] & props.foliage[other]
            soft &= length(feet[own] - feet[other]) > trunks[own] + trunks[other]
            small = props.each("rooted")[own] & (size[other] < STEP_SHARE * size[own])
            stacked = among(pair_keys(own, other, len(props)), self._stacked)
            return sees(own, other) & ~(soft | small | stacked | props.waiting[other])

        return replace(self._floors, world=among_props(self._solids, props, poses, in_the_way))

    def _blocked(self, rows: Array, bodies: Bodies, among_these: Array) -> Array:
        """Which of the rows are in the world, in a prop that comes before them, or in one that they stand on."""

        def comes_before(own: Array, other: Array) -> Array:
            under = among(pair_keys(other, own, len(bodies)), self._stacked)
            return among_these[other] & ((self._rank[other] < self._rank[own]) | under)

        obstacles = self._obstacles(bodies, comes_before)
        runs = [rows[run] for run in chunks(len(rows), TRIALS_AT_ONCE)]
        rounds = in_rounds(lambda run: obstacles.block(bodies[run], self._spacing[run]), runs)
        return np.concatenate([np.empty(0, bool), *(found for results in rounds for _, found in results)])

    def moves(self, further: float, apart: float) -> Steps[Array]:
        """The moves (n, 3) that clear the blocked props; NaN where there is no room.

        By shares of its size, each goes `further` than it must, and ends `apart` from its neighbours.
        """
        moves, waiting = np.zeros((len(self._props), 3)), self.blocked.copy()
        for _ in range(MAX_TURNS):
            rows = np.flatnonzero(waiting)
            if not len(rows):
                break
            obstacles = self._obstacles(self._ended.moved(np.nan_to_num(moves)), lambda _, other: ~waiting[other])
            runs = np.array_split(rows, -(-len(rows) * len(COMPASS) // TRIALS_AT_ONCE))
            for results in in_rounds(partial(self._shortest, obstacles, further, apart), runs):
                for run, found in results:
                    moves[run] = found
                yield 1 - len(rows) / np.count_nonzero(self.blocked)
            rows = rows[~np.isnan(moves[rows, 0])]
            crowded = self._blocked(rows, self._ended.moved(np.nan_to_num(moves)), flagged(rows, len(moves)))
            crowded[self._rank[rows].argmin() if len(rows) else slice(0)] = False
            waiting[:] = flagged(rows[crowded], len(moves))
        moves[waiting] = np.nan
        return moves

    def _shortest(self, obstacles: Obstacles, further: float, apart: float, rows: Array) -> Array:
        own = self._ended[rows]
        spacing, penalty = self._spacing[rows] + apart * own.size, partial(detours, obstacles.world, own)
        moves = obstacles.exits(own, obstacles.compass(own), spacing, MAX_PUSH * own.size + spacing, penalty)
        return moves + unit(moves) * further * own.size[:, None]
