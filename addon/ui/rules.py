"""The operators that store rules and flags on props."""

from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, EnumProperty

from ..actions import rules
from ..blender import storage
from ..blender.report import counted
from ..core.place.options import AUTO
from ..core.tolerances import GroundSnapError
from . import options
from .options import FRESH, PlacementOptions, TerrainOption, form, read_options, write_options
from .presets import PRESET_ITEMS
from .task import Action, Status

TARGETS = [
    ("OBJECT", "Objects", "The selected props", 0),
    ("COLLECTION", "Instanced Collections", "The collections that they instance, and so every instance", 1),
]
FLAGS = [
    ("NEVER_GROUND", "Never Ground", "Props fall through the selected objects. For water, triggers and foliage", 0),
    ("NEVER_GROUND_COLLECTION", "Never Ground", "Props fall through everything in the active collection", 1),
    ("WHEEL", "Wheel", "The selected parts are their vehicle's wheels, whatever they are called", 2),
    ("COLLIDER", "Collision Model", "The selected children stand in for their parent's detailed mesh", 3),
    ("NAMED_COLLIDERS", "Use Collision Model", "Children named UCX_ or -colonly stand in for the selected props", 4),
]

THING_ITEMS = [
    (AUTO, "Guess", "Go by its name, its shape and its place in the level", 0),
    ("GROUND", "Ground", "It holds props, and never moves", 1),
    ("PROP", "Prop", "It is dropped and checked", 2),
    ("COMPANION", "Companion", "A collision mesh or a level of detail. It goes with its prop, and is no obstacle", 3),
    ("HELPER", "Helper", "A sky, a trigger or the like. It is not seen at all", 4),
    ("WATER", "Water", "It holds boats, and all else passes through", 5),
    ("KEEP_CLEAR", "Keep Clear", "A zone: a mesh or a cube empty. It holds nothing, and props are kept out of it", 6),
]


class _Target:
    if TYPE_CHECKING:
        target: str
    else:
        target: EnumProperty(name="On", description="What carries the rule", items=TARGETS, options=FRESH)

    def holders(self, context: Any) -> Any:
        selected = context.selected_objects
        return selected if self.target == "OBJECT" else rules.instanced_collections(selected)


class GROUNDSNAP_OT_set_rule(_Target, TerrainOption, PlacementOptions, Action):
    """Pin the sidebar's options on the selected props. A pinned rule beats the options of any later drop"""

    bl_idname = "groundsnap.set_rule"
    bl_label = "Pin Rule"

    if TYPE_CHECKING:
        preset: str
    else:
        preset: EnumProperty(
            name="Preset",
            description="Take the options from a preset",
            items=[("NONE", "None", "Use the options as given", 0), *PRESET_ITEMS],
            options={"SKIP_SAVE", "HIDDEN"},
        )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(
            (f"Pin a rule on the selection. {text}" for name, _, text, _ in PRESET_ITEMS if name == properties.preset),
            "",
        )

    def invoke(self, context: Any, event: Any) -> Status:
        self.use_sidebar(context)
        return self.execute(context)

    def run(self, context: Any) -> Status:
        if self.preset != "NONE":
            write_options(self, rules.preset_options(self.preset))
            self.preset = "NONE"  # So that the redo panel can adjust what the preset chose.
        count = rules.pin(self.holders(context), self.terrain, read_options(self))
        self.report(
            {"INFO"}, f"Pinned the rule on {counted(count, 'prop' if self.target == 'OBJECT' else 'collection')}"
        )
        return {"FINISHED"}

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        layout.prop(self, "target")
        options.draw_all(layout, self)


class GROUNDSNAP_OT_clear_rule(_Target, Action):
    """Remove the pinned rule from the selected props"""

    bl_idname = "groundsnap.clear_rule"
    bl_label = "Clear Rule"

    def run(self, context: Any) -> Status:
        self.report({"INFO"}, f"Cleared {counted(rules.clear_rule(self.holders(context)), 'rule')}")
        return {"FINISHED"}


class GROUNDSNAP_OT_set_flag(Action):
    """Say what an object is to Ground Snap"""

    bl_idname = "groundsnap.set_flag"
    bl_label = "Set Flag"
    needs_selection = False

    if TYPE_CHECKING:
        flag: str
        value: bool
    else:
        flag: EnumProperty(name="Flag", description="What to mark", items=FLAGS, options=FRESH)
        value: BoolProperty(name="On", description="Set the flag, or else clear it", default=True, options=FRESH)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for name, _, text, _ in FLAGS if name == properties.flag)

    def run(self, context: Any) -> Status:
        holders = context.selected_objects
        if self.flag == "NEVER_GROUND_COLLECTION":
            holders = [context.collection]
            if context.collection == context.scene.collection:
                raise GroundSnapError("The Scene Collection holds all ground. Make another collection active")
        elif not holders:
            raise GroundSnapError("Nothing is selected")
        elif self.flag == "NAMED_COLLIDERS":
            holders = rules.offered_collision_models(holders)
        elif self.flag == "COLLIDER" and self.value and (orphans := [obj for obj in holders if obj.parent is None]):
            raise GroundSnapError(f"'{orphans[0].name}' must be a child of the prop that it stands in for")
        key = (
            storage.WHEEL
            if self.flag == "WHEEL"
            else storage.COLLIDER
            if "COLLIDER" in self.flag
            else storage.NEVER_GROUND
        )
        rules.set_flag(holders, key, self.value)
        return {"FINISHED"}


class GROUNDSNAP_OT_set_kind(Action):
    """Say what kind of prop this is. Auto then places it and all its copies as that"""

    bl_idname = "groundsnap.set_kind"
    bl_label = "Set Kind"

    if TYPE_CHECKING:
        kind: str
    else:
        kind: EnumProperty(
            name="Kind",
            description="What the props are",
            items=[(AUTO, "Guess", "Go by its names and its shape", 0), *PRESET_ITEMS],
            options=FRESH,
        )

    def run(self, context: Any) -> Status:
        count = rules.set_kind(context.selected_objects, None if self.kind == AUTO else self.kind)
        self.report({"INFO"}, f"Set the kind of {counted(count, 'prop')}")
        return {"FINISHED"}


class GROUNDSNAP_OT_set_thing(Action):
    """Say what the selected objects are to every action"""

    bl_idname = "groundsnap.set_thing"
    bl_label = "Set What It Is"

    if TYPE_CHECKING:
        thing: str
    else:
        thing: EnumProperty(name="It Is", description="What the objects are", items=THING_ITEMS, options=FRESH)

    def run(self, context: Any) -> Status:
        count = rules.set_thing(context.selected_objects, None if self.thing == AUTO else self.thing)
        self.report({"INFO"}, f"Changed {counted(count, 'object')}")
        return {"FINISHED"}


CLASSES = (
    GROUNDSNAP_OT_set_thing,
    GROUNDSNAP_OT_set_kind,
    GROUNDSNAP_OT_set_rule,
    GROUNDSNAP_OT_clear_rule,
    GROUNDSNAP_OT_set_flag,
)
