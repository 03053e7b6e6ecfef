"""Lines, dots and text over the viewport."""

from contextlib import ExitStack
from itertools import combinations, product
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ..core.arrays import Array, unit

Colour = tuple[float, float, float, float]

# These stay apart for colour-blind eyes, and from Blender's orange selection.
RED: Colour = (1.0, 0.15, 0.2, 1.0)
YELLOW: Colour = (1.0, 0.9, 0.2, 1.0)
BLUE: Colour = (0.2, 0.7, 1.0, 1.0)
GREY: Colour = (0.55, 0.55, 0.55, 1.0)
BLACK: Colour = (0.0, 0.0, 0.0, 1.0)
WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
LINE_PIXELS = 2
TEXT_PIXELS = 13
TEXT_GAP_PIXELS = 8

_CORNERS = np.array([(1, *steps) for steps in product((0, 1), repeat=3)])
_EDGE_ENDS = np.array([end for a, b in combinations(_CORNERS, 2) if np.abs(a - b).sum() == 1 for end in (a, b)])
_LIGHT = np.array([0.36, -0.48, 0.8])
_DIAMOND = np.array([(-1, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 0)])  # Two triangles.


def box_lines(boxes: Array) -> Array:
    """The ends (n, 24, 3) of the edges of boxes (n, 4, 3), each a corner and the three edges from it."""
    return _EDGE_ENDS @ boxes


def lines(ends: Array, colour: Colour) -> None:
    """Lines between each two of the points (..., 3) in the world. For the POST_VIEW stage."""
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", LINE_PIXELS * _scale())
    _draw(shader, "LINES", ends.reshape(-1, 3), colour)


def shaded(corners: Array, colour: Colour) -> Any:
    """Faces with corners (n, 3, 3), lit from above, as a batch for `solids`."""
    normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    colours = np.tile(colour, (len(corners), 3, 1))
    colours[:, :, :3] *= (1 + np.abs(normals @ _LIGHT)[:, None, None]) / 2
    content: Any = {"pos": corners.reshape(-1, 3), "color": colours.reshape(-1, 4)}
    content = {name: np.ascontiguousarray(values, np.float32) for name, values in content.items()}
    return batch_for_shader(gpu.shader.from_builtin("SMOOTH_COLOR"), "TRIS", content)


def solids(batch: Any, matrices: Array, hidden_by_scene: bool) -> None:
    """A batch once under each of the matrices (k, 4, 4). For the POST_VIEW stage."""
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL" if hidden_by_scene else "NONE")
    gpu.state.depth_mask_set(hidden_by_scene)
    for matrix in matrices.tolist():
        gpu.matrix.push()
        gpu.matrix.multiply_matrix(Matrix(matrix))
        batch.draw(shader)
        gpu.matrix.pop()
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def tint(batch: Any) -> None:
    """A batch from `shaded` that the scene hides, and that hides nothing itself. For the POST_VIEW stage."""
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    batch.draw(gpu.shader.from_builtin("SMOOTH_COLOR"))
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def triangles(corners: Array, colour: Colour) -> None:
    """Faces with corners (n, 3, 3) in the world. For the POST_VIEW stage."""
    shader: Any = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.bind()
    _draw(shader, "TRIS", corners.reshape(-1, 3), colour)


def dots(points: Array, colour: Colour, radius: float) -> None:
    """Dots of a radius in pixels, at points (n, 3) in the world. For the POST_PIXEL stage.

    They are triangles, because Metal and Vulkan give the plain shader's points no size.
    """
    shader: Any = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.bind()
    places = _on_screen(points)[:, None]
    for reach, fill in [(radius + 1.5, BLACK), (radius, colour)]:
        _draw(shader, "TRIS", (places + _DIAMOND * reach * _scale()).reshape(-1, 2), fill)


def label(point: Array, text: str) -> None:
    """Text beside a point (3,) in the world. For the POST_PIXEL stage."""
    for x, y in _on_screen(point[None]).tolist():
        blf.size(0, TEXT_PIXELS * _scale())
        blf.enable(0, blf.SHADOW)
        blf.shadow(0, 5, *BLACK)
        blf.color(0, *WHITE)
        blf.position(0, x + TEXT_GAP_PIXELS * _scale(), y, 0)
        blf.draw(0, text)
        blf.disable(0, blf.SHADOW)


def labels(texts: list[tuple[Array, str]]) -> None:
    """The same for several, the most important first. One that would run into another is left out."""
    blf.size(0, TEXT_PIXELS * _scale())
    gap, height = TEXT_GAP_PIXELS * _scale(), TEXT_PIXELS * _scale()
    taken: list[tuple[float, float, float]] = []  # The left, right and bottom of each, in pixels.
    for point, text in texts:
        for left, bottom in _on_screen(point[None]).tolist():
            right = left + blf.dimensions(0, text)[0] + gap
            if not any(left < end and start < right and abs(bottom - y) < height + gap for start, end, y in taken):
                taken.append((left, right, bottom))
                label(point, text)


def add_handler(undo: ExitStack, stage: str, draw: Any, *arguments: Any) -> None:
    handle = bpy.types.SpaceView3D.draw_handler_add(draw, arguments, "WINDOW", stage)
    undo.callback(bpy.types.SpaceView3D.draw_handler_remove, handle, "WINDOW")


def _on_screen(points: Array) -> Array:
    """The pixels (k, 2) of those of the points (n, 3) that are in front of the eye."""
    context: Any = bpy.context
    matrix = np.array(context.region_data.perspective_matrix)
    seen = points @ matrix[:, :3].T + matrix[:, 3]
    seen = seen[seen[:, 3] > 0]
    return (seen[:, :2] / seen[:, 3:] + 1) / 2 * (context.region.width, context.region.height)


def _draw(shader: Any, kind: Any, vertices: Array, colour: Colour) -> None:
    if len(vertices):
        content: Any = {"pos": np.ascontiguousarray(vertices, np.float32)}
        shader.uniform_float("color", colour)
        gpu.state.blend_set("ALPHA")
        batch_for_shader(shader, kind, content).draw(shader)
        gpu.state.blend_set("NONE")


def _scale() -> float:
    preferences: Any = bpy.context.preferences
    return preferences.system.ui_scale
