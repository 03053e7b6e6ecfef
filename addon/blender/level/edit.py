"""One edit of a selection: its props for the pipeline, and the way from their placements back into the scene."""

import hashlib
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from bpy.types import Object

from ...core.arrays import UP, Array, apply, flagged, length, magnitudes
from ...core.level.arrange import arrange
from ...core.level.kinds import PRESETS
from ...core.mesh.upright import AXES
from ...core.place.options import UP_AXES, Options
from ...core.place.props import Placements, Props
from ...core.place.toward import aimed
from ...core.rotation import axis_angle, tilt_of
from ...core.spatial.bodies import Bodies
from ...core.spatial.tree import meeting_boxes
from ...core.spatial.world import World
from ...core.steps import Steps
from ...core.tolerances import FLOAT32_STEP
from .. import current, storage
from ..anchors import store_anchors
from ..edit.freedom import Freedom, lock_animated, reasons_to_stay, what_put_back
from ..edit.physics import tumbled
from ..edit.transforms import Transforms, auto_key
from ..shapes import bodies_of
from ..storage import Settings
from .auto import NEAR_SIZES, kinds_of, narrowed_for_kinds, resolved
from .instances import InstanceSeats
from .last_drop import LastDrop, is_where_placed
from .selection import Selection

AIMED_TYPES = {"CAMERA", "LIGHT", "SPEAKER"}
STAYED_SLACK = 8  # In margins: how far from its placement a prop may end and still count as there.
RESHAPED_SHARE = 1e-3  # A mesh whose box changes by this share of its size when moved is not rigid.


class Edit:
    def __init__(
        self,
        selection: Selection,
        *,
        baking: bool = False,
        axis: Array | None = None,
        judging: bool = False,
        keep_tweaks: bool = False,
        roaming: bool = False,
    ) -> None:
        """The selection has at least one prop. `axis` (n,) overrides the choice of up axes.

        When `judging`, `kinds` and `as_placed` are found, and no prop is turned. `roaming` props may end anywhere.
        """
        self.selection, self.objects, self.leaders = selection, selection.objects, selection.leaders
        self.transforms = Transforms(self.objects)
        self.last = LastDrop(self.leaders, selection.notes, len(selection.leader))
        self._seats = InstanceSeats(selection)
        # Props fall from `_start`, and what differs from that by hand, `_tweaks`, goes back on afterwards.
        self._start, self._tweaks = selection.matrices, None
        if keep_tweaks:
            low, high = selection.snapshot.boxes_around(selection.holder, len(self.leaders))
            self._start = self.last.untweaked(selection.matrices, length(high - low))
            self._tweaks = np.linalg.solve(self._start, selection.matrices)
        if selection.scatters and not judging:
            self._start = self._seats.as_scattered(self._start)
        chosen = {each: UP_AXES[each.options.up_axis][0] - 1 for each in set(selection.settings)}
        if axis is None:
            axis = np.array([chosen[each] for each in selection.settings])
            axis = np.where(axis >= 0, axis, self.last.up_axes(self._start))
        self.axis = axis
        bodies = bodies_of(selection.snapshot, selection.holder, selection.matrices, axis)
        if self._start is not selection.matrices:
            bodies = bodies.transformed(self._start @ np.linalg.inv(selection.matrices))
        self.settings = resolved(selection, bodies, mounting=not baking)
        props = self._props(bodies)
        if judging:
            found = kinds_of(selection.models, bodies, selection.family)
            self.kinds = np.array([own.kind or kind for own, (kind, _) in zip(self.settings, found)])
            self.as_placed = np.array([storage.was_placed(obj) and is_where_placed(obj) for obj in self.leaders])
            rooted = np.isin(self.kinds, [kind for kind, preset in PRESETS.items() if preset.rooted])
            self.automatic |= rooted & ~self.as_placed  # A crown holds up only what was dropped on it.
            props.foliage[:] = self.kinds == "TREE"
        self.world, self.solids = self._worlds(props, roaming)

        causes = lock_animated(self.transforms, baking)
        self.props = self._constrained(props)
        self.unaimed = self.props
        self.aim(self.props, turning=not judging)
        self.held = self._seats.held  # Why props must stay.
        up = np.tile(UP, (len(props), 1)) if self.props.frames is None else self.props.frames[:, 2]
        for row, reason in reasons_to_stay(self.transforms, causes, up[selection.prop]).items():
            self.hold(row, reason)

    def _props(self, bodies: Bodies) -> Props:
        numbers: dict[Settings, int] = {}
        rule = np.array([numbers.setdefault(each, len(numbers)) for each in self.settings])
        props = Props.fresh(bodies, [each.options for each in numbers], rule)
        props.foliage[:] = np.array([each.kind == "TREE" for each in numbers])[rule]
        self.automatic = np.array([each.kind is not None for each in numbers])[rule]
        carriers, unselected = self.selection.carriers, self.selection.unselected
        self.selected = np.ones(len(props), bool)
        if carriers or unselected:
            row = {obj: index for index, obj in enumerate(self.leaders)}
            props.carrier[[row[obj] for obj in carriers]] = [row[obj] for obj in carriers.values()]
            props.stray[[row[obj] for obj in self.selection.strays]] = True
            self.selected[[row[obj] for obj in unselected if obj in row]] = False
            props.passenger[:] = ~self.selected & ~props.stray
            props.fixed[:] = props.passenger & (props.carrier < 0)
        aimed_on_purpose = [row for row in np.flatnonzero(bodies.size == 0) if self.leaders[row].type in AIMED_TYPES]
        return props.with_options(np.array(aimed_on_purpose, int), _keeping_aim)

    def _worlds(self, props: Props, roaming: bool) -> tuple[World, World]:
        selection, world = self.selection, self.selection.world()
        solids = world if selection.solid is selection.ground else selection.solids()
        if not (self.automatic | props.each("rooted")).any():
            return world, solids
        low, high = props.shown.boxes
        reach = np.inf if roaming else NEAR_SIZES * props.shown.size[:, None] + (0, 0, np.inf)

        def narrowed(seen: World, parts: Array, passing: bool) -> World:
            near = np.unique(meeting_boxes(seen.parts.boxes, (low - reach, high + reach), 1)[0])
            return narrowed_for_kinds(seen, selection.snapshot, parts, props, self.automatic, near, passing)

        return narrowed(world, selection.ground, True), narrowed(solids, selection.solid, False)

    def _constrained(self, props: Props) -> Props:
        self.freedom = Freedom(self.transforms, self.selection.leader, props)
        if not self.freedom.limited.any():
            return props
        return replace(props, constrain=self.freedom, unsteady=props.unsteady | self.freedom.limited)

    def aim(self, props: Props, turning: bool = True) -> None:
        """Give `self.props` the poses of these, which are in world space, and their directions of travel."""
        self.props = aimed(self.world.turned(None), props, turning)
        if self.props.frames is not None:
            self.props = self._constrained(self.props)
        self.world, self.solids = self.world.turned(self.props.frames), self.solids.turned(self.props.frames)

    def hold(self, row: int, reason: str) -> None:
        """Keep the prop of an object's row from moving."""
        prop = int(self.selection.prop[row])
        alone = len(self.selection.groups[prop]) == 1
        self.held.setdefault(prop, reason if alone else f"it moves with '{self.objects[row].name}', and {reason}")

    def resumed(self) -> Props:
        """The props as their last drop has them start, with their random yaws."""
        tilt = tilt_of(apply(self._start[:, :3, :3], AXES[self.axis]))
        props = self.last.resumed(self.props, self.world, self.selection.ground_tags, tilt, self._records)
        if props.stray.any():  # They start as if they had been lifted along.
            lift, _ = self.last.edits(self._start, 0.0)
            props = replace(props, bodies=props.bodies.raised(lift[props.carrier] * props.stray))
        angles = props.each("random_yaw").astype(float)
        for row in np.flatnonzero(angles):  # Each depends on its name and seed, and not on what else is selected.
            number = self.selection.instance[row]
            key = (f"{props.each('seed')[row]} {self.leaders[row].name}" + f" {number}" * bool(number >= 0)).encode()
            angles[row] *= int.from_bytes(hashlib.sha256(key).digest()[:4]) / 2**31 - 1
        return replace(props, bodies=self.yawed(props, props.bodies, angles)) if angles.any() else props

    def yawed(self, props: Props, bodies: Bodies, angles: Array) -> Bodies:
        """Turned about the vertical through their pivots by angles (n,), as far as their locks allow."""
        turn, pivots = axis_angle(UP, angles * ~self.freedom.heading_locked), props.pivots(bodies)
        bodies = bodies.turned(turn @ bodies.linear, pivots)
        return props.constrain(bodies, bodies, pivots)

    @cached_property
    def _records(self) -> list[str]:
        @cache
        def text(own: Settings, together: bool) -> str:
            return Settings(replace(own.options, random_yaw=0.0, together=together), own.terrain, own.kind).text

        return [text(own, len(group) > 1) for own, group in zip(self.settings, self.selection.groups)]

    def worlds(self, placements: Placements, tweaked: bool = True) -> Array:
        """The world matrices (objects, 4, 4) that the placements give."""
        return self._changes(placements, tweaked)[self.selection.prop] @ self.transforms.world

    def _changes(self, placements: Placements, tweaked: bool = True) -> Array:
        """The matrices (props, 4, 4) from where the scene has the props to their placements."""
        shown, ended = self.props.in_world(self.props.shown), self.props.in_world(placements.of(self.props.shown))
        change = np.tile(np.eye(4), (len(shown), 1, 1))
        change[:, :3, :3] = ended.linear @ shown.inverse
        change[:, :3, 3] = ended.origin - apply(change[:, :3, :3], shown.origin)
        if self._start is self.selection.matrices:
            return change
        start = self._start @ self._tweaks if tweaked and self._tweaks is not None else self._start
        return change @ start @ np.linalg.inv(self.selection.matrices)

    def placing(self, props: Props) -> Steps[Placements]:
        """Arrange the props that are not held, and write the result."""
        while True:  # A prop that turns out to be put back is held, and those on top of it land on it there.
            props = replace(props, fixed=props.fixed | flagged(list(self.held), len(props)))
            placements = yield from arrange(self.world, props, self.solids, tumbled)
            if self.write(placements):
                return placements

    def moved(self, placements: Placements) -> Array:
        """Which props (n,) the placements move by more than Blender's rounding."""
        shown = self.props.shown
        rounding = FLOAT32_STEP * (np.abs(shown.origin[:, 2]) + 8 * shown.size)
        return placements.placed & (shown.travel_to(placements.of(shown)) > rounding)

    def write(self, placements: Placements) -> bool:
        """Move the props. If any does not stay, hold it, put all back and return False."""
        transforms, prop, moves = self.transforms, self.selection.prop, self.moved(placements)
        rows = np.flatnonzero(moves[prop])
        if not len(rows):
            return True
        wanted, modified = self.worlds(placements)[rows], self.modified(moves)
        boxes = [self._box(obj) for obj, _ in modified]
        stays, held = False, len(self.held)
        try:
            transforms.write(rows, wanted)
            current.update()
            transforms.table.refresh()
            own, error = self.props.shown[prop[rows]], magnitudes(transforms.table.matrices()[rows] - wanted)
            turn = (error[:3, :3].max(0) / magnitudes(wanted[:, :3, :3]).max(0)).max(0)
            rounding = FLOAT32_STEP * np.abs([wanted[:, :3, 3], transforms.location[rows]]).max((0, 2))
            for row in rows[~(error[:3, 3].max(0) + turn * own.size <= STAYED_SLACK * (own.margin + rounding))]:
                self.hold(row, what_put_back(self.objects[row]))
            for (obj, row), box in zip(modified, boxes):
                if np.abs(self._box(obj) - box).max() > RESHAPED_SHARE * np.ptp(box, axis=0).max():
                    self.hold(row, f"a modifier on '{obj.name}' reshapes it when it moves")
            stays = len(self.held) == held
        finally:
            if not stays:
                self.take_back()
        return stays

    def take_back(self) -> None:
        self.transforms.restore()
        current.update()

    def modified(self, moves: Array) -> list[tuple[Object, int]]:
        """The moving objects that have modifiers, each with the row of its prop's leader."""
        holder, snapshot = self.selection.holder, self.selection.snapshot
        parts = np.flatnonzero(
            np.append(moves & (self.selection.instance < 0), False)[holder] & bool(snapshot.modified)
        )
        owned = ((snapshot.owners[part], holder[part]) for part in parts.tolist())
        return list({obj: self.selection.leader[prop] for obj, prop in owned if obj in snapshot.modified}.items())

    def _box(self, obj: Object) -> Array:
        return np.array(obj.evaluated_get(self.selection.snapshot.depsgraph).bound_box)

    def remember(
        self,
        placements: Placements,
        groups: list[list[Object]] | None = None,
        only_turned: bool = False,
        chosen: Array | bool = True,
    ) -> None:
        """Store how each `chosen` prop was placed, or with `groups` its copy. Seat the instances, and auto-key."""
        selection, world = self.selection, self.worlds(placements, tweaked=False)
        if selection.scatters:
            self._seats.write(self._changes(placements), placements.placed & chosen, recorded=chosen is True)
        if groups is None and auto_key():
            self.transforms.insert_keys()
        groups = groups or selection.groups
        ends = np.concatenate([world[selection.leader], selection.matrices[len(selection.leader) :]])
        poses = self.last.new_poses(ends, self.axis, placements, selection.ground_tags(placements.part))
        poses = self.last.only_turned(poses, selection.matrices) if only_turned else poses
        placed = placements.placed & chosen & (selection.instance < 0)
        carried = ~self.selected | self.props.passenger  # In a slide, selected props are carried too.
        listed, records = np.flatnonzero(placed & ~carried).tolist(), self._records
        if carried.any():  # One that was as dropped is still so.
            placed &= ~carried | (self.last.untouched(selection.matrices) & self.moved(placements))
            poses[carried] = self.last.carried(poses)[carried]
        rows = np.flatnonzero(placed)
        storage.store_each(
            storage.POSE, zip([groups[row][0] for row in rows.tolist()], np.ascontiguousarray(poses[rows]))
        )
        if not only_turned:
            storage.store_each(storage.PLACED, ((obj, records[row]) for row in listed for obj in groups[row]))
            for row in listed:
                if len(groups[row]) > 1:
                    store_anchors(groups[row], world[selection.leader[row] :][: len(groups[row])])


def _keeping_aim(options: Options) -> Options:
    """A camera or light has no footprint, and is aimed on purpose."""
    return replace(options, align="KEEP") if options.align == "FOOTPRINT" else options
