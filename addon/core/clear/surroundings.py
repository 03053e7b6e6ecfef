"""What is around the props that Push Clear moves, as regions of moves that they must stay out of.

A neighbour counts by its prisms. Walls count by their triangles, and so does a prop that is large enough to have walls.
"""

import numpy as np

from ..arrays import Array, Pairs, among, apply, flagged, pair_keys, unit
from ..collide.penetration import box_overlap
from ..level.keep_clear import keeps_out
from ..place.push import Obstacles
from ..spatial.bodies import Bodies
from ..spatial.tree import gathered, meeting_boxes
from ..spatial.world import Sight, parts_of
from ..tolerances import APART
from .blocking import Blocking
from .regions import Hulls, Regions

TOUCHING_MARGINS = 0.5  # Hulls that overlap sideways by less than this many margins only touch.
RESTING_MARGINS = 2 * APART  # The same for a prop that is on top of the other thing.


class Surroundings:
    """All moves are in world space, from where the props have landed."""

    def __init__(self, blocking: Blocking, present: Array) -> None:
        """Only the `present` props (n,) are in anything's way."""
        self._blocking, self._level, self._present = blocking, blocking.level, np.flatnonzero(present)
        self._props, self._poses = blocking.level.props, blocking.poses
        self.ups = self.to_world(blocking.floor_normals, np.arange(len(present)))  # (n, 3) the normals of the floors

    def to_world(self, vectors: Array, props: Array) -> Array:
        """Vectors (k, 3) or (k, m, 3) from the frames of some props (k,)."""
        frames = self._props.frames
        return vectors if frames is None else apply(frames[props].transpose(0, 2, 1), vectors)

    def to_frames(self, vectors: Array, props: Array) -> Array:
        frames = self._props.frames
        return vectors if frames is None else apply(frames[props], vectors)

    def posed(self, moves: Array) -> Bodies:
        """All the props in their frames, after their moves (n, 3)."""
        return self._poses.moved(self.to_frames(moves, self._poses.ids))

    def obstacles(self, moves: Array, sees: Sight) -> Obstacles:
        """The true shapes after the moves (n, 3)."""
        return self._blocking.obstacles(self.posed(moves)[self._present], sees)

    def regions(self, moves: Array, rows: Array, reach: Array, sees: Sight, wall_reach: Array | None = None) -> Regions:
        """The regions of further moves (k, 3), up to a reach (n,), for some props (k,) and the props that they see.

        Triangles are looked for only within the `wall_reach` (n,), if that is given.
        """
        obstacles, poses = self.obstacles(moves, sees), self.posed(moves)
        world, in_world = obstacles.world, self._props.in_world(poses)
        own = Hulls.of_bodies(in_world[rows])

        row, part = gathered(world.parts_meeting(*self._swept(poses[rows], reach), rows))
        by_prisms = self._counts_by_prisms(rows[row], world.prop[part])
        row, part = row[by_prisms], part[by_prisms]
        of_props = self._of_props(in_world, own, rows, (row, world.prop[part]), reach)

        counted = np.sort(pair_keys(rows[row], part, len(world.parts)))
        walls = world.narrowed(lambda prop, part: ~among(pair_keys(prop, part, len(world.parts)), counted))
        wall_reach = reach if wall_reach is None else np.minimum(reach, wall_reach)
        of_walls = self._of_triangles(Obstacles(walls, obstacles.footing), poses[rows], own, wall_reach)
        regions = Regions.joined(of_props, of_walls)
        were_clear = _overlapped(regions, moves)
        were_clear[were_clear] = ~self._blocking.blocks(regions.prop[were_clear], regions.other[were_clear])
        regions = Regions.joined(regions.at(~were_clear), self._of_places(own, rows, reach, moves))
        return regions.at((regions.high - regions.low).min(1) > 0)  # Two sheets in one plane cannot overlap.

    def _swept(self, bodies: Bodies, reach: Array) -> tuple[Array, Array]:
        """Boxes (3, k) around all that some bodies can reach along their floors."""
        low, high = bodies.boxes
        room = self._room(bodies.ids, self._blocking.floor_normals, reach)
        return (low - room).T, (high + room).T

    def _room(self, props: Array, normals: Array, reach: Array) -> Array:
        """How far (k, 3) along X, Y and Z some props can have neighbours."""
        tilt = np.sqrt(np.maximum(1 - normals[props] ** 2, 0))
        return reach[props, None] * tilt + self._props.spacing[props, None]

    def _counts_by_prisms(self, prop: Array, other: Array) -> Array:
        """For pairs of a prop and another, or -1. A platform counts by its triangles to what has landed on it.

        So does a building to what has landed in it, unless that is buried and would meet none of them.
        """
        pairs = np.flatnonzero((other >= 0) & self._level.is_platform(prop, other))
        is_on_it = self._blocking.supports[prop[pairs]] == other[pairs]
        pairs = pairs[is_on_it | ~self._level.free_standing[other[pairs]]]
        landed = self._props.in_world(self._poses)
        hair = APART * landed.margin[prop[pairs]]
        pairs = pairs[box_overlap(landed[prop[pairs]], landed[other[pairs]]) > -hair]
        pairs = pairs[~self._blocking.is_buried_in(prop[pairs], other[pairs])]
        return (other >= 0) & ~flagged(pairs, len(prop))

    def _of_props(self, in_world: Bodies, own: Hulls, rows: Array, pairs: Pairs, reach: Array) -> Regions:
        """For pairs of a place in `rows` and another prop."""
        others, which = np.unique(pairs[1], return_inverse=True)
        theirs = Hulls.of_bodies(in_world[others])
        pair, ours = own.of_rows(pairs[0])
        each, its = theirs.of_rows(which[pair])
        ours, its = self._within_reach(own, ours[each], theirs, its, rows, reach)
        regions = Regions.between(rows[own.row[ours]], others[theirs.row[its]], own, ours, theirs, its)
        return self._with_tolerances(regions, self._props.spacing[regions.prop])

    def _of_triangles(self, obstacles: Obstacles, bodies: Bodies, own: Hulls, reach: Array) -> Regions:
        world, rows = obstacles.world, bodies.ids
        row, triangle = obstacles.in_boxes(bodies, *self._swept(bodies, reach))
        corners = self.to_world(world.corners(triangle, rows[row]).T, rows[row])
        theirs = Hulls.of_triangles(corners, unit(self.to_world(bodies.linear[row, :, 2], rows[row])))
        its, ours = own.of_rows(row)
        ours, its = self._within_reach(own, ours, theirs, its, rows, reach)
        row, part = row[its], parts_of(triangle[its])
        regions = Regions.between(rows[row], world.things(part), own, ours, theirs, its)
        spacing = self._props.spacing[regions.prop]
        return self._with_tolerances(regions, spacing * obstacles.is_neighbour(bodies, row, part))

    def _of_places(self, own: Hulls, rows: Array, reach: Array, moves: Array) -> Regions:
        """The zones and doorways. They stay, as the solids do."""
        theirs, room = Hulls(*self._level.places.prisms), self._room(rows[own.row], self.ups, reach)
        low, high = own.boxes
        ours, its = meeting_boxes((low - room, high + room), theirs.boxes)
        prop, place = rows[own.row[ours]], theirs.row[its]
        regions = self._with_tolerances(Regions.between(prop, np.full(len(prop), -1), own, ours, theirs, its), 0)
        count, trespass = len(self._level.places.meshes), self._blocking.trespass
        was_barred = among(pair_keys(prop, place, count), np.sort(pair_keys(*trespass, count)))
        is_leaving = was_barred | self._blocking.blocked[prop]  # Any other may stay in a doorway that it was put in.
        return regions.at(keeps_out(self._level, prop, place) & (is_leaving | ~_overlapped(regions, moves)))

    def _within_reach(self, own: Hulls, ours: Array, theirs: Hulls, its: Array, rows: Array, reach: Array) -> Pairs:
        """Those of some pairs of hulls whose boxes can meet."""
        room = self._room(rows[own.row], self.ups, reach)
        (low, high), (start, end) = own.boxes, theirs.boxes
        near = (((low - room)[ours] <= end[its]) & ((high + room)[ours] >= start[its])).all(1)
        return ours[near], its[near]

    def _with_tolerances(self, regions: Regions, spacing: Array | float) -> Regions:
        upward, margin = regions.along(self.ups[regions.prop]), self._poses.margin[regions.prop, None]
        wider = np.reshape(spacing, (-1, 1)) - TOUCHING_MARGINS * margin
        low = regions.low - wider + RESTING_MARGINS * margin * np.maximum(-upward, 0)
        high = regions.high + wider - RESTING_MARGINS * margin * np.maximum(upward, 0)
        return regions._replace(low=low, high=high)


def _overlapped(regions: Regions, moves: Array) -> Array:
    """Which pairs of hulls (k,) overlapped before the moves (n, 3). They part nothing if the true shapes were clear."""
    of_other = np.where(regions.other[:, None] >= 0, moves[np.maximum(regions.other, 0)], 0)
    return regions.contain(of_other - moves[regions.prop])
