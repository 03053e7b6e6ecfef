"""Loads: the props that go along with those that hold them."""

import numpy as np

from ..arrays import Array, apply, flagged, length, unit
from ..collide.penetration import near_pairs
from ..rotation import nearest_rotation
from ..spatial.bodies import Bodies
from ..tolerances import APART, STEP_SHARE, WELL_APART, noise
from .chance import added_together
from .contacts import GROUND, Hold, carrier_among
from .graph import NO_HOST, NO_PART, Graph
from .last_drop import POSE_WEIGHTS, pose_numbers
from .level import Level
from .plan import NO_CARRIER, Plan, Role

TIPPED_COSINE = np.cos(np.radians(40))  # Nothing stays on a carrier that was tipped further.
RESCALED_SHARE = 1e-4  # A carrier that was scaled by more than this has another top, which its loads must land on.


def with_loads(level: Level, plan: Plan, carriers: Array, immovable: Array) -> Plan:
    """The plan with all that goes along with some carriers (n,), other than the `immovable` props (n,).

    A load that is free lands anew from where its carrier takes it. Any other rides.
    """
    shown = level.props.shown
    carriers = carriers & (level.props.ups[:, 2] > -1)  # What touches a lamp from above is its ceiling.
    eligible = ~immovable & (plan.carriers == NO_CARRIER) & level.props.falls

    left_behind = _left_behind(level, plan, carriers & level.history.edited, eligible)
    eligible[list(left_behind)] = False
    movers = carriers | flagged(list(left_behind), len(level))
    carrier_of = find_loads(level, shown, movers, eligible, plan.carrier_of | left_behind) | left_behind
    movers[list(carrier_of)] = True
    carrier_of |= _hanging_on(level, movers, eligible & plan.fixed & ~movers)

    loads = np.array(list(carrier_of), int)
    plan = plan.riding(shown[loads[plan.fixed[loads]]]).carried(carrier_of)
    lagging = [load for load, carrier in left_behind.items() if level.history.edited[carrier]]
    return _catching_up(level, plan, np.array(lagging, int))


def _left_behind(level: Level, plan: Plan, moved_by_hand: Array, eligible: Array) -> dict[int, int]:
    """The carrier of each eligible prop (n,) that is still where it stood on one that was then `moved_by_hand` (n,)."""
    if not moved_by_hand.any():
        return {}
    rows = np.flatnonzero(moved_by_hand)
    former = level.props.shown.replaced(rows, level.history.as_dropped[rows])
    waited = eligible & level.history.untouched & ~_landed_since(level, rows)
    return find_loads(level, former, moved_by_hand, waited, plan.carrier_of)


def find_loads(level: Level, poses: Bodies, movers: Array, eligible: Array, known: dict[int, int]) -> dict[int, int]:
    """The carrier of each eligible prop (n,) that rests only on the movers (n,) and their loads, in these poses.

    Some loads are `known` already.
    """
    carrier_of, movers, fresh = dict(known), movers.copy(), np.flatnonzero(movers)
    in_world = level.props.in_world(poses)
    bottom = in_world.boxes[0][:, 2]
    # A drop leaves a prop in exact contact. A hand or a simulation does not.
    is_exact = level.history.untouched & ~level.props.piles
    band = np.where(is_exact, 0, level.slack) + WELL_APART * poses.margin

    in_one_heap = added_together(in_world)

    def is_under(prop: Array, other: Array) -> Array:  # Props that stand level are side by side.
        return (bottom[other] < bottom[prop] - poses.margin[prop]) & ~level.soft[other] & ~in_one_heap(prop, other)

    while len(fresh):
        # Each round finds what stands on the loads of the round before.
        upper = np.flatnonzero(eligible & (bottom - poses.margin > bottom[fresh].min()))
        upper, lower = near_pairs(in_world, upper, fresh, float(band.max()))
        waiting = sorted(set(upper[is_under(upper, lower)].tolist()) - carrier_of.keys(), key=bottom.__getitem__)
        rests, found = level.rests(poses, np.sort(np.array(waiting, int)), band, is_under), []
        for prop in waiting:
            holders = _holders_that_count(level, prop, rests.holders(prop), movers, band[prop])
            carrier = carrier_among(holders)
            if carrier is None or GROUND in holders or not movers[list(holders)].all():
                continue
            if prop not in chain(carrier_of, carrier):
                carrier_of[prop] = carrier
                found.append(prop)
        fresh = np.array([prop for prop in found if not movers[prop]], int)
        movers[fresh] = True
    return {prop: carrier for prop, carrier in carrier_of.items() if prop not in known}


def chain(carrier_of: dict[int, int], prop: int) -> list[int]:
    """A prop, its carrier, that one's carrier, and so on down."""
    found = [prop]
    while found[-1] in carrier_of:
        found.append(carrier_of[found[-1]])
    return found


def _holders_that_count(
    level: Level, prop: int, holders: dict[int, Hold], movers: Array, band: float
) -> dict[int, Hold]:
    """Those of all that a prop rests on that decide whether it is a load."""
    traits, history = level.traits, level.history
    props = {lower: hold for lower, hold in holders.items() if lower != GROUND}

    # One that was never dropped, and is deep in another, was not put on it.
    step = STEP_SHARE * level.props.shown.extent[prop, 2]
    if not traits.known[prop] and any(hold.depth > step for hold in props.values()):
        return {}

    # Nor was one that is as it was dropped, if a hand has since pushed the other into it.
    allowed = level.tolerance + abs(history.last.shift[prop])
    if history.untouched[prop] and any(hold.depth > allowed and history.edited[lower] for lower, hold in props.items()):
        return {}

    # Ground that has risen around a load does not hold it.
    deepest = band + abs(history.last.shift[prop])
    is_on_a_prop = any(hold.underfoot and hold.depth <= deepest for hold in props.values())
    if is_on_a_prop and GROUND in holders and holders[GROUND].cut > deepest:
        holders = props

    if traits.chosen[prop]:
        # A fresh duplicate of a laid table is also on the original, which it must leave.
        own = {lower: hold for lower, hold in holders.items() if lower == GROUND or traits.chosen[lower]}
        return own if any(lower != GROUND and movers[lower] for lower in own) else holders
    # A ceiling that a prop touches is no load of its.
    is_ceiling = any(level.is_platform(np.array(lower), np.array(prop)) for lower in props)
    return {} if is_ceiling and not traits.known[prop] else holders


def _hanging_on(level: Level, movers: Array, eligible: Array) -> dict[int, int]:
    """The host of each eligible piece (n,) that hangs only on one of the movers (n,), and is smaller than that."""
    in_world = level.props.in_world(level.props.shown)
    pieces = np.flatnonzero(eligible & ~level.free_standing & level.traits.is_object)
    near, _ = near_pairs(in_world, pieces, np.flatnonzero(movers), float(level.reach[pieces].max(initial=0)))
    if not len(near):
        return {}
    graph = Graph(level.taking_apart(movers), np.ones(len(level), bool))
    host = graph.host
    rows = np.flatnonzero((host != NO_HOST) & movers[host])
    stays = graph.on_floors(rows) | (graph.walls_of(rows) != NO_PART) | ~eligible[rows]
    stays |= in_world.size[rows] > in_world.size[host[rows]]
    rows = rows[~graph.whole(flagged(rows[stays], len(level)))[rows]]
    return dict(zip(rows.tolist(), host[rows].tolist()))


def _landed_since(level: Level, carriers: Array) -> Array:
    """Which props (n,) were dropped on any of some carriers (k,) where those are now, and not where they were."""
    history = level.history
    now = np.sort(pose_numbers(history.matrices[carriers]))
    slack = APART * POSE_WEIGHTS.sum() * noise(history.matrices[:, :3, 3], level.props.shown.size + 1)
    support = history.last.support
    return np.searchsorted(now, support - slack) < np.searchsorted(now, support + slack)


def _catching_up(level: Level, plan: Plan, loads: Array) -> Plan:
    """The plan in which some loads (k,) first make the moves that their carriers were given by hand."""
    if not len(loads):
        return plan
    carriers = plan.carriers[loads]
    moves, start = level.history.hand_moves[carriers], plan.start[loads]
    linear = moves[:, :3, :3]
    bases = apply(linear, start.bases) + moves[:, :3, 3]
    rescaled = np.abs(length(linear, 1) - 1).max(1) > RESCALED_SHARE
    mirrored = np.linalg.det(linear) < 0
    tipped = unit(linear[:, :, 2])[:, 2] < TIPPED_COSINE

    # A load is neither mirrored nor turned over. It lands anew, on what is now the top of a carrier that was.
    turn = np.where((mirrored | tipped)[:, None, None], np.eye(3), nearest_rotation(unit(linear, 1)))
    bases[tipped, 2] = level.props.shown.boxes[1][carriers[tipped], 2]
    turned = start.turned(turn @ start.linear, start.base_centres)
    return plan.starting(turned.moved(bases - turned.bases)).giving(Role.FREE, loads[rescaled | mirrored | tipped])
