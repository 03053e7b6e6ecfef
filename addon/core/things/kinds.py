"""Kinds of prop, their presets, and what a prop's shape says of its kind."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Array, length, ratio
from ..mesh.base import STEM_SHARE, has_stem
from ..mesh.mesh import Mesh, area_vectors, per_mesh
from ..mesh.wheels import TREAD_SHARE, find_wheels
from ..place.options import Options


class Preset(NamedTuple):
    number: int  # Stored with operators, so it never changes.
    description: str
    options: Options  # Lengths are in metres.
    rooted: bool = False  # Under Auto it stands in the ground itself, and no daylight should show under it.


PRESETS = {
    "PROP": Preset(1, "Rests on the ground, tilted to its footprint", Options()),
    "TREE": Preset(2, "Stands upright, sunk until no daylight shows", Options("EMBED", "UPRIGHT", stack=False), True),
    "BUILDING": Preset(3, "Stands upright, sunk until no daylight shows", Options("EMBED", "UPRIGHT"), True),
    "VEHICLE": Preset(4, "Stands on its wheels", Options("WHEELS")),
    "RUBBLE": Preset(5, "Tips over into a stable pose", Options("SETTLE")),
    "FENCE": Preset(
        6, "Tilts along its length only, with no daylight under it", Options("EMBED", "PITCH", stack=False)
    ),
    "CAMERA": Preset(7, "Keeps its aim, at eye height over the ground", Options("ORIGIN", "KEEP", offset=1.7)),
    "POLE": Preset(8, "Stands upright, with its foot in the ground", Options("EMBED", "UPRIGHT"), True),
    "CHARACTER": Preset(9, "Stands upright on whatever is under it", Options("REST", "UPRIGHT")),
    "WALL": Preset(10, "Goes flat on the nearest wall", Options(toward="WALL")),
    "CEILING": Preset(11, "Hangs straight from the ceiling", Options(align="UPRIGHT", toward="UP")),
    "ROCK": Preset(12, "Follows the slope, sunk until no daylight shows. It may cut other rocks", Options("EMBED")),
    "RUG": Preset(13, "Lies on the floor, under what stands there", Options()),
    "BOAT": Preset(14, "Floats upright on water, or stands on dry ground", Options("REST", "UPRIGHT")),
    "FLYING": Preset(15, "Belongs in the air, and stays there if the ground is selected too", Options("REST", "KEEP")),
}


class Nature(IntEnum):
    """What a prop's own name, its mesh's or the user says of how it is held."""

    UNTOLD = 0  # Nothing does, so it is a piece until it has been dropped by itself.
    PIECE = 1  # It is a piece of something built, as a wall is.
    WHOLE = 2  # It has a kind, but may be built onto, as a house or a pillar may.
    FREE_STANDING = 3
    FIXTURE = 4  # It is free-standing unless it hangs, as a shelf may.
    SOFT = 5  # It is free-standing, and blocks and holds nothing.


# For each row of words.toml that is no kind: the kind that it has, if its shape does not decide, and its nature.
OTHER_ROWS = {
    "PIECE": (None, Nature.PIECE),
    "FURNITURE": (None, Nature.FREE_STANDING),
    "FIXTURE": (None, Nature.FIXTURE),
    "SOFT": ("TREE", Nature.SOFT),
}
FREE_STANDING_KINDS = ("PROP", "VEHICLE", "CHARACTER", "TREE", "ROCK", "FENCE", "BOAT", "RUG", "RUBBLE")


class Guess(NamedTuple):
    """What a prop is taken for."""

    kind: str
    reason: str
    nature: Nature = Nature.UNTOLD


def nature_of(kind: str) -> Nature:
    """Of a prop that is named as this kind."""
    return Nature.FREE_STANDING if kind in FREE_STANDING_KINDS else Nature.WHOLE


UNKNOWN = Guess("PROP", "neither its name nor its shape tells a kind")

TALL_RATIO = 1.6  # Of height to width: something taller looks wrong unless it is upright.
VEHICLE_RATIO = 1.25  # A vehicle is this much longer than it is high.
ROUND_SHARE = 0.25  # A wheel is as long as it is high to within this share...
WHEEL_SHARE = 0.15  # ...and at least this share of the vehicle's height.
LONG_RATIO = 3  # A beam or a log is this many times as long as it is wide or high.
DECK_COSINE = 0.9  # A face that is tilted less than this can be stood on...
DECK_SHARE = 0.5  # ...and a deck has such faces over this share of its plan.
ROOTS_SHARES = (0.02, 0.3)  # A plant with this much of its height below its origin was modelled with roots.


def kind_by_shape(mesh: Mesh, extent: Array, small: bool) -> Guess:
    """The kind of a mesh that stands on its up axis and has these proportions (3,) in the world, and why.

    A `small` thing on a stem is a lamp or a glass, which must not take root through its table.
    """
    width, long, high = extent
    if high > 0 and has_stem(mesh) and high >= max(width, long):
        if small:
            return Guess("CHARACTER", "it is small and stands on a thin stem")
        has_crown = min(width, long) >= STEM_SHARE * max(width, long)
        return Guess("TREE" if has_crown else "POLE", "it stands on a thin stem")
    is_tall = high > TALL_RATIO * max(width, long)
    is_panel = high > max(width, long) / VEHICLE_RATIO and high > 2 * TALL_RATIO * width
    if is_tall or is_panel:
        return Guess("CHARACTER", "it is tall and narrow")
    if long > VEHICLE_RATIO * high > 0 and _has_round_wheels(mesh):
        return Guess("VEHICLE", "it has wheels")
    return UNKNOWN


def as_posed(guess: Guess, extent: tuple[float, ...]) -> Guess:
    """The guess for a prop of this width, length and height. Pose outranks name: a tree that lies is a log."""
    width, long, high = extent
    if guess.kind in ("TREE", "POLE") and long > TALL_RATIO * max(width, high) and high > width / TALL_RATIO:
        return Guess("PROP", "it lies on its side", guess.nature)
    return guess


@per_mesh
def has_deck(mesh: Mesh) -> bool:
    """Whether it has a level top to walk on, as a lawn has and a patch of tall grass has not."""
    areas = area_vectors(mesh.corners()) / 2
    level_area = areas[2, areas[2] > DECK_COSINE * length(areas, 0)].sum()
    return bool(level_area > DECK_SHARE * np.ptp(mesh.bounds[:, :2], axis=0).prod())


@per_mesh
def _has_round_wheels(mesh: Mesh) -> bool:
    wheels, high = find_wheels(mesh, None), np.ptp(mesh.bounds[:, 2])
    return len(wheels) > 1 and all(_is_wheel(wheel, high) for wheel in wheels)


def _is_wheel(mesh: Mesh, vehicle_height: float) -> bool:
    """Whether it is of a wheel's size, and touches the ground over less than its length, as a leg does not."""
    _, long, high = np.ptp(mesh.bounds, axis=0)
    tread = mesh.points[1, mesh.points[2] <= mesh.bounds[0, 2] + TREAD_SHARE * high]
    return bool(
        long > WHEEL_SHARE * vehicle_height
        and high < long / (1 - ROUND_SHARE)
        and np.ptp(tread) < (1 - ROUND_SHARE) * long
    )


def has_roots(bounds: Array) -> bool:
    """Whether a plant's box (2, 3) reaches below its origin as roots do."""
    return bool(ROOTS_SHARES[0] < ratio(-bounds[0, 2], np.ptp(bounds[:, 2])) < ROOTS_SHARES[1])
