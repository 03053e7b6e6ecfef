"""Props and structures that nothing holds."""

import numpy as np

from ..arrays import Array, distinct, flagged, least
from ..collide.penetration import box_overlap
from ..level.contacts import GROUND, reachable
from ..level.graph import NO_HOST
from ..place.pipeline import place
from ..query.distance import distance
from ..steps import finish
from ..tolerances import STEP_SHARE
from .evidence import Evidence
from .faults import Fault, Problem, first_doubts

MANY_COPIES = 3  # So many copies in the air may be meant.


def floating(evidence: Evidence) -> list[Fault]:
    """One fault for each prop, stack or structure in the air."""
    level, survey, graph, shown = evidence.level, evidence.survey, evidence.graph, evidence.shown
    in_the_air = _in_the_air(evidence)
    rows = np.flatnonzero(in_the_air & survey.aloft)  # The others sit on their walls and platforms.

    # The gap is to whatever is under it, which may be another prop.
    others = evidence.among_lower.narrowed(lambda prop, part: _is_of_another(evidence, prop, part))
    landed = finish(place(others, survey.props, survey.start[rows]))
    fall = shown.origin[rows, 2] - landed.origin[:, 2]
    gap = np.zeros(len(level))
    gap[rows] = np.where(landed.placed & (fall > 0), fall, survey.gap[rows])

    # A structure is named by the piece that would land first.
    is_lowest = gap == least(graph.structure[rows], gap[rows], len(level))[graph.structure]
    rows = rows[(is_lowest & ~graph.whole(_on_another(evidence)))[rows]]
    rows = rows[np.unique(graph.structure[rows], return_index=True)[1]]
    reasons = {
        "it may be a platform, as things stand on it": graph.whole(_bear_props(evidence, in_the_air))[rows],
        "so do its copies, and none of them stands": _fly_together(evidence, in_the_air)[rows],
    }
    return [
        Fault(prop, Problem.FLOATING, gap[prop], point, doubt=doubt)
        if gap[prop] < np.inf
        else Fault(prop, Problem.NO_GROUND, 0.0, point, doubt=doubt)
        for prop, point, doubt in zip(rows.tolist(), shown[rows].bases, first_doubts(reasons))
    ]


def _in_the_air(evidence: Evidence) -> Array:
    """The props (n,) that no chain of holders joins to the ground, to water or to something that flies."""
    level, survey, graph = evidence.level, evidence.survey, evidence.graph
    firm = _is_held_up(evidence)
    if firm.all():
        return ~firm
    loads = evidence.rests_aloft.loads()
    for load in np.flatnonzero(~survey.aloft & ~firm).tolist():  # Those stand on platforms.
        loads.setdefault(int(survey.landed.support[load]), set()).add(load)

    def held() -> Array:
        return flagged(list(reachable(loads, [GROUND, *np.flatnonzero(firm).tolist()]) - {GROUND}), len(level))

    # What need not stand may hang on what it touches. A rock hangs on its like only if it is set well into it.
    rows = np.flatnonzero(~held() & (evidence.pieces | ~level.must_stand))
    firm[rows] |= np.isfinite(distance(level.solids, evidence.shown[rows], level.reach[rows]).distance)
    prop, other = graph.touches(rows)
    shown = level.props.in_world(evidence.shown)
    is_set_in = box_overlap(shown[prop], shown[other]) > STEP_SHARE * shown.extent[prop].min(1)
    holds = is_set_in | ~(evidence.landscape[prop] & evidence.landscape[other])
    for load, holder in zip(prop[holds].tolist(), other[holds].tolist()):
        loads.setdefault(holder, set()).add(load)
    return ~held()


def _is_held_up(evidence: Evidence) -> Array:
    """The props (n,) that need no other: they are on the ground, float on water, or are said to fly."""
    level, survey = evidence.level, evidence.survey
    on_ground = ~survey.aloft & (survey.landed.support < 0)
    return on_ground | level.afloat | level.is_kind("FLYING") | level.traits.animated


def _is_of_another(evidence: Evidence, prop: Array, part: Array) -> Array:
    """For pairs of a prop and a part of `among_lower`: whether that would not come down with the prop."""
    owner, graph = evidence.among_lower.owner[part], evidence.graph
    comes_along = (graph.structure[owner] == graph.structure[prop]) | (graph.host[owner] == prop)
    return (owner < 0) | ~comes_along


def _on_another(evidence: Evidence) -> Array:
    """The props (n,) that would come down with another. Nested props seem to hold each other, so height decides."""
    graph, survey = evidence.graph, evidence.survey
    height = survey.props.in_world(evidence.shown).bases[:, 2]
    upper, lower, *_ = evidence.rests_aloft.supports
    is_on = (lower != GROUND) & (height[lower] < height[upper])
    is_on &= (graph.structure[lower] != graph.structure[upper]) & (graph.host[lower] != upper)
    on_a_platform = ~survey.aloft & (graph.structure[survey.landed.support] != graph.structure) & survey.props.falls
    return flagged(upper[is_on], len(height)) | (graph.host != NO_HOST) | on_a_platform


def _bear_props(evidence: Evidence, in_the_air: Array) -> Array:
    """The decks (n,) in the air that a free-standing prop stands on."""
    decks = evidence.graph.decks & in_the_air
    supports = evidence.graph.rests(np.flatnonzero(in_the_air & ~evidence.pieces & decks.any())).supports
    return decks & flagged(supports.lower[supports.lower != GROUND], len(decks))


def _fly_together(evidence: Evidence, in_the_air: Array) -> Array:
    """The pieces (n,) that have many copies in the air and none that stands, as coins have."""
    level, rests = evidence.level, evidence.rests_aloft
    stands = ~evidence.survey.aloft
    rows = np.flatnonzero(~stands & ~in_the_air)
    stands[rows] = [rests.stands(prop, level.hairline[prop]) for prop in rows.tolist()]
    found = np.zeros(len(level), bool)
    by_name = distinct(np.array([evidence.shown.triangle_counts, level.traits.name]))[1]
    for model in (by_name, *level.copy_labels):
        # The four walls of one hut count once.
        counted, _ = distinct(np.array([model, evidence.graph.structure]))
        flying, standing = np.bincount(model[counted], in_the_air[counted]), np.bincount(model, stands)
        found |= ((flying >= MANY_COPIES) & (standing == 0))[model]
    return found & evidence.pieces & ~level.sealed
