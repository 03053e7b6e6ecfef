"""One edit of a selection: its level for the core, and the way from placements back into the scene."""

import hashlib
from dataclasses import replace
from functools import cache

import numpy as np
from bpy.types import Object

from ...core.arrays import UP, Array, flagged, magnitudes
from ...core.level.last_drop import LastDrop
from ...core.level.level import Plan
from ...core.place.options import AUTO, UP_AXES, Options
from ...core.place.props import Placements, Props
from ...core.place.toward import aimed
from ...core.rotation import axis_angle
from ...core.spatial.bodies import Bodies
from ...core.spatial.world import World
from ...core.tolerances import FLOAT32_STEP
from .. import current, storage
from ..edit.freedom import Freedom, lock_animated, reasons_to_stay, what_put_back
from ..edit.transforms import Transforms
from ..scene.shapes import bodies_of
from ..storage import Settings
from ..store.records import last_drops
from ..things.kinds import kinds_of
from ..units import TOLERANCE_METRES, metres
from .auto import is_automatic, mounted, resolved
from .instances import InstanceSeats
from .reading import Read, kinds_in, read_level
from .selection import Selection

AIMED_TYPES = {"CAMERA", "LIGHT", "SPEAKER"}
STAYED_SLACK = 8  # In margins: how far from its placement a prop may end and still count as there.
RESHAPED_SHARE = 1e-3  # A mesh whose box changes by this share of its size when moved is not rigid.


class Edit:
    """The check and Follow read a level in ways of their own, and override the methods that say how."""

    def __init__(self, selection: Selection) -> None:
        """The selection has at least one prop."""
        self.selection, self.objects, self.leaders = selection, selection.objects, selection.leaders
        self.transforms = Transforms(self.objects)
        self.seats = InstanceSeats(selection)
        self.matrices = self.starting_matrices()
        last = self.last_drops()
        self.axis = self.up_axes(last)
        bodies = bodies_of(selection.snapshot, selection.holder, selection.matrices, self.axis)
        if self.matrices is not selection.matrices:
            bodies = bodies.transformed(self.matrices @ np.linalg.inv(selection.matrices))

        self.guesses = kinds_of(selection.models, bodies, selection.family) if self.guesses_kinds() else None
        self.settings = self._settings(bodies, last)
        self.records = self._records()
        causes = self.lock_channels()
        self.unaimed = self._constrained(self._props(bodies, last))
        read = Read(self.matrices, last, self.settings, self.records, self.guesses)
        self._upright, self.ground_parts = read_level(selection, read, self.unaimed, self.tolerance())
        self.aim(self.unaimed, self._upright.for_mounting())

        self.unrecorded = np.zeros(len(bodies), bool)  # The props on which nothing is to be stored.
        self.held = self.seats.held  # Why props must stay.
        for row, reason in reasons_to_stay(self.transforms, causes, self.props.ups[selection.prop]).items():
            self.hold(row, reason)

    def starting_matrices(self) -> Array:
        """Where (n, 4, 4) the props are taken to be. Every drop of a scatter starts from its own poses."""
        matrices = self.selection.matrices
        return self.seats.as_scattered(matrices) if self.selection.scatters else matrices

    def last_drops(self) -> LastDrop:
        return last_drops(self.leaders[: len(self.selection.leader)], self.matrices, self.selection.notes)

    def up_axes(self, last: LastDrop) -> Array:
        """Which of its AXES (n,) is up for each prop."""
        settings = self.selection.settings
        numbers = {each: UP_AXES[each.options.up_axis][0] - 1 for each in set(settings)}
        chosen = np.array([numbers[each] for each in settings])
        return np.where(chosen >= 0, chosen, last.up_axes(self.matrices))

    def guesses_kinds(self) -> bool:
        """Plain options guess nothing."""
        selection = self.selection
        chosen = {each for each, is_chosen in zip(selection.settings, selection.chosen.tolist()) if is_chosen}
        return any(each.kind or each.options.rooted or is_automatic(each) for each in chosen)

    def may_mount(self, row: int) -> bool:
        """Whether a prop of a kind for walls or ceilings goes to one."""
        options = self.selection.settings[row].options
        return (options.contact, options.toward) == (AUTO, "DOWN")

    def lock_channels(self) -> dict[tuple[int, int], str]:
        return lock_animated(self.transforms)

    def tolerance(self) -> float:
        return metres(TOLERANCE_METRES)

    def _settings(self, bodies: Bodies, last: LastDrop) -> list[Settings]:
        asked = self.selection.settings
        if self.guesses is None:
            return asked
        settings = resolved(asked, self.guesses, bodies)
        kinds, untouched = kinds_in(settings, self.guesses), last.is_pose(self.matrices)
        rows = np.flatnonzero(np.isin(kinds, ("WALL", "CEILING")) & self.selection.chosen).tolist()
        # One that found no wall, and fell, stays down until it is moved, though from there it may see one.
        rows = [row for row in rows if self.may_mount(row) and not (untouched[row] and self._fell(row, kinds[row]))]
        return mounted(settings, asked, kinds, np.array(rows), bodies, self.selection.world()) if rows else settings

    def _fell(self, row: int, kind: str) -> bool:
        record = storage.read(self.leaders[row], storage.PLACED, [])
        return record is not None and (record.kind, record.options.toward) == (kind, "DOWN")

    def _records(self) -> list[str]:
        @cache
        def text(own: Settings, together: bool) -> str:
            return Settings(replace(own.options, random_yaw=0.0, together=together), own.terrain, own.kind).text

        return [text(own, len(group) > 1) for own, group in zip(self.settings, self.selection.groups)]

    def _props(self, bodies: Bodies, last: LastDrop) -> Props:
        numbers: dict[Settings, int] = {}
        rule = np.array([numbers.setdefault(each, len(numbers)) for each in self.settings])
        props = Props.fresh(bodies, [each.options for each in numbers], rule)
        # A wall prop keeps its side to the wall, unless it has been turned by hand.
        props = replace(props, front=np.where(last.is_orientation(self.matrices), last.front, -1).astype(int))
        aimed_on_purpose = [row for row in np.flatnonzero(bodies.size == 0) if self.leaders[row].type in AIMED_TYPES]
        return props.with_options(np.array(aimed_on_purpose, int), _keeping_aim)

    def _constrained(self, props: Props) -> Props:
        self.freedom = Freedom(self.transforms, self.selection.leader, props)
        return replace(props, constrain=self.freedom) if self.freedom.limited.any() else props

    @property
    def props(self) -> Props:
        return self.level.props

    @property
    def open_ground(self) -> World:
        """All that a copy of a prop may land on wherever it goes, in world space."""
        return self._upright.among_neighbours(Plan.freeing(self._upright, self.selection.chosen))

    def aim(self, props: Props, world: World) -> None:
        """Give the level these props, which are in world space, with their directions of travel in that world."""
        props = aimed(world, props)
        self.level = self._upright.turned_to(props if props.frames is None else self._constrained(props))

    def hold(self, row: int, reason: str) -> None:
        """Keep the prop of an object's row from moving."""
        prop, obj = int(self.selection.prop[row]), self.objects[row]
        is_whole = self.selection.groups[prop] == [obj]
        self.held.setdefault(prop, reason if is_whole else f"it moves with '{obj.name}', and {reason}")

    @property
    def immovable(self) -> Array:
        """The props (n,) that are held, and the neighbours that are only instances."""
        selection = self.selection
        return flagged(list(self.held), len(selection.groups)) | (~selection.chosen & (selection.instance >= 0))

    def yaw_at_random(self) -> None:
        """Turn the props' starts. Each angle depends on a name and the seed, and not on what else is selected."""
        props = self.props
        angles, seeds = props.each(lambda each: float(each.random_yaw)), props.each(lambda each: each.seed)
        for row in np.flatnonzero(angles).tolist():
            words = [seeds[row], self.leaders[row].name]
            if self.selection.instance[row] >= 0:
                words.append(self.selection.instance[row])
            digest = hashlib.sha256(" ".join(map(str, words)).encode()).digest()
            angles[row] *= int.from_bytes(digest[:4]) / 2**31 - 1
        if angles.any():
            self.level = self._upright.turned_to(replace(props, start=self.yawed(props.start, angles)))

    def yawed(self, bodies: Bodies, angles: Array) -> Bodies:
        """Turned about the vertical through their pivots by angles (k,), as far as their locks allow."""
        turn, pivots = axis_angle(UP, angles * ~self.freedom.heading_locked[bodies.ids]), self.props.pivots(bodies)
        bodies = bodies.turned(turn @ bodies.linear, pivots)
        return self.props.constrain(bodies, bodies, pivots)

    def changes(self, placements: Placements) -> Array:
        """The matrices (props, 4, 4) from where the scene has the props to their placements."""
        props = self.props
        moves = props.in_world(props.shown).moves_to(props.in_world(placements.of(props.shown)))
        if self.matrices is self.selection.matrices:
            return moves
        return moves @ self.matrices @ np.linalg.inv(self.selection.matrices)

    def worlds(self, placements: Placements) -> Array:
        """The world matrices (objects, 4, 4) that the placements give."""
        return self.changes(placements)[self.selection.prop] @ self.transforms.world

    def write(self, placements: Placements) -> bool:
        """Move the props. If any does not stay, hold it, put all back and return False."""
        transforms, moves = self.transforms, placements.moves(self.props.shown)
        self.written = transforms.world.copy()  # (objects, 4, 4) as Blender has them afterwards
        rows = np.flatnonzero(moves[self.selection.prop])
        if not len(rows):
            return True
        wanted, modified = self.worlds(placements)[rows], self.modified(moves)
        boxes = [self._box(obj) for obj, _ in modified]
        stays, held = False, len(self.held)
        try:
            transforms.write(rows, wanted)
            current.update()
            transforms.table.refresh()
            self.written = transforms.table.matrices()
            for row in rows[~self._are_there(rows, wanted)]:
                self.hold(row, what_put_back(self.objects[row]))
            for (obj, row), box in zip(modified, boxes):
                if np.abs(self._box(obj) - box).max() > RESHAPED_SHARE * np.ptp(box, axis=0).max():
                    self.hold(row, f"a modifier on '{obj.name}' reshapes it when it moves")
            stays = len(self.held) == held
        finally:
            if not stays:
                self.take_back()
        return stays

    def _are_there(self, rows: Array, wanted: Array) -> Array:
        """Which objects (k,) have ended with the world matrices (k, 4, 4) that they were given."""
        bodies, error = self.props.shown[self.selection.prop[rows]], magnitudes(self.written[rows] - wanted)
        turn = (error[:3, :3].max(0) / magnitudes(wanted[:, :3, :3]).max(0)).max(0)
        rounding = FLOAT32_STEP * np.abs([wanted[:, :3, 3], self.transforms.location[rows]]).max((0, 2))
        return error[:3, 3].max(0) + turn * bodies.size <= STAYED_SLACK * (bodies.margin + rounding)

    def take_back(self) -> None:
        self.transforms.restore()
        current.update()

    def modified(self, moves: Array) -> list[tuple[Object, int]]:
        """The objects with modifiers in some props (n,), each with the row of its prop's leader."""
        selection, snapshot = self.selection, self.selection.snapshot
        if not snapshot.modified:
            return []
        parts = np.flatnonzero(np.append(moves & (selection.instance < 0), False)[selection.holder])
        owned = ((snapshot.owners[part], selection.holder[part]) for part in parts.tolist())
        return list({obj: selection.leader[prop] for obj, prop in owned if obj in snapshot.modified}.items())

    def _box(self, obj: Object) -> Array:
        return np.array(obj.evaluated_get(self.selection.snapshot.depsgraph).bound_box)


def _keeping_aim(options: Options) -> Options:
    """A camera or light has no footprint, and is aimed on purpose."""
    return replace(options, align="KEEP") if options.align == "FOOTPRINT" else options
