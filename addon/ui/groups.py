"""The operator behind the lines of the result box."""

from typing import TYPE_CHECKING, Any

from bpy.props import IntProperty

from .options import FRESH
from .state import results, select_only
from .task import Action, Status


def _chosen(context: Any, index: int) -> list[Any]:
    groups = results(context).groups
    return groups[index : index + 1] if index >= 0 else groups[:]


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
        uids = [int(uid) for group in _chosen(context, self.index) for uid in group.uids.split()]
        return {"FINISHED"} if select_only(context, uids) else {"CANCELLED"}


CLASSES = (GROUNDSNAP_OT_select_group,)
