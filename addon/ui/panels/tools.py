"""The first panel: every main tool, and the boxes for the active object and the last result."""

from typing import Any

from ...actions.keep_seated import is_keeping_seated
from .. import after_moving, buttons
from ..buttons import Button
from ..paint import brush
from ..settings import sidebar
from ..state import results
from . import popovers
from .active import draw_active
from .result import draw_result
from .widgets import Panel, toggle

MAIN_JOB_HEIGHT = 1.35  # In buttons.


def _with_options(row: Any, button: Button, popover: type) -> None:
    button.draw(row)
    row.popover(popover.__name__, text="", icon="PREFERENCES")


class GROUNDSNAP_PT_tools(Panel):
    bl_label = "Ground Snap"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, sidebar(context)
        self._draw_main_jobs()
        self._draw_other_tools(context)
        row = layout.row(align=True)
        row.prop(settings, "terrain_kind", expand=True, icon_only=True)
        row.prop(settings, f"terrain_{settings.terrain_kind.lower()}", text="", placeholder="Terrain: all visible")
        draw_active(layout.box(), context)
        draw_result(layout.box(), context)

    def _draw_main_jobs(self) -> None:
        column = self.layout.column(align=True)
        column.scale_y = MAIN_JOB_HEIGHT
        _with_options(column.row(align=True), buttons.DROP, popovers.GROUNDSNAP_PT_drop)
        _with_options(column.row(align=True), buttons.ALIGN, popovers.GROUNDSNAP_PT_align)
        _with_options(column.row(align=True), buttons.MARK, popovers.GROUNDSNAP_PT_markers)

    def _draw_other_tools(self, context: Any) -> None:
        column = self.layout.column(align=True)
        thirds = column.split(align=True)  # Unlike a row, a split keeps its widths when a button shows progress.
        buttons.TO_WALL.draw(thirds, "Wall")
        buttons.TO_CEILING.draw(thirds, "Ceiling")
        buttons.PILE.draw(thirds)
        row = column.row(align=True)
        brush.draw_button(row, context)
        row.popover(popovers.GROUNDSNAP_PT_paint.__name__, text="", icon="PREFERENCES")
        _with_options(column.row(align=True), buttons.SWAP, popovers.GROUNDSNAP_PT_swap)
        halves = column.split(align=True)
        buttons.SLIDE.draw(halves)
        _with_options(halves.row(align=True), buttons.REDROP, popovers.GROUNDSNAP_PT_redrop)
        halves = column.split(align=True)
        buttons.SEPARATE.draw(halves)
        _with_options(halves.row(align=True), buttons.CHECK._replace(text="Check"), popovers.GROUNDSNAP_PT_criteria)

        # What goes on by itself while it is on.
        switches = self.layout.column(align=True)
        toggle(switches, "live_collisions", "Live Collisions", results(context).live)
        toggle(switches, "keep_seated", "Keep Seated", is_keeping_seated())
        toggle(switches, "drop_after_moving", "Drop After Moving", after_moving.is_on())


CLASSES = (GROUNDSNAP_PT_tools,)
