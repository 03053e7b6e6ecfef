"""The options that operators and the sidebar share, as Blender properties.

Enum numbers are stored in .blend files and must never change.
"""

import math
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from ..actions.check import BURIED_SHARE, TOLERANCE_METRES
from ..actions.collide import DOWN
from ..actions.follow import MAX_SMOOTHING, STEP_METRES
from ..actions.mark import DEFAULT_CAP, MAX_CAP
from ..geometry.options import Options
from ..geometry.tolerances import MAX_COORDINATE

NO_LIMIT = math.pi / 2  # No ground is steeper, so this stands for None.
ANGLE_SLACK = 1e-6
# Not remembered between calls, so that a script that leaves an option out gets the default.
FRESH: Any = {"SKIP_SAVE"}

CONTACTS = [
    ("REST", "Rest", "Stop at the first exact touch", 0),
    ("ORIGIN", "Origin", "Put the object's origin on the surface", 1),
    ("EMBED", "Embed", "Sink until no daylight shows under the base. For trees, rocks and buildings", 2),
    ("WHEELS", "Wheels", "Stand a vehicle on its wheels", 3),
    ("SETTLE", "Settle", "Tip over until the centre of mass is supported. For rubble", 4),
]
ALIGNMENTS = [
    ("FOOTPRINT", "Footprint", "Tilt to the plane that supports the base. Cameras and lights keep their aim", 0),
    ("FACE", "Face", "Tilt to the normal of the triangle under the base centre", 1),
    ("SMOOTH", "Smooth", "Tilt to the interpolated normal under the base centre", 2),
    ("PITCH", "Pitch", "Tilt along the long side only. For fences and walls", 3),
    ("UPRIGHT", "Upright", "Stand straight up", 4),
    ("KEEP", "Keep", "Leave the rotation as it is", 5),
]
UP_AXES = [
    ("AUTO", "Auto", "The local axis that points most nearly up when the prop is first placed", 0),
    ("X", "X", "Local X points up", 1),
    ("Y", "Y", "Local Y points up", 2),
    ("Z", "Z", "Local Z points up", 3),
    ("NEG_X", "-X", "Local X points down", 4),
    ("NEG_Y", "-Y", "Local Y points down", 5),
    ("NEG_Z", "-Z", "Local Z points down", 6),
]
MARKERS = [
    ("POINTS", "Points", "An empty at each point where an edge crosses a triangle", 0),
    ("CONTACTS", "Contacts", "An arrow for each separate contact, along its normal", 1),
    ("AVERAGE", "Average", "One empty at the average of all crossing points", 2),
]
SCOPES = [
    ("SCENE", "Scene", "Check every prop in the scene", 0),
    ("SELECTION", "Selection", "Check the selected props", 1),
    ("COLLECTION", "Collection", "Check the props in the active collection", 2),
]


def _angle(name: str, description: str, default: float, limit: float) -> Any:
    return FloatProperty(
        name=name, description=description, subtype="ANGLE", default=default, min=0, max=limit, step=100, options=FRESH
    )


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
    if not TYPE_CHECKING:
        contact: EnumProperty(name="Contact", description="How props meet the ground", items=CONTACTS, options=FRESH)
        align: EnumProperty(name="Align", description="How props tilt", items=ALIGNMENTS, options=FRESH)
        align_factor: FloatProperty(
            name="Amount",
            description="How far to tilt, from upright to the ground's normal",
            subtype="FACTOR",
            default=1,
            min=0,
            max=1,
            options=FRESH,
        )
        max_tilt: _angle("Max Tilt", "Tilt no further from upright than this. 90° is no limit", NO_LIMIT, NO_LIMIT)
        max_slope: _angle("Max Slope", "Skip props over steeper ground. 90° is no limit", NO_LIMIT, NO_LIMIT)
        offset: _distance("Offset", "Raise by this after contact, or sink if it is negative", -MAX_COORDINATE)
        stack: _switch("Stack", "Land on selected props that start underneath", default=True)
        together: _switch("Together", "Move the selection as one rigid body, for a model in loose parts")
        random_yaw: _angle("Random Yaw", "Turn each prop by a random angle, up to this each way", 0, math.tau)
        seed: IntProperty(name="Seed", description="Picks other random angles", options=FRESH)
        up_axis: EnumProperty(name="Up Axis", description="The props' own up", items=UP_AXES, options=FRESH)


class MarkerOptions:
    if not TYPE_CHECKING:
        markers: EnumProperty(name="Markers", description="What the empties mark", items=MARKERS, options=FRESH)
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


def read_options(holder: Any) -> Options:
    values = {field.name: getattr(holder, field.name) for field in fields(Options)}
    for name in ("max_tilt", "max_slope"):
        values[name] = None if values[name] > NO_LIMIT - ANGLE_SLACK else values[name]
    return Options(**values)


def write_options(holder: Any, options: Options) -> None:
    for name, value in vars(options).items():
        setattr(holder, name, NO_LIMIT if value is None else value)


def form(layout: Any) -> Any:
    """A column with labels on the left, as Blender's own panels have."""
    layout.use_property_split, layout.use_property_decorate = True, False
    return layout.column()


def draw_main(layout: Any, holder: Any, with_contact: bool = True) -> None:
    if with_contact:
        layout.prop(holder, "contact")
    row = layout.row()
    row.active = holder.contact != "SETTLE" or not with_contact
    row.prop(holder, "align")
    if with_contact:
        layout.prop(holder, "offset")


def draw_tilt(layout: Any, holder: Any) -> None:
    column = layout.column()
    column.active = holder.align not in ("KEEP", "UPRIGHT") and holder.contact != "SETTLE"
    column.prop(holder, "align_factor")
    column.prop(holder, "max_tilt")
    layout.prop(holder, "max_slope")
    layout.prop(holder, "up_axis")


def draw_groups(layout: Any, holder: Any) -> None:
    layout.prop(holder, "stack")
    layout.prop(holder, "together")
    layout.prop(holder, "random_yaw")
    row = layout.row()
    row.active = holder.random_yaw > 0
    row.prop(holder, "seed")


def draw_markers(layout: Any, holder: Any) -> None:
    for name in ("markers", "max_markers", "response"):
        layout.prop(holder, name)
    if holder.response:
        layout.prop(holder, "direction")
