"""The plans of Drop and Re-drop: which props each frees, and which it leaves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..place.options import Options
from ..place.props import Outcome, Placements
from ..steps import Steps
from .built import Built, find_built
from .clearing import in_fixed_props
from .leaning import leaning
from .level import Level, Plan, Role
from .loads import with_loads
from .pile import Simulation
from .settle import settle
from .tweaks import following_the_ground
from .unchanged import unchanged_and_held


class Dropped(NamedTuple):
    plan: Plan
    placements: Placements
    left: Array  # (n,) as they were built


# Given a level, the props (n,) that cannot move, and what simulates a pile.
Dropping = Callable[[Level, Array, Simulation], Steps[Dropped]]


def drop(level: Level, held: Array, simulate: Simulation) -> Steps[Dropped]:
    """Free the chosen props, but for those that are as a drop left them and those that Auto finds built."""
    plan = Plan.freeing(level, level.traits.chosen & ~held)
    crowded = in_fixed_props(level, plan, plan.free & level.props.push_clear & level.history.untouched)
    plan = plan.giving(Role.FIXED, unchanged_and_held(level, plan, crowded))

    guessing = plan.free & level.traits.auto & level.traits.by_hand
    level = level.with_options(np.flatnonzero(leaning(level, guessing)), Options.unturned)
    # A prop that is selected alone is dropped: the user asked for it.
    is_alone = np.count_nonzero(level.traits.chosen) == 1
    guessing &= ~level.history.untouched
    built = Built.nothing(len(level)) if is_alone or not guessing.any() else find_built(level, guessing)

    left, tried = built.kept, False
    while True:
        trial = _carrying(level, plan.giving(Role.FIXED, left), held)
        placements = yield from settle(level, trial, simulate)
        shown = level.props.shown
        thrown = built.thrown(level.props.in_world(shown), level.props.in_world(placements.of(shown)))
        thrown |= built.standing & (placements.outcome == Outcome.NO_ROOM)
        thrown &= trial.free & _stand_where_they_were(trial, built)
        if not thrown.any():
            return Dropped(trial, placements, left & ~placements.moves(shown))
        # Each trial may upset others in turn, so the second leaves all that stands.
        left, tried = built.with_holders(left | (built.standing if tried else thrown)), True


def redrop(level: Level, held: Array, simulate: Simulation) -> Steps[Dropped]:
    """Free the chosen props that have changed, or whose ground has."""
    return redrop_from(level, Plan.freeing(level, level.traits.chosen & ~held), held, simulate)


def redrop_keeping_tweaks(level: Level, held: Array, simulate: Simulation) -> Steps[Dropped]:
    plan = Plan.freeing(level, level.traits.chosen & ~held)
    return redrop_from(level, following_the_ground(level, plan, level.history.edited), held, simulate)


def redrop_from(level: Level, plan: Plan, held: Array, simulate: Simulation) -> Steps[Dropped]:
    nothing = np.zeros(len(level), bool)
    plan = plan.giving(Role.FIXED, unchanged_and_held(level, plan, nothing))
    carriers = _carries(level) & (~plan.fixed | (level.traits.chosen & level.history.edited))
    plan = with_loads(level, plan, carriers, held | (level.traits.chosen & ~plan.free))
    return Dropped(plan, (yield from settle(level, plan, simulate)), nothing)


def _carries(level: Level) -> Array:
    return level.props.each(lambda options: options.carry)


def _carrying(level: Level, plan: Plan, held: Array) -> Plan:
    return with_loads(level, plan, plan.free & _carries(level), held)


def _stand_where_they_were(plan: Plan, built: Built) -> Array:
    """The props (n,) that no carrier takes along, other than one that is only to be tidied itself."""
    return (plan.carriers < 0) | built.standing[plan.carriers]
