"""Fix's plan: which props move to mend some faults, with what options, and what goes along."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..arrays import Array, flagged
from ..collide.relation import Relation
from ..drop.structures import seat_whole
from ..level.graph import Graph
from ..level.level import Level
from ..level.plan import Plan, Role
from ..place.options import Options
from ..place.props import Placements
from ..steps import Steps
from ..things.kinds import Nature
from .evidence import Evidence
from .faults import Fault, Problem, Standard

SIDEWAYS = (Problem.OVERLAP, Problem.IN_WALL, Problem.TOO_CLOSE, Problem.BLOCKS)


class Remedies:
    """Masks are (n,)."""

    def __init__(self, evidence: Evidence, faults: Iterable[Fault], staying: Array) -> None:
        """The `staying` props do not move at all."""
        self._evidence, self._level, self._staying = evidence, evidence.level, staying
        self._may_move = evidence.level.traits.chosen & ~staying
        # With Each a wall is free-standing too, but it still never gives way to a wardrobe.
        self._is_built = evidence.pieces | (evidence.level.traits.nature == Nature.PIECE)
        self._problems: dict[int, set[Problem]] = {}
        self._nudges = np.zeros((len(staying), 3))
        for fault in faults:
            for prop in self._movers_for(fault):
                self._problems.setdefault(prop, set()).add(fault.problem)
                if fault.remedy is not None:
                    self._nudges[prop] += fault.remedy
        self._movers = flagged(list(self._problems), len(staying))

    def _movers_for(self, fault: Fault) -> list[int]:
        """The subject with its copies, or with its structure. If one of a pair cannot move, the other does."""
        graph, wanted = self._evidence.graph, [fault.subject, *fault.copies]
        if fault.problem is Problem.FLOATING:
            pieces = np.flatnonzero(graph.structure == graph.structure[fault.subject])
            return pieces.tolist() if self._may_move[pieces].all() else []
        either = wanted + fault.props[1:2] if fault.problem in SIDEWAYS else wanted
        if fault.problem in SIDEWAYS and not self._is_built[either].all():
            either = [prop for prop in either if not self._is_built[prop]]
        is_parted = fault.relation is Relation.DUPLICATE or fault.problem is Problem.FLICKER
        if len(either) > 1 and self._level.walls[either].all() and not is_parted:
            return []
        able = [prop for prop in either if self._may_move[prop] and (is_parted or not graph.in_structures[prop])]
        return able[: len(wanted)]

    def _having(self, *problems: Problem) -> Array:
        return flagged([prop for prop, own in self._problems.items() if own.intersection(problems)], len(self._level))

    def carry_out(self, standard: Standard, tipping: Array) -> Steps[tuple[Plan, Placements]]:
        """The `tipping` props may not keep their tilt."""
        evidence, level = self._evidence, self._mending_level(standard, tipping)
        # Off the plane is all that a flickering face needs, and a drop would undo that.
        flickering = [prop for prop, own in self._problems.items() if own == {Problem.FLICKER}]
        plan = Plan.freeing(level, self._movers).riding(level.props.shown[flickering])
        plan = replace(plan, start=plan.start.moved(self._nudges))
        gives_way = evidence.furnishings & ~self._is_built & level.props.falls & level.traits.is_object
        plan = plan.giving(Role.YIELDS, gives_way & plan.fixed & ~self._staying)

        # A duplicate leaves its structure, and takes nothing along that its original holds too.
        graph = evidence.graph
        if (parted := self._having(*SIDEWAYS) & graph.in_structures).any():
            graph = Graph(level.taking_apart(parted), graph.members & ~parted)
        seated = yield from seat_whole(graph, level, plan, self._movers & level.props.falls, self._staying)
        return seated.plan, seated.placements

    def _mending_level(self, standard: Standard, tipping: Array) -> Level:
        """The level with the options that mend the faults."""
        level, movers = self._level, self._movers
        never_dropped = movers & ~level.traits.known
        level = level.with_options(np.flatnonzero(never_dropped & ~tipping), Options.unturned)

        is_named = level.traits.nature >= Nature.WHOLE
        embeds = (never_dropped & is_named & (level.sealed | level.is_kind("FENCE"))) | self._having(Problem.GAP)
        embeds &= level.props.solid & level.props.falls
        level = level.with_options(np.flatnonzero(embeds), lambda options: replace(options, contact="EMBED"))
        level = level.with_options(np.flatnonzero(movers), _stacked)

        # What may be in other things is not pushed out of them just because it also floats.
        pushed = self._having(*SIDEWAYS) | (movers & self._evidence.furnishings)
        level = level.with_options(np.flatnonzero(pushed), lambda options: replace(options, push_clear=True))

        def spaced(options: Options) -> Options:
            return replace(options, spacing=max(options.spacing, standard.clearance or 0))

        too_close = self._having(Problem.TOO_CLOSE)
        level = level.with_options(np.flatnonzero(too_close), spaced)
        return replace(level, traits=level.traits._replace(careful=movers & ~too_close))


def _stacked(options: Options) -> Options:
    return replace(options.unturned() if options.mode.simulated else options, push_clear=False, stack=True)
