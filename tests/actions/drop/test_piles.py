"""Piles where the solver's ground is only a rough copy of the real one."""

import numpy as np
import oracle
from scenery import TOUCH, cube, faces

import addon


def test_a_pile_in_a_finely_divided_bin_with_thin_walls_is_exact():
    walls = [cube("Wall", (1.02 * side, 0, 2), (0.04, 2.08, 4)) for side in (-1, 1)]
    walls += [cube("Wall", (0, 1.02 * side, 2), (2.08, 0.04, 4)) for side in (-1, 1)]
    parts = [*walls, cube("Floor", (0, 0, -0.02), (2.08, 2.08, 0.04))]
    plain = faces(*parts)
    for part in parts:
        divide = part.modifiers.new("Divide", "SUBSURF")
        divide.subdivision_type, divide.levels = "SIMPLE", 5
    crates = [cube(at=(0.3 * (-1) ** i, 0.02 * i, 0.6 + 0.6 * i), size=(0.8, 0.6, 0.5)) for i in range(10)]
    addon.drop(crates, contact="PILE")

    corners = faces(*crates).reshape(-1, 3)
    assert np.abs(corners[:, :2]).max() < 1 + TOUCH
    assert corners[:, 2].min() > -TOUCH
    assert corners[:, 2].max() < 3
    for crate in crates:
        others = np.concatenate([plain, faces(*(each for each in crates if each != crate))])
        assert oracle.distance(faces(crate), others) < TOUCH
