"""What the operators share that follow the mouse in the viewport."""

from typing import Any

import numpy as np
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

from ..core.arrays import Array
from .task import Action, Status


class Gesture(Action):
    """A modal action that is cancelled if anything goes wrong. Its `cancel` must put the scene back."""

    failure: str  # What the user is told then, before the cause.

    def respond(self, context: Any, event: Any) -> Status:
        raise NotImplementedError

    def modal(self, context: Any, event: Any) -> Status:
        if self.interrupted:
            return {"CANCELLED"}
        try:
            return self.respond(context, event)
        except Exception as cause:  # Whatever went wrong, the user's scene comes first.
            self.cancel(context)
            self.report({"ERROR"}, f"{self.failure}: {cause}")
            return {"CANCELLED"}


def ray_through(region: Any, place: Array) -> tuple[Array, Array]:
    """The start (3,) and the direction (3,) of a viewport's ray through a place (2,) in the window."""
    pixel = place[0] - region.x, place[1] - region.y
    start = region_2d_to_origin_3d(region, region.data, pixel)
    direction = region_2d_to_vector_3d(region, region.data, pixel)
    return np.array(start), np.array(direction)
