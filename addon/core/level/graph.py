"""What holds what: resting contacts, joints, and the structures that joints make. Every action asks here."""

from functools import cached_property

import numpy as np

from ..arrays import NO_INDICES, Array, Pairs, components, flagged, greatest, least, pair_keys
from ..collide.penetration import neighbours
from ..query.distance import distance, distance_between
from ..spatial.world import World, parts_of
from ..things.kinds import Nature, has_deck
from ..tolerances import WALKABLE_METRES, is_wall
from .chance import are_crowded_copies, share_a_level_axis, spots_of
from .contacts import GROUND, Rests, Supports, find_supports
from .level import Level

NO_PART = NO_HOST = -1


class Graph:
    """The props of a level as they are shown. Masks are (n,), and nothing is measured until it is asked for.

    Joints are looked for among the `members`. Any prop that is `seen` can be rested on.
    """

    def __init__(self, level: Level, members: Array, seen: Array | None = None) -> None:
        self.level, self._shown = level, level.props.shown
        self._in_world = level.props.in_world(self._shown)
        self._seen = (self._shown.size > 0) if seen is None else (self._shown.size > 0) & seen
        self.members = members & self._seen
        self._told = ~level.props.each(lambda options: options.each)  # Its name and its past count.

    def can_hold(self, prop: Array, other: Array) -> Array:
        """For pairs of props. What is soft holds nothing, and a crown holds no tree that was not dropped on it."""
        level = self.level
        is_tree = level.plants[prop] & level.free_standing[prop] & self._shown.shapes.stems[self._shown.shape[prop]]
        on_a_crown = is_tree & level.plants[other] & level.free_standing[other]
        return ~level.soft[other] & ~(on_a_crown & ~level.history.untouched[prop])

    @cached_property
    def world(self) -> World:
        """The ground, and all the props that can hold another."""
        return self.level.with_props(self.level.ground, self._shown[np.flatnonzero(self._seen)], self.can_hold)

    def rests(self, rows: Array) -> Rests:
        """What some props (k,) rest on. To run into a free-standing prop from the side is not to rest on it."""
        level = self.level
        supports = find_supports(self.world, level.props, self._shown[rows], level.hairline[rows])
        upper, lower, bottom = supports.upper, supports.lower, self._in_world.boxes[0][:, 2]
        cuts_its_side = ~supports.underfoot & (supports.depth > level.hairline[upper])
        is_level = (np.abs(bottom[upper] - bottom[lower]) <= level.slack[upper]) & level.props.falls[upper]
        is_level &= self._shown.extent[lower, 2] > level.slack[upper]  # What is level with a sheet is on it.
        is_beside = (lower != GROUND) & level.free_standing[lower] & (cuts_its_side | is_level)
        return Rests(Supports(*(field[~is_beside] for field in supports)))

    def touches(self, rows: Array) -> Pairs:
        """(one of some props (k,), a prop that touches it and can hold it)."""
        prop, other = self._near(rows, self._seen)
        kept = self.can_hold(prop, other)
        kept[kept] = self._touch(prop[kept], other[kept])
        return prop[kept], other[kept]

    def on_floors(self, rows: Array) -> Array:
        """Which of some props (k,) touch or cut a floor of the ground."""
        return (self._part_met(rows, as_floor=True) != NO_PART) & ~self.level.props.mounts[rows]

    def walls_of(self, rows: Array) -> Array:
        """The part (k,) of the solids whose wall or ceiling each of some props touches, or NO_PART."""
        parts = self._part_met(rows, as_floor=False)
        # A prop that travels toward a wall has that for its floor.
        mounted = np.flatnonzero(self.level.props.mounts[rows] & (parts == NO_PART))
        parts[mounted] = self._part_met(rows[mounted], as_floor=True)
        return np.where(parts < len(self.level.solids.parts), parts, NO_PART)

    @cached_property
    def pieces(self) -> Array:
        """The members that are not free-standing. What can be walked on and bears others is not, nor is what hangs."""
        level = self.level
        fixtures = np.flatnonzero(self.members & self._told & (level.traits.nature == Nature.FIXTURE))
        hung = flagged(fixtures[self.hanging(fixtures)], len(level))
        return self.members & (~level.free_standing | self.decks | hung)

    @cached_property
    def decks(self) -> Array:
        """The members that are wide enough to walk on, and bear others. A stump of twice that width need not."""
        level, shown = self.level, self._shown
        width = shown.extent[:, 0] / (WALKABLE_METRES * level.metre)
        wide = self.members & self._told & (width >= 1) & ~level.rugs & ~(level.plants & level.free_standing)
        found = wide & (width >= 2) & level.is_kind("PROP") & (level.traits.nature == Nature.FREE_STANDING)
        found[found] = [has_deck(shown.shapes.meshes[shape]) for shape in shown.shape[found].tolist()]
        return found | flagged(self.bearing(np.flatnonzero(wide & ~found)), len(level))

    def bearing(self, rows: Array) -> Array:
        """Those of some props (k,) that another stands on, with its whole base over them."""
        lower, upper = self._near(rows, self._seen)
        (low, high), base = self._in_world[lower].boxes, self._in_world.bases[upper]
        is_over = ((base > low) & (base < high + self.level.hairline[upper, None])).all(1)
        is_over &= base[:, 2] > (low[:, 2] + high[:, 2]) / 2 - self._shown.extent[upper, 2]
        is_over &= self._spots[lower] != self._spots[upper]
        supports = self.rests(np.unique(upper[is_over])).supports
        return np.intersect1d(rows, supports.lower[supports.underfoot])

    @cached_property
    def joints(self) -> Pairs:
        """(a piece, a piece that it meets or a free-standing prop that it hangs on), with each pair once."""
        level, pieces = self.level, self.pieces
        piece, other = self._near(np.flatnonzero(pieces), self.members & ~level.soft)
        # A drop joins nothing.
        as_dropped = level.history.untouched & level.traits.dropped_alone
        kept = (~pieces[other] | (piece < other)) & ~(as_dropped[piece] & as_dropped[other])
        kept &= self._spots[piece] != self._spots[other]
        piece, other = piece[kept], other[kept]

        on_loose = np.unique(piece[~pieces[other]])
        hanging = flagged(on_loose[self.hanging(on_loose)], len(level))
        # A barrel is no wall to hang a painting on.
        kept = pieces[other] | (hanging[piece] & (~level.props.mounts[piece] | level.may_mount(piece, other)))
        return self._meant(piece[kept], other[kept])

    @cached_property
    def joint_keys(self) -> Array:
        """The joints, both ways round, as `Level.joints` has them."""
        first, second = self.joints
        return np.sort(pair_keys(np.append(first, second), np.append(second, first), len(self.level)))

    @cached_property
    def structure(self) -> Array:
        """A label (n,) that the pieces of a structure share. Any other prop has one of its own."""
        piece, other = self.joints
        return components(len(self.level), piece[self.pieces[other]], other[self.pieces[other]])

    @cached_property
    def in_structures(self) -> Array:
        return np.bincount(self.structure)[self.structure] > 1

    @cached_property
    def host(self) -> Array:
        """The free-standing prop (n,) that each piece or its structure hangs on, or NO_HOST.

        A holder reaches lower than what it holds, or is larger. So a hut does not hang on a crate at its wall.
        """
        count, label, size = len(self.level), self.structure, self._shown.size
        piece, other = (side[~self.pieces[self.joints[1]]] for side in self.joints)
        bottom = self._in_world.boxes[0][:, 2]
        is_lower = bottom[other] < least(label, bottom, count)[label[piece]] - self.level.reach[piece]
        holds = is_lower | (size[other] > greatest(label, size, count)[label[piece]])
        piece, other = piece[holds], other[holds]

        largest_last = np.lexsort((*self._in_world.origin[other].T, size[other]))
        holder = np.full(count, NO_HOST)
        holder[label[piece[largest_last]]] = other[largest_last]
        return holder[label]

    def whole(self, props: Array) -> Array:
        """Some props, with all the other pieces of their structures."""
        return flagged(self.structure[props], len(props))[self.structure]

    def carriers(self, aloft: Array) -> dict[int, int]:
        """For each prop that is `aloft`, the next on its way down to one that is not, if there is a way."""
        bottom, supports = self._shown.boxes[0][:, 2], self.rests(np.flatnonzero(aloft)).supports
        stands = supports.underfoot & (supports.lower != GROUND) & (bottom[supports.upper] > bottom[supports.lower])
        stands_on = set(zip(supports.upper[stands].tolist(), supports.lower[stands].tolist()))
        prop, other = self.touches(np.flatnonzero(aloft))
        is_load = (bottom[other] > bottom[prop]) & ~aloft[other] & (self.level.history.last.on_prop[other] > 0)
        hangs_on = set(zip(prop[~is_load].tolist(), other[~is_load].tolist()))

        waiting = set(np.flatnonzero(aloft).tolist())
        carrier_of: dict[int, int] = {}
        while held := _held(stands_on, waiting) or _held(hangs_on, waiting):
            carrier_of |= held
            waiting -= held.keys()
        return carrier_of

    def _meant(self, first: Array, second: Array) -> Pairs:
        """Those of some near pairs that touch, and not by chance."""
        level, count = self.level, len(self.level)
        rows = np.union1d(first, second)
        on_floor = flagged(rows[self.on_floors(rows)], count)
        firm = on_floor | level.history.untouched | self.decks
        firm[rows[~firm[rows]]] = self.walls_of(rows[~firm[rows]]) != NO_PART
        loose = rows[~firm[rows] & ~self.pieces[rows]]
        firm[loose] = ~self.hanging(loose)

        # The search spreads from what is firm, so it costs next to nothing where fresh props are all in the air.
        measured, touch = np.zeros((2, len(first)), bool)
        wanted = share_a_level_axis(self._shown[first], self._shown[second]) | firm[first] | firm[second]
        while len(fresh := np.flatnonzero(wanted & ~measured)):
            measured[fresh], touch[fresh] = True, self._touch(first[fresh], second[fresh])
            cluster = components(count, first[touch], second[touch])
            firm = flagged(cluster[firm], count)[cluster]
            wanted = firm[first] | firm[second]

        first, second = first[touch], second[touch]
        side_by_side = np.flatnonzero((on_floor[first] & on_floor[second]) | ~firm[first])
        by_chance = flagged(
            side_by_side[are_crowded_copies(level, first[side_by_side], second[side_by_side])], len(first)
        )
        by_chance |= on_floor[first] & on_floor[second] & level.plants[first] & level.plants[second]
        return first[~by_chance], second[~by_chance]

    def hanging(self, rows: Array) -> Array:
        """Which of some props (k,) stand neither on a floor nor squarely on another prop."""
        found = ~self.on_floors(rows)
        rests, reach = self.rests(rows[found]), self.level.reach
        found[found] = [not rests.stands(prop, reach[prop]) for prop in rows[found].tolist()]
        return found

    def _near(self, rows: Array, others: Array) -> Pairs:
        """(one of some props (k,), one of the others (n,)) whose boxes are within reach."""
        if not len(rows):
            return NO_INDICES, NO_INDICES
        return neighbours(self._in_world, rows, self.level.reach[rows, None], np.flatnonzero(others))

    def _touch(self, first: Array, second: Array) -> Array:
        """Which pairs (k,) are within the reach of the smaller."""
        size, reach = self._shown.size, self.level.reach
        limit = np.where(size[first] < size[second], reach[first], reach[second])
        return np.isfinite(distance_between(self._in_world[first], self._in_world[second], limit).distance)

    def _part_met(self, rows: Array, as_floor: bool) -> Array:
        """The part (k,) whose floor, or else whose wall or ceiling, is within reach of each of some props."""
        world, bodies = self._ground, self._shown[rows]
        middles, feet = bodies.centres[:, 2], bodies.boxes[0][:, 2] + self.level.reach[rows]

        def counts(body: Array, triangle: Array) -> Array:
            ids = bodies.ids[body]
            normal, heights = world.normals(triangle, ids), world.corners(triangle, ids)[2]
            is_ceiling = (normal[2] < 0) & (heights.min(0) > middles[body])  # Open terrain may have flipped normals.
            if as_floor:
                return ~is_wall(normal) & ~is_ceiling
            return is_ceiling | (is_wall(normal) & (heights.max(0) > feet[body]))  # Not the edge of what it stands on.

        return parts_of(distance(world, bodies, self.level.reach[rows], counts).triangle)

    @cached_property
    def _ground(self) -> World:
        """The solids, and the platforms that are no members."""
        others = self._shown[np.flatnonzero(self._seen & ~self.members & self.level.bears)]
        return self.level.with_ground(self.level.solids, others, self.level.is_platform)

    @cached_property
    def _spots(self) -> Array:
        return spots_of(self._in_world)


def _held(links: set[tuple[int, int]], waiting: set[int]) -> dict[int, int]:
    """The holder of each waiting prop that is linked to one which is not waiting itself."""
    return dict(sorted((prop, holder) for prop, holder in links if prop in waiting and holder not in waiting))
