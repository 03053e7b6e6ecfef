"""Loads: the props that go along with those that they stand on."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array, apply, length, unit
from ..collide.penetration import near_pairs
from ..rotation import nearest_rotation
from ..spatial.bodies import Bodies
from ..tolerances import APART, STEP_SHARE, noise
from .contacts import GROUND, Hold, carrier_among
from .last_drop import POSE_WEIGHTS, pose_numbers
from .level import Level, Plan, Role

TIPPED_COSINE = np.cos(np.radians(40))  # Nothing stays on a carrier that was tipped further.
RESCALED_SHARE = 1e-4  # A carrier that was scaled by more than this has another top, which its loads must land on.

# Given a prop and all that holds it: those of the holders that count.
Holding = Callable[[int, dict[int, Hold]], dict[int, Hold]]


def with_loads(level: Level, plan: Plan, carriers: Array, immovable: Array) -> Plan:
    """The plan with all that goes along with some carriers (n,), other than the `immovable` props (n,).

    A load that is free lands anew from where its carrier takes it. Any other rides.
    """
    shown, history = level.props.shown, level.history
    carriers = carriers & (level.props.ups[:, 2] > -1)  # What touches a lamp from above is its ceiling.
    eligible = ~immovable & (plan.carriers < 0) & level.props.falls
    # A drop leaves a prop in exact contact. A hand or a simulation does not.
    is_exact = history.untouched & ~level.props.piles
    band = np.where(is_exact, 0, np.minimum(level.tolerance, STEP_SHARE * shown.size)) + APART**2 * shown.margin
    holding = _holding(level, carriers, band)
    movers = set(np.flatnonzero(carriers).tolist())

    left_behind: dict[int, int] = {}
    if (carriers & history.edited).any():
        moved_by_hand = np.flatnonzero(carriers & history.edited)
        former = shown.replaced(moved_by_hand, history.as_dropped[moved_by_hand])
        waited = eligible & history.untouched & ~_landed_since(level, moved_by_hand)
        left_behind = find_loads(level, former, set(moved_by_hand.tolist()), waited, band, holding)
        eligible[list(left_behind)] = False

    def holding_now(prop: int, holders: dict[int, Hold]) -> dict[int, Hold]:
        # A prop that a hand has pushed another into was there first, and is no load of that one.
        deepest = level.tolerance + abs(history.last.shift[prop])
        intruders = [lower for lower, hold in holders.items() if lower >= 0 and hold.depth > deepest]
        return {} if history.untouched[prop] and history.edited[intruders].any() else holding(prop, holders)

    movers |= left_behind.keys()
    loads = find_loads(level, shown, movers, eligible, band, holding_now, left_behind) | left_behind

    rows = np.array(list(loads), int)
    plan = plan.riding(shown[rows[plan.fixed[rows]]]).carried(loads)
    return _catching_up(level, plan, np.array([load for load in left_behind if history.edited[loads[load]]], int))


def find_loads(
    level: Level,
    poses: Bodies,
    movers: set[int],
    eligible: Array,
    band: Array,
    holding: Holding,
    known: dict[int, int] | None = None,
) -> dict[int, int]:
    """The carrier of each eligible prop (n,) that nothing but the movers and their loads hold, within a band (n,)."""
    carrier_of, movers, fresh = dict(known or {}), set(movers), set(movers)
    in_world = level.props.in_world(poses)
    bottom = in_world.boxes[0][:, 2]

    def is_under(prop: Array, other: Array) -> Array:  # Props that stand level are side by side.
        return bottom[other] < bottom[prop] - poses.margin[prop]

    while fresh:
        lower = np.array(sorted(fresh))
        upper = np.flatnonzero(eligible & (bottom - poses.margin > bottom[lower].min()))
        upper, lower = near_pairs(in_world, upper, lower, float(band.max()))
        waiting = set(upper[is_under(upper, lower)].tolist()) - carrier_of.keys()
        graph, fresh = level.contacts(poses, np.array(sorted(waiting), int), band, is_under), set()
        for prop in sorted(waiting, key=bottom.__getitem__):
            holders = holding(prop, graph.holders(prop))
            carrier = carrier_among(holders)
            if carrier is not None and holders.keys() <= movers and prop not in chain(carrier_of, carrier):
                carrier_of[prop] = carrier
                fresh.add(prop)
        fresh -= movers
        movers |= fresh
    return {prop: carrier for prop, carrier in carrier_of.items() if prop not in (known or {})}


def chain(carrier_of: dict[int, int], prop: int) -> list[int]:
    """A prop, its carrier, that one's carrier, and so on down."""
    found = [prop]
    while found[-1] in carrier_of:
        found.append(carrier_of[found[-1]])
    return found


def _holding(level: Level, carriers: Array, band: Array) -> Holding:
    traits, shown, history = level.traits, level.props.shown, level.history

    def holding(prop: int, holders: dict[int, Hold]) -> dict[int, Hold]:
        # Ground that has risen around a load since it was dropped does not hold it.
        if GROUND in holders and history.last.on_prop[prop] and history.rise[prop] > band[prop]:
            holders = {lower: hold for lower, hold in holders.items() if lower != GROUND}
        deepest = max(band[prop], STEP_SHARE * shown.extent[prop, 2])
        if not traits.known[prop] and any(hold.depth > deepest for hold in holders.values()):
            return {}  # It is tangled with them, or is a floor that one of them pokes through.
        if traits.chosen[prop]:
            # A fresh duplicate of a laid table is also on the original, which it must leave.
            own = {lower: hold for lower, hold in holders.items() if lower < 0 or traits.chosen[lower]}
            return own if any(lower >= 0 and carriers[lower] for lower in own) else holders
        # A ceiling that a prop touches is no load of its.
        is_ceiling = any(lower >= 0 and level.is_platform(np.array(lower), np.array(prop)) for lower in holders)
        return {} if is_ceiling and not traits.known[prop] else holders

    return holding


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
