"""What an action tells its caller."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
from bpy.types import Object

from ..scene import current

NAMES_SHOWN = 3


class Skipped(NamedTuple):
    object: Object
    reason: str


@dataclass
class Report:
    placed: list[Object] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def summary(self, verb: str = "placed") -> str:
        return f"{len(self.placed):,} {verb}" + (f", {len(self.skipped):,} skipped" if self.skipped else "")


def some_names(objects: Sequence[Object], shown: int = NAMES_SHOWN) -> str:
    more = len(objects) - shown
    return ", ".join(f"'{obj.name}'" for obj in objects[:shown]) + (f" and {more:,} more" if more > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def metres(length: float) -> float:
    """A length in metres as scene units."""
    units = current.scene().unit_settings
    return length / (1.0 if units.system == "NONE" else units.scale_length)


def distance_text(length: float) -> str:
    """A length in scene units as the scene shows lengths."""
    units = current.scene().unit_settings
    if units.system == "NONE":
        return f"{length:.4g}"
    return bpy.utils.units.to_string(units.system, "LENGTH", length * units.scale_length, precision=3)
