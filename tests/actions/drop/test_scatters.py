"""Seating the instances of a scatter."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from running import save
from scenery import TOUCH, bumps, cube, faces, land, ramp, sample, select

import addon
from addon.cli.sample_level import scatter


def instance_poses(obj):
    graph = bpy.context.evaluated_depsgraph_get()
    return np.array(
        [each.matrix_world.copy() for each in graph.object_instances if each.parent == obj.evaluated_get(graph)]
    )


def stones(model, count=4):
    return scatter("Stones", model, [(4 * i - 6, i % 2, 5) for i in range(count)])


@pytest.mark.parametrize("with_model", [False, True])
def test_each_instance_gets_its_own_seat(with_model):
    terrain, model = land(bumps), cube("Stone", (0, 8, 3))
    owner = stones(model)
    report = addon.drop([owner, *[model] * with_model], instances=True)
    assert (set(report.placed), report.skipped, owner.location[:]) == ({owner, *[model] * with_model}, [], (0, 0, 0))
    for seated in faces(owner).reshape(4, 12, 3, 3):
        assert oracle.clearance(seated, faces(terrain)) == approx(0, abs=TOUCH)


def test_seats_outlive_a_reload_follow_the_ground_and_never_land_on_other_instances(tmp_path):
    land()
    addon.drop([stones(cube("Stone", (0, 8, 0.5)))], instances=True)
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    owner = bpy.data.objects["Stones"]
    owner.data.vertices[1].co.y = -4
    owner.data.update()
    assert instance_poses(owner)[:, 2, 3] == approx([0.5, 5, 0.5, 0.5], abs=TOUCH)
    assert [(each.kind, each.instance) for each in addon.check()] == [("FLOATING", 1)]
    bpy.data.objects["Terrain"].location.z = -1
    addon.redrop()
    assert instance_poses(owner)[:, 2, 3] == approx([-0.5] * 4, abs=TOUCH)
    assert len(owner.modifiers) == 2


def test_a_scatter_has_the_kind_of_its_instances_until_it_is_given_one():
    ramp(20)
    owner = scatter("Thing", sample("Tree", (0, 8, 0)), [(-8, 0, 9), (0, 0, 9), (8, 0, 9)])
    for kind, up in [("TREE", 1), ("PROP", np.cos(np.radians(20)))]:
        assert addon.kind_of(owner) == kind
        addon.drop([owner], instances=True, contact="AUTO", align="AUTO")
        assert instance_poses(owner)[:, 2, 2] == approx([up] * 3, abs=1e-5)
        select(owner)
        bpy.ops.groundsnap.set_kind(kind="PROP")


def test_without_instances_a_scatter_moves_as_one_and_says_so():
    land()
    assert "moved as one" in addon.drop([stones(cube("Stone", (0, 8, 0.5)))]).notes[0]


def test_a_scatter_has_moved_only_if_an_instance_has():
    terrain, owner = land(bumps), stones(cube("Stone", (0, 30, 0)))
    assert addon.drop([owner], terrain, instances=True).moved == [owner]
    again = addon.redrop()
    assert (again.placed, again.moved) == ([owner], [])
    terrain.location.z = 1
    assert addon.redrop().moved == [owner]
