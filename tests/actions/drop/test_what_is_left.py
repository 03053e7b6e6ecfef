"""Drop seats what is selected. A structure goes as one, and each prop that is left has a reason."""

import bpy
import numpy as np
import oracle
import pytest
from dressed_levels import SIDEBAR
from pytest import approx
from scenery import (
    CUBE,
    CUBE_FACES,
    TOUCH,
    block,
    bumps,
    clear,
    copy,
    cube,
    everything,
    faces,
    height,
    hut,
    land,
    poses,
    room,
    select,
    solid,
    world,
)
from seeded import seeded

import addon
from addon.actions.drop_after_moving import drop_moved
from addon.core.place.options import Options


def drop(*objects, **more):
    return addon.drop(objects, **SIDEBAR, **more)


def steps(objects, before):
    """How far (k, 3) each object has gone. None may have turned."""
    after = poses(objects)
    assert after[:, :3, :3] == approx(before[:, :3, :3], abs=1e-5)
    return (after - before)[:, :3, 3]


def test_a_hut_goes_down_as_one_until_no_daylight_shows_and_takes_its_load():
    land(lambda x, y: 0.1 * x)
    pieces = [*hut(z=5), block("Crate", (0, 0, 7.7), (1, 1, 1))]
    before = poses(pieces)
    report = drop(*pieces[:-1])
    assert steps(pieces, before) == approx(np.tile((0, 0, -5.21), (6, 1)), abs=TOUCH)
    assert report.summary() == "5 moved, 1 carried"
    assert drop(*pieces[:-1]).summary() == "0 moved, 5 already seated"
    assert not addon.check()


@pytest.mark.parametrize("keep_tweaks", [False, True])
@pytest.mark.parametrize("rise", [-1, 4])
def test_a_hut_that_was_dropped_follows_its_ground_as_one(rise, keep_tweaks):
    ground, pieces = land(bumps), hut(z=5)
    drop(*pieces)
    before = poses(pieces)
    ground.location.z = rise
    addon.redrop(keep_tweaks=keep_tweaks)
    assert steps(pieces, before) == approx(np.tile((0, 0, rise), (5, 1)), abs=TOUCH)


def test_one_structure_lands_on_another_and_a_buried_one_rises():
    land(size=60)
    lower, upper = hut(z=-4), hut(z=6)
    drop(*lower, *upper)
    assert (height(lower[0]), height(upper[0])) == approx((0, 2.7), abs=TOUCH)


def test_a_structure_that_reaches_the_ground_is_left_until_each_is_asked_for():
    ground = land(lambda x, y: -0.2 * x)
    walls = [block("Wall", (2 * step, 0, 0), (2, 0.2, 2)) for step in range(3)]
    select(*walls)
    bpy.ops.groundsnap.drop(**SIDEBAR)
    (group,) = bpy.context.window_manager.groundsnap.groups
    assert (group.text, height(walls[2])) == ("3 left: in a structure that reaches the ground", 0)
    select()
    bpy.ops.groundsnap.drop_group(index=0)
    assert max(oracle.clearance(faces(wall), faces(ground)) for wall in walls) < TOUCH


def test_a_structure_stays_with_a_piece_that_cannot_move():
    land()
    *walls, roof = hut(z=3)
    roof.lock_location = True, True, True
    report = drop(*walls, roof)
    assert (set(report.left), [each.object for each in report.skipped]) == (set(walls), [roof])


@pytest.mark.parametrize("selected", [True, False])
def test_a_piece_goes_with_the_prop_that_it_hangs_on(selected):
    land()
    chest, plate = block("Chest", (0, 0, 3), (1, 1, 1)), cube("Plane", (0.5, 0, 3.6), (0.1, 0.4, 0.3))
    drop(chest, *[plate] * selected)
    assert (*plate.location, height(chest)) == approx((0.5, 0, 0.6, 0), abs=TOUCH)


@pytest.mark.parametrize(
    ("at", "size"), [((0.56, 0, 4.5), (0.1, 2, 2)), ((0.5, 0, 3.1), (0.3, 0.3, 0.4))], ids=["lower", "larger"]
)
def test_a_piece_hangs_on_a_prop_that_reaches_lower_or_is_larger(at, size):
    land()
    props = [block("Chest", (0, 0, 3), (1, 1, 1)), cube("Plane", at, size)]
    before = poses(props)
    drop(*props)
    assert steps(props, before) == approx(np.tile((0, 0, -3), (2, 1)), abs=TOUCH)


def test_a_crooked_piece_hangs_on_a_prop_that_stands_on_another():
    land(), block("Table", (0, 0, 0), (1.2, 1.2, 1))
    chest, plate = block("Chest", (0, 0, 1), (1, 1, 1)), cube("Plane", (0.5, 0, 1.6), (0.1, 0.4, 0.3))
    plate.rotation_euler = 0.3, 0.2, 0.4
    assert not drop(chest, plate).moved


@pytest.mark.parametrize(("size", "on_a_wall"), [((0.1, 3, 3), False), ((0.1, 0.4, 0.3), True)])
def test_an_unselected_piece_stays_if_it_is_larger_than_the_prop_or_on_a_wall_too(size, on_a_wall):
    land()
    if on_a_wall:
        block("Wall", (1.11, 0, 0), (1, 9, 9))["groundsnap_thing"] = "GROUND"
    chest, plate = block("Chest", (0, 0, 3), (1, 1, 1)), block("Plane", (0.56, 0, 3.5), size)
    drop(chest)
    assert (height(chest), height(plate)) == approx((0, 3.5), abs=TOUCH)


def test_a_painting_that_touches_a_barrel_still_goes_to_the_wall():
    room()
    barrel, painting = block("Barrel", (2.5, 0, 0), (1, 1, 1.4)), cube("Painting", (3, 0, 1.2), (0.05, 1, 1))
    drop(barrel, painting)
    assert painting.location.x == approx(3.975, abs=TOUCH)


def test_a_structure_goes_down_though_its_largest_piece_is_for_a_wall():
    room()
    pieces = [block("Post", (3, 0, 0.5), (0.1, 0.1, 1)), cube("Painting", (3.05, 0, 1.8), (0.05, 2, 1))]
    before = poses(pieces)
    drop(*pieces)
    assert steps(pieces, before) == approx(np.tile((0, 0, -0.5), (2, 1)), abs=TOUCH)


def test_a_piece_that_bears_a_prop_is_no_tree_though_it_stands_on_a_stem():
    land()
    points = np.concatenate([CUBE * (0.2, 0.2, 2.8) + (0, 0, 1.4), CUBE * (2, 2, 0.2) + (0, 0, 2.9)])
    stand = solid("Thing", points, np.concatenate([CUBE_FACES, np.add(CUBE_FACES, 8)]), (0, 0, 1))
    crate = block("Crate", (0.6, 0, 4), (0.4, 0.4, 0.4))
    drop(stand, crate)
    assert (*stand.location, *crate.location) == approx((0, 0, 0, 0.6, 0, 3), abs=TOUCH)


def test_a_hut_does_not_hang_on_a_crate_at_its_wall():
    land()
    pieces, crate = hut(z=3), block("Crate", (2.6, 0, 4), (1, 1, 1))
    drop(*pieces, crate)
    assert (height(pieces[0]), height(crate)) == approx((0, 0), abs=TOUCH)


@pytest.mark.parametrize("with_ground", [True, False])
def test_what_flies_or_hangs_on_a_wall_stays_only_if_the_ground_is_selected_too(with_ground):
    ground = [land(), block("Wall", (5, 0, 0), (0.2, 9, 4))]
    ground[1]["groundsnap_thing"] = "GROUND"
    sign = cube("Sign", (4.85, 0, 2), (0.1, 1, 1))
    props = [sign, cube("Bird", (0, 0, 4), (0.3, 0.3, 0.3)), cube("Crate", (0, 4, 4))]
    report = drop(*props, *ground * with_ground)
    assert report.left == props[:2] * with_ground
    assert [height(each) < 1 for each in props] == [not with_ground, not with_ground, True]


def test_drop_after_moving_leaves_a_wall_in_line_and_seats_one_that_is_apart():
    land(lambda x, y: -0.2 * x)
    first = block("Wall", (0, 0, 0), (2, 0.2, 2))
    in_line, apart = copy(first, (2, 0, 0)), copy(first, (2, 5, 0))
    for wall in (in_line, apart):
        drop_moved([wall], None, Options(**SIDEBAR))
    assert (height(in_line), height(apart)) == approx((0, -0.2), abs=0.01)


def test_fence_panels_stay_in_line_and_grass_pushes_nothing():
    land()
    props = [block("Fence", (1.9 * step, 0, 1), (2, 0.1, 1)) for step in range(3)]
    props += [block("Grass", (0, 5, 0), (1.5, 1.5, 0.6)), block("Crate", (0.3, 5, 1), (0.5, 0.5, 0.5))]
    assert not drop(*props).pushed
    assert poses(props)[:, 2, 3] == approx([0] * 5, abs=TOUCH)


def test_two_tufts_of_grass_on_one_spot_are_parted():
    land()
    tuft = block("Grass", (0, 0, 1), (0.5, 0.5, 0.5))
    assert len(drop(tuft, copy(tuft)).pushed) == 1


def test_a_house_is_set_over_a_stone_and_the_check_agrees():
    land(size=60)
    drop(block("Stone", (2, 0, 1), (0.5, 0.5, 0.5)))
    assert not drop(block("House", (0, 0, 5), (4, 4, 3)), block("Barrel", (0, 0, 9), (1, 1, 1))).pushed
    assert not addon.check()
    bpy.data.objects.remove(bpy.data.objects["Barrel"])  # With nothing on it, the house is no platform.
    assert not addon.check()


@pytest.mark.parametrize("start", [0.2, 0.8, 2.5])
def test_a_rug_ends_under_the_furniture_wherever_it_starts(start):
    room()
    table, mug = block("Table", (0, 0, 0.5), (2, 1, 0.7)), block("Mug", (0.5, 0, 1.6), (0.1, 0.1, 0.1))
    drop(table, mug, rug := block("Rug", (0.1, 0, start), (3, 3, 0.02)))
    assert [height(each) for each in (rug, table, mug)] == approx([0, 0.02, 0.72], abs=TOUCH)


@pytest.mark.parametrize(("step", "end"), [((1, 0, -0.1), 2.6), ((1, 0, -2), 0)])
def test_a_lamp_goes_back_to_the_ceiling_only_while_it_is_near_it(step, end):
    room()
    drop(lamp := block("Globe", (0, 0, 1), (0.4, 0.4, 0.4)), toward="UP")
    lamp.location = np.add(lamp.location, step)
    drop(lamp)
    assert height(lamp) == approx(end, abs=TOUCH)


@pytest.mark.parametrize(("step", "lean"), [((0, 1, 0), 0.3), ((-3, 0, 0), 0)])
def test_a_ladder_leans_only_while_its_wall_is_there(step, lean):
    land()
    block("House", (3, 0, 0), (4, 6, 4))
    ladder = cube("Ladder", (0.5, 0, 1.6), (0.1, 0.5, 3))
    ladder.rotation_euler.y = 0.3
    drop(ladder)
    ladder.location = np.add(ladder.location, step)
    drop(ladder)
    assert ladder.rotation_euler.y == approx(lean, abs=TOUCH)


@pytest.mark.parametrize(("name", "end"), [("Room", 0), ("Bedroom", 0), ("Cube", 3)])
def test_a_cube_is_a_room_if_it_is_named_as_one(name, end):
    land(size=60), block(name, (0, 0, 0), (8, 8, 3))
    drop(chair := block("Chair", (1, 1, 0.5), (0.5, 0.5, 0.9)))
    assert height(chair) == approx(end, abs=TOUCH)


@pytest.mark.parametrize(("ledge", "end"), [(1, -1), (2, 0)])
def test_a_house_goes_down_a_ledge_only_if_half_of_it_still_shows(ledge, end):
    cube("Ground", (0, 0, -ledge - 0.5), (30, 30, 1)), cube("Floor", (-7, 0, -ledge / 2), (14, 30, ledge))
    drop(house := block("House", (-1.5, 0, 5), (4, 4, 3)))
    assert height(house) == approx(end, abs=TOUCH)


NAMES = ["Crate", "Cube", "Wall", "Rock", "Tree", "House", "Fence", "Mug", "Cloud"]


def clutter(rng, count, middle):
    """The arguments of `block`, and headings, for props that are near enough to meet."""
    spots = rng.uniform((-2, -2, -1), (2, 2, 3), (count, 3)) * (1, 1, rng.integers(2)) + middle
    sizes = rng.uniform(0.3, 1, (count, 3)) * rng.choice([0.3, 1, 3], (count, 1))
    return list(zip(rng.choice(NAMES, count).tolist(), spots, sizes, rng.uniform(0, 6, count) * rng.integers(2)))


def built(recipes):
    props = [block(*recipe[:3]) for recipe in recipes]
    for prop, recipe in zip(props, recipes):
        prop.rotation_euler.z = recipe[3]
    return props


def test_far_off_props_and_the_order_of_the_selection_change_nothing():
    @seeded
    def check(rng):
        near, far, ends = clutter(rng, 6, (0, 0, 0)), clutter(rng, 8, (70, 70, 0)), []
        selected = rng.random(6) < 0.8
        selected[0] = True
        for company in ("none", "in the scene", "selected"):
            clear()
            ground = land(lambda x, y: np.sin(x / 5) * np.cos(y / 7), size=200, cells=50)
            props, others = built(near), built(far * (company != "none"))
            chosen = [*np.compress(selected, props), *others * (company == "selected")]
            addon.drop([chosen[row] for row in rng.permutation(len(chosen))], ground, **SIDEBAR)
            ends.append(poses(props))
        assert np.ptp(ends, axis=0).max() < 1e-3

    check()


def test_select_all_changes_nothing_for_free_standing_props():
    ends = []
    for select_all in (False, True):
        clear()
        land(bumps, size=60)
        props = [block(name, (3 * step - 9, 0, 0), (1, 1, 1.5)) for step, name in enumerate(NAMES[:-1])]
        drop(*(everything() if select_all else props))
        ends.append(poses(props))
    assert ends[0] == approx(ends[1], abs=1e-5)


@pytest.mark.parametrize("lift", [0, 3])
def test_a_cart_stays_on_its_loose_wheels_and_a_table_top_on_its_legs(lift):
    land()
    parts = [block("Cart", (0, 0, 0.4 + lift), (1, 2, 0.5)), block("Table_Top", (5, 0, 0.7 + lift), (1, 1, 0.05))]
    parts += [block("Wheel", (x, 0.3, lift), (0.1, 0.8, 0.8)) for x in (-0.52, 0.52)]
    parts += [block("Table_Leg", (x, 0, lift), (0.1, 0.8, 0.7)) for x in (4.6, 5.4)]
    before = poses(parts)
    drop(*parts)
    assert steps(parts, before) == approx(np.tile((0, 0, -lift), (6, 1)), abs=TOUCH)


def test_a_hut_is_pushed_out_of_a_zone_as_one():
    land(size=60)
    block("Arena", (3, 0, 0), (4, 9, 3))["groundsnap_thing"] = "KEEP_CLEAR"
    pieces = hut(z=5)
    before = poses(pieces)
    drop(*pieces)
    assert steps(pieces, before) == approx(np.tile((-1.3, 0, -5), (5, 1)), abs=0.1)


def test_ground_that_is_far_from_a_cloud_does_not_keep_it_up():
    land(), (floor := block("Floor", (90, 0, -0.2), (20, 20, 0.2)))
    drop(cloud := block("Cloud", (0, 0, 9), (2, 2, 1)), floor)
    assert height(cloud) == approx(0, abs=TOUCH)


def test_a_torch_that_was_dropped_onto_a_hut_goes_with_it():
    land()
    pieces, torch = hut(), block("Sconce", (1, 1.7, 1.5), (0.1, 0.1, 0.4))
    drop(torch)
    for obj in (*pieces, torch):
        obj.location.z += 2
    drop(*pieces, torch)
    assert height(torch) == approx(1.5, abs=TOUCH)


def test_a_house_is_pushed_clear_of_a_barrel():
    land(size=60)
    block("Barrel", (2.9, 0, 0), (0.6, 0.6, 0.8))
    drop(house := block("House", (0, 0, 5), (6, 6, 4)))
    assert world(house)[0, 3] == approx(-0.4, abs=0.02)
