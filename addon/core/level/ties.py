"""Which props are joined to the ground by touches that hold: by resting, and by joints."""

import numpy as np

from ..arrays import Array, flagged
from ..collide.penetration import neighbours
from ..collide.relation import Relation
from ..query.distance import distance, distance_between
from .contacts import GROUND, reachable
from .level import Level
from .meant import SLIGHT_SHARE, Contact, Judgement, Verdict
from .survey import Survey

NEAR_SHARE = SLIGHT_SHARE / 2  # Of a prop's size: set down by eye, it may be this far from what holds it.

Links = dict[int, dict[int, float]]  # For each prop, how far it is from each thing that it touches or all but does.


def touches_from_the_ground(level: Level, asked: Array) -> Links:
    """For each asked prop (n,) that a chain of touches joins to the ground or to a prop that stays: what it touches.

    The search spreads from the ground, so it costs next to nothing where fresh props are all in the air.
    """
    shown = level.props.shown
    in_world, reach = level.props.in_world(shown), level.tolerance + NEAR_SHARE * shown.size
    rows = np.flatnonzero(asked)
    apart = distance(level.solids, shown[rows], reach[rows]).distance
    on_ground = np.isfinite(apart) | level.traits.afloat[rows]
    links = {prop: {GROUND: gap} for prop, gap in zip(rows[on_ground].tolist(), apart[on_ground].tolist())}

    seen = ~asked & (shown.size > 0) & (~level.traits.chosen | level.history.untouched)
    seen[rows[on_ground]] = True
    fresh = np.flatnonzero(seen)
    while len(fresh):
        lower, upper = neighbours(in_world, fresh, float(reach[rows].max(initial=0)))
        lower, upper = lower[asked[upper]], upper[asked[upper]]
        apart = distance_between(in_world[upper], in_world[lower], reach[upper]).distance
        near = np.isfinite(apart)
        for prop, other, gap in zip(upper[near].tolist(), lower[near].tolist(), apart[near].tolist()):
            links.setdefault(prop, {})[other] = gap
        fresh = np.unique(upper[near & ~seen[upper]])
        seen[fresh] = True
    return links


class Ties:
    """What the touches come to, once each cut among them has its verdict. Masks are (n,)."""

    def __init__(self, survey: Survey, links: Links, cuts: list[tuple[Contact, Judgement]], is_finished: bool) -> None:
        """In a level that is not finished, only the joints count that fresh props would not make by chance."""
        self._survey, self._links, self._is_finished = survey, links, is_finished
        self._verdicts: dict[frozenset[int], Verdict] = {}
        self.jointed, self.clashing, self.doubled = np.zeros((3, len(survey.level)), bool)
        verdicts = [
            (contact, each.verdict if each.anywhere or is_finished else Verdict.CLASH) for contact, each in cuts
        ]
        for contact, verdict in sorted(verdicts, key=lambda cut: cut[1] is Verdict.CLASH):  # Joints come first.
            self._add(contact, verdict)
        self.holders = {
            prop: {other for other in others if self._holds(prop, other)}
            for prop, others in links.items()
            if survey.aloft[prop] or self.jointed[prop]
        }

    def _add(self, contact: Contact, verdict: Verdict) -> None:
        self._verdicts[frozenset((contact.prop, max(contact.other, GROUND)))] = verdict
        pair = [each for each in (contact.prop, contact.other) if each >= 0]
        if verdict is Verdict.JOINT:
            self.jointed[pair] = True
        elif verdict is Verdict.CLASH:
            # The one that hangs gives way, or else the smaller. If that is joined or not in the action, the other does.
            loser = contact.prop if contact.hanging is None else contact.hanging
            can_go = self._survey.level.traits.chosen[loser] and not self.jointed[loser]
            losers = [loser] if can_go or contact.relation is Relation.DUPLICATE else pair
            self.clashing[losers] = True
            self.doubled[losers] |= contact.relation is Relation.DUPLICATE

    def _holds(self, prop: int, other: int) -> bool:
        survey, level = self._survey, self._survey.level
        verdict = self._verdicts.get(frozenset((prop, other)))
        if verdict is not None:
            return verdict in (Verdict.JOINT, Verdict.RESTS)
        if other >= 0 and not survey.can_hold(np.array(prop), np.array(other)):
            return False
        if other in survey.graph.holders(prop):
            return True
        # A flag is only flush with its pole. A crate that is flush with something is not held by that.
        is_flush = self._is_finished or (other >= 0 and self._links[prop][other] <= level.tolerance)
        return is_flush and not level.loose[prop]

    def joined_to(self, firm: Array) -> Array:
        """The firm props, and all that they or the ground hold, directly or through others."""
        held: dict[int, set[int]] = {}
        for prop, holders in self.holders.items():
            for holder in holders:
                held.setdefault(holder, set()).add(prop)
        return flagged(list(reachable(held, [GROUND, *np.flatnonzero(firm).tolist()]) - {GROUND}), len(firm))
