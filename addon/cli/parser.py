"""The command's arguments. This works without Blender, so that --help does."""

import argparse
import math
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from .. import __version__
from ..core.place.options import DECLARED, Options

FILE_HELP = "a .blend, .glb, .gltf, .fbx or .obj; inside Blender, the open file by default"
EXIT_HELP = "exit status: 0 clean; 1 errors, a collision or skipped props; 2 a mistake"


def degrees(text: str, limit: int = 360) -> float:
    if not 0 <= float(text) <= limit:
        raise argparse.ArgumentTypeError(f"{text} is not an angle from 0 to {limit} degrees")
    return math.radians(float(text))


def placement_options(request: argparse.Namespace) -> Options:
    given = {field.name: getattr(request, field.name, None) for field in fields(Options)}
    return Options(**{name: value for name, value in given.items() if value is not None})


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

    command("drop", "drop props onto the ground", _one_file, _output, _choice, _placement)
    redrop = command("redrop", "seat again the props that were placed before", _one_file, _output, _choice)
    redrop.add_argument("--keep-tweaks", action="store_true", help="keep a sink or tilt that was made by hand")

    follow = command("follow", "bake animated props onto the ground", _one_file, _output, _choice, _placement)
    follow.add_argument("--frame-start", type=int, metavar="N", help="default: the scene's")
    follow.add_argument("--frame-end", type=int, metavar="N", help="default: the scene's")
    follow.add_argument("--step-height", type=float, metavar="LENGTH", help="highest step to climb (default: 0.5 m)")
    follow.add_argument("--smoothing", type=int, default=0, metavar="FRAMES", help="smooth over this many each way")

    collide = command("collide", "find where two objects collide", _output, _up)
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

    check = command("check", "list what is wrong with the props", _up, _choice, _criteria, _placement)
    check.add_argument("files", nargs="*", type=Path, metavar="FILE", help=FILE_HELP)
    check.add_argument("--junit", type=Path, metavar="XML", help="also write a JUnit report")
    check.add_argument("--write-baseline", type=Path, metavar="JSON", help="record today's findings")
    check.add_argument("--baseline", type=Path, metavar="JSON", help="list only findings that are new or worse")
    check.add_argument("--strict", action="store_true", help="also fail on warnings, and if not all was checked")
    command("fix", "mend the check's errors", _one_file, _output, _choice, _criteria, _placement)

    demo = command("demo", "drop props on a generated level, and write a .blend and a picture")
    demo.add_argument(
        "--output", "-o", type=Path, default=Path("groundsnap-demo"), metavar="FOLDER", help="default: %(default)s"
    )
    return parser


def _one_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help=FILE_HELP)
    parser.add_argument("--moves", type=Path, metavar="JSON", help="list each moved object's matrix, before and after")
    _up(parser)


def _up(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--up", type=str.upper, choices=["Y", "Z"], help="the file's up axis (default: its format's)")


def _output(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--output", "-o", type=Path, metavar="FILE", help="write the result, in the format of its extension"
    )
    either.add_argument("--in-place", action="store_true", help="overwrite the input")


def _choice(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("props and ground")
    group.add_argument("--config", type=Path, metavar="TOML", help="default: the nearest groundsnap.toml")
    group.add_argument("--terrain", metavar="NAME", help="an object or collection")
    group.add_argument("--objects", action="append", metavar="PATTERN", help="names, with * and ?; may be repeated")
    group.add_argument("--collection", metavar="NAME", help="only the props in this collection")


def _placement(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("placement (a prop's pinned rule beats these)").add_argument
    for each in fields(Options):
        option, how = DECLARED[each.name], dict[str, Any]()
        if option.choices is not None:
            how = {"type": str.upper, "choices": list(option.choices)}
        elif option.unit == "ANGLE":
            how = {"type": partial(degrees, limit=90 if each.default is None else 360), "metavar": "DEGREES"}
        elif option.unit is not None:
            how = {"type": float, "metavar": "LENGTH" if option.unit == "DISTANCE" else "SHARE"}
        else:
            how = (
                {"action": argparse.BooleanOptionalAction}
                if isinstance(each.default, bool)
                else {"type": int, "metavar": "N"}
            )
        default = {True: "on", False: "off"}[each.default] if isinstance(each.default, bool) else each.default
        text = option.help[0].lower() + option.help[1:] + f" (default: {default})" * (default is not None)
        add(f"--{each.name.replace('_', '-')}", help=text, **how)


def _criteria(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tolerance", type=float, metavar="LENGTH", help="in scene units (default: 1 cm)")
    parser.add_argument("--buried", type=float, metavar="SHARE", help="of a prop's height (default: 0.5)")
    parser.add_argument("--clearance", type=float, metavar="LENGTH", help="the least gap between props")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page with a map and pictures")
