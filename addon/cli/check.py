"""The `check` subcommand."""

from argparse import Namespace
from glob import glob
from pathlib import Path

import bpy

from ..actions.check import BURIED_SHARE, Criteria, Findings, checking
from ..core.tolerances import GroundSnapError
from ..files import disk
from ..files.level import FORMATS, Level
from .choice import chosen_props
from .config import configured
from .console import CLEAN, FINDINGS, MISTAKE, Console
from .parser import placement_options
from .reports.baseline import Baseline, write_baseline
from .reports.junit import write_junit
from .reports.page import write_page
from .reports.result import HEADING, LevelResult, result_of


def criteria_of(request: Namespace) -> Criteria:
    buried = BURIED_SHARE if request.buried is None else request.buried
    return Criteria(request.terrain, request.tolerance, buried, request.clearance, placement_options(request))


def require_outputs(request: Namespace, levels: list[Path]) -> None:
    """No report may overwrite a level or another report."""
    paths = [path for name in ("moves", "junit", "html", "write_baseline") if (path := getattr(request, name, None))]
    inputs = levels + [path for name in ("baseline", "config") if (path := getattr(request, name, None))]
    for index, path in enumerate(paths):
        if path.suffix.lower() in FORMATS:  # As when the name is forgotten before a list of levels.
            raise GroundSnapError(f"'{path}' is the name of a level, so no report is written to it")
        renewed = path == getattr(request, "write_baseline", None) == getattr(request, "baseline", None)
        disk.require_writable(path, (levels if renewed else inputs) + paths[:index])


def check_files(request: Namespace, console: Console) -> int:
    criteria_of(request)
    # A Windows shell leaves patterns as they are.
    request.files = [Path(name) for each in request.files for name in _expanded(each)]
    require_outputs(request, [*request.files, Path(bpy.data.filepath)])
    baseline = request.baseline and not request.write_baseline and Baseline(request.baseline)
    levels, whole = [], True
    for path in request.files or [None]:
        file = str(path or bpy.data.filepath)
        try:
            found = _checked(path, request, console)
            if baseline:
                baseline.leave_out_known(file, found)
            level = result_of(file, found, pictured=request.html is not None)
        except Exception as cause:  # The other files are still worth checking.
            levels.append(LevelResult(file, error=str(cause) if file in str(cause) else f"{file}: {cause}"))
            console.complain(levels[-1].error)
            continue
        levels.append(level)
        whole &= bool(found.checked) and not found.partial
        console.table(HEADING, level.rows())
        for line in [*level.notes, f"{file}: {level.summary}"]:
            console.say(line)
    unread = any(level.error for level in levels)
    if request.junit is not None:
        write_junit(request.junit, levels, request.strict)
    if request.html is not None:
        write_page(request.html, levels)
    if request.write_baseline is not None and not unread:
        write_baseline(request.write_baseline, levels)
        console.say(f"Wrote {request.write_baseline}")
    findings = [finding for level in levels for finding in level.findings]
    files = [
        {"file": each.file, "props": len(each.props), "skipped": each.skipped, "notes": each.notes}
        | ({"error": each.error} if each.error else {})
        for each in levels
    ]
    console.data({"findings": findings, "files": files})
    if unread or request.write_baseline is not None:
        return MISTAKE if unread else CLEAN
    failed = any(level.errors or level.skipped for level in levels) or (request.strict and (findings or not whole))
    return FINDINGS if failed else CLEAN


def _expanded(path: Path) -> list[str]:
    return (not path.exists() and sorted(glob(str(path)))) or [str(path)]


def _checked(path: Path | None, request: Namespace, console: Console) -> Findings:
    level = Level(path, request.up)
    with configured(request, level) as own:
        props, notes, hidden = chosen_props(own)
        found = console.watch("Checking", checking(props, False, criteria_of(own)))
    found.notes[:0] = level.notes + notes + ["No props were found, so nothing was checked"] * (not found.checked)
    found.partial |= hidden
    return found
