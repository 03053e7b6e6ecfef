"""Drop After Moving, and Keep Seated under Blender's own moves and undo."""

from contextlib import contextmanager

import bpy
import numpy as np
from driver import call, checkpoint, in_view, is_busy, module, region, select, wait
from mathutils import Matrix
from stage import assert_at, box, named, new_level

KEYS = {"-": "MINUS", "2": "TWO", "4": "FOUR", "5": "FIVE"}


@contextmanager
def switched_on(name):
    call(name)
    try:
        yield
    finally:
        call(name, on=False)


def move(hands, axis, distance, start="G", end="RET", **keys):
    yield from hands.point_at((0, 0, 0))
    yield from hands.press(start, **keys)
    yield from hands.press(axis)
    for sign in str(distance):
        hands.send(KEYS[sign], "PRESS", unicode=sign)
        hands.send(KEYS[sign], "RELEASE")
    yield from wait()
    yield from hands.press(end)
    yield from wait()


def undo(hands, **keys):
    yield from hands.press("Z", ctrl=True, **keys)
    yield from wait(6)


def steps_up():
    """Ground that is one higher east of 2, and two higher east of 6."""
    new_level(lambda x, y: 1.0 * (x > 2) + (x > 6), cells=40)


def after_moving_a_prop_is_seated_in_the_same_undo_step(hands):
    steps_up()
    yield from move(hands, "X", 4)
    assert_at(4, 0, 0)
    yield from undo(hands)
    with switched_on("drop_after_moving"):
        for place in [(4, 0, 1), (8, 0, 2)]:
            yield from move(hands, "X", 4)
            assert_at(*place)
        for redo, place in [(False, (4, 0, 1)), (False, (0, 0, 0)), (True, (4, 0, 1)), (True, (8, 0, 2))]:
            yield from undo(hands, shift=redo)
            assert_at(*place)
    assert not [each for each in bpy.app.handlers.depsgraph_update_post if "after_moving" in each.__module__]


def after_moving_the_redo_panel_seats_it_again(hands):
    steps_up()
    with switched_on("drop_after_moving"):
        yield from move(hands, "X", 4)
        bpy.context.window_manager.operators[-1].properties.value = (8, 0, 0)
        with in_view():
            bpy.ops.ed.undo_redo()
        yield from wait(6)
        assert_at(8, 0, 2)


def after_moving_duplicates_are_seated_unless_cancelled(hands):
    steps_up()
    with switched_on("drop_after_moving"):
        yield from move(hands, "X", 4, "D", shift=True)
        assert_at(4, 0, 1, "Crate.001")
        yield from hands.press("R", shift=True)
        yield from wait()
        assert_at(8, 0, 2, "Crate.002")
        yield from move(hands, "Y", 4, "D", "ESC", alt=True)
        assert named("Crate.003").location == named("Crate.002").location
        for left in (4, 3, 2):
            yield from undo(hands)
            assert len(bpy.data.objects) == left


def after_moving_an_asset_is_seated(hands):
    """Simulated events start no drag between editors, so this runs the operators that one ends in."""
    steps_up()
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(bpy.data.objects.new("Barrel", named().data))
    kit.use_fake_user = True
    checkpoint()
    drags = {
        "add_named": {"name": "Crate", "matrix": Matrix.Translation((4, 3, 5))},
        "collection_instance_add": {"collection": "Kit", "location": (4, 3, 5)},
    }
    with switched_on("drop_after_moving"):
        for name, options in drags.items():
            with in_view():
                getattr(bpy.ops.object, name)("EXEC_DEFAULT", True, **options)
            yield from hands.move_to(region().x + 300, region().y + 300, ticks=6)
            assert_at(4, 3, 1, bpy.context.view_layer.objects.selected[0].name)
            yield from undo(hands)
            assert len(bpy.context.scene.objects) == 2


def after_moving_nothing_else_drops(hands):
    new_level(crate_at=(0, 0, 3))
    add = module("cli.sample_level").add
    add("Sun", bpy.data.lights.new("Sun", "POINT"), (3, 0, 4))
    add("Camera", bpy.data.cameras.new("Camera"), (5, 0, 4))
    box("Trigger", (1, 1, 1), (-4, 0, 4))
    box("Chest", (1, 1, 1), (-7, 0, 4))
    with switched_on("drop_after_moving"):
        for name in ("Sun", "Camera", "Trigger", "Terrain"):
            select(named(name))
            x, _, z = named(name).location
            yield from move(hands, "Y", 2)
            assert_at(x, 2, z, name)
        select(named("Chest"))
        yield from move(hands, "Y", 2)
        assert_at(-7, 2, 0, "Chest")
        select(named())
        yield from move(hands, "Y", 2, end="ESC")
        assert_at(0, 0, 3)


def keep_seated_leaves_what_was_nudged_together_whole_through_undo(hands):
    new_level(cells=20)
    select(named(), box("Chest", (1, 1, 1), (3, 0, 0)))
    call("drop")
    named("Chest").location = (0.7, 0.2, -0.1)
    box("Stone", (1, 1, 1), (5, 5, -0.3))
    box("Mug", (0.2, 0.2, 0.2), (5, 5, 0.7))
    select(named("Terrain"))
    checkpoint()
    places = {name: np.array(named(name).location) for name in ("Crate", "Chest", "Stone", "Mug")}

    def assert_risen(rise):
        for name, place in places.items():
            assert_at(*place + np.array([0, 0, rise]), name, within=1e-5)

    with switched_on("keep_seated"):
        for distance, rise in [(2, 2), (-5, -3)]:
            yield from move(hands, "Z", distance)
            yield from wait(6)
            assert_risen(rise)
        for redo, rise in [(False, 2), (False, 0), (True, 2), (True, -3), (False, 2)]:
            yield from undo(hands, shift=redo)
            assert_risen(rise)


def keep_seated_lands_no_panel_on_a_fence_that_crosses(hands):
    new_level(cells=20, crate_at=(8, 8, 0))
    model = box("Fence", (2, 0.1, 1), (0, 30, 0))
    for ends in ([(-7, 0.3, 5), (7, 0.3, 5)], [(0.3, -7, 5), (0.3, 7, 5)]):
        select(model, module("cli.sample_level").curve("Line", ends))
        call("place_along")
        while is_busy():
            yield
    names = [obj.name for obj in bpy.data.objects if obj.data == model.data and obj != model]
    assert len(names) == 14
    select(named("Terrain"))
    checkpoint()

    def assert_heights(height):
        assert np.allclose([named(name).location.z for name in names], height, rtol=0, atol=2e-4)

    with switched_on("keep_seated"):
        for distance, height in [(2, 2), (-5, -3)]:
            yield from move(hands, "Z", distance)
            yield from wait(6)
            assert_heights(height)
        for height in (2, 0):
            yield from undo(hands)
            assert_heights(height)


CHECKS = [
    after_moving_a_prop_is_seated_in_the_same_undo_step,
    after_moving_the_redo_panel_seats_it_again,
    after_moving_duplicates_are_seated_unless_cancelled,
    after_moving_an_asset_is_seated,
    after_moving_nothing_else_drops,
    keep_seated_leaves_what_was_nudged_together_whole_through_undo,
    keep_seated_lands_no_panel_on_a_fence_that_crosses,
]
