"""Keeps the listed and drawn collisions true to the scene.

With Live on, the selection is compared anew after every change. Otherwise the marked result is shown, with what has
changed since. With neither, no handler or timer is registered.
"""

import time
from contextlib import ExitStack
from typing import Any

import bpy

from ...actions.collisions import finding_collisions, selected_props
from ...actions.mark import changed_since
from ...blender import storage
from ...blender.edit import markers
from ...blender.store import marked
from ...blender.store.marked import Pair
from ...core.steps import Steps, finish
from ...core.tolerances import GroundSnapError
from .. import drawing
from ..handlers import listen
from ..settings import sidebar
from ..state import results
from . import picture
from .picture import Picture

SLICE_SECONDS = 0.5  # A comparison that takes longer lets Blender draw in between, and a change starts it anew.
QUIET_SECONDS = 0.2  # Markers are checked once the scene has been still for this long.
SIGNALS = ("depsgraph_update_post", "frame_change_post", "undo_post", "redo_post")

_picture = Picture()
_draw_handlers = ExitStack()
_work: Steps[None] | None = None  # An update that is under way.
_due = 0.0  # When the next update may start, by the monotonic clock.
_scene_shown = 0  # Its session id.


def set_live(context: Any, on: bool) -> None:
    results(context).live = on
    update(context)


def update(context: Any) -> None:
    """Show the scene as it is now. Timers need a window, so without one the work is done at once."""
    if bpy.app.background:
        finish(updating(context))
    else:
        _listen()
        _schedule(0)


def has_result(context: Any) -> bool:
    """Whether there is anything to show for this window's scene."""
    return bool(results(context).collision) and context.scene.session_uid == _scene_shown


def updating(context: Any) -> Steps[None]:
    """Bring the list and the picture up to date."""
    try:
        if results(context).live:
            yield from _showing_live(context)
        else:
            _show_marked(context)
    except GroundSnapError as cause:
        _show(context, str(cause))


def _showing_live(context: Any) -> Steps[None]:
    props = selected_props()
    if not props:
        _show(context, "Select the objects to watch")
        return
    found = yield from finding_collisions(props, with_unselected=sidebar(context).unselected or len(props) == 1)
    yield from found.measuring_depths()
    sentences = [found.summary(), *found.notes()]
    if marked.KEY in context.scene:
        sentences.append("The empties are from the last Mark")
    _show(context, ". ".join(sentences), found.pairs(), picture.of_collisions(found))


def _show_marked(context: Any) -> None:
    record = marked.read(context.scene)
    if record is None:
        _show(context, "")
        return
    changed = changed_since(record)
    summary = f"Out of date: '{changed[0]}' changed. Mark again" if changed else record.summary
    _show(context, summary, record.pairs, picture.of_markers(markers.shown(), bool(changed)), bool(changed))


def _show(
    context: Any, summary: str, pairs: list[Pair] | None = None, drawn: Picture | None = None, is_stale: bool = False
) -> None:
    global _picture
    _picture = drawn or Picture()
    state = results(context)
    state.collision, state.collision_is_stale = summary, is_stale
    state.pairs.clear()
    for pair in pairs or ():
        row = state.pairs.add()
        row.name, row.other_name, row.text, row.point, row.size = pair.a, pair.b, pair.text, pair.centre, pair.size
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


@bpy.app.handlers.persistent
def _on_change(_scene: Any, graph: Any = None) -> None:
    """Blender may be in the middle of an operator here, so the work is left to a timer."""
    if graph is None or graph.mode == "VIEWPORT":  # A render calls this too, from its own thread.
        _schedule(0 if results(bpy.context).live else QUIET_SECONDS)


def _schedule(seconds: float) -> None:
    global _work, _due
    _work = None  # What it has read is out of date, and its objects may be gone.
    _due = time.monotonic() + seconds
    if not bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.register(_on_timer, first_interval=seconds)


def _on_timer() -> float | None:
    context: Any = bpy.context
    with context.temp_override(window=_window_to_watch(context)):
        context.evaluated_depsgraph_get()  # This signals any change that is still pending.
        if (wait := _due - time.monotonic()) > 0:
            return wait
        if not _work_for_a_while(context):
            _show(context, "Comparing…")
            return 0
        if not results(context).live and not _has_marks():
            _stop_listening()
    return None


def _has_work(context: Any, scene: Any) -> bool:
    return results(context).live or marked.KEY in scene


def _window_to_watch(context: Any) -> Any:
    """A timer has no window, and so no view layer. Windows can show different scenes."""
    windows = context.window_manager.windows
    return max(windows, key=lambda window: (_has_work(context, window.scene), window.scene == context.scene))


def _work_for_a_while(context: Any) -> bool:
    """Returns whether the update is done."""
    global _work, _scene_shown
    _scene_shown = context.scene.session_uid
    _work = steps = _work or updating(context)
    deadline = time.monotonic() + SLICE_SECONDS
    return all(time.monotonic() < deadline for _ in steps)


def _is_listening() -> bool:
    return _on_change in bpy.app.handlers.depsgraph_update_post


def _listen() -> None:
    if not _is_listening():
        for handlers in _handler_lists():
            handlers.append(_on_change)
        drawing.add_handler(_draw_handlers, "POST_VIEW", _draw_in_world)
        drawing.add_handler(_draw_handlers, "POST_PIXEL", _draw_on_screen)


def _stop_listening() -> None:
    _draw_handlers.close()
    for handlers in _handler_lists():
        if _on_change in handlers:
            handlers.remove(_on_change)


def _handler_lists() -> list[Any]:
    return [getattr(bpy.app.handlers, name) for name in SIGNALS]


@bpy.app.handlers.persistent
def notice_marks(*_: Any) -> None:
    """A file, an undo or a script can bring a marked result that nothing is watching yet."""
    if not bpy.app.background and not _is_listening() and _has_marks():
        update(bpy.context)


def _has_marks() -> bool:
    return bool(storage.having(bpy.data.scenes, marked.KEY))


def _draw_in_world() -> None:
    if _is_drawn(bpy.context):
        _picture.draw_in_world()


def _draw_on_screen() -> None:
    if _is_drawn(bpy.context):
        _picture.draw_on_screen()


def _is_drawn(context: Any) -> bool:
    return has_result(context) and context.space_data.overlay.show_overlays


@bpy.app.handlers.persistent
def _stop(*_: Any) -> None:
    global _picture, _work
    _picture, _work = Picture(), None
    _stop_listening()
    if bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.unregister(_on_timer)


def install(undo: ExitStack) -> None:
    listen(undo, notice_marks, "load_post", "undo_post", "redo_post")
    listen(undo, _stop, "load_pre")
    undo.callback(_stop)
