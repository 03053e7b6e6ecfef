"""What the flags and the project's settings pick in an open level: its terrain, its props, and the criteria."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ..actions.check import Criteria
from ..actions.rules import preset_options
from ..blender import current, storage
from ..blender.report import some_names
from ..blender.scene.family import Family
from ..blender.scene.fcurves import is_animated
from ..blender.scene.terrain import Source, find_terrain
from ..blender.storage import Settings
from ..blender.things.things import level_props
from ..core.tolerances import GroundSnapError, near_matches
from ..files.level import LevelFile
from .config import Config, config_for
from .parser import placement_options
from .volumes import volumes_among


def open_level(path: Path | None, request: Namespace) -> tuple[LevelFile, Config]:
    """With no path, the level is the file that Blender has open."""
    file = path or Path(bpy.data.filepath)
    config = config_for(file, request.config)
    project_up = None if file.suffix.lower() == ".blend" else config.up  # In a .blend, Z is always up.
    level = LevelFile(path, request.up or project_up)
    if config.path is not None:
        level.notes.append(f"Settings came from '{config.path}'")
    return level, config


@contextmanager
def choosing(request: Namespace, level: LevelFile, config: Config) -> Iterator["Choice"]:
    """The project's settings are on the objects only meanwhile, so that no file is written with them."""
    with level.editing(), ExitStack() as undo:
        yield Choice(request, config, level.notes, undo)


class Choice:
    def __init__(self, request: Namespace, config: Config, notes: list[str], undo: ExitStack) -> None:
        self.config, self._request, self._notes, self._undo = config, request, notes, undo
        self.options = placement_options(request)
        self._apply_settings()
        self.terrain = self._find_terrain()
        self.excluded = set(Family().with_descendants(self._named_by("exclude", config.exclude)))
        self.excluded_props = self._keep_excluded_from_ground()
        self.objects = [obj for obj in self._filtered() if obj not in self.excluded]

    def props(self) -> tuple[list[Object], list[str], bool]:
        """The props, notes on how they were picked, and whether hidden ones were left out."""
        if self._request.objects:
            return self.objects, [], False
        return level_props(self.objects, self.terrain, self.options.instances)

    def animated_props(self) -> list[Object]:
        """The objects that were named, or else the props and cameras that move."""
        if self._request.objects:
            return self.objects
        cameras = [obj for obj in self.objects if obj.type == "CAMERA"]
        return [obj for obj in self.props()[0] + cameras if is_animated(obj)]

    def criteria(self) -> Criteria:
        limits: dict[str, Any] = {}
        for name in ("tolerance", "buried", "clearance"):
            for source in (self.config, self._request):  # A flag comes last, and so wins.
                if getattr(source, name) is not None:
                    limits[name] = getattr(source, name)
        return Criteria(self.terrain, options=self.options, **limits)

    def unseen_names(self) -> set[str]:
        """The names of the objects that are hidden, or that the flags leave out."""
        chosen = set(Family().with_descendants(self._filtered()))
        return {obj.name for obj in current.scene().objects if obj not in chosen or not obj.visible_get()}

    def _apply_settings(self) -> None:
        for obj in self._named_by("never_ground", self.config.never_ground):
            self._mark(obj, storage.NEVER_GROUND, True)
        for pattern, thing in self.config.things.items():
            for obj in self._named_by("things", [pattern]):
                self._mark(obj, storage.THING, thing)
        for pattern, preset in self.config.presets.items():
            rule = Settings(preset_options(preset)).text
            without_rule = [obj for obj in self._named_by("presets", [pattern]) if storage.rule_holder(obj) is None]
            for obj in without_rule:
                self._mark(obj, storage.RULE, rule)

    def _mark(self, obj: Object, key: str, value: Any) -> None:
        if not storage.has(obj, key):  # The first pattern wins, and what the file itself stores beats all.
            obj[key] = value
            self._undo.callback(_unmark, obj, key)

    def _named_by(self, setting: str, patterns: list[str]) -> list[Object]:
        """The settings serve many levels, so a pattern that finds nothing in this one is only noted."""
        found = []
        for pattern in patterns:
            matches = _matches(pattern, current.scene().objects)
            if not matches:
                self._notes.append(f"In the settings' {setting}, {_no_match(pattern)}")
            found += matches
        return found

    def _find_terrain(self) -> Source | None:
        patterns = [each for each in self._request.terrain or self.config.terrain if each]
        if not patterns:
            return find_terrain(None)
        matches = {pattern: _terrains_matching(pattern) for pattern in patterns}
        found = list(dict.fromkeys(terrain for each in matches.values() for terrain in each))
        for pattern in patterns:
            if matches[pattern]:
                continue
            if self._request.terrain or not found:
                names = [*current.scene().objects.keys(), *bpy.data.collections.keys()]
                suggestion = near_matches(pattern.strip("*"), names)
                raise GroundSnapError(f"No object or collection matches the terrain '{pattern}'{suggestion}")
            self._notes.append(f"In the settings' terrain, {_no_match(pattern)}")
        if len(found) == 1:
            return found[0]
        # Actions take one terrain, so several are gathered in a collection that lasts as long as the run.
        gathered = bpy.data.collections.new(" + ".join(patterns))
        self._undo.callback(bpy.data.collections.remove, gathered)
        members = [obj for each in found for obj in ([each] if isinstance(each, Object) else each.all_objects)]
        for obj in dict.fromkeys(members):
            gathered.objects.link(obj)
        return gathered

    def _keep_excluded_from_ground(self) -> set[Object]:
        """What is no prop of an action would be its ground. Returns the excluded props, with their parts."""
        if not self.excluded:
            return set()
        self._notes.append(f"It excludes {some_names(sorted(self.excluded, key=lambda obj: obj.name))}")
        props, _, _ = level_props(list(current.scene().objects), self.terrain, self.options.instances)
        excluded = [obj for obj in props if obj in self.excluded]
        others = [obj for obj in props if obj not in self.excluded]
        undeclared = [obj for obj in excluded if not storage.has(obj, storage.THING)]
        for obj in volumes_among(undeclared, others):
            self._mark(obj, storage.THING, "HELPER")
            self._mark(obj, storage.NEVER_GROUND, True)
        for obj in excluded:
            self._mark(obj, storage.THING, "PROP")
        return set(Family().with_descendants(excluded))

    def _filtered(self) -> list[Object]:
        patterns, name = self._request.objects, self._request.collection
        objects = matching(patterns) if patterns else list(current.scene().objects)
        if name is None:
            return objects
        if name not in bpy.data.collections:
            raise GroundSnapError(f"No collection is called '{name}'{near_matches(name, bpy.data.collections.keys())}")
        inside = set(bpy.data.collections[name].all_objects)
        return [obj for obj in objects if obj in inside]


def matching(patterns: list[str]) -> list[Object]:
    """The objects that the patterns name. Each must name some."""
    found: list[Object] = []
    for pattern in patterns:
        matches = _matches(pattern, current.scene().objects)
        if not matches:
            raise GroundSnapError(f"No object matches '{pattern}'{_suggestion(pattern)}")
        found += matches
    return list(dict.fromkeys(found))


def _matches(pattern: str, candidates: Any) -> list[Any]:
    """A name as it stands comes first, since names may hold brackets and stars."""
    if pattern in candidates:
        return [candidates[pattern]]
    return [each for each in candidates if fnmatchcase(each.name, pattern)]


def _terrains_matching(pattern: str) -> list[Source]:
    return _matches(pattern, current.scene().objects) or _matches(pattern, bpy.data.collections)


def _no_match(pattern: str) -> str:
    return f"'{pattern}' matches nothing{_suggestion(pattern)}"


def _suggestion(pattern: str) -> str:
    return near_matches(pattern.strip("*"), current.scene().objects.keys())


def _unmark(obj: Object, key: str) -> None:
    with suppress(ReferenceError):  # A row that was laid again may have lost this copy.
        obj.pop(key, None)
