"""The prisms of zones, against the zones' own outlines."""

import numpy as np

from addon.core.level.places import ClearPlaces
from addon.core.mesh.mesh import Mesh
from addon.core.things.clearances import BOX, doorway_of, zone_from


def in_prisms(prisms, points):
    spans, along = prisms.corners @ prisms.axes.transpose(0, 2, 1), points @ prisms.axes.transpose(0, 2, 1)
    return ((along >= spans.min(1)[:, None]) & (along <= spans.max(1)[:, None])).all(2).any(0)


def test_the_prisms_of_a_concave_outline_are_exactly_its_zone():
    outline = np.array([(0, 0, 0), (4, 0, 0), (4, 1, 0), (1, 1, 0), (1, 4, 0), (0, 4, 0)], float)
    zone = zone_from(Mesh(outline.T, np.array([(0, 1, 2), (0, 3, 2), (0, 3, 4), (0, 4, 5)])), (0, 2))
    points = np.random.default_rng(0).uniform(-1, 5, (2000, 3))
    within = ((points > 0) & (points < (4, 4, 2))).all(1) & (points[:, :2].min(1) < 1)
    assert len(zone) == 4 + 4 + 2 * 6
    assert (in_prisms(ClearPlaces([zone]).prisms, points) == within).all()


def test_the_prisms_of_a_tilted_box_hold_it_though_it_was_inside_out():
    random = np.random.default_rng(1)
    matrix = np.eye(4)
    matrix[:3] = random.normal(size=(3, 4))
    zone = zone_from(BOX.copies(matrix[None]).flipped(), (-99, 99))
    points = random.uniform(-1, 1, (500, 3)) @ matrix[:3, :3].T + matrix[:3, 3]
    assert in_prisms(ClearPlaces([zone]).prisms, points).all()


def test_a_doorway_turns_with_its_door():
    through, along = np.array([0.6, 0.8, 0]), np.array([-0.8, 0.6, 0])
    door = Mesh(np.column_stack([0.05 * through, 0.5 * along, (0, 0, 1)]) @ BOX.points, BOX.faces)
    doorway = doorway_of(door, 1)
    assert np.allclose(np.ptp(np.array([through, along]) @ doorway.points, axis=1), (2.1, 1))
    assert doorway_of(door, 100) is None
