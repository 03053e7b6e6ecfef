"""Props that touch their floor, but badly: buried, with daylight under them, or about to fall."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, flagged, length, unit
from ..level.graph import NO_HOST, NO_PART
from ..level.spans import spanning
from ..place.balance import balance
from ..place.floors import Columns, find_floors, sunk_reach
from ..place.pipeline import place
from ..query.distance import distance
from ..spatial.bodies import Bodies
from ..spatial.world import parts_of
from ..steps import finish
from ..things.kinds import Nature
from ..tolerances import STEP_SHARE, WALL_COSINE
from .evidence import Evidence
from .faults import Fault, Problem, Standard, first_doubts

DEEP_SHARE = 0.75  # Of its height: so much of a rock or a low plant may be under ground.
PAVING_SHARE = 0.1  # Something lower than this share of its width may be sunk up to its top.
DROP_SHARE = 0.5  # A prop falls, not just rocks, if the floor under its weight is this share of its height down.
INSET_SHARE = 1 / 16  # Of its size: Fix puts the weight of such a prop this far inside the edge.


def _by_themselves(evidence: Evidence, rows: Array) -> Array:
    """Those of some props (k,) that are free-standing, or are pieces that are joined to nothing."""
    graph = evidence.graph
    rows = rows[~graph.in_structures[rows] & (graph.host[rows] == NO_HOST)]
    pieces = rows[evidence.pieces[rows]]
    return np.setdiff1d(rows, pieces[graph.walls_of(pieces) != NO_PART])


def buried(evidence: Evidence, standard: Standard) -> list[Fault]:
    """One corner deep in a slope is not buried, so most of the base must be too deep."""
    level, survey, shown = evidence.level, evidence.survey, evidence.shown
    rise, allowed = -survey.gap, _allowed_depths(evidence, standard)
    rows = _by_themselves(evidence, np.flatnonzero(evidence.asked & (rise > allowed) & ~evidence.graph.decks))
    rows = np.setdiff1d(rows, evidence.graph.bearing(rows[evidence.pieces[rows]]))

    # The survey tells how deep the deepest corner is. The floor under the base has to agree.
    bodies = shown[rows]
    columns = Columns(survey.ground, bodies.bases, bodies.noise, bodies.ids)
    _, depth = find_floors(survey.ground, columns, bodies, bodies.bases[:, 2], sunk_reach(bodies), use_feet=True)
    floor_rise = survey.start.origin[rows, 2] - bodies.origin[:, 2] + level.history.shift[rows]
    rows = rows[np.maximum(depth, floor_rise) > allowed[rows]]
    rows = rows[~_on_props(evidence, rows)]

    points = shown[rows].bases + rise[rows, None] * UP
    return [Fault(prop, Problem.BURIED, rise[prop], point) for prop, point in zip(rows.tolist(), points)]


def _allowed_depths(evidence: Evidence, standard: Standard) -> Array:
    """How deep (n,) each prop may be."""
    level, shown, normal = evidence.level, evidence.shown, evidence.survey.landed.normal
    share = np.where(level.rocks | level.soft, max(standard.buried_share, DEEP_SHARE), standard.buried_share)
    across = np.abs(np.einsum("nij,ni->nj", unit(shown.linear, 1), normal))
    height = (across * shown.extent).sum(1) / np.maximum(normal[:, 2], WALL_COSINE)  # As the ground sees it.
    upright = (shown.boxes[1] - shown.boxes[0])[:, 2]  # A slope makes no prop taller in its middle.
    is_paving = shown.extent[:, 2] < PAVING_SHARE * shown.extent[:, :2].min(1)
    return np.where(is_paving, height + level.slack, np.maximum(share * np.minimum(height, upright), level.slack))


def _on_props(evidence: Evidence, rows: Array) -> Array:
    """Which of the rows (k,) stand squarely on another prop, as in a cellar. If anything is buried, that one is."""
    rests, slack = evidence.graph.rests(rows), evidence.level.slack

    def stands(prop: int) -> bool:
        holds = [hold for lower, hold in rests.holders(prop).items() if lower >= 0]
        return any(hold.underfoot and hold.depth <= slack[prop] for hold in holds)

    return np.array([stands(prop) for prop in rows.tolist()], bool)


def through_floors(evidence: Evidence, asked: Array) -> list[Fault]:
    """The `asked` low plants (n,) that grow from the ground, and come up through a floor that lies over it."""
    level, ground = evidence.level, evidence.survey.ground
    bodies = evidence.shown[np.flatnonzero(asked & level.soft)]
    foot, height, slack = bodies.bases[:, 2], bodies.extent[:, 2], level.slack[bodies.ids]
    columns = Columns(ground, bodies.bases, bodies.noise, bodies.ids)
    # The highest floor that each plant reaches over, and the floor of another part that is nearest to its foot.
    top = columns.standing(foot + height)
    part = np.append(parts_of(columns.triangle), NO_PART)
    is_other = part[:-1] != part[top][columns.query]
    under = columns.highest(columns.walkable & is_other, -np.abs(columns.height - foot[columns.query]))

    # One that was planted on the floor is in it by no more than a step.
    depth = columns.heights(top) - foot
    comes_through = (np.abs(columns.heights(under) - foot) <= slack) & (depth > STEP_SHARE * height)
    owner = np.append(ground.owner, -1)[part[top]]
    return [
        Fault(
            int(bodies.ids[row]),
            Problem.OVERLAP if owner[row] >= 0 else Problem.BURIED,
            depth[row],
            bodies.bases[row] + depth[row] * UP,
            other=int(owner[row]) if owner[row] >= 0 else None,
            doubt="it may be meant to grow through",
        )
        for row in np.flatnonzero(comes_through).tolist()
    ]


def gaps(evidence: Evidence, asked: Array) -> list[Fault]:
    """Daylight under the `asked` props (n,) that are named as houses, trees, poles or fences, or were embedded."""
    level, survey, shown = evidence.level, evidence.survey, evidence.shown
    props, as_dropped = survey.props, level.history.untouched
    named = (level.traits.nature >= Nature.WHOLE) & (level.sealed | level.is_kind("FENCE")) & ~level.soft
    # One that a drop has put down to its first touch is bound to show some daylight.
    should_be_sealed = ~props.solid | (named & ~survey.aloft & ~as_dropped)
    has_base = props.each(lambda options: options.mode.has_base) & (shown.size > 0)
    is_held_off = level.afloat | (props.offset > 0)
    floor_is_unknown = props.each(lambda options: options.is_ambiguous) & as_dropped
    asked = asked & should_be_sealed & has_base & ~is_held_off & ~floor_is_unknown
    rows = _by_themselves(evidence, np.flatnonzero(asked))

    embedding = props.with_options(rows, lambda options: replace(options, contact="EMBED"))
    sunk = finish(place(evidence.among_lower, embedding, survey.start[rows]))
    points = np.where(np.isnan(sunk.point), shown[rows].bases, sunk.point)
    widths = shown.origin[rows, 2] - sunk.origin[:, 2]
    return [
        Fault(prop, Problem.GAP, width, point)
        for prop, width, point in zip(rows.tolist(), widths.tolist(), points)
        if width > level.hairline[prop]
    ]


def unstable(evidence: Evidence, asked: Array) -> list[Fault]:
    """The `asked` props (n,) whose weight is past their support, over a drop."""
    level, survey, shown = evidence.level, evidence.survey, evidence.shown
    props, as_dropped = survey.props, level.history.untouched
    only_rests = props.falls & props.solid & (props.offset == 0) & (shown.size > 0)
    is_set_in = level.sealed | evidence.landscape
    is_held_up = level.afloat | level.is_kind("FLYING") | level.traits.animated
    has_settled = level.props.tumbles & as_dropped
    bodies = shown[np.flatnonzero(asked & only_rests & ~(is_set_in | is_held_up | has_settled))]
    bodies = shown[_by_themselves(evidence, bodies.ids[_over_a_drop(evidence, bodies)])]
    tips, arm = _tipping(evidence, bodies)
    bodies, arm = bodies[np.flatnonzero(tips)], arm[tips]

    overhang = length(arm)
    hinge = np.column_stack([_weights(bodies)[:, :2] + arm, bodies.boxes[0][:, 2]])
    inward = np.column_stack([unit(arm), np.zeros(len(arm))])
    back = inward * (overhang + INSET_SHARE * bodies.size)[:, None]
    bridges, _ = spanning(evidence.graph.world, props, bodies, survey.landed.floor[bodies.ids])
    back[bridges] = 0  # Those only need to tip.
    reasons = {"it is as it was dropped": as_dropped[bodies.ids], "it may be fastened": evidence.pieces[bodies.ids]}
    return [
        Fault(prop, Problem.UNSTABLE, amount, point, remedy=move, doubt=doubt)
        for prop, amount, point, move, doubt in zip(
            bodies.ids.tolist(), overhang.tolist(), hinge, back, first_doubts(reasons)
        )
    ]


def _weights(bodies: Bodies) -> Array:
    return bodies.to_world(bodies.shapes.centres_of_mass[bodies.shape])


def _over_a_drop(evidence: Evidence, bodies: Bodies) -> Array:
    weight = _weights(bodies)
    columns = Columns(evidence.graph.world, weight, bodies.noise, bodies.ids)
    drop = bodies.bases[:, 2] - columns.heights(columns.standing(weight[:, 2]))
    # With no floor at all the drop is NaN, which counts too.
    return ~(drop < DROP_SHARE * bodies.extent[:, 2] + evidence.level.slack[bodies.ids])


def _tipping(evidence: Evidence, bodies: Bodies) -> tuple[Array, Array]:
    """Which bodies (k,) would tip, and the way (k, 2) from the weight of each to the edge that it tips over."""
    count, slack = len(bodies), evidence.level.slack[bodies.ids]
    supports = evidence.graph.rests(bodies.ids).supports
    row = np.searchsorted(bodies.ids, supports.upper)
    levers = (supports.point - _weights(bodies)[row]).T[:2]
    arm = balance(row, levers, np.zeros(len(row)), np.ones(count), bodies.margin).hinge.T
    tips = flagged(row, count) & (length(arm) > slack)
    # Lifted off its supports, it is still held if it is stuck in them, against anything, or weighed down.
    rows = np.flatnonzero(tips)
    tips[rows] = np.isinf(distance(evidence.graph.world, bodies[rows].raised(2 * slack[rows]), slack[rows]).distance)
    return tips, arm
