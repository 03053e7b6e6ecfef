"""The Paint tool and Swap, by mouse and keyboard."""

import bpy
import numpy as np
from driver import call, checkpoint, in_view, is_busy, module, select, wait
from stage import assert_at, box, named, new_level


def take_the_brush(**settings):
    new_level(crate_at=(-8, 8, 0))
    bpy.context.scene.property_unset("groundsnap_brush")
    for name, value in settings.items():
        setattr(bpy.context.scene.groundsnap_brush, name, value)
    with in_view():
        bpy.ops.wm.tool_set_by_id(name="groundsnap.paint_tool")
    checkpoint()
    yield from wait()


def painted():
    return np.array([obj.location for obj in bpy.data.objects if obj.name.startswith("Crate.")]).reshape(-1, 3)


def picture():
    return module("ui.paint.cursor").hover.preview


def drag(hands, start, end, release=True, **keys):
    yield from hands.point_at(start, **keys)
    hands.send("LEFTMOUSE", "PRESS", **keys)
    for point in np.linspace(start, end, 5)[1:]:
        yield from hands.point_at(point, **keys)
    if release:
        hands.send("LEFTMOUSE", "RELEASE", **keys)
        yield from wait()


def a_click_paints_the_copy_that_was_previewed(hands):
    yield from take_the_brush()
    yield from hands.point_at((2, 1, 0))
    ghost = picture().ghost
    assert not len(painted())
    yield from hands.press("LEFTMOUSE")
    assert_at(2, 1, 0, "Crate.001")
    assert np.allclose(ghost.origin, painted(), atol=1e-5)
    assert bpy.context.selected_objects == [named()]
    yield from hands.point_at((3, 0.7, 0))
    assert (picture().is_red, picture().text) == (True, "No room")
    yield from hands.press("LEFTMOUSE")
    assert len(painted()) == 1
    yield from hands.press("Z", ctrl=True)  # The click that found no room was no undo step.
    assert not len(painted())


def a_drag_paints_as_one_undo_step_and_esc_takes_it_back(hands):
    yield from take_the_brush(radius=2)
    yield from hands.point_at((0, 0, 0))
    yield from hands.press("RIGHT_BRACKET")
    assert bpy.context.scene.groundsnap_brush.radius == 2.5
    yield from drag(hands, (-5, 0, 0), (5, 0, 0))
    x, y, z = painted().T
    assert len(x) > 10
    assert np.hypot((np.abs(x) - 5).clip(0), y).max() < 2.6
    assert np.abs(z).max() < 2e-4
    yield from drag(hands, (-5, -6, 0), (5, -6, 0), release=False)
    assert is_busy()
    yield from hands.press("ESC")
    hands.send("LEFTMOUSE", "RELEASE")
    yield from wait()
    assert (len(painted()), is_busy()) == (len(x), False)
    yield from hands.press("Z", ctrl=True)
    assert not len(painted())


def ctrl_erases_painted_copies_and_no_others(hands):
    yield from take_the_brush(radius=2)
    yield from drag(hands, (-5, 0, 0), (5, 0, 0))
    count = len(painted())
    named("Crate.001")["quest"] = 1
    box("Chest", (0.5, 0.5, 0.5), (0, -3, 0))
    bpy.context.scene.groundsnap_brush.radius = 4
    checkpoint()
    yield from drag(hands, (-6, 0, 0), (6, 0, 0), ctrl=True)
    assert sorted(bpy.data.objects.keys()) == ["Chest", "Crate", "Crate.001", "Terrain"]
    yield from hands.press("Z", ctrl=True)
    assert len(painted()) == count
    assert all(obj.visible_get() for obj in bpy.data.objects)


def the_brush_says_when_it_has_no_models_and_paints_from_an_excluded_collection(hands):
    yield from take_the_brush()
    select()
    yield from hands.point_at((0, 0, 0))
    assert "Select the props" in picture().text
    models = bpy.data.collections.new("Models")
    bpy.context.scene.collection.children.link(models)
    named().users_collection[0].objects.unlink(named())
    models.objects.link(named())
    bpy.context.view_layer.layer_collection.children["Models"].exclude = True
    bpy.context.scene.groundsnap_brush.models = models
    yield from hands.point_at((1, 0, 0))
    stroke = module("ui.paint.cursor").hover.stroke
    yield from hands.point_at((2, 0, 0))
    assert stroke is module("ui.paint.cursor").hover.stroke is not None  # The scene is not read at every move.
    assert not len(painted())
    yield from hands.press("LEFTMOUSE")
    assert_at(2, 0, 0, "Crate.001")
    bpy.data.collections.remove(models)


def the_brush_paints_a_model_as_the_kind_that_it_was_just_given(hands):
    yield from take_the_brush()
    yield from hands.point_at((0, 0, 0))
    call("set_kind", kind="TREE")
    yield from hands.press("LEFTMOUSE")
    assert module("blender.storage").record_of(named("Crate.001")).kind == "TREE"


def the_brush_shows_the_places_and_says_why_they_stay_bare(hands):
    yield from take_the_brush()
    bpy.context.scene.groundsnap_brush.radius = 1
    select(box("Arena", (4, 4, 2), (5, 5, 0)))
    call("set_thing", thing="KEEP_CLEAR")
    box("Road", (3, 20, 0.05), (-3, 0, 0))
    select(box("Rock", (0.6, 0.6, 0.6), (-8, -8, 0)))
    yield from hands.point_at((5, 5, 0))
    assert (picture().is_red, picture().text) == (True, "In a zone")
    assert len(module("ui.paint.cursor").hover.tints) == 2
    yield from hands.point_at((-3, 0, 0))
    assert not picture().is_red
    assert "road" in picture().text
    yield from drag(hands, (-3, -3, 0), (-3, 3, 0), release=False)
    assert picture().text == "On a road"
    hands.send("LEFTMOUSE", "RELEASE")
    yield from wait()
    assert "Rock.001" not in bpy.data.objects
    assert "on a road" in bpy.context.window_manager.groundsnap.notes[0].text


def the_brush_fits_its_models_until_it_is_set_even_within_a_stroke(hands):
    yield from take_the_brush()
    brush = bpy.context.scene.groundsnap_brush
    select(box("Mug", (0.1, 0.1, 0.1), (-8, -8, 0)))
    yield from hands.point_at((0, 0, 0))
    assert np.allclose((brush.radius, brush.spacing), (0.2, 0.03))
    yield from drag(hands, (0, 0, 0), (1, 0, 0), release=False)
    yield from hands.press("RIGHT_BRACKET")
    yield from hands.press("ESC")
    hands.send("LEFTMOUSE", "RELEASE")
    select(named())
    yield from hands.point_at((1, 1, 0))
    assert np.allclose((brush.radius, brush.spacing), (0.25, 0.3))
    brush.is_fitted = True
    assert np.isclose(brush.radius, 2)


def the_brush_has_no_handlers_once_it_is_put_down(hands):
    def handlers():
        return [each for each in bpy.app.handlers.depsgraph_update_post if each.__module__.endswith("paint.cursor")]

    yield from take_the_brush()
    yield from hands.point_at((0, 0, 0))
    assert len(handlers()) == 1
    with in_view():
        bpy.ops.wm.tool_set_by_id(name="builtin.select_box")
    yield from wait()
    assert not handlers()


def swap_replaces_the_selection_by_the_active_prop_in_one_undo_step(hands):
    new_level()
    select(box("Chest", (2, 1, 1), (6, 0, 0)), named())
    checkpoint()
    yield from hands.point_at((0, 0, 0))
    call("swap")
    assert_at(0, 0, 0, "Chest.001")
    assert "Crate" not in bpy.data.objects
    yield from hands.press("Z", ctrl=True)
    assert sorted(bpy.data.objects.keys()) == ["Chest", "Crate", "Terrain"]


CHECKS = [
    a_click_paints_the_copy_that_was_previewed,
    a_drag_paints_as_one_undo_step_and_esc_takes_it_back,
    ctrl_erases_painted_copies_and_no_others,
    the_brush_says_when_it_has_no_models_and_paints_from_an_excluded_collection,
    the_brush_paints_a_model_as_the_kind_that_it_was_just_given,
    the_brush_shows_the_places_and_says_why_they_stay_bare,
    the_brush_fits_its_models_until_it_is_set_even_within_a_stroke,
    the_brush_has_no_handlers_once_it_is_put_down,
    swap_replaces_the_selection_by_the_active_prop_in_one_undo_step,
]
