"""The ways in which fresh props meet by chance. None of them is a joint."""

import numpy as np

from ..arrays import Array, distinct, length, snapped, unit
from ..collide.penetration import cut_depths
from ..spatial.bodies import Bodies
from ..spatial.world import Sight
from ..tolerances import STEP_SHARE
from .level import Level

SAME_ORIGIN = 1e-7  # The way into a wall prop's frame and back moves an origin by far less than this.
MANY_ON_A_SPOT = 6  # Fewer may be a stack whose parts were given one origin.
AXIS_SINE = 0.003  # Directions that are this near to each other are one.
IN_LINE_COSINE = 0.98
LAP_SHARE = 0.1  # Of their length: thin slabs may overlap by this much, though that is more than they are thick.
RIM_SHARE = 0.25  # Of a thing's width and length: an origin that is further in than this is in its middle...
OVERSHOOT_SHARE = 1 / 16  # ...if it is within its height, give or take this share.


def first_twins(bodies: Bodies) -> Array:
    """For each body (n,), the first that has exactly its shape and pose, which is most often itself."""
    first, group = distinct(np.vstack([bodies.origin.T, bodies.linear.reshape(-1, 9).T, bodies.shape]))
    return np.where(bodies.size > 0, first[group], np.arange(len(bodies)))


def spots_of(bodies: Bodies) -> Array:
    """A label (n,) that duplicates share, and so do things that were added on one spot.

    Those have one origin, and it is in the middle of each in plan. The loose parts of a model may share an origin too,
    but lie around it.
    """
    low, high = bodies.bounds.transpose(1, 0, 2)
    is_upright = np.arange(3) == np.abs(unit(bodies.linear, 1)[:, 2]).argmax(1)[:, None]  # It may lie on its side.
    inset = (high - low) * np.where(is_upright, -OVERSHOOT_SHARE, RIM_SHARE)
    is_centred = ((low + inset <= 0) & (high - inset >= 0)).all(1)
    company = np.where(is_centred, -1, first_twins(bodies))  # One that is off its origin shares only with its twins.
    return distinct(np.vstack([snapped(bodies.origin.T, SAME_ORIGIN), company]))[1]


def added_together(bodies: Bodies) -> Sight:
    """For pairs of bodies: whether they are among many on one spot. None of those stands on another."""
    spots = spots_of(bodies)
    among_many = np.bincount(spots)[spots] >= MANY_ON_A_SPOT
    return lambda first, second: among_many[first] & (spots[first] == spots[second])


def share_a_level_axis(first: Bodies, second: Bodies) -> Array:
    """Which pairs (k,) have a level axis in common. Those of a random scatter have not."""
    own, others = unit(first.linear, 1), unit(second.linear, 1)
    is_level = np.abs(own[:, 2]) < AXIS_SINE
    cosines = np.abs(np.einsum("kia,kib->kab", own, others))
    return (is_level[:, :, None] & (cosines**2 > 1 - AXIS_SINE**2)).any((1, 2))


def are_crowded_copies(level: Level, first: Array, second: Array) -> Array:
    """Which pairs (k,) are copies of one model, side by side, that cut too far into each other to be a joint.

    Two walls may cross, or overlap in line by their thickness. Two blocks may cut by a little of theirs.
    """
    shown = level.props.in_world(level.props.shown)
    bottom, height = shown.boxes[0][:, 2], shown.extent[:, 2]
    side_by_side = np.abs(bottom[first] - bottom[second]) < height[first] / 2
    pairs = np.flatnonzero(level.are_copies(first, second) & side_by_side)
    own, other = shown[first[pairs]], shown[second[pairs]]

    # How far two slabs in line overlap along their length.
    along = unit(own.linear, 1)[np.arange(len(own)), :, 1]
    in_line = np.abs((along * unit(other.linear, 1)[:, :, 1]).sum(1)) > IN_LINE_COSINE
    shared = (own.extent[:, 1] + other.extent[:, 1]) / 2 - length(own.centres - other.centres)
    in_line &= length(np.cross(along, own.centres - other.centres)) < own.extent[:, 0] / 2
    is_doubled = in_line & (shared > np.maximum(own.extent.min(1) + level.slack[own.ids], LAP_SHARE * own.extent[:, 1]))
    is_deep = cut_depths(own, other) > STEP_SHARE * np.minimum(own.extent, other.extent).min(1)
    found = np.zeros(len(first), bool)
    found[pairs] = is_deep & (is_doubled | ~level.slabs[first[pairs]])
    return found
