"""Origin: the object's origin is put on its floor."""

import numpy as np

from ...arrays import Array
from ...mesh.mesh import POINT
from ...spatial.bodies import Bodies, Shapes
from ...spatial.world import World
from ..floors import Floors
from .mode import Mode


class Origin(Mode):
    name, number, description = "ORIGIN", 1, "Put the object's origin on the surface"
    batch_size = 24_000
    solid = has_base = False

    def pivots(self, bodies: Bodies) -> Array:
        return np.zeros((len(bodies), 3))

    def contact_shapes(self, bodies: Bodies) -> Bodies:
        return bodies.with_shapes(Shapes([POINT] * len(bodies.shapes.meshes)))

    def fall(self, world: World, bodies: Bodies, floors: Floors) -> tuple[Array, Array]:
        return bodies.origin[:, 2] - floors.height, np.column_stack([bodies.origin[:, :2], floors.height])
