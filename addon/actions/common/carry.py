"""Finding what rests on the selected props, selected or not."""

from copy import copy

import numpy as np
from bpy.types import Object

from ...blender import storage
from ...blender.family import ancestors
from ...blender.scatters import scatters_among
from ...blender.shapes import bodies_of
from ...core.arrays import UP, Array, flagged, greatest
from ...core.collide.penetration import MAX_NEIGHBOURS
from ...core.level.supports import among_props, find_supports, riders
from ...core.place.options import Options
from ...core.place.props import Props
from ...core.place.push import NEIGHBOUR_RATIO
from ...core.spatial.tree import meeting_boxes
from ...core.tolerances import APART, STEP_SHARE
from .last_drop import LastDrop, is_where_placed
from .level import Outline
from .report import metres
from .selection import Selection

TOLERANCE_METRES = 0.01  # Things that were set down by hand are this near to touching.


def with_riders(selection: Selection, always: bool = False) -> Selection:
    """The selection with its `carriers` and `passengers`. With `always`, selected props ride even without Carry."""
    carrying = np.array([each.options.carry for each in selection.settings], bool) & (selection.instance < 0)
    if not (carrying.any() or (always and len(carrying) > 1)):
        return selection
    band = metres(TOLERANCE_METRES)
    last = LastDrop(selection.leaders, [], len(selection.leader))
    others = _things_on_top(selection, carrying, last.lifts(selection.matrices), band)
    trial = selection.with_passengers(others) if others else selection
    last = LastDrop(trial.leaders, [], len(trial.leader)) if others else last
    low, high = trial.snapshot.boxes_around(trial.holder, len(trial.groups))
    lift = last.lifts(trial.matrices)
    under = low - np.maximum(lift, 0)[:, None] * UP, high
    rows = np.flatnonzero((low[:, 2] > under[0][:, 2].min()) & (trial.instance < 0))
    upper, lower = meeting_boxes(
        (low[rows] - band, high[rows] * (1, 1, 0) + low[rows] * UP + band), under, MAX_NEIGHBOURS
    )
    above = (rows[upper] != lower) & (low[rows[upper], 2] > under[0][lower, 2])
    rows, over_lifted = np.unique(rows[upper[above]]), rows[upper[above & (lift[lower] != 0)]]
    if not len(rows):
        return selection
    bodies = bodies_of(trial.snapshot, trial.holder, trial.matrices, last.up_axes(trial.matrices))
    props = Props.fresh(bodies, [Options()])
    rows, bottom = rows[bodies.size[rows] > 0], low[:, 2] - bodies.margin  # Those that stand level are side by side.
    world = among_props(trial.solids(), props, bodies, lambda own, other: low[other, 2] < bottom[own])
    held = find_supports(world, props, bodies[rows], np.minimum(band, STEP_SHARE * bodies.size[rows]))
    carrier, asked = held.carriers(len(bodies)), dict(zip(selection.leaders, carrying.tolist()))
    selected = np.array([obj in asked for obj in trial.leaders])
    # A floor that a prop pokes through, or a ceiling that it touches, is no load of its.
    depth = greatest(held.upper, held.depth, len(bodies))
    sunk = depth > np.maximum(band, STEP_SHARE * bodies.extent[:, 2])
    known = selected | np.array([storage.is_known_prop(obj) for obj in trial.leaders])
    carrier[~known & (sunk | (bodies.size > NEIGHBOUR_RATIO * bodies.size[carrier]))] = -1
    carrier[np.array([each.options.toward == "UP" for each in trial.settings])[carrier]] = -1
    # What a prop left behind when it was lifted by hand is neither its load nor in its way back.
    loose = ~selected & (np.abs(depth) > APART**2 * bodies.margin) & ~flagged(held.upper[held.lower < 0], len(bodies))
    left = flagged([row for row in set(over_lifted[loose[over_lifted]]) if _was_resting(trial.leaders[row])], len(low))
    left |= riders(carrier, left) & ~selected
    carrier[left] = -1
    riding = riders(carrier, np.array([asked.get(obj, False) for obj in trial.leaders]))
    riding |= always & selected & np.append(selected, False)[carrier]
    passengers = [trial.leaders[row] for row in np.flatnonzero(riding & ~selected)]
    unseen = [trial.leaders[row] for row in np.flatnonzero(left)]
    found = selection.with_passengers(passengers, unseen) if passengers or unseen else copy(selection)
    found.carriers = {trial.leaders[row]: trial.leaders[carrier[row]] for row in np.flatnonzero(riding)}
    return found


def _was_resting(obj: Object) -> bool:
    """Whether it is where a drop left it in exact contact with what was under it."""
    record = storage.read(obj, storage.PLACED, [])
    own = record and record.options
    return bool(own and own.mode.solid and (own.toward, own.offset) == ("DOWN", 0) and is_where_placed(obj))


def _things_on_top(selection: Selection, carrying: Array, lift: Array, band: float) -> list[Object]:
    """The unselected things whose boxes start in or on a carrying prop's box, or on one of those in turn.

    A prop's box reaches down to where it was before a `lift` (n,).
    """
    snapshot, parts = selection.snapshot, selection.solid
    low, high = (side[parts] for side in snapshot.boxes)
    feet = low - band, high * (1, 1, 0) + low * UP + band
    under = tuple(side[carrying] for side in snapshot.boxes_around(selection.holder, len(carrying)))
    under[0][:, 2] -= np.maximum(lift[carrying], 0)
    found = np.zeros(len(parts), bool)
    while len(under[0]):
        lower, upper = meeting_boxes(under, feet)  # type: ignore[arg-type]
        fresh = flagged(upper[low[upper, 2] > under[0][lower, 2]], len(parts)) & ~found
        found |= fresh
        under = low[fresh], high[fresh]
    owners = list(dict.fromkeys(snapshot.owners[part] for part in parts[found]))
    above = {ancestor for obj in selection.objects for ancestor in ancestors(obj)} if owners else set()
    if any(obj.parent is not None for obj in owners):
        above |= set(Outline(selection.family, snapshot).folder_objects())
    tops = [[obj, *(each for each in ancestors(obj) if each not in above)][-1] for obj in owners if obj not in above]
    scatters = {each.owner for each in scatters_among(snapshot, snapshot.node_instances.keys() & tops)}
    return [obj for obj in dict.fromkeys(tops) if obj not in scatters]
