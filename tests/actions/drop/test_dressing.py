"""The promises through turns of edits by hand and actions, with the sidebar's options."""

import dressed_levels
import pytest
from seeded import CASES, SEED

HARD_LEVELS = {"a dropped prop that was sunk into another is no joint": 17, "a prop grew into a shell's edge": 3}


@pytest.mark.parametrize("number", [*range(SEED * CASES, SEED * CASES + CASES // 3), *HARD_LEVELS.values()])
def test_a_dressed_level_keeps_the_promises(number):
    _, misses = dressed_levels.misses(number)
    assert misses == []
