"""The scratch copy of a glTF document, which is changed so that Blender's importer reads it as the format means it."""

import re
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from .hierarchy import NO_PARENT, NODE, lineage

Document = dict[str, Any]

LARGEST_INTEGER = 2**32  # No index, count or offset in a glTF is larger.
# The importer refuses a file that requires an extension that it does not know. These change no shape, or are read here.
OPTIONAL_EXTENSIONS = ("KHR_texture_", "EXT_texture_", "MSFT_texture_", "KHR_materials_", "KHR_node_", "MSFT_lod")
NODE_POINTER = re.compile(r"/nodes/(\d+)/(translation|rotation|scale)")


def importable(original: Document, path: Path) -> Document:
    """A copy with absolute addresses, one scene, and a tag on each of the file's own nodes."""
    document = relocated(original, path, Path.as_posix)
    for index, node in enumerate(document.get("nodes", ())):
        extras = node["extras"] if isinstance(node.get("extras"), dict) else {}
        node["extras"] = extras | {NODE: index}
    document["scenes"], document["scene"] = [default_scene(document)], 0
    required = document.pop("extensionsRequired", ())
    if needed := [name for name in required if not name.startswith(OPTIONAL_EXTENSIONS)]:
        document["extensionsRequired"] = needed
    _give_skins_their_own_nodes(document)
    return document


def with_integers(value: Any) -> Any:
    """A copy in which whole numbers are integers. The format lets an index be written as 1.0."""
    if isinstance(value, dict):
        return {key: each if key == "extras" else with_integers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [with_integers(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < LARGEST_INTEGER else value


def resolve_node_pointers(document: Document) -> None:
    """Make a plain channel of each that KHR_animation_pointer aims at a node's pose, which means the same."""
    for clip in document.get("animations", ()):
        for channel in clip["channels"]:
            pointer = channel["target"].get("extensions", {}).get("KHR_animation_pointer", {}).get("pointer", "")
            if found := NODE_POINTER.fullmatch(pointer):
                channel["target"] = {"node": int(found[1]), "path": found[2]}


def default_scene(document: Document) -> dict[str, Any]:
    """A file with no scene is taken to show all of its nodes."""
    if scenes := document.get("scenes"):
        return scenes[document.get("scene", 0)]
    return {"nodes": [node for node, parent in enumerate(parents_in(document)) if parent == NO_PARENT]}


def parents_in(document: Document) -> list[int]:
    nodes = document.get("nodes", [])
    parents = [NO_PARENT] * len(nodes)
    for index, node in enumerate(nodes):
        for child in node.get("children", ()):
            parents[child] = index
    return parents


def with_descendants(document: Document, nodes: list[int]) -> set[int]:
    found = list(nodes)
    for node in found:
        found += document["nodes"][node].get("children", ())
    return set(found)


def linked_file(item: dict[str, Any], path: Path) -> Path | None:
    """The file that holds a buffer or an image of the glTF at `path`, unless the data is embedded."""
    if "uri" not in item or urlsplit(item["uri"][:64]).scheme:
        return None
    return path.resolve().parent / unquote(item["uri"])


def relocated(document: Document, path: Path, address: Callable[[Path], str]) -> Document:
    """A copy with a new address for each file that it refers to."""
    document = deepcopy(document)
    for item in [*document.get("buffers", ()), *document.get("images", ())]:
        if file := linked_file(item, path):
            item["uri"] = quote(address(file))
    return document


def _give_skins_their_own_nodes(document: Document) -> None:
    """The importer makes an armature of the node over a skin's joints, and so one prop of all else that is under it."""
    nodes, skins, parents = document.get("nodes", []), document.get("skins", []), parents_in(document)
    all_joints = {joint for skin in skins for joint in skin["joints"]}
    for number, skin in enumerate(skins):
        host, branches = _host_of(skin["joints"], parents)
        if not all_joints.isdisjoint(lineage(parents, host)):
            continue  # It is part of another skin's armature.
        siblings = document["scenes"][0].get("nodes", []) if host == NO_PARENT else nodes[host]["children"]
        others = [node for node in siblings if node not in branches]
        if len(others) == len(siblings):
            continue  # It is in another scene.
        if host != NO_PARENT and all(_is_skinned_to(document, node, skin) for node in others):
            continue  # It has a node of its own already.
        mesh_name = next((node.get("name") for node in nodes if node.get("skin") == number), None)
        siblings[:] = [*others, len(nodes)]
        for branch in branches:
            parents[branch] = len(nodes)
        parents.append(host)
        nodes.append({"name": f"{mesh_name or 'Skin'} rig", "children": sorted(branches)})
        skin.pop("skeleton", None)  # It may name the host, which would then still be the armature.


def _host_of(joints: list[int], parents: list[int]) -> tuple[int, set[int]]:
    """The nearest node that is over all the joints, and its children that lead to them."""
    paths = [[NO_PARENT, *reversed(list(lineage(parents, joint)))] for joint in joints]
    depth = 1
    while all(len(path) > depth + 1 and path[depth] == paths[0][depth] for path in paths):
        depth += 1
    return paths[0][depth - 1], {path[depth] for path in paths}


def _is_skinned_to(document: Document, node: int, skin: dict[str, Any]) -> bool:
    """Whether a node's mesh is bent by any of a skin's joints."""
    own = document["nodes"][node].get("skin")
    return own is not None and not set(skin["joints"]).isdisjoint(document["skins"][own]["joints"])
