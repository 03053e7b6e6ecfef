"""Fix: the remedies are tried on paper, and a move that would make a new error is given up."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array, flagged
from ..collide.penetration import neighbours
from ..collide.relation import Relation
from ..level.level import Level
from ..level.loads import chain
from ..level.plan import NO_CARRIER, Plan
from ..place.props import NO_ROOM, Outcome, Placements
from ..steps import Steps, finish, stretch
from .evidence import Evidence
from .faults import Fault, Problem, Standard
from .findings import find_faults
from .remedies import Remedies

TRIALS = 6


class Trial(NamedTuple):
    plan: Plan
    placements: Placements
    moved: Array  # (n,)
    faults: list[Fault]  # Those that the level then has.


class Mending:
    """One run of Fix. Each trial teaches it which props to leave, or to let tip."""

    def __init__(
        self,
        level: Level,
        standard: Standard,
        faults: list[Fault],
        is_wanted: Callable[[Fault], bool],
        immovable: Array,
    ) -> None:
        self._level, self._standard, self._faults = level, standard, faults
        self._evidence = Evidence(level)
        self._old = {fault.key for fault in faults}
        self._wanted = {fault.key: fault for fault in faults if is_wanted(fault)}
        self._immovable = immovable
        self._given_up: dict[int, str] = {}  # With the reasons.
        self._tipping = np.zeros(len(level), bool)

    def run(self) -> Steps[Trial]:
        """The last trial that made no new error. If every one did, nothing moves."""
        sound = self._nothing_moved()
        for number in range(TRIALS):
            trial = yield from stretch(self._try(), 1 - 0.5**number, 1 - 0.5 ** (number + 1))
            made_errors = self._learn_from_lifts(trial) or self._learn_from_errors(trial)
            can_do_better = self._learn_what_is_left(trial)
            if not made_errors:
                sound = trial
                if not can_do_better:
                    break
        return sound

    def _nothing_moved(self) -> Trial:
        nothing = np.zeros(len(self._level), bool)
        placements = Placements.unplaced(self._level.props.shown)
        return Trial(Plan.freeing(self._level, nothing), placements, nothing, self._faults)

    def _try(self) -> Steps[Trial]:
        level = self._level
        remedies = Remedies(
            self._evidence, self._wanted.values(), self._immovable | flagged(list(self._given_up), len(level))
        )
        plan, placements = yield from remedies.carry_out(self._standard, self._tipping)
        moved = placements.moves(level.props.shown)
        faults = finish(find_faults(level.after(placements, moved), self._standard)) if moved.any() else self._faults
        return Trial(plan, placements, moved, faults)

    def _learn_from_lifts(self, trial: Trial) -> bool:
        """Returns whether a prop rose by more than its height and the depth that it was buried, as onto a roof."""
        shown = self._level.props.shown
        allowed = shown.extent[:, 2] + self._level.slack
        for fault in self._wanted.values():
            if fault.problem is Problem.BURIED:
                allowed[fault.subject] += fault.amount
            elif fault.relation is Relation.INSIDE:  # It comes out at the top, as it would of the ground.
                allowed[fault.subject] = np.inf
        rise = trial.placements.of(shown).bases[:, 2] - shown.bases[:, 2]
        is_lifted = trial.plan.free & (trial.plan.carriers == NO_CARRIER) & ~self._evidence.graph.in_structures
        lifted = np.flatnonzero(is_lifted & (rise > allowed)).tolist()
        self._given_up |= dict.fromkeys(lifted, "it would end on another floor")
        return bool(lifted)

    def _learn_from_errors(self, trial: Trial) -> bool:
        """Returns whether the trial made any new ones."""
        blamed: dict[int, Problem] = {}
        carrier_of = trial.plan.carrier_of
        for fault in trial.faults:
            if not (fault.doubt or fault.key in self._old or _is_of_twins_that_stayed(fault, trial)):
                blamed |= {chain(carrier_of, prop)[-1]: fault.problem for prop in self._to_blame(fault, trial.moved)}
        for prop, problem in blamed.items():
            if problem is Problem.UNSTABLE and not self._tipping[prop]:
                self._tipping[prop] = True
            else:
                self._given_up[prop] = f"moving it would make a new error ({problem})"
        return bool(blamed)

    def _to_blame(self, error: Fault, moved: Array) -> list[int]:
        """The moved props that are in an error or, if none is, that were beside one that has lost its support."""
        suspects = error.props
        if suspects and not moved[suspects].any():
            suspects = neighbours(self._level.props.shown, np.array(suspects), self._level.tolerance)[1].tolist()
        return [prop for prop in suspects if moved[prop]]

    def _learn_what_is_left(self, trial: Trial) -> bool:
        """Returns whether another trial may mend more."""
        # Where one of two has no room, the other may have.
        stuck = np.flatnonzero(trial.placements.outcome == Outcome.NO_ROOM).tolist()
        self._given_up |= dict.fromkeys(stuck, NO_ROOM)
        return bool(stuck)

    def unmended(self, trial: Trial) -> dict[int, str | None]:
        """The props whose faults remain, each with the reason if that is neither a lock nor in the placements."""
        twins = {prop for fault in self._wanted.values() if fault.copies for prop in fault.props}
        reasons: dict[int, str | None] = {}
        for fault in trial.faults:
            if fault.key in self._wanted or (_is_of_twins_that_stayed(fault, trial) and fault.subject in twins):
                stayed = [prop for prop in (fault.subject, *fault.copies) if not trial.moved[prop]]
                reasons |= {prop: self._reason(prop, trial) for prop in stayed}
        return dict(sorted(reasons.items()))

    def _reason(self, prop: int, trial: Trial) -> str | None:
        if prop in self._given_up:
            return self._given_up[prop]
        if self._immovable[prop] or (trial.plan.free[prop] and not trial.placements.placed[prop]):
            return None
        if self._evidence.graph.in_structures[prop]:
            return "it is a piece of a structure that cannot move as a whole"
        return "no move was found that mends it"


def _is_of_twins_that_stayed(fault: Fault, trial: Trial) -> bool:
    """When some duplicates have left, the fault of the rest names other props than before. It is not new."""
    return fault.relation is Relation.DUPLICATE and not trial.moved[fault.props].any()
