"""The check's result for one file as plain data, which outlives the file's scene."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ...actions.check import ERROR, Finding, Findings
from .pictures import Pictures, pictures_of

HEADING = ["Severity", "Kind", "Object", "Problem"]


@dataclass
class LevelResult:
    file: str
    props: list[str] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    summary: str = ""
    error: str = ""
    groups: list[int] = field(default_factory=list)  # Of each finding.
    pictures: "Pictures | None" = None

    @property
    def errors(self) -> list[dict[str, Any]]:
        return [finding for finding in self.findings if finding["severity"] == ERROR]

    def rows(self) -> list[list[str]]:
        """For a table. Warnings that are alike share a row."""
        sizes, rows = Counter(self.groups), []
        for finding, group in zip(self.findings, self.groups):
            more = 0 if finding["severity"] == ERROR else sizes.pop(group, 0) - 1
            name = finding["object"] + f" #{finding['instance']}" * (finding["instance"] is not None)
            if more >= 0:
                rows.append(
                    [
                        finding["severity"],
                        finding["kind"],
                        name,
                        finding["text"] + f" (and {more:,} more like it)" * (more > 0),
                    ]
                )
        return rows + [["", "SKIPPED", each["object"], each["reason"]] for each in self.skipped]


def as_data(file: str, finding: Finding) -> dict[str, Any]:
    named = {"file": file, "object": finding.object.name, "kind": finding.kind, "amount": finding.amount}
    named |= {"other": finding.other and finding.other.name, "text": finding.text, "severity": finding.severity}
    return named | {"point": finding.point.tolist(), "instance": finding.instance}


def result_of(file: str, found: Findings, pictured: bool) -> LevelResult:
    skipped = [{"object": obj.name, "reason": reason} for obj, reason in found.skipped]
    summary = found.summary() + f" ({len(found.ignored):,} ignored)" * bool(found.ignored)
    result = LevelResult(
        file, [obj.name for obj in found.props], [as_data(file, each) for each in found], skipped, found.notes, summary
    )
    result.groups, result.pictures = [each.group for each in found], pictures_of(found) if pictured else None
    return result
