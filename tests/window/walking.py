"""Walking through the findings, and what runs while no tool is in use."""

import bpy
import numpy as np
from driver import PACKAGE, area, call, checkpoint, in_view, is_busy, look, module, region, select, wait
from mathutils import Vector
from stage import box, named, new_level

# From the top left of the sidebar, in pixels.
NEXT, PREVIOUS, FIX, IGNORE = (190, 48), (70, 48), (70, 68), (190, 68)


def state():
    return bpy.context.window_manager.groundsnap


def click(hands, place):
    sidebar = region("UI")
    yield from hands.move_to(sidebar.x + place[0], sidebar.y + sidebar.height - place[1])
    yield from hands.press("LEFTMOUSE")
    while is_busy():
        yield
    yield from wait()


def check():
    call("check")
    while is_busy():
        yield
    yield from wait(20)


def active():
    return state().findings[state().active_finding].name


def the_findings_open_by_themselves_and_the_buttons_go_on(hands):
    new_level()
    for number, name in enumerate(["Barrel", "Chest", "Stool"]):
        box(name, (1 + number / 4, 1, 1), (3 * number - 3, 5, 4 - number))
    area().spaces.active.show_region_ui = False
    yield from wait()
    yield from check()
    assert region("UI").active_panel_category == "Findings"
    state().folded = False
    for button, name in [(NEXT, "Barrel"), (PREVIOUS, "Stool"), (NEXT, "Barrel"), (IGNORE, "Chest"), (FIX, "Stool")]:
        yield from click(hands, button)
        assert (active(), bpy.context.view_layer.objects.active.name) == (name, name)
    assert state().check_result.startswith("1 error in")
    assert [round(named(name).location.z, 3) for name in ("Barrel", "Chest", "Stool")] == [4, 0, 2]
    state().folded = True
    call("clear_findings")
    yield from wait()
    assert region("UI").active_panel_category == "Ground Snap"
    area().spaces.active.show_region_ui = False


def a_finding_in_a_closed_room_is_seen(hands):
    new_level(crate_at=(0, 0, 0.6))
    for heading, at in [(0, (0, 3, 0)), (0, (0, -3, 0)), (90, (3, 0, 0)), (90, (-3, 0, 0))]:
        box("Wall", (6, 0.2, 3), at, heading)
    box("Roof", (6.2, 6.2, 0.2), (0, 0, 3))
    yield from check()
    state().active_finding = [row.name for row in state().findings].index("Crate")
    view = region().data
    way = view.view_rotation @ Vector((0, 0, 1))
    eye = view.view_location + way * view.view_distance
    assert bpy.context.scene.ray_cast(bpy.context.evaluated_depsgraph_get(), eye, -way)[4] == named()
    bpy.context.scene.groundsnap.check_each = True
    yield from check()
    bpy.context.scene.groundsnap.check_each = False
    assert any((row.kind, row.severity) == ("OVERLAP", "ERROR") for row in state().findings)  # The walls' corners.
    call("clear_findings")
    area().spaces.active.show_region_ui = False


def a_terrain_that_is_duplicated_by_hand_keeps_its_pads(hands):
    def heights(name):
        mesh = named(name).evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        return [vertex.co.z for vertex in mesh.vertices]

    new_level(lambda x, y: 0.2 * x, cells=30)
    select(box("House", (4, 4, 3), (3, 3, 5)))
    call("flatten")
    select(named("Terrain"))
    checkpoint()
    before = heights("Terrain")
    yield from hands.point_at((0, 0, 0))
    yield from hands.press("D", shift=True)
    yield from hands.press("X")
    yield from hands.point_at((8, 0, 0))
    yield from hands.press("LEFTMOUSE")
    with in_view():
        bpy.ops.object.transform_apply()
    assert np.allclose(heights("Terrain.001"), before, atol=1e-4)
    bpy.data.batch_remove(list(bpy.data.objects))
    module("blender.edit.pad_duplicates").watch()  # As loading a file with no pads does.


def scrubbing_and_hiding_move_no_prop_that_is_kept_seated(hands):
    new_level(crate_at=(0, 0, 1))
    lift = box("Lift", (4, 4, 0.2), (0, 0, 0))
    call("drop")
    for frame, lift.location.z in [(3, 3), (1, 0)]:
        lift.keyframe_insert("location", frame=frame)
    call("keep_seated")
    look((0, 0, 0), 30, pitch=0.7)
    yield from hands.point_at((0, 0, 0))
    for key in ["RIGHT_ARROW"] * 2 + ["LEFT_ARROW"] * 2:
        yield from hands.press(key)
        named("Terrain").location.z -= 0.1
        yield from wait(8)
    for lift.hide_viewport in (True, False):
        yield from wait(8)
    assert abs(named().location.z - 0.2) < 1e-3
    call("keep_seated", on=False)


def nothing_follows_the_scene_while_no_tool_is_in_use(hands):
    new_level()
    yield from wait(30)
    handlers = [*bpy.app.handlers.depsgraph_update_post, *bpy.app.handlers.frame_change_post]
    ours = [each.__module__ for each in handlers if each.__module__.startswith(PACKAGE)]
    assert not ours, ours


CHECKS = [
    nothing_follows_the_scene_while_no_tool_is_in_use,
    the_findings_open_by_themselves_and_the_buttons_go_on,
    a_finding_in_a_closed_room_is_seen,
    a_terrain_that_is_duplicated_by_hand_keeps_its_pads,
    scrubbing_and_hiding_move_no_prop_that_is_kept_seated,
]
