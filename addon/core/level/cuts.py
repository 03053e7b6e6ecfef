"""Which props may stay in each other. Push Clear, Slide and the check all go by this."""

import numpy as np

from ..arrays import Array, among, length, pair_keys
from ..spatial.bodies import Bodies
from ..spatial.world import Sight
from .level import Level

TRUNK_SHARE = 0.5  # Of a plant's base. Other things may reach into all of it but this.
CORE_SHARE = 0.25  # Of their size. Two things whose middles are nearer than this are lost in each other.
PEBBLE_SHARE = 0.25  # Of its size: a tree, a house or a pole may be set over a smaller stone, but not a crate.


def may_cut(level: Level, poses: Bodies) -> Sight:
    """For pairs of props: whether the first may stay in the second."""
    centres, in_leaves = level.props.in_world(poses).centres, among_leaves(level, poses)

    def allowed(prop: Array, other: Array) -> Array:
        apart = length(centres[prop] - centres[other])
        are_distinct = apart > CORE_SHARE * np.maximum(poses.size[prop], poses.size[other])
        are_doubled = level.are_copies(prop, other) & (apart <= level.slack[prop])

        rocks = level.rocks[prop] & level.rocks[other] & are_distinct
        in_line = level.panels[prop] & level.panels[other] & are_distinct
        plants = level.plants[prop] & level.plants[other] & in_leaves(prop, other)
        soft = (level.soft[prop] | level.soft[other]) & ~are_doubled
        on_a_rug = level.rugs[prop] != level.rugs[other]
        is_pebble = (poses.size[other] <= PEBBLE_SHARE * poses.size[prop]) & ~level.must_stand[other]
        overgrown = level.props.rooted[prop] & is_pebble
        joined = among(pair_keys(prop, other, len(level)), level.joints)
        return rocks | in_line | plants | soft | on_a_rug | overgrown | joined

    return allowed


def among_leaves(level: Level, poses: Bodies) -> Sight:
    """For pairs of props: whether either is a plant, and neither has its foot in the other's."""
    bases = level.props.in_world(poses).bases[:, :2]
    feet = poses.base_radii * np.where(level.plants, TRUNK_SHARE, 1)

    def found(prop: Array, other: Array) -> Array:
        apart = length(bases[prop] - bases[other])
        return (level.plants[prop] | level.plants[other]) & (apart > feet[prop] + feet[other])

    return found
