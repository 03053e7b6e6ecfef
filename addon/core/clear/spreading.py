"""Spreading out what relaxation cannot part. Each prop in turn takes the nearest spot at which its outline is free."""

import numpy as np

from ..arrays import Array, length, rank_in_group, unit
from ..level.keep_clear import keeps_out
from ..spatial.bodies import Bodies
from ..steps import Steps, stretch
from ..tolerances import APART, WALL_COSINE
from .blocking import Blocking
from .heaps import NO_HEAP
from .outlines import Outlines, fans
from .routes import Routes

GAP_SHARE = 0.02  # Of its size: so much is kept free all round a prop, since it will tilt when it lands.
BACKTRACK_SIZES = 2  # In a heap, the search for a spot starts this far short of where the last one ended.
LOOK_SIZES = 4  # It goes so much further at first, and then twice as far again and again.
MAX_TRIES = 4
PROPS_IN_A_STEP = 200


def spread_out(blocking: Blocking, routes: Routes, rows: Array, moves: Array) -> Steps[Array]:
    """Moves (k, 3) that take some falling props (k,) to free spots; NaN where none was found.

    All the others have made their `moves` (n, 3). A prop takes a spot on a lower floor only if its own has none.
    """
    moves = moves.copy()
    moves[rows] = np.nan
    yield from stretch(_try_spots(blocking, routes, moves, any_floor=False), 0, 0.7)
    yield from stretch(_try_spots(blocking, routes, moves, any_floor=True), 0.7, 1)
    return moves[rows]


def _try_spots(blocking: Blocking, routes: Routes, moves: Array, any_floor: bool) -> Steps[None]:
    """Fill in those moves (n, 3) that are NaN, where there is room.

    Walls and the ends of floors have no outlines, so true shapes judge each spot. One that they refuse stays taken,
    and its prop tries again.
    """
    staying, poses = ~np.isnan(moves[:, 0]), blocking.poses.moved(np.nan_to_num(moves))
    waiting = np.flatnonzero(~staying)
    if not len(waiting):
        return
    waiting, total = waiting[np.argsort(blocking.rank[waiting])], len(waiting)
    spots = _TakenSpots(blocking, routes, poses, staying, most=MAX_TRIES * total)
    obstacles = blocking.obstacles(poses[np.flatnonzero(staying)])
    for tries in range(MAX_TRIES):
        ways = spots.ways(waiting, tries)
        runs = np.full(ways.shape[:2], np.inf)
        if tries:  # On open ground the first spot will do, and no wall need be looked for.
            runs = routes.runs(waiting, unit(ways), 2 * length(moves[waiting]) + LOOK_SIZES * poses.size[waiting])
        for done, prop in enumerate(waiting.tolist()):
            moves[prop] = spots.take_nearest(prop, ways[done], runs[done])
            if done % PROPS_IN_A_STEP == 0:
                yield 1 - (len(waiting) - done) / total
        cost = routes.detours(waiting, moves[waiting])
        refused = np.isinf(cost) if any_floor else cost > 0
        asked = waiting[~refused]
        refused[~refused] = blocking.refuses(poses[asked].moved(moves[asked]), obstacles)
        if not len(waiting := waiting[refused]):
            return
    moves[waiting] = np.nan


class _TakenSpots:
    """The spots in plan that are taken: by what stays, and then by the props that have been given one.

    A spot's owner is a prop, or a zone or doorway. Those are numbered on from the last prop.
    """

    def __init__(self, blocking: Blocking, routes: Routes, poses: Bodies, staying: Array, most: int) -> None:
        level, zones = blocking.level, blocking.level.places.solids
        poses = level.props.in_world(poses)
        self._level, self._routes, self._support = level, routes, blocking.supports
        self._size, self._margin = poses.size, poses.margin
        of_props = Outlines.of(poses, level.props.spacing / 2 + GAP_SHARE * poses.size)
        self._outlines = Outlines.joined(of_props, Outlines.of(zones, np.zeros(len(zones))))
        self._bottom, self._top = np.concatenate([poses.boxes, zones.boxes], axis=1)[:, :, 2]
        normals = blocking.floor_normals
        self._slope = -normals[:, :2] / np.maximum(normals[:, 2:], WALL_COSINE)  # Of each floor, along X and Y.
        self._heap = np.where(blocking.heap == NO_HEAP, ~poses.ids, blocking.heap)  # A lone prop is its own heap.
        self._last: dict[int, int] = {}  # The last spot that each heap was given.

        # There is room under a crown and on a rug, so those are left to true shapes.
        compact = np.flatnonzero(staying & ~(level.plants | level.rugs) & (poses.size > 0))
        owners = np.append(compact, len(level) + zones.ids)
        self._count = self._staying_count = len(owners)
        self._owners = np.append(owners, np.empty(most, int))
        self._circles = np.empty((3, len(self._owners)))  # X, Y and radius.
        self._circles[:, : self._count] = *self._outlines.centre[owners].T, self._outlines.radius[owners]

    def ways(self, rows: Array, tries: int) -> Array:
        """Directions (k, w, 3) along the floors of some props (k,), of unit length in plan. Each try has others."""
        by_heap = np.argsort(self._heap[rows], kind="stable")
        turns = rank_in_group(self._heap[rows[by_heap]])[np.argsort(by_heap)]
        in_plan = fans(turns + tries)
        return np.concatenate([in_plan, in_plan @ self._slope[rows, :, None]], axis=2)

    def take_nearest(self, prop: int, ways: Array, runs: Array) -> Array:
        """Give a prop its spot along one of some ways (w, 3), short of their `runs` (w,). Returns the move (3,)."""
        outlines, full = self._outlines, self._full_around(prop)
        (x, y, radius), centre = self._circles[:, : self._count], outlines.centre[prop]
        apart, touching = np.sqrt((x - centre[0]) ** 2 + (y - centre[1]) ** 2), radius + outlines.radius[prop]
        look = LOOK_SIZES * self._size[prop]
        while True:
            near = np.flatnonzero((apart + touching >= full) & (apart - touching <= full + look))
            near = near[self._are_in_the_way(prop, near)]
            far = outlines.ways_out(prop, self._owners[near], self._circles[:2, near].T, ways[:, :2], full)
            way = np.where(far + outlines.radius[prop] / 2 < runs, far, np.inf).argmin()
            if far[way] <= full + look:
                break
            look = 2 * max(look, far[way] - full)

        move = ways[way] * far[way]
        self._owners[self._count] = prop
        self._circles[:, self._count] = *(centre + move[:2]), outlines.radius[prop]
        self._last[self._heap[prop]] = self._count
        self._count += 1
        return move

    def _full_around(self, prop: int) -> float:
        """How far all round a prop there is no room, going by how far the last one of its heap had to go."""
        spot = self._last.get(self._heap[prop])
        if spot is None:
            return 0
        centre, last = self._outlines.centre, self._owners[spot]
        went = length(self._circles[:2, spot] - centre[last])
        return max(float(went - length(centre[prop] - centre[last]) - BACKTRACK_SIZES * self._size[last]), 0)

    def _are_in_the_way(self, prop: int, spots: Array) -> Array:
        """Which spots (k,) a prop would meet along the plane of its floor."""
        others, centre = self._owners[spots], self._outlines.centre
        # Heights are known only where things have landed, and not at the spots that they were given.
        rise, hair = (centre[others] - centre[prop]) @ self._slope[prop], APART * self._margin[prop]
        reaches_up = self._top[others] > self._bottom[prop] + rise + hair
        found = reaches_up & (self._bottom[others] < self._top[prop] + rise - hair)

        is_zone = others >= len(self._level)
        if is_zone.any():
            zones = others[is_zone] - len(self._level)
            found[is_zone] &= keeps_out(self._level, np.full(len(zones), prop), zones)
        if (stays := (spots < self._staying_count) & ~is_zone).any():  # It may be in a building, or on a shelf.
            around = others[stays]
            found[stays] &= ~self._routes.is_walled_by(np.array(prop), around) & (around != self._support[prop])
        return found
