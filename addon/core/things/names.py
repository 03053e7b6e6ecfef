"""What names say of things. The words are data, in the two tables here.

They are English, German, French, Spanish, Italian, Portuguese, Russian, Chinese, Japanese and Korean, without accents.
A word also matches with a plural ending, and one that ends in `*` matches as a start. In one name, earlier rows win.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

PIECE = "PIECE"  # A piece of something built. It has no kind of its own: a "Castle Door" is no building.

KIND_WORDS = {
    "CEILING": "chandelier ceilinglamp ceilinglight ceilingfan pendant hanging kronleuchter deckenlampe lustre "
    "lampadario люстр* 吊灯 シャンデリア 샹들리에",
    "WALL": "mounted sconce painting poster walllamp walllight walltorch wallshelf wallclock wallsign wandlampe "
    "gemalde applique tableau cuadro quadro картин* 壁灯 壁掛け 벽등",
    "RUBBLE": "rubble debris schutt trummer gravats escombro macerie entulho обломк* 瓦砾 瓦礫 잔해",
    "RUG": "rug carpet doormat teppich tapis alfombra tappeto tapete ковер ковр* 地毯 絨毯 ラグ 양탄자 카펫",
    PIECE: "stair staircase step tile roof door window wall beam plank bridge rotor treppe dach fenster mauer brucke "
    "escalier toit porte mur pont escalera techo puerta muro puente tetto porta telhado лестниц* крыш* двер* стен* "
    "屋顶 屋根 门 墙 계단 지붕",
    "PROP": "crate box chest barrel table chair stool bench bed pot potted vase log stump trunk wheel tire tyre "
    "wheelbarrow bottle cup mug book statue cage kiste fass tisch stuhl caisse tonneau caja barril cassa caixa "
    "ящик* бочк* 箱 樽 상자",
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
    "FLYING": "cloud bird seagull butterfly balloon airship blimp zeppelin drone spaceship satellite ufo sun moon "
    "flying floating pickup powerup collectible wolke vogel ballon nuage oiseau nube pajaro nuvola uccello nuvem "
    "passaro облак* птиц* 云 雲 鸟 鳥 구름",
    "BOAT": "boat ship canoe kayak raft yacht rowboat sailboat buoy schiff bateau barque barco barca navio лодк* "
    "корабл* 船 舟 ボート 보트",
    "ROCK": "rock stone boulder pebble stein fels felsen rocher pierre roca piedra roccia sasso pedra rocha камень "
    "камн* скал* 石 岩 바위",
}

# Each of these needs its shape to agree, as blender/level/helpers.py and things.py say.
THING_WORDS = {
    "NAVIGATION": "navmesh navigationmesh walkmesh",
    "VOLUME": "trigger volume killzone deathzone occluder",
    "SKY": "sky skybox skydome skysphere himmel ciel cielo ceu небо 天空 하늘",
    "GROUND": "terrain ground landscape floor road room cave cavern grotto tunnel dungeon cellar basement riverbed "
    "seabed lakebed riverbank boden gelande hohle grotte terreno suelo cueva grotta caverna земл* пещер* 地形 地面 "
    "洞窟 지형 동굴",
    "WATER": "water ocean sea lake river pond wasser meer fluss eau mer lac riviere agua lago rio acqua вод* мор* "
    "озер* рек* 水 水面 海 湖 川 河 물 바다",
}


class Word(NamedTuple):
    meaning: str  # Its row in a table.
    text: str


def _plain(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))


def _pattern(word: str) -> str:
    if unicodedata.east_asian_width(word[0]) == "W":  # These scripts have no spaces, and a noun's kind comes last.
        return _plain(word) + r"\b"
    if word.endswith("*"):
        return rf"\b{_plain(word[:-1])}"
    return rf"\b{_plain(word)}(?:s|es)?\b"


def _compiled(table: dict[str, str]) -> dict[str, re.Pattern[str]]:
    return {meaning: re.compile("|".join(map(_pattern, words.split()))) for meaning, words in table.items()}


_KINDS, _THINGS = _compiled(KIND_WORDS), _compiled(THING_WORDS)


def _first_word(patterns: dict[str, re.Pattern[str]], name: str) -> Word | None:
    words = _plain(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", name)).split()
    text = " ".join([*words, *map("".join, pairwise(words))])  # "Street Light" is a streetlight.
    for meaning, pattern in patterns.items():
        if found := pattern.search(text):
            return Word(meaning, found[0])
    return None


def unnumbered(name: str) -> str:
    """A name without the number that tells copies apart."""
    return name.rstrip("0123456789.")


@lru_cache(maxsize=4096)
def kind_in_name(name: str) -> Word | None:
    return _first_word(_KINDS, name)


@lru_cache(maxsize=16384)
def thing_in_name(name: str) -> Word | None:
    return _first_word(_THINGS, name)
