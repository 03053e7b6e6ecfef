"""Baselines: the findings that levels are known to have, so that they fail only on new or worse ones."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from mathutils.kdtree import KDTree

from ...actions.check import ERROR, Finding
from ...blender.units import TOLERANCE_METRES, metres
from ...core.tolerances import GroundSnapError
from ...files import disk

BASELINE_FORMAT = 1
WORSE_SHARE = 0.1  # An amount must grow by this share of itself, and by the tolerance, to count as worse.
DECIMALS = 4  # Of a place, so that rounding noise does not show as a change in a repository.


@dataclass(frozen=True, eq=False)
class Entry:
    """One finding, as a baseline holds it."""

    object: str
    instance: int | None
    kind: str
    other: str | None
    severity: str
    amount: float
    place: list[float] | None  # The middle of the prop, which outlasts its name. Release 2.0 recorded none.
    copies: int | None  # Of a duplicate. Release 2.0 had an entry for each pair instead.

    @classmethod
    def of(cls, finding: Finding) -> "Entry":
        middle = finding.box[0] + finding.box[1:].sum(0) / 2
        other = finding.other.name if finding.other else None
        place = (middle.round(DECIMALS) + 0.0).tolist()
        facts = finding.kind, other, finding.severity, finding.amount, place, finding.copies
        return cls(finding.object.name, finding.instance, *facts)

    @classmethod
    def read(cls, item: dict[str, Any]) -> "Entry":
        place = None if item.get("place") is None else np.array(item["place"], float).reshape(3).tolist()
        other = None if item["other"] is None else str(item["other"])
        instance = None if item["instance"] is None else int(item["instance"])
        amount = float(item["amount"])
        copies = None if item.get("copies") is None else int(item["copies"])
        return cls(str(item["object"]), instance, str(item["kind"]), other, item["severity"], amount, place, copies)

    @property
    def names(self) -> tuple[Any, ...]:
        return self.kind, frozenset((self.object, self.other)), self.instance

    @property
    def slack(self) -> float:
        return WORSE_SHARE * self.amount + metres(TOLERANCE_METRES)

    def accepts(self, now: "Entry") -> bool:
        """Whether the finding is no worse now than it was."""
        growth = self.amount - now.amount if self.kind == "TOO_CLOSE" else now.amount - self.amount
        has_more_copies = self.copies is not None and (now.copies or 0) > self.copies
        return self.severity in (ERROR, now.severity) and growth <= self.slack and not has_more_copies


class BaselineDiff(NamedTuple):
    accepted: list[Finding]
    new: list[Finding]  # Or worse.
    mended: list[Entry]


class Baseline:
    def __init__(self, path: Path, must_exist: bool = True) -> None:
        self._path = path
        self._levels: dict[str, list[Entry]] = {}  # By the path from the baseline's folder.
        try:
            if must_exist or (path.exists() and path.stat().st_size):
                self._read(json.loads(path.read_bytes()))
        except OSError as cause:
            raise GroundSnapError(f"The baseline '{path}' cannot be read: {cause.strerror}") from None
        except KeyError as cause:
            raise GroundSnapError(f"'{path}' is not a baseline from --write-baseline: it lacks {cause}") from None
        except (ValueError, TypeError, AttributeError) as cause:
            raise GroundSnapError(f"'{path}' is not a baseline from --write-baseline: {cause}") from None

    def _read(self, content: dict[str, Any]) -> None:
        if content["format"] > BASELINE_FORMAT:
            raise ValueError("a newer release wrote it")
        for item in content["findings"]:
            self._levels.setdefault(str(item["file"]), []).append(Entry.read(item))

    def compare(self, level: Path, findings: list[Finding], unseen: set[str]) -> BaselineDiff:
        """`unseen` names the objects that were not checked, whose entries are not taken for mended."""
        now = [Entry.of(finding) for finding in findings]
        known = self._levels.get(self._recorded_name(level, now), [])
        pairs = _paired(now, known)
        accepted, new = [], []
        for finding, entry in zip(findings, now):
            if entry in pairs and pairs[entry].accepts(entry):
                accepted.append(finding)
            else:
                new.append(finding)
        return BaselineDiff(accepted, new, [each for each in _unpaired(known, pairs) if each.object not in unseen])

    def record(self, level: Path, findings: list[Finding], unseen: set[str]) -> None:
        """Replace the entries of what was checked in this level, and keep all others."""
        now = [Entry.of(finding) for finding in findings]
        known = self._levels.pop(self._recorded_name(level, now), [])
        kept = [each for each in _unpaired(known, _paired(now, known)) if each.object in unseen]
        self._levels[self._name(level)] = now + kept

    def write(self) -> None:
        items = [{"file": name} | asdict(entry) for name, entries in self._levels.items() for entry in entries]
        items.sort(key=lambda item: (item["file"], item["object"], item["kind"]))  # It compares well in a repository.
        content = {"format": BASELINE_FORMAT, "findings": items}
        disk.write(self._path, json.dumps(content, indent=1, ensure_ascii=False).encode())

    def _name(self, level: Path) -> str:
        return disk.relative(level.resolve(), self._path.resolve().parent)

    def _recorded_name(self, level: Path, now: list[Entry]) -> str:
        """A level that was moved or renamed is recorded under a path where there is no file any more.

        Its findings tell which. A name does not, since a new level may take that of a deleted one.
        """
        name = self._name(level)
        if name in self._levels:
            return name
        likeness, names = {}, {entry.names for entry in now}
        for old, known in self._levels.items():
            if (self._path.resolve().parent / old).exists():
                continue
            unchanged = {entry for _, entry in _in_same_place(now, known)}
            same_tail = _common_tail(old, name)
            if same_tail:  # Entries of release 2.0 have only their names to go by.
                unchanged |= {entry for entry in known if entry.place is None and entry.names in names}
            if 2 * len(unchanged) > min(len(known), len(now)):
                likeness[old] = len(unchanged), same_tail
        return max(likeness, key=likeness.__getitem__, default=name)


def _common_tail(first: str, second: str) -> int:
    """How many parts two paths share, from the file's name back."""
    parts = list(zip(reversed(PurePosixPath(first).parts), reversed(PurePosixPath(second).parts)))
    return next((count for count, (one, other) in enumerate(parts) if one != other), len(parts))


def _paired(now: list[Entry], known: list[Entry]) -> dict[Entry, Entry]:
    """For each finding, the entry that recorded it. An entry serves once, so a copy of a faulty prop is new.

    The place outranks the names, which shift from prop to prop when an importer numbers them.
    """
    by_names = defaultdict(list)
    for entry in known:
        by_names[entry.names].append(entry)
    same_place = list(_in_same_place(now, known))
    same_names = [(finding, entry) for finding in now for entry in by_names[finding.names]]
    same_both = [(finding, entry) for finding, entry in same_place if finding.names == entry.names]
    pairs: dict[Entry, Entry] = {}
    used = set()
    for finding, entry in same_both + same_place + same_names:
        if finding not in pairs and entry not in used:
            pairs[finding] = entry
            used.add(entry)
    return pairs


def _in_same_place(now: list[Entry], known: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """The pairs of a finding and an entry that differ at most in their names."""
    tree = KDTree(len(known))
    for index, entry in enumerate(known):
        if entry.place is not None:
            tree.insert(entry.place, index)
    tree.balance()
    for finding in now:
        for _, index, _ in tree.find_range(finding.place or (), metres(TOLERANCE_METRES)):
            entry = known[index]
            if entry.kind == finding.kind and abs(entry.amount - finding.amount) <= entry.slack:
                yield finding, entry


def _unpaired(known: list[Entry], pairs: dict[Entry, Entry]) -> list[Entry]:
    used = set(pairs.values())
    return [entry for entry in known if entry not in used]
