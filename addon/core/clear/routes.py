"""Where a pushed prop may go: through no wall, into no solid, and not off its floor if it can help that."""

import numpy as np

from ..arrays import Array, among, flagged, pair_keys
from ..collide.penetration import neighbours
from ..level.level import lower_than
from ..level.obstacles import detours, runs_to_walls
from ..place.floors import engulfed
from .blocking import Blocking
from .heaps import NO_HEAP


class Routes:
    """Moves are in the props' frames, from where they have landed."""

    def __init__(self, blocking: Blocking, keep_floor: Array) -> None:
        """Some props (n,) are to `keep_floor` at any cost."""
        level, poses = blocking.level, blocking.poses
        self._level, self._poses, self._keep_floor, self._fixed = level, poses, keep_floor, blocking.plan.fixed
        staying = ~blocking.blocked & (blocking.heap == NO_HEAP)
        self._has_walls = staying & ~level.free_standing & level.bears

        in_world = level.props.in_world(poses)
        prop, other = neighbours(in_world, np.flatnonzero(blocking.blocked), 0, np.flatnonzero(self._has_walls))
        prop, other = (side[self._is_large(prop, other)] for side in (prop, other))
        is_buried = blocking.is_buried_in(prop, other)
        self._buried = np.sort(pair_keys(prop[is_buried], other[is_buried], len(level)))

        self._walls = level.with_ground(level.solids, poses[np.flatnonzero(self._has_walls)], self.is_walled_by)
        self._floors = level.with_props(self._walls, poses[np.flatnonzero(staying & level.bears)], lower_than(poses))
        self._is_half_in_wall = flagged(self._half_in_walls(np.flatnonzero(blocking.blocked)), len(level))

    def is_walled_by(self, prop: Array, other: Array) -> Array:
        """For pairs of props: whether the other is a building or a wall to the first, which is not buried in it."""
        is_buried = among(pair_keys(prop, other, len(self._level)), self._buried)
        return self._has_walls[other] & self._is_large(prop, other) & ~is_buried

    def _is_large(self, prop: Array, other: Array) -> Array:
        """A wall may be hardly larger than a wardrobe, which must still keep to its room."""
        size = self._poses.size
        keeps_to_its_room = self._keep_floor[prop] & self._fixed[other] & (size[other] > size[prop])
        return self._level.is_platform(prop, other) | keeps_to_its_room

    def detours(self, props: Array, moves: Array) -> Array:
        """What moves (k, 3) of some props cost beyond their lengths: infinite if they are barred."""
        cost = detours(self._floors, self._poses, props, moves, self._keep_floor)
        # One whose middle is in a thick wall can slide wholly into it. It then cuts nothing, but is not out.
        rows = np.flatnonzero(np.isfinite(cost) & self._is_half_in_wall[props])
        if len(rows):
            ended = self._poses[props[rows]].moved(moves[rows])
            cost[rows[engulfed(self._walls, ended, ended.summits[:, None])]] = np.inf
        return cost

    def runs(self, props: Array, ways: Array, limit: Array) -> Array:
        """How far (k, w) some props go along unit directions (k, w, 3) to a wall; infinite past a limit (k,)."""
        each = ways.shape[1]
        runs = runs_to_walls(self._walls, self._poses[props.repeat(each)], ways.reshape(-1, 3), limit.repeat(each))
        return runs.reshape(-1, each)

    def _half_in_walls(self, rows: Array) -> Array:
        """Those of some props (k,) whose middles are in a solid that they stick out of."""
        rows = rows[engulfed(self._walls, self._poses[rows], self._poses[rows].centres[:, None])]
        return rows[~engulfed(self._walls, self._poses[rows], self._poses[rows].box_corners)] if len(rows) else rows
