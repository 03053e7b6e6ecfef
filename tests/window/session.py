"""The installed extension in a real window. See docs/contributing.md for the command."""

import sys
import traceback
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))

import building
import colliding
import moving
import painting
import sidebar
import sliding
import walking
from driver import (
    PACKAGE,
    area,
    call,
    checkpoint,
    in_view,
    is_busy,
    module,
    open_panels,
    region,
    run,
    select,
    show_sidebar,
    wait,
)
from stage import assert_at, box, named, new_level


def the_shortcut_drops_with_the_sidebar_s_options_and_undo_takes_it_back(hands):
    new_level(crate_at=(0, 0, 3))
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
    assert_at(0, 0, 0.5)
    yield from hands.press("Z", ctrl=True)
    assert_at(0, 0, 3)
    bpy.context.scene.groundsnap.offset = 0
    yield from hands.press("END")
    assert_at(0, 0, 0)


def the_redo_panel_changes_the_last_drop(hands):
    bpy.context.window_manager.operators[-1].properties.offset = 1
    with in_view():
        bpy.ops.ed.undo_redo()
    yield from hands.press("F9")
    yield from hands.press("ESC")
    assert_at(0, 0, 1)
    checkpoint()  # Called from Python, the redo made no undo step of its own.


def the_pie_menu_drops_to_a_wall(hands):
    new_level(crate_at=(0, 0, 1))
    box("Wall", (0.2, 12, 3), (3.1, 0, 0))
    yield from hands.point_at((0, 0, 0))
    yield from hands.press("END", ctrl=True)
    yield from hands.move_to(hands.place[0] + 150, hands.place[1])
    yield from hands.press("LEFTMOUSE")
    assert_at(2.5, 0, 1, within=1e-3)


def every_button_takes_the_sidebar_s_options(hands):
    new_level(lambda x, y: 0.2 * x, crate_at=(0, 0, 3))
    settings = bpy.context.scene.groundsnap
    settings.contact, settings.align, settings.offset, settings.tolerance = "ORIGIN", "UPRIGHT", 0.25, 5
    named().rotation_euler.x = 0.3
    call("align")
    assert abs(named().rotation_euler.x) < 1e-5
    call("check")
    assert not bpy.context.window_manager.groundsnap.findings
    yield from sliding.start(hands)
    yield from hands.press("LEFTMOUSE")
    assert_at(0, 0, 0.25)
    call("set_rule")
    call("use_preset", preset="AUTO")
    settings.tolerance, named().location.z = 0.01, 3
    call("drop")
    assert_at(0, 0, 0.25)


def props_follow_a_sculpt_stroke_and_one_undo_takes_both_back(hands):
    new_level(cells=60)
    far = box("Far", (1, 1, 1), (8, 8, 0))
    select(named(), far)
    call("drop")
    named("Far").location.z = 1
    select(named("Terrain"))
    checkpoint()
    with in_view():
        bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode="SCULPT")
    if bpy.context.tool_settings.sculpt.brush is None:  # Debian's Blender comes without the brush assets.
        bpy.data.brushes.new("Draw", mode="SCULPT").asset_mark()
        yield from wait()
        with in_view():
            bpy.ops.brush.asset_activate(asset_library_type="LOCAL", relative_asset_identifier="Brush/Draw")
    call("keep_seated")
    yield from hands.point_at((-1, 0, 0), ticks=10)
    hands.send("LEFTMOUSE", "PRESS")
    for x in (-0.5, 0, 0.5, 1):
        yield from hands.point_at((x, 0, 0))
    assert_at(0, 0, 0)
    hands.send("LEFTMOUSE", "RELEASE")
    yield from wait(10)
    top = max(vertex.co.z for vertex in named("Terrain").data.vertices)
    assert 0.02 < top / 2 < named().location.z < top + 0.01, (top, named().location)
    assert_at(8, 8, 1, "Far")
    yield from hands.press("Z", ctrl=True)
    yield from wait(10)
    assert max(vertex.co.z for vertex in named("Terrain").data.vertices) == 0
    assert_at(0, 0, 0)
    call("keep_seated", on=False)
    with in_view():
        bpy.ops.object.mode_set(mode="OBJECT")


def esc_cancels_a_pile(hands):
    new_level(crate_at=(0, 0, 2))
    crates = [box("Crate", (1, 1, 1), (index % 5, index // 5 % 5, 4 + index // 25 * 2)) for index in range(200)]
    select(*crates)
    before = [each.matrix_basis.copy() for each in crates], len(bpy.data.objects), len(bpy.data.scenes)
    call("drop", contact="PILE")
    while len(bpy.data.scenes) == 1:
        assert is_busy()
        yield
    pile, running = module("ui.buttons").PILE, bpy.context.window_manager.groundsnap.running
    assert running == module("ui.task").call_key(pile.operator, pile.properties)
    yield from hands.press("ESC")
    assert not is_busy()
    assert ([each.matrix_basis for each in crates], len(bpy.data.objects), len(bpy.data.scenes)) == before


def a_pile_does_not_redraw_the_viewport_while_it_falls(hands):
    new_level(crate_at=(0, 0, 2))
    select(*(box("Crate", (1, 1, 1), (index % 5, index // 5 % 5, 4 + index // 25 * 2)) for index in range(200)))
    state, drawn_at = bpy.context.window_manager.groundsnap, []
    viewport = bpy.types.SpaceView3D
    handle = viewport.draw_handler_add(lambda: drawn_at.append(state.progress), (), "WINDOW", "POST_PIXEL")
    call("drop", contact="PILE")
    shares = set()
    while is_busy():
        shares.add(state.progress)
        yield
    viewport.draw_handler_remove(handle, "WINDOW")
    assert len([share for share in drawn_at if share >= 0]) <= 3 < len(shares), (drawn_at, shares)


def long_work_shows_progress_and_esc_cancels_it(hands):
    new_level(crate_at=(4, -3, 0))
    state = bpy.context.window_manager.groundsnap
    call("follow", frame_end=100_000, offset=2)
    yield from wait()
    assert is_busy()
    assert 0 < state.progress < 1
    yield from hands.press("ESC")
    assert_at(4, -3, 0)
    assert (is_busy(), state.progress, bpy.context.scene.frame_current, named().animation_data) == (False, -1, 1, None)
    call("follow", frame_end=60, offset=2)
    while is_busy():
        yield
    assert_at(4, -3, 2)


def every_panel_menu_and_redo_panel_draws(hands):
    new_level(crate_at=(4, -3, 2))
    drawn, panels = set(), open_panels()
    popovers = [kind for kind in module("ui.panels").CLASSES if getattr(kind, "bl_region_type", "") == "HEADER"]
    for panel in panels + popovers:
        panel.append(lambda own, _: drawn.add(type(own)))
    level = module("cli.sample_level")
    lost, sunk = level.add("Lost", named().data, (50, 0, 0)), level.add("Sunk", named().data, (4.3, -3, 1.7))
    level.add("UCX_Sunk", named().data).parent = sunk
    select(sunk, lost)
    yield from show_sidebar()
    for name, options in [
        ("set_rule", {"preset": "CAMERA"}),
        ("align", {}),
        ("redrop", {}),
        ("clear_rule", {}),
        ("check", {}),
        ("drop", {}),
    ]:
        call(name, **options)
        yield from hands.press("F9")
        yield from hands.press("ESC")
    select(sunk, named())
    call("mark_collisions", response=True)
    yield from show_sidebar()  # The check has gone to the tab of the findings.
    bpy.context.window_manager.groundsnap.active_finding = 0
    yield from hands.press("F9")
    yield from hands.press("ESC")
    assert abs(region().data.view_location.x - 50) < 1e-3
    for menu in ("GROUNDSNAP_MT_object", "GROUNDSNAP_MT_presets", "VIEW3D_MT_object", "VIEW3D_MT_object_context_menu"):
        with in_view():
            bpy.ops.wm.call_menu(name=menu)
        yield from wait()
        yield from hands.press("ESC")
    for popover in popovers:
        with in_view():
            bpy.ops.wm.call_panel(name=popover.__name__)
        yield from wait()
        yield from hands.press("ESC")
    assert drawn == set(panels + popovers)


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
    # First, because Blender starts no drag for this simulated press once the others have run.
    sliding.the_tool_drags_what_is_grabbed_until_release,
    the_shortcut_drops_with_the_sidebar_s_options_and_undo_takes_it_back,
    the_redo_panel_changes_the_last_drop,
    the_pie_menu_drops_to_a_wall,
    every_button_takes_the_sidebar_s_options,
    *sliding.CHECKS,
    *painting.CHECKS,
    *moving.CHECKS,
    *colliding.CHECKS,
    *sidebar.CHECKS,
    *walking.CHECKS,
    *building.CHECKS,
    props_follow_a_sculpt_stroke_and_one_undo_takes_both_back,
    esc_cancels_a_pile,
    a_pile_does_not_redraw_the_viewport_while_it_falls,
    long_work_shows_progress_and_esc_cancels_it,
    every_panel_menu_and_redo_panel_draws,
    a_preset_of_the_user_s_is_saved_and_loaded,
]
# This runs only by name. After all the others, Blender 4.3 crashes in a redraw during it; the cause is not known.
ALONE = [it_can_be_disabled_and_enabled_again]


def script(hands):
    failed, words = 0, sys.argv[sys.argv.index("--") + 2 :]
    view = area().spaces.active  # With no GPU, shading and the grid take most of the time.
    view.shading.type, view.overlay.show_floor = "WIREFRAME", False
    view.overlay.show_axis_x = view.overlay.show_axis_y = view.show_gizmo = False
    chosen = [check for check in CHECKS + ALONE if any(word in check.__name__ for word in words)] if words else CHECKS
    for check in chosen:
        try:
            yield from check(hands)
            print("ok:", check.__name__.replace("_", " "), flush=True)
        except AssertionError:
            traceback.print_exc()
            failed += 1
            yield from hands.press("ESC")
    print(f"{len(chosen) - failed} passed, {failed} failed")
    assert not failed


run(script)
