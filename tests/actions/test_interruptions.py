"""Ctrl+C in the middle of an action leaves the scene as it was."""

import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenery import bumps, cube, faces, land

import addon
from addon.cli.sample_level import curve, scatter

CORE = str(Path(addon.__file__).parent / "core")
TRIES = 12


def run(action, stop_at=None):
    """Interrupts it at a call into the core, where its time goes. Returns how many calls there were."""
    calls = 0

    def count(frame, event, _):
        nonlocal calls
        if event == "call" and frame.f_code.co_filename.startswith(CORE) and frame.f_lasti < 4:
            calls += 1
            if calls == stop_at:
                raise KeyboardInterrupt

    sys.setprofile(count)
    try:
        action()
    finally:
        sys.setprofile(None)
    return calls


def state():
    data = bpy.data
    names = [
        sorted(blocks.keys())
        for blocks in (data.objects, data.meshes, data.node_groups, data.collections, data.actions)
    ]
    holders = [*data.objects, *data.collections]
    stored = [
        {key: str(value[:] if hasattr(value, "to_list") else value)[:12] for key, value in each.items()}
        for each in holders
    ]
    stacks = [
        [(each.name, each.node_group.name, each.node_group.users) for each in obj.modifiers] for obj in data.objects
    ]
    return names, stored, stacks, np.round(faces(*bpy.context.scene.objects), 5).tolist()


def actions():
    terrain, house = land(bumps), cube("House", (0, 5, 5), (3, 3, 2))
    crate, cart = cube("Crate", (3, 5, 5)), cube("Cart", (-8, 8, 5))
    cart.keyframe_insert("location")
    line, panel = curve("Line", [(-6, 0, 9), (2, 0, 9)]), cube("Panel", (0, 30, 0), (2, 0.1, 1))
    stones = scatter("Stones", cube("Stone", (0, 40, 0)), [(-8, -6, 5), (0, -6, 5), (8, -6, 5)])
    addon.flatten([house])
    addon.place_along(line, panel, contact="EMBED")
    addon.drop([stones, crate], instances=True)
    addon.follow([cart], frame_end=2)
    terrain.location.z, house.location.x, line.data.splines[0].bezier_points[1].co.x = 0.3, -2, 7
    return {
        "flatten": lambda: addon.flatten([house]),
        "unflatten": lambda: addon.unflatten([house]),
        "place along": lambda: addon.place_along(line, panel, spacing=5, side=2),
        "redrop": addon.redrop,
        "drop a scatter": lambda: addon.drop([stones, crate], instances=True),
        "follow": lambda: addon.follow([cart], frame_end=2),
    }


@pytest.mark.parametrize("name", ["flatten", "unflatten", "place along", "redrop", "drop a scatter", "follow"])
def test_an_interrupted_action_changes_nothing(name):
    calls = run(actions()[name])
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    action = actions()[name]
    before = state()
    interrupted = 0
    for stop_at in np.linspace(1, calls, TRIES).astype(int):
        try:
            run(action, stop_at)
        except KeyboardInterrupt:
            interrupted += 1
            assert state() == before
        else:
            break  # What the world keeps between actions has made this run shorter.
    assert interrupted > TRIES / 2


def test_keep_seated_does_not_make_blender_skip_another_handler():
    seen = []

    def other(*_):
        seen.append(True)

    addon.keep_seated(True)
    bpy.app.handlers.load_pre.append(other)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    assert seen == [True]
    assert not [each for each in bpy.app.handlers.load_pre if "keep_seated" in each.__module__]
