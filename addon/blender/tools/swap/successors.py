"""Making and seating the props that replace others, with the loads of those. Nothing is deleted here."""

from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache

import bpy
import numpy as np
from bpy.types import Object

from ....core.arrays import Array, flagged
from ....core.level.loads import chain, find_loads, with_loads
from ....core.level.plan import Plan
from ....core.place.options import AUTO, Options
from ....core.steps import finish
from ....core.tools.swapping import Posed, starts_of, steps_of_loads
from ... import current, storage
from ...level.picking import pick_props
from ...level.placing import placing
from ...level.reading import Reading, never_mounts, read_level
from ...level.scope import Scope
from ...level.surroundings import with_neighbours
from ...report import Report
from ...scene.family import Family
from ...scene.terrain import Source
from ...storage import Settings
from ...store import ownership
from ...store.anchors import store_anchors
from ...store.references import collections_of
from ...things.kinds import kinds_of
from ..copies import finish_copies, free_copies, pose
from ..palette import Palette
from . import old_props
from .old_props import Swap


class MisfitError(Exception):
    def __init__(self, reasons: dict[Swap, str]) -> None:
        self.reasons = reasons


class Attempt:
    """Makes the new props, and seats them with the loads while the old ones are out of sight."""

    def __init__(
        self, swaps: list[Swap], palette: Palette, ground: Source | None, options: Options, undo: ExitStack
    ) -> None:
        self._palette, self._ground, self._options = palette, ground, options
        self._ledger: list[Object] = []
        undo.callback(current.update)
        undo.callback(bpy.data.batch_remove, self._ledger)
        for each in swaps:
            for lodger in each.lodgers:
                if old_props.may_be_seated(lodger, palette.family):
                    each.shears[lodger] = old_props.take_out(lodger, undo)
        self._swaps = swaps
        current.update()
        carrying = Settings(replace(options, carry=True))  # So that all that may be a load is read.
        scope = pick_props([each.old for each in swaps], lambda *_: carrying, ground, guess_terrain=False)
        by_old = {each.old: each for each in swaps}
        if scope.skipped:
            raise MisfitError({by_old[obj]: reason for obj, reason in scope.skipped})
        self._reading = reading = read_level(with_neighbours(scope), guess_kinds=True, may_mount=never_mounts)
        self._swap_of = {
            row: by_old[reading.scope.leaders[row]] for row in np.flatnonzero(reading.scope.chosen).tolist()
        }
        if held := {each: reading.held[row] for row, each in self._swap_of.items() if row in reading.held}:
            raise MisfitError(held)
        level, chosen = reading.level, reading.scope.chosen
        loads = with_loads(level, Plan.freeing(level, chosen), chosen, reading.immovable).carrier_of
        # Only what stands lands anew. What hangs on an old prop stays, and what hangs on a load goes with that.
        self._standing = find_loads(level, level.props.shown, chosen, flagged(list(loads), len(level)), {})
        self._carrier_of = {load: on for load, on in loads.items() if load in self._standing or not chosen[on]}
        self._settings: dict[Object, Settings] = {}  # For the roots that are to be seated.
        self._row_of: dict[Object, int] = {}  # For the leaders of the new props and the loads.

    def placed(self, fit: bool) -> Report:
        """With `fit`, the new props take the old ones' sizes."""
        reading, palette, swaps = self._reading, self._palette, list(self._swap_of.values())
        rows = np.array(list(self._swap_of))
        picks = np.array([each.model for each in swaps])
        old = _posed(reading, rows, [each.old for each in swaps], palette.family)
        models = _posed(palette.reading, picks, [palette.roots[each.model][0] for each in swaps], palette.family)
        mounted = np.array([_way_of(each.old) != "DOWN" for each in swaps])
        changes, final, built = starts_of(reading.unaimed, old, models, mounted, fit)

        self._carrier_of = {load: carrier for load, carrier in self._carrier_of.items() if not built[load]}
        new = models.bodies.transformed(changes)
        successors = {row: new[[index]] for index, row in enumerate(rows.tolist())}
        steps = steps_of_loads(reading.unaimed.props.shown, successors, self._carrier_of)
        changes[:, :3, 3] += steps[rows]
        self._make(changes, final)
        self._move_loads(steps)
        report = self._seated()
        self._require_fit(report, dict(zip(rows.tolist(), new.base_radii.tolist())))
        self._claim_parts()

        made = set(self._ledger)
        report.carried = [obj for obj in report.placed + report.carried if obj not in made]
        before = dict(zip(reading.scope.objects, reading.transforms.world))
        report.moved = [obj for obj in report.carried if obj not in before or (before[obj] != obj.matrix_world).any()]
        report.placed = [obj for each in self._swaps for obj in each.new[: palette.group_sizes[each.model]]]
        return report

    def _seated(self) -> Report:
        unseen = [obj for each in self._swaps for obj in each.parts]

        def pick(some: list[Object]) -> Scope:
            return pick_props(
                some, lambda obj, _: self._settings[obj], self._ground, guess_terrain=False, unseen=unseen
            )

        current.update()
        return finish(placing(pick, list(self._settings))) if self._settings else Report()

    def _claim_parts(self) -> None:
        """So that the next swap knows which children came with the model."""
        family = Family()
        children = [child for each in self._swaps for root in each.new for child in family.children.get(root, ())]
        ownership.claim(children, family, as_parts=True)

    def _make(self, changes: Array, final: Array) -> None:
        """The `final` copies (k,) are not to be seated."""
        palette = self._palette
        homes, made = collections_of([each.old for each in self._swaps]), []
        for (row, each), change, is_final in zip(self._swap_of.items(), changes, final):
            roots, size = palette.roots[each.model], palette.group_sizes[each.model]
            first, *others = homes[each.old]
            copies = free_copies(palette.family, roots, first, self._ledger)
            for collection in others:
                for obj in copies.values():
                    collection.objects.link(obj)
            each.new = [copies[obj] for obj in roots]
            made.append(copies)
            worlds = change @ palette.worlds[each.model]
            pose(each.new, worlds)
            if size > 1:
                store_anchors(each.new[:size], worlds[:size])
            settings = storage.rule_of(each.new[0]) or _for_new(self._options, _way_of(each.old), size > 1)
            if not is_final:
                self._settings |= dict.fromkeys(each.new[:size], settings)
            self._row_of[each.new[0]] = row
        finish_copies(made)

    def _move_loads(self, steps: Array) -> None:
        reading = self._reading
        loads = [row for row in self._carrier_of if row not in self._swap_of]
        for row in filter(self._standing.__contains__, loads):
            self._settings |= dict.fromkeys(reading.scope.groups[row], _for_load(reading.scope.settings[row]))
            self._row_of[reading.scope.leaders[row]] = row
        rows = np.flatnonzero(np.isin(reading.scope.prop, loads))
        worlds = reading.transforms.world[rows]
        worlds[:, :3, 3] += steps[reading.scope.prop[rows]]
        reading.transforms.write(rows, worlds)

    def _require_fit(self, report: Report, radii: dict[int, float]) -> None:
        """A new prop may be pushed clear, but not off its spot: by no more than the radius of its base."""
        causes = dict(report.skipped)
        for obj, row in self._row_of.items():
            if row in self._swap_of and report.pushed.get(obj, 0) > radii[row]:
                causes[obj] = "there is no room for it on that spot"
        reasons = {}
        for obj in filter(causes.__contains__, self._row_of):
            row = next(each for each in chain(self._carrier_of, self._row_of[obj]) if each in self._swap_of)
            model = self._palette.roots[self._swap_of[row].model][0].name
            whose = "" if row == self._row_of[obj] else f" with '{obj.name}' on it"
            reasons[self._swap_of[row]] = f"'{model}' does not fit{whose}: {causes[obj]}"
        if reasons:
            raise MisfitError(reasons)


def _posed(reading: Reading, rows: Array, objects: list[Object], family: Family) -> Posed:
    bodies = reading.unaimed.props.shown[rows]
    natures = np.array([guess.nature for guess in kinds_of(objects, bodies, family)])
    return Posed(bodies, reading.matrices[rows], reading.axis[rows], natures)


def _way_of(obj: Object) -> str | tuple[float, ...]:
    """The way that a prop went in its last drop."""
    record = storage.read(obj, storage.PLACED, [])
    return record.options.toward if record else "DOWN"


@lru_cache(maxsize=64)  # Props with the same instance are placed in one batch.
def _for_new(options: Options, old_way: str | tuple[float, ...], together: bool) -> Settings:
    """With Auto, what replaces a prop on a wall goes to that wall too."""
    toward = old_way if (options.contact, options.toward) == (AUTO, "DOWN") else options.toward
    contact = "SETTLE" if options.contact == "PILE" else options.contact
    return Settings(replace(options, toward=toward, contact=contact, together=together, stack=True, instances=False))


@lru_cache(maxsize=64)
def _for_load(settings: Settings) -> Settings:
    return replace(settings, options=replace(settings.options, stack=True))
