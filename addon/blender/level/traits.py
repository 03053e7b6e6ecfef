"""What the scene says of each prop, for the `Level`."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ...core.level.level import Traits
from ...core.spatial.bodies import Bodies
from ...core.spatial.tree import meeting_boxes
from ...core.things.kinds import Guess, Nature
from ...core.things.names import unnumbered
from .. import storage
from ..scene.family import ancestors
from ..storage import Settings
from .scope import Scope


def kinds_in(settings: list[Settings], guesses: list[Guess] | None) -> Array:
    """The kind (n,) that each prop is placed as, or else is taken for."""
    if guesses is None:
        return np.full(len(settings), "PROP")
    return np.array([own.kind or guess.kind for own, guess in zip(settings, guesses)])


def read_traits(
    scope: Scope,
    bodies: Bodies,
    settings: list[Settings],
    guesses: list[Guess] | None,
    untouched: Array,
    tolerance: float,
) -> Traits:
    """The `settings` have no AUTO left. Without `guesses`, every prop is free-standing."""
    count, objects = len(bodies), scope.object_leaders
    nobody = np.zeros(count, bool)

    def of_objects(flags: list[bool]) -> Array:
        """Instances come last, and have none of these."""
        return np.append(np.array(flags, bool), nobody[len(flags) :])

    by_settings = {each: (each.kind is not None, each.terrain is None) for each in set(settings)}
    auto, any_ground = np.array([by_settings[each] for each in settings]).T
    looks_around = guesses is not None or scope.looks_around
    names = [unnumbered(obj.name) for obj in scope.models] if guesses else np.arange(count)
    known = of_objects(list(map(storage.is_known_prop, objects))) if looks_around else nobody
    in_company = of_objects([_was_dropped_together(scope, group) for group in scope.groups] if known.any() else [])
    return Traits(
        kind=kinds_in(settings, guesses),
        name=np.unique(names, return_inverse=True)[1],
        nature=np.array([guess.nature for guess in guesses]) if guesses else np.full(count, Nature.FREE_STANDING),
        auto=auto,
        careful=auto,
        chosen=scope.chosen,
        is_object=scope.instance < 0,
        known=known,
        dropped_alone=known & ~in_company,
        in_row=untouched & of_objects([storage.has(obj, storage.ROW_PLACE) for obj in objects if looks_around]),
        any_ground=any_ground,
        animated=of_objects(list(map(_is_animated, objects))) if guesses else nobody,
        draft=_drafts(scope, bodies, tolerance) if guesses else np.full(count, np.nan),
    )


def _was_dropped_together(scope: Scope, group: list[Object]) -> bool:
    """Whether its last drop took it as a piece of a structure. The loose parts of one Together body are one prop."""
    record = scope.records.get(group[0]) if len(group) == 1 else None
    return record is not None and record.settings is not None and record.settings.options.together


def _is_animated(obj: Object) -> bool:
    if obj.animation_data is None and obj.parent is None and not obj.constraints:
        return False
    for each in (obj, *ancestors(obj)):
        animation = each.animation_data
        if each.constraints or (
            animation is not None and (animation.action or animation.drivers or animation.nla_tracks)
        ):
            return True
    return False


def _drafts(scope: Scope, bodies: Bodies, tolerance: float) -> Array:
    """How far (n,) each prop that reaches the surface of some water is under it. NaN for any other."""
    drafts = np.full(len(bodies), np.nan)
    if len(scope.water):
        low, high = (side[scope.water] for side in scope.snapshot.boxes)
        low[:, 2] = high[:, 2]
        prop, water = meeting_boxes(bodies.boxes, (low - tolerance, high + tolerance), 1)
        drafts[prop] = high[water, 2] - bodies.boxes[0][prop, 2]
    return drafts
