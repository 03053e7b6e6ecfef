"""What the operators share that turn something on or off."""

from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty

from .options import FRESH


class Toggle:
    """A mixin for an `Action` that works in any mode, with any selection, and is no undo step."""

    bl_options: Any = set()

    if TYPE_CHECKING:
        on: bool
    else:
        on: BoolProperty(name="On", description="Turn it on, or else off", default=True, options=FRESH)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return True
