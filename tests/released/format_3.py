"""All that format 3 adds. `format_3.blend` is the scene that `dress` left under release 3.0, on Blender 4.2."""

from scenery import cube, land

from addon.cli.sample_level import curve

SIDEBAR = {"contact": "AUTO", "align": "AUTO", "push_clear": True, "carry": True}


def dress(groundsnap):
    """On flat ground."""
    land(cells=10)
    cube("Zone", (0, 0, 1), (4, 4, 2))["groundsnap_thing"] = "HELPER"
    table, mug = cube("Table", (0, 0, 3), (2, 1, 0.8)), cube("Mug", (0.5, 0, 5), (0.1, 0.1, 0.1))
    groundsnap.drop([table, mug], **SIDEBAR)
    groundsnap.flatten([cube("House", (5, 5, 5), (3, 3, 2))], blend=2)
    groundsnap.place_along(curve("Line", [(-8, -8, 5), (-4, -8, 5)]), cube("Fence", (0, 30, 0), (2, 0.1, 1)), **SIDEBAR)
    groundsnap.paint([cube("Crate", (0, 40, 0))], [(-6, 4)], **SIDEBAR)
    groundsnap.mark_collisions(cube("A", (0, 50, 0)), cube("B", (0.5, 50.2, 0.3)), markers="AVERAGE")
