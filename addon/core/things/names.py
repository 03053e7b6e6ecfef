"""What names say of things. The words are in words.toml."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

PIECE = "PIECE"  # The row of the words for pieces of something built.
# 3ds Max calls every new cube Box001, Box002 and so on, whatever it is then made into.
DEFAULT_NAME = re.compile(r"Box(0\d|\d{3})(\.\d+)?")


class Word(NamedTuple):
    meaning: str  # Its row in a table.
    text: str


def _plain(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))


def words_in(name: str) -> list[str]:
    """In lower case, and without accents or numbers."""
    return _plain(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", name)).split()


class Vocabulary:
    """One table of words.toml."""

    def __init__(self, rows: dict[str, str]) -> None:
        self._order = list(rows)
        self._whole: dict[str, str] = {}
        self._starts: dict[str, str] = {}
        self._ends: dict[str, str] = {}
        for meaning, words in reversed(rows.items()):
            for word in words.split():
                # These scripts have no spaces, and a noun's kind comes last.
                if unicodedata.east_asian_width(word[0]) == "W":
                    self._ends[_plain(word)] = meaning
                elif word.endswith("*"):
                    self._starts[_plain(word[:-1])] = meaning
                else:
                    self._whole |= dict.fromkeys((_plain(word) + ending for ending in ("", "s", "es")), meaning)

    def find(self, name: str) -> Word | None:
        words = words_in(name)
        # A plural ending is no second word: "Wall S" is only a wall.
        pairs = [first + second for first, second in pairwise(words) if len(second) > 2]
        found = [Word(self._whole[pair], pair) for pair in pairs if pair in self._whole]
        found = found or [match for word in words for match in self._matches(word)]
        return min(found, key=lambda word: self._order.index(word.meaning), default=None)

    def _matches(self, word: str) -> list[Word]:
        if word in self._whole:
            return [Word(self._whole[word], word)]
        starts = [Word(meaning, start) for start, meaning in self._starts.items() if word.startswith(start)]
        return starts + [Word(meaning, end) for end, meaning in self._ends.items() if word.endswith(end)]


_TABLES = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
VOCABULARIES = {table: Vocabulary(rows) for table, rows in _TABLES.items()}


def unnumbered(name: str) -> str:
    """A name without the number that tells copies apart. Nothing is left of a name that says nothing."""
    return "" if name.startswith("Box") and DEFAULT_NAME.fullmatch(name) else name.rstrip("0123456789.")


@lru_cache(maxsize=4096)
def kind_in_name(name: str) -> Word | None:
    return VOCABULARIES["kinds"].find(name)


@lru_cache(maxsize=16384)
def thing_in_name(name: str) -> Word | None:
    return VOCABULARIES["things"].find(name)


@lru_cache(maxsize=16384)
def place_in_name(name: str) -> str | None:
    """DOOR, ROAD, or OTHER for a name that rules both out."""
    word = VOCABULARIES["places"].find(name)
    return None if word is None else word.meaning


def ends_in_a_part(name: str, kind: Word) -> bool:
    """Whether a word for a part follows the one that tells its kind."""
    return _ends_in_a_part(unnumbered(name), kind.text)


@lru_cache(maxsize=4096)
def _ends_in_a_part(name: str, kind: str) -> bool:
    last = words_in(name)[-1]
    part = VOCABULARIES["parts"].find(last)
    return part is not None and part.meaning == "PART" and not kind.endswith(last)


@lru_cache(maxsize=4096)
def names_a_room(name: str) -> bool:
    return VOCABULARIES["interiors"].find(name) is not None
