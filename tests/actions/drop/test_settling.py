"""Tipping props into stable poses."""

import numpy as np
import pytest
from pytest import approx
from scenery import (
    TOUCH,
    add,
    axis,
    cube,
    height,
    land,
    ramp,
    world,
)

import addon
from addon.cli.sample_level import STONE, model
from addon.core.mesh.mesh import Mesh, centre_of_mass


@pytest.mark.parametrize(("lean", "rest"), [(0.4, 1), (0.5, 0.5)])
def test_a_block_falls_to_the_side_that_its_weight_picks(lean, rest):
    land()
    block = cube(at=(0, 0, 4), size=(1, 1, 2))  # It balances at atan(1 / 2), which is 0.46.
    block.rotation_euler.x = lean
    addon.drop([block], contact="SETTLE")
    assert height(block) == approx(rest, abs=1e-3)


@pytest.mark.parametrize("size", [(1, 6, 1.5), (1, 6, 2), (1, 3, 2), (1, 1, 1)])
@pytest.mark.parametrize("beyond", [-1.5, 1.5, 6])
def test_a_block_on_a_slope_tips_just_when_its_weight_is_past_its_edge(size, beyond):
    degrees = np.degrees(np.arctan(size[0] / size[2])) + beyond
    _, normal = ramp(degrees)
    block = cube(at=(0, 0, 6), size=size)
    block.rotation_euler.y = -np.radians(degrees)
    addon.drop([block], contact="SETTLE")
    assert (axis(block) @ normal < 0.99) == (beyond > 0)


def test_a_thin_post_is_not_thrown_over_by_a_trial_that_turns_too_far():
    _, normal = ramp(1)
    post = cube(at=(0, 0, 4), size=(0.08, 0.08, 2))  # It balances at 2.3 degrees.
    addon.drop([post], contact="SETTLE")
    assert axis(post) == approx(normal, abs=1e-3)


def test_settling_lies_flat_on_a_slope_and_does_not_slide():
    _, normal = ramp(25)
    crate = cube(at=(0, 0, 4))
    addon.drop([crate], contact="SETTLE")
    assert axis(crate) == approx(normal, abs=1e-3)
    assert abs(crate.location.x) < 0.3


def test_a_ball_does_not_roll_away_however_often_it_is_dropped():
    ramp(25)
    ball = add("Ball", model("Ball", ("ball", STONE, (1, 1, 1), (0, 0, 0))), (0, 0, 3))
    addon.drop([ball], contact="SETTLE")
    first = world(ball)
    addon.drop([ball], contact="SETTLE")
    assert world(ball) == approx(first, abs=TOUCH)
    assert abs(ball.location.x) < 1.1


def test_the_centre_of_mass_is_the_volume_s_or_for_an_open_mesh_the_surface_s():
    points = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1.0)]).T
    sides = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], np.int32)
    assert centre_of_mass(Mesh(points, sides)) == approx([1 / 4] * 3)
    assert centre_of_mass(Mesh(points, sides[:3])) == approx([2 / 9] * 3)
