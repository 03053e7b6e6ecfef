"""Walls, ceilings, planets, neighbours, carrying and piles."""

import itertools

import bpy
import numpy as np
import oracle
import pytest
import random_levels
from pytest import approx
from scenery import TOUCH, add, axis, box_of, collection, cube, faces, height, land, reasons, sheet, solid, soup, world

import addon
from addon.cli.sample_level import STONE, model


def room(width=8, high=3):
    """The floor is at zero, and the walls' inner faces at half the width."""
    parts = [cube("Floor", (0, 0, -0.1), (width + 0.4, width + 0.4, 0.2))]
    parts.append(cube("Ceiling", (0, 0, high + 0.1), (width + 0.4, width + 0.4, 0.2)))
    for side in (-1, 1):
        parts.append(cube("Wall", (side * (width / 2 + 0.1), 0, high / 2), (0.2, width + 0.4, high)))
        parts.append(cube("Wall", (0, side * (width / 2 + 0.1), high / 2), (width, 0.2, high)))
    return parts


def place(obj):
    return world(obj)[:3, 3]


def deepest(props, others=()):
    pairs = [*itertools.combinations(props, 2), *itertools.product(props, others)]
    return max(oracle.box_depth(box_of(a), box_of(b)) for a, b in pairs)


def test_a_sign_goes_flat_on_a_wall_and_follows_it():
    walls, sign = room(), cube("Board", (3, 1, 1.5), (0.1, 1, 0.5))
    sign.rotation_euler = (0.1, 0, 0.3)
    addon.drop([sign], toward="WALL", offset=0.02)
    assert place(sign)[0] == approx(3.93, abs=TOUCH)
    assert world(sign)[:3, :3] == approx(np.eye(3), abs=1e-5)
    walls[4].location.x += 0.5
    assert [(each.kind, round(each.amount, 3)) for each in addon.check([sign])] == [("FLOATING", 0.5)]
    addon.redrop()
    assert place(sign)[0] == approx(4.43, abs=TOUCH)


def test_a_sign_goes_to_a_wall_that_it_can_reach_and_not_past_a_nearer_post():
    room()
    cube("Post", (-0.5, 0.8, 1.5), (0.5, 0.5, 3))
    sign = cube("Sign", (0.8, 0, 1.5), (0.1, 0.4, 0.4))
    addon.drop([sign], toward="WALL")
    assert place(sign) == approx((3.95, 0, 1.5), abs=TOUCH)


@pytest.mark.parametrize(("sides", "radius"), [(6, 3), (8, 3), (32, 3)])
def test_a_sign_finds_a_tower_from_every_side(sides, radius):
    bpy.ops.mesh.primitive_cylinder_add(vertices=sides, radius=radius, depth=40)
    tower, angles = bpy.context.object, np.arange(12) * 0.55
    signs = [cube("Sign", (5 * np.cos(angle), 5 * np.sin(angle), angle), (0.05, 0.3, 0.3)) for angle in angles]
    assert addon.drop(signs, toward="WALL").placed == signs
    assert max(oracle.distance(faces(sign), faces(tower), 1) for sign in signs) < TOUCH


def test_a_sign_on_a_house_and_a_book_on_a_shelf_stay_there_when_all_are_dropped_again():
    ground, house, shelf = land(), cube("House", (0, 0, 3), (4, 4, 3)), cube("Shelf", (3, 0, 2), (0.4, 1, 0.1))
    book = cube("Book", (2.2, 0, 2.5), (0.2, 0.2, 0.2))
    for prop, toward in [(house, "DOWN"), (shelf, "WALL"), (book, "DOWN")]:
        addon.drop([prop], toward=toward, carry=True)
    ground.location.z, house.location.x = 0.2, -0.3
    assert not addon.redrop().skipped
    assert np.array([place(shelf), place(book)]) == approx(np.array([(1.9, 0, 2), (1.9, 0, 2.15)]), abs=TOUCH)


def test_a_prop_stays_in_a_room_whose_shell_faces_outwards_but_not_in_its_furniture():
    blocks = [("box", STONE, (8, 8, 4), (0, 0, 1.8)), ("box", STONE, (7, 7, 0.1), (0, 0, -0.05))]
    add("Room", model("Room", *blocks, ("box", STONE, (2, 2, 2), (2, 2, 1))))
    free, boxed_in = cube(at=(-2, -2, 1), size=(0.4, 0.4, 0.4)), cube(at=(2, 2, 1), size=(0.4, 0.4, 0.4))
    addon.drop([free, boxed_in])
    assert height(free) == approx(0.2, abs=TOUCH)
    assert height(boxed_in) > 2.19


def test_a_lamp_rises_to_the_ceiling_and_is_not_turned_over():
    room()
    lamp = cube("Lamp", (1, 1, 1), (0.4, 0.4, 0.6))
    addon.drop([lamp], toward="UP")
    assert (height(lamp), axis(lamp)[2]) == approx((2.7, 1), abs=TOUCH)


@pytest.mark.parametrize(("toward", "reason"), [("WALL", "no wall"), ("UP", "no ceiling")])
def test_with_nothing_that_way_a_prop_stays_and_is_named(toward, reason):
    land()
    crate = cube(at=(0, 0, 30))
    crate.location.x = 40
    assert reason in reasons(addon.drop([crate], toward=toward))["Crate"]
    assert place(crate) == approx((40, 0, 30))


@pytest.mark.parametrize("toward", ["CENTER", "NEAREST"])
def test_props_stand_all_round_a_planet(toward):
    planet = add("Planet", model("Planet", ("ball", STONE, (20, 20, 20), (0, 0, 0))), (5, 0, 0))
    ways = np.array([(1, 0.2, 0.1), (-0.3, 1, -1), (0.1, 0.1, -1)])
    ways /= np.linalg.norm(ways, axis=1)[:, None]
    props = [cube("Post", 12 * way + (5, 0, 0), (0.3, 0.3, 1)) for way in ways]
    addon.drop(props, toward=toward)
    for prop, way in zip(props, ways):
        assert axis(prop) @ way > 0.95
        assert oracle.distance(faces(prop), faces(planet)) < TOUCH
        assert np.linalg.norm(place(prop) - (5, 0, 0)) > 9.5


def test_a_direction_must_be_three_numbers():
    with pytest.raises(addon.GroundSnapError, match="toward must be three numbers"):
        addon.drop([cube()], toward=(0, 0, 0))


@pytest.mark.parametrize(("start", "end"), [((3.8, 1), (3.5, 1)), ((3.9, -3.7), (3.5, -3.5)), ((1, 1), (1, 1))])
def test_a_prop_is_pushed_the_shortest_way_into_its_own_room(start, end):
    room()
    crate = cube(at=(*start, 1))
    addon.drop([crate], push_clear=True)
    assert place(crate) == approx((*end, 0.5), abs=2e-3)


@pytest.fixture(params=[(False, 0), (True, 0), (True, 0.01)], ids=["apart", "joined", "sunk into its floor"])
def thick_wall(request):
    """Its face is at X = 3."""
    one_mesh, sunk = request.param
    parts = [cube("Floor", (0, 0, -0.1), (10, 10, 0.2)), cube("Wall", (3.5, 0, 1.5 - sunk), (1, 10, 3))]
    if one_mesh:
        soup("Level", faces(*parts))
        bpy.data.batch_remove(parts)


def test_a_prop_that_is_mostly_in_a_thick_wall_is_not_pushed_wholly_into_it(thick_wall):
    crate = cube(at=(3.1, 0, 1), size=(0.4, 0.4, 0.4))
    addon.drop([crate], push_clear=True)
    assert place(crate) == approx([2.8, 0, 0.2], abs=1e-3)
    assert not addon.check([crate])
    for x, depth, severity in [(3.1, 0.3, "ERROR"), (3.19, 0.39, "WARNING")]:  # The second is flush, as a safe is.
        crate.location.x = x
        (finding,) = addon.check([crate])
        assert (finding.kind, finding.amount, finding.severity) == ("IN_WALL", approx(depth, abs=1e-3), severity)
    crate.location.x = 3.5
    assert [each.kind for each in addon.check([crate]).errors] == ["BURIED"]


@pytest.mark.parametrize("jutting", [0.1, 0.7], ids=["its top is in the wall", "its feet are in the wall"])
def test_a_prop_with_only_a_ledge_out_of_a_wall_comes_out(thick_wall, jutting):
    post, ledge = ("box", STONE, (0.1, 0.4, 0.8), (0, 0, 0.4)), ("box", STONE, (0.4, 0.4, 0.2), (-0.15, 0, jutting))
    prop = add("Thing", model("Thing", post, ledge), (3.2, 0, 0))
    assert [each.kind for each in addon.check([prop]).errors] == ["IN_WALL"]
    addon.drop([prop], push_clear=True)
    assert place(prop) == approx([2.95, 0, 0], abs=1e-3)


def test_a_wall_excuses_only_a_prop_that_is_well_off_the_floor(thick_wall):
    low, high = cube(at=(2.8, -2, 0.53)), cube(at=(2.8, 2, 1.5))
    assert {each.object: each.severity for each in addon.check([low, high])} == {low: "ERROR", high: "WARNING"}


def test_a_crate_that_is_partly_in_a_cliff_stays_on_the_ground():
    land(lambda x, y: np.clip(6 * x, 0, 6))
    crate = cube(at=(0.15, 0, 0.3), size=(0.6, 0.6, 0.6))
    addon.drop([crate], push_clear=True)
    assert [*place(crate), *axis(crate)] == approx([-0.3, 0, 0.3, 0, 0, 1], abs=1e-3)


@pytest.mark.parametrize("nudge", [0, 5e-6])
def test_rounding_does_not_take_a_prop_off_the_cliff_that_it_is_embedded_in(nudge):
    land(lambda x, y: np.clip(12 * x, 0, 12))
    crate = cube(at=(0.02, 0, 20))
    addon.drop([crate], contact="EMBED", align="FACE")
    crate.location.x += nudge  # Less than a touching margin into the face, but several margins under it.
    before = world(crate)
    assert axis(crate) == approx(np.array([-12, 0, 1]) / np.hypot(12, 1), abs=1e-4)
    addon.drop([crate], contact="EMBED", align="FACE")
    assert world(crate) == approx(before, abs=1e-3)


def test_a_prop_settles_once_it_is_out_of_a_wall(thick_wall):
    crate = cube(at=(2.7, 0, 1), size=(0.6, 0.6, 0.6))
    crate.rotation_euler = (0.5, 0.3, 0)
    addon.drop([crate], contact="SETTLE", push_clear=True)
    assert height(crate) == approx(0.3, abs=1e-3)
    assert faces(crate)[:, :, 0].max() < 3 + TOUCH


@pytest.mark.parametrize(("ledge", "end", "notes"), [(0.1, 0.25, 0), (0.4, 0.25, 1), (1.5, 1.75, 0)])
def test_embed_sinks_beside_a_step_but_not_down_a_drop_that_would_hide_the_prop(ledge, end, notes):
    land()
    cube("Ledge", (2, 0, ledge / 2), (4, 4, ledge))
    crate = cube(at=(0.1, 0, 3), size=(0.5, 0.5, 0.5))
    report = addon.drop([crate], contact="EMBED", align="AUTO")
    assert (height(crate), len(report.notes)) == (approx(end, abs=TOUCH), notes)


def test_an_embedded_prop_on_a_shelf_does_not_sink_to_the_one_on_the_shelf_below():
    boards = [cube("Board", (0, 0, z - 0.01), (0.4, 2, 0.02)) for z in (0, 0.45)]
    props = [cube(at=(0.1, 0, z + 0.2), size=(0.3, 0.3, 0.3)) for z in (0, 0.45)]
    addon.drop(props, collection("Shelf", *boards), contact="EMBED")
    assert [height(each) for each in props] == approx([0.15, 0.6], abs=TOUCH)


def test_a_prop_is_not_pushed_off_the_edge_though_that_is_shorter():
    cube("Floor", (0, 0, -0.1), (8, 8, 0.2))
    cube("Pillar", (3.2, 0, 1), (1.4, 2, 2))
    crate = cube(at=(3.95, 0.1, 1), size=(0.5, 0.5, 0.5))
    addon.drop([crate], "Floor", push_clear=True)
    assert place(crate)[0] < 4
    assert place(crate)[1:] == approx((1.25, 0.25), abs=2e-3)


def test_spacing_is_kept_between_props():
    land()
    crates = [cube(at=(x, 0, 2)) for x in (0, 0.4, 0.9)]
    addon.drop(crates, push_clear=True, spacing=0.3)
    assert min(oracle.distance(faces(a), faces(b)) for a, b in itertools.combinations(crates, 2)) > 0.295
    assert [height(each) for each in crates] == approx([0.5] * 3, abs=TOUCH)


def test_with_no_room_a_prop_stays_and_is_named():
    room(width=1.5)
    crate = cube(at=(0, 0, 1.2), size=(1.8, 1.8, 1))
    assert "no room" in reasons(addon.drop([crate], push_clear=True))["Crate"]
    assert place(crate) == approx((0, 0, 1.2))


@pytest.mark.parametrize("carry", [True, False])
def test_what_stands_on_a_prop_goes_with_it_and_what_is_beside_it_stays(carry):
    ground = sheet("Ground")
    table, tray = cube("Table", (0, 0, 0.5), (2, 2, 1)), cube("Tray", (0.3, 0, 1.05), (0.6, 0.6, 0.1))
    mug, stool = cube("Mug", (0.3, 0, 1.2), (0.2, 0.2, 0.2)), cube("Stool", (1.25, 0, 0.25), (0.5, 0.5, 0.5))
    ground.location.z = -1
    report = addon.drop([table], "Ground", carry=carry)
    assert [height(each) for each in (table, tray, mug, stool)] == approx(
        [-0.5, 1.05 - carry, 1.2 - carry, 0.25], abs=TOUCH
    )
    assert set(report.carried) == ({tray, mug} if carry else set())


@pytest.mark.parametrize("size", [1.5, 20])
def test_carry_takes_neither_a_ceiling_nor_a_floor_that_was_raised(size):
    floor, ceiling = cube("Floor", (0, 0, -0.1), (size, size, 0.2)), cube("Ceiling", (0, 0, 3.1), (size, size, 0.2))
    chest, lamp = cube("Chest", (0, 0, 1), (1, 1, 0.65)), cube("Lamp", (0, 0, 2), (1, 1, 0.2))
    addon.drop([lamp], toward="UP", carry=True)
    addon.drop([chest], carry=True)
    floor.location.z += 0.5
    assert not addon.redrop().carried
    assert [height(each) for each in (floor, ceiling, chest, lamp)] == approx([0.4, 3.1, 0.825, 2.9], abs=TOUCH)


def test_a_pile_is_exact_repeatable_and_leaves_the_user_s_physics_alone():
    parts = room(width=2, high=9)
    crates = [cube(at=(0.3 * (-1) ** i, 0.02 * i, 0.6 + 0.6 * i), size=(0.8, 0.6, 0.5)) for i in range(12)]
    bpy.ops.rigidbody.world_add()
    bpy.context.scene.rigidbody_world.substeps_per_frame = 3
    starts, results = [each.matrix_basis.copy() for each in crates], []
    for seed in (1, 2, 1):
        for crate, start in zip(crates, starts):
            crate.matrix_basis = start
        addon.drop(crates, contact="PILE", seed=seed)
        results.append(np.array([world(each) for each in crates]))
    assert results[2] == approx(results[0], abs=1e-3)
    assert results[1] != approx(results[0], abs=1e-2)
    assert deepest(crates, parts) < TOUCH
    assert min(deepest([each], [*parts, *set(crates) - {each}]) for each in crates) > -TOUCH
    assert np.abs(results[0][:, :2, 3]).max() < 1
    assert (len(bpy.data.scenes), len(bpy.data.objects)) == (1, 18)
    assert bpy.context.scene.rigidbody_world.substeps_per_frame == 3


def test_props_of_a_pile_that_start_partly_in_a_wall_end_in_the_room():
    parts = room(width=6)
    starts = [(3.01 + 0.005 * i, 0.5 * i - 2.5, 1.5) for i in range(11)]  # The shortest way out is into the room.
    crates = [cube(at=start, size=(0.18, 0.16, 0.15)) for start in starts]
    for number, crate in enumerate(crates):
        crate.rotation_euler.z = number
    walls = soup("Walls", faces(*parts))
    bpy.data.batch_remove(parts)
    addon.drop(crates, walls, contact="PILE")
    assert faces(*crates)[:, :, 0].max() < 3 + TOUCH


def test_a_crate_whose_side_is_in_a_steep_bank_comes_out_on_it_though_it_is_indoors():
    land()
    sheet("Roof", (0, 0, 9))
    bank = solid("Bank", [(1, -5, 0), (3, -5, 4), (3, 5, 4), (1, 5, 0)], [(0, 1, 2, 3)])
    crate = cube(at=(0.5, 0, 0.5), size=(2, 1, 1))
    addon.drop([crate], align="KEEP")
    assert oracle.clearance(faces(crate), faces(bank)) == approx(0, abs=TOUCH)


def test_an_embedded_crate_that_overhangs_another_stays_on_top_of_it():
    land()
    lower, upper = cube(at=(0, 0, 1)), cube(at=(0.3, 0, 3))
    addon.drop([lower, upper], contact="EMBED")
    assert [height(lower), height(upper)] == approx([0.5, 1.5], abs=TOUCH)


HARD_LEVELS = {
    "a pile at the origin closes to the margin of one far away": [950012, 950056, 950060, 950088, 950112, 950176],
    "what leans on an embedded prop is no floor to it": [913893],
    "a tumbled prop has another side toward its floor": [103349, 105577],
    "a prop tumbles against a wall, along a slanted direction": [102149],
    "a slanted direction makes a wall the floor": [2649, 101380, 104921],
    "the prop that it leant on is pushed away": [10723, 11487, 16542, 102684, 104162, 104466, 104931, 105023],
    "a tipping prop creeps into its neighbour's side": [*range(6560, 6570), 18979, 22488, 28654, 29043, 43804],
    "an embedded prop in a corner is nearer to the other wall": [4861, 25078, 57910],
    "a prop hangs by the overhang that it was pushed out of": [21550, 30010, 33717, 39434],
    "a wall prop on another is nearer to a second wall": [34199],
    "a crate would hang on the one above it": [70, 315, 1737, 2469, 2607, 2965, 3059, 3721],
    "an embedded prop overhangs the one under it": [13811, 60910, 75087, 76081, 87981],
    "embedded props meet under their floors, at an edge": [40439, 54094, 86423],
    "a neighbour's leaning side is over a prop's origin": [48309, 65062],
    "a slanted direction hangs a prop on a wall": [98610],
    "a prop of a pile starts in a wall, nearer to its far side": [38388],
    "a prop of a pile is left a hair deep in a step": [514012, 514028, 514036, 514052, 514068],
    "an embedded prop is held by one whose base is higher": [509538],
    "a slope cuts a prop higher up than a step": [455165],
    "an embedded prop is on the leaning side of another": range(691755, 691765),
}


@pytest.mark.parametrize("numbers", [range(150), *HARD_LEVELS.values()], ids=["random", *HARD_LEVELS])
def test_random_levels_keep_the_four_promises(numbers):
    counts, misses = random_levels.misses(numbers)
    assert [detail for _, _, detail in misses] == []
    assert counts["skipped"] <= counts["props"] / 20


@pytest.mark.parametrize("higher", [1e-7, 0.2])
def test_props_that_start_in_each_other_do_not_ride_on_each_other(higher):
    land()
    wide, tall = cube("Wide", (0, 0, 3.25), (2, 2, 0.5)), cube("Tall", (0.2, 0, 3.5 + higher), (0.6, 0.6, 1))
    addon.drop([wide, tall], carry=True)
    assert (height(wide), height(tall)) == approx((0.25, 0.5), abs=TOUCH)


def test_props_that_start_level_and_in_each_other_do_not_ride_on_each_other():
    land()
    wide, tall = cube("Wide", (0, 0, 3.1), (2, 2, 0.2)), cube("Tall", (0.2, 0, 3.500001), (0.6, 0.6, 1))
    addon.drop([wide, tall], carry=True)
    assert (height(wide), height(tall)) == approx((0.1, 0.5), abs=TOUCH)


@pytest.mark.parametrize("lift", [-0.005, 0.004, 0.05, 0.3, 0.6, 3])
def test_a_table_that_was_lifted_alone_goes_back_under_its_load(lift):
    land()
    table, chest = cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4))
    coin = cube("Coin", (0, 0, 3), (0.1, 0.1, 0.1))
    addon.drop([table, chest, coin])
    table.location.z += lift
    addon.drop([table], carry=True, push_clear=True)
    assert [place(each) for each in (table, chest, coin)] == [approx((0, 0, z), abs=TOUCH) for z in (0.5, 1.2, 1.45)]


@pytest.mark.parametrize("whole_set", [False, True])
@pytest.mark.parametrize(("scale", "lift"), [(0.7, 0), (1.2, 0), (1, 0.6)])
def test_a_load_lands_again_on_a_table_that_was_edited_alone(scale, lift, whole_set):
    land()
    table, chest = cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4))
    coin = cube("Coin", (0, 0, 3), (0.1, 0.1, 0.1))
    addon.drop([table, chest, coin])
    table.scale *= scale
    table.location.z += lift
    report = addon.drop([table, chest, coin] if whole_set else [table], carry=True, push_clear=True)
    assert [height(each) for each in (table, chest, coin)] == approx([scale / 2, scale + 0.2, scale + 0.45], abs=TOUCH)
    assert set(report.carried) == ({chest, coin} if scale != 1 and not whole_set else set())


def test_no_load_lands_again_unless_it_is_untouched_and_its_carrier_is_not():
    land()
    table, shelf = cube("Table", (0, 0, 1)), cube("Shelf", (0, 0, 1.6), (0.3, 3, 0.04))
    book, chest = cube("Book", (0, 0, 3), (0.2, 0.2, 0.2)), cube("Chest", (0.35, 0, 3), (0.2, 0.2, 0.2))
    table.location.z = 0.5
    addon.drop([table], "Terrain")
    addon.drop([book, chest])
    shelf.hide_set(True)
    chest.rotation_euler.x = 0.2
    table.location.y += 0.01
    addon.drop([table], carry=True)
    assert (height(book), chest.rotation_euler.x) == approx((1.72, 0.2), abs=TOUCH)


def test_an_original_is_still_ground_to_what_is_dropped_with_its_duplicate():
    land()
    table = cube("Table", (0, 0, 1))
    addon.drop([table])
    copy, mug = cube("Table", (0.5, 0, 0.5)), cube("Mug", (-0.3, 0, 2), (0.1, 0.1, 0.1))
    addon.drop([copy, mug], push_clear=True, stack=False)
    assert [place(copy), place(mug)] == [approx((1, 0, 0.5), abs=2e-3), approx((-0.3, 0, 1.05), abs=TOUCH)]


@pytest.mark.parametrize("offset", [0, -0.05])
def test_a_load_keeps_its_place_on_a_table_that_follows_the_ground_twice(offset):
    ground, table, chest = land(), cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4))
    addon.set_rule([chest], offset=offset)
    addon.drop([table, chest])
    for ground.location.z in (-1, -1, 0.3, 0.3):
        addon.drop([table], carry=True)
        assert height(chest) - ground.location.z == approx(1.2 + offset, abs=TOUCH)


def test_a_load_lands_again_on_a_table_that_was_lifted_onto_something():
    land()
    table, chest = cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4))
    addon.drop([table, chest])
    table.location.z += 1
    cube("Stage", (0, 0, 0.4), (3, 3, 0.8))
    addon.drop([table], carry=True)
    assert (height(table), height(chest)) == approx((1.3, 2), abs=TOUCH)


def test_a_load_that_was_carried_once_still_waits_for_its_table():
    ground, table, chest = land(), cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4))
    addon.drop([table, chest])
    ground.location.z = -1
    addon.drop([table], carry=True)
    table.location.z += 0.05
    addon.drop([table], carry=True)
    assert height(chest) == approx(0.2, abs=TOUCH)


@pytest.mark.parametrize("nudge", [0, 0.1])
def test_a_duplicated_set_goes_aside_as_one_and_leaves_the_original(nudge):
    land()
    old = [cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4)), cube("Coin", (0, 0, 3), (0.1,) * 3)]
    addon.drop(old)
    new = [each.copy() for each in old[:2]]
    for each in new:
        bpy.context.scene.collection.objects.link(each)
        each.location.x += nudge
    report = addon.drop(new, carry=True, push_clear=True)
    assert (report.placed, report.skipped, report.carried) == (new, [], [])
    assert [place(each) for each in old] == [approx((0, 0, z), abs=TOUCH) for z in (0.5, 1.2, 1.45)]
    assert np.abs(place(new[0])[:2]).max() == approx(1, abs=2e-3)
    assert np.subtract(place(new[1]), place(new[0])) == approx((0, 0, 0.7), abs=TOUCH)


@pytest.mark.parametrize("contact", ["REST", "EMBED"])
def test_a_post_mostly_in_a_wall_with_no_floor_under_it_comes_out_into_the_room(contact):
    cube("Floor", (0, 0, -0.1), (8, 8, 0.2))
    cube("Wall", (4.5, 0, 3), (1, 8, 6.4))
    post = cube("Post", (4.05, 0, 1.2), (0.3, 0.3, 2))
    addon.drop([post], contact=contact, align="UPRIGHT", push_clear=True)
    assert place(post) == approx((3.85, 0, 1), abs=2e-3)


@pytest.mark.parametrize("nudge", [0, 0.05])
def test_a_fresh_duplicate_goes_beside_its_original_and_not_up_onto_its_seat(nudge):
    ground = land()
    legs = [((x, y, 0.2), (0.05, 0.05, 0.4)) for x in (-0.2, 0.2) for y in (-0.2, 0.2)]
    blocks = [
        cube(at=at, size=size) for at, size in [*legs, ((0, 0, 0.4), (0.5, 0.5, 0.1)), ((0, 0.2, 0.7), (0.5, 0.1, 0.6))]
    ]
    chair, copy = soup("Chair", faces(*blocks)), soup("Chair", faces(*blocks), (nudge, 0, 0))
    bpy.data.batch_remove(blocks)
    addon.drop([chair], ground)
    addon.drop([copy], push_clear=True)
    assert height(copy) == approx(0, abs=TOUCH)
    assert np.abs(place(copy)).max() == approx(0.5, abs=2e-3)


def test_a_dropped_prop_that_was_sunk_by_hand_is_still_carried():
    land()
    table, tray = cube("Table", (0, 0, 0.5)), cube("Tray", (0, 0, 2), (0.9, 0.9, 0.04))
    addon.drop([tray])
    table.location.z, tray.location.z = 2.5, 3.005
    addon.drop([table], carry=True)
    assert height(tray) == approx(1.005, abs=TOUCH)
