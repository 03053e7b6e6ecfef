"""Going through the list of findings."""

import bpy
import pytest
from scenery import cube, land, select, sheet

import addon
from addon.ui.overlay import finding_lines

OPS = bpy.ops.groundsnap


@pytest.fixture
def state():
    """Three props float, the highest first."""
    land()
    for number, name in enumerate(["Barrel", "Chest", "Stool"]):
        cube(name, (3 * number - 3, 5, 9 - 2 * number), (1 + number / 4, 1, 1))
    OPS.check()
    state = bpy.context.window_manager.groundsnap
    state.folded = False
    yield state
    for name in ("folded", "show_ignored", "search"):
        state.property_unset(name)


def active(state):
    return state.findings[state.active_finding].name if state.active_finding >= 0 else None


def test_next_and_previous_go_round_the_rows_that_are_shown(state):
    state.search = "e"
    for backwards, name in [(False, "Barrel"), (False, "Chest"), (False, "Barrel"), (True, "Chest")]:
        OPS.next_finding(backwards=backwards)
        assert (active(state), [obj.name for obj in bpy.context.selected_objects]) == (name, [name])


@pytest.mark.parametrize("operator", ["fix", "ignore"])
@pytest.mark.parametrize("show_ignored", [False, True])
def test_fix_and_ignore_go_on_and_the_count_follows(state, operator, show_ignored):
    state.show_ignored, state.active_finding = show_ignored, 1
    for name, count in [("Stool", "2 errors"), ("Barrel", "1 error"), (None, "No problems")]:
        getattr(OPS, operator)(index=state.active_finding)
        assert (active(state), state.check_result) == (name, f"{count} in 3 props")
    assert bool(finding_lines(bpy.context)) == (show_ignored and operator == "ignore")


def test_the_rest_of_a_fold_stays_listed_when_its_first_is_ignored(state):
    for row in state.findings:
        row.group = 0
    OPS.ignore(index=0)
    assert [row.alike for row in state.findings] == [1, 2, 0]


def test_checking_a_selection_again_checks_the_same_props(state):
    select(bpy.data.objects["Barrel"], bpy.data.objects["Chest"])
    OPS.check(scope="SELECTION")
    OPS.next_finding()
    OPS.check(scope="SELECTION", again=True)
    assert state.check_result == "2 errors in 2 props"


@pytest.mark.parametrize("asked_of", [None, "check", "fix"])
def test_each_parts_what_would_be_a_joint(asked_of):
    land()
    pieces = [cube("Cube", (0, 0, 0.5), (2, 1, 1)), cube("Cube", (1.2, 0.1, 0.6), (1, 0.6, 1.2))]
    OPS.check(each=asked_of == "check")
    OPS.fix(**({"each": True} if asked_of == "fix" else {}))
    assert addon.collide(*pieces).colliding == (asked_of is None)


def test_the_findings_in_the_ground_stay_listed_after_a_fix():
    sheet("Floor", (0, 0, 0), 8), sheet("Floor", (6, 0, 0), 8), cube("Crate", (-2, 0, 3))
    OPS.check()
    OPS.fix()
    assert [row.kind for row in bpy.context.window_manager.groundsnap.findings] == ["FLICKER"]
