"""Which of the surfaces over and under a prop is its floor."""

from typing import NamedTuple

import numpy as np

from ..arrays import UP, Array, arg_least, distinct, flagged, greatest, least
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

    @property
    def steepest_grades(self) -> Array:
        """The greatest rise (n,) for each unit in plan of any ground that is floor to each body."""
        beyond_own = np.arccos(np.minimum(self.normal[:, 2], 1)) + np.arccos(SAME_SLOPE_COSINE)
        return np.tan(np.clip(beyond_own, np.arccos(WALL_COSINE), np.pi / 2))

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

    Where the pivot wants a lift or has no floor, the feet vote, so that a table is not lifted by the
    stool under it, nor a cupboard by the wall that its middle is in.
    """
    stand = columns.standing(level + reach)
    headroom = _headroom(bodies)
    risen = columns.surfacing(level, stand, headroom)
    floors = columns.floors(risen)
    lift = floors.height - level
    depth = lift * floors.normal[:, 2]  # Under a steep face, mere rounding is a long way up.
    rows = np.flatnonzero(~(depth <= bodies.margin) & use_feet)
    if len(rows):
        asked = bodies[rows]
        points = asked.to_world(asked.shapes.base.feet[asked.shape]).reshape(-1, 3)
        feet = Columns(world, points, np.repeat(asked.noise, 4), np.repeat(asked.ids, 4))
        foot_stand = feet.standing(points[:, 2] + np.repeat(reach[rows], 4))
        foot = feet.surfacing(points[:, 2], foot_stand, np.repeat(headroom[rows], 4))
        free = ((foot == foot_stand) & (foot >= 0)).reshape(-1, 4).any(1) | ((risen == stand) & (stand >= 0))[rows]
        # With all its feet in a high wall, it is still beside that wall if its top sticks out.
        if len(deep := np.flatnonzero(~free & (stand[rows] >= 0) & (lift[rows] > asked.size))):
            tops = asked[deep].to_world(asked.shapes.extreme_points[asked.shape[deep]])
            free[deep] = ~engulfed(world, asked[deep], tops)
        foot = np.where(np.repeat(free, 4) & (foot_stand >= 0), foot_stand, foot)
        risen[rows] = np.where(free & (stand[rows] >= 0), stand[rows], risen[rows])
        floors = columns.floors(risen)
        foot_heights = feet.heights(foot).reshape(-1, 4)
        votes = np.column_stack([foot_heights - points[:, 2].reshape(-1, 4), (floors.height - level)[rows]])
        in_wall = free[:, None] & (votes > (asked.size + reach[rows])[:, None])  # Over a wall with no floor in it.
        votes[in_wall], foot_heights[in_wall[:, :4]] = np.nan, np.nan
        votes.sort(1)
        lift[rows] = votes[np.arange(len(rows)), np.maximum(np.isfinite(votes).sum(1) - 1, 0) // 2]
        # One whose middle is in a cliff keeps the floor that its other feet are on.
        level_feet = ((foot == foot_stand) & (foot >= 0) & (feet.floors(foot).normal[:, 2] >= WALL_COSINE)).reshape(
            -1, 4
        )
        in_cliff = (risen[rows] >= 0) & (floors.normal[rows, 2] < WALL_COSINE) & level_feet.any(1)
        foot_heights[in_cliff[:, None] & ~level_feet] = np.nan
        lift[rows[in_cliff]] = np.nanmax((foot_heights - points[:, 2].reshape(-1, 4))[in_cliff], 1)
        bare = np.flatnonzero((risen[rows] < 0) | in_cliff | in_wall[:, 4])
        best = 4 * bare + np.nan_to_num(foot_heights[bare], nan=-np.inf).argmax(1)
        for field, values in zip(floors, feet.floors(foot).at(best)):
            field[rows[bare]] = values
    return floors, np.where(lift > bodies.margin, lift, 0)
