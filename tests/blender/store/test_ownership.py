"""The add-on deletes only what it made and nobody has changed."""

from pathlib import Path

import bpy
import pytest
from pytest import approx
from running import save
from scenery import add, collection, cube, world

import addon

RELEASED = Path(__file__).parents[2] / "released"


def key(obj):
    obj.keyframe_insert("location", frame=1)


def aim_at(obj):
    add("Camera", None, (9, 9, 9)).constraints.new("TRACK_TO").target = obj


def move_out(obj):
    for home in obj.users_collection:
        home.objects.unlink(obj)
    collection("Mine").objects.link(obj)


EDITS = {
    "renamed": lambda obj: setattr(obj, "name", "Spawn"),
    "scaled": lambda obj: setattr(obj, "scale", (2, 2, 2)),
    "given a property": lambda obj: obj.id_properties_ensure().update({"quest": 1}),
    "given a child": lambda obj: setattr(add("Child", None, (0, 0, 1)), "parent", obj),
    "constrained": lambda obj: obj.constraints.new("LIMIT_SCALE"),
    "keyed": key,
    "aimed at": aim_at,
    "linked twice": lambda obj: collection("Mine").objects.link(obj),
    "moved out": move_out,
}
EDITS_THAT_NEED_A_STAMP = {
    "moved": lambda obj: setattr(obj.location, "x", obj.location.x + 0.01),
    "turned": lambda obj: setattr(obj.rotation_euler, "z", obj.rotation_euler.z + 0.01),
    "locked": lambda obj: setattr(obj, "lock_location", (True, True, True)),
    "made unselectable": lambda obj: setattr(obj, "hide_select", True),
    "hidden from reflections": lambda obj: setattr(obj, "visible_glossy", False),
}


def mark():
    if "A" not in bpy.data.objects:
        cube("A"), cube("B", (0.5, 0.3, 0.2))
    return addon.mark_collisions(bpy.data.objects["A"], bpy.data.objects["B"])


@pytest.mark.parametrize("edit", EDITS | EDITS_THAT_NEED_A_STAMP)
def test_an_edited_marker_is_kept_and_named_once(edit):
    marker, *others = mark().markers
    (EDITS | EDITS_THAT_NEED_A_STAMP)[edit](marker)
    name = marker.name
    assert f"kept as yours: '{name}'" in mark().summary
    assert "kept" not in mark().summary
    assert addon.clear_markers() == len(others) + 1
    assert bpy.context.scene.objects[name] == marker


def test_a_duplicate_of_a_marker_is_the_user_s():
    markers = mark().markers
    duplicate = markers[0].copy()
    markers[0].users_collection[0].objects.link(duplicate)
    assert addon.clear_markers() == len(markers)
    assert {obj.name for obj in bpy.data.objects} == {"A", "B", duplicate.name}


def test_a_keyed_child_of_a_marker_stays_where_it_is():
    child = add("Child", None, (0, 0, 1))
    child.parent = mark().markers[0]
    key(child)
    before = world(child)
    addon.clear_markers()
    bpy.context.scene.frame_set(1)
    assert world(child) == approx(before)


def test_markers_are_still_ours_in_a_saved_file(tmp_path):
    count = len(mark().markers)
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    assert addon.clear_markers() == count
    assert not bpy.data.collections


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_marker_of_format_1_is_kept(edit):
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED / "format_1.blend"))
    marker = bpy.data.objects["Collision Average"]
    EDITS[edit](marker)
    assert addon.clear_markers() == 0
    assert marker.name in bpy.context.scene.objects
