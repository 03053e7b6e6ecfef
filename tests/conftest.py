"""The tests in `core` need no Blender. pytest-blender also loads this file outside Blender, so bpy is imported late."""

import pytest


@pytest.fixture(scope="session")
def registered():
    import addon

    addon.register()
    yield
    addon.unregister()


@pytest.fixture(autouse=True)
def empty_scene(request):
    if request.path.parent.name != "core":
        request.getfixturevalue("registered")
        import bpy

        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
