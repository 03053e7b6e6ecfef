"""Spreading out what relaxation cannot part. Each prop in turn takes the nearest place at which its outline is free."""

import numpy as np

from ..arrays import Array, length, rank_in_group, unit
from ..steps import Steps
from ..tolerances import APART, WALL_COSINE
from .blocking import Blocking
from .heaps import NO_HEAP
from .outlines import Outlines, fans
from .routes import Routes

GAP_SHARE = 0.02  # Of its size: so much is kept free all round a prop, since it will tilt when it lands.
BACKTRACK_SIZES = 2  # In a heap, the search for a place starts this far short of where the last one ended.
LOOK_SIZES = 4  # It goes so much further at first, and then twice as far again and again.
MAX_TRIES = 8
SAME_FLOOR_TRIES = 4  # After these, a place on a lower floor will do.
PROPS_IN_A_STEP = 200


def spread_out(blocking: Blocking, routes: Routes, rows: Array, staying: Array, moves: Array) -> Steps[Array]:
    """Moves (k, 3) that take some falling props (k,) to free places; NaN where none was found.

    The `staying` props (n,) have made their `moves` (n, 3). Walls and the ends of floors have no outlines, so true
    shapes judge each place. One that they refuse stays taken, and its prop tries again.
    """
    poses, spacing = blocking.poses, blocking.level.props.spacing
    places = _Places(blocking, routes, staying, moves, most=MAX_TRIES * len(rows))
    obstacles = blocking.obstacles(poses.moved(moves)[np.flatnonzero(staying)])
    found, waiting = np.full((len(poses), 3), np.nan), rows[np.argsort(blocking.rank[rows])]
    for tries in range(MAX_TRIES):
        ways = places.ways(waiting, tries)
        runs = np.full(ways.shape[:2], np.inf)
        if tries:  # On open ground the first place will do, and no wall need be looked for.
            runs = routes.runs(waiting, unit(ways), 2 * length(found[waiting]) + LOOK_SIZES * poses.size[waiting])
        for done, prop in enumerate(waiting.tolist()):
            found[prop] = places.take_nearest(prop, ways[done], runs[done])
            if done % PROPS_IN_A_STEP == 0:
                yield 1 - (len(waiting) - done) / len(rows)
        cost = routes.detours(waiting, found[waiting])
        refused = cost > 0 if tries < SAME_FLOOR_TRIES else np.isinf(cost)
        asked = waiting[~refused]
        refused[~refused] = obstacles.block(poses[asked].moved(found[asked]), spacing[asked])
        if not len(waiting := waiting[refused]):
            break
    found[waiting] = np.nan
    return found[rows]


class _Places:
    """The places in plan that are taken, first by props that stay and then by those that have been given one."""

    def __init__(self, blocking: Blocking, routes: Routes, staying: Array, moves: Array, most: int) -> None:
        level, poses = blocking.level, blocking.level.props.in_world(blocking.poses)
        self._routes, self._size, self._margin, self._support = routes, poses.size, poses.margin, blocking.supports
        self._outlines = Outlines(poses, level.props.spacing / 2 + GAP_SHARE * poses.size)
        normals = blocking.floor_normals
        self._slope = -normals[:, :2] / np.maximum(normals[:, 2:], WALL_COSINE)  # Of each floor, along X and Y.
        self._bottom, self._top = (side[:, 2] + moves[:, 2] * staying for side in poses.boxes)
        self._heap = np.where(blocking.heap == NO_HEAP, ~poses.ids, blocking.heap)  # A lone prop is its own heap.
        self._last: dict[int, int] = {}  # The last place that each heap was given.

        # There is room under a crown and on a rug, so those are left to true shapes.
        compact = np.flatnonzero(staying & ~(level.plants | level.rugs) & (poses.size > 0))
        self._count = self._staying_count = len(compact)
        self._owners = np.append(compact, np.empty(most, int))
        self._circles = np.empty((3, len(self._owners)))  # X, Y and radius.
        self._circles[:2, : self._count] = (self._outlines.centre + moves[:, :2])[compact].T
        self._circles[2, : self._count] = self._outlines.radius[compact]

    def ways(self, rows: Array, tries: int) -> Array:
        """Directions (k, w, 3) along the floors of some props (k,), of unit length in plan. Each try has others."""
        by_heap = np.argsort(self._heap[rows], kind="stable")
        turns = rank_in_group(self._heap[rows[by_heap]])[np.argsort(by_heap)]
        in_plan = fans(turns + tries)
        return np.concatenate([in_plan, in_plan @ self._slope[rows, :, None]], axis=2)

    def take_nearest(self, prop: int, ways: Array, runs: Array) -> Array:
        """Give a prop its place along one of some ways (w, 3), short of their `runs` (w,). Returns the move (3,)."""
        outlines, full = self._outlines, self._full_around(prop)
        (x, y, radius), centre = self._circles[:, : self._count], outlines.centre[prop]
        apart, touching = np.sqrt((x - centre[0]) ** 2 + (y - centre[1]) ** 2), radius + outlines.radius[prop]
        look = LOOK_SIZES * self._size[prop]
        while True:
            near = np.flatnonzero((apart + touching >= full) & (apart - touching <= full + look))
            near = near[self._are_beside(prop, near)]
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
        place = self._last.get(self._heap[prop])
        if place is None:
            return 0
        centre, last = self._outlines.centre, self._owners[place]
        went = length(self._circles[:2, place] - centre[last])
        return max(float(went - length(centre[prop] - centre[last]) - BACKTRACK_SIZES * self._size[last]), 0)

    def _are_beside(self, prop: int, places: Array) -> Array:
        """Which places (k,) a prop would meet along the plane of its floor. It may be in a building or on a shelf."""
        others, stays = self._owners[places], places < self._staying_count
        # Heights are known only where props have landed.
        at = np.where(stays, self._circles[:2, places], self._outlines.centre[others].T)
        rise, hair = self._slope[prop] @ (at - self._outlines.centre[prop, :, None]), APART * self._margin[prop]
        found = (self._top[others] > self._bottom[prop] + rise + hair) & (
            self._bottom[others] < self._top[prop] + rise - hair
        )
        if stays.any():
            found &= ~(stays & (self._routes.is_walled_by(np.array(prop), others) | (others == self._support[prop])))
        return found
