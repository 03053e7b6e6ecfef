"""Placing a whole selection: leave what is at rest, land the others lowest first, then push them clear."""

from dataclasses import replace

import numpy as np

from ..arrays import NO_INDICES, Array, Boxes, Pairs, flagged, greatest, length
from ..collide.penetration import MAX_NEIGHBOURS, neighbours
from ..place.floors import Columns, sunk_reach
from ..place.options import Options
from ..place.pipeline import place
from ..place.props import Outcome, Placements, Props
from ..query.distance import distance
from ..spatial.bodies import Bodies
from ..spatial.tree import meeting_boxes
from ..spatial.world import World, parts_of
from ..steps import Steps, finish, stretch
from ..tolerances import APART, STEP_SHARE
from .clearing import Clearing
from .order import StackOrder
from .pile import Simulation, pile
from .supports import among_props, find_supports, riders

MAX_LANDINGS = 8  # Of one prop, as those under it move.
# A prop's new tilt can take it back into an obstacle, so each round asks for more: `further` and `apart` of its move.
SPARE_SHARES = (0, 0), (0.002, 0), (0.008, 0), (0.03, 0), (0, 0.05), (0, 0.25)


def arrange(
    world: World, props: Props, solids: World | None = None, simulate: Simulation | None = None
) -> Steps[Placements]:
    """`world` is what props land on and `solids` what they are pushed out of, both turned to the props' frames."""
    stuck = np.zeros(len(props), bool)
    while True:
        placements = Placements.unplaced(props.shown)
        resting, holds = _at_rest(world, props)
        placements.outcome[resting], placements.propped[resting] = Outcome.PLACED, True
        placements.shift[resting] = props.shift[resting]
        pending, piling = ~props.fixed & ~resting, props.each("mode.simulated") & ~props.passenger
        yield from stretch(_land(world, props, placements, pending & ~piling, holds), 0, 0.8 - 0.7 * piling.any())
        if simulate is not None and (pending & piling).any():
            yield from stretch(
                pile(world, props, placements, np.flatnonzero(piling & ~props.fixed), simulate), 0.1, 0.8
            )
            carry_passengers(props, placements)
        # A sunk prop that has forgotten its surface would be pushed out of that very one.
        staying = resting & props.each("is_ambiguous") & ~props.each("mode.solid")
        blocked = yield from stretch(_push_clear(world, solids or world, props, placements, ~staying), 0.8, 1)
        if not blocked.any():
            break
        stuck |= blocked
        props = replace(props, fixed=props.fixed | blocked)  # Those that landed on it must start over.
    placements.outcome[stuck] = Outcome.NO_ROOM
    placements.propped |= props.each("mode.tumbles") | props.unsteady
    rows = np.flatnonzero(placements.placed & placements.propped)
    if len(rows):  # The floor that is remembered is the ground's, under where the pivot ended.
        ended = placements.of(props.shown)[rows]
        points = ended.to_world(props.pivots(ended))
        columns = Columns(world, points, ended.noise, ended.ids)
        floors = columns.floors(columns.standing(points[:, 2] - placements.shift[rows] + sunk_reach(ended)))
        placements.floor[rows], placements.part[rows] = floors.height, parts_of(floors.triangle)
    return placements


def _at_rest(world: World, props: Props) -> tuple[Array, Pairs]:
    """Which props (n,) are as the last drop left them and still held, and the (upper, lower) props that hold them.

    A tumbled pile no longer shows how it started, so it must not be worked out anew.
    """
    shown = props.shown
    waiting = props.undisturbed & (props.propped | props.each("mode.tumbles")) & ~props.fixed
    if not waiting.any():
        return waiting, (NO_INDICES, NO_INDICES)
    piled, own = props.each("mode.simulated"), shown[np.flatnonzero(waiting)]
    band = APART**2 * np.where(piled, shown.margin[piled].max(initial=0), shown.margin)  # A pile closes to one margin.
    held = find_supports(among_props(world, props, shown), props, own, band[own.ids])
    sunk = held.upper[held.level & (held.lower < 0) & (held.depth > band[held.upper])]
    # In a corner, the surface that is nearest now may not be the one that a prop went to, so any touch will do.
    touching = np.zeros(len(props), bool)
    for with_props in (False, True):
        firm = held.footed(~waiting | touching)
        own = own[np.flatnonzero((props.each("aims") & ~firm)[own.ids])]
        if len(own):
            seen = among_props(world, props, shown[np.flatnonzero(firm & waiting)]) if with_props else world
            touching[own.ids] = np.isfinite(distance(seen, own, band[own.ids]).distance)
    resting = waiting & held.footed(~waiting | touching) & ~(flagged(sunk, len(props)) & props.each("mode.solid"))
    on_props = (held.lower >= 0) & resting[held.upper]
    return resting, (held.upper[on_props], held.lower[on_props])


def _land(world: World, props: Props, placements: Placements, pending: Array, holds: Pairs) -> Steps[None]:
    """Place the pending props (n,), and any others whose supports then move."""
    shown, order, pending = props.shown, StackOrder(props), pending.copy()
    landings, total = np.zeros(len(props), int), max(int(pending.sum()), 1)
    alone = pending & props.undisturbed & ~props.propped & ~props.passenger  # Placed with no other in sight.
    while pending.any():
        ready = pending & (alone | ~flagged(order.upper[pending[order.lower]], len(props)))
        rows, before = np.flatnonzero(ready if ready.any() else pending), placements.of(shown)
        under = NO_INDICES if order.is_flat else np.flatnonzero(~pending)
        seen = among_props(world, props, before[under], order.lands_on(before, ~alone)) if len(under) else world
        start, riding = _starts(props, order, before, rows), props.passenger[rows]
        done = 1 - np.count_nonzero(pending) / total
        steps = place(seen, props, start[np.flatnonzero(~riding)])
        placements.put(rows[~riding], (yield from stretch(steps, done, done + len(rows) / total)))
        placements.leave(rows[~riding][~placements.placed[rows[~riding]]], shown)
        placements.pose(rows[riding], start[np.flatnonzero(riding)])
        placements.outcome[rows[riding]] = Outcome.PLACED
        pending[rows], landings[rows] = False, landings[rows] + 1

        after = placements.of(shown)
        moved = flagged(rows[before[rows].travel_to(after[rows]) > APART * shown.margin[rows]], len(props))
        woken = flagged(holds[0][moved[holds[1]]], len(props)) | np.append(moved, False)[props.carrier]
        if not order.is_flat:
            woken |= (moved & alone) | _disturbed(order, before, after, rows, moved, np.flatnonzero(~pending))
        alone[rows] = False
        pending |= woken & ~props.fixed & (landings < MAX_LANDINGS) & (props.passenger | ~props.each("mode.simulated"))
    if not order.is_flat:
        _mark_propped(world, props, order, placements, np.flatnonzero((landings > 0) & placements.placed))


def _mark_propped(world: World, props: Props, order: StackOrder, placements: Placements, rows: Array) -> None:
    """Find which of the rows have their poses from other props."""
    on_props = (placements.part[rows] >= len(world.parts)) | props.passenger[rows] | props.each("mode.tumbles")[rows]
    placements.propped[rows[on_props]] = True
    ended, rows = placements.of(props.shown), rows[~on_props]
    low, high = (
        np.vstack([side, np.full(len(rows), z)]).T for side, z in zip(props.regions(ended[rows]), (-np.inf, np.inf))
    )
    upper, lower = meeting_boxes((low, high), ended.boxes, MAX_NEIGHBOURS)
    own = ended[np.unique(rows[upper[order.above(rows[upper], lower)]])]
    alone = finish(place(world, props, own.raised(-placements.shift[own.ids])))
    placements.propped[own.ids] |= ~alone.placed | (own.travel_to(alone.of(own)) > APART * own.margin)


def _starts(props: Props, order: StackOrder, ended: Bodies, rows: Array) -> Bodies:
    """The poses that some props fall from. Each goes along with those under it, so that a cup keeps its shelf."""
    shown, start = props.shown, props.bodies[rows]
    pairs = flagged(rows, len(props))[order.upper]
    upper, lower = order.upper[pairs], order.lower[pairs]
    if len(upper):
        rise = (ended.boxes[1] - shown.boxes[1])[lower, 2]
        within = (order.level[upper] < shown.boxes[1][lower, 2]) & order.over(upper, lower)
        # It needs no help to come down on one that it is wholly above.
        clear = np.maximum(ended.boxes[1][lower, 2] - start.boxes[0][np.searchsorted(rows, upper), 2], 0)
        ride = greatest(upper[within], rise[within], len(props))[rows]
        up = greatest(upper[~within], np.minimum(np.maximum(rise, 0), clear)[~within], len(props))[rows]
        start = start.raised(np.where(up > 0, np.maximum(ride, up), np.where(np.isfinite(ride), ride, 0)))
    carried = np.flatnonzero(props.carrier[rows] >= 0)
    if len(carried):
        start = start.replaced(carried, _carried(props, ended, rows[carried]))
        strays = rows[carried[props.stray[rows[carried]]]]
        rise = (ended.origin - shown.origin)[props.carrier[strays], 2]
        start = start.replaced(np.searchsorted(rows, strays), props.bodies[strays].raised(rise))
    return start


def _carried(props: Props, ended: Bodies, rows: Array) -> Bodies:
    own, carrier = props.in_world(props.bodies[rows]), props.carrier[rows]
    return props.in_frames(own.carried(props.in_world(props.shown[carrier]), props.in_world(ended[carrier])))


def carry_passengers(props: Props, placements: Placements) -> None:
    """Take the passengers along with their carriers, whose placements are final."""
    waiting = props.passenger & (props.carrier >= 0) & ~props.fixed
    while len(rows := np.flatnonzero(waiting & ~np.append(waiting, False)[props.carrier])):
        placements.pose(rows, _carried(props, placements.of(props.shown), rows))
        placements.outcome[rows], waiting[rows] = Outcome.PLACED, False


def _columns(order: StackOrder, bodies: Bodies) -> Boxes:
    """The space that bodies have fallen through, from a step below them."""
    low, high = (side.copy() for side in bodies.boxes)
    low[:, 2] -= STEP_SHARE * bodies.size
    high[:, 2] += np.maximum(order.level[bodies.ids] - high[:, 2], 0)
    return low, high


def _disturbed(order: StackOrder, before: Bodies, after: Bodies, rows: Array, moved: Array, placed: Array) -> Array:
    """Which of the placed props (n,) have not seen where some of the rows, which they are above, have just ended."""
    watching = placed[order.climbs[placed] & (order.level[placed] > order.level[rows].min())]
    found = np.zeros(len(moved), bool)
    for poses, lower, late in [(after, rows, True), (before, rows[moved[rows]], False)]:
        upper = watching if late else watching[~moved[watching]]
        if len(upper) and len(lower):
            first, second = meeting_boxes(_columns(order, after[upper]), poses[lower].boxes)
            upper, lower = upper[first], lower[second]
            found[upper[order.above(upper, lower) & (moved[lower] | moved[upper])]] = True
    return found


def _push_clear(world: World, solids: World, props: Props, placements: Placements, free: Array) -> Steps[Array]:
    """Move the `free` props (n,) that are to be clear, with what is on them. Returns those (n,) that have no room."""
    shown, count = props.shown, len(props)
    wanting = props.each("push_clear") & ~props.each("mode.simulated") & ~props.passenger & placements.placed & free
    suspect = np.ones(count, bool)
    for done, spare in enumerate((*SPARE_SHARES, None) if wanting.any() else ()):
        ended = placements.of(shown)
        clearing = Clearing(solids, props, ended, placements.shift, wanting, suspect)
        if not clearing.blocked.any() or spare is None:
            return clearing.blocked
        moves = yield from stretch(clearing.moves(*spare), 1 - 0.5**done, 1 - 0.5 ** (done + 1))
        if np.isnan(moves).any():
            return np.isnan(moves[:, 0])
        pushed = length(moves) > 0
        start = ended.moved(moves).raised(-np.where(props.passenger, 0, placements.shift))
        carrier = np.where(riders(clearing.carrier, pushed) & ~props.fixed, clearing.carrier, -1)
        nothing = np.zeros(count, bool)
        again = replace(props, shown=ended, bodies=start, carrier=carrier, undisturbed=nothing, stray=nothing)
        # One that could not tip while it was in a wall may now, but only once, or it might tip back in for ever.
        tumbled = np.flatnonzero(props.each("mode.tumbles") & ~(pushed & (done == 0)))
        propped = placements.propped | pushed
        holds = neighbours(ended, np.flatnonzero(propped), APART**2 * float(ended.margin[propped].max()))
        finish(_land(world, again.with_options(tumbled, Options.unturned), placements, pushed, holds))
        placements.propped |= propped
        if (lost := pushed & ~placements.placed).any():
            return lost
        now = placements.of(shown)
        rows = np.flatnonzero(clearing.blocked | (ended.travel_to(now) > 0))
        reach = float(props.each("spacing").max() + APART * now.margin[rows].max())
        suspect = flagged(np.append(rows, neighbours(props.in_world(now), rows, reach)[1]), count)
    return np.zeros(count, bool)
