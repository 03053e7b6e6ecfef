"""Swapping: where the new props and the loads of the old ones start, and whether the new ones fit."""

import numpy as np

from ..arrays import UP, Array, apply, length, ratio, unit
from ..level.loads import chain
from ..mesh.upright import AXES
from ..rotation import axis_angle, turn_between
from ..spatial.bodies import Bodies


def headings(matrices: Array, axis: Array) -> Array:
    """The angles (k,) about the vertical of world matrices (k, 4, 4), once their up AXES (k,) are upright."""
    linear = matrices[:, :3, :3]
    forward = linear[np.arange(len(axis)), :, (axis % 3 == 0).astype(int)]  # Its own X, or its Y if X is up.
    forward = apply(turn_between(unit(apply(linear, AXES[axis])), UP), forward)
    return np.arctan2(forward[:, 1], forward[:, 0])


def onto(models: Bodies, turn: Array, old: Bodies, hanging: Array) -> Array:
    """The changes (k, 4, 4) that turn models by angles (k,) and put them on the old props' spots.

    The bases meet, or the middles for those that are `hanging` (k,) on a wall or a ceiling.
    """
    change = np.tile(np.eye(4), (len(models), 1, 1))
    change[:, :3, :3] = axis_angle(UP, turn)
    start, end = (np.where(hanging[:, None], bodies.centres, bodies.bases) for bodies in (models, old))
    change[:, :3, 3] = end - apply(change[:, :3, :3], start)
    return change


def steps_of_loads(props: Bodies, successors: dict[int, Bodies], carrier_of: dict[int, int]) -> Array:
    """The moves (n, 3) that take each load as far up its carrier's successor as it was up the carrier, and onto it."""
    steps = np.zeros((len(props), 3))
    for load in sorted(carrier_of, key=lambda prop: len(chain(carrier_of, prop))):
        carrier = carrier_of[load]
        steps[load] = steps[carrier]
        if carrier in successors:
            steps[load] += _step(props[[load]], props[[carrier]], successors[carrier])
    return steps


def _step(load: Bodies, old: Bodies, new: Bodies) -> Array:
    (base,), (low, high) = load.bases, new.bounds[0]
    share = np.clip(np.nan_to_num(ratio(base[2] - old.bases[:, 2], old.extent[:, 2]), nan=1), 0, 1)[0]
    local = apply(new.inverse, base - new.origin)[0]
    if ((local < low) | (local > high))[:2].any():
        inset = np.minimum(load.base_radii[0] / length(new.linear, 1)[0], (high - low) / 2)
        local = np.clip(local, low + inset, high - inset)
    end = new.to_world(local[None])[0]
    end[2] = new.bases[0, 2] + share * new.extent[0, 2]
    return end - base
