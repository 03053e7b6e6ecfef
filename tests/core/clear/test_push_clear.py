"""Push Clear on boxes: heaps, crowds, and the outlines that find them places."""

import itertools

import numpy as np
import oracle
import pytest
from paper import BOX, Paper, matrix
from pytest import approx
from seeded import rotation, seeded

from addon.core.clear.heaps import find_heaps
from addon.core.clear.outlines import Outlines, fans
from addon.core.drop.plans import drop
from addon.core.mesh.hull import hull_points
from addon.core.mesh.mesh import Mesh
from addon.core.spatial.bodies import Bodies, Shapes

TOUCH = 2e-4


def yaw(angle):
    return np.array([(np.cos(angle), -np.sin(angle), 0), (np.sin(angle), np.cos(angle), 0), (0, 0, 1)])


def boxes(linear, origin):
    return Bodies(Shapes([BOX]), np.zeros(len(origin), int), linear, origin, np.arange(len(origin)))


def deepest(matrices):
    places = matrices[:, :3, 3]
    reach = np.linalg.norm(matrices[:, :3, :3], axis=(1, 2)).max()
    pairs = np.argwhere(np.triu(np.linalg.norm(places[:, None] - places, axis=2) < reach, 1))
    return max(oracle.box_depth(matrices[a], matrices[b]) for a, b in pairs)


def heap(count, size=(1, 1, 1), at=(0, 0, 3)):
    paper = Paper()
    for number in range(count):
        paper.add(f"Crate{number}", size, at, "PROP")
    return paper


@seeded
def test_hull_points_are_vertices_that_reach_nearly_as_far_as_any(rng):
    points = rng.normal(size=(3, 500))
    points *= 10 ** rng.uniform(-1, 1, (3, 1)) / np.linalg.norm(points, axis=0)
    found, ways = hull_points(Mesh(points, np.zeros((1, 3), np.int32))), rotation(rng)
    assert np.isin(found, points).all()
    assert (np.ptp(found @ ways, axis=0) > 0.93 * np.ptp(points.T @ ways, axis=0)).all()


@seeded
def test_a_way_out_ends_clear_and_no_way_had_clear_room_much_sooner(rng):
    linear = np.array([yaw(rng.uniform(0, 7)) * rng.uniform(0.5, 1.5, 3) for _ in range(6)])
    bodies = boxes(linear, rng.uniform(-1, 1, (6, 3)) * (1, 1, 0))
    outlines, ways = Outlines.of(bodies, np.zeros(6)), fans(rng.integers(100, size=1))[0, ::4]
    far = outlines.ways_out(0, np.arange(1, 6), outlines.centre[1:], ways)
    move = ways[far.argmin()] * far.min()

    def depth_after(step):
        moved = bodies[[0]].moved(np.append(step, 0)).matrices[0]
        return max(oracle.box_depth(moved, other) for other in bodies.matrices[1:])

    assert depth_after(move) < 1e-9
    # Sixteen slabs are up to a twentieth of its length wider than a box.
    sooner = np.arange(0, np.linalg.norm(move) - 1e-9, 0.4)
    assert all(depth_after(way * far) > -0.15 for way, far in itertools.product(ways, sooner))


def test_copies_on_one_spot_are_a_heap_but_books_in_a_row_and_a_pair_are_not():
    places = [(9, 9, 0)] * 7 + [(0.03 * number, 0, 0) for number in range(12)] + [(-5, 0, 0)] * 2
    bodies = boxes(np.tile(np.diag([0.03, 0.2, 0.3]), (21, 1, 1)), np.array(places, float))
    heap = find_heaps(bodies, np.ones(21, bool))
    assert heap.tolist() == [0] * 7 + [-1] * 14


@pytest.mark.parametrize(("count", "auto", "height"), [(8, False, 3), (40, True, 0.25), (400, False, 3)])
def test_all_of_a_heap_get_places_on_the_ground_close_together(count, auto, height):
    paper = heap(count, (0.5, 0.5, 0.5), (0, 0, height))
    assert paper.run(drop, auto=auto).placements.placed.all()
    places = paper.matrices[:, :3, 3]
    assert places[:, 2] == approx(0.25, abs=TOUCH)
    assert deepest(paper.matrices) < TOUCH
    assert np.pi * np.linalg.norm(places[:, :2], axis=1).max() ** 2 < 3 * count * 0.25


def test_a_heap_in_a_corner_stays_on_its_side_of_the_walls():
    paper = heap(20, at=(1.2, 1.2, 1))
    paper.ground += [matrix((0.2, 40, 3), (2.1, 0, 1.5)), matrix((40, 0.2, 3), (0, 2.1, 1.5))]
    assert paper.run(drop).placements.placed.all()
    assert paper.matrices[:, :2, 3].max() < 1.5 + TOUCH
    assert deepest(paper.matrices) < TOUCH


def test_a_heap_on_a_table_with_room_stays_on_it():
    paper = heap(10, (0.1, 0.1, 0.1), (0.8, 0.3, 1))
    paper.add("Table", (2, 1, 0.8), (0, 0, 0.4), "PROP")
    assert paper.run(drop).placements.placed.all()
    assert paper.matrices[:10, 2, 3] == approx(0.85, abs=TOUCH)
    assert deepest(paper.matrices) < TOUCH


def test_a_heap_fills_a_corridor_that_only_true_shapes_fit():
    paper = heap(8, at=(0, 0, 1))
    paper.ground += [matrix((40, 0.2, 3), (0, side * 0.605, 1.5)) for side in (-1, 1)]
    assert paper.run(drop).placements.placed.all()
    assert np.abs(paper.matrices[:, 1, 3]).max() < 0.005 + TOUCH
    assert deepest(paper.matrices) < TOUCH


def test_a_prop_in_the_middle_of_a_wide_crowd_gets_out_of_it():
    paper = Paper()
    for x, y in itertools.product(range(-10, 11), repeat=2):
        paper.add(f"Block {x} {y}", (0.5, 0.5, 1), (0.55 * x, 0.55 * y, 0.5), "PROP")
    paper.add("Wedged", (0.2, 0.2, 0.4), (0.27, 0.27, 0.2), "PROP")
    assert paper.run(drop, ["Wedged"]).placements.placed[-1]
    assert paper.place("Wedged")[2] == approx(0.2, abs=TOUCH)
    assert 5.85 <= np.abs(paper.place("Wedged")[:2]).max() < 6
