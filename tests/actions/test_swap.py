"""Swapping props for copies of models."""

import sys
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
import pytest
from oracle import CUBE, CUBE_FACES, clearance
from pytest import approx
from scenery import TOUCH, axis, bumps, collection, cube, faces, instance, land, reasons, select, solid, world

import addon as groundsnap
from addon.ui.paint.swap import button_text

AUTO = {"contact": "AUTO", "align": "AUTO", "push_clear": True, "carry": True}
AWAY = (50, 0, 0)


def at(obj):
    return tuple(world(obj)[:3, 3])


def scene():
    return {obj.name: (world(obj).round(5).tolist(), obj.parent) for obj in bpy.data.objects}


def empty(name, location, parent=None):
    obj = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(obj)
    obj.parent, obj.location = parent, location
    return obj


def table_and_model():
    land()
    return cube("Table", (3, 2, 0.5), (2, 2, 1)), cube("Desk", AWAY, (2, 2, 1.5))


def test_the_new_prop_takes_over_spot_heading_parent_collections_properties_and_users():
    ground = land()
    ground.rotation_euler.z, ground.scale = 0.3, (1, 2, 1)
    old, watcher = cube("Block", (2, 3, 0.5)), cube("Watcher", (-5, 0, 0.5))
    old.rotation_euler.z, old["quest"], old["loot"] = 0.4, 7, {"gold": [1, 2]}
    old.parent, old.matrix_parent_inverse = ground, ground.matrix_basis.inverted()
    old.id_properties_ui("quest").update(max=9)
    homes = {collection("Level", old), collection("Quests")}
    bpy.data.collections["Quests"].objects.link(old)
    watcher.constraints.new("COPY_SCALE").target = old
    model = solid("Chest", CUBE * (2, 1, 1) + (3, 0, 0.5), CUBE_FACES, AWAY)  # Its origin is off to one side.
    model.rotation_euler.z = 2
    (new,) = groundsnap.swap([old], [model], **AUTO).placed
    assert faces(new).mean((0, 1)) == approx((2, 3, 0.5), abs=TOUCH)
    assert axis(new, 0) == approx((np.cos(0.4), np.sin(0.4), 0), abs=1e-5)
    assert (new.parent, set(new.users_collection), watcher.constraints[0].target) == (ground, homes, new)
    assert (new["quest"], new["loot"].to_dict(), new.id_properties_ui("quest").as_dict()["max"]) == (
        7,
        {"gold": [1, 2]},
        9,
    )
    assert "Block" not in bpy.data.objects
    before = scene()
    groundsnap.redrop()
    assert scene() == before


def test_many_are_replaced_by_a_mix_from_an_excluded_collection():
    ground = land(bumps)
    old = [cube("Block", (x, y, 3)) for x in range(-8, 9, 4) for y in range(-8, 9, 4)]
    groundsnap.drop(old)
    models = collection("Models", cube("Barrel", AWAY), cube("Chest", AWAY, (1, 1.5, 0.7)))
    bpy.context.view_layer.layer_collection.children["Models"].exclude = True
    made = groundsnap.swap(old, models, seed=1, **AUTO).placed
    assert (len(made), len({obj.data for obj in made}), len(bpy.data.objects)) == (25, 2, 28)
    assert [clearance(faces(obj), faces(ground)) for obj in made] == approx([0] * 25, abs=TOUCH)
    assert bpy.data.collections.keys() == ["Models"]


@pytest.mark.parametrize("height", [0.4, 2.0])
@pytest.mark.parametrize("options", [{}, AUTO])
def test_a_stack_of_loads_lands_on_the_new_prop(height, options):
    land()
    old = cube("Table", (0, 0, 0.5), (2, 2, 1))
    book, mug = cube("Book", (0.3, 0, 1.05), (0.3, 0.3, 0.1)), cube("Mug", (0.3, 0, 1.15), (0.1,) * 3)
    report = groundsnap.swap([old], [cube("Counter", AWAY, (2, 2, height))], **options)
    assert at(book) + at(mug) == approx((0.3, 0, height + 0.05, 0.3, 0, height + 0.15), abs=TOUCH)
    assert set(report.carried) == {book, mug}


def test_a_load_comes_in_from_the_edge_of_a_smaller_prop():
    land()
    old, mug = cube("Table", (0, 0, 0.5), (3, 1, 1)), cube("Mug", (1.3, 0, 1.05), (0.1,) * 3)
    groundsnap.swap([old], [cube("Stool", AWAY, (0.6,) * 3)], **AUTO)
    assert 0 < at(mug)[0] < 0.25
    assert at(mug)[2] == approx(0.65, abs=TOUCH)


def test_a_swapped_stack_stays_a_stack():
    land()
    old = [cube("Block", (0, 0, z)) for z in (0.5, 1.5, 2.5)]
    made = groundsnap.swap(old, [cube("Crate", AWAY, (2, 2, 2))], **AUTO).placed
    assert np.array([at(obj) for obj in made]) == approx(np.array([(0, 0, 1), (0, 0, 3), (0, 0, 5)]), abs=TOUCH)


def test_parts_and_companions_go_and_children_of_their_own_stay():
    land()
    old = cube("Table", (0, 0, 0.5), (2, 2, 1))
    cube("Drawer", (0, -1, 0), (0.5,) * 3, old)
    cube("Table_LOD1", (0, 0, 0.5), (2, 2, 1))
    mug, idol = cube("Mug", (0.5, 0, 0.55), (0.1,) * 3, old), cube("Idol", (-0.5, 0, 2), (0.2,) * 3, old)
    groundsnap.drop([idol])
    light = bpy.data.objects.new("Glow", bpy.data.lights.new("Glow", "POINT"))
    bpy.context.scene.collection.objects.link(light)
    light.parent, light.location = old, (0, 0, 3)
    model, coarse = cube("Desk_LOD0", AWAY, (2, 2, 1.5)), cube("Desk_LOD1", AWAY, (2, 2, 1.5))
    (new,) = groundsnap.swap([old], [model], **AUTO).placed
    assert set(new.children) == {mug, idol, light}
    assert at(mug) + at(idol) + at(light) == approx((0.5, 0, 1.55, -0.5, 0, 1.6, 0, 0, 3.5), abs=TOUCH)
    assert not {"Table", "Drawer", "Table_LOD1"} & set(bpy.data.objects.keys())
    assert [at(obj) for obj in bpy.data.objects if obj.data == coarse.data] == [AWAY, approx(at(new))]


def test_a_child_that_stands_on_top_stays_and_a_lid_does_not():
    land()
    desk, chest = cube("Desk", (0, 0, 0.5), (2, 2, 1)), cube("Chest", (5, 0, 0.5))
    lamp = cube("Lamp", (0, 0, 0.6), (0.2,) * 3, desk)
    cube("Lid", (0, 0, 0.6), (1, 1, 0.2), chest)
    groundsnap.swap([desk, chest], [cube("Block", AWAY, (2, 2, 2))], **AUTO)
    assert at(lamp) == approx((0, 0, 2.1), abs=TOUCH)
    assert "Lid" not in bpy.data.objects


def test_the_result_names_the_parts_and_the_behaviour_that_went():
    old, model = table_and_model()
    cube("Drawer", (0, -1, 0), (0.5,) * 3, old)
    old.keyframe_insert("hide_render")
    assert groundsnap.swap([old], [model], **AUTO).notes == [
        "Deleted as parts of the old props: 'Drawer'",
        "The new props do not have this of 'Table': animation, disable in renders",
    ]


def test_a_mug_under_the_empty_of_an_imported_table_stays():
    land()
    old = empty("Root", (0, 0, 0))
    cube("Table", (0, 0, 0.5), (2, 2, 1), old)
    cube("Knob", (0, -1, 0.5), (0.1,) * 3, old)
    mug = cube("Mug", (0, 0, 1.05), (0.1,) * 3, old)
    (new,) = groundsnap.swap([old], [cube("Desk", AWAY, (2, 2, 1.5))], **AUTO).placed
    assert (new.children, at(mug)) == ((mug,), approx((0, 0, 1.55), abs=TOUCH))


@pytest.mark.parametrize(("name", "display"), [("Trigger", "TEXTURED"), ("Reach", "WIRE")])
def test_a_trigger_stays_where_it_is(name, display):
    old, model = table_and_model()
    trigger = cube(name, (0, 0, 1), (3, 3, 3), old)
    trigger.display_type = display
    (new,) = groundsnap.swap([old], [model], **AUTO).placed
    assert (trigger.parent, at(trigger), at(new)) == (new, approx((3, 2, 1.5)), approx((3, 2, 0.75), abs=TOUCH))


def test_keyed_and_hidden_children_keep_their_places():
    old, model = table_and_model()
    glow, mug = empty("Glow", (0, 0, 2), old), cube("Mug", (0, 0, 0.55), (0.1,) * 3, old)
    glow.keyframe_insert("location")
    mug.hide_viewport = True
    groundsnap.swap([old], [model], **AUTO)
    mug.hide_viewport = False
    bpy.context.scene.frame_set(2)
    assert at(glow) + at(mug) == approx((3, 2, 2.5, 3, 2, 1.05), abs=TOUCH)


def test_a_prop_with_a_keyed_load_is_named_and_stays():
    old, model = table_and_model()
    cube("Mug", (0, 0, 0.55), (0.1,) * 3, old).keyframe_insert("rotation_euler")
    before = scene()
    assert "its child 'Mug' is moved by keyframes" in reasons(groundsnap.swap([old], [model], **AUTO))["Table"]
    assert scene() == before


def test_a_child_that_is_aimed_at_the_old_prop_or_its_part_is_aimed_at_the_new_one():
    old, model = table_and_model()
    aims = [empty("Spot", (0, 1, 2), old).constraints.new("TRACK_TO") for _ in range(2)]
    aims[0].target, aims[1].target = old, cube("Drawer", (0, -1, 0), (0.5,) * 3, old)
    report = groundsnap.swap([old], [model], **AUTO)
    assert [aim.target for aim in aims] == report.placed * 2
    assert report.notes[-1].endswith("now point at the new ones: 'Spot', 'Spot.001'")


@pytest.mark.parametrize("holder", ["scene property", "collection property", "scene driver"])
def test_what_a_scene_or_a_collection_points_at_is_handed_over(holder):
    old, model = table_and_model()
    if holder == "scene driver":
        target = bpy.context.scene.driver_add("gravity", 2).driver.variables.new().targets[0]
        target.id = old
    else:
        owner = bpy.context.scene if holder == "scene property" else collection("Quests")
        owner["quests"] = [{"goal": old}]
    (new,) = groundsnap.swap([old], [model], **AUTO).placed
    assert (target.id if holder == "scene driver" else owner["quests"][0]["goal"]) == new


def test_what_does_not_fit_is_named_and_stays_with_its_load():
    land()
    for x in (-0.8, 0.8):
        cube("Wall", (x, 0, 2), (0.2, 16, 4))
    tight, free = cube("Tight", (0, 0, 0.5)), cube("Free", (6, 0, 0.5))
    mug = cube("Mug", (0, 0, 0.55), (0.1,) * 3, tight)
    report = groundsnap.swap([tight, free], [cube("Wardrobe", AWAY, (2, 2, 2))], **AUTO)
    assert [at(obj) for obj in report.placed] == [approx((6, 0, 1), abs=TOUCH)]
    assert reasons(report)["Tight"].startswith("'Wardrobe' does not fit")
    assert (at(tight), at(mug), mug.parent, len(bpy.data.objects)) == ((0, 0, 0.5), approx((0, 0, 1.05)), tight, 7)


def test_a_linked_or_keyed_prop_is_named_and_stays(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {cube("Linked", (3, 0, 0.5))})
    bpy.data.batch_remove(list(bpy.data.objects))
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, loaded):
        loaded.objects = ["Linked"]
    bpy.context.scene.collection.objects.link(loaded.objects[0])
    land()
    keyed, model = cube("Keyed", (0, 0, 0.5)), cube("Chest", AWAY)
    keyed.keyframe_insert("location")
    before, found = scene(), reasons(groundsnap.swap([loaded.objects[0], keyed], [model], **AUTO))
    assert "library" in found["Linked"]
    assert "keyframes" in found["Keyed"]
    assert scene() == before


def test_what_replaces_a_prop_on_a_wall_hangs_there_too():
    land()
    cube("Wall", (0, 3.1, 2), (16, 0.2, 4))
    old = cube("Board", (1, 2, 2), (1, 0.1, 1))
    groundsnap.drop([old], toward="WALL")
    (new,) = groundsnap.swap([old], [cube("Cabinet", AWAY, (1, 0.4, 0.6))], **AUTO).placed
    assert at(new) == approx((1, 2.8, 2), abs=TOUCH)


def test_an_error_leaves_the_scene_as_it_was(monkeypatch):
    land()
    old, model = cube("Table", (0, 0, 0.5)), cube("Counter", AWAY, (2, 2, 2))
    cube("Mug", (0, 0, 0.55), (0.1,) * 3, old)
    before = scene()
    monkeypatch.setattr("addon.blender.level.placing.remember", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        groundsnap.swap([old], [model], **AUTO)
    assert scene() == before


def test_a_model_is_never_replaced():
    land()
    model = cube()
    with pytest.raises(groundsnap.GroundSnapError, match="nothing to replace"):
        groundsnap.swap([model], [model])


def test_the_terrain_is_no_model():
    ground = land()
    select(ground, cube("Crate", (0, 0, 0.5)))
    before = scene()
    with pytest.raises(RuntimeError, match="'Terrain' is the ground"):
        bpy.ops.groundsnap.swap()
    assert scene() == before


def test_the_button_says_what_it_will_use():
    old, model = table_and_model()
    select(model, old)
    assert button_text(bpy.context) == "Swap for 'Desk'"
    bpy.context.scene.groundsnap_brush.swap_models = collection("Trees")
    assert button_text(bpy.context) == "Swap from Collection 'Trees'"


def test_an_empty_is_swapped_only_by_itself():
    old, model = table_and_model()
    spawn = empty("Spawn", (-5, 0, 0))
    assert list(reasons(groundsnap.swap([old, spawn], [model], **AUTO))) == ["Spawn"]
    assert at(groundsnap.swap([spawn], [model], **AUTO).placed[0]) == approx((-5, 0, 0.75), abs=TOUCH)


def own_material(obj):
    obj.data.materials.append(None)
    obj.material_slots[0].link = "OBJECT"
    obj.material_slots[0].material = bpy.data.materials.new("Rust")


WORK = {
    "modifiers": lambda obj: obj.modifiers.new("Bevel", "BEVEL"),
    "shape keys": lambda obj: obj.shape_key_add(),
    "per-object materials": own_material,
    "asset mark": lambda obj: obj.asset_mark(),
    "constraints": lambda obj: obj.constraints.new("LIMIT_SCALE"),
    "rigid body": lambda obj: (select(obj), bpy.ops.rigidbody.object_add()),
    "pass index": lambda obj: setattr(obj, "pass_index", 3),
}


@pytest.mark.parametrize("work", WORK)
def test_any_work_that_goes_with_the_old_prop_is_named(work):
    old, model = table_and_model()
    WORK[work](old)
    report = groundsnap.swap([old], [model], **AUTO)
    assert report.notes == [f"The new props do not have this of 'Table': {work}"]
    assert report.placed[0].users_collection == (bpy.context.scene.collection,)


class Quest(bpy.types.PropertyGroup):
    goal: bpy.props.PointerProperty(type=bpy.types.Object)


@pytest.fixture
def quests():
    bpy.utils.register_class(Quest)
    bpy.types.Object.quests = bpy.props.CollectionProperty(type=Quest)
    bpy.types.Scene.quests = bpy.props.CollectionProperty(type=Quest)
    yield
    del bpy.types.Object.quests, bpy.types.Scene.quests
    bpy.utils.unregister_class(Quest)


def test_what_another_add_on_has_registered_is_handed_over(quests):
    old, model = table_and_model()
    bpy.context.scene.quests.add().goal = old
    old.quests.add().goal = old
    old.quests.add().goal = model
    (new,) = groundsnap.swap([old], [model], **AUTO).placed
    assert [each.goal for each in (*bpy.context.scene.quests, *new.quests)] == [new, new, model]


def test_a_model_that_shows_the_old_props_collection_is_named():
    land()
    old = cube("Crate", (0, 0, 0.5))
    model = instance("Heap", collection("Props", old), AWAY)
    assert "is an instance of 'Props'" in reasons(groundsnap.swap([old], [model], **AUTO))["Crate"]


@pytest.mark.parametrize("heading", [0, 0.5, np.pi / 2])
def test_fit_gives_the_copy_the_old_props_box(heading):
    land()
    old, model = cube("Blockout", (1, 2, 1.5), (4, 0.5, 3)), cube("Wardrobe", AWAY, (1, 2, 0.5))
    old.rotation_euler.z, model.rotation_euler.z, model.scale = heading, 1, (2, 2, 2)
    before = faces(old)
    select(model, old)
    bpy.ops.groundsnap.swap(fit=True, **AUTO)
    assert faces(bpy.data.objects["Wardrobe.001"]) == approx(before, abs=1e-3)
    assert model.scale[:] == (2, 2, 2)


def test_an_interruption_at_any_step_leaves_the_scene_as_it_was():
    old, model = table_and_model()
    cube("Mug", (0, 0, 0.55), (0.1,) * 3, old)
    aim = empty("Spot", (0, 1, 2), old).constraints.new("TRACK_TO")
    aim.target = drawer = cube("Drawer", (0, -1, 0), (0.5,) * 3, old)
    bpy.context.scene["goal"] = old
    select(old)
    before, folder, seen = scene(), str(Path(groundsnap.__file__).parent / "blender/tools/swap"), set()

    def interrupt(frame, event, _):
        """At each line of the last steps in turn, the first time that it comes."""
        if not frame.f_code.co_filename.startswith(folder):
            return None
        place = frame.f_code.co_filename, frame.f_lineno
        if event == "line" and place[0].endswith("hand_over.py") and place not in seen:
            seen.add(place)
            raise KeyboardInterrupt
        return interrupt

    while "Table" in bpy.data.objects:
        assert scene() == before
        assert (aim.target, drawer.parent, bpy.context.scene["goal"]) == (drawer, old, old)
        assert (bpy.context.selected_objects, bpy.context.active_object) == ([old], old)
        sys.settrace(interrupt)
        with suppress(KeyboardInterrupt):
            groundsnap.swap([old], [model], **AUTO)
        sys.settrace(None)
    assert len(seen) > 30
    assert "Desk.001" in bpy.data.objects


@pytest.mark.parametrize("options", [{}, AUTO])
@pytest.mark.parametrize(("hung", "end"), [((0, 0, 2.9), (0, 0, 2.7)), ((1, 2.9, 2), (1, 2.8, 2))])
def test_what_was_hung_by_hand_is_replaced_where_it_hangs(hung, end, options):
    land()
    cube("Wall", (0, 3.1, 1.5), (16, 0.2, 3)), cube("Ceiling", (0, 0, 3.1), (16, 6.4, 0.2))
    old = cube("Thing", hung, (0.4, 0.2, 0.2))
    (new,) = groundsnap.swap([old], [cube("Other", AWAY, (0.5, 0.4, 0.6))], **options).placed
    assert at(new) == approx(end, abs=TOUCH)


def test_a_load_holds_no_prop_in_the_air():
    land()
    old, mug = cube("Table", (0, 0, 3), (2, 2, 1)), cube("Mug", (0, 0, 3.55), (0.1,) * 3)
    (new,) = groundsnap.swap([old], [cube("Desk", AWAY, (2, 2, 1.5))], **AUTO).placed
    assert at(new) + at(mug) == approx((0, 0, 0.75, 0, 0, 1.55), abs=TOUCH)


@pytest.mark.parametrize("storey", [0, 1])
def test_a_piece_of_a_kit_keeps_its_line_and_moves_no_other(storey):
    land()
    panel = CUBE * (4, 0.2, 3) + (2, 0.1, 1.5)  # Its origin is at a corner.
    walls = {(x, z): solid("Wall", panel, CUBE_FACES, (4 * x, 0, 3 * z)) for x in (-1, 0, 1) for z in (0, 1)}
    old, others = walls.pop((0, storey)), [at(obj) for obj in walls.values()]
    thicker = solid("Wall Bay", CUBE * (4, 1.4, 3) + (2, 0.7, 1.5), CUBE_FACES, AWAY)
    (new,) = groundsnap.swap([old], [thicker], **AUTO).placed
    assert world(new)[:3] == approx(np.column_stack([np.eye(3), (0, 0, 3 * storey)]), abs=1e-5)
    assert [at(obj) for obj in walls.values()] == others


@pytest.mark.parametrize("name", ["Thing", "Sconce"])
def test_what_hangs_on_the_old_prop_does_not_fall(name):
    land()
    old, hung = cube("Wardrobe", (0, 0, 1), (2, 1, 2)), cube(name, (0, -0.6, 1.5), (0.2,) * 3)
    groundsnap.swap([old], [cube("Bookcase", AWAY, (1.5, 1, 2.2))], **AUTO)
    assert at(hung) == approx((0, -0.6, 1.5), abs=TOUCH)
