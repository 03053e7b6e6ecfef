"""The operators that place props."""

from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, IntProperty

from ..actions.drop import aligning, dropping
from ..actions.follow import following, restoring
from ..actions.redrop import redropping
from ..blender import storage
from ..blender.report import counted
from ..core.place.options import AUTO, DECLARED
from ..core.steps import Steps
from . import options
from .options import FRESH, FollowOptions, PlacementOptions, TerrainOption, form, keep_tweaks_property, read_options
from .settings import sidebar
from .task import Action, Status, Task


class GROUNDSNAP_OT_drop(TerrainOption, PlacementOptions, Task):
    """Align the selected props to the ground and bring them into exact contact with it"""

    bl_idname = "groundsnap.drop"
    bl_label = "Drop"

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.each:
            return "Drop each selected prop by itself, even the pieces of a structure"
        for name in ("toward", "contact"):  # A button that sets one of these says what it does.
            if properties.is_property_set(name):
                return (DECLARED[name].choices or {})[getattr(properties, name)][1]
        return ""

    def steps(self, context: Any) -> Steps[Status]:
        return self.tell(context, (yield from dropping(context.selected_objects, self.terrain, read_options(self))))

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        layout.prop(self, "each")
        options.draw_all(layout, self)


class GROUNDSNAP_OT_align(TerrainOption, PlacementOptions, Task):
    """Tilt the selected props to the normal of the ground under them, without dropping them"""

    bl_idname = "groundsnap.align"
    bl_label = "Align to Normal"

    def use_sidebar(self: Any, context: Any) -> None:
        """Auto would leave trees and buildings upright, but whoever presses this button wants them tilted."""
        if self.given("align") is None and sidebar(context).align == AUTO:
            self.align = "FOOTPRINT"
        super().use_sidebar(context)

    def steps(self, context: Any) -> Steps[Status]:
        report = yield from aligning(context.selected_objects, self.terrain, read_options(self))
        return self.tell(context, report, "aligned")

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        layout.prop(self, "terrain")
        options.draw_tilt(layout, self)
        layout.prop(self, "max_slope")


class GROUNDSNAP_OT_redrop(TerrainOption, Task):
    """Seat again the props that were placed before, each as it was placed. Use it after editing the terrain"""

    bl_idname = "groundsnap.redrop"
    bl_label = "Re-drop"
    needs_selection = False

    if TYPE_CHECKING:
        selected_only: bool
        keep_tweaks: bool
    else:
        selected_only: BoolProperty(name="Selected Only", description="Leave unselected props alone", options=FRESH)
        keep_tweaks: keep_tweaks_property(default=False)

    def steps(self, context: Any) -> Steps[Status]:
        report = yield from redropping(
            context.selected_objects if self.selected_only else None, self.terrain, self.keep_tweaks
        )
        if not report.placed and not report.skipped:
            report.notes.append(f"No prop in the {'selection' if self.selected_only else 'scene'} has been dropped yet")
        return self.tell(context, report)


class GROUNDSNAP_OT_follow(TerrainOption, PlacementOptions, FollowOptions, Task):
    """Bake the selected animated props onto the ground on every frame, keeping their route and timing"""

    bl_idname = "groundsnap.follow"
    bl_label = "Follow Ground"

    if TYPE_CHECKING:
        smoothing: int
    else:
        frame_start: IntProperty(name="Start", description="First frame; the scene's by default", options=FRESH)
        frame_end: IntProperty(name="End", description="Last frame; the scene's by default", options=FRESH)

    def steps(self, context: Any) -> Steps[Status]:
        for name in ("frame_start", "frame_end"):
            if self.given(name) is None:
                setattr(self, name, getattr(context.scene, name))
        first, last, step = map(self.given, ("frame_start", "frame_end", "step_height"))
        props = context.selected_objects
        report = yield from following(props, self.terrain, read_options(self), first, last, step, self.smoothing)
        return self.tell(context, report, "baked")

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        for name in ("terrain", "frame_start", "frame_end", "step_height", "smoothing"):
            layout.prop(self, name)
        layout.separator()
        for name in ("contact", "offset", "max_slope"):
            layout.prop(self, name)
        options.draw_tilt(layout, self)


class GROUNDSNAP_OT_unfollow(Action):
    """Give the selected props back the animation that they had before they were baked"""

    bl_idname = "groundsnap.unfollow"
    bl_label = "Restore Animation"

    @classmethod
    def problem(cls, context: Any) -> str | None:
        baked = any(
            storage.has(obj, storage.BAKE) or (obj.parent and storage.has(obj.parent, storage.BAKE))
            for obj in context.selected_objects
        )
        return None if baked else "No selected object has been baked onto the ground"

    def run(self, context: Any) -> Status:
        report = restoring(context.selected_objects)
        for note in report.notes:
            self.report({"WARNING"}, note)
        self.report({"INFO"}, f"Restored the animation of {counted(len(report.placed), 'prop')}")
        return {"FINISHED"}


CLASSES = (GROUNDSNAP_OT_drop, GROUNDSNAP_OT_align, GROUNDSNAP_OT_redrop, GROUNDSNAP_OT_follow, GROUNDSNAP_OT_unfollow)
