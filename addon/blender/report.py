"""What an action tells its caller."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bpy.types import Object

from .units import distance_text

NAMES_SHOWN = 3


class Skipped(NamedTuple):
    object: Object
    reason: str


class Group(NamedTuple):
    """Objects that one thing happened to."""

    text: str
    objects: list[Object]
    was_left: bool = False  # Drop Each would seat them.


@dataclass
class Report:
    placed: list[Object] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    kinds: dict[Object, str] = field(default_factory=dict)  # What Auto took each for.
    carried: list[Object] = field(default_factory=list)  # Those that were not asked for, but rode along.
    pushed: dict[Object, float] = field(default_factory=dict)  # How far each went sideways to be clear.
    risen: dict[Object, Object] = field(default_factory=dict)  # What each rose out of, by more than its height.
    left: list[Object] = field(default_factory=list)  # Those that Drop had a reason not to seat...
    why_left: dict[Object, str] = field(default_factory=dict)  # ...and that reason.
    moved: list[Object] = field(default_factory=list)  # Those placed or carried that are not where they were.

    def summary(self, verb: str | None = None) -> str:
        """With a `verb`, all that were placed count as that. Without, those that did not have to move count apart."""
        moved = set(self.moved)
        done = [obj for obj in self.placed if verb or obj in moved]
        counts = {
            "already seated": len(self.placed) - len(done),
            "carried": len(self.carried),
            "left": len(self.left),
            "skipped": len(self.skipped),
        }
        others = [f"{count:,} {word}" for word, count in counts.items() if count]
        return ", ".join([f"{len(done):,} {verb or 'moved'}", *others])

    def groups(self) -> list[Group]:
        """What a user may not expect of the props that were not skipped."""
        groups = []
        if self.pushed:
            furthest = distance_text(max(self.pushed.values()))
            groups.append(Group(f"{len(self.pushed):,} pushed aside, up to {furthest}", list(self.pushed)))
        by_floor: dict[Object, list[Object]] = {}
        for obj, floor in self.risen.items():
            by_floor.setdefault(floor, []).append(obj)
        groups += [Group(f"{len(own):,} rose out of '{floor.name}'", own) for floor, own in by_floor.items()]
        by_reason: dict[str, list[Object]] = {}
        for obj, reason in self.why_left.items():
            by_reason.setdefault(reason, []).append(obj)
        groups += [Group(f"{len(own):,} left: {reason}", own, was_left=True) for reason, own in by_reason.items()]
        return groups

    def add(self, other: "Report") -> None:
        self.placed += other.placed
        self.skipped += other.skipped
        self.notes += [note for note in other.notes if note not in self.notes]
        self.kinds |= other.kinds
        self.pushed |= other.pushed
        self.risen |= other.risen
        self.left += other.left
        self.why_left |= other.why_left
        self.moved = list(dict.fromkeys(self.moved + other.moved))
        placed = set(self.placed) if self.carried or other.carried else ()
        self.carried = [obj for obj in dict.fromkeys(self.carried + other.carried) if obj not in placed]


def some_names(objects: Sequence[Object], shown: int = NAMES_SHOWN) -> str:
    """If there are too many to name, numbered copies are the first to go."""
    names = [obj.name for obj in objects]
    if len(names) > shown:
        firsts: dict[str, str] = {}
        for name in names:
            firsts.setdefault(name.rstrip(".0123456789"), name)
        names = list(firsts.values())[:shown]
    more = len(objects) - len(names)
    return ", ".join(f"'{name}'" for name in names) + (f" and {more:,} more" if more else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
