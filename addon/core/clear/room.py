"""One round of Push Clear: the blocked props are parted, and those that are too crowded for that are spread out."""

import numpy as np

from ..arrays import Array, components, flagged, rank_in_group, smallest_few
from ..collide.penetration import neighbours
from ..steps import Steps, stretch
from .blocking import Blocking
from .heaps import NO_HEAP
from .parting import Parting
from .routes import Routes
from .spreading import spread_out

FEW_OF_A_HEAP = 8  # In a tight room no outline may fit. So many of what is left of a heap are parted in each round.


def find_room(blocking: Blocking, keep_floor: Array, limit: Array, gap: Array, is_first: bool) -> Steps[Array]:
    """The moves (n, 3) that clear the blocked props; NaN for those that have no room.

    Each prop goes no further than a limit (n,), and ends a gap (n,) clear. Some (n,) are to `keep_floor`.
    """
    count, blocked, in_heap = len(limit), blocking.blocked, blocking.heap != NO_HEAP
    routes = Routes(blocking, keep_floor & ~in_heap)  # Nobody put a heap on its floor.
    may_go_far = blocking.plan.free & blocking.level.props.falls & np.isinf(limit)
    heaped = blocked & may_go_far & in_heap
    if not is_first:
        rows = np.flatnonzero(heaped)
        heaped[rows[smallest_few(blocking.heap[rows], blocking.rank[rows], FEW_OF_A_HEAP)]] = False

    while True:
        parting = Parting(blocking, routes, ~heaped, limit, gap)
        crowded = flagged((yield from stretch(parting.run(), 0, 0.5)), count)
        # A neighbour that was clear, and would have no room once it had given way, stays where it is.
        if not (pinned := crowded & ~blocked & ~may_go_far & (limit > 0)).any():
            break
        limit = np.where(pinned, 0, limit)

    moves = parting.frame_moves()
    if len(rows := np.flatnonzero(heaped | (crowded & may_go_far))):
        spread = yield from stretch(spread_out(blocking, routes, rows, moves), 0.5, 1)
        crowded[rows] &= np.isnan(spread[:, 0])
        moves[rows] = np.nan_to_num(spread)  # What is left of a heap waits for the next round.
    moves[_given_up(blocking, np.flatnonzero(crowded & blocked & ~(in_heap & may_go_far)))] = np.nan
    return moves


def _given_up(blocking: Blocking, rows: Array) -> Array:
    """The lesser half of each jam that some props (k,) are in. Once those stay, the others may have room."""
    poses = blocking.level.props.in_world(blocking.poses)
    prop, other = neighbours(poses, rows, poses.size[rows, None], rows)
    jam = components(len(poses), prop, other)[rows]
    order = np.lexsort((-blocking.rank[rows], jam))
    return rows[order[rank_in_group(jam[order]) < np.bincount(jam)[jam[order]] / 2]]
