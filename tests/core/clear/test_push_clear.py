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
from addon.core.clear.regions import Hulls, Regions
from addon.core.drop.plans import drop
from addon.core.mesh.hull import hull_points
from addon.core.mesh.mesh import Mesh, joined
from addon.core.mesh.prisms import prisms_of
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


def blocks(*sizes_and_places):
    return joined([BOX.copies(matrix(size, at)[None]) for size, at in sizes_and_places])


def in_prisms(mesh, points):
    corners, axes = prisms_of(mesh)
    spans, along = corners @ axes.T, (points @ axes.T)[:, None]
    return ((along > spans.min(1) - 1e-9) & (along < spans.max(1) + 1e-9)).all(2).any(1)


@seeded
def test_prisms_hold_every_point_of_every_face(rng):
    sizes, places = rng.uniform(0.05, 1, (4, 3)), rng.uniform(-1, 1, (4, 3))
    mesh = blocks(*zip(sizes, places))
    mesh = Mesh(rotation(rng) @ mesh.points, mesh.faces)
    weights = rng.dirichlet([0.5] * 3, 20)
    assert in_prisms(mesh, np.einsum("icf,wc->fwi", mesh.corners(), weights).reshape(-1, 3)).all()


def test_a_box_is_one_prism_and_a_table_has_room_between_its_legs():
    legs = [((0.08, 0.08, 0.7), (x, y, 0.35)) for x in (-0.9, 0.9) for y in (-0.4, 0.4)]
    table = blocks(((2, 1, 0.05), (0, 0, 0.725)), *legs)
    assert (len(prisms_of(BOX).corners), len(prisms_of(table).corners)) == (1, 5)
    assert in_prisms(table, np.array([(0, 0.4, 0.6), (0.9, 0, 0.3), (0.9, 0.4, 0.3)])).tolist() == [False, False, True]


@seeded
def test_a_region_holds_just_the_moves_after_which_two_upright_boxes_overlap(rng):
    linear = np.array([yaw(rng.uniform(0, 7)) * rng.uniform(0.3, 2, 3) for _ in range(2)])
    bodies = boxes(linear, np.zeros((2, 3)))
    hulls, first = Hulls.of_bodies(bodies), np.zeros(30, int)
    moves = rng.uniform(-1.2, 1.2, (30, 3))
    inside = Regions.between(first, first + 1, hulls, first, hulls, first + 1).contain(moves)
    moved = bodies[first].moved(moves).matrices
    assert inside.tolist() == [oracle.box_depth(each, bodies.matrices[1]) > 0 for each in moved]


def corridor(length, places):
    paper = Paper()
    paper.ground += [matrix((length, 0.2, 3), (0, side * 0.7, 1.5)) for side in (-1, 1)]
    paper.ground += [matrix((0.2, 1.6, 3), (side * (length / 2 + 0.1), 0, 1.5)) for side in (-1, 1)]
    for number, x in enumerate(places):
        paper.add(f"Crate{number}", (1, 1, 1), (x, 0, 0.5), "PROP")
    return paper


def test_neighbours_give_way_in_a_corridor():
    paper = corridor(5.2, [-1.6, -0.8, 0, 0.8, 1.6])
    assert paper.run(drop, auto=True).placements.placed.all()
    assert deepest(paper.matrices) < TOUCH
    assert np.abs(paper.matrices[:, 0, 3]).max() < 2.1 + TOUCH


@pytest.mark.parametrize("selected", [True, False])
def test_seated_props_give_way_only_if_they_are_selected(selected):
    paper = corridor(3.3, [-0.7, 0.7])
    paper.run(drop, auto=True)
    paper.add("New", (1, 1, 1), (0, 0, 0.5), "PROP")
    placed = paper.run(drop, None if selected else ["New"], auto=True).placements.placed
    assert placed.tolist() == [selected] * 3
    assert (deepest(paper.matrices) < TOUCH) == selected
    assert (paper.place("Crate1")[0] == approx(0.7)) != selected


def test_what_has_no_room_stays_and_the_others_do_not_leave_the_corridor():
    paper = corridor(2.5, [-0.7, 0, 0.7])
    placed = paper.run(drop, auto=True).placements.placed
    assert not placed.all()
    assert paper.matrices[~placed, 0, 3].tolist() == np.array([-0.7, 0, 0.7])[~placed].tolist()
    assert np.abs(paper.matrices[:, 0, 3]).max() < 0.75 + TOUCH


def test_a_small_prop_on_the_floor_inside_a_large_one_goes_beside_it():
    paper = Paper()
    paper.add("Bed", (2, 3, 1), (0, 0, 0.5), "PROP")
    paper.add("Mug", (0.1, 0.1, 0.1), (0.2, 0, 0.05), "PROP")
    paper.run(drop, ["Mug"], auto=True)
    assert paper.place("Mug") == approx((1.05, 0, 0.05), abs=1e-3)


def test_a_wardrobe_that_grazes_the_ceiling_still_leaves_a_wall():
    paper = Paper()
    paper.ground += [matrix((4, 4, 0.2), (0, 0, 2.095)), matrix((0.2, 4, 2), (2.1, 0, 1))]
    paper.add("Wardrobe", (0.6, 1.5, 2), (1.8, 0, 1), "PROP")
    paper.run(drop, auto=True)
    assert paper.place("Wardrobe") == approx((1.7, 0, 1), abs=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_ends_the_same_in_any_order_and_beside_any_other(seed):
    rng = np.random.default_rng(seed)
    sizes, places = rng.uniform(0.3, 1.5, (24, 3)), rng.uniform(-2, 2, (24, 3)) * (1, 1, 0)
    places[16:] = 0  # Some are in a heap.

    def ends(order, far_off):
        paper = heap(far_off, at=(15, 15, 0.5))
        for number in order:
            paper.add(f"Box{number}", sizes[number], places[number] + (-8, -8, sizes[number, 2] / 2), "PROP")
        assert paper.run(drop, auto=True).placements.placed.all()
        assert deepest(paper.matrices) < TOUCH
        return np.array([paper.place(f"Box{number}") for number in range(24)])

    assert ends(rng.permutation(24), far_off=12) == approx(ends(range(24), far_off=0), abs=1e-6)
