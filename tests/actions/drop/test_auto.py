"""Each prop is placed as its kind should be."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import TOUCH, add, axis, collection, cube, faces, height, land, ramp, sample, select, soup, world

import addon
from addon.cli.sample_level import curve

AUTO = {"contact": "AUTO", "align": "AUTO"}


def nameless(obj):
    obj.name = obj.data.name = "Thing"
    return obj


@pytest.mark.parametrize(("name", "kind"), [("Tree", "TREE"), ("Car", "VEHICLE"), ("Crate", "PROP")])
def test_a_shape_tells_the_kind_when_no_name_does(name, kind):
    assert addon.kind_of(nameless(sample(name))) == kind


def test_a_collection_s_name_counts_after_the_prop_s_own():
    plain, crate = cube("Thing"), cube("Crate")
    collection("Houses", plain, crate)
    assert [addon.kind_of(each) for each in (plain, crate)] == ["BUILDING", "PROP"]


def test_one_drop_stands_a_tree_up_tilts_a_crate_and_obeys_a_rule():
    _, normal = ramp(20)
    tree, crate, ruled = sample("Tree", (0, 0, 5)), cube(at=(4, 0, 5)), sample("Tree", (0, 6, 5))
    addon.set_rule([ruled], align="FACE")
    report = addon.drop([tree, crate, ruled], **AUTO)
    assert report.kinds == {tree: "TREE", crate: "PROP"}
    assert np.array([axis(tree), axis(crate), axis(ruled)]) == approx(np.array([(0, 0, 1), normal, normal]), abs=1e-5)
    foot = faces(tree).reshape(-1, 3)
    assert (foot[foot[:, 2] < height(tree) + TOUCH] @ normal).max() == approx(0, abs=TOUCH)


def test_nothing_lands_on_a_crown_and_a_tree_roots_through_a_crate():
    land()
    addon.drop([sample("Tree", (0, 0, 1))], **AUTO)
    cube(at=(5, 0, 0.5))
    stone, tree = cube("Stone", (0.8, 0, 9), (0.2, 0.2, 0.2)), sample("Tree", (5, 0, 9))
    addon.drop([stone, tree], **AUTO)
    assert (height(stone), height(tree)) == approx((0.1, 0), abs=TOUCH)


def test_trees_are_pushed_out_of_each_other_s_trunks_but_not_crowns():
    land()
    trees = [sample("Tree", (x, 0, 2)) for x in (-6, -5, 5, 5.1)]
    addon.drop(trees, push_clear=True, **AUTO)
    places = np.array([world(each)[:2, 3] for each in trees])
    assert places[:2, 0] == approx([-6, -5])
    assert np.linalg.norm(places[2] - places[3]) > 0.5


def test_a_wall_prop_goes_to_a_wall_if_there_is_one_near():
    land(size=100)
    cube("Wall", (2.1, 0, 1.5), (0.2, 6, 3))
    near, far = (cube("Painting", (x, 0, 1.5), (0.1, 0.6, 0.4)) for x in (1, -40))
    addon.drop([near, far], **AUTO)
    assert world(near)[:3, 3] == approx((1.95, 0, 1.5), abs=TOUCH)
    assert height(far) == approx(0.2, abs=TOUCH)


def test_a_wall_prop_that_fell_stays_down_though_it_now_sees_a_wall():
    land()
    cube("Kerb", (2.1, 0, 0.25), (0.2, 6, 0.5))
    painting = cube("Painting", (0, 0, 1.5), (0.1, 0.6, 0.4))
    for _ in range(2):
        addon.drop([painting], **AUTO)
        assert world(painting)[:3, 3] == approx((0, 0, 0.2), abs=TOUCH)
    painting.location.x = 1
    addon.drop([painting], **AUTO)
    assert world(painting)[:3, 3] == approx((1.95, 0, 0.2), abs=TOUCH)


def test_a_small_thing_on_a_stem_takes_no_root_through_its_table():
    land()
    table = cube("Table", (0, 0, 1))
    glass = soup("Thing", faces(cube(at=(0, 0, 0.1), size=(0.01, 0.01, 0.2)), cube(at=(0, 0, 0.25), size=(0.1,) * 3)))
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name.startswith("Crate")])
    glass.location.z = 2
    addon.drop([table, glass], **AUTO, push_clear=True)
    assert world(glass)[:3, 3] == approx((0, 0, 1), abs=TOUCH)


def test_a_tree_is_pushed_out_of_the_trunk_of_one_that_is_not_selected():
    land()
    first, second = sample("Tree", (0, 0, 1)), sample("Tree", (0.01, 0, 9))
    for tree in (first, second):
        assert addon.drop([tree], **AUTO, push_clear=True).placed == [tree]
    assert world(first)[:2, 3] == approx((0, 0))
    assert oracle.distance(faces(first), faces(second), 1) < 0.01 < np.linalg.norm(world(second)[:2, 3]) - 0.2
    assert height(second) == approx(height(first), abs=TOUCH)


def test_a_wall_prop_that_fell_holds_what_lies_on_it():
    land()
    painting, crate = cube("Painting", (0, 0, 1), (1, 1, 0.2)), cube(at=(0, 0, 2), size=(0.4, 0.4, 0.4))
    addon.drop([painting], **AUTO)
    for props in ([crate], [painting, crate]):
        addon.drop(props, **AUTO)
        assert (height(painting), height(crate)) == approx((0.1, 0.4), abs=TOUCH)


def test_one_click_changes_the_kind_of_all_copies():
    first, second, other = cube("Thing"), cube("Thing"), cube("Thing")
    second.data = first.data
    select(first)
    bpy.ops.groundsnap.set_kind(kind="POLE")
    assert [addon.kind_of(each) for each in (first, second, other)] == ["POLE", "POLE", "PROP"]


def test_select_all_mounts_on_a_selected_house_and_looks_through_a_folder():
    ramp(0)
    folder, painting = add("Things", None), cube("Painting", (2.5, 0, 2), (0.1, 0.6, 0.4))
    house, crate = cube("House", (0, 0, 3), (4, 4, 3), parent=folder), cube(at=(-8, 8, 6), parent=folder)
    addon.drop(bpy.data.objects, **AUTO)
    assert [height(each) for each in (folder, house, crate)] == approx([0, 1.5, 0.5], abs=TOUCH)
    assert world(painting)[:3, 3] == approx((2.05, 0, 2), abs=TOUCH)


def test_auto_leaves_what_was_mounted_piled_or_laid_until_it_is_moved():
    ramp(10)
    cube("Wall", (5, 5, 2), (0.2, 4, 6))
    chest, stones = cube("Chest", (4, 5, 3)), [cube("Stone", (-5, 5 + 0.3 * i, 1 + 1.5 * i)) for i in range(3)]
    addon.drop([chest], toward="WALL")
    addon.drop(stones, contact="PILE")
    line, panel = curve("Line", [(-6, -6, 9), (0, -4, 9), (6, -6, 9)]), cube("Fence", (0, 30, 0), (2, 0.2, 1))
    props = [chest, *stones, *addon.place_along(line, panel, align="UPRIGHT").placed]
    before = np.array([world(each) for each in props])
    addon.drop(props, push_clear=True, **AUTO)
    assert np.array([world(each) for each in props]) == approx(before, abs=TOUCH)
    chest.location.x = 0
    addon.drop([chest], **AUTO)
    assert height(chest) < 0.6
