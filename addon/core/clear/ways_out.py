"""The moves that clear the blocked props: the shortest by true shapes, and by outlines for those in a heap."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array, chunks, unit
from ..level.obstacles import detours
from ..place.push import COMPASS, FINE_COMPASS, Obstacles
from ..spatial.bodies import Bodies
from ..steps import Steps, stretch
from .blocking import TRIALS_AT_ONCE, Blocking
from .heaps import spread_out

MAX_PUSH = 8  # In the prop's own sizes: how far the search by true shapes goes.
FLOOR_PUSH = 1  # The same for one that stood on its floor already, where a designer put it.
MAX_TURNS = 64  # In which crowded props take their places, the more important first.


class Spare(NamedTuple):
    """More room than a prop needs, in shares of its size."""

    further: float = 0  # It goes so much further than it must.
    apart: float = 0  # It ends so far from its neighbours.


class WaysOut:
    """The search of one round."""

    def __init__(self, blocking: Blocking, keep_floor: Array, pushed: Array, spare: Spare) -> None:
        """Some props (n,) are to `keep_floor`, and each has been `pushed` (n,) some way in earlier rounds."""
        self._blocking, self._level, self._poses = blocking, blocking.level, blocking.poses
        self._keep_floor, self._spare = keep_floor, spare
        size = self._poses.size
        self._spacing = self._level.props.spacing + spare.apart * size
        self._limit = np.where(keep_floor, FLOOR_PUSH * size - pushed, MAX_PUSH * size) + self._spacing
        self._moves = np.where(blocking.blocked[:, None], np.nan, np.zeros(3))  # NaN until a prop has a place.

    def find(self) -> Steps[Array]:
        """The moves (n, 3) that clear the blocked props; NaN where there is no room."""
        blocking = self._blocking
        may_go_far = blocking.plan.free & self._level.props.falls & ~self._keep_floor
        heaped = blocking.heaped & may_go_far

        yield from stretch(self._take_turns(self._waiting & ~heaped), 0, 0.5)
        # A prop that is still waiting may be wedged among others, and gets out of them as one of a heap does.
        yield from stretch(self._spread(self._waiting & may_go_far), 0.5, 0.9)
        # In a tight room, true shapes may fit where outlines do not.
        yield from stretch(self._take_turns(self._waiting & heaped), 0.9, 1)
        return self._moves

    @property
    def _waiting(self) -> Array:
        return np.isnan(self._moves[:, 0])

    def _moved(self, rows: Array) -> Bodies:
        return self._poses[rows].moved(self._moves[rows])

    def _obstacles(self) -> Obstacles:
        """The solids, and the props that have their places."""
        return self._blocking.obstacles(self._moved(np.flatnonzero(~self._waiting)))

    def _take_turns(self, chosen: Array) -> Steps[None]:
        """Some props (n,) look for their shortest ways at once. Those that then meet each other look again."""
        rows, rank = np.flatnonzero(chosen), self._blocking.rank
        for _ in range(MAX_TURNS):
            if not len(rows):
                break
            obstacles = self._obstacles()
            for some in chunks(len(rows), TRIALS_AT_ONCE // len(COMPASS)):
                self._moves[rows[some]] = self._shortest(obstacles, rows[some])
                yield 1 - len(rows) / np.count_nonzero(chosen)
            found = rows[~self._waiting[rows]]
            later = found[rank[found] > rank[found].min(initial=len(rank))]  # The first always keeps its place.
            rows = later[self._blocking.must_give_way(self._moved(later), self._moved(found))]
            self._moves[rows] = np.nan

    def _shortest(self, obstacles: Obstacles, rows: Array) -> Array:
        """The moves (k, 3) of some props, each as if it were the only one to move."""
        moves = self._exits(obstacles, rows, COMPASS)
        if (stuck := np.isnan(moves[:, 0])).any():  # A gap may lie between two of those ways.
            moves[stuck] = self._exits(obstacles, rows[stuck], FINE_COMPASS)
        return moves + unit(moves) * self._spare.further * self._poses.size[rows, None]

    def _exits(self, obstacles: Obstacles, rows: Array, points: Array) -> Array:
        bodies = self._poses[rows]
        penalty = partial(detours, obstacles.world, bodies, keep_floor=self._keep_floor[rows])
        ways = obstacles.compass(bodies, points)
        return obstacles.exits(bodies, ways, self._spacing[rows], self._limit[rows], penalty)

    def _spread(self, chosen: Array) -> Steps[None]:
        """Some props (n,) go one after another to the nearest places that their outlines find."""
        if not chosen.any():
            return
        level, obstacles = self._level, self._obstacles()
        poses = self._poses.moved(np.nan_to_num(self._moves))

        def penalty(rows: Array, moves: Array) -> Array:
            barred = obstacles.bar(poses[rows], moves, level.props.spacing[rows])
            return np.where(barred, np.inf, detours(obstacles.world, poses, rows, moves))

        rows = np.flatnonzero(chosen)
        rows = rows[np.argsort(self._blocking.rank[rows])]
        in_world, normals = level.props.in_world(poses), obstacles.ups(poses)
        self._moves[rows] = yield from spread_out(level, in_world, rows, ~self._waiting, normals, penalty)
