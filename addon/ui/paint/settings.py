"""The settings of the brush and of Swap, which are saved with the scene."""

import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, PointerProperty

from ...actions.paint import SCALES
from ...blender.units import metres
from ...core.tolerances import MAX_COORDINATE
from ..options import NO_LIMIT

RADIUS_METRES, SPACING_METRES = 2.0, 0.3
STEEPEST = math.radians(45)


def _distance(key: str, name: str, description: str, default: float) -> Any:
    """It is stored in metres, so that its default suits a centimetre scene too."""
    return FloatProperty(
        name=name,
        description=description,
        subtype="DISTANCE",
        min=0,
        max=MAX_COORDINATE,
        default=default,
        get=lambda self: metres(getattr(self, key)),
        set=lambda self, value: setattr(self, key, value / metres(1)),
    )


def scale_property(name: str, default: float, **more: Any) -> Any:
    description = "Each copy is scaled by a random factor from the least to the most"
    return FloatProperty(name=name, description=description, default=default, min=SCALES[0], max=SCALES[1], **more)


def fit_property(**more: Any) -> Any:
    description = "Stretch each copy to the width, length and height of the prop that it replaces, as for a blockout"
    return BoolProperty(name="Fit Size", description=description, **more)


def _angle(name: str, description: str, default: float, most: float) -> Any:
    return FloatProperty(
        name=name, description=description, subtype="ANGLE", default=default, min=0, max=most, step=100
    )


class GroundSnapBrush(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        models: PointerProperty(
            name="Models", description="The collection to paint from. Empty is the selection", type=bpy.types.Collection
        )
        radius_metres: FloatProperty(default=RADIUS_METRES, options={"HIDDEN"})
        spacing_metres: FloatProperty(default=SPACING_METRES, options={"HIDDEN"})
        radius: _distance("radius_metres", "Radius", "How far around the cursor a drag paints", RADIUS_METRES)
        spacing: _distance("spacing_metres", "Gap", "The least gap from a copy to any other prop", SPACING_METRES)
        scale_min: scale_property("Scale Min", 1)
        scale_max: scale_property("Max", 1)
        random_yaw: _angle("Random Yaw", "Turn each copy by up to this, either way", math.pi, math.pi)
        max_slope: _angle("Max Slope", "Leave steeper ground bare. 90° is no limit", STEEPEST, NO_LIMIT)
        seed: IntProperty(options={"HIDDEN"})  # Each stroke takes the next.
        swap_models: PointerProperty(
            name="Models",
            description="The collection to pick replacements from. Empty is the active object",
            type=bpy.types.Collection,
        )
        swap_fit: fit_property()


def brush_settings(context: Any) -> Any:
    return context.scene.groundsnap_brush


def draw_brush(layout: Any, context: Any) -> None:
    """In a column, or in the row of the tool's header."""
    brush = brush_settings(context)
    layout.prop(brush, "models", placeholder="The selection")
    layout.prop(brush, "radius")
    layout.prop(brush, "spacing")
    scales = layout.column(align=True) if layout.direction == "VERTICAL" else layout.row(align=True)
    scales.prop(brush, "scale_min")
    scales.prop(brush, "scale_max")
    layout.prop(brush, "random_yaw")
    layout.prop(brush, "max_slope")


def install(undo: ExitStack) -> None:
    scene: Any = bpy.types.Scene
    scene.groundsnap_brush = PointerProperty(type=GroundSnapBrush)
    undo.callback(delattr, scene, "groundsnap_brush")


CLASSES = (GroundSnapBrush,)
