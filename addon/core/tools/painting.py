"""Painting: which of some wanted copies have ground and room. Nothing is pushed, and nothing else moves."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, chunks, flagged, length, unit
from ..collide.relation import Relation, relations
from ..drop.landing import land
from ..level.keep_clear import entering, near_places, on_roads, under_water
from ..level.last_drop import LastDrop
from ..level.level import PLATFORM_SHARE, Level, Traits
from ..level.obstacles import on_floors
from ..level.plan import Plan
from ..mesh.upright import AXES
from ..place.floors import Columns, engulfed, sunk_reach
from ..place.props import Outcome, Placements, Props
from ..place.push import Obstacles
from ..spatial.bodies import Bodies
from ..spatial.tree import meeting_boxes
from ..spatial.world import World, parts_of
from ..steps import finish
from ..tolerances import STEP_SHARE, WALL_COSINE

ON_PROP_SHARE = 0.03  # Of a copy's size: a point this little under the top of a prop is on it.
PANEL_RATIO = 3  # A prop this many times as long as it is wide hangs with a broad side to its wall.
OFF_CENTRE_SHARE = 0.1  # Of a prop's size: an origin this far to one side is on its back.
COPIES_AT_ONCE = 512  # Each is compared with all the others, which in a heap takes the square of this.


class Copies(NamedTuple):
    """Copies of some of a level's props."""

    model: Array  # (k,) the prop that each is a copy of
    change: Array  # (k, 4, 4) from that prop's place in the world to the copy's

    @classmethod
    def in_place(cls, props: Array) -> "Copies":
        return cls(props, np.tile(np.eye(4), (len(props), 1, 1)))

    def at(self, rows: Array) -> "Copies":
        return Copies(self.model[rows], self.change[rows])

    def joined(self, other: "Copies") -> "Copies":
        return Copies(np.append(self.model, other.model), np.concatenate([self.change, other.change]))

    def bodies(self, models: Bodies) -> Bodies:
        """They are numbered from zero, and are measured anew, as a change may scale them."""
        moved = models[self.model].transformed(self.change)
        return Bodies(moved.shapes, moved.shape, moved.linear, moved.origin, np.arange(len(moved)))


class Shunning(NamedTuple):
    """Which props (n,) stay off the places that do not keep out every copy."""

    roads: Array
    water: Array

    def of_last(self, models: Array, count: int) -> "Shunning":
        """For a level of `count` props, whose last are copies of these models (k,)."""
        return Shunning(*(np.pad(flags[models], (count - len(models), 0)) for flags in self))


def level_of(level: Level, props: Props, copies: Copies, chosen: Array) -> Level:
    """A level on the same ground, whose props are copies (k,) of these, which are in world space. None has a past."""
    rows = copies.model
    own = Props.fresh(copies.bodies(props.shown), props.options, props.rule[rows])
    own = replace(own, front=np.where(props.front[rows] >= 0, props.front[rows], _fronts(props.shown[rows])))
    traits = Traits(*(each[rows] for each in level.traits))._replace(chosen=chosen)
    history = replace(
        level.history,
        last=LastDrop.none(len(rows)),
        props=own,
        matrices=copies.change @ level.history.matrices[rows],
        same_options=np.zeros(len(rows), bool),
        bare_ground=level.history.bare_ground.for_rows(rows),
    )
    ground, solids = level.ground.for_rows(rows), level.solids.for_rows(rows)
    return replace(level, ground=ground, solids=solids, props=own, traits=traits, history=history)


def _fronts(models: Bodies) -> Array:
    """Which of its AXES (k,) each would have facing the room. A model may stand anywhere, so no wall tells that.

    It is the side away from an origin that is on the back, or else the one that Blender's front view shows.
    """
    ahead = (models.centres - models.origin) * (1, 1, 0)
    ahead[length(ahead) <= OFF_CENTRE_SHARE * models.size] = (0, -1, 0)
    facing = np.einsum("kia,ki->ka", unit(models.linear, 1) @ AXES.T, ahead)
    is_panel = models.extent[:, 1] > PANEL_RATIO * models.extent[:, 0]
    barred = (AXES[:, 2] != 0) | (is_panel[:, None] & (AXES[:, 1] != 0))
    return np.where(barred, -np.inf, facing).argmax(1)


def floor_props(bodies: Bodies, painted: Array) -> Array:
    """The props (n,) that are painted on as the ground is, such as tiles and roads. A `painted` one (n,) is not."""
    return (bodies.extent[:, 2] < PLATFORM_SHARE * bodies.extent[:, 1]) & ~painted


def floors_under(world: World, is_floor: Array, bodies: Bodies, points: Array) -> tuple[Array, Array]:
    """The height (k,) of the floor that each point (k, 3) picks for a body, NaN with none; and its prop (k,), or -1.

    That is the highest floor which the body has at most sunk into, or else the lowest above it.
    A point that is inside a prop does not pick that one's top, unless that `is_floor` (props,).
    """
    columns = Columns(world, points, bodies.noise, bodies.ids)
    firm = np.append(is_floor, True)[world.owner[parts_of(columns.triangle)]]
    reach = np.where(firm, sunk_reach(bodies)[columns.query], ON_PROP_SHARE * bodies.size[columns.query])
    under = columns.highest(columns.walkable & (columns.height <= points[columns.query, 2] + reach))
    floors = columns.floors(np.where(under >= 0, under, columns.highest(columns.walkable & firm, -columns.height)))
    return floors.height, np.append(world.owner, -1)[parts_of(floors.triangle)]


def seat_copies(level: Level, wanted: Array, painted: Array, spacing: float, shunning: Shunning) -> Placements:
    """Place the `wanted` props (n,), which start on their floors, each by itself. Of two that meet, the first stays.

    `painted` (n,) are all the copies, old and new. Each keeps a gap of `spacing` to the props beside it.
    """
    props, plan = level.props, Plan.freeing(level, wanted)
    placements = Placements.unplaced(props.shown)
    finish(land(level.with_options(np.flatnonzero(wanted), lambda own: replace(own, stack=False)), plan, placements))
    poses = placements.of(props.shown)

    # A drop lifts a prop out of a solid, but a copy that was meant for the floor does not belong on the roof.
    risen = props.falls & (placements.floor > props.pivot_points(props.start)[:, 2] + sunk_reach(props.start))
    rows = np.flatnonzero(placements.placed & ~risen)
    placements.outcome[rows] = outcomes_by_place(level, placements, rows, shunning)
    rows = rows[placements.placed[rows]]
    rows = rows[~_are_on_a_brink(level, poses, placements.floor, rows)]
    rows = rows[~_are_blocked(level, poses, placements.shift, rows)]
    kept = Room(level, poses, placements.support, painted, spacing).first_come(rows)
    placements.outcome[placements.placed & ~flagged(kept, len(level))] = Outcome.NO_ROOM
    return placements


def outcomes_by_place(level: Level, placements: Placements, rows: Array, shunning: Shunning) -> Array:
    """For some placed copies (k,): the place that keeps each out, as an `Outcome`, or else PLACED."""
    props, outcomes = level.props, np.full(len(level), Outcome.PLACED)
    poses = placements.of(props.shown)

    asked = rows[shunning.roads[rows]]
    outcomes[asked[on_roads(level, poses[asked])]] = Outcome.ON_ROAD

    asked = rows[shunning.water[rows]]
    on_floor = props.in_world(poses[asked].raised(level.tolerance - placements.shift[asked]))
    is_wet = under_water(level, asked, props.pivot_points(on_floor), props.ups[asked], on_floor.extent[:, 2])
    outcomes[asked[is_wet]] = Outcome.UNDER_WATER

    row, place = entering(level, poses[rows], *near_places(level, poses[rows]))
    copy, is_zone = rows[row], level.places.is_zone[place]
    outcomes[copy[~is_zone & ~level.rugs[copy]]] = Outcome.IN_DOORWAY
    outcomes[copy[is_zone]] = Outcome.IN_ZONE
    return outcomes[rows]


def _are_on_a_brink(level: Level, poses: Bodies, floor: Array, rows: Array) -> Array:
    """Which of the rows (k,) have a sheer drop from their floors (n,) less than half way out to any of their feet."""
    bodies, staying = poses[rows], poses[np.flatnonzero(~level.traits.chosen)]
    arms = (bodies.to_world(bodies.shapes.base.feet[bodies.shape]) - bodies.bases[:, None]) / 2
    body = np.arange(len(rows)).repeat(arms.shape[1])
    points = (bodies.bases[:, None] + arms).reshape(-1, 3)
    columns = Columns(level.with_props(level.ground, staying), points, bodies.noise[body], rows[body])
    drop = floor[rows[body]] - columns.heights(columns.standing(bodies.boxes[1][body, 2]))
    steepest = length(arms).ravel() * np.tan(np.arccos(WALL_COSINE)) + STEP_SHARE * bodies.size[body]
    return flagged(body[drop > steepest], len(rows)) & level.props.falls[rows]


def _are_blocked(level: Level, poses: Bodies, shift: Array, rows: Array) -> Array:
    """Which of the rows (k,) a drop would push out of a wall or a prop that stays, or are wholly inside a solid."""

    def in_the_way(prop: Array, other: Array) -> Array:
        return ~level.traits.chosen[other] & (level.rugs[prop] == level.rugs[other])

    if not len(rows):
        return np.zeros(0, bool)
    obstacles = replace(on_floors(level, poses, shift, rows), world=level.with_props(level.solids, poses, in_the_way))
    bodies = poses[rows]
    return obstacles.block(bodies, np.zeros(len(rows))) | engulfed(level.solids, bodies, bodies.summits[:, None])


class Room:
    """Whether copies are clear of the props beside them: under the ground too, and whatever their kinds allow."""

    def __init__(self, level: Level, poses: Bodies, support: Array, painted: Array, spacing: float) -> None:
        self._level, self._poses, self._in_world = level, poses, level.props.in_world(poses)
        self._support, self._painted, self._spacing = support, painted, spacing
        self._is_floor = floor_props(self._in_world, painted)

    def first_come(self, rows: Array) -> Array:
        """Those of some copies (k,) that are clear of the props that stay, and of each earlier one that is kept."""
        present = ~self._level.traits.chosen
        for some in chunks(len(rows), COPIES_AT_ONCE):
            waiting = self._clear_of(rows[some], np.flatnonzero(present))
            while len(waiting):
                later, earlier = self._near(waiting, waiting)
                must_wait = np.isin(waiting, later[earlier < later])
                present[waiting[~must_wait]] = True
                waiting = self._clear_of(waiting[must_wait], waiting[~must_wait])
        return rows[present[rows]]

    def _near(self, copies: Array, others: Array) -> tuple[Array, Array]:
        """(copy, other) whose boxes are within the spacing."""
        low, high = self._in_world.boxes
        reach = low[copies] - self._spacing, high[copies] + self._spacing
        copy, other = meeting_boxes(reach, (low[others], high[others]))
        return copies[copy], others[other]

    def _is_beside(self, copy: Array, other: Array) -> Array:
        level = self._level
        is_under = self._is_floor[other] | (self._support[copy] == other)
        return ~is_under & (level.rugs[copy] == level.rugs[other]) & (self._poses.size[other] > 0)

    def _clear_of(self, copies: Array, others: Array) -> Array:
        if not len(copies) or not len(others):
            return copies
        copy, other = self._near(copies, others)
        copy, other = (side[self._is_beside(copy, other)] for side in (copy, other))
        if not len(copy):
            return copies
        relation = relations(self._in_world[copy], self._in_world[other])
        indoors = (relation == Relation.INSIDE) & self._level.is_platform(copy, other) & ~self._painted[other]
        blocked = copy[(relation > Relation.TOUCHING) & ~indoors]
        if self._spacing and len(asked := np.setdiff1d(copy, blocked)):
            blocked = np.append(blocked, asked[self._are_crowded(asked, np.unique(other))])
        return np.setdiff1d(copies, blocked)

    def _are_crowded(self, copies: Array, others: Array) -> Array:
        level = self._level
        no_ground = World(level.solids.forest, level.solids.parts[others[:0]]).turned(level.props.frames)
        obstacles = Obstacles(level.with_props(no_ground, self._poses[others], self._is_beside))
        return np.isfinite(obstacles.crowding(self._poses[copies], np.full(len(copies), self._spacing)).distance)
