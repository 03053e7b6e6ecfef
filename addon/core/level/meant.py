"""What is meant: the one judgement of each contact between two things. Check, Fix and Auto's drop all go by it."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from ..arrays import Array, length
from ..collide.relation import Relation
from ..spatial.bodies import Bodies
from ..spatial.world import Sight
from ..tolerances import STEP_SHARE
from .alike import ALIKE_SHARE
from .level import Level

SLIGHT_SHARE = 0.03  # Of a prop's size: a shallower cut or a narrower gap is hard to see.
SLAB_SHARE = 1 / 3  # A plank, a beam or a panel is thinner than this share of its length.
JOINT_SHARE = 0.5  # Pieces that share more of their faces than this are doubled, not joined.
TRUNK_SHARE = 0.5  # Of a plant's base. Other things may reach into all of it but this.
CORE_SHARE = 0.25  # Of the larger one's size. A rock whose middle is nearer than this to another's is lost in it.


class Verdict(Enum):
    RESTS = "rests"  # One stands on the other, as a mug on a table.
    JOINT = "joint"  # They were put together, as planks that are nailed.
    BRUSHES = "brushes"  # They pass through each other, and neither holds the other, as leaves do.
    CLASH = "clash"  # They are in each other by mistake.


class Judgement(NamedTuple):
    verdict: Verdict
    doubt: str = ""  # With one, the check warns. Without, it calls a clash an error and says nothing of the rest.
    anywhere: bool = True  # False if fresh props could lie so by chance, so that it holds only in a finished level.


class Contact(NamedTuple):
    """What was measured of two things that cut into each other."""

    prop: int  # The smaller.
    other: int  # A prop, or ~part for a part of the solids.
    depth: float
    relation: Relation
    point: Array  # (3,) in the frame of the prop
    shared: float = 0.0  # About how much of the length and width of either the other covers, whichever is less.
    allowed: bool = False  # Their kinds let them cut.
    sunk: bool = False  # One cuts only what it stands on, as its options or its hollow underside make it.
    hanging: int | None = None  # The one of them that stands on nothing.
    among_leaves: bool = False
    flush: bool = False  # The prop is all but level with the wall that it is in.
    repeated: bool = False  # Many copies cut in just this way.


def may_cut(level: Level, poses: Bodies) -> Sight:
    """For pairs of props: whether their kinds let the first stay in the second."""
    in_world, rooted = level.props.in_world(poses), level.props.rooted
    centres, in_leaves = in_world.centres, among_leaves(level, poses)

    def allowed(prop: Array, other: Array) -> Array:
        apart = length(centres[prop] - centres[other])
        rocks = level.rocks[prop] & level.rocks[other]
        rocks &= apart > CORE_SHARE * np.maximum(poses.size[prop], poses.size[other])
        plants = level.plants[prop] & level.plants[other] & in_leaves(prop, other)
        on_a_rug = level.rugs[prop] != level.rugs[other]
        in_a_row = level.traits.in_row[prop] & level.traits.in_row[other]
        in_a_row &= apart > CORE_SHARE * np.minimum(poses.size[prop], poses.size[other])
        overgrown = rooted[prop] & (poses.size[other] <= STEP_SHARE * poses.size[prop])  # No pebble moves a house.
        return rocks | plants | on_a_rug | in_a_row | overgrown

    return allowed


def among_leaves(level: Level, poses: Bodies) -> Sight:
    """For pairs of props: whether either is a plant, and neither has its foot in the other's."""
    bases = level.props.in_world(poses).bases[:, :2]
    feet = poses.base_radii * np.where(level.plants, TRUNK_SHARE, 1)

    def found(prop: Array, other: Array) -> Array:
        apart = length(bases[prop] - bases[other])
        return (level.plants[prop] | level.plants[other]) & (apart > feet[prop] + feet[other])

    return found


def judge(level: Level, contact: Contact) -> Judgement:
    """The first rule that applies decides."""
    prop, other = contact.prop, contact.other
    pair = [prop, other] if other >= 0 else [prop]
    if contact.relation is Relation.DUPLICATE:
        return Judgement(Verdict.CLASH)
    if contact.sunk:
        return Judgement(Verdict.RESTS)
    if contact.allowed:
        soft = level.plants[pair].any() or level.rugs[pair].any()
        return Judgement(Verdict.BRUSHES if soft else Verdict.JOINT)
    if contact.relation in (Relation.INSIDE, Relation.CONTAINS):
        return Judgement(Verdict.CLASH)

    # A crate is no part of anything, and nor is what was once dropped. A doubt spares it the error, but not the drop.
    by_itself = level.loose[pair] | level.history.was_dropped[pair]
    unsure = Verdict.CLASH if by_itself.all() else Verdict.JOINT
    is_slight = contact.depth < SLIGHT_SHARE * level.props.shown.size[prop]
    if _is_nailed(level, contact, pair):
        return Judgement(Verdict.JOINT, "it is slight" if is_slight else "it may be a joint")
    if contact.among_leaves and (contact.hanging is None or level.loose[contact.hanging]):
        return Judgement(Verdict.BRUSHES, "it is slight" if is_slight else "it is among leaves")
    if is_slight:
        return Judgement(unsure, "it is slight", anywhere=False)
    if other < 0 and contact.hanging is not None:
        return Judgement(unsure, "the wall holds it", anywhere=False)
    if contact.flush:
        return Judgement(unsure, "it may be built in", anywhere=False)
    if level.rocks[prop] and (other < 0 or not level.loose[other]) and not level.rocks[pair].all():
        return Judgement(Verdict.JOINT, "rocks may lie so", anywhere=False)
    if _is_assembled(level, contact):
        return Judgement(Verdict.JOINT, "it is part of an assembly", anywhere=False)
    if contact.repeated and not level.history.untouched[prop]:
        # Copies in a wall were fitted there. Copies in each other may only have been laid too close.
        return Judgement(unsure if other < 0 else Verdict.CLASH, "many copies do the same", anywhere=False)
    return Judgement(Verdict.CLASH)


def _is_nailed(level: Level, contact: Contact, pair: list[int]) -> bool:
    """Whether two flat or long pieces meet, by no more than the thicker one is thick."""
    extent = level.props.shown.extent[pair]
    thickness = extent.min(1)
    if level.loose[pair].any() or not (thickness < SLAB_SHARE * extent.max(1)).all():
        return False
    if contact.other < 0 and level.traits.kind[contact.prop] not in ("FENCE", "BUILDING"):
        return False
    return bool(contact.depth <= thickness.max() * (1 + ALIKE_SHARE) and contact.shared < JOINT_SHARE)


def _is_assembled(level: Level, contact: Contact) -> bool:
    """Whether one holds the other off the ground, as a wall holds a roof."""
    upper = contact.hanging
    if upper is None or level.loose[upper] or level.history.was_dropped[upper]:
        return False
    lower = contact.other if upper == contact.prop else contact.prop
    if lower >= 0 and level.loose[lower] and level.traits.kind[upper] == "WALL":  # A barrel is no wall.
        return False
    return contact.shared < JOINT_SHARE or contact.depth < STEP_SHARE * level.props.shown.extent[upper].max()
