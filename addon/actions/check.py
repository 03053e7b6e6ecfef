"""The level check."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.family import as_objects, require_object_mode
from ..blender.level.edit import Edit
from ..blender.level.last_drop import is_where_placed
from ..blender.level.selection import Selection
from ..blender.level.things import level_props
from ..blender.report import Skipped, counted
from ..blender.storage import Settings
from ..blender.terrain import Source, find_terrain
from ..blender.units import TOLERANCE_METRES, distance_text, metres
from ..core.arrays import Array, length
from ..core.collide.relation import Relation
from ..core.level.findings import Audit, Fault, Standard
from ..core.level.severity import judge
from ..core.place.options import Options, options_from
from ..core.place.props import Props
from ..core.steps import Steps, finish, stretch
from ..core.tolerances import MAX_COORDINATE, GroundSnapError, require_number

BURIED_SHARE = 0.5
ERROR, WARNING = "ERROR", "WARNING"
PHRASES = {
    "NO_GROUND": "has no ground",
    "FLOATING": "floats by {amount}",
    "BURIED": "is buried by {amount}",
    "OVERLAP": "overlaps '{other}' by {amount}",
    "IN_WALL": "cuts into '{other}' by {amount}",
    "GAP": "has {amount} of daylight under it",
    "UNSTABLE": "would fall: its weight is {amount} past its support",
    "FLICKER": "flickers with '{other}' over {amount}",
    "TOO_CLOSE": "is only {amount} from '{other}'",
}
OVERLAP_PHRASES = {
    Relation.DUPLICATE: "duplicates '{other}'",
    Relation.INSIDE: "is inside '{other}'",
    Relation.CONTAINS: "encloses '{other}'",
}


@dataclass(frozen=True)
class Finding:
    object: Object
    kind: str
    amount: float
    other: Object | None
    text: str  # What is wrong, as words that follow the object's name.
    box: Array = field(repr=False, compare=False)  # (4, 3): a corner of the prop's box, and its three edges.
    severity: str = ERROR
    point: Array = field(default_factory=lambda: np.zeros(3), compare=False)  # (3,) in world space
    instance: int | None = None
    group: int = 0  # Findings that are alike share it.

    @property
    def name(self) -> str:
        return self.object.name + f" #{self.instance}" * (self.instance is not None)


class Findings(list[Finding]):
    """Errors first, then the worst first; and what was and was not looked at."""

    def __init__(self) -> None:
        self.ignored: list[Finding] = []
        self.props: list[Object] = []
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self.partial = False  # Part of the level was hidden, or could not be checked.
        self.checked = 0

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self if finding.severity == ERROR]

    def summary(self) -> str:
        counts = {"error": len(self.errors), "warning": len(self) - len(self.errors)}
        problems = " and ".join(counted(count, noun) for noun, count in counts.items() if count) or "No problems"
        return f"{problems} in {counted(self.checked, 'prop')}"


@dataclass(frozen=True)
class Criteria:
    """The arguments of `check`. `options` may give other options than the default to some props."""

    terrain: Source | str | None = None
    tolerance: float | None = None
    buried: float = BURIED_SHARE
    clearance: float | None = None
    options: Options = field(default_factory=Options)

    def __post_init__(self) -> None:
        for name in ("tolerance", "buried", "clearance"):
            if name == "buried" or getattr(self, name) is not None:
                require_number(name, getattr(self, name), 0, MAX_COORDINATE)

    def props_among(self, objects: list[Object]) -> tuple[list[Object], list[str], bool]:
        return level_props(objects, find_terrain(self.terrain), self.options.instances)


def check(
    objects: Iterable[Object] | None = None,
    terrain: Source | str | None = None,
    tolerance: float | None = None,
    buried: float = BURIED_SHARE,
    clearance: float | None = None,
    **options: Any,
) -> Findings:
    """What is wrong with the props, or with the whole scene's.

    `tolerance` is in scene units and defaults to a centimetre. `buried` is the share of its height that a prop may be
    under ground, and `clearance` the least gap between props. The options are for props with no rule or earlier drop.
    """
    chosen = as_objects(current.scene().objects if objects is None else objects)
    found = finish(
        checking(chosen, objects is None, Criteria(terrain, tolerance, buried, clearance, options_from(options)))
    )
    if found.skipped:
        raise GroundSnapError(f"'{found.skipped[0].object.name}' cannot be checked: {found.skipped[0].reason}")
    return found


def checking(objects: list[Object], whole_level: bool, criteria: Criteria) -> Steps[Findings]:
    """With `whole_level`, the props are first picked out of the objects."""
    found = Findings()
    if whole_level:
        objects, found.notes, found.partial = criteria.props_among(objects)
    selection = selection_for(objects, criteria, found.notes)
    found.skipped, found.props = selection.unusable, selection.objects + [each.owner for each in selection.scatters]
    found.partial |= bool(found.skipped)
    if selection.groups:
        yield 0.0
        inspection = Inspection(selection, criteria)
        faults = yield from stretch(inspection.faults(inspection.props), 0.1, 1)
        found.checked = len(selection.objects) + int((selection.instance >= 0).sum())
        for finding in sorted(
            inspection.findings(faults), key=lambda f: (f.severity, f.kind != "NO_GROUND", -f.amount)
        ):
            holders = [each for each in (finding.object, finding.other) if each is not None]
            (found.ignored if is_ignored(finding.kind, holders, found.notes) else found).append(finding)
    found.notes = list(dict.fromkeys(found.notes + selection.notes))
    return found


def selection_for(objects: list[Object], criteria: Criteria, notes: list[str]) -> Selection:
    """The props, each with how it should sit: by its rule, else as it was placed, else by the options."""
    require_object_mode()
    default = Settings(criteria.options)
    current.update()

    @cache
    def merged(rule: Settings | None, record: Settings | None, on_recorded_terrain: bool) -> Settings:
        own = rule or record or default
        together = own.options.together or bool(record and record.options.together)
        terrain = (rule.terrain if rule else None) or (record.terrain if record and on_recorded_terrain else None)
        instances = any(each and each.options.instances for each in (rule, record, default))
        return Settings(replace(own.options, together=together, random_yaw=0.0, instances=instances), terrain, own.kind)

    def settings_of(obj: Object) -> Settings:
        record = storage.record_of(obj, notes)
        # Its terrain may be water or a hidden proxy, which is not ground otherwise.
        recorded = not criteria.terrain and record is not None and record.terrain is not None and is_where_placed(obj)
        return merged(storage.rule_of(obj, notes), record, recorded)

    return Selection(objects, settings_of, find_terrain(criteria.terrain), criteria.options.together, scatters=True)


class Inspection:
    """The check of one selection, in the poses that it has or in others."""

    def __init__(self, selection: Selection, criteria: Criteria) -> None:
        self.edit = edit = Edit(selection, judging=True)
        self.props = edit.resumed()
        tolerance = metres(TOLERANCE_METRES) if criteria.tolerance is None else criteria.tolerance
        in_row = edit.as_placed & [storage.has(obj, storage.ROW_PLACE) for obj in edit.leaders]
        self.standard = Standard(tolerance, criteria.buried, criteria.clearance, edit.kinds, edit.as_placed, in_row)
        # A lamp or camera belongs in the air, unless it has been told to stand on the ground.
        points = np.flatnonzero(self.props.shown.size == 0).tolist()
        self._free = {row for row in points if not storage.is_known_prop(edit.leaders[row])}

    def faults(self, props: Props) -> Steps[list[Fault]]:
        audit = Audit(self.edit.world, self.edit.solids, props, self.standard)
        faults = [fault for fault in (yield from audit.run()) if fault.subject not in self._free]
        low, high = self.edit.solids.parts.boxes
        self._groups = judge(faults, props, self.standard, audit.aloft, length(high - low))
        return faults

    def object_of(self, thing: int) -> Object:
        selection = self.edit.selection
        return selection.leaders[thing] if thing >= 0 else selection.snapshot.owners[selection.solid[~thing]]

    def findings(self, faults: list[Fault]) -> Iterator[Finding]:
        """For the faults that were found last."""
        props, (low, high) = self.props, self.edit.solids.parts.boxes
        boxes, numbers = props.in_world(props.shown).box_edges(), self.edit.selection.instance
        for fault, group in zip(faults, self._groups.tolist()):
            own, other = fault.subject, None if fault.other is None else self.object_of(fault.other)
            point = fault.point if props.frames is None or own < 0 else fault.point @ props.frames[own]
            box = boxes[own] if own >= 0 else np.vstack([low[~own], np.diag(high[~own] - low[~own])])
            if own >= 0 or other != self.object_of(own):
                which = numbers[fault.other] if fault.other is not None and fault.other >= 0 else -1
                text = fault_text(fault, other.name + f" #{which}" * bool(which >= 0) if other else None)
                severity = WARNING if fault.excuse else ERROR
                instance = int(numbers[own]) if own >= 0 and numbers[own] >= 0 else None
                facts = self.object_of(own), fault.kind, float(fault.amount), other
                yield Finding(*facts, text, box, severity, point, instance, group)


def fault_text(fault: Fault, other: str | None) -> str:
    amount = distance_text(fault.amount, area=fault.kind == "FLICKER")
    text = OVERLAP_PHRASES.get(fault.relation or Relation.APART, PHRASES[fault.kind]).format(amount=amount, other=other)
    return text + f", but {fault.excuse}" * bool(fault.excuse)


def is_ignored(kind: str, holders: list[Object], notes: list[str]) -> bool:
    return any(kind in (storage.read(each, storage.IGNORED, notes) or ()) for each in holders)


def set_ignored(changes: list[tuple[Object, str, bool]]) -> None:
    """Store on props whether a kind of finding is ignored."""
    for obj, _, _ in changes:
        storage.require_editable(obj)
    for obj, kind, ignored in changes:
        kinds = storage.read(obj, storage.IGNORED, []) or set()
        storage.store(obj, storage.IGNORED, " ".join(sorted(kinds | {kind} if ignored else kinds - {kind})) or None)
