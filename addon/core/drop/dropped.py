"""What a drop comes to."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..level.plan import Plan
from ..place.props import Placements


class Left(IntEnum):
    """Why Drop leaves a prop where it is."""

    NO = 0
    STANDS = 1  # It is a piece of a structure that reaches the ground.
    ON_A_WALL = 2  # It is joined to a wall or a ceiling of the ground, and that is selected too.
    FLIES = 3  # It is of a flying kind, and ground is selected too.
    HELD = 4  # It is joined to something that cannot move.


class Dropped(NamedTuple):
    plan: Plan
    placements: Placements
    as_one: Array  # (n,) the pieces that were seated as one body with others
    why_left: Array  # (n,) as `Left`

    @classmethod
    def of(cls, plan: Plan, placements: Placements) -> "Dropped":
        """For an action that takes each prop by itself, and leaves none."""
        return cls(plan, placements, np.zeros(len(plan.roles), bool), np.full(len(plan.roles), Left.NO))
