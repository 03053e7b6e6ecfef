"""Live collisions and marked results, by mouse and keyboard."""

import time
from contextlib import contextmanager

import bpy
import numpy as np
from driver import call, checkpoint, module, region, select, wait, window
from stage import box, named, new_level


def state():
    return bpy.context.window_manager.groundsnap


def rows():
    return [(row.name, row.other_name, row.text) for row in state().pairs]


def settle():
    """Until a marked result has been looked at again."""
    deadline = time.monotonic() + 2 * module("ui.collisions.watch").QUIET_SECONDS
    while time.monotonic() < deadline:
        yield from wait()
    yield from wait()


def is_watched():
    watch = module("ui.collisions.watch")
    return watch._on_change in bpy.app.handlers.depsgraph_update_post or bpy.app.timers.is_registered(watch._on_timer)


@contextmanager
def calls_of(owner, name):
    """Lists the arguments of each call, which still goes through."""
    calls, function = [], getattr(owner, name)
    setattr(owner, name, lambda *arguments, **keywords: (calls.append(arguments), function(*arguments, **keywords))[1])
    try:
        yield calls
    finally:
        setattr(owner, name, function)


def type_move(hands, *keys):
    """Starts Blender's own Move along X, and types its distance."""
    yield from hands.point_at((0, 0, 0))
    for key in ("G", "X"):
        yield from hands.press(key)
    for key, character in keys:
        hands.send(key, "PRESS", unicode=character)
        hands.send(key, "RELEASE")
    yield from wait(6)


def level_with_a_wall():
    new_level()
    box("Wall", (2, 12, 3), (3.3, 0, -1))
    checkpoint()


def live_follows_a_move_and_mark_turns_it_into_empties(hands):
    level_with_a_wall()
    assert not is_watched()
    call("live_collisions")
    yield from wait(6)
    assert (state().collision, rows()) == ("Nothing collides", [])
    drawing = module("ui.drawing")
    with calls_of(drawing, "label") as labels, calls_of(drawing, "dots") as dots:
        yield from type_move(hands, ("TWO", "2"))
    assert rows() == [("Crate", "Wall", "20 cm")]
    assert labels[-1][1] == "20 cm"
    points = dots[-1][0]
    assert np.allclose(points[:, 0], 2.3, atol=1e-5)
    assert len(bpy.data.objects) == 3
    yield from hands.press("ESC")
    yield from wait()
    assert rows() == []

    yield from type_move(hands, ("TWO", "2"))
    yield from hands.press("RET")
    yield from wait()
    with calls_of(module("ui.collisions.watch"), "finding_collisions") as searches:
        yield from settle()
    assert not searches
    call("mark_collisions")
    yield from settle()
    empties = np.array([obj.location for obj in bpy.data.objects if obj.type == "EMPTY"])
    assert np.allclose(empties[np.lexsort(empties.round(4).T)], points[np.lexsort(points.round(4).T)], atol=1e-5)
    assert not state().live
    call("clear_markers")
    yield from settle()
    assert (is_watched(), state().collision) == (False, "")


def a_marked_result_goes_out_of_date_and_follows_undo(hands):
    level_with_a_wall()
    named().location.x = 2
    select(named(), named("Wall"))
    checkpoint()
    call("mark_collisions")
    yield from settle()
    select()
    state().active_pair = 0
    assert {obj.name for obj in bpy.context.selected_objects} == {"Crate", "Wall"}
    assert abs(region().data.view_location.x - 2.3) < 1e-3
    yield from type_move(hands, ("ONE", "1"))
    yield from hands.press("RET")
    yield from settle()
    assert state().collision_is_stale
    yield from hands.press("Z", ctrl=True)
    yield from settle()
    assert (state().collision_is_stale, len(rows())) == (False, 1)
    yield from hands.press("Z", ctrl=True)
    yield from settle()
    assert (is_watched(), rows()) == (False, [])
    yield from hands.press("Z", ctrl=True, shift=True)
    yield from settle()
    assert len(rows()) == 1
    call("clear_markers")


def live_follows_the_selection_the_options_the_frame_and_the_scene(hands):
    level_with_a_wall()
    crate, home = named(), window().scene
    for frame, x in [(2, 2), (1, 0)]:
        crate.location.x = x
        crate.keyframe_insert("location", frame=frame)
    call("live_collisions")
    yield from hands.point_at((0, 0, 0))
    yield from hands.press("RIGHT_ARROW")
    yield from wait()
    assert rows() == [("Crate", "Wall", "20 cm")]
    select(crate, box("Far", (1, 1, 1), (-8, 0, 0)))
    yield from wait(6)
    assert rows() == []
    home.groundsnap.unselected = True
    yield from wait(6)
    assert len(rows()) == 1
    other = bpy.data.scenes.new("Other")
    for scene, count in [(other, 0), (home, 1)] * 2:
        window().scene = scene
        yield from wait(6)
        assert len(rows()) == count
    bpy.data.scenes.remove(other)
    home.groundsnap.unselected, home.frame_current = False, 1
    call("live_collisions", on=False)
    yield from settle()
    assert (is_watched(), state().collision) == (False, "")


CHECKS = [
    live_follows_a_move_and_mark_turns_it_into_empties,
    live_follows_the_selection_the_options_the_frame_and_the_scene,
    a_marked_result_goes_out_of_date_and_follows_undo,
]
