"""The box that says what the last action did."""

from typing import Any

from ..menus import drop_hint
from ..state import results
from .widgets import ICON_PIXELS, LINE_HEIGHT, Popover, paragraph, sidebar_width, wrapped

HEIGHT = 3  # In lines. What does not fit is in the details.
DETAILS_PIXELS = 320
EACH_PIXELS = 80  # The width of the Drop Each button.
MOST_DETAILS = 12  # Groups; a popover does not scroll well.


def draw_result(box: Any, context: Any) -> None:
    state, width = results(context), sidebar_width(context)
    if not state.result:
        paragraph(box, drop_hint(context), width, height=HEIGHT)
        return
    if not state.groups and not state.notes:
        paragraph(box, state.result, width, "CHECKMARK", HEIGHT)
        return
    column = box.column(align=True)
    top = _line(column)
    top.label(text=state.result, icon="ERROR" if state.has_skipped else "CHECKMARK", translate=False)
    corner = top.row()
    corner.ui_units_x = 1.2
    corner.popover(GROUNDSNAP_PT_details.__name__, text="")
    texts = [group.text for group in state.groups[: HEIGHT - 1]]
    below = [f"{note.text}." for note in state.notes]
    room = HEIGHT - 1 - len(texts)
    if texts and room and (state.groups[0].was_left or not below):  # A long text goes on in the line that is spare.
        texts[-1], *below = wrapped(texts[-1], width - ICON_PIXELS - EACH_PIXELS * state.groups[0].was_left)
    for index, text in enumerate(texts):
        row = _line(column)
        _group_button(row, index, text)
        _each_button(row, index, state.groups[index])
    if room:
        paragraph(column, " ".join(below), width, height=room)


def _line(column: Any) -> Any:
    row = column.row()
    row.scale_y = LINE_HEIGHT
    return row


def _group_button(layout: Any, index: int, text: str) -> None:
    layout.operator("groundsnap.select_group", text=text, icon="RESTRICT_SELECT_OFF", translate=False).index = index


def _each_button(row: Any, index: int, group: Any) -> None:
    if group.was_left:
        end = row.row()
        end.ui_units_x = EACH_PIXELS / ICON_PIXELS
        end.operator("groundsnap.drop_group").index = index


class GROUNDSNAP_PT_details(Popover):
    """All that the last action has to say"""

    bl_label = "Details"
    bl_ui_units_x = 18

    def draw(self, context: Any) -> None:
        state = results(context)
        paragraph(self.layout, state.result, DETAILS_PIXELS)
        for index, group in enumerate(state.groups[:MOST_DETAILS]):
            row = self.layout.row()
            _group_button(row, index, "")
            paragraph(row, f"{group.text} ({group.name})", DETAILS_PIXELS - 30 - EACH_PIXELS * group.was_left)
            _each_button(row, index, group)
        if len(state.groups) > MOST_DETAILS:
            self.layout.label(text=f"and {len(state.groups) - MOST_DETAILS:,} more")
        if len(state.groups) > 1:
            _group_button(self.layout, -1, "Select All of These")
        for note in state.notes:
            paragraph(self.layout, note.text, DETAILS_PIXELS, "INFO")


CLASSES = (GROUNDSNAP_PT_details,)
