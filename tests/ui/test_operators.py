"""The operators, and registering."""

import bpy
import pytest
from pytest import approx
from scenery import TOUCH, add, axis, cube, height, land, ramp, select, sheet

import addon
from addon import ui
from addon.actions.drop import dropping
from addon.blender.table import WORTH_BULK
from addon.core.place.options import Options


@pytest.mark.parametrize(
    ("name", "options"),
    [("drop", {}), ("set_rule", {}), ("mark_collisions", {}), ("separate", {}), ("follow", {"frame_end": 3})],
)
def test_one_undo_takes_an_action_back(name, options):
    def state():
        return [(obj.name, obj.location[:], sorted(obj.keys())) for obj in bpy.data.objects]

    land()
    select(cube("A", (0, 0, 3)), cube("B", (0.3, 0.4, 3.5)))
    before = state()
    bpy.ops.ed.undo_push()
    getattr(bpy.ops.groundsnap, name)("EXEC_DEFAULT", True, **options)
    assert state() != before
    bpy.ops.ed.undo()
    assert state() == before


def test_a_script_gets_default_options_and_the_sidebar_s_terrain():
    settings = bpy.context.scene.groundsnap
    settings.terrain_object, settings.offset = land(), 5
    sheet("Roof", (0, 0, 3))
    select(crate := cube(at=(0, 0, 9)))
    bpy.ops.groundsnap.drop("EXEC_DEFAULT", True, offset=1)
    bpy.ops.groundsnap.drop("INVOKE_DEFAULT", True)
    assert height(crate) == approx(0.5, abs=TOUCH)


def test_skipped_props_are_listed_and_can_be_selected():
    land()
    select(cube(at=(0, 0, 3)), lost := cube("Lost", (50, 0, 0)))
    bpy.ops.groundsnap.drop()
    assert bpy.context.window_manager.groundsnap.result == "1 moved, 1 skipped"
    lost.name = "Renamed"
    bpy.ops.groundsnap.select_group(index=0)
    assert bpy.context.selected_objects == [lost]


def test_a_result_goes_away_on_undo():
    land()
    select(cube(at=(0, 0, 3)), cube("Lost", (50, 0, 0)))
    bpy.ops.ed.undo_push()
    bpy.ops.groundsnap.drop("EXEC_DEFAULT", True)
    state = bpy.context.window_manager.groundsnap
    assert len(state.groups) == 1
    bpy.ops.ed.undo()
    assert (state.result, len(state.groups)) == ("", 0)


def test_no_two_options_in_the_sidebar_have_the_same_label():
    shown = [each for each in bpy.context.scene.groundsnap.bl_rna.properties if not each.is_hidden]
    labels = [each.name for each in shown if not each.identifier.startswith(("terrain", "name"))]
    assert len(set(labels)) == len(labels) > 30


def test_a_grey_button_says_why():
    with pytest.raises(RuntimeError, match="Nothing is selected"):
        bpy.ops.groundsnap.drop()
    select(cube())
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match="'Crate' is in Edit Mode"):
        bpy.ops.groundsnap.drop()


def test_an_error_is_a_message_and_no_traceback():
    select(cube())
    with pytest.raises(RuntimeError, match=r"^Error: No object or collection is called 'Hills'\s*$"):
        bpy.ops.groundsnap.drop(terrain="Hills")


def test_the_scene_is_untouched_wherever_a_drop_can_be_cancelled():
    land()
    crates = [cube(at=(0, 0, 2 * level + 2)) for level in range(3)]
    heights = [[crate.location.z for crate in crates] for _ in dropping(crates, None, Options())]
    assert len(heights) > 3
    assert heights == [[2, 4, 6]] * len(heights)


def test_objects_that_a_script_adds_during_a_drop_are_not_taken_for_props():
    _, normal = ramp(15)
    crates = [cube(at=(0, row / 100, 5)) for row in range(WORTH_BULK)]
    added = [add("A helper", None) for _ in dropping(crates, None, Options(stack=False))]
    assert all(axis(crate) == approx(normal, abs=1e-5) for crate in crates)
    assert {tuple(helper.rotation_euler) for helper in added} == {(0, 0, 0)}


def test_every_operator_and_option_has_a_tooltip():
    kinds = [
        getattr(bpy.ops.groundsnap, name).get_rna_type() for name in dir(bpy.ops.groundsnap) if name != "save_preset"
    ]
    options = [each for kind in kinds for each in kind.properties if each.identifier != "rna_type"]
    assert len(kinds) > 10
    assert [each.identifier for each in [*kinds, *options] if not each.description] == []


def test_disabling_leaves_nothing_behind():
    def traces():
        menus = (bpy.types.VIEW3D_MT_object, bpy.types.VIEW3D_MT_object_context_menu)
        handlers = [handler for listed in bpy.app.handlers if isinstance(listed, list) for handler in listed]
        config = bpy.context.window_manager.keyconfigs.addon
        return [
            *(kind for module in ui.MODULES for kind in module.CLASSES if kind.is_registered),
            *(kind for kind in (bpy.types.Scene, bpy.types.WindowManager) if hasattr(kind, "groundsnap")),
            *(handler for handler in handlers if handler.__module__.startswith("addon.")),
            *(draw for menu in menus for draw in menu.draw._draw_funcs if draw.__module__.startswith("addon.")),
            *(item.idname for keymap in config.keymaps for item in keymap.keymap_items if "groundsnap" in item.idname),
        ]

    enabled = traces()
    try:
        addon.unregister()
        assert traces() == []
    finally:
        addon.register()
    assert traces() == enabled
