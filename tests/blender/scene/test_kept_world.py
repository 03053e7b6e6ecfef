"""The kept world is only a cache: after any edits, it gives what brute force does."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
import oracle
import pytest
from hypothesis import seed, settings, strategies
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from pytest import approx
from running import save
from scenery import add, bumps, clear, cube, faces, land
from seeded import CASES, QUICK, SEED

import addon
from addon.blender.scene import meshes

AMOUNTS = strategies.integers(1, 20).map(lambda tenths: tenths / 10)
PLACES = np.array([(x + 0.13, y + 0.29) for x in (-3, 0, 2) for y in (-2, 1)])


def terrain():
    return bpy.data.objects["Terrain"]


class Edits(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        clear()
        land(bumps, size=10, cells=12)
        bpy.ops.ed.undo_push()

    @rule(amount=AMOUNTS, index=strategies.integers(0, len(PLACES) - 1))
    def move_one_vertex(self, amount, index):
        min(terrain().data.vertices, key=lambda vertex: np.hypot(*(vertex.co.xy[:] - PLACES[index]))).co.z += amount
        terrain().data.update()

    @rule()
    def turn_the_diagonals(self):
        modifier = terrain().modifiers.get("Split") or terrain().modifiers.new("Split", "TRIANGULATE")
        modifier.quad_method = "FIXED" if modifier.quad_method != "FIXED" else "FIXED_ALTERNATE"

    @rule(amount=AMOUNTS)
    def transform(self, amount):
        terrain().rotation_euler.z += amount
        terrain().scale.z = amount

    @rule(amount=AMOUNTS)
    def add_or_remove_a_slab(self, amount):
        slab = bpy.data.objects.get("Slab")
        bpy.data.objects.remove(slab) if slab else cube("Slab", (amount, 0, 5), (4, 4, 0.2))

    @rule(amount=AMOUNTS)
    def animate_and_change_frame(self, amount):
        terrain().location.z = amount
        terrain().keyframe_insert("location")
        bpy.context.scene.frame_set(round(10 * amount))

    @rule(amount=AMOUNTS)
    def edit_and_undo(self, amount):
        bpy.ops.ed.undo_push()
        self.move_one_vertex(amount, 0)
        bpy.ops.ed.undo_push()
        self.the_ground_is_as_it_is()
        bpy.ops.ed.undo()

    @rule()
    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            bpy.ops.wm.open_mainfile(filepath=str(save(Path(folder, "level.blend"))))

    @invariant()
    def the_ground_is_as_it_is(self):
        ground = faces(*bpy.data.objects)
        expected = [-oracle.clearance(np.tile([*place, 0], (1, 3, 1)), ground) for place in PLACES]
        assert addon.ground_at(PLACES).heights == approx(expected, abs=1e-5)


def test_the_kept_world_follows_any_edits():
    limits = settings(max_examples=CASES // 3, stateful_step_count=10, **QUICK)
    run_state_machine_as_test(seed(SEED)(Edits), settings=limits)


def test_the_kept_world_is_reused_bounded_and_freed_on_load(monkeypatch):
    monkeypatch.setattr(meshes, "SPARE_KEPT", 0)
    ground, sizes = land(), []
    for lift in [0, 0, *range(1, 12)]:
        ground.data.vertices[0].co.z = lift
        ground.data.update()
        addon.ground_at([(0, 0)])
        sizes.append(meshes._kept.triangles)
    assert sizes[:3] == [800, 800, 1600]
    assert max(sizes) <= 800 * (meshes.KEPT_PER_USED + 1)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    assert meshes._kept.triangles == 0


def test_a_mesh_that_is_read_twice_counts_once_toward_the_limit(monkeypatch):
    terrain, crate = land(cells=20), cube(at=(0, 0, 3))
    add("Twin", terrain.data.copy(), (30, 0, 0))
    monkeypatch.setattr("addon.blender.scene.meshes.MAX_GROUND_TRIANGLES", 900)
    assert addon.drop([crate]).placed == [crate]
    land(cells=10)
    with pytest.raises(addon.GroundSnapError, match="Too many triangles"):
        addon.drop([crate])
