"""The operators of the level check."""

import json
from typing import TYPE_CHECKING, Any

from bpy.props import IntProperty

from ..actions.check import Inspection, checking, set_ignored
from ..actions.fix import fixing
from ..actions.report import Report, counted
from ..geometry.options import Options
from ..geometry.steps import Steps, finish
from ..geometry.tolerances import GroundSnapError
from . import overlay
from .options import FRESH, CheckOptions, TerrainOption
from .state import listed, objects_by_uid, results, select_only, show_report
from .task import Action, Status, Task


def _show(context: Any, found: Inspection, call: dict[str, Any]) -> str:
    state = results(context)
    state.check_call = json.dumps({**call, "props": [obj.session_uid for obj in found.props]})
    state.findings.clear()
    state.active_finding = -1
    for index, finding in enumerate(found.findings + found.ignored):
        row = state.findings.add()
        row.name, row.uid, row.kind, row.text = (
            finding.object.name,
            finding.object.session_uid,
            finding.kind,
            finding.text,
        )
        row.other_uid = finding.other.session_uid if finding.other else 0
        row.box, row.ignored = finding.box.ravel(), index >= len(found.findings)
    overlay.forget_findings()
    problems = counted(len(found.findings), "problem") if found.findings else "No problems"
    state.check_result = f"{problems} in {counted(found.checked, 'prop')}"
    return state.check_result


class GROUNDSNAP_OT_check(TerrainOption, CheckOptions, Task):
    """List the props that float, are buried, overlap each other or have no ground"""

    bl_idname = "groundsnap.check"
    bl_label = "Check Level"
    needs_selection = False

    def steps(self: Any, context: Any) -> Steps[Status]:
        by_scope = {"SCENE": context.scene.objects, "COLLECTION": context.collection.all_objects}
        objects = list(by_scope.get(self.scope, context.selected_objects))
        if not objects:
            raise GroundSnapError(f"There is nothing to check in the {self.scope.lower()}")
        call = {"terrain": self.terrain, "tolerance": self.given("tolerance"), "buried": self.buried}
        found = yield from checking(objects, self.scope != "SELECTION", options=Options(), **call)
        summary = _show(context, found, call)
        show_report(context, Report([], found.skipped, found.notes), f"{found.checked:,} checked")
        for note in found.notes:
            self.report({"INFO"}, note)
        for obj, reason in found.skipped:
            self.report({"WARNING"}, f"'{obj.name}' was not checked: {reason}")
        self.report({"WARNING" if found.findings else "INFO"}, summary)
        return {"FINISHED"}


class _OnFinding:
    if TYPE_CHECKING:
        index: int
    else:
        index: IntProperty(name="Finding", description="Its place in the list; -1 is all", default=-1, options=FRESH)

    @classmethod
    def problem(cls, context: Any) -> str | None:
        return None if results(context).findings else "There are no findings. Check the level first"

    def rows(self, context: Any) -> list[Any]:
        state = results(context)
        if self.index >= 0:
            return state.findings[self.index : self.index + 1]
        return [row for row, shown in zip(state.findings, listed(state)) if shown and not row.ignored]


class GROUNDSNAP_OT_fix(_OnFinding, Task):
    """Drop props that float or are buried, slide overlapping ones apart, and check again"""

    bl_idname = "groundsnap.fix"
    bl_label = "Fix"
    bl_options = {"UNDO"}

    def steps(self, context: Any) -> Steps[Status]:
        known, call = objects_by_uid(context), json.loads(results(context).check_call)
        props = [known[uid] for uid in call.pop("props") if uid in known]
        problems = [(known[row.uid], known.get(row.other_uid)) for row in self.rows(context) if row.uid in known]
        report = yield from fixing(problems, props, call["terrain"])
        # The scene has changed by now, so this part cannot be cancelled.
        _show(context, finish(checking(props, False, options=Options(), **call)), call)
        return self.tell(context, report, "placed again")


class GROUNDSNAP_OT_ignore(_OnFinding, Action):
    """Stop reporting this kind of finding for this prop, or report it again. The choice is saved with the prop"""

    bl_idname = "groundsnap.ignore"
    bl_label = "Ignore"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> Status:
        known, state = objects_by_uid(context), results(context)
        wanted = {(row.uid, row.kind): not row.ignored for row in self.rows(context)}
        wanted |= {(row.other_uid, row.kind): False for row in self.rows(context) if row.ignored}
        set_ignored([(known[uid], kind, ignored) for (uid, kind), ignored in wanted.items() if uid in known])
        for row in state.findings:
            row.ignored = wanted.get((row.uid, row.kind), wanted.get((row.other_uid, row.kind), row.ignored))
        overlay.forget_findings()
        return {"FINISHED"}


class GROUNDSNAP_OT_select_skipped(Action):
    """Select all the props that were skipped"""

    bl_idname = "groundsnap.select_skipped"
    bl_label = "Select Skipped"

    @classmethod
    def problem(cls, context: Any) -> str | None:
        return None if results(context).skipped else "No prop was skipped"

    def run(self, context: Any) -> Status:
        select_only(context, [row.uid for row in results(context).skipped])
        return {"FINISHED"}


CLASSES = (GROUNDSNAP_OT_check, GROUNDSNAP_OT_fix, GROUNDSNAP_OT_ignore, GROUNDSNAP_OT_select_skipped)
