"""Which of the surfaces over and under a prop is its floor."""

from typing import NamedTuple

import numpy as np

from .arrays import UP, Array, arg_least, least
from .ground import Ground
from .shapes import Bodies
from .tolerances import WALL_COSINE

SUNK_SHARE = 0.5  # A floor this far up a prop's height is one that it has sunk into, not a ceiling.
FLAT_PROP_SHARE = 0.01  # The same for a prop with no height, as a share of its size.
SAME_SLOPE_COSINE = 0.85  # Steep ground that faces as the prop's own floor does is not a wall.
MAX_SOLIDS = 64  # Solids piled on each other that a prop rises through.


class Floors(NamedTuple):
    height: Array  # (n,) under the pivot; NaN where there is no floor
    normal: Array  # (n, 3) upward
    triangle: Array  # (n,) -1 where there is no floor
    flipped: Array  # (n,) the floor's faces point down
    layered: Array  # (n,) more than one surface lies over or under the pivot

    def at(self, rows: Array) -> "Floors":
        return Floors(*(field[rows] for field in self))

    def carry(self, body: Array, normal: Array) -> Array:
        """Which ground, by its normals (3, k), is floor to these bodies rather than wall or ceiling."""
        normal = normal * np.where(self.flipped[body] & (normal[2] < 0), -1, 1)
        return (normal[2] >= WALL_COSINE) | ((normal * self.normal[body].T).sum(0) >= SAME_SLOPE_COSINE)


class Columns:
    """The surfaces that vertical lines through points (n, 3) meet."""

    def __init__(self, ground: Ground, points: Array, slack: Array, ids: Array | None = None) -> None:
        hits = ground.hits(points, slack, ids)
        self.count, self.slack = len(points), slack
        self.query, self.triangle, self.height, self.normal = hits
        self.layered = -least(self.query, -self.height, self.count) > least(self.query, self.height, self.count) + slack
        self.exit = np.full(len(self.query), -1)  # For the underside of a solid: the hit that is its top.
        down = self.normal[2] < 0
        if down.any():
            part = ground.part[self.triangle]
            order = np.lexsort((self.height - down * slack[self.query], part, self.query))
            last = len(order) - 1
            top = order[np.minimum.accumulate(np.where(down[order], last, np.arange(last + 1))[::-1])[::-1]]
            closed = down[order] & ~down[top] & (self.query[top] == self.query[order]) & (part[top] == part[order])
            self.exit[order[closed]] = top[closed]
        self.walkable = self.exit < 0

    def highest(self, allowed: Array, heights: Array | None = None) -> Array:
        """The highest allowed hit (n,) of each column, or -1."""
        hit = np.flatnonzero(allowed)
        values = -(self.height if heights is None else heights)[hit]
        return np.append(hit, -1)[arg_least(self.query[hit], values, self.count)]

    def standing(self, ceiling: Array) -> Array:
        """The highest floor hit (n,) at or below a height, or -1."""
        return self.highest(self.walkable & (self.height <= ceiling[self.query]))

    def surfacing(self, level: Array, stand: Array) -> Array:
        """The hit (n,) that a point rises to if it is in a solid or under all ground; else `stand`."""
        hit = stand.copy()
        exits = np.append(self.exit, -1)
        for _ in range(MAX_SOLIDS if not self.walkable.all() else 0):
            level = np.fmax(level, self.heights(hit))
            # A block standing on the floor wins the tie with it.
            below = self.height <= (level + self.slack)[self.query]
            top = exits[self.highest(below, self.height + ~self.walkable * self.slack[self.query])]
            inside = self.heights(top) > level + self.slack
            if not inside.any():
                break
            hit[inside] = top[inside]
        under_all = hit < 0
        if under_all[self.query].any():
            lowest = self.highest(self.walkable, -self.height)
            hit[under_all] = lowest[under_all]
        return hit

    def heights(self, hit: Array) -> Array:
        return np.append(self.height, np.nan)[hit]

    def floors(self, hit: Array) -> Floors:
        normal = np.append(self.normal, UP[:, None], axis=1)[:, hit].T
        flipped = normal[:, 2] < 0
        normal[flipped] *= -1
        return Floors(self.heights(hit), normal, np.append(self.triangle, -1)[hit], flipped, self.layered.copy())


def sunk_reach(bodies: Bodies) -> Array:
    return np.maximum(SUNK_SHARE * bodies.extent[:, 2], FLAT_PROP_SHARE * bodies.size) + bodies.margin


def find_floors(
    ground: Ground, columns: Columns, bodies: Bodies, level: Array, reach: Array, use_feet: bool
) -> tuple[Floors, Array]:
    """The floors of bodies whose pivots are in `columns` at heights `level`, and how far each must rise.

    Where the pivot wants a lift or has no floor, the feet vote, so that a table is not lifted by the
    stool under it, nor a cupboard by the wall that its middle is in.
    """
    stand = columns.standing(level + reach)
    risen = columns.surfacing(level, stand)
    floors = columns.floors(risen)
    lift = floors.height - level
    rows = np.flatnonzero(~(lift <= bodies.margin) & use_feet)
    if len(rows):
        asked = bodies[rows]
        points = asked.to_world(asked.shapes.base.feet[asked.shape]).reshape(-1, 3)
        feet = Columns(ground, points, np.repeat(asked.noise, 4), np.repeat(asked.ids, 4))
        foot_stand = feet.standing(points[:, 2] + np.repeat(reach[rows], 4))
        foot = feet.surfacing(points[:, 2], foot_stand)
        free = ((foot == foot_stand) & (foot >= 0)).reshape(-1, 4).any(1) | ((risen == stand) & (stand >= 0))[rows]
        foot = np.where(np.repeat(free, 4) & (foot_stand >= 0), foot_stand, foot)
        risen[rows] = np.where(free & (stand[rows] >= 0), stand[rows], risen[rows])
        floors = columns.floors(risen)
        foot_heights = feet.heights(foot).reshape(-1, 4)
        votes = np.column_stack([foot_heights - points[:, 2].reshape(-1, 4), (floors.height - level)[rows]])
        votes.sort(1)
        lift[rows] = votes[np.arange(len(rows)), np.maximum(np.isfinite(votes).sum(1) - 1, 0) // 2]
        bare = np.flatnonzero(risen[rows] < 0)
        best = 4 * bare + np.nan_to_num(foot_heights[bare], nan=-np.inf).argmax(1)
        for field, values in zip(floors, feet.floors(foot).at(best)):
            field[rows[bare]] = values
    return floors, np.where(lift > bodies.margin, lift, 0)
