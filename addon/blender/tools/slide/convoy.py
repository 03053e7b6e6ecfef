"""The dragged props as one layout with their loads, which can be put down at any point."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ....core.arrays import UP, Array, cross, unit
from ....core.drop.landing import carry_riders
from ....core.drop.plans import graph_of_chosen
from ....core.drop.structures import as_bodies, hanging_along, leaders_of
from ....core.level.cuts import may_cut
from ....core.level.loads import chain, with_loads
from ....core.level.plan import Plan, Role
from ....core.place.floors import Floors
from ....core.place.options import Options
from ....core.place.pipeline import place
from ....core.place.props import Placements
from ....core.place.push import Footing, Obstacles
from ....core.place.sketch import sketch
from ....core.rotation import axis_angle, turn_between
from ....core.spatial.bodies import Bodies
from ....core.spatial.world import FACE_BITS
from ....core.steps import finish
from ....core.tolerances import WALL_COSINE
from ...level.reading import Reading, aimed_level
from ...level.writing import worlds_for

HOVER_SHARE = 0.05  # Props start this share of their height over their floor.


class Place(NamedTuple):
    """Where the leading prop's pivot is to go, in world space."""

    point: Array  # (3,)
    normal: Array  # (3,) of the surface there
    yaw: float  # About that, from the heading that the props had at first.


class Convoy:
    def __init__(self, reading: Reading) -> None:
        reading, self.plan, pieces = _planned(reading)
        self.reading = reading
        # A piece is not dropped by itself here, so any record that it has only goes along.
        self.plan_to_record = self.plan.giving(Role.RIDES, pieces)
        level, props = reading.level, reading.props
        self.free = np.flatnonzero(self.plan.free)  # (k,) the props that are seated. Their loads ride.
        self.placements = Placements.unplaced(props.shown)
        self.aims = props.frames is not None  # Some go to a wall, a ceiling or a planet.

        self._props = replace(reading.unaimed.props, front=props.front).with_options(
            np.arange(len(level)), _for_dragging
        )
        self._riders = self.plan.start[np.flatnonzero(self.plan.rides)]
        self.at_first = props.in_world(props.shown)
        self.pivots = self.at_first.to_world(props.pivots(self.at_first))  # (n, 3) at first
        self._ups = props.ups

        staying = props.shown[np.flatnonzero(self.plan.fixed & ~reading.scope.chosen)]
        allowed = may_cut(level, props.shown)
        self.ground = level.among_neighbours(self.plan.fixed).turned(None)
        self.solids = level.with_ground(level.solids, staying, lambda prop, other: ~allowed(prop, other)).turned(None)

    def lead_for(self, obj: Object) -> int:
        """The free prop that an object is a part of or rides on, or else the first."""
        groups = self.reading.scope.groups
        own = next((row for row, group in enumerate(groups) if obj in group), int(self.free[0]))
        lowest = chain(self.plan.carrier_of, own)[-1]
        return lowest if self.plan.free[lowest] else int(self.free[0])

    def home(self, lead: int) -> Place:
        """Where the props were at first."""
        return Place(self.pivots[lead], self._ups[lead], 0.0)

    def heading(self, lead: int) -> float:
        """Of the leading object's own X at first, or of its Y if X is up."""
        x, y, _ = self.reading.scope.matrices[lead, :3, int(self.reading.axis[lead] % 3 == 0)]
        return math.atan2(y, x)

    @property
    def bodies(self) -> Bodies:
        """All the props where they are now, each in its frame."""
        return self.placements.of(self.reading.props.shown)

    def pivot(self, lead: int) -> Array:
        """Where (3,) a prop's pivot is now, but for its offset and embedding."""
        props = self.reading.props
        body = props.in_world(self.bodies[[lead]].raised(-self.placements.shift[lead]))
        return props.pivot_points(body)[0]

    def on_floors(self) -> tuple[Obstacles, Bodies]:
        """What is in the way of the free props, and those props lifted out of the ground that they are sunk in."""
        placements, bodies = self.placements, self.bodies
        neither = np.zeros(len(bodies), bool)
        triangle = placements.part.astype(np.int64) << FACE_BITS  # Only its part matters.
        floors = Floors(np.nan_to_num(placements.floor), placements.normal, triangle, flipped=neither, layered=neither)
        lifted = bodies[self.free].raised(-np.minimum(placements.shift[self.free], 0))
        return Obstacles(self.solids, Footing.on_top(floors, bodies.bases)), lifted

    def owner_of(self, part: int) -> Object:
        """The object that a part of the solids belongs to."""
        scope, prop = self.reading.scope, self.solids.owner[part]
        return scope.leaders[prop] if prop >= 0 else scope.snapshot.owners[scope.solid[part]]

    def put(self, lead: int, wanted: Place, roughly: bool) -> bool:
        """Seat the props and show them there. If any would have no ground, none moves."""
        reading = self.reading
        if (turn := self._turn(lead, wanted)) is None:
            return False
        starting = replace(self._props, start=self._starts(lead, wanted, turn))
        level = aimed_level(reading.unaimed, starting, self.ground, reading.transforms, reading.scope)
        props = level.props
        ground, starts = self.ground.turned(props.frames), props.start[self.free]
        seats = sketch(ground, props, starts) if roughly else finish(place(ground, props, starts))
        if not seats.placed.all():
            return False

        self.reading = reading = replace(reading, level=level)
        self.placements = Placements.unplaced(props.shown)
        self.placements.put(self.free, seats)
        plan = replace(self.plan, start=props.shown.replaced(self._riders.ids, self._riders))
        carry_riders(props, plan, self.placements)
        moving = np.flatnonzero(self.placements.placed[reading.scope.prop])
        reading.transforms.write(moving, worlds_for(reading, self.placements)[moving])
        return True

    def _turn(self, lead: int, wanted: Place) -> Array | None:
        """The turn (3, 3) of the whole layout, which goes round with a wall or a planet. None off the wall."""
        options, up = self._props.options[self._props.rule[lead]], self._ups[lead]
        yaw = 0.0 if self.reading.freedom.heading_locked[lead] else wanted.yaw
        turn = axis_angle(up, np.array([yaw]))[0]
        if options.toward == "WALL":
            if abs(wanted.normal[2]) >= WALL_COSINE:
                return None
            facing = unit(wanted.normal * (1, 1, 0))
            swing = math.atan2(cross(up, facing)[2], up @ facing)
            return axis_angle(UP, np.array([swing]))[0] @ turn
        return turn_between(up[None], wanted.normal[None])[0] @ turn if options.aims else turn

    def _starts(self, lead: int, wanted: Place, turn: Array) -> Bodies:
        """The poses to fall from. On a floor, all the pivots are just over its plane."""
        arms, normal = (self.pivots - self.pivots[lead]) @ turn.T, wanted.normal
        if not self.aims:
            arms[:, 2] = -(arms[:, :2] @ normal[:2]) / normal[2] if normal[2] >= WALL_COSINE else 0
            if normal[2] > 0:
                arms[:, 2] += HOVER_SHARE * self.at_first.extent[:, 2]
        change = np.tile(np.eye(4), (len(arms), 1, 1))
        change[self.free, :3, :3] = turn
        change[self.free, :3, 3] = (wanted.point + arms - self.pivots @ turn.T)[self.free]
        bodies = self._props.shown.transformed(change)
        return self._props.constrain(bodies, bodies, self._props.pivots(bodies))


def _for_dragging(options: Options) -> Options:
    """Nothing is pushed, since a drag stops at obstacles instead; and nothing is simulated."""
    return replace(options.unturned() if options.mode.simulated else options, push_clear=False, stack=False)


def _planned(reading: Reading) -> tuple[Reading, Plan, Array]:
    """The reading with each dragged structure as one body, the plan, and the pieces (n,) of those structures.

    Whatever selected prop stands or hangs on a dragged one rides on it, and with Carry so does any other.
    """
    level, chosen = reading.level, reading.level.traits.chosen
    graph = graph_of_chosen(level)
    held = graph.whole(reading.immovable)
    plan = hanging_along(graph, Plan.freeing(level, chosen & ~held))
    pieces = graph.in_structures & plan.free
    if pieces.any():
        leader_of = leaders_of(graph, pieces)
        unaimed, _ = as_bodies(reading.unaimed, plan, leader_of)
        level, plan = as_bodies(level, plan, leader_of)
        reading = replace(reading, level=level, unaimed=unaimed)
    if not level.props.each(lambda options: options.carry)[chosen].any():
        held = held | ~chosen
    plan = with_loads(level, plan, plan.free, held)
    return reading, plan.giving(Role.RIDES, plan.carriers >= 0), pieces
