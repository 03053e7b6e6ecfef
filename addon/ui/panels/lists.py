"""The panels that list collisions and findings. Each shows only while it has something to say."""

from typing import Any

import bpy

from ...actions.check import ERROR
from .. import findings
from ..buttons import Button
from ..collisions import watch
from ..settings import sidebar
from ..state import results
from .result import draw_result
from .widgets import ICON_PIXELS, Panel, paragraph, shortened, sidebar_width, text_width

TIMES = "\N{MULTIPLICATION SIGN}"
PAIR_ROWS, FINDING_ROWS = 3, 9
ROW_HEIGHT = 1.7  # In buttons. A row has two lines, since a sidebar is too narrow for a name with anything beside it.
LIST_MARGIN_PIXELS = 28  # Its frame and its scroll bar.
REMARK_GAP_PIXELS = 18


def _draw_list(layout: Any, name: str, state: Any, active: str, rows: int) -> None:
    column = layout.column()
    column.scale_y = ROW_HEIGHT
    column.template_list(f"GROUNDSNAP_UL_{name}", "", state, name, state, active, rows=rows, maxrows=rows)


def _two_lines(layout: Any, name: str, sign: str, below: str, remark: str) -> None:
    width = sidebar_width(bpy.context) - LIST_MARGIN_PIXELS - ICON_PIXELS * (sign != "NONE")
    column = layout.column(align=True)
    column.scale_y = 0.45
    column.label(text=shortened(name, width), icon=sign, translate=False)
    row = column.row()
    row.active = sign == "NONE"  # A kind is dimmer than the names around it.
    below = shortened(below, width - text_width(remark) - REMARK_GAP_PIXELS)
    row.label(text=below, icon="NONE" if sign == "NONE" else "BLANK1", translate=False)
    right = row.row()
    right.alignment = "RIGHT"
    right.label(text=remark, translate=False)


def _draw_search(layout: Any, holder: Any, name: str) -> None:
    row = layout.row()
    row.scale_y = 1 / ROW_HEIGHT
    row.prop(holder, name, text="", icon="VIEWZOOM")


class GROUNDSNAP_UL_pairs(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, sign: Any, owner: Any, name: Any
    ) -> None:
        layout.active = not data.collision_is_stale
        _two_lines(layout, item.name, "NONE", f"{TIMES} {item.other_name}", item.text)

    def draw_filter(self, context: Any, layout: Any) -> None:
        _draw_search(layout, self, "filter_name")

    def filter_items(self, context: Any, data: Any, property: Any) -> Any:
        if not (wanted := self.filter_name.casefold()):
            return [], []
        shown = [wanted in f"{row.name}\n{row.other_name}".casefold() for row in data.pairs]
        return [self.bitflag_filter_item * each for each in shown], []


class GROUNDSNAP_PT_collisions(Panel):
    bl_label = "Collisions"

    @classmethod
    def poll(cls, context: Any) -> bool:
        watch.notice_marks()
        return watch.has_result(context)

    def draw_header_preset(self, context: Any) -> None:
        self.layout.operator("groundsnap.clear_markers", text="", icon="TRASH", emboss=False)

    def draw(self, context: Any) -> None:
        state = results(context)
        if state.pairs or state.live:
            _draw_list(self.layout, "pairs", state, "active_pair", PAIR_ROWS)
        sign = "ERROR" if state.collision_is_stale else "NONE"
        paragraph(self.layout, state.collision, sidebar_width(context), sign)


class GROUNDSNAP_UL_findings(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, sign: Any, owner: Any, name: Any
    ) -> None:
        layout.active = not item.ignored
        count = f"{TIMES}{item.alike:,}" if findings.is_folded(data) and item.alike > 1 else ""
        sign = "CANCEL" if item.severity == ERROR else "ERROR"
        _two_lines(layout, item.name, sign, item.kind.replace("_", " ").lower(), count)

    def draw_filter(self, context: Any, layout: Any) -> None:
        _draw_search(layout, results(context), "search")

    def filter_items(self, context: Any, data: Any, property: Any) -> Any:
        shown = set(findings.shown(data))
        return [self.bitflag_filter_item * (index in shown) for index in range(len(data.findings))], []


class GROUNDSNAP_PT_findings(Panel):
    """It has a tab of its own, so that the list can be long and still move none of the tools."""

    bl_label = "Findings"
    bl_category = findings.FINDINGS_TAB

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(results(context).check_result)

    def draw_header_preset(self, context: Any) -> None:
        self.layout.operator("groundsnap.clear_findings", text="", icon="TRASH", emboss=False)

    def draw(self, context: Any) -> None:
        layout, state, width = self.layout, results(context), sidebar_width(context)
        index = state.active_finding
        finding = state.findings[index] if 0 <= index < len(state.findings) else None
        more = finding.alike - 1 if finding and findings.is_folded(state) else 0
        self._draw_buttons(index, finding, more)
        if state.check_is_stale:
            paragraph(layout, "From before an undo. Check again", width, "ERROR", 2)
        else:
            paragraph(layout, state.check_result, width, height=2)
        if state.findings:
            self._draw_filters(context, state)
            _draw_list(layout, "findings", state, "active_finding", FINDING_ROWS)
        if finding is not None:
            others = f". {more:,} more like it" if more > 0 else ""
            paragraph(layout.box(), f"{finding.name} {finding.text}{others}", width)
        if state.result:
            draw_result(layout.box(), context)
        for note in state.check_notes:
            paragraph(layout, note.text, width, "INFO")

    def _draw_buttons(self, index: int, finding: Any, more: int) -> None:
        column = self.layout.column(align=True)
        halves = column.split(align=True)
        halves.operator("groundsnap.next_finding", text="Previous", icon="TRIA_UP").backwards = True
        halves.operator("groundsnap.next_finding", text="Next", icon="TRIA_DOWN")
        halves = column.split(align=True)
        halves.enabled = finding is not None
        chosen = {"index": index, "alike": more > 0}
        Button("fix", "Fix", properties=chosen).draw(halves)
        Button("ignore", "Report Again" if finding and finding.ignored else "Ignore", properties=chosen).draw(halves)
        halves = self.layout.split(align=True)
        Button("fix", "Fix All Errors").draw(halves)
        Button("check", "Check Again", properties={"again": True}).draw(halves)

    def _draw_filters(self, context: Any, state: Any) -> None:
        row = self.layout.row()
        row.row(align=True).prop(state, "severities", icon_only=True)
        row = row.row(align=True)
        row.prop(state, "folded", text="", icon="OUTLINER")
        row.prop(state, "show_ignored", text="", icon="HIDE_ON")
        row.prop(sidebar(context), "show_findings", text="", icon="OVERLAY")


CLASSES = (GROUNDSNAP_UL_pairs, GROUNDSNAP_UL_findings, GROUNDSNAP_PT_collisions, GROUNDSNAP_PT_findings)
