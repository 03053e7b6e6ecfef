"""The layout of the source: imports point only down, and a class name means one thing."""

import ast
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1] / "addon"
MODULES = {path.relative_to(ROOT).with_suffix("").parts: ast.parse(path.read_bytes()) for path in ROOT.rglob("*.py")}

# From the top down. Folders on one line may import each other. A file belongs to the deepest folder that is named.
LAYERS = [
    "__init__ registration",
    "ui cli",
    "actions files",
    "blender/tools",
    "blender/level",
    "blender/things",
    "blender/edit",
    "blender/store",
    "blender/scene",
    "blender",
    "core/tools",
    "core/check",
    "core/drop",
    "core/clear",
    "core/level",
    "core/things",
    "core/place",
    "core/collide",
    "core/query",
    "core/spatial",
    "core/mesh",
    "core",
]
DEPTHS = {folder: depth for depth, line in enumerate(LAYERS) for folder in line.split()}


def depth_of(module):
    if len(module) > 2 and module[0] in ("blender", "core"):
        return DEPTHS["/".join(module[:2])]
    return DEPTHS[module[0]]


def imports_of(module, tree):
    """The modules of the add-on that it imports, anywhere in its text."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = module[: -node.level] + (tuple(node.module.split(".")) if node.module else ())
            for name in node.names:
                if name.name == "__version__":  # The build reads it from the top of the package.
                    continue
                candidates = (*source, name.name), (*source, name.name, "__init__"), source, (*source, "__init__")
                yield next(each for each in candidates if each in MODULES)


def upward_imports(module, tree):
    return {"/".join(other) for other in imports_of(module, tree) if depth_of(other) < depth_of(module)}


def test_imports_point_only_down():
    found = {"/".join(module): upward for module, tree in MODULES.items() if (upward := upward_imports(module, tree))}
    assert found == {}


@pytest.mark.parametrize("line", ["from ..level.level import Level", "from ..level import level"])
def test_an_upward_import_is_noticed(line):
    assert upward_imports(("core", "mesh", "mesh"), ast.parse(line)) == {"core/level/level"}


def test_the_core_needs_no_blender():
    for module, tree in MODULES.items():
        for node in ast.walk(tree) if module[0] == "core" else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", None) or "", *(name.name for name in node.names)]
                assert {name.split(".")[0] for name in names}.isdisjoint({"bpy", "bmesh", "mathutils"}), module


def test_no_two_classes_have_one_name():
    homes = defaultdict(list)
    for module, tree in MODULES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append("/".join(module))
    assert {name: own for name, own in homes.items() if len(own) > 1} == {}
