"""Props that were seated by hand and never dropped. They follow the ground just as they were built."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, flagged
from ..level.last_drop import LastDrop, new_records
from ..level.level import Level, Plan, Role
from ..level.meant import SLIGHT_SHARE
from ..level.survey import Survey
from ..place.props import Placements
from ..spatial.world import World
from ..steps import finish
from ..tolerances import APART
from .tweaks import following_the_ground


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
    is_buried = -survey.gap >= (high - low)[:, 2] + survey.slack
    is_aloft = survey.gap > survey.slack + SLIGHT_SHARE * shown.size  # Artists leave hairlines under what stands.
    records.on_prop[:] = (is_aloft | is_buried)[rows]
    return records


def following_as_built(level: Level, plan: Plan, adopted: Array) -> Plan:
    """The plan in which the `adopted` props (n,) keep their poses, as those do that were tweaked after a drop.

    One that is off the ground goes with the prop that holds it. If none does, it stays.
    """
    history, shown = level.history, level.props.shown
    adopted = adopted & plan.free
    off_the_ground = adopted & (history.last.on_prop > 0)
    carrier_of = _carriers(level, adopted, off_the_ground)
    riders = np.array(list(carrier_of), int)

    plan = plan.giving(Role.FIXED, off_the_ground & ~flagged(riders, len(level)))
    plan = following_the_ground(level, plan, history.edited | adopted)
    # The pose was never worked out from the ground, so seating it anew where that is as high as before would spoil it.
    plan = plan.giving(Role.FIXED, adopted & plan.free & ~(np.abs(history.rise) > APART * shown.margin))
    return plan.riding(shown[riders]).carried(carrier_of)


def _carriers(level: Level, adopted: Array, off_the_ground: Array) -> dict[int, int]:
    """For each prop that is `off_the_ground` (n,), the next on its way down to one that stands, if there is a way."""
    if not off_the_ground.any():
        return {}
    shown, rows = level.props.shown, np.flatnonzero(off_the_ground | ~adopted)
    survey = Survey(level, rows)
    supports = level.contacts(shown, rows, survey.slack, survey.can_hold).supports
    is_higher = shown.boxes[0][supports.upper, 2] > shown.boxes[0][supports.lower, 2]
    underfoot = supports.underfoot & (supports.lower >= 0) & is_higher
    stands_on = set(zip(supports.upper[underfoot].tolist(), supports.lower[underfoot].tolist()))
    prop, other = survey.touches(np.flatnonzero(off_the_ground), survey.slack)
    hangs_on = {pair for pair in zip(prop.tolist(), other.tolist()) if pair[::-1] not in stands_on}

    waiting = set(np.flatnonzero(off_the_ground).tolist()) | {upper for upper, _ in stands_on}
    carrier_of: dict[int, int] = {}
    while held := _held(stands_on, waiting) or _held(hangs_on, waiting):
        carrier_of |= held
        waiting -= held.keys()
    return {prop: carrier for prop, carrier in carrier_of.items() if adopted[prop]}


def _held(links: set[tuple[int, int]], waiting: set[int]) -> dict[int, int]:
    """The holder of each waiting prop that is linked to one which is not waiting itself."""
    return dict(sorted((prop, holder) for prop, holder in links if prop in waiting and holder not in waiting))
