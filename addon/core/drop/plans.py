"""The plans of Drop and Re-drop: which props each frees, and which it leaves."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Array, flagged
from ..level.graph import NO_PART, Graph
from ..level.level import Level
from ..level.plan import Plan, Role
from ..place.options import Options
from ..steps import Steps
from .clearing import in_fixed_props
from .dropped import Dropped, Left
from .leaning import leaning
from .pile import Simulation
from .structures import hanging_along, reasons_to_leave, seat_whole
from .tweaks import following_the_ground
from .unchanged import unchanged_and_held

# Given a level, the props (n,) that cannot move, and what simulates a pile.
Dropping = Callable[[Level, Array, Simulation], Steps[Dropped]]


def graph_of_chosen(level: Level) -> Graph:
    """Only Auto looks for joints. Plain options take each prop by itself."""
    return Graph(level.taking_apart(~level.traits.auto), level.traits.chosen)


def drop(level: Level, immovable: Array, simulate: Simulation) -> Steps[Dropped]:
    """Seat the chosen props, but for those that are as a drop left them and those with a reason to be left."""
    graph = graph_of_chosen(level)
    level = replace(level, joints=graph.joint_keys)
    left = reasons_to_leave(graph, immovable)
    plan = Plan.freeing(level, level.traits.chosen & ~immovable & (left == Left.NO))
    plan = hanging_along(graph, plan)

    # What is as its last drop left it stays, unless something has been moved into it since.
    crowded = in_fixed_props(level, plan, plan.free & level.props.push_clear & level.history.untouched)
    unchanged = unchanged_and_held(level, plan, crowded)
    may_give_way = plan.free & level.props.push_clear & level.props.falls & ~level.props.piles & ~graph.in_structures
    plan = plan.giving(Role.FIXED, unchanged).giving(Role.YIELDS, unchanged & may_give_way)
    level = level.with_options(np.flatnonzero(leaning(level, plan)), Options.unturned)

    stays = immovable | (left != Left.NO)
    seated = yield from seat_whole(graph, level, plan, plan.free & _carries(level), stays, simulate)
    # What a drop has put there is seated already, and was not left.
    return seated._replace(why_left=np.where(level.history.untouched, Left.NO, left))


def drop_unless_joined(level: Level, immovable: Array, simulate: Simulation) -> Steps[Dropped]:
    """For a drop that nobody asked for. A piece that a hand has just joined to anything stays where it was put."""
    graph = Graph(level.taking_apart(level.traits.chosen & ~level.traits.auto), np.ones(len(level), bool))
    piece, other = graph.joints
    chosen = level.traits.chosen
    joined = flagged(piece[~chosen[other]], len(level))
    joined[other[graph.pieces[other] & ~chosen[piece]]] = True  # A pair of pieces is listed only one way round.
    rows = np.flatnonzero(chosen & graph.pieces & ~level.props.mounts)
    joined[rows] |= graph.walls_of(rows) != NO_PART
    joined = chosen & graph.whole(joined)

    traits = level.traits._replace(chosen=chosen & ~joined)
    dropped = yield from drop(replace(level, traits=traits), immovable | joined, simulate)
    return dropped._replace(why_left=np.where(joined, Left.HELD, dropped.why_left))


def redrop(level: Level, immovable: Array, simulate: Simulation) -> Steps[Dropped]:
    """Free the chosen props that have changed, or whose ground has."""
    plan = Plan.freeing(level, level.traits.chosen & ~immovable)
    return redrop_from(graph_of_chosen(level), level, plan, immovable, simulate)


def redrop_keeping_tweaks(level: Level, immovable: Array, simulate: Simulation) -> Steps[Dropped]:
    """The same, but a prop that a hand has moved since its drop keeps its pose, and only follows the ground."""
    graph, plan = graph_of_chosen(level), Plan.freeing(level, level.traits.chosen & ~immovable)
    return redrop_from(graph, level, following_the_ground(graph, plan, level.history.edited), immovable, simulate)


def redrop_from(graph: Graph, level: Level, plan: Plan, immovable: Array, simulate: Simulation) -> Steps[Dropped]:
    """Carry out a plan, but for the props that are unchanged and the structures that cannot move."""
    plan = hanging_along(graph, plan.giving(Role.FIXED, graph.whole(immovable)))
    plan = plan.giving(Role.FIXED, unchanged_and_held(level, plan, np.zeros(len(level), bool)))
    moved_by_hand = level.traits.chosen & level.history.edited  # Even if one stays, its load has to catch up.
    carriers = _carries(level) & (~plan.fixed | moved_by_hand)
    stays = immovable | (level.traits.chosen & ~plan.free)
    return (yield from seat_whole(graph, level, plan, carriers, stays, simulate))


def _carries(level: Level) -> Array:
    return level.props.each(lambda options: options.carry)
