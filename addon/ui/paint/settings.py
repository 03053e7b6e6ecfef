"""The settings of the brush and of Swap, which are saved with the scene."""

import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, FloatVectorProperty, IntProperty, PointerProperty

from ...actions.paint import MAX_WEIGHT, RADIUS_WIDTHS, SCALES, SPACING_WIDTHS, Brush, Stroke
from ...blender.units import metres
from ...core.things.engines import engine_name
from ...core.tolerances import MAX_COORDINATE
from ..options import NO_LIMIT
from ..task import redraw

STEEPEST = math.radians(45)
MOST_WEIGHTS = 32  # Blender allows no longer a list of numbers.
# The radius and the gap that suit the models, as the brush last saw them. Each holds until the user sets their own.
fitted = {"radius_metres": RADIUS_WIDTHS, "spacing_metres": SPACING_WIDTHS}


def _distance(key: str, name: str, description: str) -> Any:
    """It is stored in metres, so that it suits a centimetre scene too."""
    return FloatProperty(
        name=name,
        description=description,
        subtype="DISTANCE",
        min=0,
        max=MAX_COORDINATE,
        default=fitted[key],
        get=lambda self: metres(getattr(self, key) if self.is_property_set(key) else fitted[key]),
        set=lambda self, value: setattr(self, key, value / metres(1)),
        update=lambda _, context: redraw(context),
    )


def _is_fitted(brush: Any) -> bool:
    return not any(map(brush.is_property_set, fitted))


def _set_fitted(brush: Any, is_fitted: bool) -> None:
    for key, value in fitted.items():
        if is_fitted:
            brush.property_unset(key)
        elif not brush.is_property_set(key):
            setattr(brush, key, value)


def _listed_models(context: Any) -> list[str]:
    """The names of the models that a weight can be set for."""
    collection = brush_settings(context).models
    objects = set(collection.all_objects if collection else context.selected_objects)
    names = [obj.name for obj in objects if obj.parent not in objects]
    return sorted(name for name in names if not engine_name(name).is_companion)[:MOST_WEIGHTS]


def _weights(brush: Any) -> dict[str, float]:
    return {each.name: each.weight for each in brush.stored_weights}


def _listed_weights(brush: Any) -> list[float]:
    stored = _weights(brush)
    listed = [stored.get(name, 1.0) for name in _listed_models(bpy.context)]
    return listed + [1.0] * (MOST_WEIGHTS - len(listed))


def _set_listed_weights(brush: Any, weights: list[float]) -> None:
    stored = _weights(brush)
    for name, weight in zip(_listed_models(bpy.context), weights):
        if weight != stored.get(name, 1):
            entry = brush.stored_weights.get(name) or brush.stored_weights.add()
            entry.name, entry.weight = name, weight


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


class GroundSnapWeight(bpy.types.PropertyGroup):
    """It is kept on the scene under its model's name, since nothing can be stored on a linked model."""

    if not TYPE_CHECKING:
        weight: FloatProperty(default=1, min=0, max=MAX_WEIGHT)


class GroundSnapBrush(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        models: PointerProperty(
            name="Models", description="The collection to paint from. Empty is the selection", type=bpy.types.Collection
        )
        radius_metres: FloatProperty(options={"HIDDEN"})
        spacing_metres: FloatProperty(options={"HIDDEN"})
        radius: _distance("radius_metres", "Radius", "How far around the cursor a drag paints")
        spacing: _distance("spacing_metres", "Gap", "The least gap from a copy to any other prop")
        is_fitted: BoolProperty(
            name="Fit to Models",
            description="The radius and the gap follow the size of the models, until you set them",
            get=_is_fitted,
            set=_set_fitted,
        )
        stored_weights: CollectionProperty(type=GroundSnapWeight, options={"HIDDEN"})
        weights: FloatVectorProperty(
            name="Weight",
            description="How often this model is picked, beside the others. Zero leaves it out",
            size=MOST_WEIGHTS,
            default=[1] * MOST_WEIGHTS,
            min=0,
            max=MAX_WEIGHT,
            soft_max=10,
            step=10,
            get=_listed_weights,
            set=_set_listed_weights,
        )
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


def read_brush(context: Any) -> Brush:
    own = brush_settings(context)
    radius = own.radius if own.is_property_set("radius_metres") else None
    spacing = own.spacing if own.is_property_set("spacing_metres") else None
    return Brush(radius, spacing, sorted((own.scale_min, own.scale_max)), _weights(own))


def fit_to(stroke: Stroke) -> None:
    width = stroke.width / metres(1)
    fitted.update(radius_metres=RADIUS_WIDTHS * width, spacing_metres=SPACING_WIDTHS * width)


def draw_weights(layout: Any, context: Any) -> None:
    names = _listed_models(context)
    if len(names) > 1:
        layout.label(text="Weights")
        column = layout.column(align=True)
        for index, name in enumerate(names):
            column.prop(brush_settings(context), "weights", index=index, text=name, translate=False)


def draw_brush(layout: Any, context: Any) -> None:
    """In a column, or in the row of the tool's header."""
    brush = brush_settings(context)
    layout.prop(brush, "models", placeholder="The selection")
    layout.prop(brush, "radius")
    layout.prop(brush, "spacing")
    layout.prop(brush, "is_fitted")
    scales = layout.column(align=True) if layout.direction == "VERTICAL" else layout.row(align=True)
    scales.prop(brush, "scale_min")
    scales.prop(brush, "scale_max")
    layout.prop(brush, "random_yaw")
    layout.prop(brush, "max_slope")


def install(undo: ExitStack) -> None:
    scene: Any = bpy.types.Scene
    scene.groundsnap_brush = PointerProperty(type=GroundSnapBrush)
    undo.callback(delattr, scene, "groundsnap_brush")


CLASSES = (
    GroundSnapWeight,
    GroundSnapBrush,
)
