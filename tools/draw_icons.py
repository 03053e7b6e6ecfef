"""Draws the icons in icons/. Needs Pillow. The colours are mid tones, to read on light and dark themes."""

import math
from pathlib import Path

from PIL import Image, ImageDraw

FOLDER = Path(__file__).parent.parent / "icons"
PIXELS, OVERSAMPLE = 64, 8
GREEN, ORANGE, BLUE, RED = (70, 165, 80), (235, 140, 40), (51, 160, 240), (240, 55, 60)
YELLOW, PURPLE, GREY, BROWN = (245, 210, 60), (185, 120, 240), (170, 170, 170), (200, 150, 105)
OUTLINE = (30, 30, 30)

Point = tuple[float, float]
Shape = tuple[tuple[int, int, int], list[Point]]  # A colour and an outline, on a 16 x 16 grid with Y up.


def block(x: float, y: float, width: float, height: float, turn: float = 0) -> list[Point]:
    cos, sin = math.cos(turn), math.sin(turn)
    corners = [(-width / 2, -height / 2), (width / 2, -height / 2), (width / 2, height / 2), (-width / 2, height / 2)]
    return [(x + cos * u - sin * v, y + sin * u + cos * v) for u, v in corners]


def arrow(x: float, y: float, turn: float, length: float, width: float) -> list[Point]:
    """From its tail at (x, y). Its head is twice as wide as its shaft."""
    cos, sin, neck = math.cos(turn), math.sin(turn), length - 1.3 * width
    side = [(0, width / 2), (neck, width / 2), (neck, 1.25 * width)]
    outline = [*side, (length, 0), *((u, -v) for u, v in reversed(side))]
    return [(x + cos * u - sin * v, y + sin * u + cos * v) for u, v in outline]


def arc(x: float, y: float, radius: float, start: float = 0, end: float = 360) -> list[Point]:
    angles = (math.radians(start + (end - start) * step / 24) for step in range(25))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


def burst(x: float, y: float, outer: float, inner: float) -> list[Point]:
    return [arc(x, y, radius, angle, angle)[0] for angle, radius in zip(range(15, 375, 30), (outer, inner) * 6)]


def wave(height: float) -> list[Point]:
    return [(0.5, 0.5), (15.5, 0.5), *((x / 2, height + 1.6 * math.sin(x / 4.5)) for x in range(31, 0, -1))]


# Each has its own outline and its own main colour, so that they differ at 16 pixels.
FLOOR: Shape = (GREEN, block(8, 1.8, 15, 2.8))
RIGHT, UP, DOWN, SLOPE = 0, math.pi / 2, -math.pi / 2, math.radians(33)
ICONS: dict[str, list[Shape]] = {
    "drop": [FLOOR, (ORANGE, arrow(8, 15.7, DOWN, 12.5, 5))],
    "align": [(GREEN, [(0.5, 0.5), (15.5, 0.5), (15.5, 10.2)]), (BLUE, arrow(9.5, 5.8, UP + SLOPE, 12, 3.6))],
    "mark_collisions": [(RED, burst(8, 8, 8.3, 4.2)), (YELLOW, arc(8, 8, 2.4))],
    "wall": [(GREY, block(13.6, 8, 4, 15.4)), (PURPLE, arrow(0.4, 8, RIGHT, 11.4, 4.4))],
    "ceiling": [(GREY, block(8, 10, 2, 7)), (GREY, block(8, 14.2, 15, 3)), (YELLOW, arc(8, 1.5, 6.6, 0, 180))],
    "pile": [(BROWN, block(x, y, 6.8, 6.8, turn)) for x, y, turn in [(3.9, 3.8, 0), (12, 3.8, 0), (8, 11.3, 0.4)]],
    "slide": [
        FLOOR,
        (ORANGE, block(8, 7.2, 6, 8)),
        (BLUE, [(11.6, 3.6), (16, 7.4), (11.6, 11.2)]),
        (BLUE, [(4.4, 3.6), (4.4, 11.2), (0, 7.4)]),
    ],
    "paint": [
        (BROWN, block(11.2, 11.2, 10, 2.8, math.pi / 4)),
        (GREY, block(7, 7, 2.6, 5, math.pi / 4)),
        (GREEN, [(0.4, 0.4), (6.4, 1.6), (8, 4.2), (4.2, 8), (1.6, 6.4)]),
    ],
    "swap": [
        (GREY, block(4.2, 11.8, 7.4, 7.4)),
        (PURPLE, arc(11.4, 4.6, 4.4)),
        (YELLOW, arrow(3, 13, -math.pi / 4, 11, 2.6)),
    ],
    "redrop": [(ORANGE, [*arc(7, 8, 6.8, 290, 10), (15.9, 9), (12.2, 3.4), (7.8, 8.6), *arc(7, 8, 3.4, 10, 290)])],
    "separate": [(BLUE, arrow(7.4, 8, math.pi, 7.4, 3.6)), (RED, arrow(8.6, 8, RIGHT, 7.4, 3.6))],
    "check": [(GREEN, [(0.4, 7.5), (6, 1.2), (15.7, 12.6), (12.8, 15), (6, 6.8), (3.2, 10)])],
    "follow": [(GREEN, wave(3.2)), (GREY, arc(8, 9.4, 5.8)), (ORANGE, arc(8, 9.4, 2.4))],
    "place_along": [
        (BROWN, block(8, 8, 15.5, 2.8, 0.3)),
        *((BROWN, block(x, 5.5 + 0.3 * x, 3.4, 11)) for x in (2.5, 8, 13.5)),
    ],
    "flatten": [
        (GREEN, [(0.5, 0.5), (15.5, 0.5), (13, 5.5), (3, 5.5)]),
        (RED, [(4, 5.5), (12, 5.5), (12, 11), (8, 15.5), (4, 11)]),
    ],
}


def write_png(path: Path, shapes: list[Shape]) -> None:
    scale = PIXELS * OVERSAMPLE / 16
    image = Image.new("RGBA", (PIXELS * OVERSAMPLE,) * 2)
    for colour, outline in shapes:
        points = [(x * scale, (16 - y) * scale) for x, y in outline]
        ImageDraw.Draw(image).polygon(points, colour, OUTLINE, round(scale * 0.45))
    image.resize((PIXELS, PIXELS), Image.Resampling.LANCZOS).save(path)


def write_tool_icon(path: Path, shapes: list[Shape]) -> None:
    """Blender's toolbar format: a header, every triangle's corners as bytes, then their colours. Shapes are convex."""
    corners = [
        (colour, corner)
        for colour, outline in shapes
        for index in range(1, len(outline) - 1)
        for corner in (outline[0], outline[index], outline[index + 1])
    ]
    places = bytes(round(32 + 12 * value) for _, corner in corners for value in corner)
    path.write_bytes(b"VCO\0\xff\xff\0\0" + places + bytes(value for colour, _ in corners for value in (*colour, 255)))


if __name__ == "__main__":
    for name, shapes in ICONS.items():
        write_png(FOLDER / f"{name}.png", shapes)
    for name in ("slide", "paint"):
        write_tool_icon(FOLDER / f"{name}_tool.dat", ICONS[name])
