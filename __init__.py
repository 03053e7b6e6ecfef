"""Blender loads an extension from its top folder; the add-on itself is in `addon`."""


def register() -> None:
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()
