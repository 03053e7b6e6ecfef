"""Heaps: many props on one spot, as after adding or duplicating them without a move, and how they are spread out.

A search by true shapes would pass every prop of a heap through every other. Their convex outlines give places at once.
"""

import numpy as np

from ..arrays import NO_INDICES, Array, Pairs, arg_least, components, length
from ..collide.penetration import box_overlap
from ..level.level import Level
from ..place.push import Penalty
from ..spatial.bodies import Bodies
from ..spatial.ordering import curve_order
from ..steps import Steps
from ..tolerances import APART, STEP_SHARE, WALL_COSINE
from .outlines import Outlines, fan

HEAP_COUNT = 5  # A prop is in a heap if it shares its spot with this many others.
COMPARED = 16  # So many on either side of it are asked.
SPOT_SHARE = 0.5  # Of the smaller one's size: props whose centres are nearer than this share a spot.
GAP_SHARE = 0.02  # Of its size: so much is kept free all round a prop, since it will tilt when it lands.
BACKTRACK_SIZES = 2  # The search for a place starts this far short of where the last one ended.
MAX_TRIES = 8
SAME_FLOOR_TRIES = 4  # After these, a place on a lower floor will do.
PROPS_IN_A_STEP = 200


def find_heaps(poses: Bodies, asked: Array, rank: Array) -> Pairs:
    """Those of the `asked` props (n,) that are in heaps with each other, and the one of each heap that ranks first."""
    rows = np.flatnonzero(asked)
    if len(rows) <= HEAP_COUNT:
        return NO_INDICES, NO_INDICES
    # All the pairs of a heap are too many, so each prop meets only those next to it along a curve through the level.
    centres, size = poses.centres, poses.size
    rows = rows[curve_order(centres[rows].T)]
    prop = np.concatenate([rows[:-step] for step in range(1, COMPARED + 1)])
    other = np.concatenate([rows[step:] for step in range(1, COMPARED + 1)])

    on_spot = length(centres[prop] - centres[other]) < SPOT_SHARE * np.minimum(size[prop], size[other])
    prop, other = prop[on_spot], other[on_spot]
    thickness = np.minimum(poses.extent[prop].min(1), poses.extent[other].min(1))
    # Books in a row are as near to each other, but their boxes only touch.
    deep = box_overlap(poses[prop], poses[other]) >= STEP_SHARE * thickness - poses.margin[prop]
    prop, other = prop[deep], other[deep]

    heaped = np.flatnonzero(np.bincount(np.append(prop, other), minlength=len(poses)) >= HEAP_COUNT)
    heap = components(len(poses), prop, other)
    return heaped, arg_least(heap, rank, len(poses))[np.unique(heap[heaped])]


def spread_out(
    level: Level, poses: Bodies, rows: Array, staying: Array, floor_normals: Array, penalty: Penalty
) -> Steps[Array]:
    """Moves (k, 3) that take each of the rows in turn to the nearest place that is free; NaN if none was found.

    The outlines of the `staying` props (n,) are kept clear of. Walls and the ends of floors have no outlines, so the
    `penalty` judges each place. One that it refuses stays taken, and its prop tries again.
    """
    places = _Places(level, poses, staying, floor_normals, most=MAX_TRIES * len(rows))
    moves, waiting = np.full((len(poses), 3), np.nan), rows
    for tries in range(MAX_TRIES):
        for done, prop in enumerate(waiting.tolist()):
            moves[prop] = places.take_nearest(prop)
            if done % PROPS_IN_A_STEP == 0:
                yield 1 - (len(waiting) - done) / len(rows)
        cost = penalty(waiting, moves[waiting])
        waiting = waiting[cost > 0 if tries < SAME_FLOOR_TRIES else np.isinf(cost)]
        if not len(waiting):
            break
    moves[waiting] = np.nan
    return moves[rows]


class _Places:
    """The places in plan that are taken, by props that stay and by those that have been given one."""

    def __init__(self, level: Level, poses: Bodies, staying: Array, floor_normals: Array, most: int) -> None:
        self._level, self._poses = level, poses
        self._outlines = Outlines(poses, level.props.spacing / 2 + GAP_SHARE * poses.size)
        # How much each floor rises along X and along Y, (n, 2).
        self._slope = -floor_normals[:, :2] / np.maximum(floor_normals[:, 2:], WALL_COSINE)
        self._bottom, self._top = (side[:, 2] for side in poses.boxes)
        # There is room under a crown and on a rug, so those are left to the penalty.
        is_compact = ~(level.plants | level.rugs) & (poses.size > 0)
        self._staying = np.flatnonzero(staying & is_compact)
        # The places that were given, in order: whose each is, and its X, Y and radius.
        self._count = 0
        self._owners, self._circles = np.empty(most, int), np.empty((3, most))

    def take_nearest(self, prop: int) -> Array:
        """Give a prop its place, and return the move (3,) there along its floor."""
        outlines, full = self._outlines, self._full_around(prop)
        staying, given = self._staying_beside(prop), self._given_beyond(prop, full)
        others = np.concatenate([staying, self._owners[given]])
        places = np.concatenate([outlines.centre[staying], self._circles[:2, given].T])
        move = outlines.way_out(prop, others, places, fan(self._count), full)

        self._owners[self._count] = prop
        self._circles[:, self._count] = *(outlines.centre[prop] + move), outlines.radius[prop]
        self._count += 1
        return np.append(move, move @ self._slope[prop])

    def _full_around(self, prop: int) -> float:
        """How far all round a prop there is no room, going by how far the last one had to go."""
        if not self._count:
            return 0
        centre, last = self._outlines.centre, self._owners[self._count - 1]
        went = length(self._circles[:2, self._count - 1] - centre[last])
        full = went - length(centre[prop] - centre[last]) - BACKTRACK_SIZES * self._poses.size[last]
        return float(full) if full > 0 and self._share_a_storey(prop, last) else 0

    def _given_beyond(self, prop: int, far: float) -> Array:
        """The given places (k,) that a prop can meet once it has gone so far."""
        (x, y, radius), centre = self._circles[:, : self._count], self._outlines.centre[prop]
        inner = np.maximum(far - self._outlines.radius[prop] - radius, 0)
        given = np.flatnonzero((x - centre[0]) ** 2 + (y - centre[1]) ** 2 >= inner**2)
        return given[self._share_a_storey(prop, self._owners[given])]

    def _share_a_storey(self, prop: int, others: Array) -> Array:
        return (self._bottom[others] <= self._top[prop]) & (self._top[others] >= self._bottom[prop])

    def _staying_beside(self, prop: int) -> Array:
        """The staying props that one would meet along the plane of its floor. It may be in one that is a platform."""
        others, centre = self._staying, self._outlines.centre
        rise = ((centre[others] - centre[prop]) * self._slope[prop]).sum(1)
        hair = APART * self._poses.margin[prop]
        reaches_up = self._top[others] > self._bottom[prop] + rise + hair
        reaches_down = self._bottom[others] < self._top[prop] + rise - hair
        return others[reaches_up & reaches_down & ~self._level.is_platform(np.array(prop), others)]
