"""Calls and terrains that a drop cannot use."""

import bpy
import numpy as np
import pytest
from scenery import (
    add,
    bumps,
    cube,
    land,
    reasons,
    select,
)

import addon


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda terrain: terrain.data.clear_geometry(), "no faces"),
        (lambda terrain: setattr(terrain, "hide_viewport", True), "disabled"),
        (lambda terrain: setattr(terrain.data.vertices[3], "co", (0, np.nan, 0)), "NaN"),
        (lambda terrain: setattr(terrain, "scale", (0, 1, 1)), "zero scale"),
        (lambda terrain: (select(terrain), bpy.ops.object.mode_set(mode="EDIT")), "Edit Mode"),
    ],
)
def test_a_bad_terrain_is_named(spoil, cause):
    terrain, crate = land(), cube(at=(0, 0, 3))
    spoil(terrain)
    with pytest.raises(addon.GroundSnapError, match=f"'Terrain'.*{cause}"):
        addon.drop([crate], "Terrain")
    assert crate.location.z == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda crate: addon.drop([crate], "terain"), "Did you mean 'Terrain'"),
        (lambda crate: addon.drop([crate], ofset=1), "Did you mean 'offset'"),
        (lambda crate: addon.drop([crate], contact="rest"), "one of AUTO, REST"),
        (lambda crate: addon.drop([crate], offset=np.nan), "offset is nan"),
        (lambda crate: addon.drop([crate], max_tilt=30), "radians"),
        (lambda crate: addon.drop(["Crate"]), "not a Blender object"),
        (lambda crate: addon.ground_at([(1, 2, 3, 4)]), "shape"),
        (lambda crate: addon.ground_at([(0, 0), (np.inf, 0)]), "Point 1"),
    ],
)
def test_a_mistake_in_a_call_is_explained(call, message):
    land()
    with pytest.raises(addon.GroundSnapError, match=message):
        call(cube())


def test_nothing_to_do_is_no_error():
    assert addon.drop([]).summary() == "0 moved"
    assert reasons(addon.drop([cube()])) == {"Crate": "there is no ground above or below it"}


def test_copies_of_one_tile_count_once_toward_the_limit_on_ground(monkeypatch):
    monkeypatch.setattr("addon.blender.scene.meshes.MAX_GROUND_TRIANGLES", 1000)
    tile = land()
    for step in range(1, 9):
        add("Copy", tile.data, (20 * step, 0, 0))
    assert addon.drop([cube(at=(60, 0, 3))]).placed
    land(bumps)
    with pytest.raises(addon.GroundSnapError, match="limit is 1,000"):
        addon.drop([cube(at=(0, 0, 3))])
