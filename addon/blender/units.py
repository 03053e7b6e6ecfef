"""Lengths in the scene's own unit."""

import bpy

from . import current

TOLERANCE_METRES = 0.01  # Things that were set down by hand are this near to touching.


def metres(length: float) -> float:
    """A length in metres as scene units."""
    units = current.scene().unit_settings
    return length / (1.0 if units.system == "NONE" else units.scale_length)


def distance_text(length: float, area: bool = False) -> str:
    """A length or an area in scene units, as the scene shows those."""
    units = current.scene().unit_settings
    if units.system == "NONE":
        return f"{length:.4g}"
    return bpy.utils.units.to_string(
        units.system, "AREA" if area else "LENGTH", length * units.scale_length ** (1 + area), precision=3
    )
