"""Draws the icons in icons/. Needs Pillow. The colours are mid tones, to read on light and dark themes."""

import math
from pathlib import Path

from PIL import Image, ImageDraw

FOLDER = Path(__file__).parent.parent / "icons"
PIXELS, OVERSAMPLE = 64, 8
GREEN, ORANGE, BLUE, RED = (70, 165, 80), (235, 140, 40), (51, 160, 240), (240, 55, 60)
OUTLINE = (30, 30, 30)

Point = tuple[float, float]
Shape = tuple[tuple[int, int, int], list[Point]]  # A colour and a convex outline, on a 16 x 16 grid with Y up.


def block(x: float, y: float, width: float, height: float, turn: float = 0) -> list[Point]:
    cos, sin = math.cos(turn), math.sin(turn)
    corners = [(-width / 2, -height / 2), (width / 2, -height / 2), (width / 2, height / 2), (-width / 2, height / 2)]
    return [(x + cos * u - sin * v, y + sin * u + cos * v) for u, v in corners]


def arrow(x: float, y: float, turn: float, size: float = 3) -> list[Point]:
    return [(x + size * math.cos(turn + step), y + size * math.sin(turn + step)) for step in (0, 1.9, -1.9)]


SLOPE: Shape = (GREEN, [(0.5, 0.5), (15.5, 0.5), (15.5, 6), (0.5, 2)])
TILT, DOWN = math.atan2(4, 15), -math.pi / 2
SEATED: Shape = (ORANGE, block(7.2, 7.1, 6, 6, TILT))
ICONS: dict[str, list[Shape]] = {
    "drop": [SLOPE, (ORANGE, block(8, 13, 3.4, 5)), (ORANGE, [(3, 11), (8, 4.8), (13, 11)])],
    "align": [SLOPE, (BLUE, block(5.9, 12, 1.8, 7, TILT)), SEATED],
    "redrop": [SLOPE, *((ORANGE, [(x - 3.6, y + 7), (x, y), (x + 3.6, y + 7)]) for x, y in [(4.2, 4), (11.8, 6.5)])],
    "slide": [SLOPE, SEATED, (BLUE, arrow(12.5, 9, TILT)), (BLUE, arrow(2.8, 6.4, TILT + math.pi, 2.6))],
    "follow": [SLOPE, *((ORANGE, block(x, 5.6 + x * 0.4, 3.6, 3.6, math.pi / 4)) for x in (3, 8, 13))],
    "mark_collisions": [
        (BLUE, block(5.5, 5.5, 10, 10)),
        (ORANGE, block(10.5, 10.5, 10, 10)),
        *((RED, block(x, 16 - x, 4, 4, math.pi / 4)) for x in (5.5, 10.5)),
    ],
    "separate": [(BLUE, block(3.3, 8, 5.6, 13)), (ORANGE, block(10, 8, 5, 7)), (ORANGE, arrow(13.2, 8, 0, 2.6))],
    "check": [(GREEN, block(4, 6, 7, 3, -math.pi / 4)), (GREEN, block(9.8, 8, 13.5, 3, 0.9))],
}


def write_png(path: Path, shapes: list[Shape]) -> None:
    scale = PIXELS * OVERSAMPLE / 16
    image = Image.new("RGBA", (PIXELS * OVERSAMPLE,) * 2)
    for colour, outline in shapes:
        points = [(x * scale, (16 - y) * scale) for x, y in outline]
        ImageDraw.Draw(image).polygon(points, colour, OUTLINE, round(scale * 0.45))
    image.resize((PIXELS, PIXELS), Image.Resampling.LANCZOS).save(path)


def write_tool_icon(path: Path, shapes: list[Shape]) -> None:
    """Blender's toolbar format: a header, every triangle's corners as bytes, then their colours."""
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
    write_tool_icon(FOLDER / "slide_tool.dat", ICONS["slide"])
