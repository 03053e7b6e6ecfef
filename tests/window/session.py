"""The installed extension in a real window. See docs/contributing.md for the command."""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))

from driver import (
    PACKAGE,
    area,
    call,
    checkpoint,
    in_view,
    is_busy,
    look,
    module,
    open_panels,
    region,
    run,
    select,
    show_sidebar,
    wait,
)


def crate():
    return bpy.data.objects["Crate"]


def is_at(x, y, z, within=0.08):
    place = crate().location
    return np.allclose(place[:2], (x, y), rtol=0, atol=within) and abs(place.z - z) < 2e-4


def build_level():
    level = module("cli.sample_level")
    level.terrain(lambda x, y: 0 * x, 20, 10)
    level.add("Table", level.model("Table", ("box", level.WOOD, (3, 3, 0.2), (0, 0, 0))), (-5, 0, 1.9))
    select(level.add("Crate", level.models()["Crate"], (0, 0, 3)))
    look((0, 0, 0), 30, pitch=0.7)
    checkpoint()


def the_shortcut_drops_with_the_sidebar_s_options_and_undo_takes_it_back(hands):
    defaults = bpy.context.window_manager.keyconfigs.default.keymaps
    reachable = (
        "Window",
        "Screen",
        "Screen Editing",
        "Frames",
        "3D View",
        "3D View Generic",
        "Object Mode",
        "Object Non-modal",
    )
    assert not [item for name in reachable for item in defaults[name].keymap_items if item.type == "END"]
    bpy.context.scene.groundsnap.offset = 0.5
    yield from hands.point_at((0, 0, 0))
    yield from hands.press("END")
    assert is_at(0, 0, 0.5)
    yield from hands.press("Z", ctrl=True)
    assert is_at(0, 0, 3)
    bpy.context.scene.groundsnap.offset = 0
    yield from hands.press("END")
    assert is_at(0, 0, 0)


def the_redo_panel_changes_the_last_drop(hands):
    bpy.context.window_manager.operators[-1].properties.offset = 1
    with in_view():
        bpy.ops.ed.undo_redo()
    yield from hands.press("F9")
    yield from hands.press("ESC")
    assert is_at(0, 0, 1)
    checkpoint()  # Called from Python, the redo made no undo step of its own.


def a_slide_confirms_as_one_undo_step(hands):
    call("slide")
    yield from hands.point_at((3.2, 2.9, 0))
    assert is_at(3.2, 2.9, 0)
    yield from hands.point_at((3.2, 2.9, 0), ctrl=True)
    assert is_at(3, 3, 0, within=1e-6)
    yield from hands.press("X")
    assert is_at(3.2, 0, 0)
    yield from hands.press("X")
    yield from hands.point_at((5.2, 2.9, 0), shift=True)
    assert is_at(3.4, 2.9, 0)
    yield from hands.point_at((-3.2, 0, 2))
    yield from hands.press("WHEELUPMOUSE")
    yield from hands.press("D")
    yield from hands.press("LEFTMOUSE")
    assert not is_busy()
    assert abs(crate().location.z - 2) < 2e-4
    assert abs(crate().rotation_euler.z - np.radians(5)) < 1e-5
    assert bpy.data.objects["Crate.001"].data == crate().data
    yield from hands.press("Z", ctrl=True)
    assert is_at(0, 0, 1)
    assert "Crate.001" not in bpy.data.objects


def a_cancelled_slide_restores_everything_and_the_view_can_move_meanwhile(hands):
    before, view = crate().matrix_basis.copy(), region().data.view_rotation.copy()
    for key in ("ESC", "RIGHTMOUSE"):
        call("slide")
        yield from hands.point_at((2, -2, 0))
        yield from hands.press("D")
        yield from hands.point_at((13, -2, 0))
        assert is_at(2, -2, 0)
        yield from hands.press("NUMPAD_4")
        yield from hands.press(key)
        assert (crate().matrix_basis, len(bpy.data.objects), is_busy()) == (before, 3, False)
    assert region().data.view_rotation != view


def an_error_in_mid_drag_restores_the_scene(hands):
    ground = module("geometry.ground").Ground
    call("slide")
    yield from hands.point_at((2, 2, 0))
    cast, ground.cast = ground.cast, None
    yield from hands.point_at((3, 3, 0))
    ground.cast = cast
    assert is_at(0, 0, 1)
    assert not is_busy()
    yield from hands.move_to(200, 200)  # Away from the error's pop-up.
    yield from hands.press("ESC")


def the_toolbar_tool_drags_until_release(hands):
    with in_view():
        bpy.ops.wm.tool_set_by_id(name="groundsnap.slide_tool")
    yield from hands.point_at((0, 0, 0))
    hands.send("LEFTMOUSE", "PRESS")
    for x in (1, 2, 4):
        yield from hands.point_at((x, -3, 0))
    hands.send("LEFTMOUSE", "RELEASE")
    yield from wait()
    assert is_at(4, -3, 0)
    assert not is_busy()


def long_work_shows_progress_and_esc_cancels_it(hands):
    state = bpy.context.window_manager.groundsnap
    call("follow", frame_end=100_000, offset=2)
    yield from wait()
    assert is_busy()
    assert 0 < state.progress < 1
    yield from hands.press("ESC")
    assert is_at(4, -3, 0)
    assert (is_busy(), state.progress, bpy.context.scene.frame_current, crate().animation_data) == (False, -1, 1, None)
    call("follow", frame_end=400, offset=2)
    while is_busy():
        yield
    assert is_at(4, -3, 2)


def every_panel_menu_and_redo_panel_draws(hands):
    drawn, panels = set(), open_panels()
    for panel in panels:
        panel.append(lambda own, _: drawn.add(type(own)))
    level = module("cli.sample_level")
    lost, sunk = level.add("Lost", crate().data, (50, 0, 0)), level.add("Sunk", crate().data, (4.3, -3, 1.7))
    level.add("UCX_Sunk", crate().data).parent = sunk
    select(sunk, lost)
    yield from show_sidebar()
    for name, options in [
        ("set_rule", {"preset": "CAMERA"}),
        ("align", {}),
        ("redrop", {}),
        ("check", {}),
        ("drop", {}),
    ]:
        call(name, **options)
        yield from hands.press("F9")
        yield from hands.press("ESC")
    select(sunk, crate())
    call("mark_collisions", response=True)
    bpy.context.window_manager.groundsnap.active_finding = 0
    yield from hands.press("F9")
    yield from hands.press("ESC")
    assert region().data.view_location.x == 50
    for menu in ("GROUNDSNAP_MT_object", "GROUNDSNAP_MT_presets", "VIEW3D_MT_object", "VIEW3D_MT_object_context_menu"):
        with in_view():
            bpy.ops.wm.call_menu(name=menu)
        yield from wait()
        yield from hands.press("ESC")
    assert drawn == set(panels)


def a_preset_of_the_user_s_is_saved_and_loaded(hands):
    settings = bpy.context.scene.groundsnap
    call("use_preset", preset="FENCE")
    with in_view():
        bpy.ops.groundsnap.save_preset(name="Mine")
        call("use_preset", preset="PROP")
        bpy.ops.script.execute_preset(
            filepath=bpy.utils.preset_find("Mine", "groundsnap"), menu_idname="GROUNDSNAP_MT_presets"
        )
    assert settings.align == "PITCH"
    yield from wait()


def it_can_be_disabled_and_enabled_again(hands):
    with in_view():
        bpy.ops.preferences.addon_disable(module=PACKAGE)
    yield from wait()
    assert not dir(bpy.ops.groundsnap)
    with in_view():
        bpy.ops.preferences.addon_enable(module=PACKAGE)
    yield from wait()
    assert "drop" in dir(bpy.ops.groundsnap)
    bpy.context.preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "Ground Snap"
    with in_view():
        bpy.ops.preferences.addon_expand(module=PACKAGE)
    view = area()
    view.type = "PREFERENCES"
    yield from (None for _ in range(5))
    view.type = "VIEW_3D"


CHECKS = [
    the_shortcut_drops_with_the_sidebar_s_options_and_undo_takes_it_back,
    the_redo_panel_changes_the_last_drop,
    a_slide_confirms_as_one_undo_step,
    a_cancelled_slide_restores_everything_and_the_view_can_move_meanwhile,
    an_error_in_mid_drag_restores_the_scene,
    the_toolbar_tool_drags_until_release,
    long_work_shows_progress_and_esc_cancels_it,
    every_panel_menu_and_redo_panel_draws,
    a_preset_of_the_user_s_is_saved_and_loaded,
    it_can_be_disabled_and_enabled_again,
]


def script(hands):
    build_level()
    for check in CHECKS:
        yield from check(hands)
        print("ok:", check.__name__.replace("_", " "), flush=True)
    print(f"{len(CHECKS)} passed")


run(script)
