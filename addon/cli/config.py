"""groundsnap.toml: a project's terrain, exclusions, tolerances and presets, for formats that store no rules."""

import tomllib
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from bpy.types import Object

from ..actions.rules import preset_options
from ..blender import current, storage
from ..blender.family import Family
from ..blender.report import some_names
from ..blender.storage import Settings
from ..core.level.kinds import PRESETS
from ..core.tolerances import GroundSnapError, near_matches
from ..files.level import Level

CONFIG_NAME = "groundsnap.toml"
KEYS: dict[str, tuple[Any, str]] = {
    "terrain": (str, "a name"),
    "exclude": (list, "a list of names"),
    "never_ground": (list, "a list of names"),
    "tolerance": (int | float, "a number"),
    "buried": (int | float, "a number"),
    "clearance": (int | float, "a number"),
    "presets": (dict, "a table of names and presets"),
}


@contextmanager
def configured(request: Namespace, level: Level) -> Iterator[Namespace]:
    """The request with what the nearest file adds to it. Its rules and flags are on the objects only meanwhile."""
    candidates = (folder / CONFIG_NAME for folder in level.path.resolve().parents)
    path = request.config or next(filter(Path.is_file, candidates), None)
    config, own = _read(path) if path else {}, copy(request)
    for name in ("terrain", "tolerance", "buried", "clearance"):
        if getattr(own, name, None) is None:
            setattr(own, name, config.get(name))
    own.excluded = set(Family().with_descendants(_named(config.get("exclude", []))))
    level.notes += [f"Settings came from '{path}'"] * bool(path)
    level.notes += [f"It excludes {some_names(sorted(own.excluded, key=lambda obj: obj.name))}"] * bool(own.excluded)
    values: list[tuple[Object, str, Any]] = [
        (obj, storage.NEVER_GROUND, True) for obj in _named(config.get("never_ground", []))
    ]
    for pattern, preset in config.get("presets", {}).items():
        text = Settings(preset_options(preset.upper())).text
        values += [(obj, storage.RULE, text) for obj in _named([pattern]) if storage.rule_holder(obj) is None]
    with ExitStack() as undo:
        for obj, key, value in values:
            if not storage.has(obj, key):  # The first pattern wins, and what the file itself stores beats all.
                obj[key] = value
                undo.callback(obj.pop, key)
        yield own


def _named(patterns: list[str]) -> list[Object]:
    return [
        obj
        for obj in current.scene().objects
        if any(obj.name == each or fnmatchcase(obj.name, each) for each in patterns)
    ]


def _read(path: Path) -> dict[str, Any]:
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as cause:
        raise GroundSnapError(f"'{path}' cannot be read: {getattr(cause, 'strerror', cause)}") from None
    for name, value in config.items():
        if name not in KEYS:
            raise GroundSnapError(f"'{path}' has the unknown setting '{name}'{near_matches(name, KEYS)}")
        kind, meaning = KEYS[name]
        words = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if not isinstance(value, kind) or not all(isinstance(each, str) for each in words):
            raise GroundSnapError(f"In '{path}', {name} must be {meaning}, but is {value!r}")
    for preset in config.get("presets", {}).values():
        if preset.upper() not in PRESETS:
            raise GroundSnapError(f"'{path}' names the preset '{preset}', but there are only {', '.join(PRESETS)}")
    return config
