"""Landing the props of a plan, lowest first, each on the ground and on those that have landed before it."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, flagged, greatest
from ..level.level import Level
from ..level.plan import Plan
from ..level.spans import spanning
from ..place.pipeline import place
from ..place.props import Outcome, Placements, Props
from ..place.push import NEIGHBOUR_RATIO
from ..spatial.bodies import Bodies
from ..spatial.world import Sight, World
from ..steps import Steps, finish, stretch
from .order import StackOrder

DRAFT_SHARE = 0.2  # Of a boat's hull: so much of it is under water.


def land(level: Level, plan: Plan, placements: Placements, passes: Sight | None = None) -> Steps[None]:
    """Put all but the fixed props into the placements. A prop lands on none of those that it `passes`."""
    level, plan = _rugs_first(level, plan)
    props, order = level.props, StackOrder(level, plan, passes)
    pending = ~plan.fixed
    total = np.count_nonzero(pending)
    while pending.any():
        layer = order.next_layer(pending)
        ended = placements.of(props.shown)
        start = _starts(props, plan, order, ended, layer)
        riding, free = np.flatnonzero(plan.rides[layer]), np.flatnonzero(plan.free[layer])

        placements.pose(layer[riding], start[riding])
        placements.outcome[layer[riding]] = Outcome.PLACED
        placements.support[layer[riding]] = plan.carriers[layer[riding]]
        if len(free):
            world = _landing_world(level, order, ended[np.flatnonzero(~pending & level.bears)], layer[free])
            done = 1 - np.count_nonzero(pending) / total
            landed = yield from stretch(place(world, props, start[free]), done, done + len(layer) / total)
            _span_gaps(level, world, start[free], landed)
            _float_boats(level, start[free], landed)
            landed.pushed[:] = placements.pushed[layer[free]]
            placements.put(layer[free], landed)
            placements.leave(layer[free[~landed.placed]], props.shown)
        pending[layer] = False


def _rugs_first(level: Level, plan: Plan) -> tuple[Level, Plan]:
    """The level and the plan in which each rug starts on its floor, and so under all that is to stand there."""
    props, has_loads = level.props, flagged(plan.carriers[plan.carriers >= 0], len(level))
    rows = np.flatnonzero(level.rugs & plan.free & (plan.carriers < 0) & ~has_loads)
    if not len(rows):
        return level, plan
    floors = props.shown[np.flatnonzero(level.bears & ~level.rugs)]
    world = level.with_ground(level.ground, floors, level.may_land)
    rugs = finish(place(world, props, plan.start[rows])).of(plan.start[rows])
    return replace(level, props=replace(props, shown=props.shown.replaced(rows, rugs))), plan.starting(rugs)


def _span_gaps(level: Level, world: World, bodies: Bodies, landed: Placements) -> None:
    """Let the long props that Auto has landed on one side of a gap tip onto the other."""
    rows = np.flatnonzero(landed.placed & level.traits.careful[bodies.ids])
    found, tipped = spanning(world, level.props, landed.of(bodies)[rows], landed.floor[rows])
    landed.pose(rows[found], tipped)


def _float_boats(level: Level, bodies: Bodies, landed: Placements) -> None:
    if len(level.water):
        hull = np.minimum(bodies.extent[:, 0], bodies.extent[:, 2])  # A mast adds nothing to the draft.
        draft = DRAFT_SHARE * hull * np.isin(landed.part, level.water)
        landed.origin[:, 2] -= draft
        landed.shift -= draft


def _landing_world(level: Level, order: StackOrder, landed: Bodies, layer: Array) -> World:
    """The ground, and the props that have landed as the next layer (k,) sees them."""
    props = level.props
    if not len(landed):
        return level.ground
    large = landed.size > NEIGHBOUR_RATIO * props.shown.size[layer].min()
    if props.frames is not None:
        large[:] = True  # What goes another way is ground, whatever its size.
    world = level.with_ground(level.ground, landed[np.flatnonzero(large)], order.is_ground_to)
    return level.with_props(world, landed, order.lands_on(landed))


def _starts(props: Props, plan: Plan, order: StackOrder, ended: Bodies, layer: Array) -> Bodies:
    """The poses that a layer (k,) falls from."""
    start = plan.start[layer]
    start = start.raised(_lifts(props.shown, order, ended, start) * plan.free[layer])
    loads = np.flatnonzero(plan.carriers[layer] >= 0)
    return start.replaced(loads, carried(props, plan, ended, layer[loads])) if len(loads) else start


def _lifts(shown: Bodies, order: StackOrder, ended: Bodies, start: Bodies) -> Array:
    """How far (k,) some starts go up or down with the props under them, so that a cup keeps its shelf."""
    count = len(shown)
    in_layer = flagged(start.ids, count)[order.upper]
    upper, lower = order.upper[in_layer], order.lower[in_layer]
    if not len(upper):
        return np.zeros(len(start))
    top_before, top_now = shown.boxes[1][lower, 2], ended.boxes[1][lower, 2]
    rise = top_now - top_before
    within = (order.height[upper] < top_before) & order.over(upper, lower)
    along = greatest(upper[within], rise[within], count)[start.ids]
    # One that was wholly above another need only stay so.
    bottom = start.boxes[0][np.searchsorted(start.ids, upper), 2]
    needed = np.minimum(rise, top_now - bottom)
    above = greatest(upper[~within], needed[~within], count)[start.ids]
    return np.where(above > 0, np.maximum(along, above), np.where(np.isfinite(along), along, 0))


def carried(props: Props, plan: Plan, ended: Bodies, loads: Array) -> Bodies:
    """The starts of some loads (k,), taken along by the moves of their carriers."""
    carriers = plan.carriers[loads]
    before, after = props.in_world(props.shown[carriers]), props.in_world(ended[carriers])
    return props.in_frames(props.in_world(plan.start[loads]).carried(before, after))


def carry_riders(props: Props, plan: Plan, placements: Placements) -> None:
    """Take the riders along with their carriers, whose placements are final."""
    pending = plan.rides & (plan.carriers >= 0)
    while pending.any():
        rows = np.flatnonzero(pending)
        rows = rows[~pending[plan.carriers[rows]]]
        placements.pose(rows, carried(props, plan, placements.of(props.shown), rows))
        placements.outcome[rows] = Outcome.PLACED
        placements.support[rows] = plan.carriers[rows]
        pending[rows] = False
