"""One round of Push Clear: the blocked props are parted, and those that are too crowded for that are spread out."""

import numpy as np

from ..arrays import Array, flagged, smallest_few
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
    count, routes = len(limit), Routes(blocking, keep_floor)
    may_go_far = blocking.plan.free & blocking.level.props.falls & ~keep_floor
    heaped = blocking.blocked & may_go_far & (blocking.heap != NO_HEAP)
    if not is_first:
        rows = np.flatnonzero(heaped)
        heaped[rows[smallest_few(blocking.heap[rows], blocking.rank[rows], FEW_OF_A_HEAP)]] = False

    while True:
        parting = Parting(blocking, routes, ~heaped, limit, gap)
        crowded = flagged((yield from stretch(parting.run(), 0, 0.5)), count)
        # A neighbour that was clear, and would have no room once it had given way, stays where it is.
        if not (pinned := crowded & ~blocking.blocked & ~may_go_far & (limit > 0)).any():
            break
        limit = np.where(pinned, 0, limit)

    moves = parting.frame_moves()
    if len(rows := np.flatnonzero(heaped | (crowded & may_go_far))):
        moves[rows] = yield from stretch(spread_out(blocking, routes, rows, ~flagged(rows, count), moves), 0.5, 1)
    moves[np.isnan(moves[:, 0])] = 0  # They wait for the next round.
    moves[crowded & ~may_go_far & blocking.blocked] = np.nan
    return moves
