"""How each subcommand that moves props starts and ends."""

from argparse import Namespace
from heapq import nlargest
from typing import Any

import numpy as np

from ..blender.report import Report, Skipped, some_names
from ..blender.units import distance_text
from ..files.level import LevelFile
from .choice import open_level
from .config import Config
from .console import CLEAN, FINDINGS, Console
from .outputs import require_reports
from .reports.result import skipped_as_data

MOVES_SHOWN = 5


def begin(request: Namespace, only_moves: bool = True) -> tuple[LevelFile, Config]:
    """Open the level, and make sure that all results can be written."""
    level, config = open_level(request.file, request)
    level.plan_output(request.output, request.in_place, only_moves)
    require_reports(request, [level.path, level.output or level.path])
    return level, config


def conclude(request: Namespace, level: LevelFile, report: Report, console: Console, **more: Any) -> int:
    """Write the level and tell what was done. `more` goes into the JSON. Returns the exit status."""
    distances = {obj: float(np.linalg.norm((new - old)[:3, 3])) for obj, (old, new) in level.moves().items()}
    moves = {obj.name: distances.get(obj, 0.0) for obj in report.placed}
    skipped = [Skipped(obj, level.immovable.get(obj, reason)) for obj, reason in report.skipped]
    if request.moves is not None:
        level.write_moves(request.moves)
    notes = level.notes + report.notes + level.write()
    furthest = [name for name in nlargest(MOVES_SHOWN, moves, moves.__getitem__) if moves[name]]
    console.table(["Moved furthest", "By"], [[name, distance_text(moves[name])] for name in furthest])
    console.table(["Skipped", "Because"], [[obj.name, reason] for obj, reason in skipped])
    groups = [f"{group.text}: {some_names(group.objects)}" for group in report.groups()]
    for line in [*groups, *notes, report.summary()]:
        console.say(line)
    console.say(f"Wrote {level.output}" if level.output else "Nothing was written. Use --output or --in-place")
    content = {
        "placed": [obj.name for obj in report.placed],
        "moves": moves,
        "skipped": skipped_as_data(skipped),
        "notes": notes,
        "carried": [obj.name for obj in report.carried],
        "pushed": {obj.name: distance for obj, distance in report.pushed.items()},
        "risen": {obj.name: floor.name for obj, floor in report.risen.items()},
        "left": [obj.name for obj in report.left],
        "why_left": {obj.name: reason for obj, reason in report.why_left.items()},
        "kinds": {obj.name: kind for obj, kind in report.kinds.items()},
        "output": str(level.output) if level.output else None,
    }
    console.data(content | more)
    return FINDINGS if skipped else CLEAN
