"""The `fix` subcommand."""

from argparse import Namespace
from contextlib import ExitStack
from dataclasses import asdict

from bpy.types import Object

from ..actions.check import Finding, checking
from ..actions.fix import fixing
from ..files.level import set_until
from .choice import choosing
from .console import FINDINGS, Console
from .moving import begin, conclude
from .policy import apply_baseline, apply_settings
from .reports.baseline import Baseline
from .reports.page import write_page
from .reports.result import HEADING, result_of


def fix(request: Namespace, console: Console) -> int:
    baseline = Baseline(request.baseline) if request.baseline else None
    level, config = begin(request)
    with choosing(request, level, config) as choice, ExitStack() as undo:
        props, notes, _ = choice.props()
        only = None
        if baseline is not None or config.severity or choice.excluded_props:
            found = console.watch("Checking", checking(props, False, choice.criteria()))
            apply_settings(found, choice)
            accepted = apply_baseline(found, choice, baseline, level.path).accepted
            only = {(finding.object, finding.kind) for finding in found.errors}
            for obj in _accepted_in_clashes(accepted, found.errors):
                set_until(undo, obj, "lock_location", (True, True, True))
        report = console.watch("Fixing", fixing(props, False, choice.criteria(), only))
        apply_settings(report.findings, choice)
        mended = apply_baseline(report.findings, choice, baseline, level.path).mended
        report.notes = list(dict.fromkeys(notes + report.notes + report.findings.notes))
        result = result_of(str(level.path), report.findings, mended, pictured=request.html is not None)
    if request.html is not None:
        write_page(request.html, [result])
    console.table(HEADING, result.rows())
    status = conclude(request, level, report, console, findings=result.findings, mended=list(map(asdict, mended)))
    return FINDINGS if report.findings.errors else status


def _accepted_in_clashes(accepted: list[Finding], errors: list[Finding]) -> set[Object]:
    """The props that must stay where the baseline has them, while a newcomer that clashes with them gives way."""
    known = {finding.object for finding in accepted}
    pairs = [{finding.object, finding.other} for finding in errors if finding.kind in ("OVERLAP", "TOO_CLOSE")]
    return {obj for pair in pairs if len(pair & known) == 1 for obj in known & pair}
