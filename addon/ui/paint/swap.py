"""The Swap operator."""

from typing import Any

from ...actions.swap import swapped
from ...core.tolerances import GroundSnapError
from .. import options
from ..options import PlacementOptions, TerrainOption, form, read_options
from ..task import Action, Status
from .brush import ModelsOption
from .settings import brush_settings


class GROUNDSNAP_OT_swap(TerrainOption, PlacementOptions, ModelsOption, Action):
    """Replace the selected props by linked copies of the active one, or of random models from a collection"""

    bl_idname = "groundsnap.swap"
    bl_label = "Swap"

    def invoke(self, context: Any, event: Any) -> Status:
        self.use_sidebar(context)
        if self.given("models") is None and (collection := brush_settings(context).swap_models):
            self.models = collection.name
        return self.execute(context)

    def run(self, context: Any) -> Status:
        selected, models = context.selected_objects, self.collection()
        if models is None and (context.active_object not in selected or len(selected) < 2):
            raise GroundSnapError("Select the props to replace and then their model, or choose a collection of models")
        report = swapped(selected, models or [context.active_object], self.terrain, read_options(self))
        return self.tell(context, report, "swapped")

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        layout.prop(self, "models", placeholder="The active object")
        layout.prop(self, "seed")
        options.draw_all(layout, self)


CLASSES = (GROUNDSNAP_OT_swap,)
