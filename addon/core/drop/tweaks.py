"""Keep Tweaks: what was composed by hand goes by as much as its ground did, and no further."""

import numpy as np

from ..arrays import Array, components, flagged, least, members
from ..collide.penetration import overlapping
from ..level.contacts import carrier_among
from ..level.level import Level, Plan, Role
from ..level.meant import among_leaves
from ..level.survey import Survey
from ..query.distance import distance
from ..steps import finish
from ..tolerances import APART


def following_the_ground(level: Level, plan: Plan, tweaked: Array) -> Plan:
    """The plan in which the `tweaked` props (n,) keep their poses, each as one body with the props that it cuts.

    A body that this would leave in the air or under the ground stays free, and so is seated anew.
    """
    tweaked = tweaked & plan.free
    if not tweaked.any():
        return plan
    shown, count = level.props.shown, len(level)
    body = _bodies(level, plan, tweaked)
    composed = flagged(body[tweaked], count)[body]
    carriers = _carriers(level, body, composed)
    rise = np.zeros(count)
    for label, rows in members(body[composed]):
        rises = level.history.rise[np.flatnonzero(composed)[rows]]
        if label not in carriers and np.isfinite(rises).any():
            rise[np.flatnonzero(composed)[rows]] = np.nanmedian(rises)
    rise[np.abs(rise) <= APART * shown.margin] = 0

    carried = flagged(list(carriers), count)[body] & composed
    kept = carried | (composed & _are_seated(level, plan, body, composed & ~carried, rise))
    plan = plan.giving(Role.FIXED, kept)
    moving = np.flatnonzero(kept & (rise != 0))
    plan = plan.riding(shown[moving].raised(rise[moving]))
    riders = np.flatnonzero(carried)
    return plan.riding(shown[riders]).carried({prop: carriers[body[prop]] for prop in riders.tolist()})


def _bodies(level: Level, plan: Plan, tweaked: Array) -> Array:
    """A label (n,) that the props share which were pushed into each other by hand."""
    shown = level.props.shown
    first, second, *_ = finish(overlapping(level.props.in_world(shown), level.tolerance, np.flatnonzero(tweaked)))
    joined = plan.free[first] & plan.free[second] & ~among_leaves(level, shown)(first, second)
    joined &= ~level.is_platform(first, second) & ~level.rugs[first] & ~level.rugs[second]
    return components(len(level), first[joined], second[joined])


def _carriers(level: Level, body: Array, composed: Array) -> dict[int, int]:
    """By its label, the prop that each composed body stands on, if it was not left on the ground."""
    shown, count = level.props.shown, len(level)
    bottom = least(body, shown.boxes[0][:, 2], count)[body]
    on_ground = flagged(body[level.history.last.on_prop == 0], count)[body]
    rows = np.flatnonzero(composed & ~on_ground)
    graph = level.contacts(
        shown, rows, level.tolerance + shown.margin, lambda prop, other: bottom[other] < bottom[prop]
    )
    found = {}
    for prop in rows.tolist():
        carrier = carrier_among({lower: hold for lower, hold in graph.holders(prop).items() if lower >= 0})
        if carrier is not None:
            found[int(body[prop])] = carrier
    return found


def _are_seated(level: Level, plan: Plan, body: Array, asked: Array, rise: Array) -> Array:
    """Which props (n,) are in a body that, once it has risen, touches something and shows above the ground."""
    count, rows = len(level), np.flatnonzero(asked)
    risen = level.props.shown.raised(rise)
    survey = Survey(level.posed(risen), rows)
    survey.start = risen
    finish(survey.measure_gaps())
    shows = -survey.gap < (risen.boxes[1] - risen.boxes[0])[:, 2] + survey.slack
    touches = asked & ~survey.aloft

    # What stays where it is, or rises with it, holds it too.
    def holds(prop: Array, other: Array) -> Array:
        return (body[prop] != body[other]) & (plan.fixed[other] | (level.history.rise[other] == rise[prop]))

    rows = np.flatnonzero(asked & ~touches)
    world = level.with_props(level.solids, risen, holds)
    touches[rows] = np.isfinite(distance(world, risen[rows], survey.slack[rows]).distance)
    return flagged(body[touches & shows], count)[body]
