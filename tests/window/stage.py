"""Small scenes for the window tests. An undo replaces every object, so they are looked up by name."""

import bpy
import numpy as np
from driver import checkpoint, in_view, look, module, select


def named(name="Crate"):
    return bpy.data.objects[name]


def box(name, size, at, heading=0.0):
    """Its origin is at the middle of its bottom."""
    level = module("cli.sample_level")
    obj = level.add(name, level.model(name, ("box", level.PLANK, size, (0, 0, size[2] / 2))), at)
    obj.rotation_euler.z = np.radians(heading)
    return obj


def new_level(height=lambda x, y: 0 * x, cells=10, crate_at=(0, 0, 0)):
    """Ground with a selected crate on it, seen from the south."""
    bpy.data.batch_remove(list(bpy.data.objects))
    module("actions.mark").clear_markers()
    with in_view():
        bpy.ops.wm.tool_set_by_id(name="builtin.select_box")
    module("cli.sample_level").terrain(height, 20, cells)
    select(box("Crate", (1, 1, 1), crate_at))
    look((0, 0, 0), 30, pitch=0.7)
    checkpoint()


def assert_at(x, y, z, name="Crate", within=0.08):
    """A pixel is about 3 cm in plan, but the height is exact."""
    place = named(name).location
    assert np.allclose(place[:2], (x, y), rtol=0, atol=within), place
    assert abs(place.z - z) < 2e-4, place
