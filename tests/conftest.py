"""The tests in `core` need no Blender. pytest-blender also loads this file outside Blender, so bpy is imported late."""

import atexit
import os
import sys
from pathlib import Path

import pytest

CORE = Path(__file__).parent / "core"


@pytest.fixture(scope="session")
def registered():
    import addon

    addon.register()
    yield
    addon.unregister()


@pytest.fixture(autouse=True)
def empty_scene(request):
    if not request.path.is_relative_to(CORE):
        request.getfixturevalue("registered")
        import bpy

        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def pytest_sessionfinish(session):
    """The bpy 4.2 module crashes in the interpreter's own exit once the add-on has been registered."""
    bpy = sys.modules.get("bpy")
    if bpy and not bpy.app.binary_path and bpy.app.version < (4, 3):
        atexit.register(lambda: (sys.stdout.flush(), os._exit(session.exitstatus)))
