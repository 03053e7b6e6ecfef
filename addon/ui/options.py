"""The options that operators and the sidebar share, as Blender properties.

Enum numbers are stored in .blend files and must never change.
"""

import math
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from ..actions.check import BURIED_SHARE
from ..actions.collide import DOWN
from ..actions.follow import MAX_SMOOTHING, STEP_METRES
from ..actions.mark import DEFAULT_CAP, MAX_CAP
from ..blender.units import TOLERANCE_METRES
from ..core.place.modes import MODES
from ..core.place.options import AUTO, DECLARED, Choices, Options
from ..core.tolerances import MAX_COORDINATE

NO_LIMIT = math.pi / 2  # No ground is steeper, so this stands for None.
ANGLE_SLACK = 1e-6
# Not remembered between calls, so that a script that leaves an option out gets the default.
FRESH: Any = {"SKIP_SAVE"}

CHOICE_LABELS = {"FACE": "Face Normal", "SMOOTH": "Smooth Normal"}  # Where the name alone says too little.
MARKERS = [
    ("AUTO", "Auto", "Points for up to ten pairs. For more, one empty for each of the hundred deepest", 3),
    ("POINTS", "Points", "An empty at each point where an edge crosses a triangle", 0),
    ("CONTACTS", "Contacts", "An arrow for each separate contact, along its normal", 1),
    ("AVERAGE", "Average", "One empty at the average of all crossing points", 2),
]
SCOPES = [
    ("SCENE", "Scene", "Check every prop in the scene", 0),
    ("SELECTION", "Selection", "Check the selected props", 1),
    ("COLLECTION", "Collection", "Check the props in the active collection", 2),
]


def choice_items(choices: Choices) -> list[tuple[str, str, str, int]]:
    return [(name, choice_label(name), text, number) for name, (number, text) in choices.items()]


def choice_label(name: str) -> str:
    return CHOICE_LABELS.get(name) or name.replace("NEG_", "-").title()


def placement_properties(for_sidebar: bool = False) -> dict[str, Any]:
    """A Blender property for each of the declared options."""
    found = {}
    for each in fields(Options):
        option = DECLARED[each.name]
        default = option.sidebar if for_sidebar and option.sidebar is not None else each.default
        common: Any = {"name": option.label, "description": option.help, "default": default, "options": FRESH}
        if option.choices is not None:
            found[each.name] = EnumProperty(items=choice_items(option.choices), **common)
        elif option.unit is None:
            found[each.name] = (BoolProperty if isinstance(default, bool) else IntProperty)(**common)
        else:
            common |= {
                "subtype": option.unit,
                "min": option.low,
                "max": option.high,
                "step": 100 if option.unit == "ANGLE" else 3,
            }
            if default is None:
                common |= {"default": NO_LIMIT, "max": NO_LIMIT, "description": f"{option.help}. 90° is no limit"}
            found[each.name] = FloatProperty(**common)
    return found


def _distance(name: str, description: str, low: float = 0, default: float = 0) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        subtype="DISTANCE",
        default=default,
        min=low,
        max=MAX_COORDINATE,
        precision=3,
        options=FRESH,
    )


def _switch(name: str, description: str, default: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=default, options=FRESH)


def instances_property(for_sidebar: bool = False) -> Any:
    return placement_properties(for_sidebar)["instances"]


def each_property() -> Any:
    return placement_properties()["each"]


def keep_tweaks_property(default: bool) -> Any:
    return _switch("Keep Tweaks", "Re-drop keeps a sink or tilt that was made by hand since the drop", default)


def row_spacing_property() -> Any:
    return _distance("Row Spacing", "From each copy to the next. Zero puts them end to end")


def _terrain_names(_self: Any, context: Any, _text: str) -> list[str]:
    return [*context.scene.objects.keys(), *bpy.data.collections.keys()]


class TerrainOption:
    if TYPE_CHECKING:
        terrain: str
    else:
        terrain: StringProperty(
            name="Terrain",
            description="The ground's object or collection. Empty is the sidebar's choice, or else all that is visible",
            search=_terrain_names,
            options=FRESH,
        )


class PlacementOptions:
    __annotations__ = placement_properties()


class SidebarPlacementOptions:
    __annotations__ = placement_properties(for_sidebar=True)


class MarkerOptions:
    if not TYPE_CHECKING:
        unselected: _switch(
            "Include Unselected", "Compare the selection with all that is visible too. A single object always is"
        )
        markers: EnumProperty(
            name="Markers", description="What the empties mark", items=MARKERS, default="AUTO", options=FRESH
        )
        max_markers: IntProperty(
            name="At Most",
            description="More markers than this are thinned evenly",
            default=DEFAULT_CAP,
            min=1,
            max=MAX_CAP,
            options=FRESH,
        )
        response: _switch("Bounce and Spin", "Add arrows for the way the active object would bounce and spin")
        direction: FloatVectorProperty(
            name="Incoming",
            description="The way the active object comes in",
            subtype="XYZ",
            default=DOWN,
            options=FRESH,
        )


class CheckOptions:
    if not TYPE_CHECKING:
        scope: EnumProperty(name="Scope", description="Which props to check", items=SCOPES, options=FRESH)
        tolerance: _distance("Tolerance", "Smaller gaps and overlaps are not reported", default=TOLERANCE_METRES)
        instances: instances_property()
        each: each_property()
        clearance: _distance("Clearance", "Report props that are nearer to each other than this. Zero is off")
        buried: FloatProperty(
            name="Buried Over",
            description="A prop with more than this share of its height under ground is buried",
            subtype="FACTOR",
            default=BURIED_SHARE,
            min=0,
            max=1,
            options=FRESH,
        )


class FollowOptions:
    if not TYPE_CHECKING:
        step_height: _distance(
            "Step Height", "The highest step to climb from one frame to the next", default=STEP_METRES
        )
        smoothing: IntProperty(
            name="Smoothing",
            description="Smooth height and tilt over this many frames each way, never into the ground",
            min=0,
            max=MAX_SMOOTHING,
            options=FRESH,
        )


class RowOptions:
    if not TYPE_CHECKING:
        side: _distance("Side", "How far to the left of the curve", low=-MAX_COORDINATE)
        turn: FloatProperty(
            name="Turn",
            description="Turn each copy about the vertical, so that a lamp reaches over the road",
            subtype="ANGLE",
            min=-math.tau,
            max=math.tau,
            step=1500,
            options=FRESH,
        )
        stepped: _switch("Level Steps", "Keep each copy level, so that a fence steps and its pickets stay vertical")


class PadOptions:
    if not TYPE_CHECKING:
        blend: _distance("Blend", "How far out the ground eases back. Zero is the pad's own width")
        width: _distance("Road Width", "For curves. Zero is the curve's own width, or else 4 m")


def without_limit(angle: float) -> float | None:
    """A limit as a property holds it, as an option."""
    return None if angle > NO_LIMIT - ANGLE_SLACK else angle


def read_options(holder: Any) -> Options:
    values = {field.name: getattr(holder, field.name) for field in fields(Options)}
    for name in ("max_tilt", "max_slope"):
        values[name] = without_limit(values[name])
    return Options(**values)


def write_options(holder: Any, options: Options) -> None:
    for name, value in vars(options).items():
        setattr(holder, name, NO_LIMIT if value is None else value)


def form(layout: Any) -> Any:
    """The layout with labels on the left, as Blender's own panels have."""
    layout.use_property_split, layout.use_property_decorate = True, False
    return layout


def draw_landing(layout: Any, holder: Any) -> None:
    for name in ("contact", "toward", "offset", "max_slope"):
        layout.prop(holder, name)


def draw_tilt(layout: Any, holder: Any) -> None:
    _draw_if(layout, holder, "align", holder.contact == AUTO or not MODES[holder.contact].tumbles)
    for name in ("align_factor", "max_tilt"):
        _draw_if(layout, holder, name, holder.align not in ("KEEP", "UPRIGHT"))
    layout.prop(holder, "up_axis")


def draw_among_props(layout: Any, holder: Any) -> None:
    layout.prop(holder, "push_clear")
    _draw_if(layout, holder, "spacing", holder.push_clear)
    for name in ("carry", "stack", "rooted", "together", "instances"):
        layout.prop(holder, name)


def draw_variation(layout: Any, holder: Any) -> None:
    for name in ("random_yaw", "seed"):
        layout.prop(holder, name)


SECTIONS = {"Tilt": draw_tilt, "Among Other Props": draw_among_props, "Variation": draw_variation}


def draw_placement(layout: Any, holder: Any) -> None:
    """Every placement option, under headings."""
    draw_landing(layout, holder)
    for heading, draw in SECTIONS.items():
        layout.separator(type="LINE")
        layout.label(text=heading)
        draw(layout, holder)


def draw_all(layout: Any, holder: Any) -> None:
    """The same for a redo panel, where the sections fold."""
    layout.prop(holder, "terrain")
    draw_landing(layout, holder)
    for heading, draw in SECTIONS.items():
        header, body = layout.panel(f"groundsnap_{draw.__name__}", default_closed=True)
        header.label(text=heading)
        if body is not None:
            draw(form(body), holder)


def _draw_if(layout: Any, holder: Any, name: str, matters: bool) -> None:
    row = layout.row()
    row.active = matters
    row.prop(holder, name)


def draw_markers(layout: Any, holder: Any) -> None:
    for name in ("unselected", "markers", "max_markers", "response"):
        layout.prop(holder, name)
    if holder.response:
        layout.prop(holder, "direction")
