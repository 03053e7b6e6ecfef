"""The operators that find collisions and part objects."""

from typing import Any

import numpy as np

from ...actions import mark
from ...actions.collisions import finding_collisions, hierarchy_roots, selected_props
from ...actions.separate import separating
from ...blender import storage
from ...blender.report import counted, some_names
from ...blender.units import distance_text
from ...core.steps import Steps, finish
from ...core.tolerances import GroundSnapError
from ..options import MarkerOptions, draw_markers, form
from ..state import show_result
from ..task import Action, Status, Task, active_first
from ..toggle import Toggle
from . import watch

MOST_SORTED_OUT = 500  # A bigger selection is too slow to sort out on every redraw.


class GROUNDSNAP_OT_mark_collisions(MarkerOptions, Task):
    """Put empties where the selected objects cross each other. A single object is compared with all that is visible"""

    bl_idname = "groundsnap.mark_collisions"
    bl_label = "Mark Collisions"

    def steps(self: Any, context: Any) -> Steps[Status]:
        props = selected_props()
        if not props:
            raise GroundSnapError("Only markers are selected. Select the objects to compare")
        style = mark.Style(self.markers, self.max_markers, self.response)
        summary = yield from mark.marking(props, self.unselected or len(props) == 1, style, self.direction[:])
        watch.set_live(context, False)  # The empties take the place of what Live showed.
        self.report({"INFO"}, summary)
        return {"FINISHED"}

    def draw(self, context: Any) -> None:
        draw_markers(form(self.layout), self)


class GROUNDSNAP_OT_live_collisions(Toggle, Action):
    """While this is on, the viewport shows where the selection collides, and how deep, as it moves"""

    bl_idname = "groundsnap.live_collisions"
    bl_label = "Live Collisions"

    def run(self, context: Any) -> Status:
        watch.set_live(context, self.on)
        return {"FINISHED"}


class GROUNDSNAP_OT_clear_markers(Action):
    """Remove the collision markers, and nothing else"""

    bl_idname = "groundsnap.clear_markers"
    bl_label = "Clear Markers"
    needs_selection = False

    def run(self, context: Any) -> Status:
        cleared = mark.clear()
        watch.update(context)
        self.report({"INFO"}, ". ".join([f"Removed {counted(cleared.removed, 'marker')}", *cleared.notes]))
        return {"FINISHED"}


def _to_separate(context: Any) -> list[Any]:
    """The selection less markers. Whole hierarchies count as their roots."""
    chosen = [obj for obj in active_first(context) if not storage.has(obj, storage.MARKER)]
    return chosen if len(chosen) <= 2 else hierarchy_roots(chosen)


class GROUNDSNAP_OT_separate(Task):
    """Move the active object out of the other selected ones, by the shortest way found"""

    bl_idname = "groundsnap.separate"
    bl_label = "Separate"

    @classmethod
    def problem(cls, context: Any) -> str | None:
        if len(context.selected_objects) > MOST_SORTED_OUT or len(chosen := _to_separate(context)) >= 2:
            return None
        return f"Select at least two objects. The selection is {some_names(chosen) or 'empty'}"

    def steps(self, context: Any) -> Steps[Status]:
        a, *others = _to_separate(context)
        distance = float(np.linalg.norm((yield from separating(a, others))))
        if distance:
            summary = f"Moved '{a.name}' out of {some_names(others)} by {distance_text(distance)}"
        else:
            summary = f"'{a.name}' and {some_names(others)} do not collide"
        # The move is written, so the rest cannot be cancelled.
        left = finish(finding_collisions(others))
        if left:
            objects = list(dict.fromkeys(obj for collision in left for obj in (collision.a, collision.b)))
            summary += f". Still colliding: {counted(len(left), 'pair')}, of {some_names(objects)}"
            summary += ". Separate moves only the active object; Drop with Push Clear parts many"
        show_result(context, summary)
        self.report({"WARNING" if left else "INFO"}, summary)
        return {"FINISHED"}


CLASSES = (
    GROUNDSNAP_OT_mark_collisions,
    GROUNDSNAP_OT_live_collisions,
    GROUNDSNAP_OT_clear_markers,
    GROUNDSNAP_OT_separate,
)
