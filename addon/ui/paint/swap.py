"""The Swap operator."""

from typing import TYPE_CHECKING, Any

from ...actions.swap import swapped
from ...core.tolerances import GroundSnapError
from .. import options
from ..options import FRESH, PlacementOptions, TerrainOption, form, read_options
from ..task import Action, Status
from .brush import ModelsOption
from .settings import brush_settings, fit_property


def button_text(context: Any) -> str:
    """A collection behind the gear beats the active object, so the button says which it will use."""
    if collection := brush_settings(context).swap_models:
        return f"Swap from Collection '{collection.name}'"
    active = context.view_layer.objects.active
    return f"Swap for '{active.name}'" if active and active.select_get() else "Swap"


class GROUNDSNAP_OT_swap(TerrainOption, PlacementOptions, ModelsOption, Action):
    """Replace the selected props by linked copies of the active one, or of random models from a collection"""

    bl_idname = "groundsnap.swap"
    bl_label = "Swap"

    if TYPE_CHECKING:
        fit: bool
    else:
        fit: fit_property(options=FRESH)

    def invoke(self, context: Any, event: Any) -> Status:
        self.use_sidebar(context)
        if self.given("models") is None and (collection := brush_settings(context).swap_models):
            self.models = collection.name
        if self.given("fit") is None:
            self.fit = brush_settings(context).swap_fit
        return self.execute(context)

    def run(self, context: Any) -> Status:
        selected, models = context.selected_objects, self.collection()
        if models is None and (context.active_object not in selected or len(selected) < 2):
            raise GroundSnapError("Select the props to replace and then their model, or choose a collection of models")
        report = swapped(selected, models or [context.active_object], self.terrain, self.fit, read_options(self))
        return self.tell(context, report, "swapped")

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        layout.prop(self, "models", placeholder="The active object")
        layout.prop(self, "fit")
        layout.prop(self, "seed")
        options.draw_all(layout, self)


CLASSES = (GROUNDSNAP_OT_swap,)
