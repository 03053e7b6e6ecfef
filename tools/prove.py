"""Judge random levels against the four promises: python tools/prove.py FIRST COUNT"""

import os
import sys
from collections import Counter
from pathlib import Path

import bpy

ROOT = Path(__file__).parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

import random_levels  # noqa: E402


def main(first: int, count: int) -> int:
    totals, at_once = Counter[str](), random_levels.AT_ONCE
    for start in range(first, first + count, at_once):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        counts, found = random_levels.misses(range(start, min(start + at_once, first + count)))
        totals += counts + Counter(promise for promise, _ in {(promise, level.number) for level, promise, _ in found})
        totals["levels with a miss"] += len({level.number for level, _, _ in found})
        for level, promise, detail in found:
            print(f"{promise}: {detail}; {level.kind} {level.options}", flush=True)
    print(dict(totals), flush=True)
    return int(totals["levels with a miss"] > 0)


if __name__ == "__main__":
    os._exit(main(*map(int, sys.argv[1:])))  # The bpy module can hang in the interpreter's own exit.
