"""The operators of the level check."""

import json
from collections import Counter
from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, IntProperty

from ..actions.check import BURIED_SHARE, Criteria, Findings, checking, set_ignored
from ..actions.fix import fixing
from ..core.place.options import Options
from ..core.steps import Steps
from ..core.tolerances import GroundSnapError
from . import overlay
from .options import FRESH, CheckOptions, TerrainOption
from .state import FINDINGS, forget, listed, objects_by_uid, results
from .task import REASONS_SHOWN, Action, Status, Task, redraw


def _show(context: Any, found: Findings, call: dict[str, Any]) -> str:
    state = results(context)
    state.check_call = json.dumps({**call, "props": [obj.session_uid for obj in found.props]})
    state.findings.clear()
    state.active_finding = -1
    sizes = Counter(finding.group for finding in found)
    for index, finding in enumerate(found + found.ignored):
        row = state.findings.add()
        row.name, row.uid = finding.name, finding.object.session_uid
        row.kind, row.text, row.severity, row.group = finding.kind, finding.text, finding.severity, finding.group
        row.other_uid = finding.other.session_uid if finding.other else 0
        row.box, row.point, row.ignored = finding.box.ravel(), finding.point, index >= len(found)
        row.alike = 1 if row.ignored else sizes.pop(finding.group, 0)
    overlay.forget_findings()
    state.check_result, state.check_is_stale = found.summary(), False
    state.check_notes.clear()
    for note in [
        *found.notes,
        *(f"'{obj.name}' was not checked: {reason}" for obj, reason in found.skipped[:REASONS_SHOWN]),
    ]:
        state.check_notes.add().text = note
    return state.check_result


def _criteria(call: dict[str, Any]) -> Criteria:
    return Criteria(
        call["terrain"],
        call["tolerance"],
        call["buried"],
        call["clearance"] or None,
        Options(instances=call["instances"]),
    )


class GROUNDSNAP_OT_check(TerrainOption, CheckOptions, Task):
    """List the props that float, are buried, cut into walls or each other, would fall, or flicker"""

    bl_idname = "groundsnap.check"
    bl_label = "Check Level"
    needs_selection = False

    def steps(self: Any, context: Any) -> Steps[Status]:
        by_scope = {"SCENE": context.scene.objects, "COLLECTION": context.collection.all_objects}
        objects = list(by_scope.get(self.scope, context.selected_objects))
        if not objects:
            raise GroundSnapError(f"There is nothing to check in the {self.scope.lower()}")
        call = {"terrain": self.terrain, "tolerance": self.given("tolerance"), "buried": self.buried}
        call |= {"clearance": self.clearance, "instances": self.instances}
        found = yield from checking(objects, self.scope != "SELECTION", _criteria(call))
        summary = _show(context, found, call)
        for note in found.notes:
            self.report({"INFO"}, note)
        for obj, reason in found.skipped:
            self.report({"WARNING"}, f"'{obj.name}' was not checked: {reason}")
        self.report({"WARNING" if found.errors else "INFO"}, summary)
        return {"FINISHED"}


class _OnFinding:
    if TYPE_CHECKING:
        index: int
        alike: bool
    else:
        index: IntProperty(name="Finding", description="Its place in the list; -1 is all", default=-1, options=FRESH)
        alike: BoolProperty(name="Alike", description="Also the findings that are like it", options=FRESH)

    def rows(self, context: Any) -> list[Any]:
        state = results(context)
        if self.index < 0:
            return [row for row, shown in zip(state.findings, listed(state)) if shown and not row.ignored]
        if self.index >= len(state.findings):
            raise GroundSnapError(f"There is no finding {self.index}: the list has {len(state.findings)}")
        chosen = state.findings[self.index]
        if not self.alike:
            return [chosen]
        return [row for row in state.findings if (row.group, row.ignored) == (chosen.group, chosen.ignored)]


class GROUNDSNAP_OT_fix(_OnFinding, Task):
    """Mend errors by the smallest moves that make no new ones, and check again"""

    bl_idname = "groundsnap.fix"
    bl_label = "Fix"
    needs_selection = False
    bl_options = {"UNDO"}

    def steps(self, context: Any) -> Steps[Status]:
        known, last = objects_by_uid(context), results(context).check_call
        call: dict[str, Any] = (
            json.loads(last)
            if last
            else {"terrain": "", "tolerance": None, "buried": BURIED_SHARE, "clearance": 0, "instances": False}
        )
        props = [known[uid] for uid in call.pop("props") if uid in known] if last else list(context.scene.objects)
        only = (
            {(known[row.uid], row.kind) for row in self.rows(context) if row.uid in known} if self.index >= 0 else None
        )
        report = yield from fixing(props, not last, _criteria(call), only)
        _show(context, report.findings, call)
        return self.tell(context, report, "moved")


class GROUNDSNAP_OT_ignore(_OnFinding, Action):
    """Stop reporting this kind of finding for this prop, or report it again. The choice is saved with the prop"""

    bl_idname = "groundsnap.ignore"
    bl_label = "Ignore"
    bl_options = {"UNDO"}

    @classmethod
    def problem(cls, context: Any) -> str | None:
        return None if results(context).findings else "There are no findings. Check the level first"

    def run(self, context: Any) -> Status:
        known, state = objects_by_uid(context), results(context)
        wanted = {(row.uid, row.kind): not row.ignored for row in self.rows(context)}
        wanted |= {(row.other_uid, row.kind): False for row in self.rows(context) if row.ignored}
        set_ignored([(known[uid], kind, ignored) for (uid, kind), ignored in wanted.items() if uid in known])
        for row in state.findings:
            row.ignored = wanted.get((row.uid, row.kind), wanted.get((row.other_uid, row.kind), row.ignored))
        overlay.forget_findings()
        return {"FINISHED"}


class GROUNDSNAP_OT_clear_findings(Action):
    """Close the list of findings, and take their boxes out of the viewport"""

    bl_idname = "groundsnap.clear_findings"
    bl_label = "Clear Findings"
    bl_options: Any = set()
    needs_selection = False

    def run(self, context: Any) -> Status:
        forget(context, FINDINGS)
        redraw(context)
        return {"FINISHED"}


CLASSES = (GROUNDSNAP_OT_check, GROUNDSNAP_OT_fix, GROUNDSNAP_OT_ignore, GROUNDSNAP_OT_clear_findings)
