"""Props that touch their floor, but badly: buried, with daylight under them, or about to fall."""

import numpy as np

from ..arrays import UP, Array, flagged, greatest, length, unit
from ..place.balance import balance
from ..place.floors import Columns, find_floors, sunk_reach
from ..query.distance import distance
from ..spatial.bodies import Bodies
from ..tolerances import STEP_SHARE, SUNK_SHARE, WALL_COSINE, is_wall
from .alike import ALIKE_SHARE, SAME_SHARE, repeated
from .faults import Fault, Problem, Standard, first_doubts
from .meant import SLIGHT_SHARE
from .spans import spanning
from .survey import Survey

CORNER_SHARE = 1 / 3  # A building with a corner this far up its height in the ground is buried.
ROCK_SHARE = 0.75  # Of its height: so much of a rock may be under ground.
PAVING_SHARE = 0.1  # Something lower than this share of its width may be sunk up to its top.
DROP_SHARE = 0.5  # A prop falls, not just rocks, if the floor under its weight is this share of its height down.


def buried(survey: Survey, standard: Standard) -> list[Fault]:
    """One corner deep in a slope is not buried, unless it is a building's, so most of the base must be too deep."""
    level, shown, rise = survey.level, survey.shown, -survey.gap
    allowed, by_corner = _allowed_depths(survey, standard)
    rows = np.flatnonzero((rise > allowed) | by_corner)
    floor_rise = survey.start.origin[rows, 2] - shown.origin[rows, 2] + level.history.shift[rows]
    depth = np.maximum(_depths_of_bases(survey, shown[rows]), floor_rise)
    rows = rows[(depth > allowed[rows]) | by_corner[rows]]
    rows = rows[~_on_props(survey, rows)]

    # Crops are planted to about one depth. A crate or a tree is not, however many there are.
    sticks_out = rise[rows] < (shown.boxes[1] - shown.boxes[0])[rows, 2]
    may_be_planted = sticks_out & ~level.loose[rows] & ~level.history.untouched[rows]
    may_be_planted &= repeated(rows, np.column_stack([shown.size[rows], rise[rows]]), ALIKE_SHARE)
    doubts = first_doubts({"it may be built in": set_in_walls(survey, rows), "many copies do the same": may_be_planted})
    points = shown[rows].bases + rise[rows, None] * UP
    return [
        Fault(prop, Problem.BURIED, rise[prop], point, doubt=doubt)
        for prop, point, doubt in zip(rows.tolist(), points, doubts)
    ]


def set_in_walls(survey: Survey, rows: Array) -> Array:
    """Which of the rows (k,) are wholly under the top of a wall and yet reach its side, as a door does."""
    bodies, ground = survey.shown[rows], survey.ground
    is_covered = -survey.gap[rows] > (bodies.boxes[1] - bodies.boxes[0])[:, 2] - survey.slack[rows]
    found = is_covered & ~survey.level.loose[rows]
    deep = bodies[np.flatnonzero(found)]

    def is_steep(body: Array, triangle: Array) -> Array:
        return is_wall(ground.normals(triangle, deep.ids[body]))

    found[found] = np.isfinite(distance(ground, deep, SLIGHT_SHARE * deep.size, is_steep).distance)
    return found


def is_paving(bodies: Bodies) -> Array:
    return bodies.extent[:, 2] < PAVING_SHARE * bodies.extent[:, :2].min(1)


def _allowed_depths(survey: Survey, standard: Standard) -> tuple[Array, Array]:
    """How deep (n,) each prop may be, and which buildings (n,) have a corner that is too deep."""
    level, shown, normal = survey.level, survey.shown, survey.landed.normal
    share = np.where(level.rocks, max(standard.buried_share, ROCK_SHARE), standard.buried_share)
    across = np.abs(np.einsum("nij,ni->nj", unit(shown.linear, 1), normal))
    height = (across * shown.extent).sum(1) / np.maximum(normal[:, 2], WALL_COSINE)  # As the ground sees it.
    paving = is_paving(shown)
    on_the_slope = np.maximum(np.where(paving, height + survey.slack, share * height), survey.slack)
    by_corner = level.is_kind("BUILDING") & (-survey.gap > on_the_slope * CORNER_SHARE / SUNK_SHARE)
    # A slope makes no prop taller in its middle.
    upright = np.maximum(share * (shown.boxes[1] - shown.boxes[0])[:, 2], survey.slack)
    return np.where(paving, on_the_slope, np.minimum(on_the_slope, upright)), by_corner


def _depths_of_bases(survey: Survey, bodies: Bodies) -> Array:
    columns = Columns(survey.ground, bodies.bases, bodies.noise, bodies.ids)
    return find_floors(survey.ground, columns, bodies, bodies.bases[:, 2], sunk_reach(bodies), use_feet=True)[1]


def _on_props(survey: Survey, rows: Array) -> Array:
    """Which of the rows (k,) stand squarely on another prop, as in a cellar. If anything is buried, that one is."""
    graph = survey.holding(rows)

    def stands(prop: int) -> bool:
        holds = [hold for lower, hold in graph.holders(prop).items() if lower >= 0]
        return any(hold.underfoot and hold.depth <= survey.slack[prop] for hold in holds)

    return np.array([stands(prop) for prop in rows.tolist()], bool)


def gaps(survey: Survey, asked: Array) -> list[Fault]:
    """Daylight under the `asked` props (n,) that are meant to show none."""
    level, props, shown = survey.level, survey.props, survey.shown
    as_dropped = level.history.untouched
    by_base = props.each(lambda options: options.mode.has_base) & (props.offset <= 0) & (shown.size > 0)
    open_rim = shown.shapes.open_rims[shown.shape]
    open_rim &= props.falls & ~survey.hanging & ~level.loose
    asked = asked & by_base & ~(props.each(lambda options: options.is_ambiguous) & as_dropped) & ~survey.afloat
    rows = np.flatnonzero(asked & (~props.solid | level.sealed | open_rim))
    widths, points = survey.daylight(rows)

    # One that was dropped to its first touch is bound to show a little daylight.
    allowed = survey.slack + SLIGHT_SHARE * shown.size * (as_dropped & props.solid)
    wide = widths > allowed[rows]
    rows, widths, points = rows[wide], widths[wide], points[wide]
    evidence = {
        "it is slight": widths < SLIGHT_SHARE * shown.size[rows],
        "it is as it was dropped": (as_dropped & props.solid)[rows],
        "it is part of an assembly": (survey.hanging & ~level.loose & ~as_dropped)[rows],
        "many copies do the same": repeated(rows, np.column_stack([shown.size[rows], widths]), ALIKE_SHARE)
        & ~as_dropped[rows],
    }
    doubts = first_doubts(evidence)
    return [
        Fault(prop, Problem.GAP, width, point, doubt=doubt)
        for prop, width, point, doubt in zip(rows.tolist(), widths.tolist(), points, doubts)
    ]


def unstable(survey: Survey, asked: Array) -> list[Fault]:
    """The `asked` props (n,) whose weight is past their support, over a drop."""
    level, props, shown = survey.level, survey.props, survey.shown
    as_dropped = level.history.untouched
    free_standing = props.falls & props.solid & (props.offset == 0) & ~level.sealed & (shown.size > 0)
    free_standing &= ~survey.afloat & ~level.is_kind("FLYING")
    bodies = shown[np.flatnonzero(asked & free_standing & ~(level.props.tumbles & as_dropped))]
    bodies = bodies[np.flatnonzero(_over_a_drop(survey, bodies))]
    tips, arm = _tipping(survey, bodies)
    bodies, arm = bodies[np.flatnonzero(tips)], arm[tips]

    overhang = length(arm)
    hinge = np.column_stack([_weights(bodies)[:, :2] + arm, bodies.boxes[0][:, 2]])
    back = np.column_stack([unit(arm), np.zeros(len(arm))]) * (overhang + STEP_SHARE**2 * bodies.size)[:, None]
    bridges, _ = spanning(survey.everything, props, bodies, survey.landed.floor[bodies.ids])
    back[bridges] = 0  # Those only need to tip.
    evidence = {
        "it is as it was dropped": as_dropped[bodies.ids],
        "many copies do the same": repeated(bodies.ids, np.column_stack([bodies.size, overhang]), SAME_SHARE),
    }
    doubts = first_doubts(evidence)
    return [
        Fault(prop, Problem.UNSTABLE, amount, point, remedy=move, doubt=doubt)
        for prop, amount, point, move, doubt in zip(bodies.ids.tolist(), overhang.tolist(), hinge, back, doubts)
    ]


def _weights(bodies: Bodies) -> Array:
    return bodies.to_world(bodies.shapes.centres_of_mass[bodies.shape])


def _over_a_drop(survey: Survey, bodies: Bodies) -> Array:
    weight = _weights(bodies)
    columns = Columns(survey.everything, weight, bodies.noise, bodies.ids)
    drop = bodies.bases[:, 2] - columns.heights(columns.standing(weight[:, 2]))
    return ~(drop < DROP_SHARE * bodies.extent[:, 2] + survey.slack[bodies.ids])


def _tipping(survey: Survey, bodies: Bodies) -> tuple[Array, Array]:
    """Which bodies (k,) would tip, and the way (k, 2) from the weight of each to the edge that it tips over."""
    count, slack = len(bodies), survey.slack[bodies.ids]
    supports = survey.holding(bodies.ids).supports
    row = np.searchsorted(bodies.ids, supports.upper)
    levers = (supports.point - _weights(bodies)[row]).T[:2]
    arm = balance(row, levers, np.zeros(len(row)), np.ones(count), bodies.margin).hinge.T
    stuck = greatest(row, supports.depth, count) > slack
    tips = flagged(row, count) & (length(arm) > slack) & ~stuck
    # Lifted off its supports, it is still held if it is against a wall or a neighbour, or weighed down.
    rows = np.flatnonzero(tips)
    tips[rows] = np.isinf(distance(survey.everything, bodies[rows].raised(2 * slack[rows]), slack[rows]).distance)
    return tips, arm
