"""What a designer built on purpose, which Auto's drop leaves as it is."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, flagged, length, unit
from ..level.alike import MANY
from ..level.contacts import GROUND, reachable
from ..level.floating import flying_copies
from ..level.level import Level
from ..level.meant import Contact, Judgement, Verdict, judge
from ..level.seating import PAVING_SHARE, ROCK_SHARE, is_paving, set_in_walls
from ..level.survey import Survey
from ..level.ties import NEAR_SHARE, Ties, touches_from_the_ground
from ..place.pipeline import place
from ..rotation import tilt_of, up_of
from ..spatial.bodies import Bodies
from ..steps import finish
from ..tolerances import STEP_SHARE

SEATED_SHARE = 0.5  # A selection is a finished level if this share of it is about seated already...
EXACT_SHARE = 0.2  # ...or if this share is exactly so, which fresh props never are by chance.
SHALLOW_SHARE = 0.1  # Of its height: a prop that is sunk no deeper is about seated.
DRESSED_PROPS = 12  # With this many that were stood up by hand, copies in the air were probably put there too.
POINTED_SHARE = 0.6  # Of its width: a prop whose base is narrower would not stay up on that.
TIDYING_SHARE = 0.15  # Of its size: a standing prop whose middle goes no further is only tidied...
TIDYING_TURN = math.radians(10)  # ...if it also turns no more than this.
UPRIGHT_TILT = math.radians(1)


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
        # To come out of the floor is tidying, and so is to come down flat on its slope.
        way[:, 2] = np.where(self.unturned, 0, np.minimum(way[:, 2], 0))
        return self.standing & ((length(way) > TIDYING_SHARE * before.size) | (turned & ~self.unturned))


def find_built(level: Level, asked: Array) -> Built:
    """What is built among the `asked` props (n,). The others stay where they are."""
    count, shown = len(level), level.props.shown
    flying = asked & level.is_kind("FLYING")
    asked = asked & ~flying & (shown.size > 0)
    links = touches_from_the_ground(level, asked)
    rows = np.flatnonzero(flagged(list(links), count))
    if not len(rows):
        return Built.nothing(count)._replace(kept=flying)

    survey = Survey(level, rows)
    finish(survey.measure_gaps())
    contacts = finish(survey.overlaps()) + survey.wall_cuts(rows)
    cuts = [(contact, judge(level, contact)) for contact in contacts]
    on_their_floors = _on_their_floors(survey)
    is_finished = _is_finished(survey, asked, on_their_floors, cuts)
    ties = Ties(survey, links, cuts, is_finished)

    # These need no floor: they float, are set in a wall or are planted.
    fitted = survey.afloat & level.is_kind("BOAT")
    if is_finished:
        fitted = survey.afloat | flagged(rows[set_in_walls(survey, rows)], count)
    fitted |= _planted(survey)
    grounded = asked & ties.joined_to(on_their_floors | fitted | ~asked)
    standing = grounded & ~ties.clashing

    # In a finished level, a stray clash does not take a piece out of its structure.
    kept = (grounded & ~ties.doubled if is_finished else standing) & (ties.jointed | fitted)
    kept |= standing & survey.hanging & ~on_their_floors
    kept |= _sunk_on_purpose(survey, standing & (level.rocks | is_finished))
    kept |= standing & _lying_on(survey, kept)

    unturned = (tilt_of(up_of(shown.linear)) < UPRIGHT_TILT) & on_their_floors
    built = Built(kept, standing, unturned, ties.holders)
    if is_finished and np.count_nonzero(standing & ~level.history.was_dropped) >= DRESSED_PROPS:
        flying = flying | _flying_by_their_copies(level, asked)
    return built._replace(kept=built.with_holders(kept) | flying)


def _flying_by_their_copies(level: Level, asked: Array) -> Array:
    """The asked props (n,) that the check lets fly for being many, as coins and platforms are."""
    survey = Survey(level, np.flatnonzero(asked))
    finish(survey.measure_gaps())
    return asked & flying_copies(survey)


def _planted(survey: Survey) -> Array:
    """The props (n,) that have no base to stand on, and whose many copies all stick in the ground, as carrots do.

    Things that were just added have their origins on the floor.
    """
    level, shown = survey.level, survey.shown
    has_no_base = 2 * shown.base_radii < POINTED_SHARE * length(shown.extent[:, :2])
    sticks = (survey.gap < 0) & (_sunk_shares(survey) < ROCK_SHARE) & has_no_base & ~level.loose & ~level.sealed
    sticks &= ~level.history.was_dropped & ~(np.abs(shown.origin[:, 2] - survey.landed.floor) <= shown.margin)
    found = np.zeros(len(level), bool)
    for model in level.models:
        copies = np.bincount(model)
        found |= ((copies >= MANY) & (np.bincount(model, sticks) == copies))[model]
    return found & (-survey.gap > survey.slack)


def _sunk_shares(survey: Survey) -> Array:
    """How much (n,) of each prop's height is under its floor, beyond the tolerance."""
    shown = survey.shown
    height = np.maximum(shown.extent[:, 2], PAVING_SHARE * shown.size + shown.margin)
    return np.maximum(-survey.gap - survey.slack, 0) / height


def _on_their_floors(survey: Survey) -> Array:
    """The surveyed props (n,) that are on the ground, and no deeper in it than a designer would put them."""
    shown = survey.shown
    deepest = np.select([is_paving(shown), survey.level.rocks], [1, ROCK_SHARE], STEP_SHARE)
    reach = survey.slack + NEAR_SHARE * shown.size
    near = survey.gap <= reach
    # One that would be embedded has further to go than to its first touch.
    rows = survey.rows[~survey.props.solid[survey.rows] & ~near[survey.rows]]
    resting = survey.props.with_options(rows, lambda options: replace(options, contact="REST"))
    landed = finish(place(survey.ground, resting, survey.start[rows]))
    near[rows] = landed.placed & (shown.origin[rows, 2] - landed.origin[:, 2] <= reach[rows])
    return flagged(survey.rows, len(shown)) & near & (_sunk_shares(survey) <= deepest)


def _is_finished(survey: Survey, asked: Array, on_their_floors: Array, cuts: list[tuple[Contact, Judgement]]) -> bool:
    """Whether the selection is a level that somebody has dressed, and no batch of fresh props."""
    level, count = survey.level, len(asked)
    clashes = [contact for contact, judgement in cuts if judgement.verdict is Verdict.CLASH and not judgement.doubt]
    sound = flagged(survey.rows, count) & ~flagged([contact.prop for contact in clashes], count)
    may_be_deep = (level.rocks | is_paving(survey.shown)) & on_their_floors
    about = sound & ((_sunk_shares(survey) <= SHALLOW_SHARE) | may_be_deep)
    exactly = sound & ~survey.hanging & (_sunk_shares(survey) == 0)

    as_dropped = level.traits.chosen & level.history.untouched
    counted = asked | as_dropped
    if (about | as_dropped)[counted].mean() >= SEATED_SHARE:
        return True
    return bool(np.count_nonzero(exactly | as_dropped) > max(EXACT_SHARE * np.count_nonzero(counted), 2))


def _sunk_on_purpose(survey: Survey, asked: Array) -> Array:
    """Which of the asked props (n,) are of kinds that stand in the ground, and show no daylight under them."""
    level = survey.level
    sinks = ~level.props.solid | (is_paving(survey.shown) & ~level.loose)
    rows = np.flatnonzero(asked & sinks & (-survey.gap > survey.slack) & ~level.history.last.exists)
    return flagged(rows[survey.daylight(rows)[0] <= survey.slack[rows]], len(level))


def _lying_on(survey: Survey, structures: Array) -> Array:
    """The props (n,) that are part of some structures (n,) by lying on them, as planks are and a mug is not."""
    loose = survey.level.loose
    parts = {lower: {prop for prop in loads if not loose[prop]} for lower, loads in survey.graph.loads().items()}
    return flagged(list(reachable(parts, np.flatnonzero(structures).tolist())), len(structures))
