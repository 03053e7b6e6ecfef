"""The promises on random rooms, stairs, slopes and planets."""

import pytest
import random_levels

HARD_LEVELS = {
    "a pile at the origin closes to the margin of one far away": [950012, 950056, 950060, 950088, 950112, 950176],
    "what leans on an embedded prop is no floor to it": [913893],
    "a tumbled prop has another side toward its floor": [103349, 105577],
    "a prop tumbles against a wall, along a slanted direction": [102149],
    "a slanted direction makes a wall the floor": [2649, 101380, 104921],
    "the prop that it leant on is pushed away": [10723, 11487, 16542, 102684, 104162, 104466, 104931, 105023],
    "a tipping prop creeps into its neighbour's side": [*range(6560, 6570), 18979, 22488, 28654, 29043, 43804],
    "an embedded prop in a corner is nearer to the other wall": [4861, 25078, 57910],
    "a prop hangs by the overhang that it was pushed out of": [21550, 30010, 33717, 39434],
    "a wall prop on another is nearer to a second wall": [34199],
    "a crate would hang on the one above it": [70, 315, 1737, 2469, 2607, 2965, 3059, 3721],
    "an embedded prop overhangs the one under it": [13811, 60910, 75087, 76081, 87981],
    "embedded props meet under their floors, at an edge": [40439, 54094, 86423],
    "a neighbour's leaning side is over a prop's origin": [48309, 65062],
    "a slanted direction hangs a prop on a wall": [98610],
    "a prop of a pile starts in a wall, nearer to its far side": [38388],
    "a prop of a pile is left a hair deep in a step": [514012, 514028, 514036, 514052, 514068],
    "an embedded prop is held by one whose base is higher": [509538],
    "a slope cuts a prop higher up than a step": [455165],
    "an embedded prop is on the leaning side of another": range(691755, 691765),
}


@pytest.mark.parametrize("numbers", [range(150), *HARD_LEVELS.values()], ids=["random", *HARD_LEVELS])
def test_random_levels_keep_the_four_promises(numbers):
    counts, misses = random_levels.misses(numbers)
    assert [detail for _, _, detail in misses] == []
    assert counts["skipped"] <= counts["props"] / 20
