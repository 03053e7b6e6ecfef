"""Finding what rests on the selected props, selected or not."""

from copy import copy

import numpy as np
from bpy.types import Object

from ...blender import storage
from ...blender.family import ancestors
from ...blender.scatters import scatters_among
from ...blender.shapes import bodies_of
from ...core.arrays import UP, Array, Boxes, arg_least, flagged, greatest
from ...core.collide.penetration import MAX_NEIGHBOURS
from ...core.level.supports import among_props, find_supports, riders
from ...core.place.options import Options
from ...core.place.props import Props
from ...core.place.push import NEIGHBOUR_RATIO
from ...core.spatial.bodies import Bodies
from ...core.spatial.tree import meeting_boxes
from ...core.tolerances import APART, STEP_SHARE
from .last_drop import LastDrop, is_where_placed
from .level import Outline
from .report import metres
from .selection import Selection

TOLERANCE_METRES = 0.01  # Things that were set down by hand are this near to touching.


def with_riders(selection: Selection, always: bool = False) -> Selection:
    """The selection with its `carriers`, `passengers` and `strays`.

    With `always`, as in a slide, selected props ride even without Carry, and none is a stray.
    """
    carrying = np.array([each.options.carry for each in selection.settings], bool) & (selection.instance < 0)
    if not (carrying.any() or (always and len(carrying) > 1)):
        return selection
    band, (low, high) = metres(TOLERANCE_METRES), selection.snapshot.boxes_around(selection.holder, len(carrying))
    lift = LastDrop(selection.leaders, [], len(selection.leader)).lifts(selection.matrices)
    # Where its load may be, if it has been lifted or scaled by hand.
    around = (low - lift[:, None] * UP)[carrying], (high + (high - low) * UP)[carrying]
    others = _things_on_top(selection, around, band)
    trial = selection.with_passengers(others) if others else selection
    asked = dict(zip(selection.leaders, carrying.tolist()))
    moving = np.array([asked.get(obj, False) for obj in trial.leaders])
    low, high = trial.snapshot.boxes_around(trial.holder, len(moving))
    feet, near = _feet(low, high, band), np.full(len(moving), -1)
    if not always:
        upper, lower = meeting_boxes(feet, around, MAX_NEIGHBOURS)
        bottom, lower = around[0][lower, 2], np.flatnonzero(moving)[lower]
        over = (upper != lower) & (low[upper, 2] > bottom + STEP_SHARE * (high - low)[lower, 2])
        near = np.append(lower[over], -1)[arg_least(upper[over], -bottom[over], len(moving))]
    rows = np.flatnonzero(low[:, 2] > low[:, 2].min())
    upper, lower = meeting_boxes((feet[0][rows], feet[1][rows]), (low, high), MAX_NEIGHBOURS)
    asking = (flagged(rows[upper[low[rows[upper], 2] > low[lower, 2]]], len(near)) | (near >= 0)) & (trial.instance < 0)
    if not asking.any():
        return selection
    axes = LastDrop(trial.leaders, []).up_axes(trial.matrices)
    bodies = bodies_of(trial.snapshot, trial.holder, trial.matrices, axes)
    near[~asking | (bodies.size == 0)] = -1
    carrier, stray = _carriers(selection, trial, bodies, np.flatnonzero(asking & (bodies.size > 0)), near, band)
    selected = np.array([obj in asked for obj in trial.leaders])
    riding = riders(carrier, moving) | (always & selected & np.append(selected, False)[carrier])
    passengers = [trial.leaders[row] for row in np.flatnonzero(riding & ~selected)]
    strays = {trial.leaders[row] for row in np.flatnonzero(stray)}
    found = selection.with_passengers(passengers, strays) if passengers else copy(selection)
    found.carriers = {trial.leaders[row]: trial.leaders[carrier[row]] for row in np.flatnonzero(riding)}
    found.strays = strays
    return found


def _carriers(
    selection: Selection, trial: Selection, bodies: Bodies, rows: Array, near: Array, band: float
) -> tuple[Array, Array]:
    """What each of the trial's props (n,) rides on, and which (n,) are strays. Only the rows ride on any.

    A stray is where it was dropped, but has lost its exact support. It belongs on the carrying prop `near` (n,) it.
    """
    props, count, chosen = Props.fresh(bodies, [Options()]), len(bodies), set(selection.leaders)
    selected = np.array([obj in chosen for obj in trial.leaders])
    standing = np.array(list(map(set(selection.passengers).__contains__, trial.leaders)))
    low, solids = trial.snapshot.boxes_around(trial.holder, count)[0][:, 2], trial.solids()
    bottom = low - bodies.margin  # Those that stand level are side by side.
    world = among_props(solids, props, bodies, lambda own, other: low[other] < bottom[own])
    held = find_supports(world, props, bodies[rows], np.minimum(band, STEP_SHARE * bodies.size[rows]))
    # Of what is on both a duplicate and its original, the selected goes and the rest stays.
    on_standing = np.append(standing, False)[held.lower]
    carrier = held.where(~on_standing).carriers(count)
    carrier[standing | (flagged(held.upper[on_standing], count) & ~selected)] = -1
    # A floor that a prop pokes through, or a ceiling that it touches, is no load of its.
    depth, exact = greatest(held.upper, held.depth, count), APART**2 * bodies.margin
    sunk = depth > np.maximum(band, STEP_SHARE * bodies.extent[:, 2])
    known = selected | np.array([storage.is_known_prop(obj) for obj in trial.leaders])
    carrier[~known & (sunk | (bodies.size > NEIGHBOUR_RATIO * bodies.size[carrier]))] = -1

    loose = (near >= 0) & (np.abs(depth) > exact) & ~flagged(held.upper[held.lower < 0], count) & ~standing
    rows = np.array([row for row in np.flatnonzero(loose) if _was_resting(trial.leaders[row])], int)
    stray = flagged(rows, count)
    if len(rows):
        held = find_supports(among_props(solids, props, bodies), props, bodies[rows], exact[rows]).within(exact)
        stray[held.upper] = False
        carrier[rows] = np.where(stray, near, held.where(low[held.lower] < low[held.upper]).carriers(count))[rows]
    carrier[np.array([each.options.toward == "UP" for each in trial.settings])[carrier]] = -1
    return carrier, stray & (carrier >= 0)


def _was_resting(obj: Object) -> bool:
    """Whether it is where a drop left it, by itself and in exact contact with what was under it."""
    own = getattr(storage.read(obj, storage.PLACED, []), "options", None)
    plain = own and own.mode.solid and not (own.offset or own.together or own.mode.simulated) and own.toward == "DOWN"
    return bool(plain and is_where_placed(obj))


def _feet(low: Array, high: Array, band: float) -> Boxes:
    """Around the undersides of boxes (n, 3)."""
    return low - band, high * (1, 1, 0) + low * UP + band


def _things_on_top(selection: Selection, under: Boxes, band: float) -> list[Object]:
    """The unselected things whose boxes start in or on some boxes, or on one of those things in turn."""
    snapshot, parts = selection.snapshot, selection.solid
    low, high = (side[parts] for side in snapshot.boxes)
    feet, found = _feet(low, high, band), np.zeros(len(parts), bool)
    while len(under[0]):
        lower, upper = meeting_boxes(under, feet)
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
