"""Any edit that Blender can show makes a copy the user's, and nothing else does."""

from pathlib import Path

import bpy
import pytest
from editing import change, writable
from released import format_3_copies
from released.format_3_copies import MODELS, node_modifier, rig, set_input
from running import save
from scenery import add, collection, cube, land, select

import addon
from addon.blender.scene.family import Family
from addon.blender.store import ownership


def copy_of(model):
    land(cells=2)
    return addon.paint([model], [(0, 0)]).placed[0]


def is_ours(obj):
    bpy.context.view_layer.update()
    return ownership.is_ours(obj, Family())


@pytest.fixture
def loot():
    bpy.types.Object.loot = bpy.props.StringProperty()
    yield
    del bpy.types.Object.loot


@pytest.mark.parametrize("model", range(len(MODELS)), ids=MODELS)
def test_a_change_to_any_writable_property_is_an_edit(model):
    copy, missed, tried = copy_of(format_3_copies.models()[model]), [], 0
    for holder, name in writable(copy):
        if change(holder, name):
            tried += 1
            if ownership.is_ours(copy, Family()):
                missed.append(f"{type(holder).__name__}.{name}")
            ownership.claim([copy], Family())
    assert missed == []
    assert tried > 80


def force_field(obj):
    select(obj)
    bpy.ops.object.forcefield_toggle()


UNLISTED_IN_FORMAT_3 = {
    "force field": ("Plain", force_field),
    "registered property": ("Plain", lambda obj: setattr(obj, "loot", "key")),
    "light linking": ("Imported", lambda obj: setattr(obj.light_linking, "receiver_collection", collection("Lit"))),
    "attribute": ("Modified", lambda obj: set_input(obj.modifiers["Nodes"], "Float", attribute="wear")),
    "posed bone": ("Rigged", lambda obj: setattr(obj.pose.bones[0], "location", (0, 1, 0))),
    "mass": ("Simulated", lambda obj: setattr(obj.rigid_body, "mass", 7)),
    "other scene": ("Plain", lambda obj: bpy.data.scenes.new("Other").collection.objects.link(obj)),
}


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("edit", UNLISTED_IN_FORMAT_3)
def test_only_the_edited_copy_is_kept_whichever_release_made_it(stored, edit, loot, tmp_path):
    if stored:
        bpy.ops.wm.open_mainfile(filepath=str(Path(format_3_copies.__file__).with_suffix(".blend")))
    else:
        format_3_copies.dress(addon)
    model, make = UNLISTED_IN_FORMAT_3[edit]
    make(bpy.data.objects[f"{model}.001"])
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    assert addon.erase(bpy.context.scene.objects) == 2 * len(MODELS) - 1
    assert {obj.name for obj in bpy.data.objects if not obj.parent} == {"Terrain", *MODELS, f"{model}.001"}


def test_copies_of_format_3_are_known_without_their_models():
    bpy.ops.wm.open_mainfile(filepath=str(Path(format_3_copies.__file__).with_suffix(".blend")))
    bpy.data.batch_remove([bpy.data.objects[name] for name in (*MODELS, "Skin")])
    assert addon.erase(bpy.context.scene.objects) == 2 * len(MODELS)


def test_clicks_and_another_frame_are_no_edit():
    model = rig("Walker", (0, 40, 0))
    bevel = model.children[0].modifiers.new("Bevel", "BEVEL")
    for frame in (1, 9):
        model.pose.bones[0].location.x, bevel.segments = frame / 100, frame
        model.pose.bones[0].keyframe_insert("location", frame=frame)
        bevel.keyframe_insert("segments", frame=frame)
    copy = copy_of(model)
    bpy.context.scene.frame_set(5)
    select(copy)
    skin = copy.children[0]
    skin.modifiers[0].show_expanded, skin.modifiers.active = False, skin.modifiers[0]
    copy.animation_data_create()
    assert is_ours(copy)


def test_a_copy_points_at_its_own_parts():
    model = cube("Crate", (0, 40, 0))
    pivot = add("Pivot", None)
    pivot.parent, model["pivots"] = model, [{"first": pivot}]
    model.modifiers.new("Twist", "SIMPLE_DEFORM").origin = pivot
    set_input(node_modifier(model), "Object", pivot)
    model.driver_add("pass_index").driver.variables.new().targets[0].id = pivot
    pivot.constraints.new("COPY_SCALE").target = outsider = add("Outsider", None)
    copy = copy_of(model)
    assert bpy.data.user_map(subset=[pivot], value_types={"OBJECT"})[pivot] == {model}
    assert (copy.modifiers[0].origin, copy["pivots"][0]["first"]) == copy.children * 2
    assert copy.children[0].constraints[0].target == outsider
