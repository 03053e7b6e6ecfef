"""Embedding, wheels, settling, stacks and loose parts."""

import itertools

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import (
    CUBE,
    CUBE_FACES,
    TOUCH,
    add,
    axis,
    bumps,
    cube,
    faces,
    height,
    land,
    ramp,
    sample,
    select,
    sheet,
    solid,
    wheel,
    world,
)

import addon
from addon.cli.sample_level import STONE, model
from addon.core.mesh.mesh import Mesh, centre_of_mass


def test_embedding_closes_the_gap_under_the_trunk_and_ignores_the_crown():
    ramp(30)
    tree = cube("Trunk", (0, 0, 9), (0.5, 0.5, 4))
    cube("Crown", (0, 0, 2), (4, 4, 2), tree)
    addon.drop([tree], contact="EMBED", align="UPRIGHT")
    assert height(tree) == approx(2 - 0.25 * np.tan(np.radians(30)), abs=TOUCH)


def test_embedding_does_not_sink_to_the_storey_below():
    land()
    sheet("Upstairs", (0, 0, 2))
    house = cube(at=(0, 0, 5), size=(3, 3, 1))
    addon.drop([house], contact="EMBED")
    assert height(house) == approx(2.5, abs=TOUCH)


def test_a_base_with_no_bottom_face_embeds_by_its_rim():
    ramp(20)
    hut = cube(at=(0, 0, 5), size=(2, 2, 2))
    points, polygons = (
        [v.co[:] for v in hut.data.vertices],
        [p.vertices[:] for p in hut.data.polygons if p.normal.z > -0.5],
    )
    hut.data.clear_geometry()
    hut.data.from_pydata(points, [], polygons)
    addon.drop([hut], contact="EMBED", align="UPRIGHT")
    assert height(hut) == approx(1 - np.tan(np.radians(20)), abs=TOUCH)


def vehicle(names, places, at=(1, 2, 6), heading=0.7):
    body = cube("Body", at, (1, 3, 0.5))
    body.rotation_euler.z = heading
    return body, [wheel(name, (x, y, -0.4), body) for name, (x, y) in zip(names, places)]


CORNERS = [(-0.7, -1), (0.7, -1), (-0.7, 1), (0.7, 1)]


@pytest.mark.parametrize("name", ["Wheel", "Part", "Колесо"])
@pytest.mark.parametrize("places", [CORNERS, [*CORNERS[:2], (0, 1.2)]], ids=["four", "three"])
def test_three_wheels_touch_none_cuts_in_and_the_bearing_stays(name, places):
    terrain = land(bumps)
    car, wheels = vehicle([name] * 4, places)
    assert addon.drop([car], contact="WHEELS").notes == []
    gaps = sorted(oracle.clearance(faces(each), faces(terrain)) for each in wheels)
    assert gaps[:3] == approx([0, 0, 0], abs=TOUCH)
    assert np.arctan2(-axis(car, 1)[0], axis(car, 1)[1]) == approx(0.7, abs=1e-5)


def test_wheels_are_found_in_a_single_mesh():
    terrain, car = land(bumps), sample("Car", (3, -2, 5))
    addon.drop([car], contact="WHEELS")
    wheels = np.split(faces(car)[24:], 4)
    assert sorted(oracle.clearance(each, faces(terrain)) for each in wheels)[:3] == approx([0, 0, 0], abs=TOUCH)


def test_a_two_wheeler_pitches_and_stays_upright():
    terrain = land(lambda x, y: 0.3 * x + bumps(x, y))
    bike, wheels = vehicle(["Wheel"] * 2, [(0, -1), (0, 1)])
    addon.drop([bike], contact="WHEELS")
    assert [oracle.clearance(faces(each), faces(terrain)) for each in wheels] == approx([0, 0], abs=TOUCH)
    assert axis(bike, 0)[2] == approx(0, abs=1e-5)


def test_marked_wheels_beat_names():
    land()
    car, wheels = vehicle(["A", "B", "C", "D"], CORNERS, heading=0)
    for y in (-1.4, 1.4):
        wheel("Wheel", (0, y, -0.45), car)
    select(*wheels)
    bpy.ops.groundsnap.set_flag(flag="WHEEL")
    addon.drop([car], contact="WHEELS")
    assert faces(*wheels)[:, :, 2].min() == approx(0, abs=TOUCH)


def test_a_prop_without_wheels_rests_and_is_named():
    land()
    crate = cube(at=(0, 0, 3))
    assert "No wheels were found on 'Crate'" in addon.drop([crate], contact="WHEELS").notes[0]
    assert height(crate) == approx(0.5, abs=TOUCH)


@pytest.mark.parametrize(("lean", "rest"), [(0.4, 1), (0.5, 0.5)])
def test_a_block_falls_to_the_side_that_its_weight_picks(lean, rest):
    land()
    block = cube(at=(0, 0, 4), size=(1, 1, 2))  # It balances at atan(1 / 2), which is 0.46.
    block.rotation_euler.x = lean
    addon.drop([block], contact="SETTLE")
    assert height(block) == approx(rest, abs=1e-3)


@pytest.mark.parametrize("size", [(1, 6, 1.5), (1, 6, 2), (1, 3, 2), (1, 1, 1)])
@pytest.mark.parametrize("beyond", [-1.5, 1.5, 6])
def test_a_block_on_a_slope_tips_just_when_its_weight_is_past_its_edge(size, beyond):
    degrees = np.degrees(np.arctan(size[0] / size[2])) + beyond
    _, normal = ramp(degrees)
    block = cube(at=(0, 0, 6), size=size)
    block.rotation_euler.y = -np.radians(degrees)
    addon.drop([block], contact="SETTLE")
    assert (axis(block) @ normal < 0.99) == (beyond > 0)


def test_a_thin_post_is_not_thrown_over_by_a_trial_that_turns_too_far():
    _, normal = ramp(1)
    post = cube(at=(0, 0, 4), size=(0.08, 0.08, 2))  # It balances at 2.3 degrees.
    addon.drop([post], contact="SETTLE")
    assert axis(post) == approx(normal, abs=1e-3)


def test_settling_lies_flat_on_a_slope_and_does_not_slide():
    _, normal = ramp(25)
    crate = cube(at=(0, 0, 4))
    addon.drop([crate], contact="SETTLE")
    assert axis(crate) == approx(normal, abs=1e-3)
    assert abs(crate.location.x) < 0.3


def test_a_ball_does_not_roll_away_however_often_it_is_dropped():
    ramp(25)
    ball = add("Ball", model("Ball", ("ball", STONE, (1, 1, 1), (0, 0, 0))), (0, 0, 3))
    addon.drop([ball], contact="SETTLE")
    first = world(ball)
    addon.drop([ball], contact="SETTLE")
    assert world(ball) == approx(first, abs=TOUCH)
    assert abs(ball.location.x) < 1.1


def test_the_centre_of_mass_is_the_volume_s_or_for_an_open_mesh_the_surface_s():
    points = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1.0)]).T
    sides = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], np.int32)
    assert centre_of_mass(Mesh(points, sides)) == approx([1 / 4] * 3)
    assert centre_of_mass(Mesh(points, sides[:3])) == approx([2 / 9] * 3)


def test_props_stack_lowest_first_unless_stacking_is_off():
    land()
    crates = [cube(at=(0.1 * level, 0, 2 * level + 1)) for level in (2, 0, 1)]
    addon.drop(crates)
    assert [height(crate) for crate in crates] == approx([2.5, 0.5, 1.5], abs=TOUCH)
    addon.drop(crates, stack=False)
    assert [height(crate) for crate in crates] == approx([0.5] * 3, abs=TOUCH)


def test_a_buried_stack_comes_up_in_order():
    land()
    crates = [cube(at=(0, 0, level - 9)) for level in range(3)]
    addon.drop(crates)
    assert [height(crate) for crate in crates] == approx([0.5, 1.5, 2.5], abs=TOUCH)


def test_a_stack_falls_when_its_foot_is_taken_away():
    land()
    crates = [cube(at=(0, 0, 2 * level + 1)) for level in range(3)]
    addon.drop(crates)
    crates[0].location.x = 5
    addon.redrop()
    assert [height(crate) for crate in crates] == approx([0.5, 0.5, 1.5], abs=TOUCH)


def test_a_crate_in_a_wall_falls_past_the_neighbours_that_it_abuts():
    land()
    crates = [cube(at=(x, 0, z)) for x in (0, 1) for z in (0.5, 1.5)]
    crates[0].location.x = -4
    addon.drop(crates)
    assert [height(crate) for crate in crates] == approx([0.5, 0.5, 0.5, 1.5], abs=TOUCH)


@pytest.mark.parametrize("lean", [0.02, 0.05, 0.3])
def test_a_prop_held_by_a_steep_face_stays_there(lean):
    land()
    pillar = solid("Pillar", CUBE * (1, 1, 4) - np.outer(CUBE[:, 2] * 4 * lean, (1, 0, 0)), CUBE_FACES, (0, 0, 2))
    crate = cube(at=(1, 0, 9), size=(1, 0.5, 1))
    for _ in range(2):
        addon.drop([pillar, crate], align="KEEP")
        assert height(crate) == approx(2.5, abs=0.01)


def test_a_cup_keeps_its_shelf_when_the_bookcase_falls():
    land()
    bookcase = cube("Foot", (0, 0, 5), (1, 1, 0.1))
    for level in (0.5, 1):
        cube("Shelf", (0, 0, level), (1, 1, 0.1), bookcase)
    cup = cube("Cup", (0, 0, 5.7), (0.1, 0.1, 0.1))
    addon.drop([cup, bookcase])
    assert height(cup) == approx(0.65, abs=TOUCH)


def test_trees_whose_crowns_overlap_do_not_climb_each_other():
    terrain, _ = ramp(25)
    trees = [sample("Tree", (x, 0, z)) for x, z in [(0, 3), (0.9, 3.6), (2.4, 9)]]
    addon.drop(trees, align="UPRIGHT")
    assert [oracle.clearance(faces(tree), faces(terrain)) for tree in trees] == approx([0] * 3, abs=TOUCH)


def test_a_locked_prop_is_landed_on():
    land()
    shelf, crate = cube("Shelf", (0, 0, 3)), cube(at=(0, 0, 7))
    shelf.lock_location = (True,) * 3
    addon.drop([shelf, crate])
    assert (height(shelf), height(crate)) == approx((3, 4), abs=TOUCH)


def test_loose_parts_stay_one_body_and_their_copies_another():
    terrain = land(bumps)
    parts = [cube("Top", (0, 0, 5), (2, 2, 0.2)), cube("Leg", (0.5, 0, 4.4), (0.3, 0.3, 1))]
    between = np.linalg.inv(world(parts[0])) @ world(parts[1])
    addon.drop(parts, together=True)
    copies = [part.copy() for part in parts]
    for copy in copies:
        bpy.context.scene.collection.objects.link(copy)
        copy.location.x += 5
    addon.redrop()
    for top, leg in (parts, copies):
        assert np.linalg.inv(world(top)) @ world(leg) == approx(between, abs=1e-5)
        assert oracle.clearance(faces(top, leg), faces(terrain)) == approx(0, abs=TOUCH)


def test_a_prop_that_embedding_all_but_hides_is_named():
    ramp(50)
    shed = cube("Shed", (0, 0, 9), (3, 3, 1))
    assert "'Shed'" in addon.drop([shed], contact="EMBED", align="UPRIGHT").notes[0]
    assert addon.drop([shed], contact="EMBED").notes == []


@pytest.mark.parametrize("selected", [True, False])
def test_a_table_that_straddles_a_lower_one_stays_on_its_top(selected):
    ramp(3)
    low, high = cube("Low", (0, 0, 0.9), (0.6, 0.6, 0.1)), cube("High", (0, 0, 5), (1.4, 1.4, 0.1))
    for table, spread, leg in [(low, 0.25, 0.9), (high, 0.6, 0.6)]:
        for x, y in itertools.product([-spread, spread], repeat=2):
            cube("Leg", (x, y, -leg / 2), (0.1, 0.1, leg), table)
    addon.drop([low], align="UPRIGHT")
    if selected:
        low.lock_rotation = [True] * 3
    addon.drop([high, low] if selected else [high])
    assert oracle.clearance(faces(high, children=False), faces(low)) == approx(0, abs=TOUCH)


def test_a_car_beside_a_tree_leans_into_a_hollow_dug_under_one_side():
    terrain, (car, wheels) = land(cells=40), vehicle(["Wheel"] * 4, CORNERS, at=(0, 0, 1), heading=0)
    tree = cube("Trunk", (2, 0, 2), (0.3, 0.3, 4))
    cube("Crown", (0, 0, 2), (4, 4, 1), tree)
    addon.set_rule([car], contact="WHEELS")
    addon.drop([car, tree])
    for vertex in terrain.data.vertices:
        vertex.co.z -= 0.2 * (vertex.co.x < -0.25)
    addon.redrop()
    assert [oracle.clearance(faces(each), faces(terrain)) for each in wheels] == approx([0] * 4, abs=TOUCH)
