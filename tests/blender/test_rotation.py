"""The project's own rotations, against mathutils."""

import bpy  # noqa: F401  As a module, Blender has mathutils only after this.
import numpy as np
import pytest
from mathutils import Euler, Matrix

from addon.core.arrays import UP, unit
from addon.core.rotation import axis_angle, euler_angles, euler_matrices, nearest_rotation, turn_between

ORDERS = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


@pytest.mark.parametrize("angle", [0, 1e-9, 1e-4, 0.7, np.pi / 2, np.pi - 1e-4, np.pi, -2, 9])
def test_the_axis_angle_matrix_is_that_of_mathutils(angle):
    axes = unit(np.random.default_rng(1).normal(size=(20, 3)))
    expected = [Matrix.Rotation(angle, 3, axis) for axis in axes]
    np.testing.assert_allclose(axis_angle(axes, np.full(20, angle)), expected, atol=2e-6)


@pytest.mark.parametrize("angle", [0, 1e-14, 1e-9, 1e-5, 1, np.pi - 1e-5, np.pi - 1e-9, np.pi])
def test_a_turn_reaches_its_target_even_when_parallel_or_opposite(angle):
    target = np.array([[0.6 * np.sin(angle), 0.8 * np.sin(angle), np.cos(angle)]])
    (turn,) = turn_between(UP, target)
    np.testing.assert_allclose(turn @ UP, target[0], atol=1e-11)
    np.testing.assert_allclose(turn @ turn.T, np.eye(3), atol=1e-14)
    assert np.linalg.det(turn) == pytest.approx(1)


@pytest.mark.parametrize("order", ORDERS)
def test_euler_angles_round_trip_and_stay_near_the_old_ones(order):
    angles = np.random.default_rng(2).uniform(-14, 14, (50, 3))
    matrices = euler_matrices(angles, order)
    np.testing.assert_allclose(matrices, [Euler(each, order).to_matrix() for each in angles], atol=3e-6)
    np.testing.assert_allclose(euler_angles(matrices, order, angles + 0.2), angles, atol=1e-9)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("short", [0, 1e-9, 1e-6])
def test_euler_angles_hold_at_gimbal_lock(order, short):
    angles = np.array([[0.4, -1.1, 2.0]])
    angles[0, "XYZ".index(order[1])] = np.pi / 2 - short
    matrices = euler_matrices(angles, order)
    np.testing.assert_allclose(euler_matrices(euler_angles(matrices, order, 0 * angles), order), matrices, atol=1e-7)


def test_the_nearest_rotation_removes_a_stretch():
    turn = axis_angle(unit(np.array([[1.0, 2, 3]])), np.array([0.8]))
    np.testing.assert_allclose(nearest_rotation(turn * [1, 30, 0.2]), turn, atol=1e-10)
