"""Slide, by mouse and keyboard."""

import blf
import bpy
import numpy as np
from driver import call, checkpoint, in_view, is_busy, module, region, select, wait, window
from stage import assert_at, box, named, new_level


def start(hands, name="Crate", **options):
    """With the cursor on the prop's pivot, so that the pivot goes where the cursor does."""
    yield from hands.point_at(named(name).location)
    call("slide", **options)
    yield from wait()


def heading():
    return np.degrees(named().rotation_euler.z)


def a_slide_confirms_as_one_undo_step(hands):
    new_level()
    box("Table", (3, 3, 0.2), (-5, 0, 1.8))
    checkpoint()
    yield from hands.point_at((0, 0, 0))
    yield from hands.press("END", shift=True)
    yield from hands.point_at((3.2, 2.9, 0))
    assert_at(3.2, 2.9, 0)
    yield from hands.point_at((3.2, 2.9, 0), ctrl=True)
    assert_at(3, 3, 0, within=1e-5)
    yield from hands.press("X")
    assert_at(3.2, 0, 0)
    yield from hands.press("X")
    yield from hands.point_at((5.2, 2.9, 0), shift=True)
    assert_at(3.4, 2.9, 0)
    yield from hands.press("D")
    yield from hands.point_at((-3.2, 0, 2))
    yield from hands.press("WHEELUPMOUSE")
    yield from hands.press("LEFTMOUSE")
    assert not is_busy()
    assert abs(named().location.z - 2) < 2e-4
    assert abs(heading() - 5) < 1e-3
    assert named("Crate.001").data == named().data
    yield from hands.press("Z", ctrl=True)
    assert_at(0, 0, 0)
    assert "Crate.001" not in bpy.data.objects


def a_short_drag_is_a_nudge(hands):
    new_level()
    select(box("Table", (3, 2, 2), (4, 0, 0)))
    yield from hands.point_at((4.8, 0.5, 2))
    call("slide")
    yield from hands.move_to(hands.place[0] + 7, hands.place[1])
    yield from hands.press("LEFTMOUSE")
    assert_at(4.2, 0, 0, "Table", within=0.1)


def the_tool_drags_what_is_grabbed_until_release(hands):
    new_level()
    box("Chest", (1, 1, 1), (4, 0, 0))
    with in_view():
        bpy.ops.wm.tool_set_by_id(name="groundsnap.slide_tool")
    yield from wait()
    yield from hands.point_at((4, -0.5, 0.1))
    hands.send("LEFTMOUSE", "PRESS")
    for y in (-1, -2, -3.5):
        yield from hands.point_at((4, y, 0.1))
    hands.send("LEFTMOUSE", "RELEASE")
    yield from wait()
    assert not is_busy()
    assert_at(0, 0, 0)
    assert_at(4, -3, 0, "Chest", within=0.25)
    assert (named("Chest").select_get(), named().select_get()) == (True, False)


def it_stops_at_a_wall_glides_along_it_and_passes_through_on_a_key(hands):
    new_level()
    box("Wall", (0.2, 12, 1.5), (3.1, 0, 0))
    yield from start(hands)
    yield from hands.point_at((6, 0, 0))
    assert abs(named().location.x - 2.5) < 1e-3
    yield from hands.point_at((6, -3, 0))
    assert_at(2.5, -3, 0)
    yield from hands.press("P")
    assert_at(6, -3, 0)
    yield from hands.press("ESC")


def a_wall_prop_goes_round_a_corner(hands):
    new_level(crate_at=(-8, -8, 0))
    box("North", (12, 0.2, 5), (0, 4.1, 0))
    box("East", (0.2, 8, 5), (6.1, 0, 0))
    select(box("Sign", (1, 0.1, 0.6), (0, 3, 2)))
    call("drop", toward="WALL")
    assert_at(0, 3.95, 2, "Sign", within=1e-3)
    yield from hands.point_at((0, 4, 2.3))
    call("slide", toward="WALL")
    yield from hands.point_at((3, 4, 2.3))
    assert abs(named("Sign").location.y - 3.95) < 1e-3
    yield from hands.point_at((6, 0, 2.3))
    yield from hands.press("LEFTMOUSE")
    sign = named("Sign")
    assert np.allclose(sign.location, (5.95, 0, 2), atol=(1e-3, 0.2, 0.2))
    assert np.allclose(np.degrees(sign.rotation_euler), (0, 0, -90), atol=0.01)


def a_mug_stays_on_its_table_with_the_cursor_on_a_bevel(hands):
    new_level(lambda x, y: -0.3 * (np.abs(x - 3) < 0.01), cells=80, crate_at=(-8, -8, 0))
    select(box("Table", (3, 2, 1), (0, 0, 0)), box("Mug", (0.2, 0.2, 0.2), (-1, 0, 1)))
    yield from start(hands, "Table")
    for x in (2.87, 3.13):
        yield from hands.point_at((x, 0, -0.15))
        assert_at(x - 1, 0, 1, "Mug", within=0.2)
    yield from hands.press("ESC")


def snapping_gives_absolute_angles_and_a_wall_squares_the_prop(hands):
    new_level()
    box("Wall", (0.2, 12, 1.5), (3.1, 0, 0))
    named().rotation_euler.z = np.radians(20.1)
    yield from start(hands)
    yield from hands.press("WHEELUPMOUSE", ctrl=True)
    assert abs(heading() - 30) < 1e-3
    yield from hands.press("ESC")
    yield from start(hands)
    yield from hands.point_at((6, 0, 0))
    assert np.allclose((heading(), named().location.x), (0, 2.5), atol=1e-3)
    yield from hands.press("ESC")


def a_stamp_and_then_a_click_leave_no_duplicate(hands):
    new_level()
    yield from start(hands)
    yield from hands.point_at((3, 0, 0))
    yield from hands.press("D")
    assert len(bpy.data.objects) == 3
    yield from hands.press("LEFTMOUSE")
    assert len(bpy.data.objects) == 2
    assert_at(3, 0, 0)


def the_overlay_labels_the_heading_and_the_slope(hands):
    new_level(lambda x, y: x * np.tan(np.radians(10)))
    drawn, draw = [], blf.draw
    blf.draw = lambda font, text: (drawn.append(text), draw(font, text))
    yield from start(hands)
    yield from hands.press("WHEELUPMOUSE")
    yield from hands.press("ESC")
    blf.draw = draw
    assert drawn[-1] == "Heading 5°   Slope 10°"


def what_blocks_the_way_is_named_with_the_key_that_passes(hands):
    new_level()
    box("Wall", (0.2, 12, 1.5), (3.1, 0, 0))
    yield from start(hands)
    drawn, draw = [], blf.draw
    blf.draw = lambda font, text: (drawn.append(text), draw(font, text))
    yield from hands.point_at((6, 0, 0))
    blocked = drawn.copy()
    yield from hands.press("P")
    drawn.clear()
    yield from wait()
    yield from hands.press("ESC")
    blf.draw = draw
    assert "P: Pass through 'Wall'" in blocked
    assert set(drawn) == {"Heading 0°   Slope 0°"}


def many_props_are_seated_when_the_cursor_rests(hands):
    """They end across a ditch, which their sketches are down in."""
    new_level(lambda x, y: -0.2 * (np.abs(x - 3) < 0.01), cells=80, crate_at=(0, -7, 0))
    select(named(), *(box("Crate", (1, 1, 1), (0, 1.5 * row - 5, 0)) for row in range(9)))
    yield from start(hands)
    yield from hands.point_at((3, -7, -0.2), ctrl=True)
    yield from wait(25)
    assert_at(3, -7, 0)
    yield from hands.press("ESC")


def a_cancel_restores_everything_and_the_view_can_move_meanwhile(hands):
    new_level()
    before, view = named().matrix_basis.copy(), region().data.view_rotation.copy()
    for key in ("ESC", "RIGHTMOUSE"):
        yield from start(hands)
        yield from hands.point_at((2, -2, 0))
        yield from hands.press("D")
        yield from hands.point_at((13, -2, 0))
        assert_at(2, -2, 0)
        yield from hands.press("NUMPAD_4")
        yield from hands.press(key)
        assert (named().matrix_basis, len(bpy.data.objects), is_busy()) == (before, 2, False)
    assert region().data.view_rotation != view


def trackpad_scrolling_turns_the_prop(hands):
    new_level()
    view = region().data.view_rotation.copy()
    yield from start(hands)
    x, y = hands.place
    window().event_simulate("TRACKPADPAN", "NOTHING", x=x, y=y + 60)
    yield from hands.move_to(x, y)
    yield from hands.press("LEFTMOUSE")
    assert abs(heading() - 15) < 1e-3
    assert region().data.view_rotation == view


def industry_compatible_s_alt_and_right_button_zooms(hands):
    new_level()
    with in_view():
        bpy.utils.keyconfig_set(bpy.utils.preset_find("Industry_Compatible", "keyconfig"))
    try:
        yield from start(hands)
        distance = region().data.view_distance
        hands.send("LEFT_ALT", "PRESS", alt=True)
        hands.send("RIGHTMOUSE", "PRESS", alt=True)
        yield from wait()
        yield from hands.move_to(hands.place[0] + 40, hands.place[1] + 40, alt=True)
        hands.send("RIGHTMOUSE", "RELEASE", alt=True)
        hands.send("LEFT_ALT", "RELEASE")
        yield from wait()
        assert is_busy()
        assert region().data.view_distance != distance
        yield from hands.press("RIGHTMOUSE")
        assert not is_busy()
    finally:
        with in_view():
            bpy.utils.keyconfig_set(bpy.utils.preset_find("Blender", "keyconfig"))


def an_error_in_mid_drag_restores_the_scene(hands):
    new_level()
    drag = module("actions.slide").Drag
    yield from start(hands)
    yield from hands.point_at((2, 2, 0))
    target, drag.target = drag.target, None
    yield from hands.point_at((3, 3, 0))
    drag.target = target
    assert_at(0, 0, 0)
    assert not is_busy()
    yield from hands.move_to(200, 200)  # Away from the error's pop-up.
    yield from hands.press("ESC")


def an_undo_in_a_second_window_ends_a_slide_or_a_bake(hands):
    new_level()
    with in_view():
        bpy.ops.wm.window_new()
    yield from wait()
    second = next(each for each in bpy.context.window_manager.windows if each != window())
    for name, options in [("slide", {}), ("follow", {"frame_end": 100_000, "offset": 2})]:
        checkpoint()
        yield from hands.point_at((0, 0, 0))
        call(name, **options)
        yield from hands.point_at((2, 2, 0))
        assert is_busy()
        heard = []  # Another add-on's handler, which must not be skipped.
        bpy.app.handlers.undo_pre.append(lambda *_, heard=heard: heard.append(True))
        with bpy.context.temp_override(window=second):
            bpy.ops.ed.undo()
        bpy.app.handlers.undo_pre.pop()
        assert heard
        yield from hands.point_at((3, 3, 0))
        assert not is_busy()
        assert_at(0, 0, 0)
    with bpy.context.temp_override(window=second):
        bpy.ops.wm.window_close()
    yield from wait()


CHECKS = [
    a_slide_confirms_as_one_undo_step,
    a_short_drag_is_a_nudge,
    it_stops_at_a_wall_glides_along_it_and_passes_through_on_a_key,
    a_wall_prop_goes_round_a_corner,
    a_mug_stays_on_its_table_with_the_cursor_on_a_bevel,
    snapping_gives_absolute_angles_and_a_wall_squares_the_prop,
    a_stamp_and_then_a_click_leave_no_duplicate,
    the_overlay_labels_the_heading_and_the_slope,
    what_blocks_the_way_is_named_with_the_key_that_passes,
    many_props_are_seated_when_the_cursor_rests,
    a_cancel_restores_everything_and_the_view_can_move_meanwhile,
    trackpad_scrolling_turns_the_prop,
    industry_compatible_s_alt_and_right_button_zooms,
    an_error_in_mid_drag_restores_the_scene,
    an_undo_in_a_second_window_ends_a_slide_or_a_bake,
]
