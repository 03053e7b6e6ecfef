"""Finding what rests on the selected props, selected or not."""

from copy import copy

import numpy as np
from bpy.types import Object

from ...core.arrays import UP, Array, Boxes, arg_least, flagged, greatest, length
from ...core.collide.penetration import MAX_NEIGHBOURS
from ...core.level.supports import among_props, find_supports, lower_than, riders
from ...core.place.options import Options
from ...core.place.props import Props
from ...core.place.push import NEIGHBOUR_RATIO
from ...core.spatial.bodies import Bodies
from ...core.spatial.tree import meeting_boxes
from ...core.tolerances import APART, STEP_SHARE
from .. import storage
from ..family import ancestors
from ..scatters import scatters_among
from ..shapes import bodies_of
from ..units import TOLERANCE_METRES, metres
from .last_drop import LastDrop
from .selection import Selection
from .things import Outline


def with_riders(selection: Selection, always: bool = False) -> Selection:
    """The selection with what rides on it, and its `carriers` and `strays`.

    With `always`, as in a slide, selected props ride even without Carry, and none is a stray.
    """
    carrying = np.array([each.options.carry for each in selection.settings], bool) & (selection.instance < 0)
    if not (carrying.any() or (always and len(carrying) > 1)):
        return selection
    band, last = metres(TOLERANCE_METRES), LastDrop(selection.leaders, [], len(selection.leader))
    space, edited = _load_spaces(selection, last)
    others = _things_on_top(selection, (space[0][carrying], space[1][carrying]), band)
    trial = selection.including(others) if others else selection
    asked = dict(zip(selection.leaders, carrying.tolist()))
    low, high = trial.snapshot.boxes_around(trial.holder, len(trial.groups))
    edited = np.flatnonzero(edited & carrying & (not always))  # Objects have the same rows in the trial.
    former = np.append(edited, -1)[_highest_under(low, high, (space[0][edited], space[1][edited]), band)]
    rows = np.flatnonzero(low[:, 2] > low[:, 2].min())
    upper, lower = meeting_boxes(_feet(low[rows], high[rows], band), (low, high), MAX_NEIGHBOURS)
    raised = flagged(rows[upper[low[rows[upper], 2] > low[lower, 2]]], len(low)) | (former >= 0)
    if not (raised := raised & (trial.instance < 0)).any():
        return selection
    last = LastDrop(trial.leaders, [], len(trial.leader)) if others else last
    bodies = bodies_of(trial.snapshot, trial.holder, trial.matrices, last.up_axes(trial.matrices))
    raised &= bodies.size > 0
    carrier, touching = _carriers(selection, trial, bodies, np.flatnonzero(raised), band)
    loose = raised & ~touching & (former >= 0) & last.untouched(trial.matrices)
    carrier, stray = _with_strays(trial, bodies, carrier, np.flatnonzero(loose), former)
    carrier[np.array([each.options.toward == "UP" for each in trial.settings])[carrier]] = -1

    selected = np.array([obj in asked for obj in trial.leaders])
    riding = riders(carrier, np.array([asked.get(obj, False) for obj in trial.leaders]))
    riding |= always & selected & np.append(selected, False)[carrier]
    load = [trial.leaders[row] for row in np.flatnonzero(riding & ~selected)]
    strays = {trial.leaders[row] for row in np.flatnonzero(stray)}
    found = selection.including(load, strays) if load else copy(selection)
    found.carriers = {trial.leaders[row]: trial.leaders[carrier[row]] for row in np.flatnonzero(riding)}
    found.strays = strays
    return found


def _load_spaces(selection: Selection, last: LastDrop) -> tuple[Boxes, Array]:
    """The boxes in which the props' loads may be, and which props (n,) were edited by hand and will fall back."""
    low, high = selection.snapshot.boxes_around(selection.holder, len(selection.groups))
    falls = [each.options.toward == "DOWN" and each.options.contact != "PILE" for each in selection.settings]
    lift, travel = last.edits(selection.matrices, length(high - low)) * falls
    headroom = np.minimum(travel, (high - low)[:, 2])
    return (low - lift[:, None] * UP, high + headroom[:, None] * UP), travel > 0


def _highest_under(low: Array, high: Array, spaces: Boxes, band: float) -> Array:
    """For boxes (n, 3), the highest of the spaces that each starts in, more than a step up; or -1."""
    box, space = meeting_boxes(_feet(low, high, band), spaces, MAX_NEIGHBOURS)
    bottom, step = spaces[0][space, 2], STEP_SHARE * (high - low)[box, 2]
    over = low[box, 2] > bottom + step
    return np.append(space[over], -1)[arg_least(box[over], -bottom[over], len(low))]


def _carriers(selection: Selection, trial: Selection, bodies: Bodies, rows: Array, band: float) -> tuple[Array, Array]:
    """What each of the trial's props (n,) rides on, and which (n,) touch their support exactly or are held still.

    Only the rows ride on any.
    """
    props, count = Props.fresh(bodies, [Options()]), len(bodies)
    chosen, standing_by = set(selection.leaders), set(selection.unselected)
    selected, bystander = (np.array([obj in some for obj in trial.leaders]) for some in (chosen, standing_by))
    low = trial.snapshot.boxes_around(trial.holder, count)[0][:, 2]
    bottom = low - bodies.margin  # Those that stand level are side by side.
    world = among_props(trial.solids(), props, bodies, lambda own, other: low[other] < bottom[own])
    held = find_supports(world, props, bodies[rows], np.minimum(band, STEP_SHARE * bodies.size[rows]))
    # Of what is on both a duplicate and its original, the selected goes and the rest stays.
    on_bystander = np.append(bystander, False)[held.lower]
    staying = bystander | (flagged(held.upper[on_bystander], count) & ~selected)
    carrier = np.where(staying, -1, held.where(~on_bystander).carriers(count))
    # A floor that a prop pokes through, or a ceiling that it touches, is no load of its.
    depth = greatest(held.upper, held.depth, count)
    sunk = depth > np.maximum(band, STEP_SHARE * bodies.extent[:, 2])
    known = selected | np.array([storage.is_known_prop(obj) for obj in trial.leaders])
    carrier[~known & (sunk | (bodies.size > NEIGHBOUR_RATIO * bodies.size[carrier]))] = -1
    return carrier, staying | flagged(held.upper[held.lower < 0], count) | (np.abs(depth) <= APART**2 * bodies.margin)


def _with_strays(trial: Selection, bodies: Bodies, carrier: Array, loose: Array, former: Array) -> tuple[Array, Array]:
    """Carriers and strays (n,). A loose prop that nothing else holds is a stray of its `former` (n,) carrier."""
    rows = np.array([row for row in loose if _rested(trial.leaders[row])], int)
    stray, carrier = flagged(rows, len(bodies)), carrier.copy()
    if len(rows):
        props, exact = Props.fresh(bodies, [Options()]), APART**2 * bodies.margin
        others = among_props(trial.solids(), props, bodies, lambda own, other: other != former[own])
        held = find_supports(others, props, bodies[rows], exact[rows]).within(exact)
        stray[held.upper] = False
        under = held.where(lower_than(bodies)(held.upper, held.lower))
        carrier[rows] = np.where(stray, former, under.carriers(len(bodies)))[rows]
    return carrier, stray


def _rested(obj: Object) -> bool:
    """Whether its last drop left it by itself on what was under it, in exact contact."""
    own = getattr(storage.read(obj, storage.PLACED, []), "options", None)
    return bool(
        own and own.mode.solid and own.toward == "DOWN" and not (own.offset or own.together or own.mode.simulated)
    )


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
