"""Baselines: the findings that a level is known to have, so that it fails only on new or worse ones."""

import json
from pathlib import Path
from typing import Any

from ...actions.check import ERROR, Finding, Findings
from ...blender.report import counted
from ...blender.units import TOLERANCE_METRES, metres
from ...core.tolerances import GroundSnapError
from ...files import disk
from .result import LevelResult, as_data

BASELINE_FORMAT = 1
WORSE_SHARE = 0.1  # An amount must grow by this share of itself, and by the tolerance, to count as worse.


def _key(finding: dict[str, Any], file: str) -> tuple[Any, ...]:
    return file, finding["kind"], frozenset((finding["object"], finding["other"])), finding["instance"]


def _file_name(file: str, baseline: Path) -> str:
    return disk.relative(Path(file).resolve(), baseline.resolve().parent)


def write_baseline(path: Path, levels: list[LevelResult]) -> None:
    kept = ("object", "instance", "kind", "other", "severity", "amount")
    findings = [
        {"file": _file_name(level.file, path)} | {name: each[name] for name in kept}
        for level in levels
        for each in level.findings
    ]
    findings.sort(
        key=lambda each: (each["file"], each["object"], each["kind"])
    )  # So that it compares well in a repository.
    disk.write(
        path, json.dumps({"format": BASELINE_FORMAT, "findings": findings}, indent=1, ensure_ascii=False).encode()
    )


class Baseline:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            content = json.loads(path.read_bytes())
            if content["format"] > BASELINE_FORMAT:
                raise ValueError("a newer release wrote it")
            self._known = {
                _key(each, each["file"]): (each["severity"], float(each["amount"])) for each in content["findings"]
            }
        except OSError as cause:
            raise GroundSnapError(f"The baseline '{path}' cannot be read: {cause.strerror}") from None
        except (ValueError, TypeError, LookupError) as cause:
            raise GroundSnapError(f"'{path}' is not a baseline from --write-baseline: {cause}") from None

    def leave_out_known(self, file: str, found: Findings) -> None:
        name, count = _file_name(file, self._path), len(found)

        def is_known(finding: Finding) -> bool:
            severity, amount = self._known.get(_key(as_data(file, finding), name), (None, 0.0))
            growth = (amount - finding.amount) if finding.kind == "TOO_CLOSE" else (finding.amount - amount)
            return severity in (ERROR, finding.severity) and growth <= WORSE_SHARE * amount + metres(TOLERANCE_METRES)

        found[:] = [finding for finding in found if not is_known(finding)]
        found.notes += [f"The baseline has {counted(count - len(found), 'finding')} already"] * (count > len(found))
