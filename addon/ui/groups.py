"""The operators behind the lines of the result box, and behind that of a structure."""

from itertools import chain
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import IntProperty

from ..actions.structures import structures
from .options import FRESH
from .state import results, select_only
from .task import Action, Status


def _chosen(context: Any, index: int) -> list[Any]:
    groups = results(context).groups
    return groups[index : index + 1] if index >= 0 else groups[:]


def _uids(context: Any, index: int) -> list[int]:
    return [int(uid) for group in _chosen(context, index) for uid in group.uids.split()]


class GROUNDSNAP_OT_select_group(Action):
    """Select the objects that the last result names"""

    bl_idname = "groundsnap.select_group"
    bl_label = "Select"
    bl_options = {"UNDO", "INTERNAL"}
    needs_selection = False

    if TYPE_CHECKING:
        index: int
    else:
        index: IntProperty(name="Group", description="Its place in the result; -1 is all", default=-1, options=FRESH)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        groups = _chosen(context, properties.index)
        return f"{groups[0].text}.\nSelect {groups[0].name}" if len(groups) == 1 else ""

    def run(self, context: Any) -> Status:
        return {"FINISHED"} if select_only(context, _uids(context, self.index)) else {"CANCELLED"}


class GROUNDSNAP_OT_drop_group(Action):
    """Select the props that were left, and drop each by itself"""

    bl_idname = "groundsnap.drop_group"
    bl_label = "Drop Each"
    bl_options = {"INTERNAL"}  # The drop that it starts is the undo step.
    needs_selection = False

    if TYPE_CHECKING:
        index: int
    else:
        index: IntProperty(name="Group", description="Its place in the result", options=FRESH)

    def run(self, context: Any) -> Status:
        if not select_only(context, _uids(context, self.index)):
            return {"CANCELLED"}
        operators: Any = bpy.ops
        operators.groundsnap.drop("INVOKE_DEFAULT", True, each=True)
        return {"FINISHED"}


class GROUNDSNAP_OT_select_structure(Action):
    """Select all the pieces that are joined to the selected ones"""

    bl_idname = "groundsnap.select_structure"
    bl_label = "Select Structure"

    def run(self, context: Any) -> Status:
        found = structures(context.selected_objects)
        if not found:
            self.report({"INFO"}, "Nothing that is selected is a piece of a structure")
            return {"CANCELLED"}
        for obj in chain.from_iterable(found):
            obj.select_set(True)
        return {"FINISHED"}


CLASSES = (GROUNDSNAP_OT_select_group, GROUNDSNAP_OT_drop_group, GROUNDSNAP_OT_select_structure)
