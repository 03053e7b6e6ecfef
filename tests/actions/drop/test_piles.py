"""Piles, and the rough copy of the ground that their solver gets."""

import bpy
import numpy as np
import oracle
from pytest import approx
from scenery import TOUCH, cube, deepest, faces, room, soup, world

import addon


def test_a_pile_in_a_finely_divided_bin_with_thin_walls_is_exact():
    walls = [cube("Wall", (1.02 * side, 0, 2), (0.04, 2.08, 4)) for side in (-1, 1)]
    walls += [cube("Wall", (0, 1.02 * side, 2), (2.08, 0.04, 4)) for side in (-1, 1)]
    parts = [*walls, cube("Floor", (0, 0, -0.02), (2.08, 2.08, 0.04))]
    plain = faces(*parts)
    for part in parts:
        divide = part.modifiers.new("Divide", "SUBSURF")
        divide.subdivision_type, divide.levels = "SIMPLE", 5
    crates = [cube(at=(0.3 * (-1) ** i, 0.02 * i, 0.6 + 0.6 * i), size=(0.8, 0.6, 0.5)) for i in range(10)]
    addon.drop(crates, contact="PILE")

    corners = faces(*crates).reshape(-1, 3)
    assert np.abs(corners[:, :2]).max() < 1 + TOUCH
    assert corners[:, 2].min() > -TOUCH
    assert corners[:, 2].max() < 3
    for crate in crates:
        others = np.concatenate([plain, faces(*(each for each in crates if each != crate))])
        assert oracle.distance(faces(crate), others) < TOUCH


def test_a_pile_is_exact_repeatable_and_leaves_the_user_s_physics_alone():
    parts = room(width=2, high=9)
    crates = [cube(at=(0.3 * (-1) ** i, 0.02 * i, 0.6 + 0.6 * i), size=(0.8, 0.6, 0.5)) for i in range(12)]
    bpy.ops.rigidbody.world_add()
    bpy.context.scene.rigidbody_world.substeps_per_frame = 3
    starts, results = [each.matrix_basis.copy() for each in crates], []
    for seed in (1, 2, 1):
        for crate, start in zip(crates, starts):
            crate.matrix_basis = start
        addon.drop(crates, contact="PILE", seed=seed)
        results.append(np.array([world(each) for each in crates]))
    assert results[2] == approx(results[0], abs=1e-3)
    assert results[1] != approx(results[0], abs=1e-2)
    assert deepest(crates, parts) < TOUCH
    assert min(deepest([each], [*parts, *set(crates) - {each}]) for each in crates) > -TOUCH
    assert np.abs(results[0][:, :2, 3]).max() < 1
    assert (len(bpy.data.scenes), len(bpy.data.objects)) == (1, 18)
    assert bpy.context.scene.rigidbody_world.substeps_per_frame == 3


def test_props_of_a_pile_that_start_partly_in_a_wall_end_in_the_room():
    parts = room(width=6)
    starts = [(3.01 + 0.005 * i, 0.5 * i - 2.5, 1.5) for i in range(11)]  # The shortest way out is into the room.
    crates = [cube(at=start, size=(0.18, 0.16, 0.15)) for start in starts]
    for number, crate in enumerate(crates):
        crate.rotation_euler.z = number
    walls = soup("Walls", faces(*parts))
    bpy.data.batch_remove(parts)
    addon.drop(crates, walls, contact="PILE")
    assert faces(*crates)[:, :, 0].max() < 3 + TOUCH


def test_a_column_of_crates_makes_a_heap_and_neither_a_tower_nor_one_layer():
    cube("Floor", (0, 0, -0.5), (40, 40, 1))
    crates = [cube(at=(0, 0, 1 + 1.2 * i)) for i in range(12)]
    addon.drop(crates, contact="PILE")
    middles = np.array([faces(crate).mean((0, 1)) for crate in crates])
    assert np.count_nonzero(middles[:, 2] > 1) >= 3
    assert middles[:, 2].max() < 5
    assert np.abs(middles[:, :2]).max() < 3.5
