"""Acts out the manual's pictures in a real Blender window. tools/record_pictures.sh runs it."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "window"))

from driver import Hands, area, call, in_view, look, module, open_panels, run, select, show_sidebar, wait

FOLDER = Path(sys.argv[-1])
Steps = Iterator[None]


def shoot(name: str) -> Steps:
    yield from wait(4)
    shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / f"{name}.xwd")


def named(*prefixes: str) -> list[Any]:
    return [obj for obj in bpy.data.objects if obj.name.startswith(prefixes)]


def set_up_view() -> Steps:
    with in_view():
        bpy.ops.screen.screen_full_area()
    yield from wait()
    space = area().spaces.active
    space.show_gizmo = space.overlay.show_text = space.overlay.show_cursor = space.overlay.show_floor = False
    space.overlay.show_axis_x = space.overlay.show_axis_y = space.overlay.show_object_origins = False
    space.overlay.show_relationship_lines = space.show_region_tool_header = False
    space.shading.show_shadows, space.shading.studio_light = True, "outdoor.sl"
    bpy.context.scene.view_settings.view_transform = "Standard"
    bpy.context.scene.view_settings.exposure = 0.6


def the_panel(hands: Hands) -> Steps:
    level = module("cli.sample_level")
    _, props = level.build()
    bpy.data.batch_remove(named("Sun", "Camera"))
    lost = level.add("Signpost", level.models()["Fence"], (14.5, -3, 2))
    open_panels("Place", "Options", "Collisions")
    yield from show_sidebar()
    look((3.4, -3, 0), 37)
    select(*props[::-1], lost)
    yield from wait()
    yield from hands.point_at((0, -12, 0))
    yield from hands.press("END")
    yield from shoot("panel")
    bpy.data.objects.remove(lost)
    bpy.context.window_manager.groundsnap.result = ""


def collisions(hands: Hands) -> Steps:
    open_panels("Collisions", "Markers", "Prop Rule", "Animation")
    (boulder,) = named("Boulder")
    boulder.location.z -= 0.35
    select(boulder, *named("Terrain"))
    look(boulder.location, 9)
    call("mark_collisions")
    yield from shoot("collisions")
    sidebar = bpy.context.scene.groundsnap
    sidebar.markers, sidebar.response, sidebar.direction = "CONTACTS", True, (1, 0, -1)
    call("mark_collisions")
    yield from shoot("contacts")
    call("clear_markers")
    call("redrop")


def the_check(hands: Hands) -> Steps:
    open_panels("Level Check")
    objects = bpy.data.objects
    objects["Tree.002"].location.z += 1.1
    objects["Crate.003"].location.z -= 0.75
    objects["Crate.002"].location.x -= 0.8
    objects["Crate.002"].location.y += 0.4
    objects["Slab"].location.x = -15.5
    call("check")
    bpy.context.window_manager.groundsnap.active_finding = 1
    look((1.5, -3, 0), 38)
    yield from shoot("check")
    call("fix")
    bpy.context.scene.groundsnap.show_findings = False


def sliding(hands: Hands) -> Steps:
    area().spaces.active.show_region_ui = False
    select(bpy.data.objects["Car"])
    look((0.5, -4, 0), 24, pitch=1.15)
    hills = module("cli.sample_level").hills
    call("slide")
    for frame, along in enumerate(np.linspace(0, 2 * np.pi, 40, endpoint=False)):
        x, y = 2.4 + 2.3 * np.sin(along), -5.5 + 4 * np.cos(along)
        yield from hands.point_at((x, y, hills(x, y)), ticks=1)
        for _ in range(2 - (frame % 5 == 0)):
            hands.send("WHEELDOWNMOUSE", "PRESS")
        yield from shoot(f"slide-{frame:02}")
    yield from hands.press("ESC")


def contact_modes(hands: Hands) -> Steps:
    level = module("cli.sample_level")
    bpy.data.batch_remove(list(bpy.data.objects))
    models = level.models()
    models["Centred"] = level.model("Centred", ("box", level.PLANK, (1.3, 1.3, 1.3), (0, 0, 0)))
    shown = [("REST", "Centred"), ("ORIGIN", "Centred"), ("EMBED", "Tree"), ("WHEELS", "Car"), ("SETTLE", "Slab")]
    for index, (contact, name) in enumerate(shown):
        ground = level.terrain(lambda x, y: 0.25 * x + 0.2 * np.sin(2.2 * x + 1), 4.6, 12)
        prop = level.add(contact, models[name], (5 * index - 10, 0, 3))
        ground.location.x, ground.scale.y = prop.location.x, 0.6
        prop.rotation_euler = (0, 0.7 * (contact == "SETTLE"), np.pi / 2 * (contact == "WHEELS"))
        select(prop)
        call("drop", contact=contact, align="UPRIGHT" if contact == "EMBED" else "FOOTPRINT")
        label = level.add("Label", bpy.data.curves.new("Label", "FONT"), (5 * index - 10, -2, -1.5))
        label.data.body, label.data.align_x, label.data.size = contact.title(), "CENTER", 0.7
        label.rotation_euler.x = np.pi / 2
    select()
    look((-0.5, 0, 1), 19.5, pitch=1.3)
    area().spaces.active.region_3d.view_perspective = "ORTHO"
    area().spaces.active.overlay.show_overlays = False
    yield from shoot("contact-modes")


def script(hands: Hands) -> Steps:
    yield from set_up_view()
    for part in (the_panel, collisions, the_check, sliding, contact_modes):
        yield from part(hands)


run(script)
