"""How far props are from where they would land, if nothing were turned."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..place.pipeline import place
from ..place.props import Placements, unconstrained
from ..spatial.world import World
from ..steps import Steps
from .level import Level


class Survey:
    """The measurements of some rows (k,). Arrays are (n,), and say of the other props that they stand."""

    def __init__(self, level: Level, rows: Array, ground: World | None = None) -> None:
        self.level, self.rows, self.shown = level, rows, level.props.shown
        options = [each.unturned() for each in level.props.options]
        self.props = replace(level.props, options=options, constrain=unconstrained)
        self.start = level.history.resumed(self.shown)
        self.ground = level.for_mounting() if ground is None else ground
        self.landed = Placements.unplaced(self.shown)
        self.gap = np.zeros(len(level))  # Over where it would land on the ground alone; infinite with no ground.

    def measure_gaps(self) -> Steps[None]:
        landed = yield from place(self.ground, self.props, self.start[self.rows])
        self.landed.put(self.rows, landed)
        self.gap[self.rows] = np.where(landed.placed, self.shown.origin[self.rows, 2] - landed.origin[:, 2], np.inf)

    @cached_property
    def aloft(self) -> Array:
        return self.gap > self.level.hairline
