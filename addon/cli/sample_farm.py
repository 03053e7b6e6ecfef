"""The demo's level: a hillside with props of every kind hanging over it."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..blender import current
from .sample_level import PAINT, STONE, WHITE, WOOD, Triple, add, curve, model, models, scatter, terrain

HEADINGS = {"Car": 0.9, "Crate": 0.3}
PLACES: dict[str, list[Triple]] = {
    "Tree": [(-10, 1, 4), (10.5, 2, 4)],
    "Crate": [(-4, -5, 3), (-3.9, -5, 4.6), (-3.2, -5.6, 3)],
    "Car": [(2, -4.5, 3.5)],
    "Boulder": [(-8.5, -4, 3.5)],
    "Fence": [(-10.5, -7.5, 3)],
}


class Farm(NamedTuple):
    terrain: Object
    house: Object
    props: list[Object]  # The last is a scatter of trees.
    stones: list[Object]
    panel: Object
    boundary: Object  # A curve for a fence.


def build_farm() -> Farm:
    ground, meshes = terrain(), models()
    props = {name: [add(name, meshes[name], at) for at in places] for name, places in PLACES.items()}
    for name, own in props.items():
        for obj in own:
            obj.rotation_euler.z = HEADINGS.get(name, 0)
    shell = model(
        "House",
        ("box", WHITE, (4.4, 3.6, 2.6), (0, 0, 1.3)),
        ("cone", PAINT, (6.4, 5.6, 1.8), (0, 0, 3.5)),
        ("box", WOOD, (0.9, 0.1, 1.8), (-0.7, -1.8, 0.95)),
        ("box", STONE, (0.9, 0.1, 0.7), (1.1, -1.8, 1.5)),
    )
    stone, around = model("Stone", ("ball", STONE, (0.95, 0.75, 0.6), (0, 0, 0))), np.arange(16) * 2.4
    stones = [add("Stone", stone, (7.6 + 0.5 * np.cos(a), -3 + 0.5 * np.sin(a), 1 + a / 9)) for a in around]
    wood = scatter("Wood", props["Tree"][0], [(2.7 * i - 10.8, 7.5 + 3 * (i % 2), 5) for i in range(9)])
    boundary = curve("Boundary", [(-11, -10.5, 3), (0, -9, 3), (11, -10.5, 3)])
    house, loose = add("House", shell, (-1.5, 2, 3)), [obj for own in props.values() for obj in own]
    current.update()
    return Farm(ground, house, [*loose, wood], stones, props["Fence"][0], boundary)
