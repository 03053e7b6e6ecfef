"""The sidebar, the pie menu and the shortcuts."""

import bpy
import numpy as np
from driver import area, call, module, region, select, show_sidebar, wait
from stage import assert_at, box, named, new_level

SCAN_PIXELS = 4


class GROUNDSNAP_PT_probe(bpy.types.Panel):
    """A switch under all the add-on's buttons, which tells where a click lands."""

    bl_space_type, bl_region_type, bl_category, bl_label = "VIEW_3D", "UI", "Ground Snap", "Probe"
    bl_options = {"HIDE_HEADER"}
    bl_parent_id = "GROUNDSNAP_PT_tools"

    def draw(self, context):
        self.layout.prop(context.scene, "use_gravity", toggle=True)


def hits_the_probe(hands, y):
    before = bpy.context.scene.use_gravity
    yield from hands.move_to(region("UI").x + 100, y, ticks=2)
    yield from hands.press("LEFTMOUSE")
    return bpy.context.scene.use_gravity != before


def no_selection_or_result_moves_a_button(hands):
    new_level()
    lost = [box(f"Lost with a name that is far too long {number}", (1, 1, 1), (50, 0, 0)) for number in range(3)]
    sections = module("ui.panels.sections").CLASSES
    for kind in sections:  # The probe is found from below, and a click would open these.
        bpy.utils.unregister_class(kind)
    bpy.utils.register_class(GROUNDSNAP_PT_probe)
    select()
    yield from show_sidebar()
    yield from wait(10)
    edge = region("UI").y + region("UI").height - 560
    assert not (yield from hits_the_probe(hands, edge))
    while not (yield from hits_the_probe(hands, edge)):
        edge += SCAN_PIXELS
        assert edge < region("UI").y + region("UI").height - 300
    for objects, action in [([named()], "drop"), (lost, "drop"), (lost, "set_rule")]:
        select(*objects)
        call(action)
        yield from wait(10)
        assert (yield from hits_the_probe(hands, edge))
        assert not (yield from hits_the_probe(hands, edge - 2 * SCAN_PIXELS))
    bpy.utils.unregister_class(GROUNDSNAP_PT_probe)
    for kind in sections:
        bpy.utils.register_class(kind)
    area().spaces.active.show_region_ui = False


def a_keyboard_with_no_end_key_drops_and_reaches_the_main_jobs(hands):
    new_level(lambda x, y: 0.2 * x, crate_at=(-9, -9, 0))
    select(box("Pine", (0.5, 0.5, 4), (0, 0, 3)))
    assert module("ui.menus").drop_hint(bpy.context).startswith("End or Alt V drops")
    yield from hands.point_at((0, 0, 0))
    yield from hands.press("V", alt=True)
    assert_at(0, 0, -0.05, "Pine")
    for side in (1, -1):  # Mark Collisions, and then Align to Normal.
        yield from hands.point_at((0, 0, 0))
        yield from hands.press("V", shift=True)
        yield from hands.move_to(hands.place[0] + 110 * side, hands.place[1] - 110)
        yield from hands.press("LEFTMOUSE")
    assert any(obj.type == "EMPTY" for obj in bpy.data.objects)
    assert np.allclose(named("Pine").rotation_euler, (0, -np.arctan(0.2), 0), atol=1e-4)


CHECKS = [a_keyboard_with_no_end_key_drops_and_reaches_the_main_jobs, no_selection_or_result_moves_a_button]
