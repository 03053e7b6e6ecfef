"""How the properties of an FBX model make its matrix."""

from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.rotation import euler_angles, euler_matrices, nearest_rotation
from .hierarchy import NO_PARENT, lineage
from .source import turns

Properties = dict[bytes, list[Any]]

TRANSLATION, ROTATION, SCALING = b"Lcl Translation", b"Lcl Rotation", b"Lcl Scaling"
NO_OFFSET: Properties = {
    b"GeometricTranslation": [0.0] * 3,
    b"GeometricRotation": [0.0] * 3,
    b"GeometricScaling": [1.0] * 3,
}
ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX", "XYZ")
# The values of InheritType: the parent's scale acts along the child's axes, along its own axes, or not at all.
ALONG_CHILD, ALONG_PARENT, NOT_INHERITED = range(3)
SAME_SCALE_SHARE = 1e-5  # Scales that differ by less than this share are the same.


def local_matrix(model: Properties) -> Array:
    """A model's matrix (4, 4) in its parent's space, if it inherits the parent's scale in the usual way."""
    place, turn_offset, turn_pivot, scale_offset, scale_pivot = (
        np.array(model.get(name, [0] * 3), float)
        for name in (TRANSLATION, b"RotationOffset", b"RotationPivot", b"ScalingOffset", b"ScalingPivot")
    )
    turn, scale = _whole_rotation(model), _scale(model)
    matrix = np.eye(4)
    matrix[:3, :3] = turn * scale
    matrix[:3, 3] = place + turn_offset + turn_pivot + turn @ (scale_offset + scale_pivot * (1 - scale) - turn_pivot)
    return matrix


def mesh_offset(model: Properties) -> Array:
    """The matrix (4, 4) that moves a model's mesh but not its children. 3ds Max keeps a moved pivot in it."""
    place, angles, scale = (model.get(name, usual) for name, usual in NO_OFFSET.items())
    matrix = np.eye(4)
    matrix[:3, :3] = _rotation(angles, "XYZ") * scale
    matrix[:3, 3] = place
    return matrix


def inherited_scales(models: list[Properties], parents: list[int]) -> tuple[dict[int, Array], set[int]]:
    """What the models' InheritType changes, which Blender's importer ignores.

    Returns, by model, a matrix (4, 4) that comes before the local one where that is not enough;
    and the models for which that matrix would be another once they were turned.
    """
    corrections, stretched = {}, set()
    scales = {NO_PARENT: np.eye(3)}  # By model, its world matrix (3, 3) without the rotations.
    for index in sorted(range(len(models)), key=lambda each: len(list(lineage(parents, each)))):
        model, parent = models[index], parents[index]
        kind = model.get(b"InheritType", [ALONG_CHILD])[0]
        turn, above = _whole_rotation(model), scales[parent]
        usual = turn.T @ above @ turn
        inherited = usual if kind == ALONG_PARENT else above
        if kind == NOT_INHERITED and parent != NO_PARENT:
            inherited = above @ np.linalg.pinv(np.diag(_scale(models[parent])))
        scales[index] = inherited * _scale(model)
        if kind != ALONG_PARENT and not _same_scale(above, above[0, 0] * np.eye(3)):
            stretched.add(index)
        if not _same_scale(inherited, usual):
            origin = local_matrix(model)[:3, 3]  # It stays where the parent's scale puts it.
            correction = np.eye(4)
            correction[:3, :3] = np.linalg.pinv(above) @ turn @ inherited @ turn.T
            correction[:3, 3] = origin - correction[:3, :3] @ origin
            corrections[index] = correction
    return corrections, stretched


def posed(model: Properties, old: Array, new: Array) -> Properties:
    """The properties that take a model from one local matrix (4, 4) to another."""
    changed: Properties = {TRANSLATION: [0.0] * 3}
    if turns(old, new):
        order, before, after = _rotation_parts(model)
        step = nearest_rotation((new[:3, :3] @ np.linalg.inv(old[:3, :3]))[None])
        turn = before.T @ step @ _whole_rotation(model) @ after.T
        angles = np.radians([model.get(ROTATION, [0] * 3)])
        changed[ROTATION] = np.degrees(euler_angles(turn, order, angles))[0].tolist()
    changed[TRANSLATION] = (new - local_matrix(model | changed))[:3, 3].tolist()
    return changed


def _same_scale(first: Array, second: Array) -> bool:
    return np.allclose(first, second, rtol=0, atol=SAME_SCALE_SHARE * np.abs(first).max())


def _scale(model: Properties) -> Array:
    return np.array(model.get(SCALING, [1] * 3), float)


def _whole_rotation(model: Properties) -> Array:
    order, before, after = _rotation_parts(model)
    return before @ _rotation(model.get(ROTATION, [0] * 3), order) @ after


def _rotation_parts(model: Properties) -> tuple[str, Array, Array]:
    """A model's Euler order, and the rotations (3, 3) that come before and after its own."""
    if not model.get(b"RotationActive", [0])[0]:
        return "XYZ", np.eye(3), np.eye(3)
    before, after = (_rotation(model.get(name, [0] * 3), "XYZ") for name in (b"PreRotation", b"PostRotation"))
    return ORDERS[model.get(b"RotationOrder", [0])[0]], before, after.T


def _rotation(degrees: list[float], order: str) -> Array:
    return euler_matrices(np.radians([degrees]), order)[0] if any(degrees) else np.eye(3)
