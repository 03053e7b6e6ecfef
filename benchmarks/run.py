"""Times Ground Snap beside a baseline, and prints a Markdown table. Peak memory is read on Linux only."""

import argparse
import cProfile
import json
import os
import pstats
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import bpy
from cases import CASES

from addon import keep_seated
from addon.blender import storage
from addon.blender.scene.meshes import forget_world

TIMEOUT = 1800


def megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def timed(work: Callable[[], object]) -> float:
    """The time includes the scene update that the work causes. The props are then put back, and all is forgotten."""
    starts = [(obj, obj.location.copy(), obj.rotation_euler.copy()) for obj in bpy.context.scene.objects]
    bpy.context.view_layer.update()
    start = time.perf_counter()
    work()
    bpy.context.view_layer.update()
    seconds = time.perf_counter() - start
    keep_seated(False)
    for obj, location, rotation in starts:
        obj.location, obj.rotation_euler = location, rotation
        for key in (storage.POSE, storage.PLACED):
            obj.pop(key, None)
    forget_world()
    return seconds


def measure(name: str, scale: int, profile: bool) -> None:
    """Runs in a process of its own, so that nothing is warm and the peak belongs to this case."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    case = CASES[name](scale)
    bpy.context.view_layer.update()
    if profile:
        with cProfile.Profile() as profiler:
            case.work()
        pstats.Stats(profiler).strip_dirs().sort_stats("cumulative").print_stats(45)
        return
    on_linux = sys.platform == "linux"
    if on_linux:
        Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
    scene = on_linux and megabytes("VmRSS")
    own = timed(case.work) / case.repeats
    peak = on_linux and megabytes("VmHWM") - scene
    case.between()
    print("\n" + json.dumps([own, timed(case.baseline) / case.repeats, peak, case.baseline_name]))


def medians(name: str, scale: int, rounds: int) -> tuple[float, float, float, str]:
    command = [sys.executable, __file__, name, "--once", str(scale)]
    runs = [
        subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=TIMEOUT, check=True) for _ in range(rounds)
    ]
    *figures, labels = zip(*(json.loads(run.stdout.splitlines()[-1]) for run in runs))
    return *map(statistics.median, figures), labels[0]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(CASES)}")
    parser.add_argument("--rounds", type=int, default=5, help="the median of this many is shown")
    parser.add_argument("--tenfold", action="store_true", help="also run each case at ten times the size")
    parser.add_argument("--profile", action="store_true", help="print a profile instead")
    parser.add_argument("--once", type=int, help=argparse.SUPPRESS)
    request = parser.parse_args()
    if unknown := set(request.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    if request.once or request.profile:
        for name in request.cases:
            measure(name, request.once or 1, request.profile)
        return
    heading = ["Case", "Time", "Baseline", "Ratio", "Peak"]
    heading += ["Time at 10x", "Growth", "Baseline's growth", "Peak at 10x"] * request.tenfold
    print("|", " | ".join(heading), "|\n" + "|---" * len(heading) + "|")
    for name in request.cases or CASES:
        own, baseline, peak, label = medians(name, 1, request.rounds)
        cells = [name, duration(own), f"{duration(baseline)} ({label})", f"{own / baseline:.2f}x", f"{peak:.0f} MB"]
        if request.tenfold:
            large, large_baseline, peak, _ = medians(name, 10, request.rounds)
            cells += [duration(large), f"{large / own:.1f}x", f"{large_baseline / baseline:.1f}x", f"{peak:.0f} MB"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # The bpy module can hang at exit.
