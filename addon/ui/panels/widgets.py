"""What the panels are built from."""

from typing import TYPE_CHECKING, Any

import blf
import bpy

SIDEBAR_MARGIN_PIXELS = 62  # The tabs, and the margins of a panel and of a box in it.
ICON_PIXELS = 20
LINE_HEIGHT = 0.8  # Of a line of running text, in buttons.


class Panel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Ground Snap"
    if TYPE_CHECKING:
        layout: Any


class ClosedPanel(Panel):
    bl_options = {"DEFAULT_CLOSED"}


class Popover(bpy.types.Panel):
    """Blender lists no panels in a header, so one of these shows only when its button is pressed."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_ui_units_x = 13
    if TYPE_CHECKING:
        layout: Any


def sidebar_width(context: Any) -> float:
    """The room for text, in pixels at a scale of one."""
    return context.region.width / context.preferences.system.ui_scale - SIDEBAR_MARGIN_PIXELS


def paragraph(layout: Any, text: str, width: float, sign: str = "NONE", height: int | None = None) -> None:
    """Labels do not wrap by themselves. Given a `height`, it takes that many lines however long it is."""
    lines = wrapped(text, width - ICON_PIXELS * (sign != "NONE"))
    if height is not None:
        lines += [""] * height
        lines = [*lines[: height - 1], " ".join(lines[height - 1 :]).strip()]  # Blender shortens the last.
    column = layout.column(align=True)
    column.scale_y = LINE_HEIGHT
    for index, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if index and sign != "NONE" else sign, translate=False)


def toggle(layout: Any, operator: str, text: str, is_on: bool) -> None:
    """A switch that is worked by an operator with the property `on`."""
    sign = "CHECKBOX_HLT" if is_on else "CHECKBOX_DEHLT"
    layout.operator(f"groundsnap.{operator}", text=text, icon=sign, depress=is_on).on = not is_on


def text_width(text: str) -> float:
    preferences: Any = bpy.context.preferences
    blf.size(0, preferences.ui_styles[0].widget.points)
    return blf.dimensions(0, text)[0]


def shortened(name: str, width: float) -> str:
    """Blender would cut off the end of a long name, which is where the names of copies differ."""
    short, keep = name, len(name) // 2
    while keep and text_width(short) > width:
        short, keep = f"{name[:keep]}\N{HORIZONTAL ELLIPSIS}{name[-keep:]}", keep - 1
    return short


def wrapped(text: str, width: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
