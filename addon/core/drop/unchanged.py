"""What has not changed does not move: the props that are as a drop left them, and are still held."""

import numpy as np

from ..arrays import Array, flagged
from ..level.contacts import GROUND, Rests, reachable
from ..level.level import Level
from ..level.plan import Plan
from ..query.distance import distance
from ..tolerances import WELL_APART


def unchanged_and_held(level: Level, plan: Plan, disturbed: Array) -> Array:
    """The free props (n,) that can stay: neither they, nor their ground, nor anything that holds them has changed.

    The `disturbed` (n,) have some other reason to move.
    """
    props = level.props
    staying = plan.free & level.history.untouched & ~disturbed
    if not staying.any():
        return staying
    staying &= level.history.unchanged
    band = WELL_APART * np.where(props.piles, props.shown.margin[props.piles].max(initial=0), props.shown.margin)
    rests = level.rests(props.shown, np.flatnonzero(staying), band)

    for prop in np.flatnonzero(staying & props.solid).tolist():
        sunk = [lower for lower, hold in rests.holders(prop).items() if hold.depth > band[prop] and lower != GROUND]
        if not level.history.untouched[sunk].all():  # What it stands on has been raised or enlarged.
            staying[prop] = False
    staying &= _footed(level, rests, staying, band)
    if (plan.free & props.piles & ~staying).any():  # A pile falls as a whole.
        staying &= ~props.piles
    moving = np.flatnonzero(~plan.fixed & ~staying).tolist()
    staying[list(reachable(rests.loads(), moving))] = False
    return staying


def _footed(level: Level, rests: Rests, asked: Array, band: Array) -> Array:
    """Which props (n,) are held by the ground or by one that is not `asked` (n,), directly or through others."""
    props = level.props
    firm = set(np.flatnonzero(~asked).tolist())
    footed = flagged(list(rests.footed(firm)), len(level))
    # In a corner, the surface that is nearest now may not be the one that a prop went to, so any touch will do.
    aims = props.each(lambda options: options.aims)
    while len(rows := np.flatnonzero(aims & ~footed)):
        world = level.with_props(level.ground, props.shown[np.flatnonzero(footed)])
        touching = rows[np.isfinite(distance(world, props.shown[rows], band[rows]).distance)]
        if not len(touching):
            break
        firm.update(touching.tolist())
        footed = flagged(list(rests.footed(firm)), len(level))
    return footed
