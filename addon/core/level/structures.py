"""Structures among the faults: Fix moves one as a body, and takes no piece out of it."""

import numpy as np

from ..arrays import components
from ..tolerances import STEP_SHARE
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
    """The lowest piece of a structure in the air takes the higher ones along. Its other feet fall by themselves."""
    level, shown = survey.level, survey.props.in_world(survey.shown)
    apart = {frozenset(contact[:2]) for contact, judgement in cuts if judgement.verdict is not Verdict.JOINT}
    first, second = survey.touches(np.flatnonzero(survey.in_the_air & ~level.loose), survey.slack)
    holds = np.array([frozenset(pair) not in apart for pair in zip(first.tolist(), second.tolist())], bool)
    holds &= survey.in_the_air[second]
    structure = components(len(level), first[holds], second[holds])

    bottom = shown.boxes[0][:, 2]
    lowest: dict[int, Fault] = {}
    for fault in sorted(floating, key=lambda fault: bottom[fault.subject]):
        lowest.setdefault(int(structure[fault.subject]), fault)
    for prop in np.unique(first[holds]).tolist():
        foot = lowest.get(int(structure[prop]))
        if foot and bottom[prop] - bottom[foot.subject] > STEP_SHARE * shown.extent[prop, 2] + survey.slack[prop]:
            foot.joined += (prop,)
