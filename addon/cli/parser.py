"""The command's arguments. This works without Blender, so that --help does."""

import argparse
import math
from functools import partial
from pathlib import Path
from typing import Any

from .. import __version__
from ..core.place.options import DECLARED, Option, Options

FILE_HELP = "a .blend, .glb, .gltf, .fbx or .obj; inside Blender, the open file by default"
EXIT_HELP = "exit status: 0 clean; 1 errors, a collision, skipped props or nothing checked; 2 a mistake"

# The command starts with the sidebar's options. There, Check and Fix take only one of them.
PLACING_DEFAULTS = Options(**{name: each.sidebar for name, each in DECLARED.items() if each.sidebar is not None})
CHECKING_DEFAULTS = Options(instances=PLACING_DEFAULTS.instances)


def degrees(text: str, limit: int = 360) -> float:
    if not 0 <= float(text) <= limit:
        raise argparse.ArgumentTypeError(f"{text} is not an angle from 0 to {limit} degrees")
    return math.radians(float(text))


def placement_options(request: argparse.Namespace) -> Options:
    return Options(**{name: value for name, value in vars(request).items() if name in DECLARED})


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="groundsnap", description="Place and check props in level files.", epilog=EXIT_HELP
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, *sections: Any) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=summary, epilog=EXIT_HELP)
        own.add_argument("--json", action="store_true", help="print only JSON")
        for add in sections:
            add(own)
        return own

    placing, checking = partial(_placement, defaults=PLACING_DEFAULTS), partial(_placement, defaults=CHECKING_DEFAULTS)
    command("drop", "drop props onto the ground", _one_file, _output, _choice, placing)
    redrop = command("redrop", "seat again the props that were placed before", _one_file, _output, _choice)
    redrop.add_argument(
        "--keep-tweaks",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="keep a sink or tilt that was made by hand (default: on)",
    )

    follow = command("follow", "bake animated props onto the ground", _one_file, _output, _choice, placing)
    follow.add_argument("--frame-start", type=int, metavar="N", help="default: the scene's")
    follow.add_argument("--frame-end", type=int, metavar="N", help="default: the scene's")
    follow.add_argument("--step-height", type=float, metavar="LENGTH", help="highest step to climb (default: 0.5 m)")
    follow.add_argument("--smoothing", type=int, default=0, metavar="FRAMES", help="smooth over this many each way")

    collide = command("collide", "find where two objects collide", _output, _reading)
    collide.add_argument("words", nargs="*", metavar="FILE A B", help="the file and the names of two objects")
    collide.add_argument("--objects", action="extend", nargs="+", metavar="PATTERN", help="the two, instead of A and B")
    collide.add_argument(
        "--markers",
        type=str.upper,
        choices=["POINTS", "CONTACTS", "AVERAGE"],
        default="POINTS",
        help="the empties to write with --output",
    )
    collide.add_argument(
        "--direction",
        type=float,
        nargs=3,
        default=(0, 0, -1),
        metavar=("X", "Y", "Z"),
        help="the way A comes in (default: down)",
    )

    check = command("check", "list what is wrong with the props", _reading, _choice, _criteria, checking)
    check.add_argument("files", nargs="*", type=Path, metavar="FILE", help=FILE_HELP)
    check.add_argument("--junit", type=Path, metavar="XML", help="also write a JUnit report")
    check.add_argument("--write-baseline", type=Path, metavar="JSON", help="record today's findings")
    check.add_argument("--strict", action="store_true", help="also fail on warnings, and if not all was checked")
    command("fix", "mend the check's errors", _one_file, _output, _choice, _criteria, checking)

    demo = command("demo", "drop props on a generated level, and write a .blend and a picture")
    demo.add_argument(
        "--output", "-o", type=Path, default=Path("groundsnap-demo"), metavar="FOLDER", help="default: %(default)s"
    )
    return parser


def _one_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help=FILE_HELP)
    parser.add_argument("--moves", type=Path, metavar="JSON", help="list each moved object's matrix, before and after")
    _reading(parser)


def _reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--up", type=str.upper, choices=["Y", "Z"], help="the file's up axis (default: its format's)")
    parser.add_argument("--config", type=Path, metavar="TOML", help="default: the nearest groundsnap.toml")


def _output(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--output", "-o", type=Path, metavar="FILE", help="write the result, in the format of its extension"
    )
    either.add_argument("--in-place", action="store_true", help="overwrite the input")


def _choice(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("props and ground")
    group.add_argument("--terrain", action="append", metavar="PATTERN", help="objects or collections; may be repeated")
    group.add_argument("--objects", action="append", metavar="PATTERN", help="names, with * and ?; may be repeated")
    group.add_argument("--collection", metavar="NAME", help="only the props in this collection")


def _placement(parser: argparse.ArgumentParser, defaults: Options) -> None:
    group = parser.add_argument_group("placement (a prop's pinned rule beats these)")
    for name, option in DECLARED.items():
        default = getattr(defaults, name)
        text = option.help[0].lower() + option.help[1:]
        if isinstance(default, bool):
            text += " (default: on)" if default else " (default: off)"
        elif default is not None:
            text += f" (default: {default})"
        group.add_argument(f"--{name.replace('_', '-')}", default=default, help=text, **_parsing(option, default))


def _parsing(option: Option, default: Any) -> dict[str, Any]:
    """How argparse reads an option's value."""
    if option.choices is not None:
        return {"type": str.upper, "choices": list(option.choices)}
    if option.unit == "ANGLE":
        return {"type": partial(degrees, limit=90 if default is None else 360), "metavar": "DEGREES"}
    if option.unit is not None:
        return {"type": float, "metavar": "LENGTH" if option.unit == "DISTANCE" else "SHARE"}
    if isinstance(default, bool):
        return {"action": argparse.BooleanOptionalAction}
    return {"type": int, "metavar": "N"}


def _criteria(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tolerance", type=float, metavar="LENGTH", help="in scene units (default: 1 cm)")
    parser.add_argument("--buried", type=float, metavar="SHARE", help="of a prop's height (default: 0.5)")
    parser.add_argument("--clearance", type=float, metavar="LENGTH", help="the least gap between props")
    parser.add_argument("--baseline", type=Path, metavar="JSON", help="accept these findings, unless they are worse")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page with a map and pictures")
