"""Carrying out a plan: land the props lowest first, let a pile fall, and push what is in something clear."""

import numpy as np

from ..level.level import Level
from ..level.plan import Plan, Role
from ..place.props import Outcome, Placements
from ..steps import Steps, stretch
from .clearing import push_clear
from .landing import carry_riders, land
from .pile import Simulation, pile

LANDING_SHARE = 0.7  # Of the progress that is shown.


def seat(level: Level, plan: Plan, simulate: Simulation | None = None) -> Steps[Placements]:
    """Where the props end. One that has no room stays, and the others are then placed again around it."""
    no_room = np.zeros(len(level), bool)
    while True:
        placements = Placements.unplaced(level.props.shown)
        yield from stretch(_land_and_pile(level, plan, placements, simulate), 0, LANDING_SHARE)
        stuck = yield from stretch(push_clear(level, plan, placements), LANDING_SHARE, 1)
        if not stuck.any():
            placements.outcome[no_room] = Outcome.NO_ROOM
            return placements
        no_room |= stuck & plan.free
        plan = plan.giving(Role.FIXED, stuck)


def _land_and_pile(level: Level, plan: Plan, placements: Placements, simulate: Simulation | None) -> Steps[None]:
    piling = plan.free & level.props.piles
    yield from stretch(land(level, plan.giving(Role.FIXED, piling), placements), 0, 0.1 if piling.any() else 1)
    if piling.any() and simulate is not None:
        yield from stretch(pile(level, plan, placements, np.flatnonzero(piling), simulate), 0.1, 1)
        carry_riders(level.props, plan, placements)
