"""Hulls and levels of detail go with the prop that they name."""

import bpy
import numpy as np
import pytest
from dressed_levels import SIDEBAR
from pytest import approx
from running import save
from scenery import TOUCH, add, collection, cube, height, land, ramp, world

import addon
from addon.blender.scene.family import Family
from addon.blender.things.companions import find_companions

HULL = (1.2, 1.2, 1.2)


def owners(*objects):
    world(objects[0])
    found = find_companions(Family())
    return [found.get(obj) for obj in objects]


def test_the_name_outranks_the_place():
    bench, _ = cube("SM_Bench_01", size=(4, 1, 1)), cube("SM_Bench_02", (1.5, 0.2, 0))
    assert owners(cube("UCX_SM_Bench_01_03", (1.5, 0.1, 0))) == [bench]


def test_the_place_picks_among_copies_whatever_their_numbers():
    first, second = cube("Bench", size=(4, 1, 1)), cube("Bench", (2, 1.1, 0), (4, 1, 1))
    assert owners(cube("UCX_Bench_00", (1, 1.1, 0)), cube("UCX_Bench_00", (1.5, 0, 0))) == [second, first]


def test_the_number_picks_among_copies_on_one_spot():
    crates, hulls = [cube("Crate") for _ in range(3)], [cube("Crate-colonly") for _ in range(3)]
    assert owners(*hulls) == crates


def test_the_finest_level_that_there_is_owns_the_others():
    levels = [cube(f"Tree_LOD{level}") for level in (1, 2, 3)]
    assert owners(*levels, cube("UCX_Tree_LOD2_00")) == [None, *[levels[0]] * 3]


def test_a_lone_level_of_detail_is_no_part_of_the_terrain_that_it_is_parented_to():
    assert owners(cube("Tree_LOD1", parent=land())) == [None]


@pytest.mark.parametrize("hull_name", ["UCX_Cart_00", "UCX_Body_00"])
@pytest.mark.parametrize("in_folder", [False, True])
def test_a_hull_goes_with_a_prop_whose_root_is_an_empty(hull_name, in_folder):
    land()
    cart = add("Cart", None, (0, 0, 3))
    body = cube("Body", parent=cart)
    hull = cube(hull_name, (0, 0, 3), HULL, add("Collision", None, (0, 0, 0)) if in_folder else None)
    addon.drop([cart], **SIDEBAR)
    assert (height(body), height(hull)) == approx((0.5, 0.5), abs=TOUCH)
    assert not addon.check()


def test_a_level_of_detail_may_be_a_group_of_meshes():
    land()
    groups = [add(f"Cart_LOD{level}", None, (0, 0, 3)) for level in range(2)]
    meshes = [cube("Body", parent=groups[0]), cube("Body", size=HULL, parent=groups[1])]
    addon.drop(groups[:1], **SIDEBAR)
    assert list(map(height, meshes)) == approx([0.5, 0.5], abs=TOUCH)
    assert not addon.check()


def test_a_hull_may_be_the_parent_of_its_mesh():
    land()
    hull = cube("Crate-colonly", (0, 0, 3))
    crate = cube("Crate", parent=hull)
    addon.drop([hull, crate, cube("Chest", (5, 0, 3))], **SIDEBAR)
    assert (height(hull), height(crate)) == approx((0.5, 0.5), abs=TOUCH)


def test_a_child_that_a_game_leaves_out_holds_nothing_up():
    land()
    crate = cube("Crate", (0, 0, 3))
    cube("Blockout-noimp", size=(2, 2, 2), parent=crate)
    addon.drop([crate], **SIDEBAR)
    assert height(crate) == approx(0.5, abs=TOUCH)
    assert not addon.check()


def test_the_children_of_what_a_game_leaves_out_are_left_out_too():
    land()
    cube("Crate", (0, 0, 3), parent=add("Reference-noimp", None, (0, 0, 0))), cube("Chest", (5, 0, 0.5))
    assert not addon.check()


@pytest.mark.parametrize("how", ["disabled", "excluded"])
def test_a_hull_that_is_put_away_goes_along_in_a_file_that_was_loaded(how, tmp_path):
    ramp(15)
    cube("Crate", (4, 2, 5))
    hulls = collection("Hulls", cube("UCX_Crate_00", (4, 2, 5), HULL))
    layer = bpy.context.view_layer.layer_collection.children[0]
    hulls.hide_viewport, layer.exclude = how == "disabled", how == "excluded"
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    crate, hull = bpy.data.objects["Crate"], bpy.data.objects["UCX_Crate_00"]
    assert addon.drop([crate], **SIDEBAR).carried == [hull]
    assert np.array(hull.matrix_basis) == approx(world(crate), abs=TOUCH)
    crate.location.z = hull.location.z = 5
    assert crate in addon.follow([crate], frame_end=2).placed
    bpy.context.scene.frame_set(2)
    bpy.data.collections["Hulls"].hide_viewport = bpy.context.view_layer.layer_collection.children[0].exclude = False
    bpy.context.scene.frame_set(1)
    assert world(hull) == approx(world(crate), abs=TOUCH)
    assert addon.unfollow([crate]) == [crate, hull]


def test_follow_names_a_hull_that_its_prop_drives_away_from():
    land()
    crate, _ = cube("Crate", (0, 0, 3)), cube("UCX_Crate_00", (0, 0, 3), HULL)
    for frame, crate.location.x in [(2, 8), (1, 0)]:
        crate.keyframe_insert("location", frame=frame)
    with pytest.raises(addon.GroundSnapError, match="On frame 2, 'UCX_Crate_00' is not with its prop"):
        addon.follow([crate], frame_end=2)
