"""What each subcommand does."""

from argparse import Namespace
from contextlib import ExitStack
from heapq import nlargest
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .. import ui
from ..actions.check import checking
from ..actions.collide import colliding
from ..actions.drop import dropping, redropping
from ..actions.follow import following
from ..actions.mark import mark_collisions
from ..actions.report import Skipped, counted, distance_text, some_names
from ..actions.walk import FollowReport
from ..files import disk
from ..files.level import Level
from ..geometry.tolerances import GroundSnapError
from .choice import animated_props, chosen_props, filtered, matching
from .console import CLEAN, FINDINGS, MISTAKE, Console
from .demo import demo
from .junit import write_junit
from .parser import placement_options

MOVES_SHOWN = 5
NO_PROPS = {
    "drop": "other than the terrain. Name some with --objects, or the ground with --terrain",
    "redrop": "that were placed before. Use drop first. Moves written into a .glb, .gltf, .fbx or .obj leave no record",
    "follow": "that are animated",
}


def carry_out(request: Namespace, console: Console) -> int:
    if not hasattr(bpy.types.Scene, "groundsnap"):
        ui.install(ExitStack())  # The terrain that a file's sidebar names is read through the settings.
    return {"collide": _collide, "check": _check, "demo": demo}.get(request.command, _place)(request, console)


def _place(request: Namespace, console: Console) -> int:
    options = placement_options(request)
    level = Level(request.file, request.up)
    level.plan_output(request.output, request.in_place, only_moves=request.command != "follow")
    source, output = level.path, level.output
    if request.moves is not None:
        disk.require_writable(request.moves, [source, output or source])
    notes: list[str] = []
    if request.command == "redrop":
        report = console.watch("Placing", redropping(filtered(request), request.terrain))
    elif request.command == "drop":
        props, notes = chosen_props(request)
        report = console.watch("Placing", dropping(props, request.terrain, options))
    else:
        props = filtered(request) if request.objects else animated_props(request)
        limits = request.frame_start, request.frame_end, request.step_height, request.smoothing
        report = console.watch("Baking", following(props, request.terrain, options, *limits))
    if not report.placed and not report.skipped:
        raise GroundSnapError(f"'{source}' has no props {NO_PROPS[request.command]}")
    distances = {obj: float(np.linalg.norm((new - old)[:3, 3])) for obj, (old, new) in level.moves().items()}
    moves = {obj.name: distances.get(obj, 0.0) for obj in report.placed}
    report.skipped = [Skipped(obj, level.immovable.get(obj, reason)) for obj, reason in report.skipped]
    if request.moves is not None:
        level.write_moves(request.moves)
    report.notes = level.notes + notes + report.notes + level.write()
    content: dict[str, Any] = {
        "placed": [obj.name for obj in report.placed],
        "moves": moves,
        "skipped": _skipped(report),
        "notes": report.notes,
    }
    if isinstance(report, FollowReport):
        content["frames_without_ground"] = {obj.name: frames for obj, frames in report.frames_without_ground.items()}
    furthest = [name for name in nlargest(MOVES_SHOWN, moves, moves.__getitem__) if moves[name]]
    console.table(["Moved furthest", "By"], [[name, distance_text(moves[name])] for name in furthest])
    console.table(["Skipped", "Because"], [[obj.name, reason] for obj, reason in report.skipped])
    for line in [*report.notes, report.summary()]:
        console.say(line)
    console.say(f"Wrote {output}" if output else "Nothing was written. Use --output or --in-place")
    console.data({**content, "output": output and str(output)})
    return FINDINGS if report.skipped or content.get("frames_without_ground") else CLEAN


def _skipped(report: Any) -> list[dict[str, str]]:
    return [{"object": obj.name, "reason": reason} for obj, reason in report.skipped]


def _collide(request: Namespace, console: Console) -> int:
    words = list(request.words)
    level = Level(Path(words.pop(0)) if len(words) % 2 or (words and not bpy.data.filepath) else None, request.up)
    level.plan_output(request.output, request.in_place, only_moves=False)
    output = level.output
    pair = matching(words + (request.objects or []))
    if len(pair) != 2:
        raise GroundSnapError(f"collide needs exactly two objects, but got {some_names(pair) or 'none'}")
    if output is None:
        collision = console.watch("Comparing", colliding(pair[0], pair[1], request.direction))
    else:
        collision = mark_collisions(pair[0], pair[1], request.markers, direction=request.direction).collision
    notes = level.notes + level.write()

    def vector(values: Any) -> str:
        return " ".join(f"{value + 0:.4f}" for value in values.round(4))

    rows = [[vector(each.point), vector(each.normal), f"{each.depth:.4f}"] for each in collision.contacts]
    console.table(["Contact at", "Normal", "Depth"], rows)
    console.say(str(collision))
    for line in notes + [f"Wrote {output}"] * bool(output):
        console.say(line)
    contacts = [{name: np.asarray(value).tolist() for name, value in vars(each).items()} for each in collision.contacts]
    average = None if collision.average is None else collision.average.tolist()
    facts = {"objects": [obj.name for obj in pair], "colliding": collision.colliding, "kind": collision.kind}
    console.data(
        {**facts, "average": average, "contacts": contacts, "points": collision.points.tolist(), "notes": notes}
    )
    return FINDINGS if collision.colliding else CLEAN


def _check(request: Namespace, console: Console) -> int:
    placement_options(request)
    if request.junit is not None:
        disk.require_writable(request.junit, [*request.files, Path(bpy.data.filepath)])
    levels = []
    for path in request.files or [None]:
        level: dict[str, Any] = {
            "file": str(path or bpy.data.filepath),
            "props": [],
            "findings": [],
            "skipped": [],
            "notes": [],
        }
        try:
            _check_level(level, path, request, console)
        except Exception as cause:  # The other files are still worth checking.
            level["error"] = str(cause) if level["file"] in str(cause) else f"{level['file']}: {cause}"
            console.complain(level["error"])
        levels.append(level)
    if request.junit is not None:
        write_junit(request.junit, levels)
    findings = [finding for level in levels for finding in level["findings"]]
    summaries = [
        {**{key: value for key, value in level.items() if key != "findings"}, "props": len(level["props"])}
        for level in levels
    ]
    console.data({"findings": findings, "files": summaries})
    if any("error" in level for level in levels):
        return MISTAKE
    return FINDINGS if findings or any(level["skipped"] for level in levels) else CLEAN


def _check_level(level: dict[str, Any], path: Path | None, request: Namespace, console: Console) -> None:
    opened = Level(path, request.up)
    props, notes = chosen_props(request)
    notes += opened.notes
    steps = checking(props, False, request.terrain, request.tolerance, request.buried, placement_options(request))
    found = console.watch("Checking", steps)
    notes += ["No props were found, so nothing was checked"] * (not found.props)
    level.update(props=[obj.name for obj in found.props], skipped=_skipped(found), notes=notes + found.notes)
    level["findings"] = [
        {
            "file": level["file"],
            "object": finding.object.name,
            "kind": finding.kind,
            "amount": finding.amount,
            "other": finding.other and finding.other.name,
            "text": finding.text,
        }
        for finding in found.findings
    ]
    rows = [[finding.kind, finding.object.name, finding.text] for finding in found.findings]
    console.table(
        ["Kind", "Object", "Problem"], rows + [["SKIPPED", obj.name, reason] for obj, reason in found.skipped]
    )
    for note in level["notes"]:
        console.say(note)
    ignored = f" ({len(found.ignored):,} ignored)" if found.ignored else ""
    console.say(f"{level['file']}: {counted(len(rows), 'problem')} in {counted(found.checked, 'prop')}{ignored}")
