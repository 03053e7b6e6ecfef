"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.tolerances import GroundSnapError


def require_writable(path: Path, inputs: list[Path]) -> None:
    if not path.absolute().parent.is_dir():
        raise GroundSnapError(f"'{path}' cannot be written: its folder does not exist")
    if path.is_dir():
        raise GroundSnapError(f"'{path}' cannot be written: it is a folder")
    if any(
        path.resolve() == each.resolve() or (path.exists() and each.exists() and path.samefile(each)) for each in inputs
    ):
        raise GroundSnapError(f"'{path}' is the input or another output. To overwrite a level, use --in-place")


def beside(path: Path) -> Path:
    """A free name in the same folder. What `tempfile` makes is private, and on Windows stays so when moved."""
    return path.with_name(f".groundsnap-{secrets.token_hex(6)}{path.suffix.lower()}")


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A scratch path that takes the file's place only if all goes well. A link stays a link, and permissions stay."""
    target = path.resolve()
    scratch = beside(target.with_suffix(path.suffix))
    try:
        yield scratch
        with scratch.open("r+b") as file:
            # Some of Blender's exporters ignore a full disk. It then has no room for one byte more either.
            size = file.seek(0, os.SEEK_END)
            file.write(b"\n")
            file.truncate(size)
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        os.replace(scratch, target)
    except OSError as cause:
        raise GroundSnapError(f"'{path}' cannot be written: {cause.strerror or cause}") from None
    finally:
        for leftover in target.parent.glob(f"{scratch.name}*"):
            leftover.unlink()


def write(path: Path, content: bytes) -> None:
    with whole(path) as scratch:
        scratch.write_bytes(content)


def relative(file: Path, folder: Path) -> str:
    """How a file in the folder refers to another file."""
    return Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()
