"""Checking, before any work is done, that the reports which were asked for can be written."""

from argparse import Namespace
from pathlib import Path

from ..core.tolerances import GroundSnapError
from ..files import disk
from ..files.level import FORMATS

REPORTS = ("moves", "junit", "html", "write_baseline")


def require_reports(request: Namespace, levels: list[Path]) -> None:
    """No report may overwrite a level, the settings, the baseline or another report."""
    flags = vars(request)
    taken = levels + ([request.config] if request.config else [])
    baseline = [flags["baseline"]] if flags.get("baseline") else []
    for name in REPORTS:
        if (path := flags.get(name)) is None:
            continue
        if path.suffix.lower() in FORMATS:  # As when the name is forgotten before a list of levels.
            raise GroundSnapError(f"'{path}' is the name of a level, so no report is written to it")
        disk.require_writable(path, taken if name == "write_baseline" else taken + baseline)
        taken.append(path)
