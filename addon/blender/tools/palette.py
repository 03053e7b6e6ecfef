"""The models that are painted or swapped in, read together with the scene that their copies will go into."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...core.arrays import Array, Boxes
from ...core.place.options import Options
from ...core.tolerances import GroundSnapError
from .. import current, storage
from ..level.picking import pick_props
from ..level.reading import Reading, never_mounts, read_level
from ..level.scope import Scope
from ..level.surroundings import with_neighbours
from ..report import Skipped
from ..scene.family import Family, as_objects, require_object_mode
from ..scene.fcurves import all_curves, is_transform_curve
from ..scene.terrain import Source, find_terrain
from ..storage import Settings
from ..store.records import Record
from ..things.companions import find_companions, loose_companions
from ..things.kinds import kinds_of
from ..things.things import without_folders
from .copies import Homes, finish_copies, free_copies

Models = Collection | Object | Iterable[Object]


def read_standing(scope: Scope) -> Reading:
    """Whether a copy goes to a wall depends on where the copy is, so no model does."""
    return read_level(scope, may_mount=never_mounts)


class Palette:
    """The models are the first props of every reading that this gives, and are in the same order in each."""

    def __init__(self, models: Models, terrain: Source | str | None, options: Options) -> None:
        require_object_mode()
        chosen = _objects_of(models)
        self.family = Family()
        self._default = Settings(options)
        with ExitStack() as undo:
            shown, self._original = self._shown(chosen, undo)
            current.update()
            may_have_ground = not isinstance(models, Collection)  # A selection may have caught the terrain.
            ground, objects = find_terrain(terrain), without_folders(shown)
            self.scope = pick_props(
                objects,
                self._settings_of,
                ground,
                together=options.together,
                guess_terrain=may_have_ground,
                unseen=self._original.keys(),
            )
            self.notes = self.scope.notes
            self.skipped = [Skipped(self._original.get(obj, obj), reason) for obj, reason in self.scope.skipped]
            if not self.scope.groups:
                self._refuse()
            self.reading = read_standing(self.scope)
            self._read_models()
            # Stand-ins are gone after this, so with any, all of the level is read now.
            self.whole_level = read_standing(with_neighbours(self.scope, np.inf)) if self._original else None
        if self._original:
            current.update()

    def _settings_of(self, obj: Object, _: Record | None) -> Settings:
        return _for_copies(storage.rule_of(obj) or self._default)

    def _shown(self, chosen: list[Object], undo: ExitStack) -> tuple[list[Object], dict[Object, Object]]:
        """The objects to read, and the original of each stand-in among them.

        Blender does not evaluate a model in an excluded collection, so a copy stands in for any that is not visible.
        """
        if all(obj.visible_get() for obj in chosen):
            return chosen, {}
        companions = find_companions(self.family)
        roots = self.family.roots(companions.get(obj, obj) for obj in chosen)
        hidden = {obj for obj in roots if not obj.visible_get()}
        homes, ledger = Homes(self.family), list[Object]()
        undo.callback(homes.remove_unused)
        undo.callback(lambda: bpy.data.batch_remove(ledger) if ledger else None)
        copies: dict[Object, Object] = {}
        for root in filter(hidden.__contains__, roots):
            own = free_copies(self.family, [root, *loose_companions(companions, [root])], homes.of(root), ledger)
            finish_copies([own])
            copies |= own
        shown = [copies.get(obj, obj) for obj in chosen if obj in copies or obj.visible_get()]
        return shown, {made: obj for obj, made in copies.items()}

    def _read_models(self) -> None:
        reading, scope = self.reading, self.scope
        self.roots: list[list[Object]] = []  # Of each model: its group with the leader first, and then its companions.
        self.worlds: list[Array] = []  # Their matrices (k, 4, 4).
        self.group_sizes = [len(group) for group in scope.groups]
        # A model that is not shown is no obstacle.
        self.is_shown = np.array([obj not in self._original for obj in scope.leaders])
        guesses = kinds_of(scope.models, reading.unaimed.props.shown, scope.things.family)
        self.kinds = [own.kind or guess.kind for own, guess in zip(reading.settings, guesses)]  # With any options.
        usable = []
        for model in range(len(scope.groups)):
            rows = np.flatnonzero(scope.prop == model)
            roots = [self._original.get(obj, obj) for obj in map(scope.objects.__getitem__, rows.tolist())]
            self.roots.append(roots)
            self.worlds.append(reading.transforms.world[rows])
            if not reading.unaimed.props.shown.size[model]:
                self.skipped.append(Skipped(roots[0], "it has no faces"))
            elif any(map(_is_steered, roots[: self.group_sizes[model]])):
                self.skipped.append(Skipped(roots[0], "its constraints, drivers or NLA tracks would move every copy"))
            else:
                usable.append(model)
        if not usable:
            self._refuse()
        self.usable = np.array(sorted(usable, key=lambda model: self.roots[model][0].name))  # Whatever order was given.

    def _refuse(self) -> None:
        reasons = [f"'{obj.name}' cannot be a model: {reason}" for obj, reason in self.skipped]
        raise GroundSnapError(reasons[0] if reasons else "There are no models to copy")

    def among_neighbours(self, places: Boxes, reach: float) -> Reading:
        """The models, and the props within `reach` of the sizes of some boxes (k, 3)."""
        return self.whole_level or read_standing(with_neighbours(self.scope, reach, places))


def _objects_of(models: Models) -> list[Object]:
    if not isinstance(models, Collection):
        if objects := as_objects(models):
            return objects
        raise GroundSnapError("There are no models to copy")
    try:
        objects = list(models.all_objects)
    except ReferenceError:
        raise GroundSnapError("The collection of models has been deleted") from None
    if not objects:
        raise GroundSnapError(f"The collection '{models.name}' has no objects to use as models")
    return objects


@lru_cache(maxsize=64)  # Props with the same instance are placed in one batch.
def _for_copies(settings: Settings) -> Settings:
    """A copy is always clear of the others, and lands by itself, so it makes no pile."""
    options = settings.options
    contact = "SETTLE" if options.contact == "PILE" else options.contact
    return replace(settings, options=replace(options, contact=contact, push_clear=True, instances=False))


def _is_steered(obj: Any) -> bool:
    animation = obj.animation_data
    curves = list(animation.drivers) if animation else []
    for track in animation.nla_tracks if animation else ():
        curves += [
            curve for strip in track.strips if strip.action and not track.mute for curve in all_curves(strip.action)
        ]
    return any(map(is_transform_curve, curves)) or any(each.enabled for each in obj.constraints)
