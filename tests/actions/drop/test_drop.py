"""Contact, alignment and the choice of floor, on scenes with known answers."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import TOUCH, add, axis, bumps, cube, faces, height, land, ramp, reasons, sample, sheet, solid, soup, world

import addon


@pytest.mark.parametrize(
    ("ground", "size"),
    [
        (lambda x, y: 2.0 * (np.hypot(x, y) < 0.1), (4, 4, 0.4)),
        (lambda x, y: 2.0 * (y == 0), (0.1, 4, 0.4)),
        (lambda x, y: 2.0, (0.3, 0.3, 0.4)),
    ],
    ids=["ground vertex under a face", "edge across an edge", "vertex over a face"],
)
def test_each_kind_of_first_touch(ground, size):
    land(ground)
    slab = cube(at=(0.4, 0.3, 7), size=size)
    addon.drop([slab], align="KEEP")
    assert height(slab) == approx(2.2, abs=1e-5)


def test_a_contact_on_a_steep_face_is_exact():
    terrain, crate = land(lambda x, y: 12 * x, size=8, cells=1), cube(at=(0, 0, 40), size=(3, 3, 3))
    addon.drop([crate], align="KEEP")
    assert oracle.clearance(faces(crate), faces(terrain)) == approx(0, abs=2e-5)


@pytest.mark.parametrize("align", ["FOOTPRINT", "FACE", "SMOOTH"])
def test_alignment_keeps_the_base_centre_and_lies_flat(align):
    _, normal = ramp(35)
    crate = cube(at=(2, 1, 9), size=(1, 2, 3))
    addon.drop([crate], align=align)
    assert axis(crate) == approx(normal, abs=1e-5)
    assert (world(crate) @ (0, 0, -1.5, 1))[:3] == approx((2, 1, 2 * np.tan(np.radians(35))), abs=1e-5)


def test_smooth_normals_blend_across_a_crease_and_face_normals_do_not():
    land(lambda x, y: -0.3 * np.abs(x))
    by_face, smooth = cube("Face", (0.25, 0.5, 3)), cube("Smooth", (0.25, 3.5, 3))
    addon.drop([by_face], contact="ORIGIN", align="FACE")
    addon.drop([smooth], contact="ORIGIN", align="SMOOTH")
    side = np.array([0.3, 0, 1]) / np.hypot(0.3, 1)
    blend = 0.25 * side + (0, 0, 0.75)
    assert axis(by_face) == approx(side, abs=1e-5)
    assert axis(smooth) == approx(blend / np.linalg.norm(blend), abs=1e-5)


def test_a_footprint_bridges_a_rut_that_tilts_a_face():
    land(lambda x, y: -0.3 * (x == 0))
    crate = cube(at=(0.3, 0.5, 3), size=(4, 4, 2))
    addon.drop([crate])
    assert (axis(crate)[2], height(crate)) == approx((1, 1), abs=1e-6)


def test_pitch_tilts_a_fence_along_its_length_only():
    land(lambda x, y: 0.3 * x + 0.5 * y)
    fence = cube(at=(0, 0, 5), size=(3, 0.1, 1))
    addon.drop([fence], align="PITCH")
    assert axis(fence, 0) == approx(np.array([1, 0, 0.3]) / np.hypot(1, 0.3), abs=1e-5)
    assert axis(fence, 1) == approx((0, 1, 0), abs=1e-5)


@pytest.mark.parametrize(("options", "tilt"), [({"align_factor": 0.25}, 10), ({"max_tilt": np.radians(15)}, 15)])
def test_limits_on_tilt_are_measured_from_upright(options, tilt):
    ramp(40)
    crate = cube(at=(0, 0, 5))
    crate.rotation_euler.x = 0.3
    addon.drop([crate], **options)
    assert np.degrees(np.arccos(axis(crate)[2])) == approx(tilt, abs=1e-3)


def test_max_slope_names_the_prop_and_leaves_it():
    land(lambda x, y: np.maximum(x, 0))
    steep, level = cube("Steep", (5, 0, 9)), cube("Level", (-5, 0, 9))
    report = addon.drop([steep, level], max_slope=np.radians(30))
    assert report.placed == [level]
    assert "45°" in reasons(report)["Steep"]
    assert (height(steep), axis(steep)[2]) == (9, 1)


def test_random_yaw_depends_on_the_name_and_seed_alone():
    land()
    crates = [cube(f"Crate{index}", (2 * index, 0, 3)) for index in range(4)]

    def headings(chosen, seed):
        for crate in chosen:
            crate.rotation_euler.z = 0
        addon.drop(chosen, random_yaw=0.5, seed=seed)
        return [crate.rotation_euler.z for crate in chosen]

    first = headings(crates, 1)
    assert len(set(first)) == 4
    assert max(map(abs, first)) <= 0.5
    assert headings(crates[2:3], 1) == approx(first[2:3])
    assert headings(crates, 2) != approx(first)


def test_a_y_up_import_stays_standing_and_a_chosen_axis_wins():
    _, normal = ramp(20)
    crate = cube(at=(0, 0, 5), size=(1, 2, 1))
    crate.rotation_euler.x = np.pi / 2
    addon.drop([crate])
    assert axis(crate, 1) == approx(normal, abs=1e-5)
    addon.drop([crate], up_axis="NEG_X")
    assert axis(crate, 0) == approx(-normal, abs=1e-5)


def test_the_up_axis_outlasts_steep_ground_until_the_prop_is_turned_over():
    terrain, _ = ramp(60)
    crate = cube(at=(0, 0, 5))
    addon.drop([crate])
    terrain.scale.z = 1e-9
    addon.drop([crate])
    assert axis(crate)[2] == approx(1)
    crate.rotation_euler = (1.5, 0, 0)
    addon.drop([crate])
    assert axis(crate, 1)[2] == approx(1)


def test_align_turns_about_the_base_and_does_not_drop():
    _, normal = ramp(30)
    crate = cube(at=(1, 1, 8))
    assert addon.align([crate]).placed == [crate]
    assert axis(crate) == approx(normal, abs=1e-5)
    assert (world(crate) @ (0, 0, -0.5, 1))[:3] == approx((1, 1, 7.5), abs=1e-5)
    assert addon.redrop().placed == []


@pytest.mark.parametrize("kind", ["slabs", "sheets", "flipped sheets"])
@pytest.mark.parametrize(("start", "floor"), [(2, 0), (3.7, 0), (4.2, 4), (6, 4), (30, 8), (-20, 0)])
def test_the_floor_of_a_house(kind, start, floor):
    for level in (0, 4, 8):
        storey = cube(at=(0, 0, level - 0.05), size=(9, 9, 0.1)) if kind == "slabs" else sheet("Floor", (0, 0, level))
        if kind == "flipped sheets":
            storey.data.flip_normals()
    crate = cube("Prop", (1, 2, start))
    addon.drop([crate])
    assert height(crate) == approx(floor + 0.5, abs=TOUCH)


def test_a_table_is_not_lifted_by_the_stool_under_it():
    land()
    cube("Stool", (0, 0, 0.15), (0.4, 0.4, 0.3))
    table = cube("Table", (0, 0, 1.05), (2, 2, 0.1))
    for x, y in [(-0.9, -0.9), (-0.9, 0.9), (0.9, -0.9), (0.9, 0.9)]:
        cube("Leg", (x, y, -0.5), (0.1, 0.1, 1), table)
    addon.drop([table])
    assert (height(table), axis(table)[2]) == approx((1, 1), abs=TOUCH)


@pytest.mark.parametrize("wall_at", [0.6, 0.5, 0.05], ids=["flush", "cut into", "through the middle"])
def test_a_wall_neither_holds_lifts_nor_tilts(wall_at):
    land()
    cube("Wall", (wall_at, 0, 1.5), (0.2, 8, 3))
    crate = cube(at=(0, 0, 9 if wall_at == 0.6 else 1.2))
    addon.drop([crate])
    assert (height(crate), axis(crate)[2]) == approx((0.5, 1), abs=TOUCH)


def test_a_prop_rises_through_piled_solids():
    for level in range(3):
        cube("Block", (0, 0, 2 * level + 1), (9, 9, 2))
    crate = cube("Prop", (0, 0, 1))
    addon.drop([crate])
    assert height(crate) == approx(6.5, abs=TOUCH)


@pytest.mark.parametrize("offset", [2.5, -0.9])
def test_an_offset_does_not_take_a_prop_to_another_floor(offset):
    for level in (-3, 0, 2):
        sheet("Floor", (0, 0, level))
    crate = cube(at=(0, 0, 1))
    for _ in range(3):
        addon.drop([crate], offset=offset)
        assert height(crate) == approx(0.5 + offset, abs=TOUCH)


def test_cameras_keep_their_aim_and_empties_align():
    _, normal = ramp(20)
    camera, empty = add("Camera", bpy.data.cameras.new("Camera"), (0, 0, 9)), add("Empty", None, (0, 2, 9))
    camera.rotation_euler = aim = (1.25, 0, 0.5)
    addon.drop([camera, empty], offset=1.7)
    assert camera.rotation_euler[:] == aim
    assert (height(camera), height(empty)) == approx((1.7, 1.7), abs=1e-5)
    assert axis(empty) == approx(normal, abs=1e-5)


def test_centimetre_detail_beside_a_two_kilometre_quad():
    sheet("Plain", size=2000)
    detail = land(lambda x, y: 0.2 + bumps(40 * x, 40 * y) / 30, size=0.6, cells=60)
    near, far = cube("Near", (0, 0, 3), (0.1, 0.1, 0.1)), cube("Far", (900, -900, 3))
    addon.drop([near, far])
    assert oracle.clearance(faces(near), faces(detail)) == approx(0, abs=1e-5)
    assert height(far) == approx(0.5, abs=TOUCH)


def test_long_slivers():
    across = np.linspace(-5, 5, 1501)
    points = [(t + end, t - end, 0.3 * np.sin(4 * t)) for t in across for end in (-60, 60)]
    terrain = solid("Slivers", points, [(2 * row, 2 * row + 1, 2 * row + 3, 2 * row + 2) for row in range(1500)])
    crates = [cube(at=(x, 1 - x, 4), size=(0.2, 0.2, 0.2)) for x in (-40, 3, 50)]
    addon.drop(crates)
    ground = faces(terrain)
    assert [oracle.clearance(faces(crate), ground[1400:1900]) for crate in crates] == approx([0] * 3, abs=TOUCH)


def test_thousands_of_props_land_as_each_does_alone():
    terrain, model = land(bumps, size=400, cells=150), sample("Slab", (0, 0, 9))
    places = [(5.0 * x - 125, 5.0 * y - 125, 9) for x in range(50) for y in range(50) if (x, y) != (25, 25)]
    props = [model, *(add("Copy", model.data, at) for at in places)]
    assert len(addon.drop(props).placed) == 2500
    for prop, at in list(zip(props[1:], places))[::400]:
        together = world(prop)
        prop.location, prop.rotation_euler = at, (0, 0, 0)
        addon.drop([prop], terrain)
        assert world(prop) == approx(together, abs=1e-5)


def test_ground_at_gives_the_top_for_plan_points_and_the_own_floor_for_others():
    _, normal = ramp(10)
    sheet("Roof", (0, 0, 5), size=4)
    assert addon.ground_at([(0, 0)]).heights == approx([5])
    heights, normals = addon.ground_at([(0, 0, 2), (0, 0, -9), (10, 10, 50), (11, 0, 0)])
    assert heights == approx([0, 0, 10 * np.tan(np.radians(10)), np.nan], nan_ok=True, abs=1e-6)
    assert normals[2] == approx(normal, abs=1e-6)
    assert np.isnan(normals[3]).all()


def test_ground_at_reads_the_triangle_and_not_its_rectangle():
    soup("Ground", np.array([[(0, 0, 0), (4, 0, 4), (0, 4, 8)], [(0, 0, 0), (0, 4, 0), (0, 4, 30)]], float))
    assert addon.ground_at([(1, 1), (3, 3), (0, 2)]).heights == approx([3, np.nan, 4], nan_ok=True)


@pytest.mark.parametrize("name", ["stack", "rooted", "push_clear", "carry", "together", "instances"])
def test_a_switch_takes_0_and_1_and_names_anything_else(name):
    land()
    for value in (0, 1, np.True_):
        lower, upper = cube("Lower", (0, 0, 3)), cube("Upper", (0, 0, 5))
        addon.drop([lower, upper], **{name: value})
        assert height(lower) == approx(0.5, abs=TOUCH)
        bpy.data.batch_remove([lower, upper])
    for value in (None, "no", 2, 0.5):
        with pytest.raises(addon.GroundSnapError, match=f"{name} is .* True or False"):
            addon.drop([cube()], **{name: value})
