"""The four queries against brute force, on random and degenerate triangles under any transform."""

import numpy as np
import oracle
from pytest import approx
from seeded import rotation, seeded, triangles

from addon.core.mesh.mesh import Mesh
from addon.core.query.distance import distance
from addon.core.query.overlap import overlap
from addon.core.query.ray import inside, ray
from addon.core.query.sweep import sweep, widest_gap
from addon.core.spatial.bodies import Bodies
from addon.core.spatial.forest import Forest
from addon.core.spatial.world import Parts, World

ONE = np.zeros(1, int)


def mesh_of(faces):
    return Mesh(faces.reshape(-1, 3).T.copy(), np.arange(3 * len(faces), dtype=np.int32).reshape(-1, 3))


def stored(faces):
    """In single precision, as Blender and the world keep them."""
    return faces.astype(np.float32).astype(float)


def random_world(rng):
    """Copies of two meshes, some mirrored and stretched; and all their triangles (n, 3, 3)."""
    models = [stored(triangles(rng, rng.integers(1, 60), lattice=False)) for _ in range(2)]
    which, matrices = rng.integers(2, size=4), np.tile(np.eye(4), (4, 1, 1))
    for matrix in matrices:
        matrix[:3] = np.c_[rotation(rng) * rng.uniform(0.3, 2, 3) * rng.choice([-1, 1], 3), rng.uniform(-1, 1, 3)]
    faces = np.concatenate([models[own] @ matrix[:3, :3].T + matrix[:3, 3] for own, matrix in zip(which, matrices)])
    return World(Forest(), Parts([mesh_of(each) for each in models], which, matrices)), faces


def flat_world(faces):
    return World(Forest(), Parts([mesh_of(faces)], ONE, np.eye(4)[None]))


def body(faces):
    return Bodies.standing(mesh_of(faces))


@seeded
def test_a_sweep_along_any_direction_stops_at_the_first_contact(rng):
    (world, ground), prop, frame = random_world(rng), triangles(rng, rng.integers(1, 120), False), rotation(rng)
    touch = sweep(world.turned(frame[None]), body(prop).in_frames(frame[None]))
    assert touch.gap[0] == approx(oracle.clearance(prop @ frame.T, ground @ frame.T), abs=1e-7)


@seeded
def test_the_least_and_widest_gaps_hold_for_flush_and_collapsed_triangles(rng):
    prop, ground = (triangles(rng, rng.integers(1, 30), lattice=True) for _ in range(2))
    gaps, world = oracle.gaps(prop, ground), flat_world(ground)
    assert sweep(world, body(prop)).gap[0] == approx(gaps.min(initial=np.inf), abs=1e-7)
    assert widest_gap(world, body(prop), np.array([99.0]))[0][0] == approx(gaps.max(initial=-np.inf), abs=1e-7)


def test_a_tip_that_passes_a_hair_beside_a_ledge_falls_to_the_floor():
    ledge, floor = [(0, -5, 1), (5, 0, 1), (0, 5, 1)], [(-9, -9, 0), (9, -9, 0), (0, 9, 0)]
    stem, roof = [(-1e-6, 0, 2), (-1, 1, 5), (-1, -1, 5)], [(-1, 1, 5), (-1, -1, 5), (2, 0, 5)]
    assert sweep(flat_world(np.array([ledge, floor], float)), body(np.array([stem, roof]))).gap[0] == approx(2)


@seeded
def test_a_ray_meets_the_nearest_triangle(rng):
    (world, ground), start, way = random_world(rng), rng.uniform(-1, 1, (3, 3)), rotation(rng)
    expected = []
    for point, direction in zip(start, way):
        hits = oracle.crossings(np.array([[point, point + 99 * direction, point]]), ground)
        expected.append(np.linalg.norm(hits - point, axis=1).min(initial=np.inf))
    assert ray(world, start, way, np.zeros(3, int)).distance == approx(expected, abs=1e-7)


@seeded
def test_overlap_finds_each_triangle_that_is_cut(rng):
    (world, ground), prop = random_world(rng), triangles(rng, rng.integers(1, 8), False)
    _, found = overlap(world, body(prop))
    centres = world.corners(found, 0 * found).mean(1).T
    cut = np.array([len(oracle.crossings(prop, face[None], 1e-4)) > 0 for face in ground])
    assert oracle.furthest(ground[cut].mean(1), centres) < 1e-9
    for centre in centres:
        face = ground[np.linalg.norm(ground.mean(1) - centre, axis=1).argmin()]
        assert oracle.distance(prop, face[None]) < 1e-3


@seeded
def test_distance_is_that_of_the_nearest_pair(rng):
    (world, ground), prop = random_world(rng), triangles(rng, rng.integers(1, 5), False) + 6 * rotation(rng)[0]
    found = distance(world, body(prop), np.array([99.0]))
    assert found.distance[0] == approx(oracle.distance(prop, ground), abs=1e-4)
    assert np.linalg.norm(found.own - found.other) == approx(found.distance[0])


@seeded
def test_inside_holds_where_joined_blocks_overlap(rng):
    sizes, centres = rng.uniform(0.5, 2, (3, 1, 3)), rng.uniform(-0.5, 0.5, (3, 1, 3))
    blocks = (oracle.CUBE * sizes + centres)[:, oracle.CUBE_TRIANGLES].reshape(-1, 3, 3)
    points = rng.uniform(-1, 1, (40, 3))
    expected = (np.abs(points - centres) < sizes / 2).all(2).any(0)
    assert inside(body(blocks), np.zeros(40, int), points).tolist() == expected.tolist()


def test_a_box_with_no_bottom_has_an_inside_and_loose_leaves_have_none():
    faces = oracle.CUBE[oracle.CUBE_TRIANGLES]
    lidless, leaves = faces[faces[:, :, 2].max(1) > 0], faces[np.ptp(faces[:, :, 2], axis=1) > 0][::3]
    assert [inside(body(each), ONE, np.array([[0.1, 0.05, 0]]))[0] for each in (lidless, leaves)] == [True, False]


def test_a_large_mesh_gives_the_same_gaps_wherever_it_was_indexed_first():
    """Large ground is indexed only around the queries, so the index grows as they move on."""
    rng = np.random.default_rng(0)
    ground = stored(triangles(rng, 150_000, False) * 0.3 + rng.uniform(-60, 60, (150_000, 1, 3)) * (1, 1, 0))
    world = flat_world(ground)
    for place in rng.uniform(-50, 50, (8, 3)):
        prop = oracle.CUBE[oracle.CUBE_TRIANGLES] @ rotation(rng) + place
        assert sweep(world, body(prop)).gap[0] == approx(oracle.clearance(prop, ground), abs=1e-7)
