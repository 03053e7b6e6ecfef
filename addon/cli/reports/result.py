"""The check's result for one file as plain data, which outlives the file's scene."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from ...actions.check import ERROR, Finding, Findings
from ...blender.report import Skipped
from .baseline import Entry
from .pictures import Pictures, pictures_of

HEADING = ["Severity", "Kind", "Object", "Problem"]


@dataclass
class LevelResult:
    file: str
    props: list[str] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    groups: list[int] = field(default_factory=list)  # Of each finding. Those that are alike share one.
    mended: list[Entry] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    summary: str = ""
    error: str = ""  # Why the file could not be read.
    shortfall: str = ""  # Why too little of it was checked for it to pass.
    pictures: "Pictures | None" = None

    def fall_short(self, reason: str) -> None:
        self.shortfall = reason
        self.notes.append(reason)

    def failures(self, strict: bool) -> list[dict[str, Any]]:
        return [finding for finding in self.findings if strict or finding["severity"] == ERROR]

    def overview(self) -> dict[str, Any]:
        """All but the findings, for JSON."""
        content = {"file": self.file, "props": len(self.props), "skipped": self.skipped, "notes": self.notes}
        content["mended"] = [asdict(entry) for entry in self.mended]
        if self.error:
            content["error"] = self.error
        return content

    def rows(self) -> list[list[str]]:
        """For a table. Warnings that are alike share a row."""
        warnings = Counter(group for each, group in zip(self.findings, self.groups) if each["severity"] != ERROR)
        rows = []
        for finding, group in zip(self.findings, self.groups):
            count = 1 if finding["severity"] == ERROR else warnings.pop(group, 0)
            more = f" (and {count - 1:,} more like it)" if count > 1 else ""
            if count:
                rows.append([finding["severity"], finding["kind"], name_in(finding), finding["text"] + more])
        return rows + [["", "SKIPPED", each["object"], each["reason"]] for each in self.skipped]


def name_in(finding: dict[str, Any]) -> str:
    return finding["object"] if finding["instance"] is None else f"{finding['object']} #{finding['instance']}"


def skipped_as_data(skipped: list[Skipped]) -> list[dict[str, str]]:
    return [{"object": obj.name, "reason": reason} for obj, reason in skipped]


def result_of(file: str, found: Findings, mended: list[Entry], pictured: bool) -> LevelResult:
    ignored = f" ({len(found.ignored):,} ignored)" if found.ignored else ""
    return LevelResult(
        file,
        props=[obj.name for obj in found.props],
        findings=[_as_data(file, finding) for finding in found],
        groups=[finding.group for finding in found],
        mended=mended,
        skipped=skipped_as_data(found.skipped),
        notes=found.notes,
        summary=found.summary() + ignored,
        pictures=pictures_of(found) if pictured else None,
    )


def _as_data(file: str, finding: Finding) -> dict[str, Any]:
    return {
        "file": file,
        "object": finding.object.name,
        "kind": finding.kind,
        "amount": finding.amount,
        "other": finding.other.name if finding.other else None,
        "text": finding.text,
        "severity": finding.severity,
        "point": finding.point.tolist(),
        "instance": finding.instance,
    }
