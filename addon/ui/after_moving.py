"""Drop After Moving: noticing that one of Blender's moves has ended, and joining its undo step.

Blender announces no such end. But it lists each operator that finishes, and none that is cancelled.
"""

from contextlib import ExitStack
from typing import Any

import bpy

from ..actions.drop_after_moving import drop_moved, lie_on_their_originals
from ..blender import current
from ..blender.report import Report
from ..core.tolerances import GroundSnapError
from .options import read_options
from .settings import sidebar
from .state import show_report
from .task import Action, Status, redraw
from .toggle import Toggle

POLL_SECONDS = 0.02  # While a move is going on, this is how soon its end is noticed.
DUPLICATES = ("OBJECT_OT_duplicate_move", "OBJECT_OT_duplicate_move_linked")
# What a drag from the Asset Browser ends in: for objects and collections, of this file and of others.
ASSET_DRAGS = (
    "OBJECT_OT_add_named",
    "OBJECT_OT_transform_to_mouse",
    "OBJECT_OT_collection_instance_add",
    "OBJECT_OT_collection_external_asset_drop",
)
MOVES = ("TRANSFORM_OT_translate", *DUPLICATES, *ASSET_DRAGS)


class _Moves:
    def __init__(self) -> None:
        self.moved: set[int] = set()  # The session ids of the objects that have moved since Blender was last idle.
        self.handled: tuple[int, int] | None = None  # The latest `_last_run` that was looked at.


_watch = _Moves()


def is_on() -> bool:
    """Opening a file takes the handlers out, and so turns it off."""
    return _on_update in bpy.app.handlers.depsgraph_update_post


def turn(on: bool) -> None:
    handlers: Any = bpy.app.handlers
    for listed, handler in [(handlers.depsgraph_update_post, _on_update), (handlers.undo_post, _on_undo)]:
        if handler in listed:
            listed.remove(handler)
        if on:
            listed.append(handler)
    if bpy.app.timers.is_registered(_when_idle):
        bpy.app.timers.unregister(_when_idle)
    _watch.moved, _watch.handled = set(), _last_run() if on else None


def _on_update(_scene: Any, graph: Any) -> None:
    if current.is_updating() or graph.mode != "VIEWPORT":
        return
    _watch.moved.update(each.id.original.session_uid for each in graph.updates if each.is_updated_transform)
    if not bpy.app.timers.is_registered(_when_idle):
        bpy.app.timers.register(_when_idle)


def _on_undo(*_: Any) -> None:
    """An undo empties the list of operators. Adjust Last Operation does not, and its move is to be dropped again."""
    _watch.handled = None


def _last_operator() -> Any:
    manager: Any = bpy.context.window_manager
    return manager.operators[-1] if manager.operators else None


def _last_run() -> tuple[int, int] | None:
    """What tells one finished operator from the next. Repeat Last runs the same one again, which makes new copies."""
    if (operator := _last_operator()) is None:
        return None
    copies = current.view_layer().objects.selected if operator.bl_idname in DUPLICATES else ()
    return operator.as_pointer(), max((obj.session_uid for obj in copies), default=0)


def _when_idle() -> float | None:
    run = _last_run()
    is_new, _watch.handled = run not in (None, _watch.handled), run
    if current.is_being_edited():
        return POLL_SECONDS
    if is_new and (move := _last_operator().bl_idname) in MOVES:
        current.view_layer().update()  # The last of the move may not have been evaluated yet.
        manager: Any = bpy.context.window_manager
        with bpy.context.temp_override(window=bpy.context.window or manager.windows[0]):
            if _moved_objects(bpy.context, move):
                operators: Any = bpy.ops
                getattr(operators.groundsnap, _dropper_name(move))("EXEC_DEFAULT", True)  # True makes an undo step.
    _watch.moved.clear()
    return None


def _moved_objects(context: Any, move: str) -> list[bpy.types.Object]:
    """None after a move of vertices, of origins alone, or of something in another editor."""
    if context.mode != "OBJECT" or context.scene.tool_settings.use_transform_data_origin:
        return []
    moved = [obj for obj in context.selected_objects if obj.session_uid in _watch.moved]
    return [] if move in DUPLICATES and lie_on_their_originals(moved) else moved


class _Dropper(bpy.types.Operator):
    """Drop the props that were just moved"""

    bl_label = "Drop After Moving"
    bl_options: Any = {"INTERNAL", "UNDO_GROUPED"}
    move = ""

    def execute(self, context: Any) -> Status:
        options = read_options(sidebar(context))
        try:
            report = drop_moved(_moved_objects(context, self.move), None, options)
        except GroundSnapError as cause:
            report = Report(notes=[f"What was moved could not be dropped: {cause}"])
        if report.placed or report.skipped or report.notes:
            show_report(context, report, report.summary())
            redraw(context)
        return {"FINISHED"} if report.placed or report.carried else {"CANCELLED"}


def _dropper_name(move: str) -> str:
    return f"after_{move.partition('_OT_')[2]}"


def _dropper_for(move: str) -> type:
    """A grouped undo step replaces the last one if it has the same name, so each move needs an operator of its own."""
    group, _, name = move.partition("_OT_")
    step_name = getattr(getattr(bpy.ops, group.lower()), name).get_rna_type().name
    fields = {"bl_idname": f"groundsnap.{_dropper_name(move)}", "bl_undo_group": step_name, "move": move}
    return type(f"GROUNDSNAP_OT_{_dropper_name(move)}", (_Dropper,), fields)


class GROUNDSNAP_OT_drop_after_moving(Toggle, Action):
    """While this is on, props are dropped when you have moved or duplicated them, or dragged them in as assets"""

    bl_idname = "groundsnap.drop_after_moving"
    bl_label = "Drop After Moving"

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Drop After Moving needs a window")
        return not bpy.app.background

    def run(self, context: Any) -> Status:
        turn(self.on)
        return {"FINISHED"}


def install(undo: ExitStack) -> None:
    if not bpy.app.background:
        for kind in map(_dropper_for, MOVES):
            bpy.utils.register_class(kind)
            undo.callback(bpy.utils.unregister_class, kind)
        undo.callback(turn, False)


CLASSES = (GROUNDSNAP_OT_drop_after_moving,)
