"""The command's arguments. This works without Blender, so that --help does."""

import argparse
import math
from dataclasses import fields
from pathlib import Path
from typing import Any

from .. import __version__
from ..geometry.options import ALIGNMENTS, CONTACTS, UP_AXES, Options

FILE_HELP = "a .blend, .glb, .gltf, .fbx or .obj; inside Blender, the open file by default"
EXIT_HELP = "exit status: 0 clean; 1 findings, a collision or skipped props; 2 a mistake"


def degrees(text: str, limit: int = 360) -> float:
    if not 0 <= float(text) <= limit:
        raise argparse.ArgumentTypeError(f"{text} is not an angle from 0 to {limit} degrees")
    return math.radians(float(text))


def tilt(text: str) -> float:
    return degrees(text, 90)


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
    command("redrop", "seat again the props that were placed before", _one_file, _output, _choice)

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

    check = command("check", "list floating, buried, overlapping and groundless props", _up, _choice, _placement)
    check.add_argument("files", nargs="*", type=Path, metavar="FILE", help=FILE_HELP)
    check.add_argument("--tolerance", type=float, metavar="LENGTH", help="in scene units (default: 1 cm)")
    check.add_argument("--buried", type=float, default=0.5, metavar="SHARE", help="of a prop's height (default: 0.5)")
    check.add_argument("--junit", type=Path, metavar="XML", help="also write a JUnit report")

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
    group.add_argument("--terrain", metavar="NAME", help="an object or collection")
    group.add_argument("--objects", action="append", metavar="PATTERN", help="names, with * and ?; may be repeated")
    group.add_argument("--collection", metavar="NAME", help="only the props in this collection")


def _placement(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("placement (a prop's pinned rule beats these)").add_argument
    add("--contact", type=str.upper, choices=CONTACTS, help="how props meet the ground (default: REST)")
    add("--align", type=str.upper, choices=ALIGNMENTS, help="how they tilt (default: FOOTPRINT)")
    add("--align-factor", type=float, metavar="SHARE", help="how far to tilt, from 0 to 1")
    add("--max-tilt", type=tilt, metavar="DEGREES", help="tilt no further from upright")
    add("--max-slope", type=tilt, metavar="DEGREES", help="skip props over steeper ground")
    add("--offset", type=float, metavar="LENGTH", help="raise after contact, in scene units")
    add("--stack", action=argparse.BooleanOptionalAction, help="land on props that start underneath (default: on)")
    add("--together", action="store_true", help="move the props as one rigid body")
    add("--random-yaw", type=degrees, metavar="DEGREES", help="turn each prop by up to this, either way")
    add("--seed", type=int, metavar="N", help="picks other random angles")
    add("--up-axis", type=str.upper, choices=UP_AXES, help="the props' own up (default: AUTO)")
