"""Running the command in a process of its own."""

import subprocess
import sys
from pathlib import Path

import bpy

ROOT = Path(__file__).parent.parent


def command(*words, before=""):
    """Under pytest-blender this runs in the Blender executable, and otherwise on the bpy module."""
    code = f"import sys; {before}sys.path.insert(0, {str(ROOT)!r}); sys.argv[1:] = {list(map(str, words))!r}\n"
    code += "from addon.cli import main; main()"
    blender = [bpy.app.binary_path, "--quiet", "-b", "--factory-startup", "--python-expr"]
    start = blender if bpy.app.binary_path else [sys.executable, "-c"]
    done = subprocess.run([*start, code], capture_output=True, encoding="utf-8", timeout=200)
    assert "Traceback" not in done.stderr
    return done


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
    return path
