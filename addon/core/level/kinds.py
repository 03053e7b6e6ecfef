"""Kinds of prop, their presets, and how a prop's kind is told from its names and its shape."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array, ratio
from ..mesh.base import STEM_SHARE, has_stem
from ..mesh.mesh import Mesh, per_mesh
from ..mesh.wheels import TREAD_SHARE, find_wheels
from ..place.options import Options


class Preset(NamedTuple):
    number: int  # Stored with operators, so it never changes.
    description: str
    options: Options  # Lengths are in metres.
    rooted: bool = False  # Under Auto it stands in the ground itself, and no daylight should show under it.


PRESETS = {
    "PROP": Preset(1, "Rests on the ground, tilted to its footprint", Options()),
    "TREE": Preset(2, "Stands upright, sunk until no daylight shows", Options("EMBED", "UPRIGHT", stack=False), True),
    "BUILDING": Preset(3, "Stands upright, sunk until no daylight shows", Options("EMBED", "UPRIGHT"), True),
    "VEHICLE": Preset(4, "Stands on its wheels", Options("WHEELS")),
    "RUBBLE": Preset(5, "Tips over into a stable pose", Options("SETTLE")),
    "FENCE": Preset(
        6, "Tilts along its length only, with no daylight under it", Options("EMBED", "PITCH", stack=False)
    ),
    "CAMERA": Preset(7, "Keeps its aim, at eye height over the ground", Options("ORIGIN", "KEEP", offset=1.7)),
    "POLE": Preset(8, "Stands upright, with its foot in the ground", Options("EMBED", "UPRIGHT"), True),
    "CHARACTER": Preset(9, "Stands upright on whatever is under it", Options("REST", "UPRIGHT")),
    "WALL": Preset(10, "Goes flat on the nearest wall", Options(toward="WALL")),
    "CEILING": Preset(11, "Hangs straight from the ceiling", Options(align="UPRIGHT", toward="UP")),
}

# English, German, French, Spanish, Italian, Portuguese, Russian, Chinese, Japanese and Korean, without accents.
# A word also matches with a plural ending; one that ends in `*` matches as a start. Earlier kinds win in one name.
WORDS = {
    "CEILING": "chandelier ceilinglamp ceilinglight ceilingfan pendant hanging kronleuchter deckenlampe lustre "
    "lampadario люстр* 吊灯 シャンデリア 샹들리에",
    "WALL": "mounted sconce painting poster walllamp walllight walltorch wallshelf wallclock wallsign wandlampe "
    "gemalde applique tableau cuadro quadro картин* 壁灯 壁掛け 벽등",
    "RUBBLE": "rubble debris schutt trummer gravats escombro macerie entulho обломк* 瓦砾 瓦礫 잔해",
    "PROP": "rock stone boulder pebble crate box chest barrel table chair stool bench bed pot potted vase log stump "
    "trunk wheel tire tyre wheelbarrow stair step tile bottle cup mug book stein fels kiste fass tisch stuhl rocher "
    "caisse tonneau roca caja barril roccia cassa pedra caixa камень ящик* бочк* 石 岩 箱 樽 바위 상자",
    "FENCE": "fence railing hedge palisade zaun cloture valla recinto cerca забор* 栅栏 フェンス 울타리",
    "VEHICLE": "car truck van bus suv taxi sedan tractor vehicle jeep motorcycle bicycle bike wagen lkw fahrzeug "
    "voiture camion coche carro macchina машин* грузовик* 车 車 トラック 자동차",
    "TREE": "tree palm cactus cacti bush shrub plant flower grass fern reed oak pine fir birch spruce willow maple "
    "mushroom baum baume tanne busch pflanze arbre buisson plante arbol arbusto planta albero pianta arvore дерев* "
    "куст* 树 樹 木 草 나무",
    "POLE": "pole post pillar column streetlight streetlamp lamppost signpost mast pylon turbine antenna hydrant "
    "laterne pfosten saule poteau lampadaire poste farola palo lampione столб* фонар* 柱 路灯 街灯 기둥 가로등",
    "BUILDING": "building house hut cabin shed barn tower church castle windmill warehouse garage shop temple "
    "haus gebaude turm maison batiment casa edificio torre дом здани* башн* 房 楼 家 建物 집 건물",
    "CHARACTER": "character person people man woman human mannequin* npc player hero enemy soldier skater figur mensch "
    "personnage homme femme personaje persona personaggio personagem персонаж* человек* 角色 人物 キャラ 캐릭터",
}
TALL_RATIO = 1.6  # Of height to width: something taller looks wrong unless it is upright.
VEHICLE_RATIO = 1.25  # A vehicle is this much longer than it is high.
ROUND_SHARE = 0.25  # A wheel is as long as it is high to within this share...
WHEEL_SHARE = 0.15  # ...and at least this share of the vehicle's height.
TRUNK_SHARE = 0.5  # Of a plant's base. Other plants may grow through all of it but this.
ROOTS_SHARES = (0.02, 0.3)  # A plant with this much of its height below its origin was modelled with roots.


def _pattern(words: str) -> re.Pattern[str]:
    def one(word: str) -> str:
        if unicodedata.east_asian_width(word[0]) == "W":  # These scripts have no spaces, and a noun's kind comes last.
            return _plain(word) + r"\b"
        return rf"\b{_plain(word[:-1])}" if word.endswith("*") else rf"\b{_plain(word)}(?:s|es)?\b"

    return re.compile("|".join(map(one, words.split())))


def _plain(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))


_PATTERNS = {kind: _pattern(words) for kind, words in WORDS.items()}


@lru_cache(maxsize=4096)
def kind_in_name(name: str) -> tuple[str, str] | None:
    """The kind that a name speaks of, and the word."""
    words = _plain(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", name)).split()
    text = " ".join([*words, *map("".join, pairwise(words))])  # "Street Light" is a streetlight.
    return next(((kind, found[0]) for kind, pattern in _PATTERNS.items() if (found := pattern.search(text))), None)


def kind_by_shape(mesh: Mesh, extent: Array, small: bool) -> tuple[str, str]:
    """The kind of a mesh that stands on its up axis and has these proportions (3,) in the world, and why.

    A `small` thing on a stem is a lamp or a glass, which must not take root through its table.
    """
    width, long, high = extent
    if high > 0 and has_stem(mesh) and high >= max(width, long):
        if small:
            return "CHARACTER", "it is small and stands on a thin stem"
        return ("POLE" if min(width, long) < STEM_SHARE * max(width, long) else "TREE"), "it stands on a thin stem"
    if high > TALL_RATIO * max(width, long) or (
        high > max(width, long) / VEHICLE_RATIO and high > 2 * TALL_RATIO * width
    ):
        return "CHARACTER", "it is tall and narrow"
    if long > VEHICLE_RATIO * high > 0 and _has_round_wheels(mesh):
        return "VEHICLE", "it has wheels"
    return "PROP", "nothing says what it is"


@per_mesh
def _has_round_wheels(mesh: Mesh) -> bool:
    wheels, high = find_wheels(mesh, None), np.ptp(mesh.bounds[:, 2])
    return len(wheels) > 1 and all(_is_wheel(wheel, high) for wheel in wheels)


def _is_wheel(mesh: Mesh, vehicle_height: float) -> bool:
    """Whether it is of a wheel's size, and touches the ground over less than its length, as a leg does not."""
    _, long, high = np.ptp(mesh.bounds, axis=0)
    tread = mesh.points[1, mesh.points[2] <= mesh.bounds[0, 2] + TREAD_SHARE * high]
    return bool(
        long > WHEEL_SHARE * vehicle_height
        and high < long / (1 - ROUND_SHARE)
        and np.ptp(tread) < (1 - ROUND_SHARE) * long
    )


def has_roots(bounds: Array) -> bool:
    """Whether a plant's box (2, 3) reaches below its origin as roots do."""
    return bool(ROOTS_SHARES[0] < ratio(-bounds[0, 2], np.ptp(bounds[:, 2])) < ROOTS_SHARES[1])
