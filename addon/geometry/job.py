"""Many bodies, each with its own options."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .arrays import Array, chunks, length, members
from .ground import Ground
from .options import Options
from .ordering import plan_order
from .seat import Constraint, Seats, seat, unconstrained
from .settle import TRAVEL_SHARE
from .shapes import Bodies
from .steps import Steps
from .terrain import Terrain
from .threads import WORKERS, in_parallel

PROPS_AT_ONCE = 2048
# Each wheel is a body of its own, and an origin is only a point.
AT_ONCE_BY_CONTACT = {"WHEELS": PROPS_AT_ONCE // 4, "ORIGIN": PROPS_AT_ONCE * 4}


@dataclass(frozen=True)
class Job:
    """Bodies, whose ids are their rows, and how to place each."""

    bodies: Bodies
    options: Sequence[Options]
    rule: Array  # (n,) index into `options`
    fixed: Array  # (n,) stays where it is, but others may land on it
    constrain: Constraint = unconstrained
    undisturbed: Array | None = None  # (n,) is as a drop with the same options left it, over the same floor
    propped: Array | bool = False  # (n,) other props changed its seat in that drop
    rise: Array | float = 0.0  # (n,) how far the floor of each has been raised since it was placed

    @property
    def risen(self) -> Bodies:
        """The bodies, taken up with their floors."""
        return self.bodies.raised(self.rise)

    def each(self, option: str) -> Array:
        """One option's value (n,) for every body."""
        if option not in self._values:
            self._values[option] = np.array([getattr(options, option) for options in self.options])[self.rule]
        return self._values[option]

    @cached_property
    def _values(self) -> dict[str, Array]:
        return {}

    @cached_property
    def _batch(self) -> Array:
        """Bodies (n,) with the same number differ only in options that are applied afterwards."""
        numbers: dict[Options, int] = {}
        alike = (replace(options, offset=0.0, random_yaw=0.0, seed=0, stack=True) for options in self.options)
        return np.array([numbers.setdefault(options, len(numbers)) for options in alike])[self.rule]

    def pivots(self, bodies: Bodies) -> Array:
        """The local points (n, 3) that keep their X and Y."""
        return np.where(self.each("contact")[bodies.ids, None] == "ORIGIN", 0, bodies.base_centres)

    def regions(self, bodies: Bodies) -> tuple[Array, Array]:
        """Rectangles (n, 2) in plan that hold the bodies however they turn."""
        contact, pivot = self.each("contact")[bodies.ids], self.pivots(bodies)
        centre = bodies.to_world(pivot)
        by_one_face = [o.contact == "ORIGIN" and o.align not in ("FOOTPRINT", "PITCH") for o in self.options]
        by_one_face = np.array(by_one_face) & [options.max_slope is None for options in self.options]
        is_point = by_one_face[self.rule[bodies.ids]] & (self.constrain is unconstrained)
        if is_point.all():
            return centre[:, :2], centre[:, :2]
        corner = np.abs(bodies.bounds - pivot[:, None]).max(1)
        metric = np.abs(bodies.linear.transpose(0, 2, 1) @ bodies.linear)
        radius = np.sqrt(np.einsum("ni,nij,nj->n", corner, metric, corner))
        radius += (contact == "SETTLE") * (1 + TRAVEL_SHARE) * bodies.size
        if self.constrain is not unconstrained:
            radius = 2 * radius + length(centre - bodies.origin)
        radius[is_point] = 0
        return centre[:, :2] - radius[:, None], centre[:, :2] + radius[:, None]

    def ground(self, terrain: Terrain, beyond: float | None = None) -> Ground:
        """The ground that the bodies can meet, and all within `beyond` of their boxes if that is given."""
        low, high = self.regions(self.bodies)
        if beyond is not None:
            start, end = self.bodies.boxes
            low, high = np.minimum(low, start[:, :2]) - beyond, np.maximum(high, end[:, :2]) + beyond
        return terrain.near(low, high, any(options.align == "SMOOTH" for options in self.options))

    def with_options(self, rows: Array, change: Callable[[Options], Options]) -> "Job":
        """The job with the options of some bodies changed."""
        if not len(rows):
            return self
        used, number = np.unique(self.rule[rows], return_inverse=True)
        rule = self.rule.copy()
        rule[rows] = len(self.options) + number
        return replace(self, options=[*self.options, *(change(self.options[index]) for index in used)], rule=rule)

    def seats(
        self, ground: Ground, bodies: Bodies, reach: Array | None = None, turn_only: bool = False
    ) -> Steps[Seats]:
        """Seat some of the bodies, from any pose, with their offsets and without stacking."""
        seats, done = Seats.unplaced(bodies), 0
        for _, alike in members(self._batch[bodies.ids]):
            options = self.options[self.rule[bodies.ids[alike[0]]]]
            at_once = AT_ONCE_BY_CONTACT.get(options.contact, PROPS_AT_ONCE)
            if len(alike) > at_once:
                alike = alike[plan_order(bodies.origin[alike].T)]
            count = -(-len(alike) // at_once)
            runs = np.array_split(alike, count if count == 1 else count + -count % WORKERS)

            def seat_run(run: Array, options: Options = options) -> Seats:
                own_reach = None if reach is None else reach[run]
                return seat(ground, bodies[run], options, self.constrain, reach=own_reach, turn_only=turn_only)

            for some in chunks(len(runs), WORKERS):
                for run, found in zip(runs[some], in_parallel(seat_run, runs[some])):
                    seats.put(run, found)
                    done += len(run)
                yield done / len(bodies)
        if not turn_only:
            offset = seats.placed * self.each("offset")[bodies.ids]
            seats.origin[:, 2] += offset
            seats.shift += offset
        return seats
