"""Fix: the smallest moves that mend some faults, tried on paper so that they never make new ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, flagged
from ..collide.penetration import neighbours
from ..collide.relation import Relation
from ..place.options import Options
from ..place.props import NO_ROOM, Outcome, Placements
from ..steps import Steps, finish, stretch
from ..tolerances import STEP_SHARE
from .contacts import GROUND, Hold
from .faults import Fault, Problem, Standard
from .findings import find_faults
from .level import Level, Plan
from .loads import chain, find_loads
from .settle import settle

TRIALS = 6
SIDEWAYS = (Problem.OVERLAP, Problem.IN_WALL, Problem.TOO_CLOSE)


class Mended(NamedTuple):
    plan: Plan
    placements: Placements
    unmended: dict[int, str]  # The props whose faults remain, each with the reason if it is not in the placements.


def mend(
    level: Level, standard: Standard, faults: list[Fault], is_wanted: Callable[[Fault], bool], held: Array
) -> Steps[Mended]:
    """Mend those of the level's faults that are wanted, without moving the `held` props (n,)."""
    known = {fault.key for fault in faults}
    wanted = {fault.key: fault for fault in faults if is_wanted(fault)}
    given_up: dict[int, str] = {}
    tipping: set[int] = set()
    for trial in range(TRIALS + 1):
        staying = held | flagged(list(given_up), len(level)) | (trial == TRIALS)
        remedied, plan = _remedies(level, standard, list(wanted.values()), staying, tipping)
        placements = yield from stretch(settle(remedied, plan), 1 - 0.5**trial, 1 - 0.5 ** (trial + 1))
        moved = placements.moves(level.props.shown)
        after = finish(find_faults(level.after(placements, moved), standard)) if moved.any() else faults
        errors = [fault for fault in after if not fault.doubt]

        # A warning becomes an error once the faults that were like it are mended.
        promoted = {each.key: each for each in errors if each.key in known - wanted.keys() and is_wanted(each)}
        wanted |= promoted
        new = [fault for fault in errors if fault.key not in known and not _left_behind(fault, moved)]
        blamed = _blamed(level, plan, new, moved)
        for prop, problem in blamed.items():
            if problem is Problem.UNSTABLE and prop not in tipping:
                tipping.add(prop)
            else:
                given_up[prop] = f"moving it would make a new error ({problem})"
        # Where one of two has no room, the other may have.
        stuck = np.flatnonzero(placements.outcome == Outcome.NO_ROOM).tolist()
        given_up |= dict.fromkeys(stuck, NO_ROOM)
        if not blamed and not stuck and not (promoted and trial < TRIALS - 1):
            break
    twins = {prop for fault in wanted.values() if fault.copies for prop in fault.props}
    left = [fault for fault in after if fault.key in wanted or (_left_behind(fault, moved) and fault.subject in twins)]
    remaining = {prop for fault in left for prop in (fault.subject, *fault.copies) if not moved[prop]}
    reasons = {prop: "it is a piece of a structure" for fault in wanted.values() for prop in fault.fastened} | given_up
    return Mended(plan, placements, {prop: reasons.get(prop, "") for prop in sorted(remaining)})


def _left_behind(fault: Fault, moved: Array) -> bool:
    """Whether it is about duplicates that stayed while others left. It then names other props, but is not new."""
    return fault.relation is Relation.DUPLICATE and not moved[fault.props].any()


def _blamed(level: Level, plan: Plan, errors: list[Fault], moved: Array) -> dict[int, Problem]:
    """The moved props that are in new errors or, if none is, that were beside something that lost its support."""
    blamed: dict[int, Problem] = {}
    carrier_of = plan.carrier_of
    for fault in errors:
        suspects = fault.props
        if suspects and not moved[suspects].any():
            suspects = neighbours(level.props.shown, np.array(suspects), level.tolerance)[1].tolist()
        blamed |= {chain(carrier_of, prop)[-1]: fault.problem for prop in suspects if moved[prop]}
    return blamed


def _remedies(
    level: Level, standard: Standard, faults: list[Fault], staying: Array, tipping: set[int]
) -> tuple[Level, Plan]:
    """The level with options that mend the faults, and a plan that frees only the props at fault."""
    shown, count = level.props.shown, len(level)
    problems: dict[int, set[Problem]] = {}
    nudge = np.zeros((count, 3))
    for fault in faults:
        if fault.joined:
            continue
        for prop in _movers(level, fault, staying):
            problems.setdefault(prop, set()).add(fault.problem)
            nudge[prop] += 0 if fault.remedy is None else fault.remedy
    joined = {fault.joined: fault.remedy for fault in faults if fault.joined}
    structures = np.zeros(count, bool)
    for pieces, remedy in joined.items():
        if not staying[list(pieces)].any():
            structures[list(pieces)], nudge[list(pieces)] = True, remedy
    problems = {prop: own for prop, own in problems.items() if not structures[prop]}
    movers = flagged(list(problems), count)

    def having(problem: Problem) -> Array:
        return flagged([prop for prop, own in problems.items() if problem in own], count)

    carrier_of = _loads(level, movers | structures, having(Problem.BURIED), staying | structures)
    # Off the plane is all that a flickering face needs, and a drop would undo that.
    lifted = flagged([prop for prop, own in problems.items() if own == {Problem.FLICKER}], count)
    riders = np.flatnonzero(lifted | structures | (flagged(list(carrier_of), count) & ~movers))
    plan = Plan.freeing(level, movers).riding(shown[riders]).carried(carrier_of)
    plan = replace(plan, start=plan.start.moved(nudge))

    # It keeps the tilt that it was given by hand, unless it would tip over with that.
    by_hand = movers & ~level.traits.known
    level = level.with_options(np.flatnonzero(by_hand & ~flagged(list(tipping), count)), Options.unturned)
    open_rim = shown.shapes.open_rims[shown.shape] & ~level.loose
    embeds = level.props.solid & level.props.falls & ((by_hand & (level.sealed | open_rim)) | having(Problem.GAP))
    level = level.with_options(np.flatnonzero(embeds), lambda options: replace(options, contact="EMBED"))
    level = level.with_options(np.flatnonzero(movers), _clear_and_stacked)
    level = level.with_options(
        np.flatnonzero(having(Problem.TOO_CLOSE)),
        lambda options: replace(options, spacing=max(options.spacing, standard.clearance or 0)),
    )
    # As under Auto, a long prop bridges its gap, and one that stands on its floor is pushed no further than its size.
    careful = movers & ~having(Problem.TOO_CLOSE)
    return replace(level, traits=level.traits._replace(auto=careful)), plan


def _movers(level: Level, fault: Fault, staying: Array) -> list[int]:
    """The props that are to move: the subject with its copies and, if one cannot and either will do, the other."""
    wanted = [fault.subject, *fault.copies]
    spare = fault.props[1:2] if fault.problem in SIDEWAYS else []
    able = [prop for prop in wanted + spare if level.traits.chosen[prop] and not staying[prop]]
    return [prop for prop in able if prop not in fault.fastened][: len(wanted)]


def _clear_and_stacked(options: Options) -> Options:
    return replace(options.unturned() if options.mode.simulated else options, push_clear=True, stack=True)


def _loads(level: Level, movers: Array, buried: Array, staying: Array) -> dict[int, int]:
    """The carrier of each prop that stands on the movers (n,)."""
    shown = level.props.shown

    def holding(prop: int, holders: dict[int, Hold]) -> dict[int, Hold]:
        props = {lower: hold for lower, hold in holders.items() if lower != GROUND}
        if buried[list(props)].any():  # The ground that has covered its carrier does not hold it.
            return props
        too_deep = max(level.tolerance, STEP_SHARE * shown.extent[prop, 2])
        is_in_them = not level.traits.known[prop] and any(hold.depth > too_deep for hold in props.values())
        return {} if is_in_them and (movers[prop] or not level.traits.chosen[prop]) else holders

    carriers = set(np.flatnonzero(movers & level.props.falls).tolist())
    eligible = ~staying & level.props.falls
    return find_loads(level, shown, carriers, eligible, level.tolerance + shown.margin, holding)
