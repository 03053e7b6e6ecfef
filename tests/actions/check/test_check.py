"""The level check and its fixes."""

import bpy
import pytest
from pytest import approx
from scenery import add, collection, cube, height, land, ramp, sample, select, sheet

import addon
from addon.ui.overlay import finding_lines


def found(*objects, **options):
    findings = addon.check(objects or None, **options)
    return [(each.object.name, each.kind, approx(each.amount, abs=1e-3)) for each in findings]


def faulty_level():
    land()
    cube("Sound", (0, 0, 0.5))
    cube("High", (3, 0, 0.8))
    cube("Deep", (6, 0, -0.3))
    cube("Lost", (40, 0, 0.5))
    cube("Big", (0, 5, 1), (2, 2, 2)).data.name = "Crate"
    cube("Small", (1.4, 5, 0.5)).data.name = "Crate"


def test_each_kind_is_found_with_its_amount_worst_first():
    faulty_level()
    assert found() == [
        ("Lost", "NO_GROUND", 0),
        ("Deep", "BURIED", 0.8),
        ("High", "FLOATING", 0.3),
        ("Small", "OVERLAP", 0.1),
    ]
    assert found(tolerance=0.35, buried=0.9) == [("Lost", "NO_GROUND", 0)]


def test_what_is_meant_is_sound():
    ramp(30)
    tree, lamp, flying = sample("Tree", (0, 0, 5)), add("Lamp", None, (0, 3, 9)), cube("Flying", (0, -4, 9))
    addon.drop([tree], contact="EMBED", align="UPRIGHT", offset=-2.5)
    addon.drop([flying], offset=2)
    wall = cube("Wall", (0, 6, 1), (4, 0.2, 3))
    torch = cube("Torch", (0, 5.795, 2), (0.2, 0.2, 0.4))
    assert found(tree, lamp, flying, torch) == found(tree, flying, torch, wall) == []


def test_a_rule_that_is_not_met_is_a_finding():
    land()
    addon.set_rule([crate := cube(at=(0, 0, 2))], offset=1)
    assert found(crate) == [("Crate", "FLOATING", 0.5)]


def test_only_the_foot_of_a_floating_stack_is_reported_and_the_gap_is_to_the_prop_below():
    land()
    for name, at in {"Foot": (0, 0, 1), "Head": (0, 0, 2), "Base": (4, 0, 0.5), "Over": (4, 0, 1.7)}.items():
        cube(name, at)
    assert found() == [("Foot", "FLOATING", 0.5), ("Over", "FLOATING", 0.2)]


def test_props_that_only_hold_on_to_each_other_float():
    land()
    assert {kind for _, kind, _ in found(cube("A", (0, 0, 3)), cube("B", (1, 0, 3)))} == {"FLOATING"}


def test_duplicates_and_props_inside_others_say_so():
    land()
    props = [cube("A", (0, 0, 0.5)), cube("B", (0, 0, 0.5)), cube("Box", (5, 0, 1), (2, 2, 2)), cube("In", (5, 0, 0.6))]
    assert {each.text for each in addon.check(props)} == {"duplicates 'A'", "is inside 'Box'"}


def test_an_import_wrapper_is_looked_through():
    root = add("Root", None)
    land().parent = root
    for x in range(3):
        cube(f"Crate{x}", (3 * x, 0, 0.5 + (x == 1)), parent=root)
    assert found() == found(terrain="Terrain") == [("Crate1", "FLOATING", 1)]


def rows():
    return [(row.name, row.kind) for row in bpy.context.window_manager.groundsnap.findings if not row.ignored]


def test_fix_all_leaves_only_what_cannot_be_fixed():
    faulty_level()
    bpy.ops.groundsnap.check()
    bpy.ops.groundsnap.fix()
    assert rows() == [("Lost", "NO_GROUND")]
    objects = bpy.data.objects
    assert objects["Small"].location[:] == approx((1.5, 5, 0.5), abs=0.02)
    assert objects["Big"].location[:] == (0, 5, 1)


def test_fixing_one_finding_lands_it_on_a_sound_prop_and_leaves_the_others():
    faulty_level()
    over = cube("Over", (0, 0, 4))
    bpy.ops.groundsnap.check()
    bpy.ops.groundsnap.fix(index=rows().index(("Over", "FLOATING")))
    assert height(over) == approx(1.5, abs=1e-3)
    assert len(rows()) == 4
    with pytest.raises(RuntimeError, match="There is no finding 4"):
        bpy.ops.groundsnap.fix(index=4)


def test_a_click_selects_and_ignore_survives_the_next_check():
    faulty_level()
    bpy.ops.groundsnap.check()
    bpy.context.window_manager.groundsnap.active_finding = 2
    assert bpy.context.selected_objects == [bpy.data.objects["High"]]
    bpy.ops.groundsnap.ignore(index=2)
    bpy.ops.groundsnap.check()
    assert ("High", "FLOATING") not in rows()
    assert len(addon.check()) == 3
    bpy.ops.groundsnap.ignore(index=3)
    assert len(addon.check()) == 4


def test_a_deleted_prop_loses_its_box():
    def boxes():
        bpy.context.view_layer.update()
        return sum(map(len, finding_lines(bpy.context).values()))

    faulty_level()
    bpy.ops.groundsnap.check()
    assert boxes() == 4
    bpy.data.objects.remove(bpy.data.objects["High"])
    assert boxes() == 3


@pytest.mark.parametrize("scope", ["SELECTION", "COLLECTION"])
def test_a_scope_limits_the_check(scope):
    faulty_level()
    high, layer = bpy.data.objects["High"], bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children[collection("Some", high).name]
    select(high)
    bpy.ops.groundsnap.check(scope=scope)
    assert rows() == [("High", "FLOATING")]


def test_folders_and_roads_of_a_town_are_not_props():
    sheet("Plain", (0, 0, -1), 2000)
    land(size=100)
    cube("Road", (0, 0, 0), (90, 70, 0.2))
    houses = add("Houses", None)
    for index, at in enumerate([(-40, -30, 2.1), (40, 30, 2.1), (0, 20, 2.4)]):
        house = add(f"House{index}", None, at)
        house.parent = houses
        cube("Walls", size=(6, 6, 4), parent=house)
        cube("Chimney", (1, 1, 2.5), (0.3, 0.3, 1), house)
    assert found() == [("House2", "FLOATING", 0.3)]


def test_a_prop_dropped_on_named_water_is_sound_until_it_is_moved():
    land()
    water, boat = sheet("Water", (0, 0, 2)), cube("Boat", (0, 0, 5))
    water.display_type = "WIRE"
    addon.drop([boat], water)
    assert found() == []
    boat.location.z += 1
    assert found() == [("Boat", "FLOATING", 1)]


def test_a_crate_is_not_taken_for_the_ground():
    add("Lamp", None)
    assert found() == []
    land().hide_set(True)
    cube(at=(0, 0, 3))
    assert found() == [("Crate", "NO_GROUND", 0)]


def test_fix_all_clears_a_chain_of_overlaps_and_takes_riders_along():
    land()
    for index in range(4):
        cube(at=(0.4 * index + 0.02 * index**2, 0.01 * index, 0.5))
    cube("Table", (0, 6, 2))
    cup = cube("Cup", (0, 6, 2.6), (0.2, 0.2, 0.2))
    bpy.ops.groundsnap.check()
    bpy.ops.groundsnap.fix()
    assert rows() == []
    assert height(cup) == approx(1.1, abs=1e-3)
