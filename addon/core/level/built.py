"""What a designer built on purpose, which Auto's drop leaves as it is."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import UP, Array, flagged, length, unit
from ..collide.penetration import neighbours
from ..query.distance import distance, distance_between
from ..query.ray import ray
from ..rotation import tilt_of, up_of
from ..spatial.bodies import Bodies
from ..steps import finish
from ..tolerances import STEP_SHARE
from .contacts import GROUND, reachable
from .level import Level
from .meant import SLIGHT_SHARE, Contact, Judgement, Verdict, judge
from .seating import PAVING_SHARE, ROCK_SHARE, set_in_walls
from .survey import Survey

FINISHED_SHARE = 0.5  # A selection is a finished level if this share of it is well seated already.
WELL_SEATED_SHARE = 0.1  # Of its height: a prop that is sunk no deeper was put there, and did not just happen to be.
TIDYING_SHARE = 0.15  # Of its size: a standing prop whose middle goes no further is only tidied...
TIDYING_TURN = math.radians(10)  # ...if it also turns no more than this.
LEANING_SINES = math.sin(math.radians(25)), math.sin(math.radians(86))  # Of the rise of a side that leans.
LEANING_REACH = 0.1  # Of that side's length: how near its top is to what it leans on.


Links = dict[int, dict[int, float]]  # For each prop, how far it is from each thing that it touches or all but does.


class Built(NamedTuple):
    """Each mask is (n,)."""

    kept: Array  # These are not moved at all.
    standing: Array  # These stand well already. A drop may tidy them, but no more.
    unturned: Array  # These have never been tilted, so to tilt them to their slope undoes nothing.
    holders: dict[int, set[int]]  # What holds each of the above.

    @classmethod
    def nothing(cls, count: int) -> "Built":
        none = np.zeros(count, bool)
        return cls(none, none, none, {})

    def with_holders(self, props: Array) -> Array:
        """Some props (n,), and the standing ones that hold them, directly or through others."""
        found = reachable(self.holders, np.flatnonzero(props).tolist()) - {GROUND}
        return props | (flagged(list(found), len(props)) & self.standing)

    def thrown(self, before: Bodies, after: Bodies) -> Array:
        """The standing props (n,) that these poses would do more than tidy."""
        turned = (up_of(before.linear) * up_of(after.linear)).sum(1) < math.cos(TIDYING_TURN)
        turned |= (unit(before.linear[:, :, 1]) * unit(after.linear[:, :, 1])).sum(1) < math.cos(TIDYING_TURN)
        way = np.where(self.unturned[:, None], after.bases - before.bases, after.centres - before.centres)
        way[:, 2] = np.minimum(way[:, 2], 0)  # To come out of the floor is tidying.
        return self.standing & ((length(way) > TIDYING_SHARE * before.size) | (turned & ~self.unturned))


def find_built(level: Level, asked: Array) -> Built:
    """What is built among the `asked` props (n,). All the others stay where they are, or may be anywhere."""
    count, shown = len(level), level.props.shown
    flying = asked & level.is_kind("FLYING")
    asked = asked & ~flying & (shown.size > 0)
    links = _touches(level, asked)
    rows = np.flatnonzero(asked & flagged(list(links), count))
    if not len(rows):
        return Built.nothing(count)._replace(kept=flying)

    survey = Survey(level, rows)
    finish(survey.measure_gaps())
    sunk = np.maximum(-survey.gap, 0) / np.maximum(shown.extent[:, 2], PAVING_SHARE * shown.size + shown.margin)
    is_paving = shown.extent[:, 2] < PAVING_SHARE * shown.extent[:, :2].min(1)
    deepest = np.select([is_paving, level.rocks], [1, ROCK_SHARE], STEP_SHARE)
    touching = flagged(rows, count) & ((sunk <= deepest) | (-survey.gap <= survey.slack))
    well_seated = touching & ((sunk <= WELL_SEATED_SHARE) | level.rocks | is_paving)
    settled = level.traits.chosen & ~asked & ~flying & level.history.untouched
    is_finished = bool((well_seated | settled)[asked | settled].mean() >= FINISHED_SHARE)

    contacts = finish(survey.overlaps()) + survey.wall_cuts(rows)
    cuts = [(contact, _as_it_applies(judge(level, contact), is_finished)) for contact in contacts]
    afloat = survey.afloat & (is_finished | level.is_kind("BOAT"))
    built_in = flagged(rows[set_in_walls(survey, rows)], count) & is_finished
    ties = _Ties(survey, links, cuts, is_finished)
    sound = flagged(list(ties.joined_to_the_ground(touching, afloat | built_in, asked)), count) & asked
    standing = sound & ~ties.clashing

    kept = sound & (ties.jointed | afloat | built_in)
    kept |= standing & survey.hanging
    kept |= standing & _sunk_on_purpose(survey, standing & (level.rocks | is_finished), is_paving)
    # Planks that lie on a structure are part of it. A mug that stands there is not.
    parts = {lower: {each for each in loads if not level.loose[each]} for lower, loads in survey.graph.loads().items()}
    kept |= standing & flagged(list(reachable(parts, np.flatnonzero(kept).tolist())), count)

    unturned = (tilt_of(up_of(shown.linear)) < TIDYING_TURN / 10) & ~survey.aloft
    built = Built(kept, standing, unturned, ties.holders)
    return built._replace(kept=built.with_holders(kept) | flying)


def _touches(level: Level, asked: Array) -> Links:
    """For each asked prop (n,) that a chain of touches joins to the ground or to a prop that stays: what it touches.

    The search spreads from the ground, so it costs next to nothing where fresh props are all in the air.
    """
    shown = level.props.shown
    in_world, reach = level.props.in_world(shown), level.tolerance + SLIGHT_SHARE / 2 * shown.size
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


def _as_it_applies(judgement: Judgement, is_finished: bool) -> Verdict:
    return judgement.verdict if judgement.anywhere or is_finished else Verdict.CLASH


class _Ties:
    """Which of the touches hold, once each cut among them has its verdict."""

    def __init__(self, survey: Survey, links: Links, cuts: list[tuple[Contact, Verdict]], is_finished: bool) -> None:
        level = survey.level
        self._survey = survey
        self.jointed, self.clashing = np.zeros((2, len(level)), bool)
        verdicts: dict[frozenset[int], Verdict] = {}
        for contact, verdict in cuts:
            verdicts[frozenset((contact.prop, max(contact.other, GROUND)))] = verdict
            pair = [each for each in (contact.prop, contact.other) if each >= 0]
            if verdict is Verdict.JOINT:
                self.jointed[pair] = True
            elif verdict is Verdict.CLASH:  # The one that hangs gives way, or else the smaller, if it can.
                loser = contact.prop if contact.hanging is None else contact.hanging
                self.clashing[loser if loser in links or level.traits.chosen[loser] else pair] = True

        def holds(prop: int, other: int) -> bool:
            verdict = verdicts.get(frozenset((prop, other)))
            if verdict is not None:
                return verdict in (Verdict.JOINT, Verdict.RESTS)
            if other >= 0 and not survey.can_hold(np.array(prop), np.array(other)):
                return False
            # With no cut to judge, a touch holds what stands there, and what is flush with it as a flag is.
            is_flush = is_finished or (other >= 0 and links[prop][other] <= level.tolerance)
            return other in survey.graph.holders(prop) or (is_flush and not level.loose[prop])

        self.holders = {
            prop: {other for other in others if holds(prop, other)}
            for prop, others in links.items()
            if survey.aloft[prop] or self.jointed[prop]
        }

    def joined_to_the_ground(self, touching: Array, firm: Array, asked: Array) -> set[int]:
        """The `firm` props (n,), those `touching` (n,) their floors, and all that these or the others hold."""
        survey = self._survey
        held: dict[int, set[int]] = {}
        for prop, holders in self.holders.items():
            for holder in holders:
                held.setdefault(holder, set()).add(prop)
        on_floor = firm | (touching & (survey.gap <= survey.slack + SLIGHT_SHARE / 2 * survey.shown.size))
        return reachable(held, [GROUND, *np.flatnonzero(on_floor | ~asked).tolist()]) - {GROUND}


def _sunk_on_purpose(survey: Survey, asked: Array, is_paving: Array) -> Array:
    """Which of the asked props (n,) are of kinds that stand in the ground, and show no daylight under them."""
    level = survey.level
    sinks = ~level.props.solid | (is_paving & ~level.loose)
    rows = np.flatnonzero(asked & sinks & (-survey.gap > survey.slack) & ~level.history.last.exists)
    return flagged(rows[survey.daylight(rows)[0] <= survey.slack[rows]], len(level))


def leaning(level: Level, asked: Array) -> Array:
    """Which of the asked props (n,) are slim, and lean with their tops on a wall or on another prop."""
    shown = level.props.shown
    rows = np.flatnonzero(asked & level.props.falls & ~level.history.last.is_orientation(level.history.matrices))
    sides = shown[rows].box_edges()[:, 1:]
    sides = sides * np.where(sides[:, :, 2:] < 0, -1, 1)
    rise, extent = unit(sides)[:, :, 2], shown.extent[rows]
    is_long = extent > 2 * extent.min(1, keepdims=True)
    row, side = np.nonzero(is_long & (rise > LEANING_SINES[0]) & (rise < LEANING_SINES[1]))
    if not len(row):
        return np.zeros(len(level), bool)
    props, sides = rows[row], sides[row, side]
    near_the_top = shown[props].centres + sides * (0.5 - LEANING_REACH / 2)
    reach = LEANING_REACH * length(sides) + extent[row].min(1)
    standing = np.flatnonzero(level.bears & (~level.traits.chosen | level.history.untouched))
    world = level.with_props(level.solids, shown[standing])
    hits = ray(world, near_the_top, unit(sides * (1 - UP)), props, reach)
    is_steep = np.abs(hits.normal[:, 2]) < STEP_SHARE
    return flagged(props[(hits.part >= 0) & is_steep], len(level))
