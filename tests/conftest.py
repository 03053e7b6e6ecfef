"""pytest-blender also loads this file outside Blender, so bpy is imported late."""

import pytest


def pytest_configure(config):
    if not config.pluginmanager.hasplugin("pytest-blender"):
        try:
            import bpy  # noqa: F401
        except ImportError as cause:
            raise pytest.UsageError(
                f"The tests need Blender's bpy module ({cause}). It exists for Python 3.11 and 3.13, "
                "and on Linux needs the system libraries that the README lists"
            ) from None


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
