"""Writing a file whole or not at all."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ..core.tolerances import GroundSnapError

WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def require_writable(path: Path, inputs: list[Path]) -> None:
    if not path.absolute().parent.is_dir():
        raise GroundSnapError(f"'{path}' cannot be written: its folder does not exist")
    if path.is_dir():
        raise GroundSnapError(f"'{path}' cannot be written: it is a folder")
    if any(_same_file(path, each) for each in inputs):
        raise GroundSnapError(f"'{path}' is the input or another output. To overwrite a level, use --in-place")
    # A file is replaced rather than opened, so the system would not object. Nor does it ever object to root.
    if path.exists() and not (path.stat().st_mode & WRITE_BITS and os.access(path, os.W_OK)):
        raise GroundSnapError(f"'{path}' cannot be written: it is read-only. Check it out, or make it writable")


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def variants(name: str) -> Iterator[str]:
    """A name, and then numbered ones to use if that is taken."""
    yield name
    yield from (f"{name}-{number}" for number in count(2))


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
