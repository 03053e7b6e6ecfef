"""Keep Tweaks: what was composed by hand goes by as much as its ground did, and no further."""

import numpy as np

from ..arrays import Array, components, flagged, members
from ..collide.penetration import overlapping
from ..level.contacts import GROUND
from ..level.cuts import among_leaves
from ..level.graph import Graph
from ..level.level import Level
from ..level.plan import Plan, Role
from ..level.survey import Survey
from ..query.distance import distance
from ..steps import finish
from ..tolerances import APART


def following_the_ground(graph: Graph, plan: Plan, tweaked: Array) -> Plan:
    """The plan in which the `tweaked` props (n,) keep their poses, each as one with its cluster.

    A cluster that this would leave in the air or under the ground stays free, and so is seated anew.
    """
    level, tweaked = graph.level, tweaked & plan.free
    if not tweaked.any():
        return plan
    shown, count = level.props.shown, len(level)
    cluster = _clusters(graph, plan, tweaked)
    composed = flagged(cluster[tweaked], count)[cluster] & plan.free
    on_ground = level.history.last.on_prop == 0
    aloft = composed & ~flagged(cluster[on_ground], count)[cluster]

    # A cluster that is off the ground goes with one carrier, which is that of the first of its props that is held.
    carrier_of: dict[int, int] = {}
    for prop, carrier in ways_down(graph, aloft).items():
        carrier_of.setdefault(int(cluster[prop]), carrier)
    carried = composed & flagged(list(carrier_of), count)[cluster]

    rising = composed & ~carried
    rise = _rises(level, cluster, rising, (on_ground | aloft) & level.props.falls)
    seated = rising & _are_seated(level, plan, cluster, rising, rise)
    moving, riders = np.flatnonzero(seated & (rise != 0)), np.flatnonzero(carried)
    plan = plan.giving(Role.FIXED, seated | carried).riding(shown[moving].raised(rise[moving]))
    return plan.riding(shown[riders]).carried({prop: carrier_of[cluster[prop]] for prop in riders.tolist()})


def ways_down(graph: Graph, aloft: Array) -> dict[int, int]:
    """For each prop that is `aloft` (n,), the next on its way down to one that is not, if there is a way."""
    level, rows = graph.level, np.flatnonzero(aloft)
    bottom, supports = level.props.shown.boxes[0][:, 2], graph.rests(rows).supports
    stands = supports.underfoot & (supports.lower != GROUND) & (bottom[supports.upper] > bottom[supports.lower])
    stands_on = set(zip(supports.upper[stands].tolist(), supports.lower[stands].tolist()))
    prop, other = graph.touches(rows)
    is_load = (bottom[other] > bottom[prop]) & ~aloft[other] & (level.history.last.on_prop[other] > 0)
    hangs_on = set(zip(prop[~is_load].tolist(), other[~is_load].tolist()))

    waiting = set(rows.tolist())

    def held_by(links: set[tuple[int, int]]) -> dict[int, int]:
        return dict(sorted((upper, holder) for upper, holder in links if upper in waiting and holder not in waiting))

    carrier_of: dict[int, int] = {}
    while held := held_by(stands_on) or held_by(hangs_on):
        carrier_of |= held
        waiting -= held.keys()
    return carrier_of


def _rises(level: Level, cluster: Array, asked: Array, counts: Array) -> Array:
    """How far the `asked` props (n,) go up: by the median rise under those in their cluster whose ground `counts`."""
    rise, rows = np.zeros(len(level)), np.flatnonzero(asked)
    for _, own in members(cluster[rows]):
        props = rows[own]
        rises = level.history.rise[props[counts[props]]]
        if np.isfinite(rises).any():
            rise[props] = np.nanmedian(rises)
    rise[np.abs(rise) <= APART * level.props.shown.margin] = 0
    return rise


def _clusters(graph: Graph, plan: Plan, tweaked: Array) -> Array:
    """A label (n,) that the pieces of a structure share, and the props that were pushed into each other by hand."""
    level, shown = graph.level, graph.level.props.shown
    first, second, *_ = finish(overlapping(level.props.in_world(shown), level.slack, np.flatnonzero(tweaked)))
    joined = plan.free[first] & plan.free[second] & ~among_leaves(level, shown)(first, second)
    joined &= ~level.is_platform(first, second)
    joins_nothing = level.rugs | level.soft | level.is_kind("FENCE")
    joined &= ~joins_nothing[first] & ~joins_nothing[second]
    everything = np.arange(len(level))
    return components(len(level), np.append(first[joined], everything), np.append(second[joined], graph.structure))


def _are_seated(level: Level, plan: Plan, cluster: Array, asked: Array, rise: Array) -> Array:
    """Which props (n,) are in a cluster that, once it has risen, touches something and shows above the ground."""
    count, rows = len(level), np.flatnonzero(asked)
    risen = level.props.shown.raised(rise)
    survey = Survey(level.posed(risen), rows)
    survey.start = risen
    finish(survey.measure_gaps())
    shows = -survey.gap < (risen.boxes[1] - risen.boxes[0])[:, 2] + level.slack
    touches = asked & ~survey.aloft

    # What stays where it is, or rises with it, holds it too.
    def holds(prop: Array, other: Array) -> Array:
        return (cluster[prop] != cluster[other]) & (plan.fixed[other] | (level.history.rise[other] == rise[prop]))

    rows = np.flatnonzero(asked & ~touches)
    world = level.with_props(level.solids, risen, holds)
    touches[rows] = np.isfinite(distance(world, risen[rows], level.slack[rows]).distance)
    return flagged(cluster[touches & shows], count)[cluster]
