"""The panels that start closed."""

from typing import Any

from .. import buttons
from ..options import form
from ..settings import sidebar
from .widgets import ClosedPanel


class GROUNDSNAP_PT_landscape(ClosedPanel):
    bl_label = "Landscape"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, sidebar(context)
        buttons.PLACE_ALONG.draw(layout)
        column = form(layout.column())
        for name in ("row_spacing", "side", "turn", "stepped"):
            column.prop(settings, name)
        layout.separator()
        halves = layout.split(align=True)
        buttons.FLATTEN.draw(halves)
        halves.operator("groundsnap.unflatten")
        column = form(layout.column())
        for name in ("blend", "width"):
            column.prop(settings, name)


class GROUNDSNAP_PT_follow(ClosedPanel):
    bl_label = "Animation"

    def draw(self, context: Any) -> None:
        buttons.FOLLOW.draw(self.layout)
        column = form(self.layout.column())
        column.prop(sidebar(context), "step_height")
        column.prop(sidebar(context), "smoothing")
        self.layout.operator("groundsnap.unfollow", icon="LOOP_BACK")


CLASSES = (GROUNDSNAP_PT_landscape, GROUNDSNAP_PT_follow)
