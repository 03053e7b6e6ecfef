"""Structures in a real window: what Drop leaves, Drop Each, and the sidebar."""

import bpy
from driver import call, checkpoint, module, select, show_sidebar, wait
from stage import box, named, new_level


def walls_over_a_step():
    """Two walls in line, of which the second is half a metre over the ground."""
    new_level(crate_at=(5, 5, 0))
    walls = [box("Wall", (2, 0.2, 2), (0, 0, 0)), box("Wall", (2, 0.2, 2), (2, 0, 0.5))]
    select(*walls)
    checkpoint()
    return walls


def end_leaves_a_structure_and_the_key_or_the_button_drops_each(hands):
    for by_key in (True, False):
        name = walls_over_a_step()[1].name
        yield from hands.point_at((0, 0, 0))
        yield from hands.press("END")
        assert bpy.context.window_manager.groundsnap.result == "0 moved, 2 left"
        if by_key:
            yield from hands.press("END", alt=True)
        else:
            call("drop_group", index=0)
            yield from wait()
        assert abs(named(name).location.z) < 1e-3
        yield from hands.press("Z", ctrl=True)
        assert named(name).location.z == 0.5


def the_sidebar_names_the_structure_of_the_active_piece(hands):
    select(walls_over_a_step()[0])
    yield from show_sidebar()
    assert module("ui.panels.active")._standing_of_active() == ("In a structure of 2 pieces", True)


CHECKS = [
    end_leaves_a_structure_and_the_key_or_the_button_drops_each,
    the_sidebar_names_the_structure_of_the_active_piece,
]
