"""What the pipeline asks of a contact mode."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from ...arrays import Array
from ...spatial.bodies import Bodies
from ...spatial.world import World
from ..floors import Floors

# Given poses, the ones wanted instead and local pivots (n, 3): the nearest that locks and parents allow.
Constraint = Callable[[Bodies, Bodies, Array], Bodies]


class Mode(ABC):
    name: str
    number: int  # Stored in .blend files, so it never changes.
    description: str
    batch_size = 6000  # The most props that are placed at once. It bounds memory, and the wait for Esc.
    solid = True  # It may not cut into what it stands on.
    has_base = True  # It meets the ground with its base, and not with a single point.
    keeps_bearing = False  # Tilting leaves its direction on the map as it is.
    tumbles = False  # It finds its own tilt, which depends on how it started, and alignment is not used.
    simulated = False  # The selection first falls together in a rigid-body simulation.
    travel = 0.0  # How far it may go sideways, as a share of its size.

    def pivots(self, bodies: Bodies) -> Array:
        """The local points (n, 3) that keep their X and Y."""
        return bodies.base_centres

    def contact_shapes(self, bodies: Bodies) -> Bodies:
        """The parts of the bodies that touch."""
        return bodies

    def up(self, world: World, bodies: Bodies, floors: Floors, normal: Array) -> Array:
        """The direction (n, 3) to tilt to, given the ground's."""
        return normal

    def tumble(self, world: World, bodies: Bodies, floors: Floors, constrain: Constraint) -> Bodies:
        """The poses from which to fall."""
        return bodies

    @abstractmethod
    def fall(self, world: World, bodies: Bodies, floors: Floors) -> tuple[Array, Array]:
        """How far (n,) the bodies go down, infinite with no ground; and where (n, 3) they then touch."""

    def remark(self, bodies: Bodies, sunk: Array) -> tuple[Array, str]:
        """Which placed bodies (n,) the user should hear of, and the words, with `{}` for their names."""
        return np.zeros(len(bodies), bool), ""
