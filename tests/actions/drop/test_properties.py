"""The promises, and agreement with brute force, on random and degenerate scenes."""

import bpy
import numpy as np
import oracle
import pytest
import seeded as any_seed
from mathutils import Euler
from scenery import CUBE, CUBE_FACES, TOUCH, add, box_of, clear, cube, faces, land, solid, soup, world
from seeded import triangles

import addon

CONTACTS = ["REST", "ORIGIN", "EMBED", "WHEELS", "SETTLE"]
ALIGNMENTS = ["FOOTPRINT", "FACE", "SMOOTH", "PITCH", "UPRIGHT", "KEEP"]


def seeded(test):
    """Each case starts in an empty scene."""
    return any_seed.seeded(lambda rng: (clear(), test(rng)))


def rough_land(rng):
    steepness, waves = rng.uniform(0, 0.5), rng.normal(size=(3, 3))
    return land(
        lambda x, y: steepness * sum(np.sin(a * x + b * y + c) for a, b, c in waves) / 2 + waves[0, 0] * x / 5,
        size=16,
        cells=int(rng.integers(1, 16)),
    )


def random_prop(rng, at, name="Prop"):
    """A box, a table, a cloud of triangles or a box with a child, with any heading."""
    size, kind = rng.uniform(0.3, 1.6, 3), rng.integers(4)
    if kind == 0:
        legs = [CUBE * (0.1, 0.1, 1) + (x, y, 0) for x in (-0.45, 0.45) for y in (-0.45, 0.45)]
        points = np.concatenate([*legs, CUBE * (1, 1, 0.1) + (0, 0, 0.55)]) * size
        prop = solid(name, points, np.concatenate([np.add(CUBE_FACES, 8 * part) for part in range(5)]), at)
    elif kind == 1:
        prop = soup(name, rng.uniform(-0.5, 0.5, (6, 3, 3)) * size, at)
    else:
        prop = cube(name, at, size)
    if kind == 2:
        cube(f"{name} part", rng.uniform(-0.5, 0.5, 3), size / 2, parent=prop)
    prop.rotation_euler.z = rng.uniform(-7, 7)
    return prop


def house(rng):
    """Ground with slabs, walls and furniture in and over it."""
    parts = [land(size=16, cells=1)]
    for index in range(rng.integers(1, 7)):
        size = rng.permutation([rng.uniform(0.1, 1), *rng.uniform(1, 6, 2)])
        parts.append(cube(f"Block{index}", rng.uniform((-2, -2, 0), (2, 2, 5)), size))
    return parts


def assert_second_drop_moves_nothing(props, **options):
    first = [world(prop) for prop in props]
    addon.drop(props, **options)
    np.testing.assert_allclose([world(prop) for prop in props], first, rtol=0, atol=TOUCH, err_msg=str(options))


@seeded
def test_ground_at_matches_brute_force(rng):
    lattice = rng.random() < 0.5
    ground = faces(soup("Ground", triangles(rng, rng.integers(1, 40), lattice)))
    ground = ground[np.abs(np.cross(ground[:, 1] - ground[:, 0], ground[:, 2] - ground[:, 0])[:, 2]) > 1e-12]
    points = rng.integers(-4, 5, (6, 2)) / 4 if lattice else rng.uniform(-1, 1, (6, 2))
    expected = [-oracle.clearance(np.tile([*point, 0], (1, 3, 1)), ground) for point in points]
    assert np.nan_to_num(addon.ground_at(points).heights, nan=-np.inf) == pytest.approx(expected, abs=1e-6)


@seeded
def test_any_transform_ends_in_contact_and_keeps_its_scale(rng):
    terrain, prop = rough_land(rng), random_prop(rng, (0, 0, 0))
    prop.scale = rng.uniform(0.5, 1.3, 3) * rng.choice([-1, 1], 3)
    prop.rotation_euler, prop.delta_rotation_euler = rng.uniform(-7, 7, (2, 3)) * (rng.random((2, 1)) < 0.5)
    prop.rotation_mode = rng.choice(["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION", "AXIS_ANGLE"])
    top = prop
    if rng.random() < 0.5:
        top = prop.parent = add("Parent", None)
        top.rotation_euler, top.scale = rng.uniform(-3, 3, 3), [rng.uniform(-1.4, -0.6)] * 3
    top.location = *rng.uniform(-3, 3, 2), rng.choice([-9, 0, 9])
    options, kept = {"align": rng.choice(ALIGNMENTS)}, (prop.scale[:], prop.rotation_mode)
    assert addon.drop([prop], **options).placed == [prop]
    assert oracle.clearance(faces(prop), faces(terrain)) == pytest.approx(0, abs=TOUCH)
    assert (prop.scale[:], prop.rotation_mode) == kept
    assert_second_drop_moves_nothing([prop], **options)


def contact_faces(prop, options):
    """What is to touch the ground, as triangles, without the offset."""
    touching = np.tile(world(prop)[:3, 3], (1, 3, 1)) if options["contact"] == "ORIGIN" else faces(prop)
    return touching - (0, 0, options["offset"])


def random_options(rng):
    return {
        "contact": rng.choice(CONTACTS),
        "align": rng.choice(ALIGNMENTS),
        "offset": rng.choice([0, 0, rng.uniform(-1, 2)]),
        "align_factor": rng.choice([1, rng.random()]),
    }


@seeded
def test_a_second_drop_moves_nothing_on_terrain(rng):
    terrain = rough_land(rng)
    prop, options = random_prop(rng, rng.uniform((-4, -4, -2), (4, 4, 6))), random_options(rng)
    assert addon.drop([prop], **options).placed == [prop]
    assert_second_drop_moves_nothing([prop], **options)
    gaps = oracle.gaps(contact_faces(prop, options), faces(terrain))
    assert gaps.min() < TOUCH
    if options["contact"] in ("EMBED", "WHEELS"):  # These may cut in, but some of the prop is level with the ground.
        assert gaps.max() > -TOUCH
    else:
        assert gaps.min() > -TOUCH


@seeded
def test_embed_leaves_no_daylight_and_sinks_no_further(rng):
    terrain, crate = rough_land(rng), cube(at=rng.uniform((-4, -4, -2), (4, 4, 6)), size=rng.uniform(0.5, 2, 3))
    addon.drop([crate], contact="EMBED", align=rng.choice(ALIGNMENTS))
    bottom = faces(crate)[8:10]
    assert oracle.gaps(bottom, faces(terrain)).max() == pytest.approx(0, abs=TOUCH)


@seeded
def test_a_second_drop_moves_nothing_in_a_house(rng):
    parts = house(rng)
    prop, options = random_prop(rng, rng.uniform((-3, -3, -1), (3, 3, 7))), random_options(rng)
    assert addon.drop([prop], **options).placed == [prop]
    assert_second_drop_moves_nothing([prop], **options)
    assert oracle.distance(contact_faces(prop, options), faces(*parts), TOUCH) < TOUCH


@seeded
def test_a_free_prop_falls_to_its_first_contact_in_a_house(rng):
    parts = house(rng)
    while True:
        size = rng.uniform(0.3, 1.5, 3)
        crate = cube("Crate", rng.uniform((-3, -3, 1), (3, 3, 9)), size)
        crate.rotation_euler.z = rng.uniform(0, 7)
        boxes = [box_of(obj) for obj in [crate, *parts[1:]]]
        if max(oracle.box_depth(boxes[0], other) for other in boxes[1:]) < -1e-3:
            break
        bpy.data.objects.remove(crate)
    gaps, start = oracle.gaps(faces(crate), faces(*parts)), crate.location.z
    addon.drop([crate], align="KEEP")
    assert start - crate.location.z == pytest.approx(gaps[gaps > 0].min(), abs=TOUCH)


def random_heap(rng):
    terrain = rough_land(rng)
    return terrain, [random_prop(rng, (*rng.uniform(-1.5, 1.5, 2), 4 + 3 * i), f"Prop{i}") for i in range(4)]


@seeded
def test_all_of_a_heap_touches_and_none_of_it_overlaps(rng):
    terrain, props = random_heap(rng)
    assert addon.drop(props, push_clear=True).placed == props
    for prop in props:
        own, others = faces(prop), [faces(each) for each in {terrain, *props} - {prop}]
        assert oracle.distance(own, np.concatenate(others), TOUCH) < TOUCH
        for other in others:  # A mere touch ends with a hair's move one way or another.
            assert not all(len(oracle.crossings(own + TOUCH * way, other)) for way in (*np.eye(3), *-np.eye(3)))


@seeded
def test_heaps_ignore_the_order_of_selection_and_stay(rng):
    _, props = random_heap(rng)
    starts = [prop.matrix_basis.copy() for prop in props]
    addon.drop(props)
    first = [world(prop) for prop in props]
    assert_second_drop_moves_nothing(props)
    for prop, start in zip(props, starts):
        prop.matrix_basis = start
    addon.drop([props[index] for index in rng.permutation(len(props))])
    np.testing.assert_allclose([world(prop) for prop in props], first, rtol=0, atol=TOUCH)


HARD_HEAPS = {
    "held by an all but vertical face": 3273,
    "turned into its support": 10768,
    "turned into a second support": 10976,
    "turned away from its support": 19864,
    "on the edge of a loose triangle": 190,
}


@pytest.mark.parametrize("kind", HARD_HEAPS)
def test_a_hard_heap_stays(kind):
    test_heaps_ignore_the_order_of_selection_and_stay.case(np.random.default_rng(HARD_HEAPS[kind]))


def test_an_embedded_prop_with_a_pointed_base_touches():
    test_a_second_drop_moves_nothing_on_terrain.case(np.random.default_rng(44397))


def test_a_vehicle_that_would_tip_off_a_ledge_stays():
    test_a_second_drop_moves_nothing_in_a_house.case(np.random.default_rng(19877))


@seeded
def test_moving_and_scaling_the_scene_moves_and_scales_the_result(rng):
    terrain, prop = rough_land(rng), random_prop(rng, rng.uniform((-4, -4, 4), (4, 4, 6)))
    options = {"contact": rng.choice(["REST", "ORIGIN", "EMBED"]), "align": rng.choice(["FOOTPRINT", "UPRIGHT"])}
    start, heading = np.array(prop.location), Euler(prop.rotation_euler)
    addon.drop([prop], **options)
    first, scale = faces(prop), 2.0 ** rng.integers(-7, 8)
    shift = rng.integers(-20, 20, 3) * scale
    terrain.scale = prop.scale = [scale] * 3
    terrain.location, prop.location, prop.rotation_euler = shift, start * scale + shift, heading
    addon.drop([prop], **options)
    np.testing.assert_allclose((faces(prop) - shift) / scale, first, rtol=0, atol=5 * TOUCH, err_msg=str(options))


@seeded
def test_collide_matches_brute_force_in_either_order(rng):
    lattice = rng.random() < 0.5
    a, b = (soup(name, triangles(rng, rng.integers(1, 20), lattice)) for name in "AB")
    forwards, backwards = addon.collide(a, b), addon.collide(b, a)
    assert forwards.colliding == backwards.colliding
    assert forwards.points == pytest.approx(backwards.points, abs=1e-9)
    assert oracle.furthest(forwards.points, oracle.crossings(faces(a), faces(b), -1e-8)) < 1e-6
    if forwards.colliding:
        assert oracle.furthest(oracle.crossings(faces(a), faces(b)), forwards.points) < 1e-6
    else:
        assert not len(oracle.crossings(faces(a), faces(b), 0.05))


@seeded
def test_boxes_collide_when_they_share_volume_and_separate_clears_them(rng):
    a, b = cube("A"), cube("B")
    for box in (a, b):
        if rng.random() < 0.7:  # On a lattice, faces are often flush.
            box.location, box.scale = rng.integers(-2, 3, 3) / 4, rng.integers(1, 5, 3) / 2
            box.rotation_euler = rng.integers(4, size=3) * np.pi / 2
        else:
            box.location, box.scale, box.rotation_euler = rng.uniform((-0.5, 0.2, 0), (0.5, 2, 7), (3, 3)).T
    depth = oracle.box_depth(world(a), world(b))
    if not 1e-5 < depth < 1e-3:  # Between these it is a matter of tolerance.
        assert addon.collide(a, b).colliding == addon.collide(b, a).colliding == (depth > 1e-5)
    if rng.random() < 0.2:
        assert np.linalg.norm(addon.separate(a, b)) >= depth - 1e-3
        assert oracle.box_depth(world(a), world(b)) < 1e-3
