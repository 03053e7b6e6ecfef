"""Reading groundsnap.toml, which holds a project's settings for all of its levels."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ..actions.check import ERROR, PHRASES, WARNING
from ..blender.storage import THINGS
from ..core.things.kinds import PRESETS
from ..core.tolerances import MAX_COORDINATE, GroundSnapError, near_matches

CONFIG_NAME = "groundsnap.toml"

OFF = "OFF"  # The severity of a kind of finding that is not reported.


@dataclass(frozen=True)
class Config:
    """Lists, and the keys of `things` and `presets`, are patterns of names. Words are in upper case."""

    path: Path | None = None
    up: str | None = None
    terrain: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    never_ground: list[str] = field(default_factory=list)
    tolerance: float | None = None
    buried: float | None = None
    clearance: float | None = None
    things: dict[str, str] = field(default_factory=dict)
    presets: dict[str, str] = field(default_factory=dict)
    severity: dict[str, str] = field(default_factory=dict)  # By kind of finding.


def config_for(level: Path, named: Path | None) -> Config:
    """The settings in the file that was named, or else in the nearest one in or above the level's folder."""
    candidates = (folder / CONFIG_NAME for folder in level.resolve().parents)
    path = named or next(filter(Path.is_file, candidates), None)
    if path is None:
        return Config()
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as cause:
        raise GroundSnapError(f"'{path}' cannot be read: {getattr(cause, 'strerror', cause)}") from None
    try:
        return Config(path, **{name: _setting(name, value) for name, value in content.items()})
    except GroundSnapError as cause:
        raise GroundSnapError(f"In '{path}', {cause}") from None


def _setting(name: str, value: Any) -> Any:
    match name:
        case "up":
            return _word(name, value, ("Y", "Z"))
        case "terrain" | "exclude" | "never_ground":
            return _patterns(name, value)
        case "tolerance" | "buried" | "clearance":
            return _number(name, value)
        case "things":
            return _table(name, value, THINGS)
        case "presets":
            return _table(name, value, PRESETS)
        case "severity":
            severities = _table(name, value, (ERROR, WARNING, OFF))
            return {_word("a kind of finding", kind, PHRASES): each for kind, each in severities.items()}
    known = [each.name for each in fields(Config) if each.name != "path"]
    raise GroundSnapError(f"'{name}' is not a setting{near_matches(name, known)}")


def _word(name: str, value: Any, words: Iterable[str]) -> str:
    if not isinstance(value, str) or value.upper() not in words:
        raise GroundSnapError(f"{name} must be one of {', '.join(words).lower()}, but is {value!r}")
    return value.upper()


def _patterns(name: str, value: Any) -> list[str]:
    patterns = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in patterns):
        raise GroundSnapError(f"{name} must be a name or a list of names, but is {value!r}")
    return [each for each in patterns if each]


def _number(name: str, value: Any) -> float:
    # To Python, true is a whole number too.
    if type(value) not in (int, float) or not 0 <= value <= MAX_COORDINATE:
        raise GroundSnapError(f"{name} must be a number from 0 to {MAX_COORDINATE:g}, but is {value!r}")
    return value


def _table(name: str, value: Any, words: Iterable[str]) -> dict[str, str]:
    if not isinstance(value, dict):
        raise GroundSnapError(f"{name} must be a table, under the line [{name}], but is {value!r}")
    return {key: _word(f"'{key}' under [{name}]", word, words) for key, word in value.items()}
