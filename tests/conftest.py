"""pytest-blender also loads this file outside Blender, so bpy is imported late."""

import importlib.util

import pytest


def pytest_configure(config):
    if importlib.util.find_spec("bpy") is None and not config.pluginmanager.hasplugin("pytest-blender"):
        raise pytest.UsageError("The tests need Blender's bpy module, which exists for Python 3.11 and 3.13 only")


@pytest.fixture(scope="session", autouse=True)
def registered():
    import addon

    addon.register()
    yield
    addon.unregister()


@pytest.fixture(autouse=True)
def empty_scene(registered):
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
