"""Acts out the manual's pictures in a real Blender window. tools/record_pictures.sh runs it."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "window"))

from driver import Hands, area, call, in_view, is_busy, look, module, open_panels, run, select, show_sidebar, wait

FOLDER = Path(sys.argv[-1])
Steps = Iterator[None]


def shoot(name: str) -> Steps:
    yield from wait(2)
    shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / f"{name}.xwd")


def named(*prefixes: str) -> list[Any]:
    return [obj for obj in bpy.data.objects if obj.name.startswith(prefixes)]


def set_up_view() -> Steps:
    with in_view():
        bpy.ops.screen.screen_full_area()
    yield from wait()
    space = area().spaces.active
    bpy.context.preferences.system.viewport_aa = "FXAA"
    space.show_region_hud = space.show_gizmo = space.overlay.show_text = space.overlay.show_cursor = (
        space.overlay.show_floor
    ) = False
    space.overlay.show_axis_x = space.overlay.show_axis_y = space.overlay.show_object_origins = False
    space.overlay.show_relationship_lines = space.show_region_tool_header = False
    space.shading.show_shadows, space.shading.studio_light = True, "outdoor.sl"
    bpy.context.scene.view_settings.view_transform = "Standard"
    bpy.context.scene.view_settings.exposure = 0.6


def do(name: str, **options: Any) -> Steps:
    call(name, **options)
    while is_busy():
        yield


def hillside(hands: Hands) -> Steps:
    farm = module("cli.sample_farm").build_farm()
    yield from show_sidebar()
    look((3.2, -2, 0), 40)
    select(*farm.props, farm.house, *farm.stones)
    yield from hands.point_at((0, -14, 0))
    yield from shoot("before")
    yield from do("drop")
    yield from shoot("after")
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.data.orphans_purge(do_recursive=True)

    farm = module("cli.sample_farm").build_farm()
    open_panels("Ground Snap", "Landscape")
    for chosen, name, options in [
        (farm.props, "drop", {}),
        (farm.stones, "drop", {"contact": "PILE"}),
        ([farm.panel, farm.boundary], "place_along", {}),
        ([farm.house], "flatten", {}),
    ]:
        select(*chosen)
        yield from do(name, **options)
    yield from shoot("hillside")


def collisions(hands: Hands) -> Steps:
    open_panels("Ground Snap", "Collisions")
    (boulder,) = named("Boulder")
    boulder.location.z -= 0.35
    select(boulder, *named("Terrain"))
    look(boulder.location, 9)
    call("live_collisions")
    yield from wait(10)
    yield from shoot("collisions")
    sidebar = bpy.context.scene.groundsnap
    sidebar.markers, sidebar.response, sidebar.direction = "CONTACTS", True, (1, 0, -1)
    call("mark_collisions")
    yield from wait(10)
    yield from shoot("contacts")
    call("clear_markers")


def the_check(hands: Hands) -> Steps:
    open_panels("Ground Snap", "Findings")
    objects = bpy.data.objects
    objects["Tree.001"].location.z += 1.1
    objects["Boulder"].location.z -= 1
    objects["Crate.002"].location = (-2.5, 0.2, objects["House"].location.z)
    select()
    yield from do("check")
    bpy.context.window_manager.groundsnap.active_finding = 1
    look((2.5, -3, 0), 38)
    yield from shoot("check")
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "farm.blend"), copy=True)
    yield from do("fix")
    call("clear_findings")


def fences(hands: Hands) -> Steps:
    level = module("cli.sample_level")
    bpy.data.batch_remove(list(bpy.data.objects))
    level.terrain(lambda x, y: 1.3 * np.sin(x / 4.5) + 0.15 * y)
    panel = level.add("Fence", level.models()["Fence"], (0, 60, 0))
    open_panels("Landscape")
    for y, stepped in [(-6, False), (1, True)]:
        select(panel, level.curve("Line", [(-12, y, 0), (0, y + 2, 0), (12, y, 0)]))
        yield from do("place_along", stepped=stepped)
    select()
    look((3, -2, 0), 30, pitch=1.2)
    yield from shoot("fence")


def room(hands: Hands) -> Steps:
    level = module("cli.sample_level")
    bpy.data.batch_remove(list(bpy.data.objects))
    open_panels("Ground Snap")

    def copies(name: str, pieces: list[Any], places: list[Any]) -> list[Any]:
        mesh = level.model(name, *pieces)
        return [level.add(name, mesh, at) for at in places]

    copies("Floor", [("box", level.STONE, (8.4, 6.4, 0.2), (0, 0, -0.1))], [(0, 0, 0)])
    copies("Wall", [("box", level.WHITE, (8.4, 0.2, 3), (0, 0, 1.5))], [(0, 3.1, 0)])
    copies("Wall", [("box", level.WHITE, (0.2, 6, 3), (0, 0, 1.5))], [(-4.1, 0, 0), (4.1, 0, 0)])
    legs = [("box", level.WOOD, (0.1, 0.1, 0.8), (x, y, 0.4)) for x in (-0.9, 0.9) for y in (-0.4, 0.4)]
    props = copies("Table", [*legs, ("box", level.PLANK, (2.1, 1.1, 0.08), (0, 0, 0.84))], [(0, 0.8, 0.5)])
    props += copies("Mug", [("tube", level.PAINT, (0.2, 0.2, 0.25), (0, 0, 0))], [(x, 0.8, 2) for x in (-0.6, 0, 0.7)])
    props += copies("Barrel", [("tube", level.WOOD, (0.9, 0.9, 1.2), (0, 0, 0))], [(-3.9, 2.8, 1), (-3.2, 2.6, 1)])
    frame = [("box", level.WOOD, (1.1, 0.06, 0.8), (0, 0, 0)), ("box", level.GRASS, (0.9, 0.08, 0.6), (0, 0, 0))]
    props += copies("Painting", frame, [(-1.2, 2.2, 2), (1.2, 2.4, 2)])
    places = [(3 + 0.4 * np.cos(2.4 * i), 2 + 0.4 * np.sin(2.4 * i), 0.5 + 0.3 * i) for i in range(18)]
    select(*props)
    yield from do("drop")
    select(*copies("Brick", [("box", level.PAINT, (0.7, 0.35, 0.25), (0, 0, 0))], places))
    yield from do("drop", contact="PILE")
    look((1.1, 0, 0.6), 14, pitch=1.05)
    select(props[0])
    yield from wait()
    yield from hands.point_at((0, 0.8, 0))
    call("slide")
    yield from hands.point_at((-1, -1.2, 0))
    yield from hands.press("WHEELUPMOUSE", ctrl=True)
    yield from shoot("room")
    yield from hands.press("ESC")


def sliding(hands: Hands) -> Steps:
    area().spaces.active.show_region_ui = False
    select(bpy.data.objects["Car"])
    look((0.5, -4, 0), 24, pitch=1.15)
    hills = module("cli.sample_level").hills
    yield from wait()
    yield from hands.point_at(bpy.data.objects["Car"].location)
    call("slide")
    for frame, along in enumerate(np.linspace(0, 2 * np.pi, 24, endpoint=False)):
        x, y = 2 + 2 * np.sin(along), -4.5 + 1.6 * np.cos(along)
        yield from hands.point_at((x, y, hills(x, y)), ticks=1)
        for _ in range(3):
            hands.send("WHEELDOWNMOUSE", "PRESS")
        yield from shoot(f"slide-{frame:02}")
    yield from hands.press("ESC")
    area().spaces.active.show_region_ui = True


def contact_modes(hands: Hands) -> Steps:
    level, area().spaces.active.show_region_ui = module("cli.sample_level"), False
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
    for part in (hillside, collisions, the_check, sliding, fences, room, contact_modes):
        yield from part(hands)


run(script)
