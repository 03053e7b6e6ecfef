"""What the pipeline takes and gives: props with their options, and their placements."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from operator import attrgetter

import numpy as np

from ..arrays import UP, Array, length, members
from ..spatial.bodies import Bodies
from ..tolerances import APART
from .modes.mode import Constraint, Mode
from .options import Options

FLAGS = ("fixed", "undisturbed", "propped", "unsteady", "foliage", "waiting", "lost", "passenger", "stray")


class Outcome(IntEnum):
    PLACED = 0
    NO_GROUND = 1
    TOO_STEEP = 2
    NO_ROOM = 3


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
    propped: Array  # (n,) placing it again by itself might give another pose

    @classmethod
    def unplaced(cls, bodies: Bodies) -> "Placements":
        count = len(bodies)
        pose = bodies.linear.copy(), bodies.origin.copy(), np.full(count, Outcome.NO_GROUND)
        floor = np.full(count, np.nan), np.full(count, -1), np.zeros(count), np.tile(UP, (count, 1))
        return cls(*pose, *floor, np.full((count, 3), np.nan), np.zeros(count), np.zeros(count, bool))

    @property
    def placed(self) -> Array:
        return self.outcome == Outcome.PLACED.value

    def of(self, bodies: Bodies) -> Bodies:
        """The bodies in these poses."""
        return bodies.posed(self.linear.copy(), self.origin.copy())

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
    bodies: Bodies  # The poses that they fall from.
    options: Sequence[Options]
    rule: Array  # (n,) index into `options`
    fixed: Array  # (n,) stays where it is, but others may land on it
    undisturbed: Array  # (n,) is as a drop with the same options left it, over the same floor
    propped: Array  # (n,) as that drop's placements had it
    unsteady: Array  # (n,) has locks or an aim that a second drop might resolve otherwise
    foliage: Array  # (n,) nothing lands on it
    waiting: Array  # (n,) is placed afterwards, and so is in nothing's way
    lost: Array  # (n,) found no surface to go toward
    passenger: Array  # (n,) is not placed itself: it rides or, if fixed, stands by
    stray: Array  # (n,) waits for its carrier, and follows it only up or down
    shift: Array  # (n,) as the last drop's placements had it
    carrier: Array  # (n,) the prop that each rides on, or -1
    frames: Array | None = None  # (n, 3, 3) from world space; None if all fall straight down
    constrain: Constraint = unconstrained

    @classmethod
    def fresh(cls, bodies: Bodies, options: Sequence[Options], rule: Array | None = None) -> "Props":
        """Free props that have not been placed before."""
        count = len(bodies)
        rule, flags = np.zeros(count, int) if rule is None else rule, {name: np.zeros(count, bool) for name in FLAGS}
        return cls(bodies, bodies, options, rule, shift=np.zeros(count), carrier=np.full(count, -1), **flags)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.rule)

    def each(self, option: str) -> Array:
        """One option's value (n,) for every body. `mode.solid` and the like ask its contact mode."""
        if option not in self._values:
            self._values[option] = np.array([attrgetter(option)(options) for options in self.options])[self.rule]
        return self._values[option]

    @cached_property
    def _values(self) -> dict[str, Array]:
        return {}

    def by_mode(self, bodies: Bodies) -> Iterator[tuple[Mode, Array]]:
        """Each contact mode with the rows of the bodies that have it."""
        for _, rows in members(self.each("mode.number")[bodies.ids]):
            yield self.options[self.rule[bodies.ids[rows[0]]]].mode, rows

    def pivots(self, bodies: Bodies) -> Array:
        """The local points (n, 3) that keep their X and Y."""
        pivots = np.empty((len(bodies), 3))
        for mode, rows in self.by_mode(bodies):
            pivots[rows] = mode.pivots(bodies[rows])
        return pivots

    def in_world(self, bodies: Bodies) -> Bodies:
        return bodies.in_frames(None if self.frames is None else self.frames[bodies.ids].transpose(0, 2, 1))

    def in_frames(self, bodies: Bodies) -> Bodies:
        return bodies.in_frames(None if self.frames is None else self.frames[bodies.ids])

    def regions(self, bodies: Bodies) -> tuple[Array, Array]:
        """Rectangles (2, n) in plan that hold what the bodies touch, however they turn."""
        pivot = self.pivots(bodies)
        corner = np.abs(bodies.bounds - pivot[:, None]).max(1) * length(bodies.linear, 1)
        by_one_face = ~self.each("mode.has_base") & ~np.isin(self.each("align"), ["FOOTPRINT", "PITCH"])
        radius = (length(corner) + 2 * self.each("mode.travel")[bodies.ids] * bodies.size) * ~by_one_face[bodies.ids]
        centre = bodies.to_world(pivot).T[:2]
        return centre - radius - APART * bodies.margin, centre + radius + APART * bodies.margin

    def with_options(self, rows: Array, change: Callable[[Options], Options]) -> "Props":
        """With the options of some bodies changed."""
        if not len(rows):
            return self
        used, number = np.unique(self.rule[rows], return_inverse=True)
        rule = self.rule.copy()
        rule[rows] = len(self.options) + number
        return replace(self, options=[*self.options, *(change(self.options[index]) for index in used)], rule=rule)
