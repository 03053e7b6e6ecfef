"""The level check."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.level.inspection import object_of, other_of, parented_props, pick_for_check, read_for_check, weighed
from ..blender.level.reading import Reading
from ..blender.level.scope import Scope
from ..blender.report import Skipped, counted
from ..blender.scene.family import as_objects
from ..blender.scene.terrain import Source, find_terrain
from ..blender.things.things import level_props
from ..blender.units import TOLERANCE_METRES, distance_text, metres
from ..core.arrays import Array
from ..core.check.faults import Fault, Problem, Standard
from ..core.check.findings import find_faults, find_ground_faults, groups_of
from ..core.collide.relation import Relation
from ..core.place.options import Options, options_from
from ..core.spatial.world import World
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
    "SEAM": "is {amount} off its neighbour '{other}'",
    "TOO_CLOSE": "is only {amount} from '{other}'",
    "BLOCKS": "blocks '{other}'",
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
    copies: int = 0  # For a duplicate: how many props are in that one place, with these two.

    @property
    def name(self) -> str:
        return _name(self.object, self.instance)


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

    @property
    def tolerance_in_units(self) -> float:
        return metres(TOLERANCE_METRES) if self.tolerance is None else self.tolerance

    @property
    def standard(self) -> Standard:
        return Standard(self.buried, self.clearance)

    def pick(self, objects: list[Object], notes: list[str]) -> Scope:
        return pick_for_check(objects, self.terrain, self.options, notes)

    def readings(self, scope: Scope, notes: list[str]) -> Iterator[tuple[Reading, bool]]:
        """That of the props and then, as the scene is by then, that of their children; each with which it is."""
        if not scope.groups:
            return
        tolerance = self.tolerance_in_units
        reading = read_for_check(scope, tolerance)
        children = parented_props(reading)
        yield reading, False
        # With a terrain named, their parents would not be there for them to stand on.
        if children and (parented := pick_for_check(children, None, Options(carry=True), notes)).groups:
            yield read_for_check(parented, tolerance), True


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
    scope = criteria.pick(objects, found.notes)
    found.skipped = scope.unusable
    found.props = [obj for group in scope.groups for obj in group]
    found.checked = len(found.props) + int((scope.instance >= 0).sum())
    found.props += [each.owner for each in scope.scatters]
    found.partial |= bool(found.skipped)

    yield 0.0
    findings = list(_findings_in_the_ground(scope, criteria.tolerance_in_units, whole_level))
    for reading, are_children in criteria.readings(scope, found.notes):
        faults = yield from stretch(find_faults(reading.level, criteria.standard), 0.1, 1)
        first_group = max((each.group + 1 for each in findings), default=0)
        findings += _findings(reading, weighed(reading, faults, are_children), first_group)
    for finding in sorted(findings, key=lambda each: (each.severity, each.kind != "NO_GROUND", -each.amount)):
        holders = [each for each in (finding.object, finding.other) if each is not None]
        (found.ignored if is_ignored(finding.kind, holders, found.notes) else found).append(finding)
    found.notes = list(dict.fromkeys(found.notes + scope.notes))
    return found


def _findings(reading: Reading, faults: list[Fault], first_group: int) -> Iterator[Finding]:
    props, scope = reading.props, reading.scope
    boxes = props.in_world(props.shown).box_edges()

    def instance_of(thing: int | None) -> int | None:
        is_instance = thing is not None and thing >= 0 and scope.chosen[thing] and scope.instance[thing] >= 0
        return int(scope.instance[thing]) if is_instance else None

    for fault, group in zip(faults, groups_of(faults, props.shown.size, reading.level.solids).tolist()):
        other = other_of(reading, fault)
        yield Finding(
            object_of(scope, fault.subject),
            str(fault.problem),
            float(fault.amount),
            other,
            _text(fault, None if other is None else _name(other, instance_of(fault.other))),
            box=boxes[fault.subject],
            severity=WARNING if fault.doubt else ERROR,
            point=fault.point if props.frames is None else fault.point @ props.frames[fault.subject],
            instance=instance_of(fault.subject),
            group=first_group + group,
            copies=len(fault.props) if fault.relation is Relation.DUPLICATE else 0,
        )


def _findings_in_the_ground(scope: Scope, tolerance: float, whole_level: bool) -> Iterator[Finding]:
    """In all of it, or only in the ground that was selected along with the props."""
    parts = scope.solid if whole_level else scope.solid[scope.things.parts_of(scope.chosen_ground)[scope.solid]]
    ground = World(scope.snapshot.forest, scope.snapshot.parts(parts))
    low, high = ground.parts.boxes
    faults = find_ground_faults(ground, tolerance, metres(1)) if len(ground.parts) > 1 else []
    for fault, group in zip(faults, groups_of(faults, np.empty(0), ground).tolist()):
        obj, other = (scope.snapshot.owners[parts[~part]] for part in (fault.subject, fault.other or fault.subject))
        if other != obj:  # Two instances in one piece of ground are its own affair.
            box = np.vstack([low[~fault.subject], np.diag((high - low)[~fault.subject])])
            severity, text = WARNING if fault.doubt else ERROR, _text(fault, other.name)
            yield Finding(obj, str(fault.problem), fault.amount, other, text, box, severity, fault.point, group=group)


def _name(obj: Object, instance: int | None) -> str:
    return obj.name if instance is None else f"{obj.name} #{instance}"


def _text(fault: Fault, other: str | None) -> str:
    phrase = OVERLAP_PHRASES.get(fault.relation or Relation.APART, PHRASES[fault.problem])
    text = phrase.format(amount=distance_text(fault.amount, area=fault.problem is Problem.FLICKER), other=other)
    if fault.copies:
        text += f": {len(fault.props):,} copies are in one place"
    return f"{text}, but {fault.doubt}" if fault.doubt else text


def is_ignored(kind: str, holders: list[Object], notes: list[str]) -> bool:
    return any(kind in (storage.read(each, storage.IGNORED, notes) or ()) for each in holders)


def set_ignored(changes: list[tuple[Object, str, bool]]) -> None:
    """Store on props whether a kind of finding is ignored."""
    for obj, _, _ in changes:
        storage.require_editable(obj)
    for obj, kind, ignored in changes:
        kinds = storage.read(obj, storage.IGNORED, []) or set()
        storage.store(obj, storage.IGNORED, " ".join(sorted(kinds | {kind} if ignored else kinds - {kind})) or None)
