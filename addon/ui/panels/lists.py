"""The panels that list collisions and findings. Each shows only while it has something to say."""

from typing import Any

import bpy

from ...actions.check import ERROR
from ..buttons import Button
from ..collisions import watch
from ..settings import sidebar
from ..state import listed, results
from .widgets import Panel, paragraph, sidebar_width

TIMES = "\N{MULTIPLICATION SIGN}"
ROWS = 3


def _two_labels(layout: Any, name: str, sign: str, remark: str) -> None:
    row = layout.row()
    row.label(text=name, icon=sign, translate=False)
    right = row.row()
    right.alignment = "RIGHT"
    right.label(text=remark)


class GROUNDSNAP_UL_pairs(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, sign: Any, owner: Any, name: Any
    ) -> None:
        layout.active = not data.collision_is_stale
        _two_labels(layout, f"{item.name} {TIMES} {item.other_name}", "NONE", item.text)

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "filter_name", text="")

    def filter_items(self, context: Any, data: Any, property: Any) -> Any:
        if not (wanted := self.filter_name.casefold()):
            return [], []
        shown = [wanted in f"{row.name}\n{row.other_name}".casefold() for row in data.pairs]
        return [self.bitflag_filter_item * each for each in shown], []


class GROUNDSNAP_PT_collisions(Panel):
    bl_label = "Collisions"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return watch.has_result(context)

    def draw_header_preset(self, context: Any) -> None:
        self.layout.operator("groundsnap.clear_markers", text="", icon="TRASH", emboss=False)

    def draw(self, context: Any) -> None:
        state = results(context)
        if state.pairs or state.live:
            self.layout.template_list(
                "GROUNDSNAP_UL_pairs", "", state, "pairs", state, "active_pair", rows=ROWS, maxrows=ROWS
            )
        sign = "ERROR" if state.collision_is_stale else "NONE"
        height = 2 if state.check_result else None  # The findings' buttons are below, and must stay put.
        paragraph(self.layout, state.collision, sidebar_width(context), sign, height)


class GROUNDSNAP_UL_findings(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, sign: Any, owner: Any, name: Any
    ) -> None:
        layout.active = not item.ignored
        remark = item.kind.replace("_", " ").lower()
        if data.folded and item.alike > 1:
            remark += f" {TIMES}{item.alike}"
        _two_labels(layout, item.name, "CANCEL" if item.severity == ERROR else "ERROR", remark)

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "filter_name", text="")

    def filter_items(self, context: Any, data: Any, property: Any) -> Any:
        wanted = self.filter_name.casefold()
        each_alone = bool(wanted) or not data.folded
        shown = [
            passes and wanted in row.name.casefold() and (each_alone or row.alike > 0)
            for row, passes in zip(data.findings, listed(data))
        ]
        return [self.bitflag_filter_item * each for each in shown], []


class GROUNDSNAP_PT_findings(Panel):
    bl_label = "Findings"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(results(context).check_result)

    def draw_header_preset(self, context: Any) -> None:
        self.layout.operator("groundsnap.clear_findings", text="", icon="TRASH", emboss=False)

    def draw(self, context: Any) -> None:
        layout, state, width = self.layout, results(context), sidebar_width(context)
        height = 1 if state.findings else None
        if state.check_is_stale:
            paragraph(layout, "From before an undo", width, "ERROR", height)
        else:
            paragraph(layout, state.check_result, width, "NONE" if state.findings else "CHECKMARK", height)
        if state.findings:
            self._draw_list(context, state)
        for note in state.check_notes:
            paragraph(layout, note.text, width, "INFO")

    def _draw_list(self, context: Any, state: Any) -> None:
        layout = self.layout
        row = layout.row()
        row.row(align=True).prop(state, "severities", icon_only=True)
        row = row.row(align=True)
        row.prop(state, "folded", text="", icon="OUTLINER")
        row.prop(state, "show_ignored", text="", icon="HIDE_ON")
        row.prop(sidebar(context), "show_findings", text="", icon="OVERLAY")
        layout.template_list(
            "GROUNDSNAP_UL_findings", "", state, "findings", state, "active_finding", rows=ROWS + 1, maxrows=ROWS + 1
        )

        index = state.active_finding
        finding = state.findings[index] if 0 <= index < len(state.findings) else None
        more = finding.alike - 1 if finding and state.folded else 0
        column = layout.column(align=True)
        halves = column.split(align=True)
        halves.enabled = finding is not None
        chosen = {"index": index, "alike": more > 0}
        Button("fix", "Fix", properties=chosen).draw(halves)
        Button("ignore", "Report Again" if finding and finding.ignored else "Ignore", properties=chosen).draw(halves)
        Button("fix", "Fix All Errors").draw(column)
        if finding is not None:
            others = f". {more:,} more like it" if more > 0 else ""
            paragraph(layout, f"{finding.name} {finding.text}{others}", sidebar_width(context))


CLASSES = (GROUNDSNAP_UL_pairs, GROUNDSNAP_UL_findings, GROUNDSNAP_PT_collisions, GROUNDSNAP_PT_findings)
