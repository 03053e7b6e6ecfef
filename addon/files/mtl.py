"""The material libraries that an OBJ names."""

import codecs
import os
import re
from pathlib import Path

# A name may hold spaces, so only the extension tells where the next one starts.
BETWEEN_NAMES = re.compile(r'(?:(?<=\.mtl)|(?<=\.mtl"))\s+', re.IGNORECASE)
OPTION = rb"-(?:imfchan|type)[ \t]+\S+[ \t]+|-\w+[ \t]+(?:(?:on|off|[-+.\de]+)[ \t]+)+"
# A statement that names a texture: its keyword and options, and then the file.
TEXTURE = re.compile(rb"^([ \t]*(?:map_\w+|bump|disp|refl|norm)[ \t]+(?:%b)*)([^\r\n]+)" % OPTION, re.I | re.M)


def libraries(names: str, folder: Path) -> list[Path]:
    """The files of one `mtllib` statement, for an OBJ in the folder."""
    return [_file(name, folder) for name in BETWEEN_NAMES.split(names.strip()) if name]


def copy_library(library: Path, copy: Path) -> None:
    """Blender reads only libraries that are beside the OBJ. The copy names its textures by absolute paths."""

    def with_absolute_path(statement: re.Match[bytes]) -> bytes:
        return statement[1] + os.fsencode(_file(os.fsdecode(statement[2]), library.parent))

    text = b"\n".join(library.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines())
    copy.write_bytes(TEXTURE.sub(with_absolute_path, text) + b"\n")


def _file(name: str, folder: Path) -> Path:
    return folder / name.strip().strip('"').replace("\\", "/")
