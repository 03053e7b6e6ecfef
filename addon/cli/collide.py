"""The `collide` subcommand."""

from argparse import Namespace
from pathlib import Path

import bpy
import numpy as np

from ..actions.collide import colliding
from ..actions.mark import mark_collisions
from ..blender.report import some_names
from ..core.arrays import Array
from ..core.tolerances import GroundSnapError
from .choice import matching, open_level
from .console import CLEAN, FINDINGS, Console


def collide(request: Namespace, console: Console) -> int:
    words = list(request.words)
    starts_with_file = len(words) % 2 or (words and not bpy.data.filepath)
    level, _ = open_level(Path(words.pop(0)) if starts_with_file else None, request)
    level.plan_output(request.output, request.in_place, only_moves=False)
    pair = matching(words + (request.objects or []))
    if len(pair) != 2:
        raise GroundSnapError(f"collide needs exactly two objects, but got {some_names(pair) or 'none'}")
    with level.editing():
        if level.output is None:
            collision = console.watch("Comparing", colliding(pair[0], pair[1], request.direction))
        else:
            collision = mark_collisions(pair[0], pair[1], request.markers, direction=request.direction).collision
    notes = level.notes + level.write()
    rows = [[_text(each.point), _text(each.normal), f"{each.depth:.4f}"] for each in collision.contacts]
    console.table(["Contact at", "Normal", "Depth"], rows)
    for line in [str(collision), *notes]:
        console.say(line)
    if level.output is not None:
        console.say(f"Wrote {level.output}")
    contacts = [{name: np.asarray(value).tolist() for name, value in vars(each).items()} for each in collision.contacts]
    content = {
        "objects": [obj.name for obj in pair],
        "colliding": collision.colliding,
        "kind": collision.kind,
        "average": None if collision.average is None else collision.average.tolist(),
        "contacts": contacts,
        "points": collision.points.tolist(),
        "notes": notes,
    }
    console.data(content)
    return FINDINGS if collision.colliding else CLEAN


def _text(vector: Array) -> str:
    return " ".join(f"{value + 0:.4f}" for value in vector.round(4))  # The sum turns -0 into 0.
