"""The operators that work on a pair of objects."""

from typing import Any

import numpy as np

from ..actions.mark import marking
from ..actions.separate import separating
from ..blender import storage
from ..blender.edit import markers
from ..blender.family import ancestors
from ..blender.report import counted, some_names
from ..blender.units import distance_text
from ..core.steps import Steps
from .options import MarkerOptions, draw_markers, form
from .state import results
from .task import Action, Status, Task, active_first

MOST_SORTED_OUT = 500  # A bigger selection is no pair, and too slow to sort out on every redraw.


def _pair(context: Any) -> list[Any]:
    """The selection less markers. Two whole hierarchies count as their two roots."""
    chosen = [obj for obj in active_first(context) if not storage.has(obj, storage.MARKER)]
    if len(chosen) <= 2:
        return chosen
    selected = set(chosen)
    return list(dict.fromkeys([each for each in (obj, *ancestors(obj)) if each in selected][-1] for obj in chosen))


class _PairTask(Task):
    takes_more = False

    @classmethod
    def problem(cls, context: Any) -> str | None:
        selected = context.selected_objects
        pair = _pair(context) if len(selected) <= MOST_SORTED_OUT else selected
        if len(pair) == 2 or (cls.takes_more and len(pair) > 2):
            return None
        how_many = "at least" if cls.takes_more else "exactly"
        return f"Select {how_many} two objects. The selection is {some_names(pair) or 'empty'}"


class GROUNDSNAP_OT_mark_collisions(MarkerOptions, _PairTask):
    """Put empties where the edges of the two selected meshes cross each other's triangles"""

    bl_idname = "groundsnap.mark_collisions"
    bl_label = "Mark Collisions"

    def steps(self: Any, context: Any) -> Steps[Status]:
        a, b = _pair(context)
        marked = yield from marking(a, b, self.markers, self.max_markers, self.response, self.direction[:])
        results(context).collision = marked.summary
        self.report({"INFO"}, marked.summary)
        return {"FINISHED"}

    def draw(self, context: Any) -> None:
        draw_markers(form(self.layout), self)


class GROUNDSNAP_OT_clear_markers(Action):
    """Remove the collision markers, and nothing else"""

    bl_idname = "groundsnap.clear_markers"
    bl_label = "Clear Markers"
    needs_selection = False

    def run(self, context: Any) -> Status:
        results(context).collision = ""
        cleared = markers.replace([])
        self.report({"INFO"}, ". ".join([f"Removed {counted(cleared.removed, 'marker')}", *cleared.notes]))
        return {"FINISHED"}


class GROUNDSNAP_OT_separate(_PairTask):
    """Move the active object out of the other selected ones, by the shortest way found"""

    bl_idname = "groundsnap.separate"
    bl_label = "Separate"
    takes_more = True

    def steps(self, context: Any) -> Steps[Status]:
        a, *others = _pair(context)
        distance = float(np.linalg.norm((yield from separating(a, others))))
        done = f"Moved '{a.name}' out of {some_names(others)} by {distance_text(distance)}"
        results(context).collision = summary = (
            done if distance else f"'{a.name}' and {some_names(others)} do not collide"
        )
        self.report({"INFO"}, summary)
        return {"FINISHED"}


CLASSES = (GROUNDSNAP_OT_mark_collisions, GROUNDSNAP_OT_clear_markers, GROUNDSNAP_OT_separate)
