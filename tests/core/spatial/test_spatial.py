"""The broad phase may return too much, but never too little."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from seeded import rotation, seeded

from addon.core.arrays import among, distinct, pair_keys
from addon.core.collide.culling import parts_that_may_meet
from addon.core.mesh.mesh import Mesh
from addon.core.spatial import ordering
from addon.core.spatial.forest import Forest
from addon.core.spatial.runs import RUN, fill_rows, pack
from addon.core.spatial.tree import gathered, meeting_boxes
from addon.core.spatial.world import Parts, World


def boxes(rng, count):
    low = rng.integers(0, 40, (count, 3)) / 4
    return low, low + rng.integers(0, 6, (count, 3)) / 4


def meeting(a, b):
    return ((a[0][:, None] <= b[1]) & (a[1][:, None] >= b[0])).all(2)


@seeded
def test_a_tree_finds_exactly_the_boxes_that_meet(rng):
    a, b = boxes(rng, rng.integers(0, 60)), boxes(rng, int(10 ** rng.uniform(0, 3.5)))
    for side, far in zip([*a, *b], [-np.inf, np.inf] * 2):
        side[rng.random(side.shape) < rng.choice([0, 0.3])] = far
    assert sorted(zip(*meeting_boxes(a, b))) == sorted(zip(*np.nonzero(meeting(a, b))))


def sheet(rng, side):
    """A rough grid in single precision, with its faces in rows."""
    x, y = np.indices((side + 1, side + 1)).reshape(2, -1)
    corner = np.flatnonzero((x < side) & (y < side))[:, None]
    faces = (corner + np.array([0, side + 1, side + 2, 0, side + 2, 1])).reshape(-1, 3)
    return Mesh(np.array([x, y, rng.random(len(x))], np.float32).astype(float), faces.astype(np.int32))


def shuffled(rng, mesh, share):
    faces, chosen = mesh.faces.copy(), np.flatnonzero(rng.random(len(mesh)) < share)
    faces[chosen] = faces[rng.permutation(chosen)]
    return Mesh(mesh.points, faces)


def face_boxes(corners):
    return corners.min(1).T, corners.max(1).T


@seeded
def test_the_world_finds_each_face_that_a_box_meets_once_in_any_order_of_faces(rng):
    mesh, matrix = shuffled(rng, sheet(rng, rng.integers(1, 30)), rng.choice([0, 0.1, 1])), np.eye(4)
    matrix[:3, :3] = rotation(rng) if rng.random() < 0.5 else np.diag([1, -1, 2])
    world, queries = World(Forest(), Parts([mesh], np.zeros(1, int), matrix[None])), boxes(rng, 20)
    ids, corners = np.zeros(20, int), np.einsum("ij,jkn->ikn", matrix[:3, :3], mesh.corners())
    query, triangle = gathered(world.triangles(queries[0].T, queries[1].T, ids))
    found = list(zip(query, map(tuple, world.corners(triangle, ids[query]).mean(1).T.round(6))))
    own, face = np.nonzero(meeting(queries, face_boxes(corners)))
    assert len(set(found)) == len(found)
    assert set(found) >= set(zip(own, map(tuple, corners.mean(1).T[face].round(6))))


@pytest.mark.parametrize("share", [0, 0.1, 1])
def test_runs_of_faces_are_compact_however_a_mesh_lists_them(share):
    rng = np.random.default_rng(0)
    mesh = shuffled(rng, sheet(rng, 101), share)
    rows, faces = np.empty((102**2, 4), np.float32), mesh.faces.copy()
    fill_rows(rows, mesh)
    low, high = pack(rows, faces)
    assert sorted(map(tuple, faces)) == sorted(map(tuple, mesh.faces))
    assert (high - low)[:2].prod(0).mean() < 3 * RUN / 2  # Three times the area of its faces.


@seeded
def test_culling_keeps_all_faces_whose_boxes_meet(rng):
    a, b = sheet(rng, 45), sheet(rng, 45)
    b = Mesh(np.diag([1, 1, 0.02]) @ rotation(rng) @ (b.points - 22) + [[22], [22], [0.5]], b.faces)
    a = Mesh(a.points + np.outer([0, 0, 0.05], a.points[0] - 22), a.faces)
    met = meeting(face_boxes(a.corners()), face_boxes(b.corners()))
    for mesh, kept, needed in zip((a, b), parts_that_may_meet(a, b, 1e-6), (met.any(1), met.any(0))):
        assert set(map(tuple, kept.corners().mean(1).T)) >= set(map(tuple, mesh.corners().mean(1).T[needed]))


@pytest.mark.parametrize("kind", [np.int32, np.int64])
def test_pairs_of_many_props_stay_apart_with_32_bit_indices(kind):
    """On Windows, numpy 1 makes such indices. These two pairs have the same key in 32 bits."""
    first, second = np.array([[0, 65_536], [5, 5]], kind)
    keys = pair_keys(first, second, 65_536)
    assert keys.tolist() == [5, 2**32 + 5]
    assert among(keys, keys[:1]).tolist() == [True, False]
    assert len(distinct(np.array([[0, 65_536, 0], [5, 5, 65_540]], kind))[0]) == 3


def test_the_order_in_space_is_the_same_with_32_bit_default_integers(monkeypatch):
    centres = np.random.default_rng(0).normal(size=(3, 1000))
    wanted = ordering.curve_order(centres)
    arange = np.arange
    monkeypatch.setattr(np, "arange", lambda *span, dtype=np.int32: arange(*span, dtype=dtype))
    on_windows = runpy.run_path(ordering.__file__, run_name="addon.core.spatial.ordering_on_windows")
    assert np.array_equal(on_windows["curve_order"](centres), wanted)


def test_the_core_imports_nothing_of_blender():
    root = Path(__file__).parents[3]
    names = [".".join(path.relative_to(root).with_suffix("").parts) for path in root.glob("addon/core/**/[a-z]*.py")]
    code = f"import sys; sys.path[:] = {[str(root), *sys.path]!r}; sys.modules['bpy'] = None; import {', '.join(names)}"
    assert len(names) > 40
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0
