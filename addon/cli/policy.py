"""Which of the check's findings count for a team: by its settings, and beside its baseline."""

from dataclasses import replace
from pathlib import Path

from ..actions.check import ERROR, Finding, Findings
from ..blender.report import counted
from .choice import Choice
from .config import OFF
from .reports.baseline import Baseline, BaselineDiff, Entry

CLASHES = ("OVERLAP", "IN_WALL", "TOO_CLOSE", "BURIED", "FLICKER")  # The kinds that two things are at fault for.
MENDED_NAMED = 10


def apply_settings(found: Findings, choice: Choice) -> None:
    """Give each finding the severity of its kind, and leave out the clashes with props that are excluded."""
    kept: list[Finding] = []
    for finding in found:
        severity = choice.config.severity.get(finding.kind, finding.severity)
        if severity == OFF or (finding.kind in CLASHES and finding.other in choice.excluded_props):
            found.ignored.append(finding)
        else:
            kept.append(replace(finding, severity=severity))
    found[:] = sorted(kept, key=lambda finding: finding.severity != ERROR)


def apply_baseline(found: Findings, choice: Choice, baseline: Baseline | None, level: Path) -> BaselineDiff:
    """Leave out the findings that the baseline accepts, and note those that it lists in vain."""
    if baseline is None:
        return BaselineDiff([], list(found), [])
    comparison = baseline.compare(level, found, choice.unseen_names())
    found[:] = comparison.new
    if comparison.accepted:
        found.notes.append(f"The baseline has {counted(len(comparison.accepted), 'finding')} already")
    if comparison.mended:
        found.notes.append(f"Mended since the baseline: {_listed(comparison.mended)}. --write-baseline takes them out")
    return comparison


def _listed(entries: list[Entry]) -> str:
    text = ", ".join(f"'{entry.object}' ({entry.kind})" for entry in entries[:MENDED_NAMED])
    if len(entries) > MENDED_NAMED:
        text += f" and {len(entries) - MENDED_NAMED:,} more"
    return text
