"""Parting the blocked props and their neighbours, in passes.

In a pass, each prop that is in something steps out of it by the shortest way. Those that then overlap are relaxed
together with their neighbours.
"""

from functools import partial

import numpy as np

from ..arrays import NO_INDICES, Array, flagged, greatest, length, unit
from ..collide.penetration import neighbours
from ..spatial.tree import meeting_boxes
from ..steps import Steps
from .blocking import Blocking
from .regions import Regions
from .relaxation import relax, shortened
from .routes import Routes
from .surroundings import Surroundings
from .ways_out import ways_out

PASS_COUNT = 6
NEAR_SHARE = 0.25  # Of its size: how far a prop looks at first, and how far it is relaxed in one pass.
WALL_SIZES = 3  # Walls that are further off than this are left to the next round.
RING_COUNT = 3  # Neighbours give way, and theirs, up to so many in a row in one pass.


class Parting:
    """The work of one round. Masks and measures are (n,)."""

    def __init__(self, blocking: Blocking, routes: Routes, present: Array, limit: Array, gap: Array) -> None:
        """Each prop moves no further than its limit, and ends a gap clear of what it was in.

        Props that are not `present` take no part.
        """
        self._blocking, self._routes, self._around = blocking, routes, Surroundings(blocking, present)
        self._in_world, self._size = blocking.level.props.in_world(blocking.poses), blocking.poses.size
        self._spacing, self._limit, self._gap = blocking.level.props.spacing, limit, gap
        self._movable = present & (limit > 0)
        self._blocked = np.flatnonzero(blocking.blocked & present)
        # What stays comes first, then the larger. A prop goes round those before it, and shoves those after it.
        self._order = np.argsort(np.lexsort((blocking.rank, -np.round(np.log1p(self._size), 3), self._movable)))
        self.moves = np.zeros((len(limit), 3))  # In world space.

    def run(self) -> Steps[Array]:
        """Find the moves. Returns the props (k,) that are still in something."""
        crowded = self._blocked
        for done in range(PASS_COUNT):
            if not len(crowded):
                break
            self._step_out(crowded[self._movable[crowded]], done)
            crowded = self._crowded_near(crowded)
            if len(crowded):
                crowded = self._crowded_near(np.union1d(crowded, self._relax(crowded)))
            yield (done + 1) / PASS_COUNT
        # True shapes have the last word. They may fit where hulls overlap, and be blocked by what has no region.
        doubtful = np.union1d(crowded, self._blocked[length(self.moves[self._blocked]) == 0])
        if not len(doubtful):
            return doubtful
        obstacles = self._around.obstacles(self.moves, self._comes_first)
        return doubtful[self._blocking.refuses(self._around.posed(self.moves)[doubtful], obstacles)]

    def frame_moves(self) -> Array:
        """The moves (n, 3) in the props' own frames."""
        return self._around.to_frames(self.moves, np.arange(len(self.moves)))

    def _comes_first(self, prop: Array, other: Array) -> Array:
        return self._order[other] < self._order[prop]

    def _stays(self, prop: Array, other: Array) -> Array:
        return ~self._movable[other]

    def _has_right_of_way(self, prop: Array, other: Array) -> Array:
        """A large prop also leaves a small one that was there before it."""
        found = self._comes_first(prop, other)
        asked = np.flatnonzero(~found & self._blocking.gives_way_to(prop, other))
        found[asked] = self._blocking.blocks(prop[asked], other[asked])
        return found

    def _step_out(self, rows: Array, passes_done: int) -> None:
        """Move some props (k,) to the nearest free places. One that has none at least leaves what stays."""
        before = self.moves.copy()
        for sees in (self._comes_first if passes_done else self._has_right_of_way, self._stays):
            for tried, reach in enumerate(reaches := self._reaches(before, rows, passes_done)):
                if not len(rows):
                    return
                regions = self._around.regions(before, rows, reach, sees, wall_reach=WALL_SIZES * self._size)
                penalty = partial(self._penalty, before, rows)
                steps, cost = ways_out(regions, rows, self._planes(rows), reach[rows], self._gap[rows], penalty)
                # A step that costs more than the reach, as one off a table does, may yet be beaten by a longer one.
                found = np.isfinite(cost) & ((cost <= reach[rows]) | (tried == len(reaches) - 1))
                self.moves[rows[found]] += steps[found]
                rows = rows[~found]

    def _reaches(self, moves: Array, rows: Array, passes_done: int) -> list[Array]:
        """How far (n,) props look: nearby, as far as they are large, and beyond what they are deep in.

        The last is longer in each pass, as relaxation has failed more often.
        """
        bodies = self._in_world.moved(moves)
        row, other = meeting_boxes((bodies[rows].centres, bodies[rows].centres), bodies.boxes)
        around = rows[row] != other
        largest = np.maximum(greatest(rows[row[around]], self._size[other[around]], len(moves)), 0)
        prop, place = self._blocking.trespass
        np.maximum.at(largest, prop, self._blocking.level.places.solids.size[place])
        furthest = self._limit + length(moves)
        reaches = NEAR_SHARE * self._size, self._size, (1 + passes_done) * self._size + largest
        return [np.minimum(reach + self._spacing, furthest) for reach in reaches]

    def _planes(self, rows: Array) -> Array:
        """Two unit vectors (k, 2, 3) along each floor. The first is the prop's own X axis, unless that points up."""
        ups, axes = self._around.ups[rows], unit(self._in_world.linear[rows].transpose(0, 2, 1))
        across = np.cross(ups[:, None], axes[:, :2])
        across = unit(np.where(length(across[:, :1])[:, :, None] > 0.5, across[:, :1], across[:, 1:]))[:, 0]
        return np.stack([np.cross(across, ups), across], axis=1)

    def _penalty(self, before: Array, rows: Array, which: Array, steps: Array) -> Array:
        return self._detours(rows[which], before[rows[which]] + steps)

    def _detours(self, props: Array, moves: Array) -> Array:
        """What whole moves (k, 3) cost beyond their lengths."""
        cost = self._routes.detours(props, self._around.to_frames(moves, props))
        return np.where(length(moves) > self._limit[props], np.inf, cost)

    def _neighbourhood(self, rows: Array, rings: int, share: float) -> Array:
        """Some props (k,), the movable ones within a share of their sizes of them, and so on for some rings."""
        found, bodies = flagged(rows, len(self._size)), self._in_world.moved(self.moves)
        for _ in range(rings):
            distance = share * self._size[rows, None] + self._spacing.max()
            near = neighbours(bodies, rows, distance, np.flatnonzero(self._movable))[1]
            rows = np.unique(near[~found[near]])
            found[rows] = True
        return np.flatnonzero(found)

    def _crowded_near(self, moved: Array) -> Array:
        """Those of some props (k,) and their neighbours that are in the solids, or in a prop that comes first."""
        if not len(moved):
            return NO_INDICES
        regions = self._regions(self._neighbourhood(moved, 1, 0), np.zeros(len(self._size)))
        return np.unique(regions.prop[regions.overlap])

    def _regions(self, rows: Array, reach: Array) -> Regions:
        return self._around.regions(self.moves, rows, reach, self._comes_first)

    def _relax(self, crowded: Array) -> Array:
        """Relax some props (k,) with their neighbours. Returns those that moved."""
        rows = self._neighbourhood(crowded, RING_COUNT, NEAR_SHARE)
        reach = (NEAR_SHARE * self._size + self._spacing) * (flagged(rows, len(self._size)) & self._movable)
        regions = self._regions(rows, 2 * reach)  # The other may come as far to meet it.
        # Of equal overlaps the first counts, so their order must not be that of the selection.
        other_order = np.where(regions.other >= 0, self._order[np.maximum(regions.other, 0)], -1)
        regions = regions.at(np.lexsort((other_order, self._order[regions.prop])))

        steps = relax(regions, self._around.ups, self._size, reach, self._gap)
        moved = np.flatnonzero(steps.any(1))
        moves = shortened(self.moves[moved] + steps[moved], self._limit[moved] * (1 - 1e-9))
        # Nothing is shoved off its floor.
        sound = self._detours(moved, moves) <= self._detours(moved, self.moves[moved])
        self.moves[moved[sound]] = moves[sound]
        return moved[sound]
