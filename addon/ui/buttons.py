"""The buttons that the sidebar, the pie menu and the Object menu share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import bpy

from .icons import icon
from .paint.swap import button_text
from .state import results
from .task import call_key


class Button(NamedTuple):
    operator: str
    text: str | Callable[[Any], str]  # Or what gives it, from the context.
    icon: str | None = None  # One of the add-on's own.
    properties: dict[str, Any] | None = None

    def draw(self, layout: Any, text: str | None = None) -> None:
        """While its work goes on, the button is a progress bar."""
        state, properties = results(bpy.context), self.properties or {}
        if state.progress >= 0 and state.running == call_key(self.operator, properties):
            layout.progress(factor=state.progress, text=f"{state.progress:.0%}")
            return
        picture = icon(self.icon) if self.icon else 0
        text = text or (self.text if isinstance(self.text, str) else self.text(bpy.context))
        call = layout.operator(f"groundsnap.{self.operator}", text=text, icon_value=picture)
        for name, value in properties.items():
            setattr(call, name, value)


DROP = Button("drop", "Drop", "drop")
DROP_EACH = Button("drop", "Drop Each", "drop", {"each": True})
TO_WALL = Button("drop", "To Wall", "wall", {"toward": "WALL"})
TO_CEILING = Button("drop", "To Ceiling", "ceiling", {"toward": "UP"})
PILE = Button("drop", "Pile", "pile", {"contact": "PILE"})
ALIGN = Button("align", "Align to Normal", "align")
MARK = Button("mark_collisions", "Mark Collisions", "mark_collisions")
SEPARATE = Button("separate", "Separate", "separate")
SLIDE = Button("slide", "Slide", "slide")
SWAP = Button("swap", button_text, "swap")
REDROP = Button("redrop", "Re-drop", "redrop")
CHECK = Button("check", "Check Level", "check")
FOLLOW = Button("follow", "Follow Ground", "follow")
PLACE_ALONG = Button("place_along", "Place Along Curve", "place_along")
FLATTEN = Button("flatten", "Flatten", "flatten")
