"""Choosing a place from which a spot is seen."""

import numpy as np
from oracle import CUBE, CUBE_FACES

from addon.core.arrays import unit
from addon.core.mesh.mesh import Mesh
from addon.core.spatial.forest import Forest
from addon.core.spatial.world import Parts, World
from addon.core.tools.viewpoint import viewpoint

SOUTH = unit(np.array([0, -1, 0.5]))
FLOOR = (0, 0, -0.1), (40, 40, 0.2)


def eye_for(crate_at, *others):
    """For a unit crate, among boxes that each have a middle and a size. The spot is under the crate."""
    boxes = [(crate_at, (1, 1, 1)), *others]
    matrices = np.array([np.diag([*size, 1.0]) for _, size in boxes])
    matrices[:, :3, 3] = [middle for middle, _ in boxes]
    quads = np.array(CUBE_FACES)
    mesh = Mesh(np.array(CUBE, float).T.copy(), np.vstack([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]]))
    world = World(Forest(), Parts([mesh], np.zeros(len(boxes), int), matrices))
    box, spot = np.vstack([np.subtract(crate_at, 0.5), np.eye(3)]), np.subtract(crate_at, (0, 0, 0.5))
    middle, way, distance = viewpoint(world, np.arange(len(boxes)) == 0, spot, box, SOUTH)
    return middle + way * distance, way


def test_a_view_that_sees_the_spot_is_not_turned():
    assert np.array_equal(eye_for((0, 0, 1), FLOOR)[1], SOUTH)


def test_the_eye_leaves_the_far_side_of_a_wall():
    eye, _ = eye_for((0, 0, 1), FLOOR, ((0, -0.7, 10), (40, 0.2, 20)))
    assert eye[1] > -0.6


def test_the_eye_stays_in_a_small_room():
    walls = [
        ((2 * x, 2 * y, 1.5), (0.1 if x else 4, 0.1 if y else 4, 3)) for x, y in [(1, 0), (-1, 0), (0, 1), (0, -1)]
    ]
    eye, _ = eye_for((0, 0, 1), FLOOR, ((0, 0, 3), (4, 4, 0.1)), *walls)
    assert (np.abs(eye - (0, 0, 1.5)) < (2, 2, 1.5)).all()


def test_a_buried_prop_is_looked_at_from_above_the_ground():
    eye, _ = eye_for((0, 0, -1), FLOOR)
    assert eye[2] > 0
