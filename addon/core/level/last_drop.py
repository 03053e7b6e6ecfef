"""The record of each prop's last drop, and the one comparison of it with the present."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, Boxes, apply
from ..mesh.upright import AXES, choose_axes
from ..place.floors import Columns, sunk_reach
from ..place.options import Options
from ..place.props import Placements, Props
from ..rotation import tilt_of
from ..spatial.bodies import Bodies
from ..spatial.world import World, parts_of
from ..tolerances import APART, FLOAT32_STEP, WELL_APART
from .checksum import SAME_CHECKSUM, ground_checksums

NUMBERS = 29  # In one record. docs/internals.md lists them.
REGION_SHARE = 0.0173  # Of a prop's size, around its box. It is no round number, so that no tidy edge lies on it.
POSE_WEIGHTS = np.sqrt([[2, 3, 5, 7], [11, 13, 17, 19], [23, 29, 31, 37]])
ROUNDING_STEPS = 16  # Of single precision: how far writing a matrix and reading it back may change it.
# A checksum is a sum of fewer sines than these. Records from before there were any have one of them in its place.
GOES_BY_FLOOR, NEVER_THE_SAME = 2.0**30, 2.0**31


class LastDrop:
    """A row of numbers (n, NUMBERS) for each prop. The fields are views, so setting one changes the row."""

    def __init__(self, numbers: Array) -> None:
        self.numbers = numbers
        self.axis = numbers[:, 0]  # Which of its AXES is up; -1 if none was chosen yet.
        self.tilt = numbers[:, 1]  # Of that axis.
        self.matrix = numbers[:, 2:14].reshape(-1, 3, 4)  # The top three rows of its world matrix; zero with no drop.
        self.shift = numbers[:, 14]  # How far the offset and embedding took it from its floor.
        self.floor = numbers[:, 15]  # The height of the ground under its pivot...
        self.floor_tag = numbers[:, 16]  # ...and a number for that ground's name; -1 if there was none.
        self.support = numbers[:, 17]  # The `pose_numbers` of the thing that it landed on.
        self.front = numbers[:, 18]  # For a wall prop, as `Props.front`.
        self.on_prop = numbers[:, 19]  # 1 if it landed on a prop.
        self.region = numbers[:, 20:26].reshape(-1, 2, 3)  # The box in which...
        self.checksum = numbers[:, 26]  # ...the ground had this checksum.
        self.storey = numbers[:, 27:29]  # How many floors of the same object lay under and over its own.

    @classmethod
    def none(cls, count: int) -> "LastDrop":
        last = cls(np.zeros((count, NUMBERS)))
        last.axis[:] = last.floor_tag[:] = last.front[:] = last.storey[:] = -1
        last.checksum[:] = NEVER_THE_SAME
        return last

    @property
    def exists(self) -> Array:
        return np.asarray(self.matrix[:, :, :3].any((1, 2)))

    @property
    def poses(self) -> Array:
        """The world matrices (n, 4, 4) that the props were left with."""
        return np.concatenate([self.matrix, np.tile(np.eye(4)[3], (len(self.matrix), 1, 1))], axis=1)

    def up_axes(self, matrices: Array) -> Array:
        """Which of its AXES (n,) is up for each prop, under its present world matrix (n, 4, 4)."""
        return choose_axes(matrices[:, :3, :3], self.axis.clip(-1, 5).astype(int), self.tilt)

    def is_pose(self, matrices: Array) -> Array:
        """Which world matrices (n, 4, 4) are those that the props were left with."""
        return self.is_orientation(matrices) & _nearly_equal(self.matrix[:, :, 3:], matrices[:, :3, 3:], 1.0)

    def is_orientation(self, matrices: Array) -> Array:
        return self.exists & _nearly_equal(self.matrix[:, :, :3], matrices[:, :3, :3], 0.0)

    def set_poses(self, matrices: Array, axis: Array) -> None:
        self.axis[:] = axis
        self.matrix[:] = matrices[:, :3]
        self.tilt[:] = tilt_of(apply(matrices[:, :3, :3], AXES[axis]))


def _nearly_equal(then: Array, now: Array, least_scale: float) -> Array:
    scale = np.abs(then).max((1, 2), initial=least_scale)
    return np.abs(now - then).max((1, 2)) <= ROUNDING_STEPS * FLOAT32_STEP * scale


def pose_numbers(matrices: Array) -> Array:
    """A number (n,) for each matrix (n, 3 or 4, 4) that any move or turn changes."""
    return np.einsum("nij,ij->n", matrices[:, :3], POSE_WEIGHTS)


@dataclass(frozen=True)
class Comparison:
    """The props beside their records. Every array is (n,)."""

    last: LastDrop
    props: Props
    matrices: Array  # (n, 4, 4) in the world now
    same_options: Array  # It is to be placed as it was last time.
    bare_ground: World  # The ground without any prop that was ever dropped, in world space.
    tags: Array  # (parts,) of the bare ground: a number for each one's name

    @cached_property
    def untouched(self) -> Array:
        """Nobody has moved, turned or scaled it since."""
        return self.last.is_pose(self.matrices)

    @property
    def edited(self) -> Array:
        return self.last.exists & ~self.untouched

    @cached_property
    def unchanged(self) -> Array:
        """Untouched, with the same mesh and options, on the same ground."""
        last, shown = self.last, self.props.shown
        found = self.untouched & self.same_options
        summed = np.flatnonzero(found & (last.checksum < GOES_BY_FLOOR))
        found &= last.checksum == GOES_BY_FLOOR
        if found.any():
            found &= np.abs(self.rise) <= APART * shown.margin
        if len(summed):
            low, high = last.region[summed].transpose(1, 0, 2)
            regions = np.stack(regions_of(self.props, shown[summed], last.shift[summed]), axis=1)
            same_mesh = np.abs(regions - last.region[summed]).max((1, 2)) <= WELL_APART * shown.margin[summed]
            checksums = ground_checksums(self.bare_ground, (low, high), summed)
            found[summed] = same_mesh & (np.abs(checksums - last.checksum[summed]) <= SAME_CHECKSUM)
        return found

    @cached_property
    def hand_moves(self) -> Array:
        """The matrices (n, 4, 4) from where the props were left to where they are."""
        moves, rows = np.tile(np.eye(4), (len(self.props), 1, 1)), np.flatnonzero(self.edited)
        moves[rows] = self.matrices[rows] @ np.linalg.pinv(self.last.poses[rows])
        return moves

    @cached_property
    def as_dropped(self) -> Bodies:
        """The bodies where they were left, or where they are if they were never dropped."""
        props, rows = self.props, np.flatnonzero(self.edited)
        back = props.in_world(props.shown[rows]).transformed(np.linalg.pinv(self.hand_moves[rows]))
        return props.shown.replaced(rows, props.in_frames(back))

    @cached_property
    def rise(self) -> Array:
        """How far the ground that each was left on has gone up. NaN if it is gone, and zero if there was none."""
        last, rise = self.last, np.zeros(len(self.props))
        # A direction that is found afresh need not be the recorded one, so heights along it cannot be compared.
        afresh = self.props.each(lambda options: options.aims or (options.picks_base and options.mode.tumbles))
        rows = np.flatnonzero(last.exists & (last.floor_tag >= 0) & ~afresh)
        if len(rows):
            bodies = self.as_dropped[rows]
            ground = self.bare_ground.turned(self.props.frames)
            columns = Columns(ground, self.props.pivot_points(bodies), bodies.noise, rows)
            apart = np.abs(columns.height - last.floor[rows][columns.query])
            same_name = self.tags[parts_of(columns.triangle)] == last.floor_tag[rows][columns.query]
            same_height = apart <= APART * bodies.margin[columns.query]  # The ground may have been renamed.
            # Once a building has been raised, the floor that is nearest to the old height may be another storey's.
            same_storey = (columns.storeys() == last.storey[rows][columns.query]).all(1)
            is_own = np.where(same_name, same_storey, same_height)
            own = columns.highest(columns.walkable & is_own, -apart)
            nearest = columns.highest(columns.walkable & same_name, -apart)
            rise[rows] = columns.heights(np.where(own >= 0, own, nearest)) - last.floor[rows]
        return rise

    @cached_property
    def shift(self) -> Array:
        """How far each is from its floor on purpose. One that was moved up or down by hand is not."""
        props, last = self.props, self.last
        lift = (self.matrices[:, :3, 3] - last.matrix[:, :, 3]) * props.ups
        same_height = last.exists & (np.abs(lift.sum(1)) <= props.shown.margin)
        shift = np.where(same_height, last.shift, 0)
        if (shift > 0).any():  # Over a floor that has dropped away, it is no longer that far up.
            shift[(shift > 0) & ~(self.rise >= -APART * props.shown.margin)] = 0
        return shift

    def after(self, props: Props, shift: Array, moved: Array) -> "Comparison":
        """The comparison once some props (n,) have been placed as `props` shows them, with these shifts (n,)."""
        rows = np.flatnonzero(moved)
        before, ended = self.props.in_world(self.props.shown[rows]), props.in_world(props.shown[rows])
        matrices, last = self.matrices.copy(), LastDrop(self.last.numbers.copy())
        matrices[rows] = before.moves_to(ended) @ matrices[rows]
        rows = rows[last.exists[rows]]  # One that was placed by hand stays so.
        last.matrix[rows], last.shift[rows], last.floor_tag[rows] = matrices[rows, :3], shift[rows], -1
        return replace(self, last=last, props=props, matrices=matrices)

    def resumed(self, start: Bodies) -> Bodies:
        """The starting poses put back to where they met their floors.

        So an offset or a deep embedding cannot take a prop to another floor on the next drop, and ground that was
        sculpted over a prop's head takes it along. One that stood on a prop goes with that instead.
        """
        if not self.last.exists.any():
            return start
        on_ground = self.untouched & (self.last.on_prop == 0)
        risen = on_ground & (self.rise > APART * start.margin) if on_ground.any() else on_ground
        return start.raised((np.where(risen, self.rise, 0) if risen.any() else 0) - self.shift)


def regions_of(props: Props, bodies: Bodies, shift: Array) -> Boxes:
    """The boxes (k, 3) in the world whose ground decides where bodies rest, which are `shift` (k,) off their floors."""
    low, high = props.in_world(bodies).boxes
    by_origin = props.each(lambda options: not options.mode.has_base)[bodies.ids, None]
    by_one_face = props.each(_goes_by_one_face)[bodies.ids, None]
    if by_origin.any():  # An origin can be anywhere.
        origin = props.in_world(bodies).origin
        low = np.where(by_one_face, origin, np.where(by_origin, np.minimum(low, origin), low))
        high = np.where(by_one_face, origin, np.where(by_origin, np.maximum(high, origin), high))
    # A direction that is found afresh need not be the same the next time, so the box reaches out every way.
    aims = props.each(lambda options: options.aims)[bodies.ids]
    to_floor = props.ups[bodies.ids] * np.where(aims, 0, -shift)[:, None]
    around = (REGION_SHARE * bodies.size + WELL_APART * bodies.margin + np.abs(shift) * aims)[:, None]
    return low + np.minimum(to_floor, 0) - around, high + np.maximum(to_floor, 0) + around


def _goes_by_one_face(options: Options) -> bool:
    looks_further = options.aims or options.push_clear or options.align in ("FOOTPRINT", "PITCH", "SMOOTH")
    return not (options.mode.has_base or looks_further)


def new_records(history: Comparison, placements: Placements, rows: Array, riding: Array) -> LastDrop:
    """The records (k,) of some props once they are placed, but for their poses and supports.

    Those that were only `riding` (n,) keep the tweaks that they had, so their records go along as they are.
    """
    props, old = history.props, history.last
    ended, riding = placements.of(props.shown)[rows], riding[rows]
    carried = np.flatnonzero(riding)
    if len(carried):
        shown = props.shown[rows[carried]]
        ended = ended.replaced(carried, history.as_dropped[rows[carried]].carried(shown, ended[carried]))
    new = LastDrop.none(len(rows))
    new.shift[:] = np.where(riding, old.shift[rows], placements.shift[rows])
    new.on_prop[:] = placements.support[rows] >= 0
    new.floor[:], new.floor_tag[:], new.storey[:] = _floors(history, ended.raised(-new.shift))
    regions = regions_of(props, ended, new.shift)
    new.region[:] = np.stack(regions, axis=1)
    new.checksum[:] = ground_checksums(history.bare_ground, regions, rows)
    return new


def _floors(history: Comparison, bodies: Bodies) -> tuple[Array, Array, Array]:
    """The height (k,) of the bare ground under each body's pivot, that ground's tag (k,), and the storey (k, 2)."""
    points = history.props.pivot_points(bodies)
    columns = Columns(history.bare_ground.turned(history.props.frames), points, bodies.noise, bodies.ids)
    under = columns.standing(points[:, 2] + sunk_reach(bodies))
    hit = np.where(under >= 0, under, columns.highest(columns.walkable, -columns.height))
    floors = columns.floors(hit)
    tags = np.append(history.tags, -1)[parts_of(floors.triangle)]
    storeys = np.append(columns.storeys(), [(-1, -1)], axis=0)[hit]
    return np.nan_to_num(floors.height), tags, storeys
