"""What each subcommand does."""

from argparse import Namespace
from heapq import nlargest
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import PointerProperty

from ..actions.collide import colliding
from ..actions.drop import dropping
from ..actions.fix import FixReport, fixing
from ..actions.follow import following
from ..actions.mark import mark_collisions
from ..actions.redrop import redropping
from ..blender.report import Report, Skipped, some_names
from ..blender.terrain import TerrainChoice
from ..blender.units import distance_text
from ..blender.walk import FollowReport
from ..core.tolerances import GroundSnapError
from ..files.level import Level
from .check import check_files, criteria_of, require_outputs
from .choice import animated_props, chosen_props, filtered, matching
from .config import configured
from .console import CLEAN, FINDINGS, Console
from .demo import demo
from .parser import placement_options
from .reports.page import write_page
from .reports.result import HEADING, result_of

MOVES_SHOWN = 5
NO_PROPS = {
    "drop": "other than the terrain. Name some with --objects, or the ground with --terrain",
    "redrop": "that were placed before. Use drop first. Moves written into a .glb, .gltf, .fbx or .obj leave no record",
    "follow": "that are animated",
}


def carry_out(request: Namespace, console: Console) -> int:
    scene: Any = bpy.types.Scene
    if not hasattr(scene, "groundsnap"):  # The terrain that a file's sidebar names can only be read as a setting.
        choice = type("GroundSnapTerrain", (TerrainChoice, bpy.types.PropertyGroup), {})
        bpy.utils.register_class(choice)
        scene.groundsnap = PointerProperty(type=choice)
    return {"collide": _collide, "check": check_files, "demo": demo}.get(request.command, _place)(request, console)


def _place(request: Namespace, console: Console) -> int:
    placement_options(request)
    level = Level(request.file, request.up)
    level.plan_output(request.output, request.in_place, only_moves=request.command != "follow")
    source, output = level.path, level.output
    require_outputs(request, [source, output or source])
    with configured(request, level) as own:
        report = _act(own, console)
    if not report.placed and not report.skipped and request.command in NO_PROPS:
        raise GroundSnapError(f"'{source}' has no props {NO_PROPS[request.command]}")
    distances = {obj: float(np.linalg.norm((new - old)[:3, 3])) for obj, (old, new) in level.moves().items()}
    moves = {obj.name: distances.get(obj, 0.0) for obj in report.placed}
    report.skipped = [Skipped(obj, level.immovable.get(obj, reason)) for obj, reason in report.skipped]
    if request.moves is not None:
        level.write_moves(request.moves)
    report.notes = level.notes + report.notes + level.write()
    content: dict[str, Any] = {
        "placed": [obj.name for obj in report.placed],
        "moves": moves,
        "skipped": _skipped(report),
        "notes": report.notes,
    }
    content |= {
        "carried": [obj.name for obj in report.carried],
        "kinds": {obj.name: kind for obj, kind in report.kinds.items()},
    }
    if isinstance(report, FixReport):
        result = result_of(str(source), report.findings, pictured=request.html is not None)
        content["findings"] = result.findings
        console.table(HEADING, result.rows())
        if request.html is not None:
            write_page(request.html, [result])
    if isinstance(report, FollowReport):
        content["frames_without_ground"] = {obj.name: frames for obj, frames in report.frames_without_ground.items()}
    furthest = [name for name in nlargest(MOVES_SHOWN, moves, moves.__getitem__) if moves[name]]
    console.table(["Moved furthest", "By"], [[name, distance_text(moves[name])] for name in furthest])
    console.table(["Skipped", "Because"], [[obj.name, reason] for obj, reason in report.skipped])
    for line in [*report.notes, report.summary()]:
        console.say(line)
    console.say(f"Wrote {output}" if output else "Nothing was written. Use --output or --in-place")
    console.data({**content, "output": output and str(output)})
    unmended = isinstance(report, FixReport) and report.findings.errors
    return FINDINGS if report.skipped or unmended or content.get("frames_without_ground") else CLEAN


def _act(request: Namespace, console: Console) -> Report:
    options = placement_options(request)
    if request.command == "redrop":
        return console.watch("Placing", redropping(filtered(request), request.terrain, request.keep_tweaks))
    if request.command == "follow":
        props = filtered(request) if request.objects else animated_props(request)
        limits = request.frame_start, request.frame_end, request.step_height, request.smoothing
        return console.watch("Baking", following(props, request.terrain, options, *limits))
    props, notes, _ = chosen_props(request)
    if request.command == "fix":
        report: Report = console.watch("Fixing", fixing(props, False, criteria_of(request)))
    else:
        report = console.watch("Placing", dropping(props, request.terrain, options))
    report.notes[:0] = notes
    return report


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
