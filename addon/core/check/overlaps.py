"""Props that are in each other or in a wall. A cut is a fault only where something says that it cannot be meant."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, among, apply, flagged, length, pair_keys
from ..collide.penetration import overlapping
from ..collide.relation import Relation
from ..level.cuts import among_leaves, may_cut
from ..level.obstacles import on_floors
from ..mesh.base import is_open_below
from ..place.push import Obstacles
from ..query.distance import distance
from ..query.overlap import cutting
from ..spatial.world import Sight, World, parts_of
from ..steps import Steps
from .evidence import Evidence
from .faults import Fault, Problem


def overlaps(evidence: Evidence) -> Steps[list[Fault]]:
    """The faults between two props, of which at least one is asked about."""
    level, shown = evidence.level, evidence.level.props.in_world(evidence.shown)
    allowed = may_cut(level, evidence.shown)

    def may_be_a_fault(first: Array, second: Array) -> Array:
        may_be_duplicates = shown.triangle_counts[first] == shown.triangle_counts[second]
        may_be_duplicates &= length(shown.centres[first] - shown.centres[second]) <= level.slack[first]
        return may_be_duplicates | ~_is_meant(evidence, allowed, first, second)

    rows = np.flatnonzero(evidence.asked)
    small, large, depth, relation = yield from overlapping(shown, level.slack, rows, evidence.seen.ids, may_be_a_fault)
    only_rests = _sunk_on_purpose(evidence, small, large) | _sunk_on_purpose(evidence, large, small)
    only_rests |= _lie_on_each_other(evidence, small, large, relation) | _stacked_by_eye(evidence, small, large, depth)
    kept = (relation == Relation.DUPLICATE) | ~(only_rests | _is_meant(evidence, allowed, small, large))
    small, large, depth, relation = small[kept], large[kept], depth[kept], relation[kept]

    (low, high), (start, end) = shown[small].boxes, shown[large].boxes
    points = (np.maximum(low, start) + np.minimum(high, end)) / 2
    faults = []
    for first, second, amount, point, how in zip(small.tolist(), large.tolist(), depth, points, relation.tolist()):
        fault = _judged(evidence, Fault(first, Problem.OVERLAP, float(amount), point, second, Relation(how)))
        if level.props.frames is not None:
            fault.point = apply(level.props.frames[[fault.subject]], point[None])[0]
        faults.append(fault)
    return faults


def _is_meant(evidence: Evidence, allowed: Sight, first: Array, second: Array) -> Array:
    """For pairs of props: whether no cut between them is a finding here."""
    level, landscape = evidence.level, evidence.landscape
    untouched, original = level.history.untouched, evidence.first_twin
    is_smaller = evidence.shown.size[first] <= evidence.shown.size[second]
    small, large = np.where(is_smaller, first, second), np.where(is_smaller, second, first)

    joined = among(pair_keys(original[first], original[second], len(level)), evidence.graph.joint_keys)
    in_the_landscape = (landscape[first] & ~evidence.furnishings[second]) | (
        landscape[second] & ~evidence.furnishings[first]
    )
    in_the_landscape &= ~level.are_copies(first, second)
    as_dropped = allowed(large, small) & untouched[small] & untouched[large]
    on_a_platform = evidence.is_ground_to(small, large)  # Those are looked at as floors and walls.
    in_leaves = among_leaves(level, evidence.shown)(first, second)
    return joined | in_the_landscape | allowed(small, large) | as_dropped | on_a_platform | in_leaves


def _judged(evidence: Evidence, fault: Fault) -> Fault:
    """The overlap of a smaller prop with a larger, with the one at fault as its subject, and with any doubt."""
    small, large = fault.props
    pieces = evidence.pieces
    if fault.relation is Relation.DUPLICATE:
        return fault
    if pieces[small] and fault.relation is Relation.INSIDE:
        is_lone = not evidence.graph.in_structures[small]
        return fault if is_lone else replace(fault, doubt="it is a piece of a structure")
    if pieces[small] and pieces[large]:
        are_crowded = evidence.level.are_copies(np.array(small), np.array(large))
        return fault if are_crowded else replace(fault, doubt="they may be parts of one model")
    if (evidence.level.plants | evidence.level.rocks)[[small, large]].all():
        return replace(fault, doubt="they may be meant as one")
    if not (pieces[small] or pieces[large]):
        return fault

    prop, piece = (large, small) if pieces[small] else (small, large)
    fault = replace(fault, subject=prop, other=piece, relation=None if pieces[small] else fault.relation)
    if _is_a_wall_to(evidence, piece, prop):
        return replace(fault, problem=Problem.IN_WALL)
    return fault if fault.relation is Relation.INSIDE else replace(fault, doubt="it may be built in")


def _is_a_wall_to(evidence: Evidence, piece: int, prop: int) -> bool:
    """Whether a piece is a wall, or an upright slab that is larger than a prop. A strap or a wheel is neither."""
    level, size = evidence.level, evidence.shown.size
    return bool(level.walls[piece] or (level.upright_slabs[piece] and size[piece] > size[prop]))


def _obstacles(evidence: Evidence, rows: Array, world: World) -> Obstacles:
    """What of a world is in the way of some props (k,), which is all but the floors that they are on or in."""
    level, props = evidence.level, evidence.survey.props
    shift = np.where(props.solid, props.offset, level.history.shift)
    return replace(on_floors(level, evidence.shown, shift, rows, evidence.survey.landed.floor), world=world)


def _sunk_on_purpose(evidence: Evidence, upper: Array, lower: Array) -> Array:
    """Which pairs overlap only where a prop that is meant to sink is in what it stands on, or under its floor."""
    level, props, count = evidence.level, evidence.survey.props, len(evidence.level)
    sinks = (~props.solid | (props.offset < 0))[upper]
    if not sinks.any():
        return sinks
    bodies = evidence.shown[np.unique(upper[sinks])]
    obstacles = _obstacles(evidence, bodies.ids, level.with_props(level.solids, evidence.seen))
    body, triangle, within = obstacles.cuts(bodies)
    other = obstacles.world.prop[parts_of(triangle)]
    cut = np.sort(pair_keys(bodies.ids[body[other >= 0]], other[other >= 0], count))
    return sinks & ~among(pair_keys(upper, lower, count), cut) & ~flagged(bodies.ids[within], count)[upper]


def _stacked_by_eye(evidence: Evidence, first: Array, second: Array, depth: Array) -> Array:
    """Which pairs overlap only because the upper one is a little too low on the other, which nobody can see."""
    shown = evidence.level.props.in_world(evidence.shown)
    bottom = shown.boxes[0][:, 2]
    upper, lower = np.where(bottom[first] > bottom[second], [first, second], [second, first])
    lift = np.minimum(evidence.level.by_eye[upper], evidence.level.by_eye[lower])
    found = (depth <= lift) & (bottom[upper] > bottom[lower] + lift)
    found[found] = ~cutting(shown[upper[found]].raised(lift[found]), shown[lower[found]])
    return found


def _lie_on_each_other(evidence: Evidence, small: Array, large: Array, relation: Array) -> Array:
    """Which pairs share volume only because one has no underside, and the other reaches into its hollow from below."""
    shown, found = evidence.shown, np.zeros(len(small), bool)
    for upper, lower, enclosing in ((large, small, Relation.INSIDE), (small, large, Relation.CONTAINS)):
        pairs = np.flatnonzero(np.isin(relation, (enclosing, Relation.COPLANAR)))
        pairs = pairs[[is_open_below(shown.shapes.meshes[shape]) for shape in shown.shape[upper[pairs]].tolist()]]
        found[pairs] |= shown.centres[lower[pairs], 2] < shown.boxes[0][upper[pairs], 2]
        rests = evidence.graph.rests(np.unique(upper[pairs]))
        for pair in pairs.tolist():
            hold = rests.holders(upper[pair]).get(lower[pair])
            found[pair] |= hold is not None and hold.depth <= evidence.level.slack[upper[pair]]
    return found


def in_walls(evidence: Evidence, asked: Array) -> list[Fault]:
    """The `asked` furnishings (n,) that cut into a wall, a ceiling or a cliff of the ground or of a platform."""
    level = evidence.level
    # A prop that was sunk into one wall of a corner, and cleared of the rest, no longer shows which that was.
    sunk_in_a_wall = level.props.each(lambda each: each.is_ambiguous and each.push_clear and not each.mode.solid)
    # Nobody has set the panels of a row into a wall: they only keep to their curve.
    must_be_clear = evidence.furnishings | (level.traits.in_row & ~level.plants & ~level.rocks)
    rows = np.flatnonzero(asked & must_be_clear & ~(sunk_in_a_wall & level.history.untouched))
    world = evidence.with_platforms(level.solids)
    obstacles, bodies = _obstacles(evidence, rows, world), evidence.shown[rows]
    body, triangle, _ = obstacles.cuts(bodies)
    cut, first = np.unique(body, return_index=True)
    bodies, parts = bodies[cut], parts_of(triangle[first])

    ways = np.concatenate([obstacles.compass(bodies), np.tile([-UP, UP], (len(bodies), 1, 1))], axis=1)
    depth = length(obstacles.exits(bodies, ways, bodies.size))
    depth = np.where(np.isnan(depth), bodies.extent[:, :2].min(1), depth)
    points = distance(world, bodies, bodies.margin, obstacles.counts(bodies)).other
    others = np.where(world.owner[parts] >= 0, world.owner[parts], ~parts)
    return [
        Fault(prop, Problem.IN_WALL, float(depth[row]), points[row], int(others[row]), Relation.CROSSING)
        for row, prop in enumerate(bodies.ids.tolist())
        if depth[row] > level.slack[prop]
    ]
