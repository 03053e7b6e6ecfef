"""The placement options. Operator properties, the sidebar, flags, stored rules and validation all come from here."""

import math
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..arrays import Array
from ..tolerances import MAX_COORDINATE, GroundSnapError, near_matches, require_number
from .modes import MODES
from .modes.mode import Mode

AUTO = "AUTO"
Choices = dict[str, tuple[int, str]]  # For each name: the number that .blend files store, and what it does.

CONTACTS: Choices = {
    AUTO: (6, "As the prop's kind should"),
    **{name: (mode.number, mode.description) for name, mode in MODES.items()},
}
ALIGNMENTS: Choices = {
    AUTO: (6, "As the prop's kind should"),
    "FOOTPRINT": (0, "Tilt to the plane that supports the base. Cameras and lights keep their aim"),
    "FACE": (1, "Tilt to the normal of the triangle under the base centre"),
    "SMOOTH": (2, "Tilt to the interpolated normal under the base centre"),
    "PITCH": (3, "Tilt along the long side only. For fences and walls"),
    "UPRIGHT": (4, "Stand straight up"),
    "KEEP": (5, "Leave the rotation as it is"),
}
TOWARDS: Choices = {
    "DOWN": (0, "Fall"),
    "UP": (1, "Rise until the top touches a ceiling"),
    "WALL": (2, "Move level to the nearest wall, and lay a side flat on it"),
    "NEAREST": (3, "Stand on the nearest surface, whichever way it faces"),
    "CENTER": (4, "Fall toward the middle of the terrain, as on a planet"),
}
UP_AXES: Choices = {
    AUTO: (0, "The local axis that points most nearly up when the prop is first placed"),
    **{axis: (number, f"Local {axis} points up") for number, axis in enumerate("XYZ", 1)},
    **{f"NEG_{axis}": (number, f"Local {axis} points down") for number, axis in enumerate("XYZ", 4)},
}


@dataclass(frozen=True)
class Option:
    """How one option is shown and checked. Without choices or a unit, it is a switch or a whole number."""

    label: str
    help: str
    choices: Choices | None = None
    unit: str | None = None  # ANGLE, DISTANCE or FACTOR
    low: float = 0
    high: float = MAX_COORDINATE
    sidebar: Any = None  # What the sidebar starts with, where that is not a script's default.

    def check(self, name: str, value: Any, default: Any) -> None:
        if self.choices is not None and (not isinstance(value, str) or value not in self.choices):
            raise GroundSnapError(f"{name} is {value!r}, but must be one of {', '.join(self.choices)}")
        if self.unit is not None and (value, default) != (None, None):
            require_number(name + " in radians" * (self.unit == "ANGLE"), value, self.low, self.high)
        if self.unit is None and type(default) is int and not isinstance(value, Integral):
            raise GroundSnapError(f"{name} is {value!r}, but must be a whole number")
        if type(default) is bool and not (isinstance(value, Integral | np.bool_) and value in (0, 1)):
            raise GroundSnapError(f"{name} is {value!r}, but must be True or False")


def _option(default: Any, *shown: Any, **limits: Any) -> Any:
    return field(default=default, metadata={"option": Option(*shown, **limits)})


@dataclass(frozen=True)
class Options:
    contact: str = _option("REST", "Contact", "How props meet the ground", CONTACTS, sidebar=AUTO)
    align: str = _option("FOOTPRINT", "Align To", "How props tilt", ALIGNMENTS, sidebar=AUTO)
    align_factor: float = _option(1.0, "Strength", "How far to tilt, from upright to the ground", unit="FACTOR", high=1)
    max_tilt: float | None = _option(None, "Max Tilt", "Tilt no further from upright", unit="ANGLE", high=math.pi)
    max_slope: float | None = _option(None, "Max Slope", "Skip props over steeper ground", unit="ANGLE", high=math.pi)
    offset: float = _option(0.0, "Offset", "Stop this far short, or sink in", unit="DISTANCE", low=-MAX_COORDINATE)
    stack: bool = _option(True, "Stack", "Land on selected props that start underneath")
    together: bool = _option(False, "Together", "Move the selection as one rigid body, for a model in loose parts")
    random_yaw: float = _option(
        0.0, "Random Yaw", "Turn each prop by up to this, either way", unit="ANGLE", high=math.tau
    )
    seed: int = _option(0, "Seed", "Picks other random angles, and another pile")
    up_axis: str = _option(AUTO, "Up Axis", "The props' own up", UP_AXES)
    toward: str | tuple[float, ...] = _option("DOWN", "Toward", "The way that props travel", TOWARDS)
    push_clear: bool = _option(False, "Push Clear", "Move props out of walls and each other", sidebar=True)
    spacing: float = _option(0.0, "Min Gap", "With Push Clear, the least gap to other props", unit="DISTANCE")
    carry: bool = _option(False, "Carry", "What rests on a prop goes with it, selected or not", sidebar=True)
    instances: bool = _option(False, "Instances", "Each instance of a scatter is a prop of its own", sidebar=True)
    rooted: bool = _option(False, "Rooted", "Pass through other props, and stand in the ground itself")
    each: bool = _option(False, "Each", "Take every prop for free-standing, and nothing for a joint")

    def __post_init__(self) -> None:
        if not isinstance(self.toward, str):
            object.__setattr__(self, "toward", tuple(direction_from("toward", self.toward).tolist()))
        for each in fields(self):
            if each.name != "toward" or isinstance(self.toward, str):
                DECLARED[each.name].check(each.name, getattr(self, each.name), each.default)
            if type(each.default) is bool:  # The pipeline makes masks of these, and 0 or 1 would make indices.
                object.__setattr__(self, each.name, bool(getattr(self, each.name)))

    @property
    def mode(self) -> Mode:
        return MODES[self.contact]

    @property
    def aims(self) -> bool:
        """Whether the direction of travel is found from where the prop is."""
        return self.toward in ("WALL", "NEAREST", "CENTER")

    @property
    def mounts(self) -> bool:
        """Whether it goes to a surface that may be another prop's wall or ceiling."""
        return self.toward in ("WALL", "UP", "NEAREST")

    @property
    def picks_base(self) -> bool:
        """Whether the prop's base is whichever side faces the way that it travels."""
        return self.toward == "WALL" or (self.toward != "DOWN" and self.align == "KEEP")

    @property
    def is_ambiguous(self) -> bool:
        """Whether, in a corner, a second drop may take another side and another surface for the ones that meet."""
        return self.aims and self.picks_base

    def unturned(self) -> "Options":
        """The same contact for a prop that keeps the rotation that it has."""
        return replace(self, contact="REST" if self.mode.tumbles else self.contact, align="KEEP", max_slope=None)


DECLARED: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Options)}


def direction_from(name: str, value: Any) -> Array:
    """A user's three numbers as a vector (3,), checked."""
    listed = list(value) if hasattr(value, "__len__") else []
    if len(listed) != 3 or not all(isinstance(each, Real) for each in listed) or not 0 < math.hypot(*listed) < math.inf:
        raise GroundSnapError(f"{name} must be three numbers, not all zero, but is {value!r}")
    return np.array(listed, float)


def options_from(keywords: dict[str, Any]) -> Options:
    if unknown := [name for name in keywords if name not in DECLARED]:
        raise GroundSnapError(f"There is no option '{unknown[0]}'{near_matches(unknown[0], DECLARED)}")
    return Options(**keywords)
