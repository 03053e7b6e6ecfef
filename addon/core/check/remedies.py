"""Fix's plan: which props move to mend some faults, with what options, and what goes along."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..arrays import Array, flagged
from ..level.contacts import GROUND, Hold
from ..level.faults import Fault, Problem, Standard
from ..level.level import Level, Plan
from ..level.loads import find_loads
from ..place.options import Options
from ..tolerances import STEP_SHARE

SIDEWAYS = (Problem.OVERLAP, Problem.IN_WALL, Problem.TOO_CLOSE)


class Remedies:
    """Masks are (n,)."""

    def __init__(self, level: Level, faults: Iterable[Fault], staying: Array) -> None:
        """Neither the `staying` props nor the neighbours are moved to mend a fault."""
        self._level, self._staying = level, staying
        self._may_move = level.traits.chosen & ~staying
        self._problems: dict[int, set[Problem]] = {}
        self._nudges = np.zeros((len(level), 3))
        self._in_structures = np.zeros(len(level), bool)  # These move as one body with others.
        for fault in sorted(faults, key=lambda fault: not fault.joined):
            if fault.joined:
                self._add_structure(fault)
            else:
                self._add(fault)
        self._movers = flagged(list(self._problems), len(level))

    def _add_structure(self, fault: Fault) -> None:
        pieces = list(fault.joined)
        if self._may_move[pieces].all():
            self._in_structures[pieces], self._nudges[pieces] = True, fault.remedy

    def _add(self, fault: Fault) -> None:
        """The subject moves, with its copies. If one cannot, and either will do, the other does."""
        wanted = [fault.subject, *fault.copies]
        spare = fault.props[1:2] if fault.problem in SIDEWAYS else []
        able = [prop for prop in wanted + spare if self._may_move[prop] and not self._in_structures[prop]]
        for prop in [prop for prop in able if prop not in fault.fastened][: len(wanted)]:
            self._problems.setdefault(prop, set()).add(fault.problem)
            if fault.remedy is not None:
                self._nudges[prop] += fault.remedy

    def _having(self, problem: Problem) -> Array:
        return flagged([prop for prop, own in self._problems.items() if problem in own], len(self._level))

    def plan(self) -> Plan:
        level, carrier_of = self._level, self._loads()
        # Off the plane is all that a flickering face needs, and a drop would undo that.
        flickering = [prop for prop, own in self._problems.items() if own == {Problem.FLICKER}]
        loads = flagged(list(carrier_of), len(level)) & ~self._movers
        riders = np.flatnonzero(flagged(flickering, len(level)) | self._in_structures | loads)
        plan = Plan.freeing(level, self._movers).riding(level.props.shown[riders]).carried(carrier_of)
        return replace(plan, start=plan.start.moved(self._nudges))

    def _loads(self) -> dict[int, int]:
        """The carrier of each prop that stands on one that moves."""
        level, shown = self._level, self._level.props.shown
        moving = self._movers | self._in_structures
        rising = self._having(Problem.BURIED) | (self._in_structures & (self._nudges[:, 2] > 0))

        def holding(prop: int, holders: dict[int, Hold]) -> dict[int, Hold]:
            props = {lower: hold for lower, hold in holders.items() if lower != GROUND}
            if rising[list(props)].any():  # The ground that has covered its carrier does not hold it.
                return props
            too_deep = max(level.tolerance, STEP_SHARE * shown.extent[prop, 2])
            is_tangled = not level.traits.known[prop] and any(hold.depth > too_deep for hold in props.values())
            return {} if is_tangled and (moving[prop] or not level.traits.chosen[prop]) else holders

        carriers = set(np.flatnonzero(moving & level.props.falls).tolist())
        eligible = ~self._staying & ~self._in_structures & level.props.falls
        return find_loads(level, shown, carriers, eligible, level.tolerance + shown.margin, holding)

    def level(self, standard: Standard, tipping: Array) -> Level:
        """The level with the options that mend the faults. The `tipping` props may not keep their tilt."""
        level, shown = self._level, self._level.props.shown
        never_dropped = self._movers & ~level.traits.known
        level = level.with_options(np.flatnonzero(never_dropped & ~tipping), Options.unturned)

        shows_no_daylight = level.sealed | (shown.shapes.open_rims[shown.shape] & ~level.loose)
        embeds = (never_dropped & shows_no_daylight) | self._having(Problem.GAP)
        embeds &= level.props.solid & level.props.falls
        level = level.with_options(np.flatnonzero(embeds), lambda options: replace(options, contact="EMBED"))
        level = level.with_options(np.flatnonzero(self._movers), _clear_and_stacked)

        def spaced(options: Options) -> Options:
            return replace(options, spacing=max(options.spacing, standard.clearance or 0))

        too_close = self._having(Problem.TOO_CLOSE)
        level = level.with_options(np.flatnonzero(too_close), spaced)
        return replace(level, traits=level.traits._replace(careful=self._movers & ~too_close))


def _clear_and_stacked(options: Options) -> Options:
    return replace(options.unturned() if options.mode.simulated else options, push_clear=True, stack=True)
