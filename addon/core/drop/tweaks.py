"""Keep Tweaks: what was composed by hand goes by as much as its ground did, and no further."""

import numpy as np

from ..arrays import Array, components, flagged, members
from ..collide.penetration import overlapping
from ..level.cuts import among_leaves
from ..level.graph import Graph
from ..level.level import Level
from ..level.plan import Plan, Role
from ..level.survey import Survey
from ..query.distance import distance
from ..steps import finish
from ..tolerances import APART


def following_the_ground(graph: Graph, plan: Plan, tweaked: Array) -> Plan:
    """The plan in which the `tweaked` props (n,) keep their poses, each as one with its structure and what it cuts.

    A body that this would leave in the air or under the ground stays free, and so is seated anew.
    """
    level, tweaked = graph.level, tweaked & plan.free
    if not tweaked.any():
        return plan
    shown, count = level.props.shown, len(level)
    body = _bodies(graph, plan, tweaked)
    composed = flagged(body[tweaked], count)[body] & plan.free
    on_ground = level.history.last.on_prop == 0
    aloft = composed & ~flagged(body[on_ground], count)[body]
    # A body has one carrier, which is that of the first of its props that is held.
    carriers: dict[int, int] = {}
    for prop, carrier in graph.carriers(aloft).items():
        carriers.setdefault(int(body[prop]), carrier)

    rise = np.zeros(count)
    for label, own in members(body[composed]):
        rows = np.flatnonzero(composed)[own]
        rises = level.history.rise[rows[on_ground[rows] | aloft[rows]]]
        if label not in carriers and np.isfinite(rises).any():
            rise[rows] = np.nanmedian(rises)
    rise[np.abs(rise) <= APART * shown.margin] = 0

    carried = flagged(list(carriers), count)[body] & composed
    kept = carried | (composed & _are_seated(level, plan, body, composed & ~carried, rise))
    plan = plan.giving(Role.FIXED, kept)
    moving = np.flatnonzero(kept & (rise != 0))
    plan = plan.riding(shown[moving].raised(rise[moving]))
    riders = np.flatnonzero(carried)
    return plan.riding(shown[riders]).carried({prop: carriers[body[prop]] for prop in riders.tolist()})


def _bodies(graph: Graph, plan: Plan, tweaked: Array) -> Array:
    """A label (n,) that the pieces of a structure share, and the props that were pushed into each other by hand."""
    level, shown = graph.level, graph.level.props.shown
    first, second, *_ = finish(overlapping(level.props.in_world(shown), level.slack, np.flatnonzero(tweaked)))
    joined = plan.free[first] & plan.free[second] & ~among_leaves(level, shown)(first, second)
    joined &= ~level.is_platform(first, second)
    passes = level.rugs | level.soft | level.is_kind("FENCE")
    joined &= ~passes[first] & ~passes[second]
    everything = np.arange(len(level))
    return components(len(level), np.append(first[joined], everything), np.append(second[joined], graph.structure))


def _are_seated(level: Level, plan: Plan, body: Array, asked: Array, rise: Array) -> Array:
    """Which props (n,) are in a body that, once it has risen, touches something and shows above the ground."""
    count, rows = len(level), np.flatnonzero(asked)
    risen = level.props.shown.raised(rise)
    survey = Survey(level.posed(risen), rows)
    survey.start = risen
    finish(survey.measure_gaps())
    shows = -survey.gap < (risen.boxes[1] - risen.boxes[0])[:, 2] + level.slack
    touches = asked & ~survey.aloft

    # What stays where it is, or rises with it, holds it too.
    def holds(prop: Array, other: Array) -> Array:
        return (body[prop] != body[other]) & (plan.fixed[other] | (level.history.rise[other] == rise[prop]))

    rows = np.flatnonzero(asked & ~touches)
    world = level.with_props(level.solids, risen, holds)
    touches[rows] = np.isfinite(distance(world, risen[rows], level.slack[rows]).distance)
    return flagged(body[touches & shows], count)[body]
