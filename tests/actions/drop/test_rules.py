"""Rules, re-drop, and the formats that are stored in files."""

import bpy
import numpy as np
import pytest
from pytest import approx
from scenery import TOUCH, axis, collection, cube, height, instance, land, ramp, select, sheet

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


def test_redrop_uses_each_prop_s_own_options_and_terrain():
    (terrain, normal), deck = ramp(20), sheet("Deck", (0, 0, 6))
    tilted, upright, on_deck, never = (cube(at=(0, y, 9)) for y in (0, 2, 4, 6))
    addon.drop([tilted], terrain, random_yaw=1)
    addon.drop([upright], terrain, contact="ORIGIN", align="UPRIGHT", offset=0.3)
    addon.drop([on_deck], deck)
    heading = tilted.rotation_euler[:]
    terrain.location.z, deck.location.z = 1, -7
    assert len(addon.redrop().placed) == 3
    assert axis(tilted) == approx(normal, abs=1e-5)
    assert tilted.rotation_euler[:] == approx(heading, abs=1e-5)
    expected = [1 + 0.5 * np.cos(np.radians(20)), 1.3, -6.5, 9]
    assert [height(obj) for obj in (tilted, upright, on_deck, never)] == approx(expected, abs=TOUCH)


def test_redrop_of_the_selection_leaves_the_rest():
    terrain, crates = land(), [cube(at=(x, 0, 3)) for x in (0, 3)]
    addon.drop(crates)
    terrain.location.z = -1
    select(crates[0])
    bpy.ops.groundsnap.redrop(selected_only=True)
    assert [height(crate) for crate in crates] == approx([-0.5, 0.5], abs=TOUCH)


def test_redrop_says_when_the_terrain_was_renamed():
    terrain, crate = land(), cube(at=(0, 0, 3))
    addon.drop([crate], terrain)
    terrain.name, terrain.location.z = "Hills", 1
    assert "'Terrain' is gone or renamed" in addon.redrop().notes[0]
    assert height(crate) == approx(1.5, abs=TOUCH)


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


@pytest.mark.parametrize("raised", [0.7, 9])
def test_props_go_up_with_sculpted_ground_and_not_down_to_the_sea_bed(raised):
    terrain, crates = land(), [cube(at=(0, 0, z)) for z in (1, 3)]
    sheet("Sea bed", (0, 0, -5))
    addon.drop(crates)
    terrain.location.z = raised
    assert addon.check(crates)[0].kind == "BURIED"
    addon.redrop()
    assert [height(crate) for crate in crates] == approx([raised + 0.5, raised + 1.5], abs=TOUCH)


def test_a_prop_that_is_another_s_terrain_is_dropped_again_too():
    terrain, table, cup = land(), cube("Table", (0, 0, 2)), cube("Cup", (0, 0, 5), (0.2, 0.2, 0.2))
    addon.drop([table], terrain)
    addon.drop([cup], table)
    terrain.location.z = -2
    addon.redrop()
    assert (height(table), height(cup)) == approx((-1.5, -0.9), abs=TOUCH)


def test_align_does_not_forget_how_deep_a_prop_was_sunk():
    land()
    sheet("Cellar", (0, 0, -4))
    crate = cube(at=(0, 0, 3))
    addon.drop([crate], offset=-0.7)
    addon.align([crate])
    addon.redrop()
    assert height(crate) == approx(-0.2, abs=TOUCH)


def test_options_go_over_a_preset():
    ramp(20)
    addon.set_rule([crate := cube(at=(0, 0, 3))], preset="CAMERA", offset=1)
    addon.drop([crate])
    assert (height(crate), axis(crate)[2]) == (1, 1)
