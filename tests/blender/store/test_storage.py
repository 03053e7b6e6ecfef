"""Stored values that are damaged, and props that are library overrides."""

import bpy
import numpy as np
import pytest
from pytest import approx
from running import save
from scenery import TOUCH, axis, cube, height, land, ramp, reasons

import addon

RULE_START = '{"format": 1, "options": {}, "terrain": '
DAMAGE = [[1.0], [9e30] * 9, [np.nan] * 9, [1] * 9, "", "{", "[]", '{"format": 1}', RULE_START + "[1, 2]}", 7, {"a": 1}]


@pytest.mark.parametrize("key", ["rule", "placed", "pose", "anchor", "ignored", "bake", "unbaked_action"])
def test_a_damaged_value_is_named_and_the_other_props_are_placed(key):
    land()
    for value in DAMAGE:
        broken, sound = cube("Broken", (0, 0, 3)), cube("Sound", (4, 0, 3))
        addon.drop([broken, sound])
        broken[f"groundsnap_{key}"], broken.location.z, sound.location.z = value, 2, 2
        assert {finding.object for finding in addon.check([broken, sound])} == {broken, sound}
        report = addon.redrop()
        assert height(sound) == approx(0.5, abs=TOUCH)
        if key in ("rule", "placed"):
            assert f"'groundsnap_{key}' on 'Broken'" in reasons(report)["Broken"]
        else:
            assert height(broken) == approx(0.5, abs=TOUCH)
            assert len(broken["groundsnap_pose"]) == 29
            assert key != "pose" or "'groundsnap_pose' on 'Broken'" in report.notes[0]
        bpy.data.batch_remove([broken, sound])


def override_of_a_post(tmp_path):
    post = cube("Post", size=(0.3, 0.3, 3))
    for frame, x in [(1, 0), (5, 4)]:
        post.location = x, 0, 9
        post.keyframe_insert("location", frame=frame)
    cube("Crate", (0, 0, 9))
    kit = save(tmp_path / "kit.blend")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(kit), link=True) as (_, target):
        target.objects = ["Post", "Crate"]
    for obj in target.objects:
        bpy.context.scene.collection.objects.link(obj)
        obj.override_create(remap_local_usages=True).override_library.is_system_override = False
    ramp(20)


def reloaded(tmp_path, name):
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    return bpy.context.scene.objects[name]


def test_an_override_keeps_its_rule_and_last_drop(tmp_path):
    override_of_a_post(tmp_path)
    addon.set_rule([bpy.context.scene.objects["Crate"]], align="UPRIGHT", offset=1)
    addon.drop([reloaded(tmp_path, "Crate")])
    crate = reloaded(tmp_path, "Crate")
    bpy.data.objects["Terrain"].location.z = 1
    assert addon.redrop().placed == [crate]
    assert (height(crate), axis(crate)[2]) == approx((2.5 + np.tan(np.radians(20)) / 2, 1), abs=TOUCH)
    addon.clear_rule([crate])
    assert addon.clear_rule([reloaded(tmp_path, "Crate")]) == 0


def test_an_override_gets_its_own_action_back(tmp_path):
    override_of_a_post(tmp_path)
    post = bpy.context.scene.objects["Post"]
    post.animation_data.action = post.animation_data.action.copy()
    post.animation_data.action.name = "Mine"
    assert addon.follow([post], frame_start=1, frame_end=5).placed == [post]
    post = reloaded(tmp_path, "Post")
    assert addon.unfollow([post]) == [post]
    assert (post.animation_data.action.name, height(post)) == ("Mine", 9)
