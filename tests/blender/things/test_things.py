"""What each object is taken for, and what follows from that."""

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
    add,
    axis,
    bumps,
    cube,
    faces,
    height,
    land,
    ramp,
    select,
    sheet,
    solid,
    world,
)

import addon
from addon.blender.things.explain import explained_thing


def thing(obj):
    bpy.context.view_layer.update()
    return explained_thing(obj).thing


def everything():
    return list(bpy.context.scene.objects)


def poses(objects):
    return np.array([world(obj) for obj in objects])


def inside_out(name, at, size):
    return solid(name, CUBE * size, [face[::-1] for face in CUBE_FACES], at)


THINGS = {
    "Trigger.001": ("HELPER", (0, 0, 1), (4, 4, 2)),
    "Nav Mesh": ("HELPER", (0, 0, 0.1), (15, 15, 0.01)),
    "Dome": ("HELPER", (0, 0, 0), (90, 90, 90)),  # By its shape alone.
    "Sky": ("HELPER", (0, 0, 19), (40, 40, 40)),
    "Sky Lantern": ("PROP", (0, 0, 0.25), (0.3, 0.3, 0.5)),
    "Lake": ("WATER", (0, 0, 0.5), (8, 8, 0.01)),
    "Water Barrel": ("PROP", (0, 0, 0.5), (1, 1, 1)),
    "River": ("WATER", (0, 0, 0.5), (3, 18, 1)),
    "BigPond_01": ("WATER", (0, 0, -0.5), (5, 5, 2)),
    "Sea Container": ("PROP", (0, 0, 1.3), (2.4, 12, 2.6)),
    "Water Pipe": ("PROP", (0, 0, 0.1), (0.2, 9, 0.2)),
    "Volume 2": ("PROP", (0, 0, 0.11), (0.15, 0.05, 0.22)),
    "Walk Mesh": ("HELPER", (0, 0, 2), (3, 3, 0.2)),
    "Blockout-noimp": ("HELPER", (0, 0, 2), (3, 3, 0.2)),
    "Screen_occonly2": ("HELPER", (0, 0, 2), (3, 0.1, 2)),
    "UCX_Lost_00": ("HELPER", (0, 0, 2), (1, 1, 1)),
    "Floor-colonly": ("GROUND", (0, 0, 2), (3, 3, 0.2)),
    "Cellar Floor": ("GROUND", (0, 0, -3), (4, 4, 0.2)),
    "Floor Lamp": ("PROP", (0, 0, 0.8), (0.4, 0.4, 1.6)),
}


@pytest.mark.parametrize("name", THINGS)
def test_a_name_needs_its_shape_to_agree(name):
    terrain, (wanted, at, size) = land(), THINGS[name]
    assert (thing(cube(name, at, size)), thing(terrain)) == (wanted, "GROUND")


def test_a_room_is_no_sky_to_the_table_that_hangs_in_it():
    room, table = inside_out("Cube", (0, 0, 2), (8, 8, 4)), cube("Table", (0, 0, 1), (2, 1, 0.5))
    addon.drop([table, cube("Mug", (0, 0, 2), (0.1, 0.1, 0.1))], **SIDEBAR)
    assert (thing(room), height(table)) == ("GROUND", approx(0.25, abs=TOUCH))


def test_a_valley_is_no_sky_to_the_square_that_lies_in_it():
    valley = land(lambda x, y: (x * x + y * y) / 200 - 9 * (x > 80), size=200)
    cube("Square", (0, 0, 12), (20, 20, 1)), cube(at=(0, 0, 13))
    assert thing(valley) == "GROUND"


def test_a_cave_stays_under_the_terrain_and_holds_what_is_in_it():
    land(size=60)
    cave, chest = inside_out("Cube", (0, 0, -5), (8, 8, 4)), cube("Chest", (0, 0, -5))
    tree = cube("Oak", (1, 1, 9), (0.4, 0.4, 4))
    addon.drop(everything(), **SIDEBAR)
    assert not addon.fix().placed
    assert [height(obj) for obj in (cave, chest, tree)] == approx([-5, -6.5, 2], abs=TOUCH)


def test_one_click_says_what_a_thing_is():
    land()
    block, crate = cube("Block", (0, 0, 1), (3, 3, 2)), cube(at=(0, 0, 5))
    for said, rest in [("HELPER", 0.5), ("AUTO", 2.5)]:
        select(block)
        bpy.ops.groundsnap.set_thing(thing=said)
        crate.location.z = 5
        addon.drop([crate])
        assert height(crate) == approx(rest, abs=TOUCH)


def test_what_is_no_prop_stays_after_select_all_and_drops_when_it_is_asked_for():
    land()
    crate, sun, trigger = cube(at=(0, 0, 3)), add("Sun", bpy.data.lights.new("Sun", "SUN"), (3, 0, 9)), cube("Trigger")
    trigger.location = (5, 5, 4)
    assert addon.drop(everything(), **SIDEBAR).placed == [crate]
    assert (height(sun), height(trigger)) == (9, 4)
    assert addon.drop([trigger], **SIDEBAR).placed == [trigger]


@pytest.mark.parametrize("as_child", [True, False])
@pytest.mark.parametrize("hidden", [True, False])
def test_companions_go_with_their_own_prop_and_never_hold_it(as_child, hidden):
    land()
    crates, hulls = [], []
    for x in (0, 3):
        crates.append(cube("Crate_LOD0", (x, 0, 3)))
        at, parent = ((0, 0, 0), crates[-1]) if as_child else ((x, 0, 3), None)
        hulls.append(cube("UCX_Crate_00", at, (1.2, 1.2, 1.2), parent))
        hulls[-1].hide_set(hidden)
    addon.drop(crates[1:])
    assert [height(obj) for obj in crates + hulls] == approx([3, 0.5, 3, 0.5], abs=TOUCH)
    assert not addon.check(crates[1:])


def test_levels_of_detail_that_are_laid_out_side_by_side_are_props():
    land()
    assert [thing(cube(f"Crate_LOD{step}", (3 * step, 0, 0.5))) for step in range(2)] == ["PROP", "PROP"]


def test_a_boat_has_a_draft_on_water_and_none_on_land():
    land(lambda x, y: np.clip(x, -2, 1), size=40, cells=40)
    sheet("Sea", size=40)
    boats = [cube("Boat", (x, 0, 5), (1, 3, 0.5)) for x in (-9, 9)]
    for _ in range(2):
        addon.drop(boats, **SIDEBAR)
        assert [height(boat) for boat in boats] == approx([0.15, 1.25], abs=TOUCH)
    assert not addon.check()


def test_a_bridge_rests_on_both_banks():
    land(lambda x, y: np.where(x < -2, 0, np.where(x > 2, 0.5, -3)), cells=80)
    bridge = cube("Bridge", (0, 0, 3), (8, 2, 0.2))
    addon.drop([bridge], **SIDEBAR)
    assert (world(bridge) @ (-4, 0, -0.1, 1))[2] == approx(0, abs=2e-3)
    assert not addon.check()


def test_a_ladder_keeps_leaning_on_its_wall():
    land()
    cube("House", (3, 0, 2), (4, 6, 4))
    ladder = cube("Ladder", (0.5, 0, 1.6), (0.1, 0.5, 3))
    ladder.rotation_euler.y = 0.3
    addon.drop([ladder], **SIDEBAR)
    assert (ladder.rotation_euler.y, height(ladder)) == approx((0.3, 1.5 * np.cos(0.3) + 0.05 * np.sin(0.3)), abs=TOUCH)


def test_a_tree_that_lies_follows_the_slope():
    _, normal = ramp(15)
    log = cube("Pine", (0, 0, 4), (6, 0.5, 0.5))
    assert addon.drop([log], **SIDEBAR).kinds == {log: "PROP"}
    assert axis(log) == approx(normal, abs=1e-3)


def test_the_report_says_what_was_pushed_what_rose_and_what_was_left():
    terrain = land()
    crate, twin, lost = cube(at=(0, 0, 3)), cube("Chest", (0.5, 0, 3), (0.9, 0.9, 0.9)), cube(at=(5, 0, -4))
    built = [cube("Mast", (-5, 0, 2.5), (0.1, 0.1, 5)), cube("Flag", (-4.2, 0, 4), (1.5, 0.02, 1))]
    report = addon.drop(everything(), **SIDEBAR)
    assert (report.pushed, report.risen) == ({twin: approx(0.45, abs=2e-3)}, {lost: terrain})
    assert (set(report.left), set(report.placed)) == ({*built}, {crate, twin, lost})
    assert [len(group.objects) for group in report.groups()] == [1, 1, 2]


def test_a_mug_over_the_table_that_it_is_parented_to_is_found_and_mended():
    land()
    table = cube("Table", (0, 0, 0.4), (2, 1, 0.8))
    mug, halo = (cube(name, (x, 0, 0.85), (0.1, 0.1, 0.1), table) for name, x in [("Mug", 0.5), ("Halo", -0.5)])
    assert {each.object: each.severity for each in addon.check()} == {mug: "ERROR", halo: "WARNING"}
    assert addon.fix().placed == [mug]
    assert (height(mug), height(halo), height(table)) == approx((0.85, 1.25, 0.4), abs=TOUCH)


def test_the_check_judges_the_visible_mesh():
    land()
    crate = cube(at=(0, 0, 0.9))
    cube("Hull", size=(1.8, 1.8, 1.8), parent=crate)["groundsnap_collider"] = True
    assert [(each.kind, each.severity, each.amount) for each in addon.check()] == [("FLOATING", "ERROR", approx(0.4))]
    addon.drop([crate])
    assert not addon.check().errors


def test_a_copy_of_a_wall_prop_turns_the_same_side_to_another_wall():
    inside_out("Room", (0, 0, 2), (8, 8, 4))
    sconce = cube("Sconce", (0, 3.5, 2), (0.3, 0.2, 0.4))
    addon.drop([sconce], **SIDEBAR)
    for at, behind in [((3.5, 0, 2), (1, 0, 0)), ((0, -3.5, 2), (0, -1, 0))]:
        twin = sconce.copy()
        bpy.context.scene.collection.objects.link(twin)
        twin.location = at
        addon.drop([twin], **SIDEBAR)
        assert (axis(twin, 1), axis(twin, 2)) == (approx(behind, abs=1e-4), approx((0, 0, 1), abs=1e-4))


def test_a_ring_of_leaves_has_no_inside_but_a_whole_cone_has():
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    seedling = cube("Seedling", (0.03, 0.02, 0.4), (0.1, 0.1, 0.2))
    for spread, inside in [(0.8, False), (1, True)]:
        edges = [turn + side * spread * np.pi / 12 for turn in turns for side in (-1, 1)]
        points = [*((np.cos(edge), np.sin(edge), 0) for edge in edges), (0, 0, 1)]
        leaves = solid("Fern", points, [(2 * leaf, 2 * leaf + 1, 24) for leaf in range(12)])
        assert addon.collide(seedling, leaves).colliding == inside


def test_an_array_says_that_it_moved_as_one():
    land()
    posts = cube("Posts", (0, 0, 3))
    modifier = posts.modifiers.new("Array", "NODES")
    modifier.node_group = group = bpy.data.node_groups.new("Array", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    group.links.new(group.nodes.new("NodeGroupInput").outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
    assert addon.drop([posts], **SIDEBAR).notes == ["The array or particles of 'Posts' moved as one"]


def test_fresh_props_that_start_near_the_ground_are_all_seated():
    terrain = land(bumps)
    rocks = [cube("Rock", (x, y, 0.5)) for x in range(-8, 9, 2) for y in range(-8, 9, 2)]
    for rock in rocks[::3]:
        rock.location.z += 0.02 - oracle.clearance(faces(rock), faces(terrain))
    addon.drop(rocks, **SIDEBAR)
    assert max(oracle.clearance(faces(rock), faces(terrain)) for rock in rocks) < TOUCH


def test_a_bird_stays_with_the_ground_though_it_is_dropped_before_a_painting():
    room = inside_out("Room", (0, 0, 2), (8, 8, 4))
    bird, painting = cube("Bird", (0, 0, 3), (0.2, 0.2, 0.2)), cube("Painting", (3, 0, 2), (0.05, 1, 1))
    report = addon.drop([room, bird, painting], **SIDEBAR)
    assert (report.left, report.placed) == ([bird], [painting])


def test_a_painting_that_cuts_a_barrel_is_not_built_onto_it():
    inside_out("Room", (0, 0, 2), (8, 8, 4))
    barrel, painting = cube("Barrel", (2, 0, 1.2)), cube("Painting", (2.5, 0, 1.4), (0.1, 1, 1))
    assert not addon.drop([barrel, painting], **SIDEBAR).left
    assert painting.location.x == approx(3.95, abs=TOUCH)


def test_a_prop_that_is_lifted_into_an_overhang_does_not_take_it_down():
    land()
    crate, pot = cube("Crate", (0, 0, 0.5)), cube("Pot", (1.3, 0, 0.4), (0.5, 0.5, 0.8))
    chest = cube("Chest", (0.2, 0, 1.5), (2, 1, 1))
    addon.drop([crate, pot, chest], **SIDEBAR)
    bpy.data.objects.remove(crate)  # So that nothing else holds the chest.
    pot.location.z += 0.3
    assert not addon.drop([pot], **SIDEBAR).carried
    assert (height(pot), height(chest)) == approx((0.4, 1.5), abs=TOUCH)
