"""Which children go with a prop that is swapped out."""

import bpy
import numpy as np
import pytest
from pytest import approx
from scenery import add, cube, faces, land

import addon

AUTO = {"contact": "AUTO", "align": "AUTO", "push_clear": True, "carry": True}
AWAY = (50, 0, 0)
SMALL = (0.3, 0.3, 0.3)


def swapped(old, model=None):
    return addon.swap([old], [model or cube("Block", AWAY, (2, 2, 1))], **AUTO).placed[0]


def with_material(*objects):
    material = bpy.data.materials.new("Atlas")
    for obj in objects:
        obj.data.materials.append(material)


# The cart is 2 x 2 x 1, and its underside is 0.2 over the ground. Each child: its name, place, size, and if it goes.
CHILDREN = [
    ("Front Left Wheel", (1, 0.6, -0.4), (0.2, 0.6, 0.6), True),
    ("cart_steering_wheel", (0, 0, 0.6), SMALL, True),
    ("Lid", (0, 0, 0.55), (2, 2, 0.1), True),
    ("Underside", (0, 0, -0.4), (1, 1, 0.001), True),
    ("Plane.004", (1.1, 0, 0.1), (0.6, 0.3, 0.3), True),  # It cuts the cart, and has its material.
    ("Wheel", (4, 0, -0.55), SMALL, False),
    ("Cart Lamp", (0, 0, 0.65), SMALL, False),
    ("Door Key", (0.9, 0, 0.65), SMALL, False),
    ("Thing", (0, 0, 0.6), SMALL, False),
    ("Thing", (0, 0, 0), SMALL, False),
    ("Thing", (1.15, 0, 0.1), SMALL, False),
    ("Barrel", (1.1, 0, 0.1), (0.6, 0.3, 0.3), False),
    ("Cart.001", (0, 0, 1), (2, 2, 1), False),
    ("Cart Door", (1.5, 0, 0), (1, 1, 1), False),  # It stands beside it, as the next piece of a kit does.
]


@pytest.mark.parametrize(("name", "at", "size", "goes"), CHILDREN)
def test_a_child_goes_only_if_it_is_plainly_a_part(name, at, size, goes):
    land()
    cart = cube("Cart", (0, 0, 0.7), (2, 2, 1))
    cart.rotation_euler.z = 0.7
    with_material(cart, cube(name, at, size, cart))
    swapped(cart)
    assert (name not in bpy.data.objects) == goes


def test_a_spare_wheel_in_a_garage_stays():
    land()
    garage = cube("Garage", (0, 0, 1.5), (4, 4, 3))
    wheel = cube("Wheel", (1, 0, -1.2), (0.2, 0.6, 0.6), garage)
    assert addon.swap([garage], [cube("Slab", AWAY, (4, 4, 0.1))]).placed[0].children == (wheel,)


@pytest.mark.parametrize("how", ["hidden", "disabled", "in another scene", "also in another scene"])
def test_a_lid_that_is_out_of_sight_or_in_another_scene_stays(how):
    land()
    chest = cube("Chest", (0, 0, 0.5))
    lid = cube("Lid", (0, 0, 0.55), (1, 1, 0.1), chest)
    if how == "hidden":
        lid.hide_set(True)
    lid.hide_viewport = how == "disabled"
    if how.endswith("scene"):
        bpy.data.scenes.new("Other").collection.objects.link(lid)
    if how == "in another scene":
        bpy.context.scene.collection.objects.unlink(lid)
    assert swapped(chest).children == (lid,)


def test_the_children_that_came_with_the_model_go_unless_they_were_changed():
    land()
    prop, lamp = cube("Crate", (0, 0, 0.5)), cube("Lamp", AWAY)
    for name in ("Bulb", "Glow"):
        add(name, bpy.data.lights.new(name, "POINT")).parent = lamp
    prop = swapped(prop, lamp)
    mine = prop.children[0]
    mine.location.z = 1
    for _ in range(2):
        prop = swapped(prop, lamp)
    assert len(prop.children) == 3
    assert mine in prop.children


def test_a_turned_child_of_a_stretched_prop_keeps_its_shape():
    land()
    table = cube("Table", (0, 0, 0.5))
    book = cube("Book", (0, 0, 0.55), (0.2, 0.3, 0.1), table)
    table.scale.x, book.rotation_euler.z = 3, 0.6
    before = faces(book)
    swapped(table, cube("Counter", AWAY, (3, 1, 1.5)))
    assert faces(book) == approx(before + np.array([0, 0, 0.5]), abs=1e-3)


def test_a_larger_prop_that_is_parented_to_a_model_is_not_its_body():
    land()
    root = add("Table", None, (0, 0, 0))
    cube("Mesh", (0, 0, 0.4), (1, 1, 0.8), root), cube("Wardrobe", (3, 0, 1), (2, 1, 2), root)
    swapped(root)
    assert ("Mesh" in bpy.data.objects, "Wardrobe" in bpy.data.objects) == (False, True)


def test_a_shared_material_does_not_make_a_spare_wheel_a_part():
    land()
    garage = cube("Garage", (0, 0, 1.5), (4, 4, 3))
    with_material(garage, cube("Wheel", (1, 0, -1.2), (0.2, 0.6, 0.6), garage))
    swapped(garage)
    assert "Wheel" in bpy.data.objects
