"""From a selection to a `Level`: what the scene says of each prop, and the worlds that they are in."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array, flagged
from ...core.level.last_drop import Comparison, LastDrop
from ...core.level.level import Level, Traits
from ...core.place.props import Props
from ...core.spatial.bodies import Bodies
from ...core.spatial.tree import meeting_boxes
from ...core.things.kinds import Guess
from ...core.things.names import unnumbered
from .. import storage
from ..scene.family import ancestors
from ..storage import Settings
from .selection import Selection


class Read(NamedTuple):
    """What is known of each prop before the level is put together."""

    matrices: Array  # (n, 4, 4) in the world
    last: LastDrop
    settings: list[Settings]  # With no AUTO left.
    records: list[str]  # Those settings, as a drop stores them.
    guesses: list[Guess] | None  # None if nothing is guessed.


def kinds_in(settings: list[Settings], guesses: list[Guess] | None) -> Array:
    """The kind (n,) that each prop is placed as, or else is taken for."""
    if guesses is None:
        return np.full(len(settings), "PROP")
    return np.array([own.kind or guess.kind for own, guess in zip(settings, guesses)])


def read_level(selection: Selection, read: Read, props: Props, tolerance: float) -> tuple[Level, Array]:
    """The level, for props in world space; and the part of the snapshot (p,) that each part of its ground is."""
    grounds, terrains = selection.grounds, [each.terrain for each in read.settings]
    untouched = read.last.is_pose(read.matrices)
    traits = _traits(selection, read, props.shown, untouched, tolerance)

    boats = traits.kind == "BOAT"
    water = grounds.water if boats.any() else NO_INDICES
    parts = np.append(grounds.parts, water)
    ground = grounds.world(parts, terrains, boats if len(water) else None)
    is_all_solid = len(grounds.of_terrain) == 1 and np.array_equal(grounds.solid, parts)
    solids = ground if is_all_solid else grounds.solids()

    # A neighbour that was never dropped is ground to the records, as it is to an action that does not look around.
    whole = selection.grounds_with_neighbours
    bare_parts = whole.never_dropped(np.append(whole.parts, water), selection.dropped_before)
    is_same = np.array_equal(bare_parts, parts)
    bare = ground if is_same else whole.world(bare_parts, terrains, boats if len(water) else None)
    same_options = flagged(_with_same_options(selection, read, untouched), len(props))
    history = Comparison(read.last, props, read.matrices, same_options, bare, grounds.tags(bare_parts))
    water_parts = np.arange(len(grounds.parts), len(parts))
    return Level(ground, solids, props, traits, history, tolerance, water_parts, selection.is_whole), parts


def _traits(selection: Selection, read: Read, bodies: Bodies, untouched: Array, tolerance: float) -> Traits:
    count, objects = len(bodies), selection.leaders[: len(selection.leader)]
    guesses = read.guesses

    def of_objects(flags: list[bool]) -> Array:
        return np.append(np.array(flags, bool), np.zeros(count - len(flags), bool))

    by_settings = {each: (each.kind is not None, each.terrain is None) for each in set(read.settings)}
    auto, any_ground = np.array([by_settings[each] for each in read.settings]).T
    looks_around = guesses is not None or selection.looks_around
    return Traits(
        kind=kinds_in(read.settings, guesses),
        name=np.unique([unnumbered(obj.name) for obj in selection.models], return_inverse=True)[1]
        if guesses
        else np.arange(count),
        named=np.array([guess.nature > 1 for guess in guesses or ()], bool) if guesses else np.zeros(count, bool),
        auto=auto,
        careful=auto,
        chosen=selection.chosen,
        is_object=selection.instance < 0,
        known=of_objects(list(map(storage.is_known_prop, objects)) if looks_around else []),
        in_row=untouched & of_objects([storage.has(obj, storage.ROW_PLACE) for obj in objects if looks_around]),
        any_ground=any_ground,
        animated=of_objects(list(map(_is_animated, objects)) if guesses else []),
        afloat=_afloat(selection, bodies, tolerance) if guesses else np.zeros(count, bool),
    )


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


def _afloat(selection: Selection, bodies: Bodies, tolerance: float) -> Array:
    """The props (n,) that reach from under the surface of some water to over it."""
    water = selection.grounds.water
    if not len(water):
        return np.zeros(len(bodies), bool)
    low, high = (side[water] for side in selection.snapshot.boxes)
    low[:, 2] = high[:, 2]
    found, _ = meeting_boxes(bodies.boxes, (low - tolerance, high + tolerance), 1)
    return flagged(found, len(bodies))


def _with_same_options(selection: Selection, read: Read, untouched: Array) -> list[int]:
    """The untouched props that are to be placed as they were last time. A random yaw is new every time."""
    found = []
    for row in np.flatnonzero(untouched & selection.chosen).tolist():
        record = storage.read(selection.leaders[row], storage.PLACED, [])
        if record is not None and record.text == read.records[row] and not read.settings[row].options.random_yaw:
            found.append(row)
    return found
