"""Dragging props over surfaces. The scene's meshes are read once, at the start."""

from collections.abc import Iterable
from typing import NoReturn

import numpy as np
from bpy.types import Object

from ..blender.level.outcome import report_of
from ..blender.level.picking import pick_with_options
from ..blender.level.reading import Reading, read_level
from ..blender.level.remember import remember, store_records
from ..blender.level.surroundings import REACH_SIZES, in_its_surroundings
from ..blender.level.writing import take_back, worlds_for, write_what_stays
from ..blender.level.yaw import yawed
from ..blender.report import Report, Skipped
from ..blender.scene.terrain import Source
from ..blender.store import ownership
from ..blender.tools.copies import Stamps
from ..blender.tools.slide.convoy import HOVER_SHARE, Convoy, Place
from ..blender.units import metres
from ..core.arrays import NO_INDICES, UP, Array, apply, evenly_few, length, unit
from ..core.drop.dropped import Dropped
from ..core.level.contacts import find_supports
from ..core.mesh.upright import EXACTLY_UP
from ..core.place.glide import Blocker, Stop, blocker_of, out_and_on, squaring_turn, stop_of
from ..core.place.options import Options
from ..core.query.ray import ray
from ..core.spatial.bodies import Bodies
from ..core.tolerances import APART, STEP_SHARE, WALL_COSINE, GroundSnapError

SHOWN_CONTACT_SHARE = 1e-3  # Gaps under this share of a prop's size are shown as contacts.
MOST_CONTACTS_SHOWN = 8  # For each of as many props.
MOST_SEATED = 8  # At every move. More props than this are sketched while they move, and seated when they stop.
FIRST_RANGE_METRES = 50  # The neighbours are read for a drag this long...
RANGE_GROWTH = 3  # ...and again for this many times as far whenever it goes beyond.


class Drag:
    """One drag, from `Drag(...)` to `confirm` or `cancel`. The first object leads. Points are in world space."""

    def __init__(self, objects: Iterable[Object], terrain: Source | str | None, options: Options) -> None:
        objects = list(objects)
        self._scope = pick_with_options(objects, terrain, options, recall=True)
        if not self._scope.groups:
            _refuse(self._scope.skipped)
        self._read_surroundings(metres(FIRST_RANGE_METRES))
        convoy = self._convoy
        if not len(convoy.free):
            _refuse(self._report(convoy.reading, convoy.reading.transforms.world).skipped)
        if not len(convoy.ground.parts):
            raise GroundSnapError(f"There is no ground for '{convoy.reading.scope.leaders[0].name}' to slide on")

        self._lead = convoy.lead_for(objects[0])
        self._home = convoy.home(self._lead)
        self.start: Array = self._home.point
        self.start_heading = convoy.heading(self._lead)
        self.size = float(convoy.at_first.size[self._lead])

        self.is_sketched = False  # The props are only roughly where `seat` will put them.
        self._place = self._home  # The last that they were put at...
        self._seated_at = self._home  # ...and the last at which they were seated exactly.
        self._pivot = self.start  # Of the leading prop, where it ended.
        self._is_hidden = True  # The cursor has not yet been over the floor that the pivot is on.
        self._hindered = NO_INDICES  # Which of the free props obstacles stopped at the last move.
        self._stamps = Stamps(self._scope.things.family)
        self._last_stamp: Bodies | None = None

    def _read_surroundings(self, distance: float) -> None:
        """Read the props within a distance of the dragged ones. Those beyond count as ground meanwhile."""
        scope = self._scope
        low, high = scope.snapshot.boxes_around(scope.prop_of_part, len(scope.groups))
        largest, span = length(high - low).max(), length(np.ptp(scope.matrices[:, :3, 3], axis=0))
        # A turn about the leading prop can take another twice their span from the largest.
        reach = REACH_SIZES + (distance + 2 * span) / largest if largest else np.inf
        self._range = distance if scope.looks_around and largest else np.inf
        self._convoy = Convoy(read_level(in_its_surroundings(scope, reach)))

    @property
    def is_placed(self) -> bool:
        """Whether the props have had ground at any point so far."""
        return bool(self._convoy.placements.placed.any())

    @property
    def yaw(self) -> float:
        return self._place.yaw

    @property
    def lead(self) -> tuple[Array, Array, float]:
        """The pivot (3,), ground normal (3,) and slope of the leading prop."""
        frames, placements = self._convoy.reading.props.frames, self._convoy.placements
        normal = placements.normal[self._lead]
        return self._pivot, normal if frames is None else normal @ frames[self._lead], placements.slope[self._lead]

    def contacts(self) -> Array:
        """The points (k, 3) at which the props touch."""
        if self.is_sketched:
            return np.empty((0, 3))
        convoy, props = self._convoy, self._convoy.reading.props
        bodies = convoy.bodies[convoy.free[:MOST_CONTACTS_SHOWN]]
        band = SHOWN_CONTACT_SHARE * bodies.size + bodies.margin
        held = find_supports(convoy.ground.turned(props.frames), props, bodies, band)
        few = evenly_few(held.upper, MOST_CONTACTS_SHOWN)
        if props.frames is None:
            return held.point[few]
        return apply(props.frames[held.upper[few]].transpose(0, 2, 1), held.point[few])

    def blocker(self) -> tuple[Object, Blocker] | None:
        """What has kept the props from following the last move, if anything."""
        for row in self._hindered.tolist():
            obstacles, bodies = self._convoy.on_floors()
            if (found := blocker_of(obstacles, bodies[[row]])) is not None:
                return self._convoy.owner_of(found.part), found
        return None

    def surface(self, start: Array, direction: Array) -> tuple[Array, Array] | None:
        """The first point (3,) of the ground along one ray, and its normal on the ray's side."""
        hit = ray(self._convoy.ground, start[None], unit(direction)[None], np.array([self._lead]))
        if hit.part[0] < 0:
            return None
        return start + hit.distance[0] * unit(direction), -np.sign(hit.normal[0] @ direction) * hit.normal[0]

    def target(self, start: Array, direction: Array) -> tuple[Array, Array] | None:
        """Where a ray through the cursor leads the pivot, and the normal there.

        That is the surface that it meets. If that is a wall, or hides the pivot, it is the floor's plane behind.
        """
        hit, (pivot, up, _) = self.surface(start, direction), self.lead
        if self._convoy.aims or hit is None or not direction @ up < 0:
            return hit
        point, normal = hit
        on_plane = start + direction * ((pivot - start) @ up) / (direction @ up)
        if length(point - on_plane) <= STEP_SHARE * self.size:
            self._is_hidden = False
        return (on_plane, up) if self._is_hidden or normal[2] < WALL_COSINE else hit

    def begin(self) -> Array:
        """Seat the props where they are. Returns the leading prop's pivot (3,), which the cursor then steers."""
        self._put(self._home, roughly=False)
        return self._pivot

    def move(self, point: Array, normal: Array, yaw: float, through: bool = False) -> bool:
        """Bring the leading prop's pivot to a point (3,) of a surface. If any prop would have no ground, none moves.

        Obstacles stop the props on the way, unless they are to pass `through`.
        """
        self._cover(point)
        at_first = self._convoy.at_first
        if self._convoy.aims:
            return self._go(Place(point + normal * HOVER_SHARE * at_first.extent[self._lead, 2], normal, yaw))
        if not through and (self.is_placed or self._go(self._home)):
            return self._glide(Place(point, normal, yaw))
        self._hindered = NO_INDICES
        if normal[2] < WALL_COSINE:  # Exactly in a wall or a ceiling, it could be on either side.
            point = point + normal * APART * at_first.margin[self._lead]
        return self._go(Place(point, normal, yaw))

    def _cover(self, point: Array) -> None:
        """See that the neighbours are known as far as a point (3,)."""
        distance = float(length((point - self.start)[:2]))
        if distance > self._range:
            was_placed = self.is_placed
            take_back(self._convoy.reading)
            self._read_surroundings(RANGE_GROWTH * distance)
            if was_placed:
                self._go(self._place)

    def _glide(self, wanted: Place) -> bool:
        obstacles, bodies = self._convoy.on_floors()
        _, up, _ = self.lead
        step = wanted.point - self._pivot
        climb = (step @ up) / max(up[2], WALL_COSINE)
        along_floor, is_floor = step - UP * climb, wanted.normal[2] >= WALL_COSINE

        stop = stop_of(obstacles, bodies, along_floor, suspects=self._hindered)
        self._hindered = NO_INDICES
        if stop is None:
            return self._go(wanted if is_floor else Place(self._pivot + along_floor, up, wanted.yaw))
        # The cursor on another level, such as a table's top, takes the props there.
        if is_floor and abs(climb) > HOVER_SHARE * bodies.extent[:, 2].min() and self._go(wanted):
            return True

        self._hindered = stop.rows
        reached, yaw = self._squared(stop, along_floor, wanted.yaw) if len(bodies) == 1 else (stop.step, wanted.yaw)
        is_stuck = not reached.any() and abs(yaw - self.yaw) <= EXACTLY_UP
        return is_stuck or self._go(Place(self._pivot + reached, up, yaw))

    def _squared(self, stop: Stop, step: Array, yaw: float) -> tuple[Array, float]:
        """How much (3,) of a step a single prop makes, and its yaw, once it has turned to lie flat on what it met."""
        yaw += squaring_turn(self.start_heading + yaw, stop.normal)
        if abs(yaw - self.yaw) <= EXACTLY_UP:
            return stop.step, yaw
        obstacles, body = self._convoy.on_floors()
        turned = yawed(self._convoy.reading, body.moved(stop.step), np.array([yaw - self.yaw]))
        return stop.step + out_and_on(obstacles, turned, step - stop.step), yaw

    def _go(self, place: Place) -> bool:
        """A sketch needs ground under every pivot, which a plank across a gap has not."""
        are_many = len(self._convoy.free) > MOST_SEATED
        return (are_many and self._put(place, roughly=True)) or self._put(place, roughly=False)

    def _put(self, place: Place, roughly: bool) -> bool:
        if not self._convoy.put(self._lead, place, roughly):
            return False
        self._place, self._pivot = place, self._convoy.pivot(self._lead)
        self.is_sketched = roughly
        if not roughly:
            self._seated_at = place
        return True

    def seat(self) -> None:
        """Seat sketched props exactly. Where they cannot be, they go back to where they last were."""
        if self.is_sketched and not self._put(self._place, roughly=False):
            self._put(self._seated_at, roughly=False)

    def _free_bodies(self) -> Bodies:
        return self._convoy.reading.props.in_world(self._convoy.bodies[self._convoy.free])

    def _is_on_last_stamp(self) -> bool:
        if self._last_stamp is None:
            return False
        now = self._free_bodies()
        return bool((self._last_stamp.travel_to(now) <= HOVER_SHARE * now.size + now.margin).all())

    def stamp(self) -> None:
        """Leave linked copies of the props where they are now, unless some are there already."""
        self.seat()
        if not self.is_placed or self._is_on_last_stamp():
            return
        reading, placements = self._convoy.reading, self._convoy.placements
        rows = np.flatnonzero(placements.placed[reading.scope.prop]).tolist()
        copies = self._stamps.add(list(dict.fromkeys(reading.scope.objects[row] for row in rows)))
        self._last_stamp = self._free_bodies()
        groups = [[copies.get(obj, obj) for obj in group] for group in reading.scope.groups]
        store_records(reading, self._convoy.plan_to_record, placements, worlds_for(reading, placements), groups)

    def confirm(self) -> Report:
        """The props end where they are. A stamp in that very place would be a duplicate, and is removed."""
        self.seat()
        if not self.is_placed:
            return Report()
        if self._is_on_last_stamp():
            self._stamps.take_back_last()
        reading, placements = self._convoy.reading, self._convoy.placements
        take_back(reading)
        reading, written = write_what_stays(reading, placements)
        remember(reading, self._convoy.plan_to_record, placements, written)
        ownership.moved_by_hand(obj for row in self._convoy.free.tolist() for obj in reading.scope.groups[row])
        self._stamps.keep()
        return self._report(reading, written)

    def cancel(self) -> None:
        self._convoy.reading.transforms.restore()
        self._stamps.cancel()

    def _report(self, reading: Reading, written: Array) -> Report:
        convoy = self._convoy
        return report_of(reading, Dropped.of(convoy.plan, convoy.placements), written)


def _refuse(skipped: list[Skipped]) -> NoReturn:
    reasons = [f"'{obj.name}' cannot slide: {reason}" for obj, reason in skipped]
    raise GroundSnapError(reasons[0] if reasons else "Nothing is selected")
