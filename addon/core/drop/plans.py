"""The plans of Drop and Re-drop: which props each frees, and which it leaves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..level.level import Level, Plan, Role
from ..level.loads import with_loads
from ..place.options import Options
from ..place.props import Outcome, Placements
from ..steps import Steps
from .built import Built, find_built
from .clearing import in_fixed_props
from .leaning import leaning
from .pile import Simulation
from .seat import seat
from .tweaks import following_the_ground
from .unchanged import unchanged_and_held


class Dropped(NamedTuple):
    plan: Plan
    placements: Placements
    left: Array  # (n,) as they were built


# Given a level, the props (n,) that cannot move, and what simulates a pile.
Dropping = Callable[[Level, Array, Simulation], Steps[Dropped]]


def drop(level: Level, immovable: Array, simulate: Simulation) -> Steps[Dropped]:
    """Free the chosen props, but for those that are as a drop left them and those that Auto finds built."""
    plan = Plan.freeing(level, level.traits.chosen & ~immovable)
    crowded = in_fixed_props(level, plan, plan.free & level.props.push_clear & level.history.untouched)
    plan = plan.giving(Role.FIXED, unchanged_and_held(level, plan, crowded))

    posed_by_hand = plan.free & level.traits.auto & level.traits.is_object
    level = level.with_options(np.flatnonzero(leaning(level, posed_by_hand)), Options.unturned)
    # A prop that is selected alone is dropped: the user asked for it.
    is_alone = level.is_whole and np.count_nonzero(level.traits.chosen) == 1
    asked = posed_by_hand & ~level.history.untouched
    built = Built.nothing(len(level)) if is_alone or not asked.any() else find_built(level, asked)

    def leaving(left: Array) -> Steps[Dropped]:
        staying = plan.giving(Role.FIXED, left)
        trial = with_loads(level, staying, staying.free & _carries(level), immovable)
        placements = yield from seat(level, trial, simulate)
        return Dropped(trial, placements, left & ~placements.moves(level.props.shown))

    # Only a trial shows which of the standing props a drop would throw. Without those, it may throw others.
    dropped = yield from leaving(built.kept)
    if (thrown := _thrown(level, built, dropped)).any():
        dropped = yield from leaving(built.with_holders(built.kept | thrown))
        if _thrown(level, built, dropped).any():
            dropped = yield from leaving(built.kept | built.standing)
    return dropped


def _thrown(level: Level, built: Built, dropped: Dropped) -> Array:
    """The standing props (n,) that a drop would do more than tidy, or finds no room for."""
    props, (plan, placements, _) = level.props, dropped
    thrown = built.thrown(props.in_world(props.shown), props.in_world(placements.of(props.shown)))
    is_carried_off = (plan.carriers >= 0) & ~built.standing[plan.carriers]  # It only goes where its carrier must.
    return (thrown & plan.free & ~is_carried_off) | (built.standing & (placements.outcome == Outcome.NO_ROOM))


def redrop(level: Level, immovable: Array, simulate: Simulation) -> Steps[Dropped]:
    """Free the chosen props that have changed, or whose ground has."""
    return redrop_from(level, Plan.freeing(level, level.traits.chosen & ~immovable), immovable, simulate)


def redrop_keeping_tweaks(level: Level, immovable: Array, simulate: Simulation) -> Steps[Dropped]:
    plan = Plan.freeing(level, level.traits.chosen & ~immovable)
    return redrop_from(level, following_the_ground(level, plan, level.history.edited), immovable, simulate)


def redrop_from(level: Level, plan: Plan, immovable: Array, simulate: Simulation) -> Steps[Dropped]:
    nothing = np.zeros(len(level), bool)
    plan = plan.giving(Role.FIXED, unchanged_and_held(level, plan, nothing))
    carriers = _carries(level) & (~plan.fixed | (level.traits.chosen & level.history.edited))
    plan = with_loads(level, plan, carriers, immovable | (level.traits.chosen & ~plan.free))
    return Dropped(plan, (yield from seat(level, plan, simulate)), nothing)


def _carries(level: Level) -> Array:
    return level.props.each(lambda options: options.carry)
