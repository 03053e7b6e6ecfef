"""Parting many props at once. In each step, every prop follows the deepest of its overlaps."""

import numpy as np

from ..arrays import TINY, Array, arg_least, flagged, length
from .regions import Regions

STEP_COUNT = 100
STRICT_STEPS = 8  # In these, only the lesser of two props moves. After them both do, and the smaller goes further.
SPARE_SHARE = 0.02  # Of its size: a push goes as far again as it must, up to this. A row then opens in few steps.
TIRING_SHARE = 0.1  # Of all the pushes toward one side of a region: so much longer does that side then seem.
LEAST_GRIP = 1e-3  # A move along a floor parts nothing along an axis that is more upright than this sine.


def relax(regions: Regions, ups: Array, size: Array, reach: Array, gap: Array) -> Array:
    """Moves (n, 3) at right angles to `ups` (n, 3) that take props out of their regions, if some steps can do that.

    A region's prop is the lesser of its two. Each prop moves no further than its reach (n,), and a push ends a
    gap (n,) past a region. Props that overlap nothing come to rest, whatever others still do.
    """
    count = len(ups)
    prop, other = regions.prop, np.where(regions.other >= 0, regions.other, count)
    stays = np.append(reach, 0)[other] == 0
    other[stays] = count  # The last row stands for all that does not move.
    ups, size, reach = np.vstack([ups, np.zeros(3)]), np.append(size, np.inf), np.append(reach, 0)
    own_share = 1 / (1 + size[prop] / size[other])

    sides = np.concatenate([regions.axes, -regions.axes], axis=1)
    depths = np.concatenate([regions.high, -regions.low], axis=1)
    grips = np.sqrt(np.maximum(1 - np.einsum("ksi,ki->ks", sides, ups[prop]) ** 2, LEAST_GRIP**2))

    moves, side, way_out = np.zeros((count + 1, 3)), np.zeros(len(prop), int), np.zeros(len(prop))
    changed, spent = np.arange(len(prop)), np.zeros_like(depths)
    for step in range(STEP_COUNT):
        apart = moves[prop[changed]] - moves[other[changed]]
        far = (depths[changed] - np.einsum("ksi,ki->ks", sides[changed], apart)) / grips[changed]
        # A prop leaves what stays by the side that it came in at, so that no crowd can press it through a wall.
        keeps_side = stays[changed] & (far.min(1) > 0) & (step > 0)
        # Two props that are jammed against each other try another side in the end.
        seems = far + TIRING_SHARE * spent[changed] * (far > 0)
        side[changed] = np.where(keeps_side, side[changed], seems.argmin(1))
        way_out[changed] = np.where(far.min(1) > 0, far[np.arange(len(far)), side[changed]], 0)
        if not len(pairs := np.flatnonzero(way_out)):
            break

        push, share = way_out[pairs] + gap[prop[pairs]], np.ones(len(pairs))
        if step >= STRICT_STEPS:
            push += np.minimum(push, SPARE_SHARE * size[prop[pairs]])
            share = own_share[pairs]
        spent[pairs, side[pairs]] += push
        direction = sides[pairs, side[pairs]]
        pushed, pushes = np.append(prop[pairs], other[pairs]), np.append(push * share, push * (1 - share))
        movers, which = np.unique(pushed, return_inverse=True)
        deepest = arg_least(which, -pushes, len(movers))
        way = _in_plane(np.vstack([direction, -direction])[deepest], ups[movers])
        moves[movers] = shortened(moves[movers] + way * pushes[deepest, None], reach[movers])

        moved = flagged(movers[movers < count], count + 1)
        changed = np.flatnonzero(moved[prop] | moved[other])
    return moves[:count]


def _in_plane(directions: Array, ups: Array) -> Array:
    """Unit vectors (k, 3), turned to lie at right angles to `ups` (k, 3)."""
    flat = directions - ups * (directions * ups).sum(1, keepdims=True)
    return flat / np.maximum(length(flat), LEAST_GRIP)[:, None]


def shortened(moves: Array, limit: Array) -> Array:
    """Moves (k, 3) that are no longer than a limit (k,)."""
    return moves * np.minimum(limit / np.maximum(length(moves), TINY), 1)[:, None]
