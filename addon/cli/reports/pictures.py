"""Pictures of a level and its findings, drawn with the product's own rays, so they need no display or GPU."""

import math
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...actions.check import Findings
from ...blender.family import Family, ancestors
from ...blender.scatters import scatters_among
from ...blender.snapshot import Snapshot
from ...core.arrays import TINY, UP, Array, arg_least, flagged, length, unit
from ...core.query.ray import vertical_hits
from ...core.rotation import axis_angle
from ...core.spatial.world import World, parts_of
from ...core.tolerances import MAX_COORDINATE

MAP_PIXELS, CLOSE_UP_PIXELS = 720, 240
MOST_PICTURES = 200
BACKGROUND, PLAIN, SUBJECT, OTHER = (0.93, 0.95, 0.97), (0.8, 0.8, 0.78), (0.95, 0.25, 0.2), (0.25, 0.55, 0.95)
LIGHT = unit(np.array([-0.35, 0.5, 0.8]))  # As the viewer sees it.
HIDDEN_SHARE = 0.45  # How strongly a subject shows through what is in front of it.
PITCH = math.radians(65)


class Pictures(NamedTuple):
    map: bytes  # PNG
    marks: list[tuple[float, float]]  # Of each finding, as shares of the map from its left and its top.
    close_ups: list[bytes]  # Of the first findings.


def pictures_of(found: Findings) -> Pictures | None:
    snapshot = Snapshot(Family(), None)
    parts = np.flatnonzero(~snapshot.broken & snapshot.counts)
    if not len(parts):
        return None
    world, owners = World(snapshot.forest, snapshot.parts(parts)), [snapshot.owners[part] for part in parts]
    rows: dict[Object, list[int]] = {}
    for row, owner in enumerate(owners):
        for obj in (owner, *ancestors(owner)):
            rows.setdefault(obj, []).append(row)

    scatters = {each.owner: each for each in scatters_among(snapshot, snapshot.node_instances)}

    def parts_of_object(obj: Object | None, instance: int | None = None) -> list[int]:
        if obj in scatters and instance is not None:
            return np.searchsorted(parts, scatters[obj].parts[scatters[obj].instance == instance]).tolist()
        return rows.get(obj, []) if obj else []

    points = np.array([finding.point for finding in found]).reshape(-1, 3)
    shown = [row for obj in found.props for row in parts_of_object(obj)] or slice(None)
    corners = np.concatenate([points, *(side[shown] for side in world.parts.boxes)])
    middle, half = (corners.min(0) + corners.max(0)) / 2, 0.6 * np.ptp(corners, axis=0)[:2].max() + TINY
    at_fault = [row for finding in found.errors for row in parts_of_object(finding.object, finding.instance)]
    overview = _draw(world, np.eye(3), middle, half, MAP_PIXELS, at_fault, [], np.inf)
    marks = 0.5 + (points - middle)[:, :2] * (1, -1) / (2 * half)
    close_ups = []
    for finding in found[:MOST_PICTURES]:
        centre, size = finding.box[0] + finding.box[1:].sum(0) / 2, float(np.linalg.norm(finding.box[1:])) or 1.0
        # Look along the line from the prop to its fault, a little from the side, and take in the ground that it lacks.
        away = (finding.point - centre)[:2]
        heading = np.array([math.atan2(-away[0], away[1]) + 1.2 if length(away) > size / 20 else 0.6])
        frame = (axis_angle(UP, heading) @ axis_angle(np.eye(3)[0], np.array([PITCH])))[0].T
        drop = min(finding.amount, 3 * size) * (finding.kind == "FLOATING")
        own, other = parts_of_object(finding.object, finding.instance), parts_of_object(finding.other)
        close_ups.append(
            _draw(
                world,
                frame,
                centre - UP * drop / 2,
                0.8 * size + drop / 2,
                CLOSE_UP_PIXELS,
                own,
                other,
                2 * size + drop,
            )
        )
    return Pictures(overview, list(map(tuple, marks.tolist())), close_ups)


def _draw(
    world: World, frame: Array, centre: Array, half: float, pixels: int, own: list[int], other: list[int], near: float
) -> bytes:
    """A flat-shaded view down the frame's Z, without whatever is more than `near` in front of the centre."""
    centre, steps = frame @ centre, np.linspace(-half, half, pixels)
    points = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) + centre[:2]
    count = len(points)
    hits = vertical_hits(world.turned(frame[None]), points, np.zeros(count), np.zeros(count, int))
    colours = np.tile(PLAIN, (len(world.parts), 1))
    colours[other], colours[own] = OTHER, SUBJECT
    part = parts_of(hits.triangle)
    shade = colours[part] * (0.45 + 0.55 * np.maximum(LIGHT @ (hits.normal * np.sign(hits.normal[2])), 0))[:, None]
    picture, depth = np.tile(BACKGROUND, (count, 1)), np.full(count, np.inf)
    for visible, share in [(hits.height < centre[2] + near, 1.0), (flagged(own, len(colours))[part], HIDDEN_SHARE)]:
        hit = np.flatnonzero(visible)
        hit = hit[(front := arg_least(hits.query[hit], -hits.height[hit], count))[front >= 0]]
        picture[hits.query[hit]] += share * (shade[hit] - picture[hits.query[hit]])
        if share == 1:
            depth[hits.query[hit]] = -hits.height[hit]
    # An outline where the depth jumps tells a thing from the floor behind it.
    depth = np.nan_to_num(depth, posinf=MAX_COORDINATE).reshape(pixels, pixels)
    edge = np.maximum(
        *(
            np.abs(np.diff(depth, 2, axis, prepend=np.take(depth, [0], axis), append=np.take(depth, [-1], axis)))
            for axis in (0, 1)
        )
    )
    picture[edge.ravel() > 8 * half / pixels] *= 0.65
    return png(np.column_stack([picture, np.ones(count)]).reshape(pixels, pixels, 4))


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
