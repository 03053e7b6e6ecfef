"""The props that an action places in a later pass, once the others are written."""

import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array, flagged
from ...core.drop.plans import graph_of_chosen
from ...core.level.chance import spots_of
from ...core.level.graph import NO_HOST
from ...core.level.level import Level
from ...core.level.loads import with_loads
from ...core.level.plan import NO_CARRIER, Plan
from ...core.spatial.tree import meeting_boxes
from .reading import Reading
from .scope import Scope


def waiting_objects(reading: Reading) -> list[Object]:
    """The roots and the scatters of the props that go second."""
    scope, rows = reading.scope, _going_second(reading).tolist()
    return list(dict.fromkeys(obj for row in rows for obj in scope.groups[row] or [scope.leaders[row]]))


def _going_second(reading: Reading) -> Array:
    """The props (k,) that wait until the others are written, since only then is there a surface for them.

    An echo is a prop that instances another, and so changes shape with that. A prop that is mounted may go onto
    another's wall. Its load goes with it, and what is falling onto it waits once more.
    """
    scope, level = reading.scope, reading.level
    chosen = scope.chosen
    echoing = chosen & _echoing(scope)
    mounted = chosen & level.traits.any_ground & level.props.mounts
    if mounted.any():  # One that is joined to another of the props goes with that.
        graph = graph_of_chosen(level)
        mounted &= ~graph.in_structures & (graph.host == NO_HOST)
    loads = falling = np.zeros(len(chosen), bool)
    if mounted.any() and not mounted[chosen].all():
        shelves = mounted & level.history.last.exists
        plan = with_loads(level, Plan.freeing(level, chosen), shelves, reading.immovable)
        loads = chosen & (plan.carriers != NO_CARRIER)
        falling = chosen & ~mounted & ~loads & _over(level, mounted)
    # Hosts go first, then what is mounted with its loads, then what falls onto that, and echoes last. Each pass takes
    # the first of those that has any props, and leaves the rest to the next.
    for later in (mounted | loads | falling | echoing, falling | echoing, echoing):
        if not later[chosen].all():
            return np.flatnonzero(later)
    return NO_INDICES


def _echoing(scope: Scope) -> Array:
    """The props (n,) that instance other props. A scatter counts whole."""
    echoes = scope.echoes.copy()
    for scatter in scope.scatters:
        echoes[scatter.parts] = echoes[scatter.parts].any()
    return flagged(scope.prop_of_part[echoes & (scope.prop_of_part >= 0)], len(scope.groups))


def _over(level: Level, lower: Array) -> Array:
    """The props (n,) whose bases are over any of some others (n,). What was added on their spot is not."""
    shown = level.props.in_world(level.props.shown)
    low, high = shown[np.flatnonzero(lower)].boxes
    found, _ = meeting_boxes((shown.bases, shown.bases), (low, high + np.array([0, 0, np.inf])), 1)
    spots = spots_of(shown)
    return flagged(found, len(level)) & ~np.isin(spots, spots[lower])
