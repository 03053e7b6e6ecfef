"""The operators of the level check."""

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from bpy.props import BoolProperty, IntProperty

from ..actions.check import BURIED_SHARE, Criteria, Findings, checking, set_ignored
from ..actions.fix import fixing
from ..core.place.options import Options
from ..core.steps import Steps
from ..core.tolerances import GroundSnapError
from . import findings, overlay
from .options import FRESH, CheckOptions, TerrainOption, each_property
from .settings import sidebar
from .state import FINDINGS, RESULT, forget, listed, objects_by_uid, results, show_result
from .task import Action, Status, Task, redraw


class Call(NamedTuple):
    """What a check was asked, so that Fix can mend and check the same."""

    uids: list[int]  # Of the objects, ground and all.
    whole_level: bool
    terrain: str = ""
    tolerance: float | None = None
    buried: float = BURIED_SHARE
    clearance: float = 0
    instances: bool = False
    each: bool = False

    @property
    def criteria(self) -> Criteria:
        options = Options(instances=self.instances, each=self.each)
        return Criteria(self.terrain, self.tolerance, self.buried, self.clearance or None, options)

    def objects(self, context: Any) -> list[Any]:
        """Those that are still there."""
        known = {obj.session_uid: obj for obj in context.scene.objects}
        return [known[uid] for uid in self.uids if uid in known]


def _last_call(context: Any) -> Call | None:
    text = results(context).check_call
    return Call(*json.loads(text)) if text else None


def _show(context: Any, found: Findings, call: Call) -> str:
    results(context).check_call = json.dumps(call)
    findings.fill(context, found)
    return results(context).check_result


class GROUNDSNAP_OT_check(TerrainOption, CheckOptions, Task):
    """List the props that float, are buried, cut into walls or each other, would fall, or flicker"""

    bl_idname = "groundsnap.check"
    bl_label = "Check Level"
    needs_selection = False

    if not TYPE_CHECKING:
        again: BoolProperty(
            name="Again",
            description="In place of the selection, take the props of the last check",
            options={"SKIP_SAVE", "HIDDEN"},
        )

    def use_sidebar(self: Any, context: Any) -> None:
        if self.given("each") is None:  # The sidebar's own `each` is for Drop.
            self.each = sidebar(context).check_each
        Task.use_sidebar(self, context)

    def steps(self: Any, context: Any) -> Steps[Status]:
        last = _last_call(context) if self.again else None
        by_scope = {"SCENE": context.scene.objects, "COLLECTION": context.collection.all_objects}
        by_scope["SELECTION"] = last.objects(context) if last else context.selected_objects
        objects = list(by_scope[self.scope])
        if not objects:
            raise GroundSnapError(f"There is nothing to check in the {self.scope.lower()}")
        options = self.terrain, self.given("tolerance"), self.buried, self.clearance, self.instances, self.each
        call = Call([obj.session_uid for obj in objects], self.scope != "SELECTION", *options)
        found = yield from checking(objects, call.whole_level, call.criteria)
        summary = _show(context, found, call)
        if found:
            forget(context, RESULT)
            findings.open_list(context)
        else:
            show_result(context, summary)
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

    if not TYPE_CHECKING:
        each: each_property()

    def use_sidebar(self, context: Any) -> None:
        """Fix goes by the last check, and not by the sidebar."""

    def steps(self, context: Any) -> Steps[Status]:
        known = objects_by_uid(context)
        call = _last_call(context) or Call([obj.session_uid for obj in context.scene.objects], whole_level=True)
        if self.given("each") is not None:
            call = call._replace(each=self.given("each"))
        only = (
            {(known[row.uid], row.kind) for row in self.rows(context) if row.uid in known} if self.index >= 0 else None
        )
        report = yield from fixing(call.objects(context), call.whole_level, call.criteria, only)
        following = findings.keys_after(results(context), self.index)
        _show(context, report.findings, call)
        if self.index >= 0:
            findings.go_on(results(context), following)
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
        following = findings.keys_after(state, self.index)
        for row in state.findings:
            row.ignored = wanted.get((row.uid, row.kind), wanted.get((row.other_uid, row.kind), row.ignored))
        findings.recount(context)
        if any(wanted.values()):  # A finding that is reported again is the one to look at.
            findings.go_on(state, following)
        return {"FINISHED"}


class GROUNDSNAP_OT_next_finding(Action):
    """Select the next finding in the list, and turn the view on it"""

    bl_idname = "groundsnap.next_finding"
    bl_label = "Next Finding"
    bl_options: Any = set()

    if TYPE_CHECKING:
        backwards: bool
    else:
        backwards: BoolProperty(name="Backwards", description="Go to the previous one", options=FRESH)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Select the previous finding in the list, and turn the view on it" if properties.backwards else ""

    @classmethod
    def problem(cls, context: Any) -> str | None:
        return None if findings.shown(results(context)) else "No findings are listed"

    def run(self, context: Any) -> Status:
        findings.step(results(context), self.backwards)
        redraw(context)
        return {"FINISHED"}


class GROUNDSNAP_OT_clear_findings(Action):
    """Close the list of findings, and take their boxes out of the viewport"""

    bl_idname = "groundsnap.clear_findings"
    bl_label = "Clear Findings"
    bl_options: Any = set()
    needs_selection = False

    def run(self, context: Any) -> Status:
        findings.pick_tab(findings.TOOLS_TAB, instead_of=findings.FINDINGS_TAB)
        forget(context, FINDINGS)
        overlay.show_findings(False)
        redraw(context)
        return {"FINISHED"}


CLASSES = (
    GROUNDSNAP_OT_check,
    GROUNDSNAP_OT_fix,
    GROUNDSNAP_OT_ignore,
    GROUNDSNAP_OT_next_finding,
    GROUNDSNAP_OT_clear_findings,
)
