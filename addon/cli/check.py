"""The `check` subcommand."""

from argparse import Namespace
from glob import glob
from pathlib import Path

import bpy

from ..actions.check import checking
from .choice import choosing, open_level
from .console import CLEAN, FINDINGS, MISTAKE, Console
from .outputs import require_reports
from .policy import apply_baseline, apply_settings
from .reports.baseline import Baseline
from .reports.junit import write_junit
from .reports.page import write_page
from .reports.result import HEADING, LevelResult, result_of

NOTHING_CHECKED = "No props were found, so nothing was checked. Name the ground with --terrain, or props with --objects"
PARTLY_CHECKED = "Only part of the level was checked, which --strict does not allow"


def check(request: Namespace, console: Console) -> int:
    paths = [Path(name) for each in request.files for name in _expanded(each)]
    require_reports(request, [*paths, Path(bpy.data.filepath)])
    recording = request.write_baseline is not None
    baseline = None
    if recording or request.baseline:
        baseline = Baseline(request.write_baseline or request.baseline, must_exist=not recording)
    levels = []
    sources: list[Path | None] = [*paths] or [None]  # None is the file that Blender has open.
    for path in sources:
        file = str(path or bpy.data.filepath)
        try:
            level = _check_level(path, request, baseline, console)
        except Exception as cause:  # The other files are still worth checking.
            levels.append(LevelResult(file, error=str(cause) if file in str(cause) else f"{file}: {cause}"))
            console.complain(levels[-1].error)
            continue
        levels.append(level)
        console.table(HEADING, level.rows())
        for line in [*level.notes, f"{file}: {level.summary}"]:
            console.say(line)
    if request.junit is not None:
        write_junit(request.junit, levels, request.strict)
    if request.html is not None:
        write_page(request.html, levels)
    status = _status(levels, request)
    if baseline is not None and recording and status != MISTAKE:
        baseline.write()
        console.say(f"Wrote {request.write_baseline}")
    findings = [finding for level in levels for finding in level.findings]
    console.data({"findings": findings, "files": [level.overview() for level in levels]})
    return status


def _expanded(path: Path) -> list[str]:
    """A Windows shell leaves patterns as they are."""
    matches = [] if path.exists() else sorted(glob(str(path)))
    return matches or [str(path)]


def _check_level(path: Path | None, request: Namespace, baseline: Baseline | None, console: Console) -> LevelResult:
    level, config = open_level(path, request)
    with choosing(request, level, config) as choice:
        props, notes, any_hidden = choice.props()
        found = console.watch("Checking", checking(props, False, choice.criteria()))
        found.notes[:0] = level.notes + notes
        apply_settings(found, choice)
        mended = []
        if baseline is not None and found.checked:
            if request.write_baseline is not None:
                baseline.record(level.path, found, choice.unseen_names())
            else:
                mended = apply_baseline(found, choice, baseline, level.path).mended
        result = result_of(str(level.path), found, mended, pictured=request.html is not None)
    if not found.checked:
        result.fall_short(NOTHING_CHECKED)
    elif request.strict and (found.partial or any_hidden):
        result.fall_short(PARTLY_CHECKED)
    return result


def _status(levels: list[LevelResult], request: Namespace) -> int:
    if any(level.error for level in levels):
        return MISTAKE
    if any(level.shortfall for level in levels):
        return FINDINGS
    if request.write_baseline is not None:
        return CLEAN
    return FINDINGS if any(level.failures(request.strict) or level.skipped for level in levels) else CLEAN
