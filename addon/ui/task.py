"""What all operators share: the sidebar's settings, clear errors, and progress with Esc for long work."""

import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy

from ..blender.report import Report
from ..blender.scene.family import mode_problem
from ..core.steps import Steps
from ..core.tolerances import GroundSnapError
from .handlers import listen
from .settings import sidebar
from .state import results, show_report

BLOCKING_SECONDS = 0.4  # Work that takes longer goes on in slices, with a progress bar.
SLICE_SECONDS = 0.1
REASONS_SHOWN = 5

Status = Any  # The set of words that an operator returns.


class Action(bpy.types.Operator):
    """An operator that is one undo step, and whose grey button says why."""

    bl_options: Any = {"REGISTER", "UNDO"}
    needs_selection = True
    if TYPE_CHECKING:
        cleanup: ExitStack  # What a modal operator takes back when it ends.

    @classmethod
    def problem(cls, context: Any) -> str | None:
        if cls.needs_selection and not context.selected_objects:
            return "Nothing is selected. Select the props first"
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        problem = mode_problem() or cls.problem(context)
        if problem:
            cls.poll_message_set(problem)
        return not problem

    def run(self, context: Any) -> Status:
        raise NotImplementedError

    def execute(self, context: Any) -> Status:
        try:
            return self.run(context)
        except GroundSnapError as cause:
            return self.refuse(cause)

    def refuse(self, cause: Exception) -> Status:
        self.report({"ERROR"}, str(cause))
        return {"CANCELLED"}

    def go_modal(self, context: Any) -> Status:
        self.interrupted = False
        _running.append(entry := (self, context.window))
        self.cleanup.callback(_running.remove, entry)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def given(self, name: str) -> Any:
        """A property's value, or None if the caller left it out."""
        return getattr(self, name) if self.properties.is_property_set(name) else None

    def use_sidebar(self, context: Any) -> None:
        """Take from the sidebar every option that the caller left out."""
        settings = sidebar(context)
        for name in self._property_names():
            if hasattr(settings, name) and self.given(name) is None:
                setattr(self, name, getattr(settings, name))

    def _property_names(self) -> list[str]:
        return [each.identifier for each in self.properties.bl_rna.properties if each.identifier != "rna_type"]

    def tell(self, context: Any, report: Report, verb: str | None = None) -> Status:
        summary = report.summary(verb)
        show_report(context, report, summary)
        for note in report.notes:
            self.report({"WARNING"}, note)
        reasons = [f"'{obj.name}': {reason}" for obj, reason in report.skipped[:REASONS_SHOWN]]
        self.report({"WARNING" if reasons else "INFO"}, ". ".join([summary, *reasons]))
        return {"FINISHED"}  # Even with none placed, so that the redo panel can mend the options.


class Task(Action):
    """An action that may take long. Its steps change the scene only at their very end."""

    def steps(self, context: Any) -> Steps[Status]:
        raise NotImplementedError

    def execute(self, context: Any) -> Status:
        self._steps = self.steps(bpy.context)
        context.window_manager.progress_begin(0, 100)
        try:
            return self._advance(context, float("inf"))
        finally:
            context.window_manager.progress_end()
            results(context).progress = -1

    def invoke(self, context: Any, event: Any) -> Status:
        given = {name: self.given(name) for name in self._property_names() if self.given(name) is not None}
        results(context).running = call_key(self.bl_idname.removeprefix("GROUNDSNAP_OT_"), given)
        self.use_sidebar(context)
        self._steps = self.steps(bpy.context)
        status: Status = {"CANCELLED"}
        try:
            status = self._advance(context, BLOCKING_SECONDS)
        finally:
            if status is not None:
                self._clear(context)
        if status is not None:
            return status
        manager, self.cleanup = context.window_manager, ExitStack()
        self.cleanup.callback(manager.event_timer_remove, manager.event_timer_add(0.01, window=context.window))
        return self.go_modal(context)

    def modal(self, context: Any, event: Any) -> Status:
        status: Status = {"CANCELLED"}
        try:
            if event.type == "ESC" or self.interrupted:
                self.report({"INFO"}, f"{self.bl_label} was cancelled")
            else:
                status = self._advance(context, SLICE_SECONDS) if event.type == "TIMER" else None
        finally:
            if status is not None:
                self.cancel(context)
        if status is None:
            context.workspace.status_text_set(f"{self.bl_label}: {results(context).progress:.0%}. Esc to cancel")
            redraw(context, "UI")  # Drawing a large level after every slice would take longer than the work.
        return status or {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        self._steps.close()
        self.cleanup.close()
        self._clear(context)

    def _clear(self, context: Any) -> None:
        results(context).progress = -1
        context.workspace.status_text_set(None)
        redraw(context)

    def _advance(self, context: Any, seconds: float) -> Status:
        """Work for a while. Returns None if there is more to do."""
        deadline = time.monotonic() + seconds
        try:
            while time.monotonic() < deadline:
                results(context).progress = share = next(self._steps)
                context.window_manager.progress_update(100 * share)
        except StopIteration as end:
            return end.value
        except GroundSnapError as cause:
            return self.refuse(cause)
        return None


_running: list[tuple[Action, Any]] = []  # The modal operators, each with its window.


@bpy.app.handlers.persistent
def _interrupt(*_: Any) -> None:
    """An undo or a load in another window frees the objects that the work holds, so it is cancelled first.

    This handler stays registered: one that left the list while Blender walks it would make Blender skip the next.
    """
    for operator, window in list(_running):
        with bpy.context.temp_override(window=window):
            operator.cancel(bpy.context)
        operator.interrupted = True


def install(undo: ExitStack) -> None:
    listen(undo, _interrupt, "undo_pre", "redo_pre", "load_pre")


def call_key(operator: str, properties: dict[str, Any]) -> str:
    """What tells one button from the others of the same operator."""
    return f"{operator} {sorted(properties.items())}"


def redraw(context: Any, only: str | None = None) -> None:
    for area in context.screen.areas if context.screen else ():
        for region in area.regions:
            if only in (None, region.type):
                region.tag_redraw()


def active_first(context: Any) -> list[bpy.types.Object]:
    active = context.view_layer.objects.active
    return sorted(context.selected_objects, key=lambda obj: obj != active)
