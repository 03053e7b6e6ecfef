"""Ground Snap: drop props exactly onto terrain, and find where meshes collide.

The names in `__all__` are the public interface; the sub-packages are private. Those that need Blender
are loaded on first use, so that the command line can say so where it is missing.
"""

from importlib import import_module
from typing import Any

from .core.tolerances import GroundSnapError

__version__ = "4.0.0"

_HOMES = {
    "register": "registration",
    "unregister": "registration",
    "drop": "actions.drop",
    "align": "actions.drop",
    "redrop": "actions.redrop",
    "keep_seated": "actions.keep_seated",
    "place_along": "actions.place_along",
    "paint": "actions.paint",
    "erase": "actions.erase",
    "swap": "actions.swap",
    "flatten": "actions.flatten",
    "unflatten": "actions.flatten",
    "structures": "actions.structures",
    "kind_of": "blender.things.explain",
    "ground_at": "actions.ground_at",
    "set_rule": "actions.rules",
    "clear_rule": "actions.rules",
    "collide": "actions.collide",
    "collisions": "actions.collisions",
    "mark_collisions": "actions.mark",
    "clear_markers": "actions.mark",
    "separate": "actions.separate",
    "check": "actions.check",
    "fix": "actions.fix",
    "follow": "actions.follow",
    "unfollow": "actions.follow",
}
__all__ = ["GroundSnapError"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
