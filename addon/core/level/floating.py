"""Props that nothing holds. That is an error unless there is evidence that they are meant to be in the air."""

import numpy as np

from ..arrays import Array, flagged
from ..place.pipeline import place
from ..query.distance import distance
from ..steps import finish
from ..tolerances import STEP_SHARE
from .alike import MANY
from .contacts import GROUND
from .faults import Fault, Problem, first_doubts
from .meant import SLIGHT_SHARE
from .survey import Survey

FLIES = "things of its kind fly"
HAIRLINE_SHARE = 0.01  # Of a prop's size: nobody sees a narrower gap under it.
HIGH_SHARE = 0.5  # Of its size: a prop that is nearer to its floor was meant to stand on it, whatever is beside it.
SEATED_SHARE = 0.5  # A level is otherwise seated if this share of its other props is.


def floating(survey: Survey) -> list[Fault]:
    level, shown = survey.level, survey.shown
    in_the_air = survey.in_the_air
    rows = np.flatnonzero(in_the_air & ~_on_another(survey))

    # The gap is to whatever is under it, which may be another prop.
    landed = finish(place(survey.among_lower(), survey.props, survey.start[rows]))
    fall = shown.origin[rows, 2] - landed.origin[:, 2]
    gaps = np.where(landed.placed & (fall > 0), fall, survey.gap[rows])

    is_high = gaps > HIGH_SHARE * shown.size[rows]
    evidence = {
        FLIES: level.is_kind("FLYING")[rows],
        "it is animated": level.traits.animated[rows],
        "that is a hairline for its size": gaps < HAIRLINE_SHARE * shown.size[rows],
        "something all but holds it": _all_but_held(survey, rows, in_the_air) & is_high,
        "all its copies fly": flying_copies(survey)[rows],
    }
    doubts = first_doubts(evidence)
    return [
        Fault(prop, Problem.FLOATING, gap, point, doubt=doubt)
        if gap < np.inf
        else Fault(prop, Problem.NO_GROUND, 0.0, point, doubt=doubt)
        for prop, gap, point, doubt in zip(rows.tolist(), gaps.tolist(), shown[rows].bases, doubts)
    ]


def _on_another(survey: Survey) -> Array:
    """Of a stack in the air, only the lowest is named. Nested props seem to hold each other, so height decides."""
    height = survey.props.in_world(survey.shown).bases[:, 2]
    upper, lower = survey.graph.supports[:2]
    return flagged(upper[(lower == GROUND) | (height[lower] < height[upper])], len(height))


def _all_but_held(survey: Survey, rows: Array, in_the_air: Array) -> Array:
    """Which of the rows (k,) nearly touch a wall, a ceiling or a grounded prop, other than with their undersides."""
    level, bodies = survey.level, survey.shown[rows]
    reach = SLIGHT_SHARE * bodies.size
    world = level.with_props(level.solids, survey.seen, lambda _, other: ~in_the_air[other] & ~level.plants[other])
    nearest = distance(world, bodies, reach)
    downward = nearest.own[:, 2] - nearest.other[:, 2] > nearest.distance / 2
    return np.isfinite(nearest.distance) & ~downward & ~level.loose[rows]


def flying_copies(survey: Survey) -> Array:
    """The props (n,) of no known kind whose many copies all fly, as coins do, in a level that is otherwise seated."""
    level, shown, in_the_air = survey.level, survey.shown, survey.in_the_air
    found = np.zeros(len(level), bool)
    flies = in_the_air & (survey.gap > STEP_SHARE * shown.size)  # Pebbles that all hover by a hair do not.
    for model in level.models:
        many_fly = np.bincount(model, flies) >= MANY
        found |= (many_fly & (np.bincount(model, ~survey.hanging) == 0))[model]
    found &= ~level.traits.named & ~level.traits.known & ~level.sealed
    others = ~found & ~level.is_kind("FLYING") & (shown.size > 0)
    return found & (others.any() and (~in_the_air[others]).mean() >= SEATED_SHARE)
