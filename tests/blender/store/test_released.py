"""What was written against, or stored by, a released version keeps working."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from pytest import approx
from released import format_1, format_2, format_3, format_4
from scenery import TOUCH, faces, height, world

import addon
from addon.blender.store.records import read_records

FOLDER = Path(format_1.__file__).parent
HEIGHTS = {"Post": 1.275, "Crate": 0.625, "Upper": 1.625, "Left": -1.125, "Right": -1.125}


def heights():
    return {name: height(bpy.data.objects[name]) for name in HEIGHTS}


def test_a_script_for_release_1_runs():
    format_1.dress(addon)
    assert heights() == approx(HEIGHTS, abs=TOUCH)


def test_a_format_1_file_keeps_its_sidebar_flags_and_markers():
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "format_1.blend"))
    objects, sidebar = bpy.data.objects, bpy.context.scene.groundsnap
    choices = [sidebar.contact, sidebar.align, sidebar.markers, sidebar.scope, sidebar.up_axis]
    assert choices == ["REST", "PITCH", "AVERAGE", "COLLECTION", "NEG_Y"]
    assert (sidebar.terrain_object, sidebar.offset, sidebar.tolerance) == (objects["Terrain"], 0.25, approx(0.02))
    sidebar.terrain_object = None
    assert addon.ground_at([(0, -16)]).heights == approx([0], abs=1e-6)  # Not the water.
    assert not addon.check([objects["Bird"]])
    assert addon.clear_markers() == 1


def test_format_1_props_stay_and_then_follow_the_terrain():
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "format_1.blend"))
    assert len(addon.redrop().placed) == len(HEIGHTS)
    assert heights() == approx(HEIGHTS, abs=TOUCH)
    bpy.data.objects["Terrain"].location.z = 2
    addon.redrop()
    assert heights() == approx({name: z + 2 for name, z in HEIGHTS.items()}, abs=TOUCH)
    post = bpy.data.objects["Post"]
    addon.drop([post], align="FACE")  # Its rule wins.
    assert world(post)[:3, :3] == approx(np.eye(3), abs=1e-6)


def test_a_format_1_bake_is_taken_back():
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "format_1.blend"))
    sledge = bpy.data.objects["Sledge"]
    bpy.context.scene.frame_set(5)
    assert sledge.location[:] == approx((8, -8, 2.625), abs=TOUCH)
    assert addon.unfollow([sledge]) == [sledge]
    assert sledge.location[:] == approx((8, -8, 4))


@pytest.mark.parametrize("stored", [True, False])
def test_format_2_pads_rows_scatters_and_kinds_stay_and_then_follow_the_terrain(stored):
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "format_2.blend")) if stored else format_2.dress(addon)
    objects, sidebar = bpy.data.objects, bpy.context.scene.groundsnap
    assert (sidebar.toward, sidebar.contact, addon.kind_of(objects["Thing"])) == ("CENTER", "PILE", "POLE")
    for lift in (0, 0.25):
        objects["Terrain"].location.z = lift
        assert not addon.redrop().skipped
        found = [height(objects[name]) for name in ("House", "Lamp.001", "Lamp.002", "Thing")]
        found += faces(objects["Stones"]).reshape(2, -1, 3)[:, :, 2].mean(1).tolist()
        assert np.subtract(found, lift) == approx([2, -1.375, 0.625, 1.375, -1.375, 0.625], abs=TOUCH)
        assert world(objects["Sign"])[0, 3] == approx(5.55, abs=TOUCH)
    addon.unflatten([objects["House"]])
    assert addon.ground_at([(3, 5)], "Terrain").heights == approx([1], abs=TOUCH)


@pytest.mark.parametrize("stored", [True, False])
def test_format_3_records_things_rows_and_markers_keep_their_meaning(stored):
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "format_3.blend")) if stored else format_3.dress(addon)
    objects = bpy.data.objects
    objects["Table"].location.y, objects["Terrain"].location.z = -1, 0.25
    objects["Line"].location.y = 1
    assert not addon.redrop().skipped
    places = [world(objects[name])[:3, 3] for name in ("Table", "Mug", "Crate.001")]
    assert np.array(places) == approx(np.array([(0, -1, 0.65), (0.5, -1, 1.1), (-6, 4, 0.75)]), abs=TOUCH)
    assert [world(objects[f"Fence.00{place}"])[1, 3] for place in (1, 2)] == approx([-7, -7], abs=TOUCH)
    assert addon.clear_markers() == 1


@pytest.mark.parametrize(("number", "name"), [(1, "Crate"), (2, "Thing")])
@pytest.mark.parametrize("edit", [None, "location", "rotation_euler"])
def test_an_old_record_tells_whether_its_prop_was_edited(number, name, edit):
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / f"format_{number}.blend"))
    prop = bpy.data.objects[name]
    if edit:
        getattr(prop, edit).x += 0.1
    bpy.context.view_layer.update()
    assert read_records([prop], [])[prop].untouched == (edit is None)


@pytest.mark.parametrize("stored", [True, False])
def test_format_4_structures_zones_rows_and_pads_keep_their_meaning(stored):
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "format_4.blend")) if stored else format_4.dress(addon)
    objects = bpy.data.objects
    assert [len(pieces) for pieces in addon.structures()] == [5]
    assert [(each.kind, each.other) for each in addon.check([objects["Chest"]])] == [("BLOCKS", objects["Arena"])]

    objects["Terrain"].location.z = 1
    objects["Line"].location.y += 1
    report = addon.redrop()
    assert not report.skipped
    assert [height(objects[name]) for name in ("Roof", "House")] == approx([3.5, 1], abs=TOUCH)
    lamps = [obj for obj in report.placed if obj.name.startswith("Pole")]
    assert [(obj.location.y, obj.rotation_euler.z) for obj in lamps] == [approx((-7, 0.5), abs=TOUCH)] * 3
    assert addon.unflatten([objects["House"]]).placed == [objects["House"]]
    assert addon.erase([objects["Crate.001"]]) == 1
