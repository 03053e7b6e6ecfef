"""The main jobs on a generated level, with a picture of before and after."""

import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..actions.check import check
from ..actions.drop import drop
from ..actions.flatten import flatten
from ..actions.mark import mark_collisions
from ..actions.place_along import place_along
from ..blender import current
from ..blender.report import counted
from ..core.arrays import Array
from ..files import blend, disk
from .console import CLEAN, Console
from .reports.pictures import png
from .sample_farm import build_farm
from .sample_level import light_and_camera

WIDTH, HEIGHT, SAMPLES, DIVIDER = 640, 440, 24, 6


def demo(request: Namespace, console: Console) -> int:
    folder: Path = request.output
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    farm = build_farm()
    light_and_camera((3, -30, 13.5), (0, -1, 1.2), 35)
    faults_before, before = len(check(instances=True).errors), render(WIDTH, HEIGHT)
    report = flatten([farm.house])
    report.add(drop(farm.props, contact="AUTO", align="AUTO", push_clear=True, instances=True))
    report.add(drop(farm.stones, contact="PILE"))
    report.add(place_along(farm.boundary, farm.panel, contact="AUTO"))
    faults_after = len(check().errors)
    marked = mark_collisions(farm.panel, farm.terrain)
    after = render(WIDTH, HEIGHT)
    level, picture = folder / "demo.blend", folder / "before-after.png"
    blend.save(level)
    disk.write(picture, png(np.concatenate([before, np.ones((HEIGHT, DIVIDER, 4), np.float32), after], axis=1)))
    console.say(f"Pad, drop, pile and fence: {report.summary('placed')}")
    console.say(f"Check: {counted(faults_before, 'error')} before, {faults_after} after")
    console.say(f"Collision: {marked.summary}")
    console.say(f"Wrote {level} and {picture}")
    counts = {"placed": len(report.placed), "problems_before": faults_before, "problems_after": faults_after}
    console.data({**counts, "markers": len(marked.markers), "files": [str(level), str(picture)]})
    return CLEAN


def render(width: int, height: int) -> Array:
    """The scene's camera view as pixels (height, width, 4). Cycles needs no screen or graphics card."""
    scene: Any = current.scene()
    scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "CYCLES", width, height
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.max_bounces = SAMPLES, False, 2
    scene.view_settings.view_transform = "Standard"
    bpy.ops.render.render()
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "render.png"))
        bpy.data.images["Render Result"].save_render(path)
        image: Any = bpy.data.images.load(path)
        pixels = np.empty((height, width, 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
        bpy.data.images.remove(image)
    return pixels
