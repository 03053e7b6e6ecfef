"""Which of the surfaces over and under a prop is its floor.

A face that points down, with one of the same part pointing up above it, is the underside of a solid.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import UP, Array, arg_least, distinct, flagged, greatest, least, rank_in_group
from ..query.ray import DIRECTIONS, first_hits, inside, vertical_hits
from ..spatial.bodies import Bodies
from ..spatial.world import World, parts_of
from ..tolerances import APART, SUNK_SHARE, WALL_COSINE

FLAT_PROP_SHARE = 0.01  # A prop with no height can be sunk by this share of its size.
ROOM_RATIO = 2.5  # In a prop's heights: more space than this over a floor is a room, not the next block of a stair.
ROOM_WIDTH_SHARE = 0.7  # A solid that is narrower than this share of its height is a wall or a pillar, and no room.
SAME_SLOPE_COSINE = 0.85  # Steep ground that faces as the prop's own floor does is not a wall.


class Floors(NamedTuple):
    height: Array  # (n,) under the pivot; NaN where there is no floor
    normal: Array  # (n, 3) upward
    triangle: Array  # (n,) -1 where there is no floor
    flipped: Array  # (n,) the floor's faces point down
    layered: Array  # (n,) more than one surface lies over or under the pivot

    def at(self, rows: Array) -> "Floors":
        return Floors(*(field[rows] for field in self))

    def is_floor(self, body: Array, normal: Array) -> Array:
        """Which ground, by its normals (3, k), is floor to these bodies rather than wall or ceiling."""
        normal = normal * np.where(self.flipped[body] & (normal[2] < 0), -1, 1)
        return (normal[2] >= WALL_COSINE) | ((normal * self.normal[body].T).sum(0) >= SAME_SLOPE_COSINE)

    def plane_heights(self, body: Array, offsets: Array) -> Array:
        """The heights (k,) of these bodies' floors, continued to offsets (k, 2) from their pivots."""
        normal = self.normal[body]
        return self.height[body] - (offsets * normal[:, :2]).sum(1) / np.maximum(normal[:, 2], WALL_COSINE)


class Columns:
    """The surfaces that vertical lines through points (n, 3) meet."""

    def __init__(self, world: World, points: Array, slack: Array, ids: Array) -> None:
        self._world, self._points, self._ids = world, points, ids
        self.count, self.slack = len(points), slack
        self.query, self.triangle, self.height, self.normal = vertical_hits(world, points, slack, ids)
        self.layered = (
            greatest(self.query, self.height, self.count) > least(self.query, self.height, self.count) + slack
        )
        # A face that points down is a floor with flipped normals, unless its part has a top above it.
        self.walkable = self.normal[2] > 0
        if not self.walkable.all():
            first, own = distinct(np.array([self.query, parts_of(self.triangle)]))
            top = greatest(own[self.walkable], self.height[self.walkable], len(first))
            self.walkable |= top[own] < self.height - slack[self.query]

    def highest(self, allowed: Array, heights: Array | None = None) -> Array:
        """The highest allowed hit (n,) of each column, or -1."""
        hit = np.flatnonzero(allowed)
        values = -(self.height if heights is None else heights)[hit]
        return np.append(hit, -1)[arg_least(self.query[hit], values, self.count)]

    def standing(self, ceiling: Array) -> Array:
        """The highest floor hit (n,) at or below a height, or -1."""
        return self.highest(self.walkable & (self.height <= ceiling[self.query]))

    def surfacing(self, level: Array, stand: Array, headroom: Array | float = np.inf) -> Array:
        """The hit (n,) that a point rises to if it is under all ground or inside a solid; else `stand`."""
        hit = stand
        if (stand < 0)[self.query].any():
            hit = np.where(stand < 0, self.highest(self.walkable, -self.height), stand)
        going, start = self.layered, level
        while going.any():
            level = np.fmax(level, self.heights(hit)) + APART * self.slack
            tops = np.flatnonzero(going[self.query] & (self.normal[2] > 0) & (self.height > level[self.query]))
            tops = tops[np.argsort(self.height[tops], kind="stable")]
            tops = tops[distinct(np.array([self.query[tops], parts_of(self.triangle[tops])]))[0]]  # Each part's next.
            query = self.query[tops]
            solids = self._world.as_bodies(parts_of(self.triangle[tops]), self._ids[query])
            within = inside(solids, np.arange(len(tops)), np.column_stack([self._points[query, :2], level[query]]))
            risen = self.highest(flagged(tops[within], len(self.query)))
            going = risen >= 0
            if (first := going & (hit == stand) & (stand >= 0)).any():
                going &= ~self._in_a_room(first, start, stand, headroom)
            hit = np.where(going, risen, hit)
        return hit

    def _in_a_room(self, asked: Array, level: Array, stand: Array, headroom: Array | float) -> Array:
        """A shell that faces outwards is a room, and no solid, where it is wide and has a floor with headroom (n,)."""
        floor, part = self.heights(stand), np.append(parts_of(self.triangle), -1)
        under = (self.height >= (floor - self.slack)[self.query]) & (self.height <= (level + self.slack)[self.query])
        over = self.highest(self.height > np.fmax(level, floor + self.slack)[self.query], -self.height)
        covered, height = flagged(self.query[under & (self.normal[2] < 0)], self.count), self.heights(over) - floor
        rows = np.flatnonzero(asked & ~covered & (part[stand] == part[over]) & (height > headroom))
        middles = np.column_stack([self._points[rows, :2], (floor + height / 2)[rows]]).repeat(4, axis=0)
        shells, ways = (
            self._world.as_bodies(part[stand[rows]], self._ids[rows]),
            np.tile(DIRECTIONS[2:], (len(rows), 1)),
        )
        _, leave = first_hits(shells, np.arange(len(rows)).repeat(4), middles, ways)
        return flagged(rows[leave.reshape(-1, 2, 2).sum(2).min(1) >= ROOM_WIDTH_SHARE * height[rows]], self.count)

    def storeys(self) -> Array:
        """For each hit on a floor, how many floors of the same part lie under it and over it (hits, 2)."""
        hits = np.flatnonzero(self.walkable)
        _, building = distinct(np.array([self.query[hits], parts_of(self.triangle[hits])]))
        order = np.lexsort((self.height[hits], building))
        under = rank_in_group(building[order])
        over = np.bincount(building)[building[order]] - under - 1
        storeys = np.zeros((len(self.query), 2))
        storeys[hits[order]] = np.column_stack([under, over])
        return storeys

    def heights(self, hit: Array) -> Array:
        return np.append(self.height, np.nan)[hit]

    def floors(self, hit: Array) -> Floors:
        normal = np.append(self.normal, UP[:, None], axis=1)[:, hit].T
        flipped = normal[:, 2] < 0
        normal[flipped] *= -1
        return Floors(self.heights(hit), normal, np.append(self.triangle, -1)[hit], flipped, self.layered.copy())


def sunk_reach(bodies: Bodies) -> Array:
    return np.maximum(SUNK_SHARE * bodies.extent[:, 2], FLAT_PROP_SHARE * bodies.size) + bodies.margin


def _headroom(bodies: Bodies) -> Array:
    return ROOM_RATIO * bodies.extent[:, 2] + bodies.margin


def engulfed(world: World, bodies: Bodies, points: Array) -> Array:
    """Which bodies (n,) have all of some points (n, k, 3) in solids or under the ground."""
    each, points = points.shape[1], points.reshape(-1, 3)
    columns = Columns(world, points, bodies.noise.repeat(each), bodies.ids.repeat(each))
    stand = columns.standing(points[:, 2])
    return (columns.surfacing(points[:, 2], stand, _headroom(bodies).repeat(each)) != stand).reshape(-1, each).all(1)


def find_floors(
    world: World, columns: Columns, bodies: Bodies, level: Array, reach: Array, use_feet: bool
) -> tuple[Floors, Array]:
    """The floors of bodies whose pivots are in `columns` at heights `level`, and how far each must rise.

    Where the pivot wants a lift or has no floor, the feet have their say, so that a table is not lifted by the
    stool under it, nor a cupboard by the wall that its middle is in.
    """
    stand = columns.standing(level + reach)
    risen = columns.surfacing(level, stand, _headroom(bodies))
    floors = columns.floors(risen)
    lift = floors.height - level
    depth = lift * floors.normal[:, 2]  # Under a steep face, mere rounding is a long way up.
    rows = np.flatnonzero(~(depth <= bodies.margin) & use_feet)
    if not len(rows):
        return floors, np.where(lift > bodies.margin, lift, 0)

    feet = _Feet(world, bodies[rows], reach[rows])
    in_the_open = _is_in_the_open(world, feet, stand[rows], risen[rows], lift[rows])
    # One that is in the open stays on the floor that it has, and does not rise through what it is partly in.
    feet.stay_down(in_the_open)
    risen[rows] = np.where(in_the_open & (stand[rows] >= 0), stand[rows], risen[rows])
    floors = columns.floors(risen)

    lift[rows], over_a_wall = _middle_lift(feet, (floors.height - level)[rows], in_the_open)
    in_a_cliff = (risen[rows] >= 0) & (floors.normal[rows, 2] < WALL_COSINE) & (feet.are_level().sum(1) > 0)
    lift[rows[in_a_cliff]] = _lift_beside_a_cliff(feet, in_a_cliff)

    # Where the pivot has no floor that counts, that of the highest foot stands in.
    bare = np.flatnonzero((risen[rows] < 0) | in_a_cliff | over_a_wall)
    for field, values in zip(floors, feet.highest_floors(bare)):
        field[rows[bare]] = values
    return floors, np.where(lift > bodies.margin, lift, 0)


class _Feet:
    """The floors under the four outermost vertices of each body's base. Arrays are (n, 4)."""

    def __init__(self, world: World, bodies: Bodies, reach: Array) -> None:
        self.bodies, self.reach = bodies, reach
        points = bodies.to_world(bodies.shapes.base.feet[bodies.shape])
        self.level = points[:, :, 2]
        self._columns = Columns(world, points.reshape(-1, 3), bodies.noise.repeat(4), bodies.ids.repeat(4))
        stand = self._columns.standing((self.level + reach[:, None]).ravel())
        self._stand = stand.reshape(-1, 4)
        self._hit = self._columns.surfacing(self.level.ravel(), stand, _headroom(bodies).repeat(4)).reshape(-1, 4)
        self.floor = self._columns.heights(self._hit)  # NaN for a foot that has none, or whose floor does not count.

    def are_free(self) -> Array:
        """Which have a floor, and are in no solid."""
        return (self._hit == self._stand) & (self._hit >= 0)

    def are_level(self) -> Array:
        """Which are free, over a floor that is no cliff."""
        normal = self._columns.floors(self._hit.ravel()).normal
        return self.are_free() & (normal[:, 2].reshape(-1, 4) >= WALL_COSINE)

    def stay_down(self, bodies: Array) -> None:
        """The feet of some bodies (n,) keep the floors that they are over, even inside a solid."""
        self._hit = np.where(bodies[:, None] & (self._stand >= 0), self._stand, self._hit)
        self.floor = self._columns.heights(self._hit)

    def highest_floors(self, rows: Array) -> Floors:
        highest = np.nan_to_num(self.floor[rows], nan=-np.inf).argmax(1)
        return self._columns.floors(self._hit.ravel()).at(4 * rows + highest)


def _is_in_the_open(world: World, feet: _Feet, stand: Array, risen: Array, lift: Array) -> Array:
    """The first vote: which bodies (n,) are only beside the solid that they are partly in.

    A free foot or a free pivot says so. With all of those in a high wall, a top that sticks out still does.
    """
    bodies = feet.bodies
    found = (feet.are_free().sum(1) > 0) | ((risen == stand) & (stand >= 0))
    deep = np.flatnonzero(~found & (stand >= 0) & (lift > bodies.size))
    if len(deep):
        tops = bodies[deep].to_world(bodies.shapes.extreme_points[bodies.shape[deep]])
        found[deep] = ~engulfed(world, bodies[deep], tops)
    return found


def _middle_lift(feet: _Feet, pivot_lift: Array, in_the_open: Array) -> tuple[Array, Array]:
    """The second vote: the median (n,) of the lifts that the feet and the pivot want, and which pivots (n,) abstain.

    The top of a wall that has no floor under it is no floor to a body in the open, so a point in that has no vote.
    """
    votes = np.column_stack([feet.floor - feet.level, pivot_lift])
    abstains = in_the_open[:, None] & (votes > (feet.bodies.size + feet.reach)[:, None])
    votes[abstains] = np.nan
    feet.floor[abstains[:, :4]] = np.nan
    votes.sort(1)
    middle = np.maximum(np.isfinite(votes).sum(1) - 1, 0) // 2
    return votes[np.arange(len(votes)), middle], abstains[:, 4]


def _lift_beside_a_cliff(feet: _Feet, in_a_cliff: Array) -> Array:
    """The third vote: a body (n,) whose middle is in a cliff keeps the floor that its level feet are on."""
    feet.floor[in_a_cliff[:, None] & ~feet.are_level()] = np.nan
    return np.nanmax((feet.floor - feet.level)[in_a_cliff], 1)
