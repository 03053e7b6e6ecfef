"""The textures of a level that is written in another format. No output names them by an absolute path."""

import shutil
from pathlib import Path
from typing import Any

import bpy

from . import disk


def used_images() -> list[Any]:
    trees = [material.node_tree for material in bpy.data.materials if material.users and material.node_tree]
    images = [getattr(node, "image", None) for tree in trees for node in tree.nodes]
    return [image for image in dict.fromkeys(images) if image is not None]


def is_missing(image: Any) -> bool:
    return image.packed_file is None and not _file_of(image).is_file()


def refer_from(folder: Path) -> None:
    """Name each texture as a .blend in this folder would."""
    for image in used_images():
        if image.filepath_raw:
            image.filepath_raw = "//" + disk.relative(_file_of(image), folder)


def copy_into(folder: Path) -> None:
    """Put each texture in a new folder, packed ones too, and have the materials use it from there."""
    taken: set[str] = set()
    for image in used_images():
        file = _file_of(image)
        wanted = Path(file.name if file.suffix else f"{bpy.path.clean_name(image.name)}.{image.file_format.lower()}")
        name = next(f"{stem}{wanted.suffix}" for stem in disk.variants(wanted.stem) if stem.casefold() not in taken)
        taken.add(Path(name).stem.casefold())
        if not is_missing(image):
            folder.mkdir(exist_ok=True)
            if image.packed_file is None:
                shutil.copyfile(file, folder / name)
            else:
                (folder / name).write_bytes(image.packed_file.data)
                image.unpack(method="REMOVE")
        image.filepath_raw = str(folder / name)


def _file_of(image: Any) -> Path:
    return Path(bpy.path.abspath(image.filepath_raw, library=image.library))
