"""The level check: every fault of the chosen props, each with any doubt that it is one."""

import numpy as np

from ..arrays import Array, among, apply, flagged, length, pair_keys
from ..collide.penetration import neighbours
from ..collide.relation import Relation
from ..level.alike import ALIKE_SHARE, alike
from ..level.faults import Fault, Problem, Standard
from ..level.floating import floating
from ..level.level import Level
from ..level.meant import Contact, Judgement, Verdict, judge
from ..level.seating import buried, gaps, unstable
from ..level.survey import Survey
from ..query.distance import distance_between
from ..spatial.world import Sight
from ..steps import Steps, stretch
from .flicker import flickers
from .structures import mark_structures
from .twins import first_twins, folded

SEAM_AREA_SHARE = 0.1  # Of the square of a thing's size: flicker over less is at a joint.


def find_faults(level: Level, standard: Standard) -> Steps[list[Fault]]:
    # A lamp or a camera belongs in the air, unless it has been told to stand on the ground.
    asked = level.traits.chosen & ((level.props.shown.size > 0) | level.traits.known)
    # A twin adds nothing to what the others stand on or run into, and each would have to be tried against all the rest.
    first_twin = first_twins(level.props.in_world(level.props.shown))
    is_copy = asked & (first_twin != np.arange(len(level)))
    survey = Survey(level, np.flatnonzero(asked), unseen=is_copy)
    yield from stretch(survey.measure_gaps(also=np.flatnonzero(~level.traits.chosen & level.bears)), 0, 0.3)
    faults = buried(survey, standard) + floating(survey)
    seated = asked & ~flagged([fault.subject for fault in faults], len(level))
    yield 0.5

    contacts = survey.wall_cuts(np.flatnonzero(seated & _shows_its_walls(level)))
    contacts += yield from stretch(survey.overlaps(), 0.6, 0.85)
    enclosed = {contact.prop for contact in contacts if contact.relation is Relation.INSIDE}
    faults = [fault for fault in faults if not (fault.problem is Problem.FLOATING and fault.subject in enclosed)]
    cuts = [(contact, judge(level, contact)) for contact in contacts]
    faults += folded(_faults_among(cuts), first_twin)
    mark_structures(survey, cuts, faults)
    faults += gaps(survey, seated) + unstable(survey, seated)
    yield 0.9

    # Two things are named together only once, and not at all if they are meant to meet.
    strangers = _strangers(level, contacts, faults)
    faults += _too_close(survey, standard.clearance, strangers) + _flickering(survey, strangers)
    return [fault for fault in faults if not fault.props or asked[fault.props].any()]


def groups_of(level: Level, faults: list[Fault]) -> Array:
    """A number (k,) for each fault, which it shares with those that are like it."""
    sizes = _sizes(level)
    kinds = np.array([f"{fault.problem} {bool(fault.doubt)}" for fault in faults])
    values = [(sizes[each.subject], 0 if each.other is None else sizes[each.other], each.amount) for each in faults]
    return alike(kinds, np.reshape(values, (-1, 3)), ALIKE_SHARE)


def _sizes(level: Level) -> Array:
    """The sizes of the props, and after them those of the solids' parts, backwards, so that ~part finds its own."""
    return np.append(level.props.shown.size, length(np.subtract(*level.solids.parts.boxes))[::-1])


def _shows_its_walls(level: Level) -> Array:
    """A prop that was sunk into one wall of a corner, and cleared of the rest, no longer shows which that was."""
    sunk_in_a_wall = level.props.each(lambda each: each.is_ambiguous and each.push_clear and not each.mode.solid)
    return (level.props.shown.size > 0) & ~(sunk_in_a_wall & level.history.untouched)


def _faults_among(cuts: list[tuple[Contact, Judgement]]) -> list[Fault]:
    faults = []
    for contact, (verdict, doubt, _) in cuts:
        if verdict is Verdict.CLASH or doubt:
            problem = Problem.OVERLAP if contact.other >= 0 else Problem.IN_WALL
            facts = contact.prop, problem, contact.depth, contact.point, contact.other, contact.relation
            faults.append(Fault(*facts, doubt=doubt))
    return faults


def _strangers(level: Level, contacts: list[Contact], faults: list[Fault]) -> Sight:
    """For pairs of a prop and a thing, which may be ~part: whether they are in no contact, and no duplicates."""
    count = len(level) + len(level.solids.parts)
    original = np.arange(count)  # The parts come last and backwards, so that ~part finds its own.
    for fault in faults:
        if fault.relation is Relation.DUPLICATE:
            original[fault.props] = min(fault.props)

    def keys(first: Array, second: Array) -> Array:
        first, second = original[first], original[second]
        return pair_keys(np.minimum(first, second), np.maximum(first, second), count)

    pairs = np.array([(contact.prop, contact.other) for contact in contacts], int).reshape(-1, 2)
    met = np.sort(keys(*pairs.T))
    return lambda prop, other: ~among(keys(prop, other), met)


def _too_close(survey: Survey, clearance: float | None, strangers: Sight) -> list[Fault]:
    if not clearance:
        return []
    props, chosen = survey.props, survey.level.traits.chosen
    shown = props.in_world(survey.shown)
    rank = np.argsort(np.argsort(-shown.size, kind="stable"))
    small, large = neighbours(shown, np.flatnonzero(chosen & (shown.size > 0)), clearance)
    once = np.where(chosen[large], rank[small] > rank[large], ~survey.level.is_platform(small, large))
    once &= (shown.size[large] > 0) & strangers(small, large)
    small, large = small[once], large[once]

    near = distance_between(shown[small], shown[large], clearance - survey.slack[small])
    points = (near.own + near.other) / 2
    if props.frames is not None:
        points = apply(props.frames[small], points)
    faults = []
    for prop, amount, point, other in zip(small.tolist(), near.distance.tolist(), points, large.tolist()):
        stacked = other in survey.graph.holders(prop) or prop in survey.graph.holders(other)
        if amount < np.inf and not stacked:
            faults.append(Fault(prop, Problem.TOO_CLOSE, amount, point, other))
    return faults


def _flickering(survey: Survey, strangers: Sight) -> list[Fault]:
    level = survey.level
    props, sizes, faults = level.props, _sizes(level), []
    found = flickers(level.solids, props.in_world(props.shown), survey.seen.ids, strangers, level.tolerance)
    for subject, other, area, point, normal in found:
        if min(subject, other) >= 0 and level.traits.in_row[[subject, other]].all():
            continue
        frame = np.eye(3) if props.frames is None or subject < 0 else props.frames[subject]
        lift = frame @ normal * level.tolerance / 2
        doubt = "it is small, as at a joint" if area < SEAM_AREA_SHARE * sizes[subject] ** 2 else ""
        faults.append(Fault(subject, Problem.FLICKER, area, frame @ point, other, remedy=lift, doubt=doubt))
    return faults
