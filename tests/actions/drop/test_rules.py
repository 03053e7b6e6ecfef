"""Rules that are pinned on props, and their stored form."""

import bpy
import pytest
from pytest import approx
from scenery import (
    TOUCH,
    axis,
    collection,
    cube,
    height,
    instance,
    land,
    ramp,
    select,
    sheet,
)

import addon

FORMAT_1 = (
    '{"format": 1, "options": {"contact": "ORIGIN", "align": "UPRIGHT", "align_factor": 1.0, "max_tilt": null,'
    ' "max_slope": null, "offset": 0.25, "stack": true, "together": false, "random_yaw": 0.0, "seed": 0,'
    ' "up_axis": "AUTO"}, "terrain": ["OBJECT", "Terrain"]}'
)


def test_a_rule_beats_the_options_until_it_is_cleared():
    land()
    crate = cube(at=(0, 0, 3))
    addon.set_rule([crate], contact="ORIGIN")
    addon.drop([crate], offset=2)
    assert height(crate) == 0
    assert addon.clear_rule([crate]) == 1
    addon.drop([crate], offset=2)
    assert height(crate) == approx(2.5, abs=TOUCH)


def test_a_rule_survives_copying_and_appending(tmp_path):
    crate = cube(at=(0, 0, 3))
    addon.set_rule([crate], offset=1)
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {crate.copy()})
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "kit.blend")) as (held, wanted):
        wanted.objects = held.objects
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    land()
    addon.drop(wanted.objects)
    assert height(wanted.objects[0]) == approx(1.5, abs=TOUCH)


@pytest.mark.parametrize("on_source", [False, True])
def test_a_rule_in_a_collection_applies_to_its_instances(on_source):
    land()
    source = cube()
    kit = collection("Kit", source, linked=False)
    plain, special = instance("Plain", kit, (0, 0, 4)), instance("Special", kit, (3, 0, 4))
    addon.set_rule([source if on_source else kit], offset=1)
    addon.set_rule([special], offset=2)
    addon.drop([plain, special])
    assert (height(plain), height(special)) == approx((1.5, 2.5), abs=TOUCH)


def test_the_camera_preset_is_in_metres_in_a_centimetre_scene():
    land()
    bpy.context.scene.unit_settings.scale_length = 0.01
    select(crate := cube(at=(0, 0, 3)))
    bpy.ops.groundsnap.set_rule(preset="CAMERA")
    addon.drop([crate])
    assert height(crate) == approx(170)
    assert bpy.context.scene.groundsnap.tolerance == approx(1)


@pytest.mark.parametrize("key", ["groundsnap_rule", "groundsnap_placed"])
def test_format_1_opens_whole(key):
    ramp(20)
    sheet("Not the terrain", (0, 0, 2))
    crate = cube(at=(0, 0, 3))
    crate[key], crate["groundsnap_pose"] = FORMAT_1, [2.0, 0.0, 0.0, 0.0, 3.0, 0.25, 2.75, -1.0, 0.0]
    addon.drop([crate]) if key == "groundsnap_rule" else addon.redrop()
    assert (height(crate), axis(crate)[2]) == approx((0.25, 1))


@pytest.mark.parametrize("stored", [FORMAT_1.replace('"format": 1', '"format": 99'), "{", "[]", 7])
def test_a_rule_that_cannot_be_read_is_named_and_kept(stored):
    land()
    crate = cube(at=(0, 0, 3))
    crate["groundsnap_rule"] = stored
    assert "'Crate' cannot be read" in addon.drop([crate]).skipped[0].reason
    assert (height(crate), crate["groundsnap_rule"]) == (3, stored)


@pytest.mark.parametrize(
    ("name", "items"),
    [
        ("contact", "REST ORIGIN EMBED WHEELS SETTLE"),
        ("align", "FOOTPRINT FACE SMOOTH PITCH UPRIGHT KEEP"),
        ("up_axis", "AUTO X Y Z NEG_X NEG_Y NEG_Z"),
        ("markers", "POINTS CONTACTS AVERAGE"),
        ("scope", "SCENE SELECTION COLLECTION"),
        ("terrain_kind", "OBJECT COLLECTION"),
    ],
)
def test_stored_enum_numbers_never_change(name, items):
    stored = {item.identifier: item.value for item in bpy.context.scene.groundsnap.bl_rna.properties[name].enum_items}
    assert stored.items() >= {item: number for number, item in enumerate(items.split())}.items()


def test_options_go_over_a_preset():
    ramp(20)
    addon.set_rule([crate := cube(at=(0, 0, 3))], preset="CAMERA", offset=1)
    addon.drop([crate])
    assert (height(crate), axis(crate)[2]) == (1, 1)
