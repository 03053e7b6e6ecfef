"""Dragging props over surfaces. The scene is read once, and is never updated on the way."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NoReturn

import numpy as np
from bpy.types import Object

from ..blender import storage
from ..blender.family import Family, ancestors
from ..blender.level.edit import Edit
from ..blender.level.outcome import report_of
from ..blender.level.remember import remember, store_records
from ..blender.level.selection import Selection
from ..blender.level.things import level_props
from ..blender.paint.copies import Stamps
from ..blender.report import Report, Skipped
from ..blender.snapshot import Snapshot
from ..blender.terrain import Source, find_terrain
from ..core.arrays import TINY, UP, Array, apply, cross, evenly_few, length, unit
from ..core.level.contacts import find_supports
from ..core.level.drops import Dropped
from ..core.level.landing import carry_riders
from ..core.level.level import Plan, Role
from ..core.level.loads import chain, with_loads
from ..core.level.meant import may_cut
from ..core.mesh.upright import EXACTLY_UP
from ..core.place.floors import Floors
from ..core.place.options import Options
from ..core.place.pipeline import place
from ..core.place.props import Placements, Props
from ..core.place.push import Footing, Obstacles
from ..core.query.ray import ray
from ..core.rotation import axis_angle, turn_between
from ..core.spatial.bodies import Bodies
from ..core.spatial.world import FACE_BITS, World
from ..core.steps import finish
from ..core.tolerances import APART, STEP_SHARE, WALL_COSINE, GroundSnapError

SHOWN_CONTACT_SHARE = 1e-3  # Gaps under this share of a prop's size are shown as contacts.
MOST_CONTACTS_SHOWN = 8  # For each of as many props.
HOVER_SHARE = 0.05  # Props start this share of their height over their floor.
SQUARING_ANGLE = math.radians(25)  # A prop that meets a wall within this of square turns to lie flat on it.


class Drag:
    """One drag, from `Drag(...)` to `confirm` or `cancel`. The first object leads. Points are in world space."""

    def __init__(self, objects: Iterable[Object], terrain: Source | str | None, options: Options) -> None:
        objects = list(objects)
        selection = Selection.of(objects, terrain, options, recall=True)
        if not selection.groups:
            _refuse(selection.skipped)
        self._edit = edit = Edit(selection.in_its_surroundings(np.inf))
        selection, level = edit.selection, edit.level
        self._plan = plan = _plan_of(edit)
        # Nothing is pushed: the drag stops at obstacles instead.
        self._props = props = replace(edit.unaimed, front=edit.props.front).with_options(
            np.arange(len(level)),
            lambda own: replace(own.unturned() if own.mode.simulated else own, push_clear=False, stack=False),
        )
        self._free, self._riders = np.flatnonzero(plan.free), plan.start[np.flatnonzero(plan.rides)]
        if not len(self._free):
            _refuse(self._report(Placements.unplaced(props.shown)).skipped)
        staying = level.props.shown[np.flatnonzero(plan.fixed & ~selection.chosen)]
        allowed = may_cut(level, level.props.shown)
        self._ground = level.among_neighbours(plan).turned(None)
        self._solids = level.with_ground(level.solids, staying, lambda prop, other: ~allowed(prop, other)).turned(None)
        if not len(self._ground.parts):
            raise GroundSnapError(f"There is no ground for '{edit.leaders[0].name}' to slide on")
        lead = next((row for row, group in enumerate(selection.groups) if objects[0] in group), self._free[0])
        lead = chain(plan.carrier_of, lead)[-1]
        self._lead = int(lead if lead in self._free else self._free[0])
        self._start = edit.props.in_world(edit.props.shown)
        self._aims = edit.props.frames is not None
        self._up = UP if edit.props.frames is None else edit.props.frames[self._lead, 2]
        self._pivots = self._start.to_world(edit.props.pivots(self._start))
        self.start: Array = self._pivots[self._lead]
        forward = props.shown.linear[self._lead] @ self._forward_axis(selection.matrices[self._lead], props)
        self.start_heading = math.atan2(forward[1], forward[0])
        self.placements, self._last_good = Placements.unplaced(edit.props.shown), edit.level
        self.yaw, self._at, self._is_hidden = 0.0, self.start, True
        self._stamps = Stamps(selection.family)
        self._last_stamp: Bodies | None = None

    def _forward_axis(self, matrix: Array, props: Props) -> Array:
        """The lead object's own X, or its Y if X is up, in its shape's space."""
        return props.shown.inverse[self._lead] @ matrix[:3, int(self._edit.axis[self._lead] % 3 == 0)]

    @property
    def lead(self) -> tuple[Array, Array, float]:
        """The pivot (3,), ground normal (3,) and slope of the leading prop."""
        frames, normal = self._edit.props.frames, self.placements.normal[self._lead]
        return self._at, normal if frames is None else normal @ frames[self._lead], self.placements.slope[self._lead]

    @property
    def size(self) -> float:
        return float(self._start.size[self._lead])

    def surface(self, start: Array, direction: Array) -> tuple[Array, Array] | None:
        """The first point (3,) of the ground along one ray, and its normal on the ray's side."""
        hit = ray(self._ground, start[None], unit(direction)[None], np.array([self._lead]))
        if hit.part[0] < 0:
            return None
        return start + hit.distance[0] * unit(direction), -np.sign(hit.normal[0] @ direction) * hit.normal[0]

    def begin(self) -> Array:
        """Seat the props where they are. Returns the leading prop's pivot (3,), which the cursor then steers."""
        self._put(self.start, self._up, 0.0)
        return self._at

    def target(self, start: Array, direction: Array) -> tuple[Array, Array] | None:
        """Where a ray through the cursor leads the pivot, and the normal there.

        That is the surface that it meets. If that is a wall, or hides the pivot, it is the floor's plane behind.
        """
        hit, (at, up, _) = self.surface(start, direction), self.lead
        if self._aims or hit is None or not direction @ up < 0:
            return hit
        on_plane = start + direction * ((at - start) @ up) / (direction @ up)
        self._is_hidden &= bool(length(hit[0] - on_plane) > STEP_SHARE * self.size)
        return (on_plane, up) if self._is_hidden or hit[1][2] < WALL_COSINE else hit

    def contacts(self) -> Array:
        """The points (k, 3) at which the props touch."""
        props = self._edit.props
        ended = self.placements.of(props.shown)[self._free[:MOST_CONTACTS_SHOWN]]
        held = find_supports(
            self._ground.turned(props.frames), props, ended, SHOWN_CONTACT_SHARE * ended.size + ended.margin
        )
        few = evenly_few(held.upper, MOST_CONTACTS_SHOWN)
        return (
            held.point[few]
            if props.frames is None
            else apply(props.frames[held.upper[few]].transpose(0, 2, 1), held.point[few])
        )

    def move(self, point: Array, normal: Array, yaw: float, through: bool = False) -> bool:
        """Bring the leading prop's pivot to a point (3,) of a surface. If any prop would have no ground, none moves.

        Obstacles stop the props on the way, unless they are to pass `through`.
        """
        if self._aims:
            return self._put(point + normal * self._start.extent[self._lead, 2] * HOVER_SHARE, normal, yaw)
        if not through and self.placements.placed.any():
            return self._glide(point, normal, yaw)
        if not through and self._put(self.start, UP, 0.0):
            return self._glide(point, normal, yaw)
        point = point + normal * self._start.margin[self._lead] * APART * (
            normal[2] < WALL_COSINE
        )  # Off a wall or ceiling.
        return self._put(point, normal, yaw)

    def _glide(self, point: Array, normal: Array, yaw: float) -> bool:
        """The cursor on another level, such as a table's top, takes the props there if they fit."""
        props, rows = self._edit.props, self._free
        ended = self.placements.of(props.shown)
        floors = Floors(
            np.nan_to_num(self.placements.floor),
            self.placements.normal,
            self.placements.part.astype(np.int64) << FACE_BITS,
            *np.zeros((2, len(ended)), bool),
        )
        obstacles = Obstacles(self._solids, Footing.on_top(floors, ended.bases))
        step, up = point - self._at, self.placements.normal[self._lead]
        along = step - UP * (step @ up) / max(up[2], WALL_COSINE)
        own = ended[rows].raised(-np.minimum(self.placements.shift[rows], 0))
        made, met = obstacles.glide(own, np.tile(along, (len(rows), 1)))
        stopped = np.flatnonzero(met.any(1))
        if not len(stopped):
            return self._put(
                point if normal[2] >= WALL_COSINE else self._at + along, normal if normal[2] >= WALL_COSINE else up, yaw
            )
        before = self.placements, self._at, self.yaw
        if (
            normal[2] >= WALL_COSINE
            and abs(step - along)[2] > HOVER_SHARE * own.extent[:, 2].min()
            and self._put(point, normal, yaw)
        ):
            return True
        self.placements, self._at, self.yaw = before
        first = stopped[length(made[stopped] - along).argmax()]
        reached = made[first]
        if len(rows) > 1:  # The way that the most hindered one takes may be barred to another.
            others, _ = obstacles.glide(own, np.tile(reached, (len(rows), 1)))
            reached = reached * max(min((others @ reached).min() / (reached @ reached + TINY), 1), 0)
        else:
            wall = math.atan2(met[first, 1], met[first, 0]) - self.start_heading - yaw
            turn = (wall + math.pi / 4) % (math.pi / 2) - math.pi / 4
            yaw += turn if abs(turn) < SQUARING_ANGLE else 0
            if (
                abs(yaw - self.yaw) > EXACTLY_UP
            ):  # Turn it where it is, take it out of the wall, and push it home again.
                own = self._edit.yawed(own.moved(reached), np.array([yaw - self.yaw]))
                reached = reached + np.nan_to_num(
                    obstacles.exits(own, obstacles.compass(own), np.zeros(1), own.size)[0]
                )
                own = own.moved(reached - made[first])
                reached = reached + obstacles.glide(own, (along - reached)[None])[0][0]
        return self._put(self._at + reached, up, yaw)

    def _put(self, point: Array, normal: Array, yaw: float) -> bool:
        edit, start, rows = self._edit, self._start, self._free
        # On a wall or a planet, the props keep their layout as they go round.
        turn = np.eye(3)
        if self._aims and self._props.options[self._props.rule[self._lead]].aims:
            level = self._props.options[self._props.rule[self._lead]].toward == "WALL"
            if level and abs(normal[2]) >= WALL_COSINE:
                return False
            facing = unit(normal * (1, 1, 0)) if level else normal
            turn = (
                axis_angle(UP, np.array([math.atan2(cross(self._up, facing)[2], self._up @ facing)]))[0]
                if level
                else turn_between(self._up[None], facing[None])[0]
            )
        turn = turn @ axis_angle(self._up, np.array([yaw * ~edit.freedom.heading_locked[self._lead]]))[0]
        arms = (self._pivots - self.start) @ turn.T
        if not self._aims:
            arms[:, 2] = -(arms[:, :2] @ normal[:2]) / normal[2] if normal[2] >= WALL_COSINE else 0
            arms[:, 2] += HOVER_SHARE * start.extent[:, 2] * (normal[2] > 0)
        change = np.tile(np.eye(4), (len(start), 1, 1))
        change[rows, :3, :3], change[rows, :3, 3] = turn, (point + arms - self._pivots @ turn.T)[rows]
        bodies = self._props.shown.transformed(change)
        edit.aim(
            replace(self._props, start=self._props.constrain(bodies, bodies, self._props.pivots(bodies))), self._ground
        )
        props = edit.props
        placements = Placements.unplaced(props.shown)
        placements.put(rows, finish(place(self._ground.turned(props.frames), props, props.start[rows])))
        if not placements.placed[rows].all():
            edit.level = self._last_good
            return False
        carry_riders(props, replace(self._plan, start=props.shown.replaced(self._riders.ids, self._riders)), placements)
        self.placements, self.yaw, self._last_good = placements, yaw, edit.level
        ended = props.in_world(placements.of(props.shown)[[self._lead]].raised(-placements.shift[self._lead]))
        self._at = ended.to_world(props.pivots(ended))[0]
        moving = np.flatnonzero(placements.placed[edit.selection.prop])
        edit.transforms.write(moving, edit.worlds(placements)[moving])
        return True

    def _is_on_last_stamp(self) -> bool:
        now = self._edit.props.in_world(self.placements.of(self._edit.props.shown))
        return self._last_stamp is not None and bool(
            (self._last_stamp.travel_to(now) <= HOVER_SHARE * now.size + now.margin).all()
        )

    def stamp(self) -> None:
        """Leave linked copies of the props where they are now, unless some are there already."""
        edit, selection = self._edit, self._edit.selection
        if not self.placements.placed.any() or self._is_on_last_stamp():
            return
        roots = dict.fromkeys(
            obj for obj, placed in zip(edit.objects, self.placements.placed[selection.prop]) if placed
        )
        copies = self._stamps.add(list(roots))
        self._last_stamp = edit.props.in_world(self.placements.of(edit.props.shown))
        groups = [[copies.get(obj, obj) for obj in group] for group in selection.groups]
        store_records(edit, self._plan, self.placements, edit.worlds(self.placements), groups)

    def confirm(self) -> Report:
        """The props end where they are. A stamp in that very place would be a duplicate, and is removed."""
        edit = self._edit
        if not self.placements.placed.any():
            return Report()
        if self._is_on_last_stamp():
            self._stamps.take_back_last()
        edit.take_back()
        while not edit.write(self.placements):
            self.placements.leave(np.array(list(edit.held), int), edit.props.shown)
        remember(edit, self._plan, self.placements)
        self._stamps.keep()
        return self._report(self.placements)

    def _report(self, placements: Placements) -> Report:
        return report_of(self._edit, Dropped(self._plan, placements, np.zeros(len(self._plan.roles), bool)))

    def cancel(self) -> None:
        self._edit.transforms.restore()
        self._stamps.cancel()


def _plan_of(edit: Edit) -> Plan:
    """Whatever selected prop stands on a dragged one rides on it, and with Carry so does any other."""
    level, held = edit.level, edit.immovable
    chosen = level.traits.chosen
    plan = Plan.freeing(level, chosen & ~held)
    if not level.props.each(lambda options: options.carry)[chosen].any():
        held = held | ~chosen
    plan = with_loads(level, plan, plan.free, held)
    return plan.giving(Role.RIDES, plan.carriers >= 0)


def prop_under(start: Array, direction: Array, selected: list[Object]) -> Object | None:
    """The selected object, or else the prop, that a ray meets first; None for the ground or nothing."""
    family = Family()
    snapshot = Snapshot(family, None)
    parts = np.flatnonzero(~snapshot.broken)
    hit = ray(World(snapshot.forest, snapshot.parts(parts)), start[None], unit(direction)[None], np.zeros(1, int))
    if hit.part[0] < 0:
        return None
    owner = snapshot.owners[parts[hit.part[0]]]
    line = [owner, *ancestors(owner)]
    if any(obj in selected or storage.is_known_prop(obj) for obj in line):
        return next(obj for known in (selected, filter(storage.is_known_prop, line)) for obj in known if obj in line)
    return next(iter(level_props(line, find_terrain(None))[0]), None)


def _refuse(skipped: list[Skipped]) -> NoReturn:
    reasons = [f"'{obj.name}' cannot slide: {reason}" for obj, reason in skipped]
    raise GroundSnapError(reasons[0] if reasons else "Nothing is selected")
