"""Props that were seated by hand and never dropped. They follow the ground just as they were built."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..level.graph import Graph
from ..level.last_drop import LastDrop, new_records
from ..level.level import Level
from ..level.plan import Plan, Role
from ..level.survey import Survey
from ..place.props import Placements
from ..spatial.world import World
from ..steps import finish
from ..tolerances import APART
from .tweaks import following_the_ground, ways_down

HOVER_SHARE = 0.03  # Of its size: a prop that was set down by eye may be this far over the ground that it follows.


def records_on(level: Level, ground: World, tags: Array, rows: Array) -> LastDrop:
    """The records (k,) that some props would have, but for their poses, had they been dropped on an earlier ground.

    `tags` (parts,) are the numbers for its names. A prop that does not stand in that ground counts as on a prop.
    """
    shown, ground = level.props.shown, ground.turned(level.props.frames)
    history = replace(level.history, bare_ground=ground, tags=tags)
    records = new_records(history, Placements.unplaced(shown), rows, np.zeros(len(level), bool))

    survey = Survey(replace(level, ground=ground, solids=ground, history=history), rows)
    finish(survey.measure_gaps())
    low, high = shown.boxes
    is_buried = -survey.gap >= (high - low)[:, 2] + level.slack
    is_aloft = survey.gap > level.slack + HOVER_SHARE * shown.size
    records.on_prop[:] = (is_aloft | is_buried)[rows]
    return records


def following_as_built(graph: Graph, plan: Plan, adopted: Array) -> Plan:
    """The plan in which the `adopted` props (n,) keep their poses, as those do that were tweaked after a drop.

    One that is off the ground goes with its structure, or with the prop that holds it. If none does, it stays.
    """
    history, shown = graph.level.history, graph.level.props.shown
    adopted = adopted & plan.free
    aloft = adopted & ~graph.whole(history.last.on_prop == 0)
    carrier_of = ways_down(graph, aloft)
    riders = np.array(list(carrier_of), int)

    plan = following_the_ground(graph, plan.giving(Role.FIXED, aloft), history.edited | adopted)
    # The pose was never worked out from the ground, so seating it anew where that is as high as before would spoil it.
    on_changed_ground = graph.whole(np.abs(history.rise) > APART * shown.margin)
    plan = plan.giving(Role.FIXED, adopted & plan.free & ~on_changed_ground)
    return plan.riding(shown[riders]).carried(carrier_of)
