"""The depth buffer behind the pictures, beside a ray through every pixel."""

import numpy as np
import pytest
from pytest import approx

from addon.cli.reports import raster
from addon.cli.reports.raster import NOTHING, Canvas, Surfaces, View
from addon.core.mesh.mesh import Mesh


def surfaces_of(triangles, offsets):
    """Copies of one mesh at offsets (n, 3)."""
    points = triangles.reshape(-1, 3)
    mesh = Mesh(points.T.astype(np.float32), np.arange(len(points), dtype=np.int32).reshape(-1, 3))
    matrices = np.tile(np.eye(4), (len(offsets), 1, 1))
    matrices[:, :3, 3] = offsets
    return Surfaces([mesh], np.zeros(len(offsets), int), matrices, offsets + points.min(0), offsets + points.max(0))


@pytest.mark.parametrize("seed", range(4))
def test_each_pixel_shows_the_foremost_part_behind_the_cut(seed, monkeypatch):
    monkeypatch.setattr(raster, "TRIANGLES_AT_ONCE", 20)
    monkeypatch.setattr(raster, "PIXELS_AT_ONCE", 500)
    random = np.random.default_rng(seed)
    triangles, offsets = random.uniform(-1, 1, (8, 3, 3)), random.uniform(-2.5, 2.5, (9, 3))
    frame, near = np.linalg.qr(random.normal(size=(3, 3)))[0], 1.0
    canvas = Canvas(View(frame, np.zeros(3), 2, 40), near)
    canvas.draw(surfaces_of(triangles, offsets), np.arange(9))

    steps = (np.arange(40) + 0.5) / 10 - 2
    rays = np.array([(x, y, 1) for y in steps for x in steps])
    heights, parts = np.full(len(rays), -np.inf), np.full(len(rays), NOTHING)
    for part, offset in enumerate(offsets):
        for corners in (triangles + offset) @ frame.T:
            weights = np.linalg.solve(np.vstack([corners[:, :2].T, np.ones(3)]), rays.T)
            height = corners[:, 2] @ weights
            hit = (weights >= 0).all(0) & (heights < height) & (height < near)
            heights[hit], parts[hit] = height[hit], part
    assert len(set(parts)) > 3
    assert canvas.part.tolist() == parts.tolist()
    assert canvas.height / 10 == approx(heights, abs=1e-3)


def test_no_pixel_falls_between_two_triangles_whose_edge_runs_through_its_centre():
    square = np.array([[(-2, -2, 0), (2, -2, 0), (2, 2, 0)], [(-2, -2, 0), (2, 2, 0), (-2, 2, 0)]])
    canvas = Canvas(View(np.eye(3), np.zeros(3), 1.3, 37))
    canvas.draw(surfaces_of(square, np.zeros((1, 3))), np.arange(1))
    assert (canvas.part == 0).all()
