"""Structures among the faults: Fix moves one as a body, and takes no piece out of it."""

import numpy as np

from ..arrays import UP, components, least, members
from ..place.pipeline import place
from ..steps import finish
from .faults import Fault, Problem
from .meant import Contact, Judgement, Verdict
from .survey import Survey


def mark_structures(survey: Survey, cuts: list[tuple[Contact, Judgement]], faults: list[Fault]) -> None:
    """Tell each fault which of its props are `fastened` in a structure, or what is `joined` to one that floats."""
    fastened: set[int] = set()
    for contact, judgement in cuts:
        if judgement.verdict is Verdict.JOINT and (judgement.anywhere or contact.hanging is not None):
            fastened.update((contact.prop, contact.other))
    for fault in faults:
        if fault.problem is Problem.OVERLAP and not fault.doubt and not fault.copies:
            fault.fastened = tuple(prop for prop in fault.props if prop in fastened)
    if floating := [fault for fault in faults if fault.problem is Problem.FLOATING]:
        _join(survey, cuts, floating)


def _join(survey: Survey, cuts: list[tuple[Contact, Judgement]], floating: list[Fault]) -> None:
    """A structure in the air comes down as it is, until its first piece touches."""
    level, in_the_air = survey.level, survey.in_the_air
    pieces = in_the_air & ~level.loose & ~level.traits.known
    apart = {frozenset(contact[:2]) for contact, judgement in cuts if judgement.verdict is not Verdict.JOINT}
    first, second = survey.touches(np.flatnonzero(pieces), survey.slack)
    holds = np.array([frozenset(pair) not in apart for pair in zip(first.tolist(), second.tolist())], bool)
    holds &= pieces[second]
    structure = components(len(level), first[holds], second[holds])

    rows = np.union1d(first[holds], second[holds])
    world = level.with_props(survey.ground, survey.seen, lambda prop, other: ~in_the_air[other] & level.bears[other])
    landed = finish(place(world, survey.props, survey.start[rows]))
    falls = np.where(landed.placed, survey.shown.origin[rows, 2] - landed.origin[:, 2], np.inf)
    fall = least(structure[rows], falls, len(level))
    joined = {label: tuple(rows[own].tolist()) for label, own in members(structure[rows])}
    for fault in floating:
        label = int(structure[fault.subject])
        if 0 < fall[label] < np.inf and level.props.falls[list(joined[label])].all():
            fault.joined, fault.remedy = joined[label], -fall[label] * UP
