"""The add-on's own icons."""

from contextlib import ExitStack
from pathlib import Path

import bpy.utils.previews

_PACKAGE = Path(__file__).parent.parent
# Inside the package in a wheel; beside it in a checkout or an extension.
FOLDER = _PACKAGE / "icons" if (_PACKAGE / "icons").is_dir() else _PACKAGE.parent / "icons"

_ids: dict[str, int] = {}


def icon(name: str) -> int:
    return _ids[name]


def install(undo: ExitStack) -> None:
    previews = bpy.utils.previews.new()
    undo.callback(bpy.utils.previews.remove, previews)
    undo.callback(_ids.clear)
    for path in FOLDER.glob("*.png"):
        _ids[path.stem] = previews.load(path.stem, str(path), "IMAGE").icon_id
