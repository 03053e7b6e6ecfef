"""Structures in a drop: which of them stay, which go with what they hang on, and how the others are seated as one."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, Boxes, Pairs, flagged, members
from ..level.graph import NO_HOST, NO_PART, Graph
from ..level.level import Level
from ..level.loads import with_loads
from ..level.plan import NO_CARRIER, Plan, Role
from ..mesh.mesh import POINT
from ..place.options import Options
from ..spatial.bodies import Bodies, Shapes
from ..spatial.tree import meeting_boxes
from ..spatial.world import Parts
from ..steps import Steps
from .dropped import Dropped, Left
from .pile import Simulation
from .seat import seat


def reasons_to_leave(graph: Graph, immovable: Array) -> Array:
    """Why (n,) each member is left. A reason of one piece is one for its structure, and a later reason wins."""
    level, count = graph.level, len(graph.level)
    asked = graph.members & level.traits.auto & level.traits.is_object
    left = np.full(count, Left.NO)
    left[graph.whole(immovable) & ~immovable] = Left.HELD
    if level.chosen_ground.any():
        left[graph.whole(_over_chosen_ground(level, asked & level.is_kind("FLYING")))] = Left.FLIES
        rows = np.flatnonzero(asked & graph.pieces)
        walls = graph.walls_of(rows)
        on_a_wall = flagged(rows[(walls != NO_PART) & level.chosen_ground[walls]], count)
        left[graph.whole(on_a_wall)] = Left.ON_A_WALL
    rows = np.flatnonzero(graph.in_structures)
    on_a_floor = flagged(rows[graph.on_floors(rows)], count)
    left[graph.whole(on_a_floor)] = Left.STANDS
    return np.where(asked, left, Left.NO)


def _over_chosen_ground(level: Level, asked: Array) -> Array:
    """Which of some props (n,) have chosen ground over or under them, or no ground at all."""
    rows = np.flatnonzero(asked)
    prop, part = _meeting_in_plan(level.props.in_world(level.props.shown[rows]).boxes, level.solids.parts.boxes)
    has_ground = flagged(rows[prop], len(level))
    return flagged(rows[prop[level.chosen_ground[part]]], len(level)) | (asked & ~has_ground)


def _meeting_in_plan(boxes: Boxes, others: Boxes) -> Pairs:
    everywhere = np.array([0, 0, np.inf])
    return meeting_boxes((boxes[0] - everywhere, boxes[1] + everywhere), others)


def hanging_along(graph: Graph, plan: Plan) -> Plan:
    """The plan in which the free pieces that hang on another member go with it."""
    rows = np.flatnonzero(plan.free & (graph.host != NO_HOST))
    host_of = dict(zip(rows.tolist(), graph.host[rows].tolist()))
    return plan.riding(graph.level.props.shown[rows]).carried(host_of)


def seat_whole(
    graph: Graph, level: Level, plan: Plan, carriers: Array, immovable: Array, simulate: Simulation | None = None
) -> Steps[Dropped]:
    """Carry out a plan, with the loads of some carriers (n,). A structure with a free piece is seated as one body."""
    level = _bearing_as_seen(graph, replace(level, joints=graph.joint_keys))
    as_one = graph.in_structures & graph.whole(plan.free)
    if not as_one.any():
        plan = with_loads(level, plan, carriers, immovable)
        return Dropped.of(plan, (yield from seat(level, plan, simulate)))

    leader_of = leaders_of(graph, as_one)
    merged, plan = as_bodies(level, plan, leader_of)
    followers = as_one & ~plan.free
    plan = with_loads(merged, plan, carriers & ~followers, immovable)
    placements = yield from seat(merged, plan, simulate)

    # Each leader gets its own shape back, and every piece counts as placed by itself.
    shown, bodies, leaders = level.props.shown, merged.props.shown, np.unique(list(leader_of.values()))
    placements.pose(leaders, shown[leaders].carried(bodies[leaders], placements.of(bodies)[leaders]))
    placements.outcome[list(leader_of)] = placements.outcome[list(leader_of.values())]
    placements.shift[as_one] = 0
    plan = replace(plan.giving(Role.FREE, as_one), carriers=np.where(as_one, NO_CARRIER, plan.carriers))
    return Dropped.of(plan, placements)._replace(as_one=as_one)


def _bearing_as_seen(graph: Graph, level: Level) -> Level:
    """The level in which no piece that is joined or bears others is a tree, whatever its shape suggests."""
    guessed = np.flatnonzero(graph.pieces & level.plants)
    bearing = graph.in_structures | flagged(graph.bearing(guessed), len(level))
    if not (bearing & level.plants).any():
        return level
    kinds = np.where(bearing & level.plants, "PROP", level.traits.kind)
    return replace(level, traits=level.traits._replace(kind=kinds))


def leaders_of(graph: Graph, pieces: Array) -> dict[int, int]:
    """For each of some pieces (n,), the one that stands for its structure: the largest that is not for a wall."""
    props, rows = graph.level.props, np.flatnonzero(pieces)
    # Position breaks a tie, so that the order of the props does not.
    rows = rows[np.lexsort((*props.shown.origin[rows].T, -props.shown.size[rows], props.mounts[rows]))]
    first: dict[int, int] = {}
    return {row: first.setdefault(label, row) for row, label in zip(rows.tolist(), graph.structure[rows].tolist())}


def as_bodies(level: Level, plan: Plan, leader_of: dict[int, int]) -> tuple[Level, Plan]:
    """The level and the plan in which some structures are one body each: the leader is free, and the others ride."""
    merged, leaders = _merged(level, leader_of), np.unique(list(leader_of.values()))
    followers = {piece: leader for piece, leader in leader_of.items() if piece != leader}
    bodies = merged.props.shown
    plan = replace(plan, start=bodies.posed(plan.start.linear, plan.start.origin)).giving(Role.FREE, leaders)
    return merged, plan.starting(merged.props.start[leaders]).riding(bodies[list(followers)]).carried(followers)


def _merged(level: Level, leader_of: dict[int, int]) -> Level:
    """The level in which each leader has the shape of its whole structure, and the other pieces have none."""
    props, shown = level.props, level.props.shown
    meshes, no_shape = [*shown.shapes.meshes, POINT], len(shown.shapes.meshes)
    shape, linear = shown.shape.copy(), shown.linear.copy()
    pieces, leaders = np.array(list(leader_of.items())).T
    falling = []
    for leader, own in members(leaders):
        if props.mounts[leader]:  # The others only ride on it, to its wall.
            continue
        in_its_frame = props.in_frames(replace(props.in_world(shown[pieces[own]]), ids=leaders[own]))
        whole, _ = Parts.of(in_its_frame.moved(-shown.origin[leader])).flattened()
        shape[pieces[own]] = no_shape
        shape[leader], linear[leader] = len(meshes), np.eye(3)
        meshes.append(whole)
        falling.append(leader)

    wheels = [*shown.shapes.named_wheels, *[None] * (len(meshes) - len(shown.shapes.meshes))]
    bodies = Bodies(Shapes(meshes, wheels), shape, linear, shown.origin, shown.ids)
    start = bodies.posed(props.start.linear, props.start.origin).replaced(np.array(falling, int), bodies[falling])
    props = replace(props, shown=bodies, start=start).with_options(np.array(falling, int), _as_a_building)
    # Only a zone turns a structure aside.
    zones = level.places.solids[np.flatnonzero(level.places.is_zone)]
    in_the_open = np.delete(falling, _meeting_in_plan(props.in_world(bodies[falling]).boxes, zones.boxes)[0])
    props = props.with_options(in_the_open.astype(int), lambda options: replace(options, push_clear=False))
    traits = level.traits._replace(kind=np.where(flagged(falling, len(level)), "BUILDING", level.traits.kind))
    return replace(level, props=props, traits=traits, history=replace(level.history, props=props))


def _as_a_building(options: Options) -> Options:
    """Straight down and unturned, until no daylight shows under it."""
    return replace(options, contact="EMBED", align="KEEP", stack=True, rooted=False)
