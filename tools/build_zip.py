"""Builds and validates dist/groundsnap-VERSION.zip with Blender's own extension tool. Needs the bpy module."""

import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parent.parent
TIMEOUT = 120


def main() -> None:
    module = find_spec("bpy")
    if module is None or module.origin is None:
        sys.exit("This needs Blender's bpy module (pip install .). With Blender itself: blender -c extension build")
    tool = next(Path(module.origin).parent.rglob("blender_ext.py"))
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    archive = ROOT / "dist" / f"groundsnap-{version}.zip"
    archive.parent.mkdir(exist_ok=True)
    for words in (["build", "--source-dir", ROOT, "--output-filepath", archive], ["validate", archive]):
        subprocess.run([sys.executable, tool, *words], check=True, timeout=TIMEOUT)
    names = ZipFile(archive).namelist()
    if "icons/LICENSE.txt" not in names:
        sys.exit("The zip lacks the icons' CC0 notice, which the extensions platform asks for")
    if compiled := [name for name in names if name.endswith(".pyc")]:
        sys.exit(f"The zip holds compiled files, such as {compiled[0]}")


if __name__ == "__main__":
    main()
