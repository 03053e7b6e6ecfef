"""What the check can find, and what it holds props to."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..collide.relation import Relation


class Problem(StrEnum):
    NO_GROUND = "NO_GROUND"
    FLOATING = "FLOATING"
    BURIED = "BURIED"
    OVERLAP = "OVERLAP"
    IN_WALL = "IN_WALL"
    GAP = "GAP"
    UNSTABLE = "UNSTABLE"
    FLICKER = "FLICKER"
    TOO_CLOSE = "TOO_CLOSE"
    SEAM = "SEAM"
    BLOCKS = "BLOCKS"


@dataclass
class Fault:
    subject: int  # A prop, or ~part for a part of the solids.
    problem: Problem
    amount: float
    point: Array  # (3,) in the subject's frame
    other: int | None = None  # As the subject.
    relation: Relation | None = None
    remedy: Array | None = None  # (3,) a move that ends it, where a drop and a push would not
    doubt: str = ""  # Why it may be meant. With none, it is an error.
    copies: tuple[int, ...] = ()  # Where the subject duplicates the other: the further props that do.
    place: int | None = None  # The zone or doorway that the subject blocks.

    @property
    def props(self) -> list[int]:
        return [each for each in (self.subject, self.other, *self.copies) if each is not None and each >= 0]

    @property
    def key(self) -> tuple[Problem, frozenset[int | None], int | None]:
        """What stays the same when the props move."""
        return self.problem, frozenset((self.subject, self.other)), self.place


def first_doubts(evidence: dict[str, Array]) -> list[str]:
    """For each of some faults, the first doubt whose evidence (k,) holds, or nothing."""
    return np.select(list(evidence.values()), list(evidence), "").tolist()


class Standard(NamedTuple):
    buried_share: float  # Of its height: so much of a prop may be under ground.
    clearance: float | None  # The least gap between two props.
