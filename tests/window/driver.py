"""Drives a real Blender window with simulated events. A script is a generator that yields to let Blender work."""

import os
import sys
import traceback
from importlib import import_module

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

PACKAGE = "bl_ext.user_default.groundsnap"
TICK = 0.02


def module(name):
    """A module of the installed extension."""
    return import_module(f"{PACKAGE}.addon.{name}")


def window():
    return bpy.context.window_manager.windows[0]


def area():
    return next(each for each in window().screen.areas if each.type == "VIEW_3D")


def region(kind="WINDOW"):
    return next(each for each in area().regions if each.type == kind)


def in_view():
    return bpy.context.temp_override(window=window(), area=area(), region=region())


def wait(ticks=3):
    for _ in range(ticks):
        area().tag_redraw()
        yield


class Hands:
    def __init__(self):
        self.place = (300, 300)

    def send(self, kind, value, **keys):
        window().event_simulate(kind, value, x=self.place[0], y=self.place[1], **keys)

    def move_to(self, x, y, ticks=3, **keys):
        self.place = (round(x), round(y))
        self.send("MOUSEMOVE", "NOTHING", **keys)
        yield from wait(ticks)

    def point_at(self, point, **keys):
        view = region()
        x, y = location_3d_to_region_2d(view, view.data, point)
        yield from self.move_to(view.x + x, view.y + y, **keys)

    def press(self, kind, **keys):
        self.send(kind, "PRESS", **keys)
        if "WHEEL" not in kind:
            self.send(kind, "RELEASE", **keys)
        yield from wait()


def look(target, distance, pitch=1.1, heading=0.0):
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", target, distance
    view.view_rotation = Euler((pitch, 0, heading)).to_quaternion()
    view.update()


def select(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0] if objects else None


def call(name, **options):
    """Run an operator as its button does."""
    with in_view():
        return getattr(bpy.ops.groundsnap, name)("INVOKE_DEFAULT", True, **options)


def checkpoint():
    with in_view():
        bpy.ops.ed.undo_push()


def is_busy():
    return any(each.bl_idname.startswith("GROUNDSNAP") for each in window().modal_operators)


def open_panels(*names):
    """Python cannot open or close a panel, so register all anew, with the named ones or else all open."""
    kinds = [kind for kind in module("ui.panels").CLASSES if getattr(kind, "bl_region_type", "") == "UI"]
    for kind in reversed(kinds):
        bpy.utils.unregister_class(kind)
    for kind in kinds:
        kind.bl_options = set() if kind.bl_label in names or not names else {"DEFAULT_CLOSED"}
        kind.bl_idname = getattr(kind, "bl_idname", kind.__name__) + "2"
        bpy.utils.register_class(kind)
    return kinds


def show_sidebar():
    area().spaces.active.show_region_ui = True
    yield from wait()
    region("UI").active_panel_category = "Ground Snap"
    yield from wait()


def run(script):
    """Install the zip named after `--`, run the script and exit. Any traceback, even in a draw, is a failure."""

    def leave(status):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)

    def fail(*error):
        traceback.print_exception(*error)
        leave(1)

    def steps():
        yield from wait()
        archive = os.path.abspath(sys.argv[sys.argv.index("--") + 1])
        with in_view():
            bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
        while PACKAGE not in bpy.context.preferences.addons:
            yield
        bpy.data.batch_remove(list(bpy.data.objects))
        hands = Hands()
        yield from hands.press("ESC")  # Closes the splash screen.
        yield from script(hands)
        leave(0)

    def tick():
        next(pending)
        return TICK

    sys.excepthook, pending = fail, steps()
    bpy.context.preferences.view.smooth_view, bpy.context.preferences.system.viewport_aa = 0, "OFF"
    bpy.app.timers.register(tick, first_interval=0.5, persistent=True)
