"""Pictures of a level and its findings. They need no display or GPU."""

import math
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...actions.check import Finding, Findings
from ...blender.scene.family import Family, ancestors
from ...blender.scene.scatters import scatters_among
from ...blender.scene.snapshot import Snapshot
from ...core.arrays import TINY, UP, Array, length, unit
from ...core.rotation import axis_angle
from .raster import NOTHING, Canvas, Surfaces, View

MAP_PIXELS, CLOSE_UP_PIXELS = 720, 240
MOST_PICTURES = 200
BACKGROUND, PLAIN, SUBJECT, OTHER = (0.93, 0.95, 0.97), (0.8, 0.8, 0.78), (0.95, 0.25, 0.2), (0.25, 0.55, 0.95)
LIGHT = unit(np.array([-0.35, 0.5, 0.8]))  # As the viewer sees it.
SHADOW_SHARE = 0.45  # Of its colour, which a face keeps when it is turned away from the light.
HIDDEN_SHARE = 0.45  # How strongly a subject shows through what is in front of it.
OUTLINE_PIXELS, OUTLINE_SHARE = 4, 0.65  # Where the depth jumps by this much, the colour darkens to this share.
PITCH, USUAL_HEADING, SIDE_TURN = math.radians(65), math.radians(35), math.radians(70)


class Pictures(NamedTuple):
    map: bytes  # PNG
    marks: list[tuple[float, float]]  # Of each finding, as shares of the map from its left and its top.
    close_ups: list[bytes]  # Of the first findings.


def pictures_of(found: Findings) -> Pictures | None:
    scenery = Scenery()
    if not len(scenery.parts):
        return None
    points = np.array([finding.point for finding in found]).reshape(-1, 3)
    framed = [part for obj in found.props for part in scenery.parts_of(obj)] or scenery.parts
    corners = np.concatenate([points, scenery.surfaces.low[framed], scenery.surfaces.high[framed]])
    middle = (corners.min(0) + corners.max(0)) / 2
    half_width = 0.6 * np.ptp(corners, axis=0)[:2].max() + TINY
    at_fault = [part for finding in found.errors for part in scenery.parts_of(finding.object, finding.instance)]
    overview = scenery.picture(View(np.eye(3), middle, half_width, MAP_PIXELS), np.inf, at_fault, [])
    marks = 0.5 + (points - middle)[:, :2] * (1, -1) / (2 * half_width)
    close_ups = [_close_up(scenery, finding) for finding in found[:MOST_PICTURES]]
    return Pictures(overview, list(map(tuple, marks.tolist())), close_ups)


def _close_up(scenery: "Scenery", finding: Finding) -> bytes:
    """A view across the line from the prop to its fault, which takes in the ground that a floating prop lacks."""
    centre, size = finding.box[0] + finding.box[1:].sum(0) / 2, float(np.linalg.norm(finding.box[1:])) or 1.0
    away = (finding.point - centre)[:2]
    heading = math.atan2(-away[0], away[1]) + SIDE_TURN if length(away) > size / 20 else USUAL_HEADING
    frame = (axis_angle(UP, np.array([heading])) @ axis_angle(np.eye(3)[0], np.array([PITCH])))[0].T
    fall = min(finding.amount, 3 * size) if finding.kind == "FLOATING" else 0
    view = View(frame, centre - UP * fall / 2, 0.8 * size + fall / 2, CLOSE_UP_PIXELS)
    own = scenery.parts_of(finding.object, finding.instance)
    other = scenery.parts_of(finding.other) if finding.other else []
    return scenery.picture(view, 2 * size + fall, own, other)


class Scenery:
    """The visible surfaces of the scene, and the objects that they belong to."""

    def __init__(self) -> None:
        snapshot = Snapshot(Family(), None)
        self.parts = np.flatnonzero(~snapshot.broken & snapshot.counts)
        self.surfaces = Surfaces(snapshot.meshes, snapshot.mesh, snapshot.matrices, *snapshot.boxes)
        self._scatters = {each.owner: each for each in scatters_among(snapshot, snapshot.node_instances)}
        self._parts_of: dict[Object, list[int]] = {}
        for part in self.parts.tolist():
            for obj in (snapshot.owners[part], *ancestors(snapshot.owners[part])):
                self._parts_of.setdefault(obj, []).append(part)

    def parts_of(self, obj: Object, instance: int | None = None) -> list[int]:
        if instance is not None and obj in self._scatters:
            scatter = self._scatters[obj]
            return scatter.parts[scatter.instance == instance].tolist()
        return self._parts_of.get(obj, [])

    def picture(self, view: View, near: float, own: list[int], other: list[int]) -> bytes:
        """A PNG with the `own` parts in red, also where they are hidden, and the `other` ones in blue."""
        colours = np.tile(PLAIN, (len(self.surfaces.mesh), 1))
        colours[other], colours[own] = OTHER, SUBJECT
        whole, subject = Canvas(view, near), Canvas(view)
        whole.draw(self.surfaces, self.parts)
        subject.draw(self.surfaces, np.unique(np.array(own, int)))
        pixels = np.tile(BACKGROUND, (view.pixels**2, 1))
        for canvas, share in [(whole, 1.0), (subject, HIDDEN_SHARE)]:
            drawn = np.flatnonzero(canvas.part != NOTHING)
            lit = np.maximum(unit(canvas.normal[drawn]) @ LIGHT, 0)
            shaded = colours[canvas.part[drawn]] * (SHADOW_SHARE + (1 - SHADOW_SHARE) * lit)[:, None]
            pixels[drawn] += share * (shaded - pixels[drawn])
        pixels = pixels.reshape(view.pixels, view.pixels, 3)
        pixels[_outlines(whole.height.reshape(view.pixels, view.pixels))] *= OUTLINE_SHARE
        return png(np.dstack([pixels, np.ones(pixels.shape[:2])]))


def _outlines(height: Array) -> Array:
    """The pixels where the depth jumps, which tell a thing from the floor behind it."""
    height = np.pad(np.maximum(height, np.finfo(np.float32).min), 1, mode="edge")
    across, along = np.diff(height[1:-1], 2, axis=1), np.diff(height[:, 1:-1], 2, axis=0)
    return np.maximum(np.abs(across), np.abs(along)) > OUTLINE_PIXELS


def png(pixels: Array) -> bytes:
    """Of RGBA pixels (height, width, 4), bottom row first."""
    image: Any = bpy.data.images.new("Picture", pixels.shape[1], pixels.shape[0])
    try:
        image.pixels.foreach_set(pixels.astype(np.float32).ravel())
        with tempfile.TemporaryDirectory() as folder:
            image.save(filepath=str(Path(folder, "picture.png")))
            return Path(folder, "picture.png").read_bytes()
    finally:
        bpy.data.images.remove(image)
