"""How props are placed. The same options serve the buttons, Python and the command line."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real

from .tolerances import MAX_COORDINATE, GroundSnapError

CONTACTS = ("REST", "ORIGIN", "EMBED", "WHEELS", "SETTLE")
ALIGNMENTS = ("FOOTPRINT", "FACE", "SMOOTH", "PITCH", "UPRIGHT", "KEEP")
UP_AXES = ("AUTO", "X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z")
FLOAT32_SLACK = 1e-6  # Blender hands over a limit such as pi rounded up.


@dataclass(frozen=True)
class Options:
    contact: str = "REST"
    align: str = "FOOTPRINT"
    align_factor: float = 1.0
    max_tilt: float | None = None
    max_slope: float | None = None
    offset: float = 0.0
    stack: bool = True
    together: bool = False
    random_yaw: float = 0.0
    seed: int = 0
    up_axis: str = "AUTO"

    def __post_init__(self) -> None:
        for name, choices in [("contact", CONTACTS), ("align", ALIGNMENTS), ("up_axis", UP_AXES)]:
            if getattr(self, name) not in choices:
                raise GroundSnapError(f"{name} is {getattr(self, name)!r}, but must be one of {', '.join(choices)}")
        require_number("align_factor", self.align_factor, 0, 1)
        require_number("offset", self.offset, -MAX_COORDINATE, MAX_COORDINATE)
        require_number("random_yaw in radians", self.random_yaw, 0, math.tau)
        for name in ("max_tilt", "max_slope"):
            if getattr(self, name) is not None:
                require_number(f"{name} in radians", getattr(self, name), 0, math.pi)
        if not isinstance(self.seed, Integral):
            raise GroundSnapError(f"seed is {self.seed!r}, but must be a whole number")

    def unturned(self) -> "Options":
        """The same contact for a prop that keeps the rotation that it has."""
        return replace(self, contact=self.contact.replace("SETTLE", "REST"), align="KEEP", max_slope=None)


def require_number(name: str, value: object, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low <= float(value) <= high + FLOAT32_SLACK:
        raise GroundSnapError(f"{name} is {value!r}, but must be a number from {low:g} to {high:g}")
