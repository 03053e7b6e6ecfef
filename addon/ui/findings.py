"""The list of findings: filling it, which rows it shows, and going from one to the next."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import bpy

from ..actions.check import Findings
from . import overlay
from .state import listed, results
from .task import REASONS_SHOWN, redraw

TOOLS_TAB, FINDINGS_TAB = "Ground Snap", "Findings"
TAB_SECONDS, TAB_TRIES = 0.05, 10  # A tab can be picked only once Blender has drawn it.

Key = tuple[int, str, str, int]  # What tells a finding from the others, from one check to the next.


def fill(context: Any, found: Findings) -> None:
    state = results(context)
    state.findings.clear()
    state.active_finding = -1
    for index, finding in enumerate(found + found.ignored):
        row = state.findings.add()
        row.name, row.uid = finding.name, finding.object.session_uid
        row.kind, row.text, row.severity, row.group = finding.kind, finding.text, finding.severity, finding.group
        row.other_uid = finding.other.session_uid if finding.other else 0
        row.box, row.point, row.ignored = finding.box.ravel(), finding.point, index >= len(found)
    state.checked, state.check_is_stale = found.checked, False
    state.check_notes.clear()
    unchecked = [f"'{obj.name}' was not checked: {reason}" for obj, reason in found.skipped[:REASONS_SHOWN]]
    for note in found.notes + unchecked:
        state.check_notes.add().text = note
    recount(context)


def recount(context: Any) -> None:
    """Bring the folds, the summary and the boxes up to date with the rows."""
    state = results(context)
    sizes = Counter((row.group, row.ignored) for row in state.findings)
    for row in state.findings:
        row.alike = sizes.pop((row.group, row.ignored), 0)
    left = Findings()
    left.extend(row for row in state.findings if not row.ignored)  # The summary reads only their severities.
    left.checked = state.checked
    state.check_result = left.summary()
    overlay.show_findings(bool(state.findings))
    redraw(context)


def is_folded(state: Any) -> bool:
    return state.folded and not state.search


def shown(state: Any) -> list[int]:
    """The indices of the rows that the list shows."""
    wanted, each_alone = state.search.casefold(), not is_folded(state)
    return [
        index
        for index, (row, passes) in enumerate(zip(state.findings, listed(state)))
        if passes and wanted in row.name.casefold() and (each_alone or row.alike > 0)
    ]


def step(state: Any, backwards: bool) -> None:
    """Go to the next row or to the one before, and round at the ends."""
    rows, active = shown(state), state.active_finding
    if backwards:
        state.active_finding = max((index for index in rows if index < active), default=rows[-1])
    else:
        state.active_finding = min((index for index in rows if index > active), default=rows[0])


def keys_after(state: Any, index: int) -> list[Key]:
    """The findings of the rows that follow one, and then of those before it."""
    rows = sorted(set(shown(state)) - {index}, key=lambda row: (row < index, row))
    return [_key(state.findings[row]) for row in rows]


def go_on(state: Any, keys: list[Key]) -> None:
    """Go to the first of these findings that is still listed, or else to the first row that is not ignored."""
    rows = [index for index in shown(state) if not state.findings[index].ignored]
    row_of = {_key(state.findings[index]): index for index in rows}
    if is_folded(state):  # A new check may put another of a fold first.
        row_of_group = {state.findings[index].group: index for index in rows}
        row_of = {_key(row): row_of_group[row.group] for row in state.findings if row.group in row_of_group}
    state.active_finding = next((row_of[key] for key in keys if key in row_of), rows[0] if rows else -1)


def _key(row: Any) -> Key:
    return row.uid, row.name, row.kind, row.other_uid


def open_list(context: Any) -> None:
    """Show the sidebar of the viewport that the user is working in, at the findings."""
    if context.area is not None and context.area.type == "VIEW_3D":
        context.area.spaces.active.show_region_ui = True
        bpy.app.timers.register(partial(_pick_findings_tab, iter(range(TAB_TRIES))))


def _pick_findings_tab(tries: Iterator[int]) -> float | None:
    return None if pick_tab(FINDINGS_TAB) or next(tries, None) is None else TAB_SECONDS


def pick_tab(name: str, instead_of: str | None = None) -> bool:
    """Returns whether any sidebar had the tab."""
    has_picked = False
    manager: Any = bpy.context.window_manager
    areas = [area for window in manager.windows for area in window.screen.areas if area.type == "VIEW_3D"]
    for region in (region for area in areas for region in area.regions if region.type == "UI"):
        if instead_of in (None, region.active_panel_category):
            with suppress(TypeError, AttributeError):  # This sidebar is closed, or has not drawn the tab.
                region.active_panel_category = name
                region.tag_redraw()
                has_picked = True
    return has_picked
