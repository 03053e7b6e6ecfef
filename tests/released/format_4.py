"""All that format 4 adds. `format_4.blend` is the scene that `dress` left under release 4.0, on Blender 4.2."""

from scenery import block, hut, land

from addon.cli.sample_level import curve

SIDEBAR = {"contact": "AUTO", "align": "AUTO", "push_clear": True, "carry": True}


def dress(groundsnap):
    """On flat ground."""
    land(cells=10)
    groundsnap.drop(hut(z=3), **SIDEBAR)
    block("Arena", (6, -4, 0), (3, 3, 2))["groundsnap_thing"] = "KEEP_CLEAR"
    block("Chest", (6, -4, 0), (1, 1, 1))
    groundsnap.flatten([block("House", (6, 6, 5), (3, 3, 2))], blend=2)
    line, pole = curve("Line", [(-8, -8, 5), (-3.9, -8, 5)]), block("Pole", (0, 30, 0), (0.2, 0.2, 3))
    groundsnap.place_along(line, pole, spacing=2, turn=0.5, **SIDEBAR)
    groundsnap.paint([block("Crate", (0, 40, 0), (1, 1, 1))], [(-6, 4)], **SIDEBAR)
