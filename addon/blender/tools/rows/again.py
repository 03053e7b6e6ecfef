"""Rows in a re-drop. Copies are seated as all props are, and laid again only if their curve or model has changed."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
from bpy.types import Collection, Object

from ....core.collide.penetration import MAX_NEIGHBOURS
from ....core.spatial.tree import meeting_boxes
from ....core.steps import Steps
from ... import storage
from ...edit.rollback import restored_on_error
from ...report import Report
from ...scene.family import Family
from ...scene.snapshot import Snapshot
from ...scene.terrain import Source, name_of
from ...storage import Row
from ...store import ownership
from .laying import Laying
from .stored import Sources, claim_format_2, copies_in, rows_among

Seating = Callable[[list[Object], list[Object]], Steps[Report]]  # Drops props again, blind to some other objects.


def seating_with_rows(chosen: list[Object], terrain: Source | None, seating: Seating, laying: bool) -> Steps[Report]:
    """Seat the placed props among the objects, and the whole of each row that one is a copy in or the curve of.

    Without `laying`, as when only the ground was edited, no copy is made or removed whatever has changed.
    """
    notes: list[str] = []
    rows = rows_among(chosen, notes)
    # A row is seated whole, or its other copies would be ground to those that are chosen.
    props = dict.fromkeys(chosen + [obj for home in rows for obj in copies_in(home)])
    placed = [obj for obj in props if storage.was_placed(obj)]
    if rows:
        report = yield from _seating_and_laying(placed, rows, terrain, seating, laying)
    else:
        report = yield from seating(placed, [])
    report.notes += notes
    return report


def _seating_and_laying(
    placed: list[Object], rows: dict[Collection, Row], terrain: Source | None, seating: Seating, may_lay: bool
) -> Steps[Report]:
    with restored_on_error(), ExitStack() as undo:
        changed, abandoned = _changed(rows)
        outdated = {*changed, *abandoned}
        before = {
            home: _places(home) for home, row in rows.items() if row.joints and row.curve and home not in outdated
        }
        if not may_lay:
            changed, abandoned = {}, set()
        report = yield from seating(placed, [])
        sunk_or_lifted = [home for home, places in before.items() if _places(home) != places]

        homes = [*changed, *sunk_or_lifted]
        load = _load_of(homes, placed)
        laying = Laying(undo)
        laid = Report()
        carried = {home for home in homes if not load.isdisjoint(copies_in(home))}
        for upper in (False, True):  # A row that stands on another waits for it.
            for home in homes:
                if (home in carried) == upper:
                    add = laying.add if home in changed else laying.add_for_pitch
                    add(home, _on(rows[home], terrain))
            laid.add((yield from laying.lay(load)))

        in_rows = {obj for home in homes for obj in copies_in(home)}
        riders = [obj for obj in placed if obj in load and obj not in in_rows]
        if riders and (laid.placed or laying.spare):
            laid.add((yield from seating(riders, laying.spare)))
        laying.store()
        undo.pop_all()

    report = _merged(report, laid, set(laying.spare))
    report.notes += laying.tidy()
    report.notes += ownership.release([obj for home in abandoned for obj in copies_in(home)])
    storage.store_each(storage.ROW, ((home, None) for home in abandoned))
    report.notes += [f"The row '{home.name}' cannot be laid again: {why}" for home, why in laying.failures.items()]
    return report


def _changed(rows: dict[Collection, Row]) -> tuple[dict[Collection, Row], set[Collection]]:
    """Of the rows whose curve or model has changed: those to lay again, and those moved or duplicated whole."""
    family = Family()
    sources = Sources(family)
    changed, abandoned = {}, set()
    for home, row in rows.items():
        if row.laid_from is None:
            claim_format_2(home, row.model, family)
        if row.curve is None or row.laid_from == sources.as_before(row):
            continue
        if any(map(ownership.is_in_place, copies_in(home))):
            changed[home] = row
        else:
            abandoned.add(home)
    return changed, abandoned


def _places(home: Collection) -> list[tuple[float, ...]]:
    return [obj.location[:] for obj in copies_in(home)]


def _on(row: Row, terrain: Source | None) -> Row:
    return row if terrain is None else replace(row, settings=replace(row.settings, terrain=name_of(terrain)))


def _load_of(homes: list[Collection], placed: list[Object]) -> set[Object]:
    """Those of the props that are over a copy in any of these rows, but for the row's own."""
    copies = {obj: number for number, home in enumerate(homes) for obj in copies_in(home)}
    if not copies:
        return set()
    family = Family()
    objects = list(dict.fromkeys([*copies, *placed]))
    row_number = np.array([copies.get(obj, -1) for obj in objects])
    snapshot = Snapshot(family, set(family.with_descendants(objects)))
    low, high = snapshot.boxes_around(snapshot.holders(family, objects), len(objects))
    plan_low, plan_high = low * (1, 1, 0), high * (1, 1, 0)
    count = len(copies)
    upper, lower = meeting_boxes((plan_low, plan_high), (plan_low[:count], plan_high[:count]), MAX_NEIGHBOURS)
    is_over = (low[upper, 2] > (low + high)[lower, 2] / 2) & (row_number[upper] != row_number[lower])
    return {objects[row] for row in upper[is_over].tolist()}


def _merged(first: Report, last: Report, gone: set[Object]) -> Report:
    """One report, with the last word on each prop that was placed twice, and none on those that are `gone`."""
    outdated = gone.union(last.placed, (obj for obj, _ in last.skipped))
    merged = replace(
        first,
        placed=[obj for obj in first.placed if obj not in outdated],
        skipped=[each for each in first.skipped if each.object not in outdated],
        carried=[obj for obj in first.carried if obj not in outdated],
        moved=[obj for obj in first.moved if obj not in gone],
        kinds={obj: kind for obj, kind in first.kinds.items() if obj not in outdated},
    )
    merged.add(last)
    return merged
