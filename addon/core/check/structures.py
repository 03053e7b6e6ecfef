"""Structures among the faults: Fix moves one as a body, and takes no piece out of it."""

import numpy as np

from ..arrays import UP, Array, components, flagged, least, members
from ..level.faults import Fault, Problem
from ..level.level import lower_than
from ..level.meant import Contact, Judgement, Verdict
from ..level.survey import Survey
from ..place.pipeline import place
from ..steps import finish
from ..tolerances import SUNK_SHARE


def mark_structures(survey: Survey, cuts: list[tuple[Contact, Judgement]], faults: list[Fault]) -> None:
    """Tell each fault which of its props are `fastened` in a structure, or what is `joined` to one that is astray."""
    fastened: set[int] = set()
    for contact, judgement in cuts:
        if judgement.verdict is Verdict.JOINT and (judgement.anywhere or contact.hanging is not None):
            fastened.update((contact.prop, contact.other) if contact.other >= 0 else ())
    for fault in faults:
        if fault.problem in (Problem.OVERLAP, Problem.IN_WALL) and not fault.doubt and not fault.copies:
            fault.fastened = tuple(prop for prop in fault.props if prop in fastened)

    apart = {frozenset(contact[:2]) for contact, judgement in cuts if judgement.verdict is not Verdict.JOINT}
    floating = [fault for fault in faults if fault.problem is Problem.FLOATING]
    if floating:
        _join(survey, floating, survey.in_the_air, apart)
    buried = [fault for fault in faults if fault.problem is Problem.BURIED and fault.subject in fastened]
    if buried := [fault for fault in buried if not survey.level.rocks[fault.subject]]:
        _join(survey, buried, flagged(list(fastened), len(survey.level)), apart)


def _join(survey: Survey, faults: list[Fault], among: Array, apart: set[frozenset[int]]) -> None:
    """Give the faults the structures, `among` some props (n,), that their subjects are in. Some pairs are `apart`.

    A structure goes up or down as it is, until one piece touches its floor and none is in it.
    """
    level = survey.level
    pieces = among & ~level.loose & ~level.traits.known & level.props.falls
    first, second = survey.touches(np.flatnonzero(pieces), survey.slack)
    holds = np.array([frozenset(pair) not in apart for pair in zip(first.tolist(), second.tolist())], bool)
    holds &= pieces[second]
    structure = components(len(level), first[holds], second[holds])

    def is_floor(prop: Array, other: Array) -> Array:
        return ~among[other] & level.bears[other] & lower_than(survey.shown)(prop, other)

    rows = np.union1d(first[holds], second[holds])
    landed = finish(place(level.with_props(survey.ground, survey.seen, is_floor), survey.props, survey.start[rows]))
    falls = np.where(landed.placed, survey.shown.origin[rows, 2] - landed.origin[:, 2], np.inf)
    fall = least(structure[rows], falls, len(level))
    joined = {label: tuple(rows[own].tolist()) for label, own in members(structure[rows])}
    for fault in faults:
        label = int(structure[fault.subject])
        if fall[label] == np.inf:
            continue
        if fault.problem is Problem.BURIED and not _is_all_under(survey, joined[label]):
            fault.doubt = fault.doubt or "it is the foot of a structure"
        else:
            fault.joined, fault.remedy = joined[label], -fall[label] * UP


def _is_all_under(survey: Survey, pieces: tuple[int, ...]) -> bool:
    """Whether most of a structure's height is under the ground."""
    low, high = survey.shown[list(pieces)].boxes
    return bool(-survey.gap[list(pieces)].min() > SUNK_SHARE * (high[:, 2].max() - low[:, 2].min()))
