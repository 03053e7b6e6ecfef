"""What the pipeline takes and gives: props with their options, and their placements."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..arrays import UP, Array, members
from ..spatial.bodies import Bodies
from ..tolerances import FLOAT32_STEP
from .modes.mode import Constraint, Mode
from .options import Options

NO_ROOM = "there is no room for it nearby"


class Outcome(IntEnum):
    PLACED = 0
    NO_GROUND = 1
    TOO_STEEP = 2
    NO_ROOM = 3
    # Only Paint leaves props out for these.
    IN_ZONE = 4
    IN_DOORWAY = 5
    ON_ROAD = 6
    UNDER_WATER = 7


@dataclass
class Placements:
    """Where bodies end. One that is not placed keeps its pose."""

    linear: Array  # (n, 3, 3)
    origin: Array  # (n, 3)
    outcome: Array  # (n,)
    floor: Array  # (n,) height of the floor under the pivot
    part: Array  # (n,) of the world that the floor is on, or -1
    slope: Array  # (n,)
    normal: Array  # (n, 3) of the ground
    point: Array  # (n, 3) of contact
    shift: Array  # (n,) how far the offset and embedding took each from its floor
    support: Array  # (n,) the prop that the floor is on, or -1
    pushed: Array  # (n,) how far it was moved sideways to be clear

    @classmethod
    def unplaced(cls, bodies: Bodies) -> "Placements":
        count = len(bodies)
        pose = bodies.linear.copy(), bodies.origin.copy(), np.full(count, Outcome.NO_GROUND)
        floor = np.full(count, np.nan), np.full(count, -1), np.zeros(count), np.tile(UP, (count, 1))
        return cls(*pose, *floor, np.full((count, 3), np.nan), np.zeros(count), np.full(count, -1), np.zeros(count))

    @property
    def placed(self) -> Array:
        return self.outcome == Outcome.PLACED.value

    def of(self, bodies: Bodies) -> Bodies:
        """The bodies in these poses."""
        return bodies.posed(self.linear.copy(), self.origin.copy())

    def moves(self, bodies: Bodies) -> Array:
        """Which of the bodies (n,) these placements move by more than Blender's rounding."""
        rounding = FLOAT32_STEP * (np.abs(bodies.origin[:, 2]) + 8 * bodies.size)
        return self.placed & (bodies.travel_to(self.of(bodies)) > rounding)

    def pose(self, rows: Array, bodies: Bodies) -> None:
        """Give some rows the poses of as many bodies."""
        self.linear[rows], self.origin[rows] = bodies.linear, bodies.origin

    def leave(self, rows: Array, bodies: Bodies) -> None:
        """Give up on some rows, which keep the poses that they have in `bodies`."""
        self.pose(rows, bodies[rows])
        self.outcome[rows] = np.maximum(self.outcome[rows], Outcome.NO_GROUND)

    def put(self, rows: Array, others: "Placements", chosen: Array | slice = slice(None)) -> None:
        for name, values in vars(self).items():
            values[rows] = getattr(others, name)[chosen]


def unconstrained(before: Bodies, wanted: Bodies, pivot: Array) -> Bodies:
    return wanted


@dataclass(frozen=True)
class Props:
    """Bodies, whose ids are their rows, and how to place each. Each is in a frame in which it falls along -Z."""

    shown: Bodies  # As the user sees them, which says what stands on what.
    start: Bodies  # The same, turned to face the walls that they go to.
    options: Sequence[Options]
    rule: Array  # (n,) index into `options`
    front: Array  # (n,) which of its AXES a wall prop keeps pointing away from its wall; -1 if any may
    lost: Array  # (n,) found no surface to go toward
    frames: Array | None = None  # (n, 3, 3) from world space; None if all fall straight down
    constrain: Constraint = unconstrained

    @classmethod
    def fresh(cls, bodies: Bodies, options: Sequence[Options], rule: Array | None = None) -> "Props":
        """Props in world space that have not been aimed yet."""
        count = len(bodies)
        rule = np.zeros(count, int) if rule is None else rule
        return cls(bodies, bodies, options, rule, front=np.full(count, -1), lost=np.zeros(count, bool))

    def __len__(self) -> int:
        return len(self.rule)

    def each(self, read: Callable[[Options], object]) -> Array:
        """What a function reads from the options (n,) of every prop."""
        return np.array([read(options) for options in self.options])[self.rule]

    @cached_property
    def offset(self) -> Array:
        return self.each(lambda options: float(options.offset))

    @cached_property
    def spacing(self) -> Array:
        return self.each(lambda options: float(options.spacing))

    @cached_property
    def push_clear(self) -> Array:
        return self.each(lambda options: options.push_clear)

    @cached_property
    def rooted(self) -> Array:
        return self.each(lambda options: options.rooted)

    @cached_property
    def mounts(self) -> Array:
        return self.each(lambda options: options.mounts)

    @cached_property
    def solid(self) -> Array:
        """Which props (n,) may not cut into what they stand on."""
        return self.each(lambda options: options.mode.solid)

    @cached_property
    def tumbles(self) -> Array:
        return self.each(lambda options: options.mode.tumbles)

    @cached_property
    def piles(self) -> Array:
        return self.each(lambda options: options.mode.simulated)

    @cached_property
    def ups(self) -> Array:
        """The direction (n, 3) in the world that each prop travels against."""
        return np.tile(UP, (len(self), 1)) if self.frames is None else self.frames[:, 2]

    @cached_property
    def falls(self) -> Array:
        """Which props (n,) travel straight down."""
        return self.ups[:, 2] == 1

    def by_mode(self, bodies: Bodies) -> Iterator[tuple[Mode, Array]]:
        """Each contact mode with the rows of the bodies that have it."""
        numbers = np.array([options.mode.number for options in self.options])
        for _, rows in members(numbers[self.rule[bodies.ids]]):
            yield self.options[self.rule[bodies.ids[rows[0]]]].mode, rows

    def pivots(self, bodies: Bodies) -> Array:
        """The local points (n, 3) that keep their X and Y."""
        pivots = np.empty((len(bodies), 3))
        for mode, rows in self.by_mode(bodies):
            pivots[rows] = mode.pivots(bodies[rows])
        return pivots

    def pivot_points(self, bodies: Bodies) -> Array:
        """The same points (n, 3) where the bodies are."""
        return bodies.to_world(self.pivots(bodies))

    def in_world(self, bodies: Bodies) -> Bodies:
        return bodies.in_frames(None if self.frames is None else self.frames[bodies.ids].transpose(0, 2, 1))

    def in_frames(self, bodies: Bodies) -> Bodies:
        return bodies.in_frames(None if self.frames is None else self.frames[bodies.ids])

    def with_options(self, rows: Array, change: Callable[[Options], Options]) -> "Props":
        """With the options of some bodies changed."""
        if not len(rows):
            return self
        used, number = np.unique(self.rule[rows], return_inverse=True)
        rule = self.rule.copy()
        rule[rows] = len(self.options) + number
        return replace(self, options=[*self.options, *(change(self.options[index]) for index in used)], rule=rule)
