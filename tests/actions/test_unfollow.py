"""Only the baked channels are the add-on's: Follow and Restore keep whatever else was keyed since."""

from pathlib import Path

import bpy
import pytest
from pytest import approx
from running import save
from scenery import TOUCH, cube, height, land

import addon
from addon.blender.scene.fcurves import active_curves


def baked_cart():
    land()
    cart = cube("Cart")
    for frame, cart.location in [(1, (-5, 0, 5)), (9, (5, 0, 3))]:
        cart.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_end = 9
    original = cart.animation_data.action
    z_curve(cart).modifiers.new("STEPPED").frame_step = 4
    addon.follow([cart])
    return cart, original


def z_curve(obj):
    return next(
        each for each in active_curves(obj.animation_data) if (each.data_path, each.array_index) == ("location", 2)
    )


def heights(obj):
    found = []
    for frame in (1, 4, 5, 9):
        bpy.context.scene.frame_set(frame)
        found.append(height(obj))
    return found


def key_a_door(obj):
    for frame, obj["door"] in [(1, 0.0), (9, 1.0)]:
        obj.keyframe_insert('["door"]', frame=frame)


def door_half_way(obj):
    bpy.context.scene.frame_set(5)
    return obj["door"]


def test_an_untouched_bake_leaves_nothing_behind(tmp_path):
    name = baked_cart()[1].name
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    cart = bpy.data.objects["Cart"]
    assert addon.follow([cart]).notes == []
    addon.unfollow([cart])
    assert [(action.name, action.use_fake_user) for action in bpy.data.actions] == [(name, False)]


@pytest.mark.parametrize("bakes", [0, 1, 2])
def test_keys_on_other_channels_outlive_more_bakes_and_the_restore(bakes):
    cart, original = baked_cart()
    key_a_door(cart)
    for _ in range(bakes):
        addon.follow([cart])
        assert (door_half_way(cart), height(cart)) == approx((0.5, 0.5), abs=TOUCH)
    addon.unfollow([cart])
    assert (door_half_way(cart), heights(cart)) == (approx(0.5), approx([5, 4.3672, 4.3672, 3.0859], abs=1e-3))
    assert set(bpy.data.actions) == {original, cart.animation_data.action}
    assert original.use_fake_user


def test_a_baked_channel_that_was_edited_stays_and_is_named():
    cart, _ = baked_cart()
    z_curve(cart).keyframe_points[4].co.y = 2
    assert "location[2] were edited by hand" in addon.follow([cart]).notes[0]
    addon.unfollow([cart])
    assert heights(cart) == approx([0.5, 0.5, 2, 0.5], abs=TOUCH)


@pytest.mark.parametrize("again", [addon.follow, addon.unfollow])
@pytest.mark.parametrize("copied", [False, True])
def test_a_renamed_bake_or_copy_of_one_is_kept(again, copied):
    cart, _ = baked_cart()
    if copied:
        cart.animation_data.action = cart.animation_data.action.copy()
    cart.animation_data.action.name = "Drive"
    again([cart])
    assert bpy.data.actions["Drive"].users


def test_keys_added_to_a_bake_of_format_1_survive():
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "released/format_1.blend"))
    sledge = bpy.data.objects["Sledge"]
    key_a_door(sledge)
    addon.unfollow([sledge])
    assert (door_half_way(sledge), height(sledge)) == approx((0.5, 4))
