"""All that format 2 adds. `format_2.blend` is the scene that `dress` left under release 2.0, on Blender 4.2."""

import bpy
from scenery import cube, land, select

from addon.cli.sample_level import curve, scatter


def dress(groundsnap):
    """On ground that rises 1 in 4 along X."""
    land(lambda x, y: x / 4)
    groundsnap.flatten([cube("House", (4, 5, 5), (3, 3, 2))], blend=2)
    groundsnap.place_along(curve("Road", [(-8, -8, 5), (0, -8, 5)]), cube("Lamp", (0, 30, 0)), spacing=8, align="KEEP")
    stones = scatter("Stones", cube("Stone", (0, 40, 0)), [(-8, 0, 5), (0, 0, 5)])
    groundsnap.drop([stones], instances=True, align="KEEP")
    select(thing := cube("Thing", (4, -4, 5)))
    bpy.ops.groundsnap.set_kind(kind="POLE")
    groundsnap.drop([thing], contact="AUTO", align="AUTO")
    sign = cube("Sign", (7, 5, 2), (0.1, 1, 0.5))
    groundsnap.set_rule([sign], preset="WALL")
    groundsnap.drop([sign])
    bpy.context.scene.groundsnap.toward, bpy.context.scene.groundsnap.contact = "CENTER", "PILE"
