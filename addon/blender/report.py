"""What an action tells its caller."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bpy.types import Object

NAMES_SHOWN = 3


class Skipped(NamedTuple):
    object: Object
    reason: str


@dataclass
class Report:
    placed: list[Object] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    kinds: dict[Object, str] = field(default_factory=dict)  # What Auto took each for.
    carried: list[Object] = field(default_factory=list)  # Those that were not asked for, but rode along.

    def summary(self, verb: str = "placed") -> str:
        others: dict[str, Sequence[object]] = {"carried": self.carried, "skipped": self.skipped}
        return f"{len(self.placed):,} {verb}" + "".join(
            f", {len(each):,} {word}" for word, each in others.items() if each
        )

    def add(self, other: "Report") -> None:
        self.placed += other.placed
        self.skipped += other.skipped
        self.notes += [note for note in other.notes if note not in self.notes]
        self.kinds |= other.kinds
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
