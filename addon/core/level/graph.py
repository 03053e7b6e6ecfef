"""What holds what: resting contacts, joints, and the structures that joints make. Every action asks here."""

from functools import cached_property

import numpy as np

from ..arrays import NO_INDICES, Array, Pairs, components, flagged, greatest, least, pair_keys
from ..collide.penetration import cut_depths, neighbours
from ..query.distance import distance, distance_between
from ..spatial.world import World, parts_of
from ..things.kinds import Nature, has_deck
from ..tolerances import WALKABLE_METRES, is_wall
from .chance import are_crowded_copies, share_a_level_axis, spots_of
from .contacts import GROUND, Rests, Supports, find_supports, reachable
from .level import Level

NO_PART = -1
NO_HOST = -1
FEW_ON_A_SPOT = 3
STUMP_RATIO = 2  # A stump or a box that is this many times as wide as a deck is one even with nothing on it.


class Graph:
    """The props of a level as they are shown. Masks are (n,), and nothing is measured until it is asked for.

    Joints are looked for among the `members`. Any prop that is `seen` can be rested on.
    """

    def __init__(self, level: Level, members: Array, seen: Array | None = None) -> None:
        self.level, self._shown = level, level.props.shown
        self._in_world = level.props.in_world(self._shown)
        self._seen = (self._shown.size > 0) if seen is None else (self._shown.size > 0) & seen
        self.members = members & self._seen
        self._may_be_pieces = self.members & ~level.props.each(lambda options: options.each)

    def can_hold(self, prop: Array, other: Array) -> Array:
        """For pairs of props. What is soft holds nothing, and a crown holds no tree that was not dropped on it."""
        level = self.level
        is_tree = level.plants[prop] & level.free_standing[prop] & self._shown.shapes.stems[self._shown.shape[prop]]
        on_a_crown = is_tree & level.plants[other] & level.free_standing[other]
        return ~level.soft[other] & (~on_a_crown | level.history.untouched[prop])

    @cached_property
    def world(self) -> World:
        """The ground, and all the props that can hold another."""
        return self.level.with_props(self.level.ground, self._shown[np.flatnonzero(self._seen)], self.can_hold)

    def rests(self, rows: Array) -> Rests:
        """What some props (k,) rest on. A cut from the side is no rest if either is free-standing."""
        level = self.level
        supports = find_supports(self._world_to_rest_on, level.props, self._shown[rows], level.hairline[rows])
        upper, lower, bottom = supports.upper, supports.lower, self._in_world.boxes[0][:, 2]
        cuts_its_side = ~supports.underfoot & (supports.depth > level.hairline[upper])
        is_level = (np.abs(bottom[upper] - bottom[lower]) <= level.slack[upper]) & level.props.falls[upper]
        is_level &= self._shown.extent[lower, 2] > level.slack[upper]  # What is level with a sheet is on it.
        on_its_like = (lower != GROUND) & level.free_standing[lower]
        is_beside = (on_its_like & is_level) | ((on_its_like | level.must_stand[upper]) & cuts_its_side)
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
        is_platform = parts >= len(self.level.solids.parts)
        return np.where(is_platform, NO_PART, parts)

    @cached_property
    def pieces(self) -> Array:
        """The members that are not free-standing, with decks, hanging fixtures and models in loose parts."""
        level = self.level
        fixtures = np.flatnonzero(self._may_be_pieces & (level.traits.nature == Nature.FIXTURE))
        hung = flagged(fixtures[self.hanging(fixtures)], len(level))
        return self.members & (~level.free_standing | self.decks | hung | self._on_loose_parts())

    @cached_property
    def decks(self) -> Array:
        """The members that are wide enough to walk on and bear others, and the widest stumps and boxes."""
        level, shown = self.level, self._shown
        width, walkable = shown.extent[:, 0], WALKABLE_METRES * level.metre
        wide = self._may_be_pieces & (width >= walkable) & ~level.rugs & ~(level.plants & level.free_standing)
        stumps = wide & (width >= STUMP_RATIO * walkable)
        stumps &= level.is_kind("PROP") & (level.traits.nature == Nature.FREE_STANDING)
        stumps[stumps] = [has_deck(shown.shapes.meshes[shape]) for shape in shown.shape[stumps].tolist()]
        return stumps | flagged(self.bearing(np.flatnonzero(wide & ~stumps)), len(level))

    def _on_loose_parts(self) -> Array:
        """The named props (n,) that stand on smaller slabs that are set square into them, as a cart on its wheels."""
        level, shown, bottom = self.level, self._in_world, self._in_world.boxes[0][:, 2]
        slabs = self._may_be_pieces & ~level.free_standing & level.slabs & ~level.walls
        wholes = self._may_be_pieces & level.must_stand & ~level.traits.dropped_alone
        part, prop = self._near(np.flatnonzero(slabs), wholes)
        kept = (shown.size[part] < shown.size[prop]) & (bottom[part] <= bottom[prop] + level.reach[part])
        kept &= share_a_level_axis(shown[part], shown[prop]) & (self._spots[part] != self._spots[prop])
        kept[kept] = cut_depths(shown[part[kept]], shown[prop[kept]]) > 0
        return flagged(prop[kept], len(level))

    def bearing(self, rows: Array) -> Array:
        """Those of some props (k,) that another stands on, with the middle of its base over them."""
        # Boxes rule out most pairs, since rests are slow to measure.
        lower, upper = self._near(rows, self._seen)
        (low, high), base = self._in_world[lower].boxes, self._in_world.bases[upper]
        is_over = ((base > low) & (base < high + self.level.hairline[upper, None])).all(1)
        is_over &= base[:, 2] + self._shown.extent[upper, 2] > (low[:, 2] + high[:, 2]) / 2
        is_over &= base[:, 2] - low[:, 2] > np.minimum(
            self.level.slack[upper], (high - low)[:, 2] / 2
        )  # Not beside it.
        is_over &= self._spots[lower] != self._spots[upper]
        supports = self.rests(np.unique(upper[is_over])).supports
        return np.intersect1d(rows, supports.lower[supports.underfoot])

    @cached_property
    def joints(self) -> Pairs:
        """(a piece, a piece that it meets or a free-standing prop that it hangs on), with each pair once."""
        level, pieces = self.level, self.pieces
        piece, other = self._near(np.flatnonzero(pieces), self.members & ~level.soft)
        as_dropped = level.history.untouched & level.traits.dropped_alone
        is_repeat = pieces[other] & (piece > other)
        met_in_a_drop = as_dropped[piece] & as_dropped[other]
        on_one_spot = self._spots[piece] == self._spots[other]
        # Two or three things on one origin that hardly cut are parts of one model, as a door in its frame is.
        few = np.flatnonzero(on_one_spot & (np.bincount(self._spots)[self._spots[piece]] <= FEW_ON_A_SPOT))
        depths = cut_depths(self._in_world[piece[few]], self._in_world[other[few]])
        on_one_spot[few] = depths > level.reach[piece[few]] + level.reach[other[few]]
        kept = ~(is_repeat | met_in_a_drop | on_one_spot)
        piece, other = piece[kept], other[kept]

        at_a_prop = np.unique(piece[~pieces[other]])
        hangs = flagged(at_a_prop[self.hanging(at_a_prop)], len(level))[piece]
        hangs &= ~level.props.mounts[piece] | level.may_mount(piece, other)  # A barrel is no wall for a painting.
        kept = pieces[other] | hangs
        return self._joints_among(piece[kept], other[kept])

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

        A host reaches lower than what hangs on it, or is larger. So a hut does not hang on a crate at its wall.
        """
        count, structure, size = len(self.level), self.structure, self._shown.size
        piece, other = self.joints
        piece, prop = piece[~self.pieces[other]], other[~self.pieces[other]]
        bottom = self._in_world.boxes[0][:, 2]
        is_lower = bottom[prop] < least(structure, bottom, count)[structure[piece]] - self.level.reach[piece]
        is_larger = size[prop] > greatest(structure, size, count)[structure[piece]]
        piece, prop = piece[is_lower | is_larger], prop[is_lower | is_larger]

        # The largest wins. Position breaks a tie, so that the order of the props does not.
        largest_last = np.lexsort((*self._in_world.origin[prop].T, size[prop]))
        host = np.full(count, NO_HOST)
        host[structure[piece[largest_last]]] = prop[largest_last]
        return host[structure]

    def whole(self, props: Array) -> Array:
        """Some props, with all the other pieces of their structures."""
        return flagged(self.structure[props], len(props))[self.structure]

    def hanging(self, rows: Array) -> Array:
        """Which of some props (k,) stand neither on a floor nor squarely on another prop."""
        found = ~self.on_floors(rows)
        rests, reach = self.rests(rows[found]), self.level.reach
        found[found] = [not rests.stands(prop, reach[prop]) for prop in rows[found].tolist()]
        return found

    def _joints_among(self, first: Array, second: Array) -> Pairs:
        """Those of some near pairs that touch, and not by chance."""
        level, count = self.level, len(self.level)
        rows = np.union1d(first, second)
        on_floor = flagged(rows[self.on_floors(rows)], count)
        anchored = self._anchored(rows, on_floor)

        # Pairs in mid-air need a level axis in common. Any other is measured only once touches lead to it from an
        # anchor, so fresh props that are all in the air cost next to nothing.
        measured, touch = np.zeros((2, len(first)), bool)
        wanted = share_a_level_axis(self._in_world[first], self._in_world[second]) | anchored[first] | anchored[second]
        while len(fresh := np.flatnonzero(wanted & ~measured)):
            measured[fresh], touch[fresh] = True, self._touch(first[fresh], second[fresh])
            cluster = components(count, first[touch], second[touch])
            anchored = flagged(cluster[anchored], count)[cluster]
            wanted = anchored[first] | anchored[second]
        first, second = first[touch], second[touch]

        both_stand = on_floor[first] & on_floor[second]
        crowns_mingle = both_stand & level.plants[first] & level.plants[second]
        are_crowded = both_stand | ~anchored[first]  # Copies that something else holds up were built that way.
        are_crowded[are_crowded] = are_crowded_copies(level, first[are_crowded], second[are_crowded])
        kept = ~(crowns_mingle | are_crowded)
        return first[kept], second[kept]

    def _anchored(self, rows: Array, on_floor: Array) -> Array:
        """The props (n,) that are not in mid-air. Only some (k,) are measured, and those `on_floor` (n,) are known."""
        anchored = on_floor | self.level.history.untouched | self.decks
        rows = rows[~anchored[rows]]
        anchored[rows] = self.walls_of(rows) != NO_PART
        free_standing = rows[~anchored[rows] & ~self.pieces[rows]]
        anchored[free_standing] = self._lead_down(free_standing, anchored)
        return anchored

    def _lead_down(self, rows: Array, firm: Array) -> Array:
        """From which of some props (k,) a chain of rests leads to a floor, or to a prop that is `firm` (n,)."""
        loads: dict[int, set[int]] = {}
        firm, waiting, measured = firm.copy(), rows, rows
        while len(waiting):
            firm[waiting] |= self.on_floors(waiting)
            rests = self.rests(waiting[~firm[waiting]]).loads()
            for holder, own in rests.items():
                loads.setdefault(holder, set()).update(own)
            waiting = np.setdiff1d(list(rests), [GROUND, *measured]).astype(int)
            measured = np.append(measured, waiting)
        return np.isin(rows, list(reachable(loads, [GROUND, *measured[firm[measured]].tolist()])))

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
    def _world_to_rest_on(self) -> World:
        """Things that were added on one spot are in each other. To measure all their pairs would take minutes."""
        owner = self.world.prop
        return self.world.narrowed(
            lambda prop, part: (owner[part] < 0) | (self._spots[owner[part]] != self._spots[prop])
        )

    @cached_property
    def _spots(self) -> Array:
        return spots_of(self._in_world)
