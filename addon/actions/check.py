"""The level check."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from bpy.types import Object

from ..geometry.arrays import Array
from ..geometry.audit import Fault, audit
from ..geometry.options import Options, require_number
from ..geometry.relation import Relation
from ..geometry.steps import Steps, finish, stretch
from ..geometry.tolerances import MAX_COORDINATE, GroundSnapError
from ..scene import current, storage
from ..scene.family import as_objects
from ..scene.storage import Settings
from ..scene.terrain import Source, find_terrain
from .cast import Cast
from .drop import options_from
from .level import level_props
from .memory import is_where_placed
from .report import Skipped, distance_text, metres
from .stage import Stage

TOLERANCE_METRES = 0.01
BURIED_SHARE = 0.5
OVERLAP_PHRASES = {Relation.DUPLICATE: "duplicates", Relation.INSIDE: "is inside", Relation.CONTAINS: "encloses"}


@dataclass(frozen=True)
class Finding:
    object: Object
    kind: str
    amount: float
    other: Object | None
    text: str  # What is wrong, as words that follow the object's name.
    box: Array = field(repr=False, compare=False)  # (4, 3): a corner of the prop's box, and its three edges.


@dataclass
class Inspection:
    findings: list[Finding] = field(default_factory=list)
    ignored: list[Finding] = field(default_factory=list)
    props: list[Object] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def checked(self) -> int:
        return len(self.props)


def check(
    objects: Iterable[Object] | None = None,
    terrain: Source | str | None = None,
    tolerance: float | None = None,
    buried: float = BURIED_SHARE,
    **options: Any,
) -> list[Finding]:
    """What is wrong with the props, or with the whole scene's, worst first.

    `tolerance` is in scene units and defaults to a centimetre. `buried` is the share of its height that a
    prop may be under ground. The options say how props with no rule and no earlier drop should sit.
    """
    chosen = as_objects(current.scene().objects if objects is None else objects)
    found = finish(checking(chosen, objects is None, terrain, tolerance, buried, options_from(options)))
    if found.skipped:
        raise GroundSnapError(f"'{found.skipped[0].object.name}' cannot be checked: {found.skipped[0].reason}")
    return found.findings


def expected_settings(options: Options, terrain_given: bool, notes: list[str]) -> Callable[[Object], Settings]:
    """How each prop should sit: by its rule, else as it was placed, else by the options."""
    default = Settings(options)
    current.view_layer().update()

    @cache
    def merged(rule: Settings | None, record: Settings | None, on_recorded_terrain: bool) -> Settings:
        own = rule or record or default
        together = own.options.together or bool(record and record.options.together)
        terrain = (rule.terrain if rule else None) or (record.terrain if record and on_recorded_terrain else None)
        return Settings(replace(own.options, together=together, random_yaw=0.0), terrain)

    def settings_of(obj: Object) -> Settings:
        record = storage.read(obj, storage.PLACED, notes)
        # Its terrain may be water or a hidden proxy, which is not ground otherwise.
        recorded = not terrain_given and record is not None and record.terrain is not None and is_where_placed(obj)
        return merged(storage.rule_of(obj, notes), record, recorded)

    return settings_of


def checking(
    objects: list[Object],
    whole_level: bool,
    terrain: Source | str | None,
    tolerance: float | None,
    buried: float,
    options: Options,
) -> Steps[Inspection]:
    """With `whole_level`, the props are first picked out of the objects."""
    tolerance = metres(TOLERANCE_METRES) if tolerance is None else tolerance
    require_number("tolerance", tolerance, 0, MAX_COORDINATE)
    require_number("buried", buried, 0, MAX_COORDINATE)
    source = find_terrain(terrain)
    objects, notes = level_props(objects, source) if whole_level else (objects, [])
    cast = Cast(objects, expected_settings(options, bool(terrain), notes), source, options.together)
    cast.notes[:0] = notes
    found = Inspection(skipped=cast.unusable, notes=cast.notes)
    if not cast.groups:
        return found
    yield 0.0
    stage = Stage(cast)
    ground = stage.job.ground(cast.terrain(), tolerance)
    faults = yield from stretch(
        audit(ground, stage.memory.resumed(stage.job, ground), stage.shown, tolerance, buried), 0.1, 1
    )
    found.props, boxes = stage.objects, stage.shown.box_edges()
    for fault in sorted(faults, key=lambda fault: (fault.kind != "NO_GROUND", -fault.amount)):
        obj = stage.leaders[fault.body]
        # A lamp or camera belongs in the air, unless it has been told to stand on the ground.
        if stage.shown.size[fault.body] == 0 and not storage.is_known_prop(obj):
            continue
        other = None if fault.other is None else stage.leaders[fault.other]
        finding = Finding(obj, fault.kind, float(fault.amount), other, _text(fault, other), boxes[fault.body])
        ignored = any(
            fault.kind in (storage.read(each, storage.IGNORED, found.notes) or ())
            for each in (obj, other)
            if each is not None
        )
        (found.ignored if ignored else found.findings).append(finding)
    return found


def _text(fault: Fault, other: Object | None) -> str:
    amount = distance_text(fault.amount)
    if other is None:
        return {"FLOATING": f"floats by {amount}", "BURIED": f"is buried by {amount}"}.get(fault.kind, "has no ground")
    if fault.relation in OVERLAP_PHRASES:
        return f"{OVERLAP_PHRASES[fault.relation]} '{other.name}'"
    return f"overlaps '{other.name}' by {amount}"


def set_ignored(changes: list[tuple[Object, str, bool]]) -> None:
    """Store on props whether a kind of finding is ignored."""
    for obj, _, _ in changes:
        storage.require_editable(obj)
    for obj, kind, ignored in changes:
        kinds = storage.read(obj, storage.IGNORED, []) or set()
        storage.store(obj, storage.IGNORED, " ".join(sorted(kinds | {kind} if ignored else kinds - {kind})) or None)
