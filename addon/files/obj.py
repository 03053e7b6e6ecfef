"""Wavefront OBJ. Only the `v` and `vn` lines of moved objects are written anew."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object

from ..blender import current
from ..core.arrays import Array, least, length, unit
from . import disk, mtl
from .source import OPS, Moves, Source, turns

# A statement: what comes before its fields, its keyword, the fields, and the comment and line break after them.
STATEMENT = re.compile(r"(\ufeff?[ \t]*([^\s#]*)[ \t]*)((?:[^\r\n#\\]+|\\\r?\n|\\)*)([^\r\n]*(?:\r\n|\r|\n|\Z))")
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
THREE_NUMBERS = re.compile(rf"({NUMBER})\s+({NUMBER})\s+({NUMBER})(?!\S)(.*)", re.DOTALL | re.ASCII)
CORNER = re.compile(r"(-?\d{1,12})(?:/-?\d*(?:/(-?\d{0,12}))?)?", re.ASCII)
KEYWORD = re.compile(r"\w*", re.ASCII)
CONTINUED = re.compile(r"\\\r?\n")
FEWEST_CORNERS = {"f": 3, "l": 2, "p": 1}
DIGITS = 6  # After the point, for a mesh of a metre or more; smaller meshes get more.


class Obj(Source):
    suffixes = (".obj",)
    lost_on_import = "comments and groups"

    def read(self, scratch: Path) -> None:
        try:
            text = self.path.read_bytes().decode()
        except UnicodeDecodeError as cause:
            raise self.refusal(f"it is not UTF-8 text, at byte {cause.start:,}. Save it as UTF-8") from None
        self._statements = STATEMENT.findall(text)[:-1]
        self._keyword = keyword = np.array([each[1][:16] for each in self._statements], str)
        self._fields = [CONTINUED.sub(" ", each[2]).strip() for each in self._statements]
        for word in np.unique(keyword):
            if not KEYWORD.fullmatch(word):
                raise self._refusal_at(int((keyword == word).argmax()), "is no OBJ statement")
        naming, names = self._read_names()
        self._rows = {word: np.flatnonzero(keyword == word) for word in ("v", "vn")}
        self._values = {word: self._vectors(rows) for word, rows in self._rows.items()}
        self._read_elements()
        self._require_last_line_whole()
        self._import(scratch / "level.obj", naming, names)

    def _read_names(self) -> tuple[Array, list[str]]:
        """Find the object that each statement belongs to. Returns the rows that name one, and the names by number."""
        keyword = self._keyword
        groups = {self._name(row) for row in np.flatnonzero(keyword == "g").tolist()}
        objects = np.count_nonzero(keyword == "o")
        by_group = objects == 0 or (objects == 1 and len(groups) > 1)
        naming = np.flatnonzero(np.isin(keyword, ["o", "g"] if by_group else ["o"]))
        names = [self.path.stem, *(self._name(row) for row in naming.tolist())]
        number = np.arange(len(names))
        if by_group:  # An `o` always starts a new object, but a group may be taken up again.
            first = {name: index for index, name in reversed(list(enumerate(names)))}
            number = np.array([first[name] for name in names])
        self._owner = number[np.searchsorted(naming, np.arange(len(keyword)), "right")]
        return naming, names

    def _name(self, row: int) -> str:
        return "".join(self._statements[row][2:]).strip() or self.path.stem

    def _refusal_at(self, row: int, cause: str) -> Exception:
        before = "".join(each[0] + each[2] + each[3] for each in self._statements[:row])
        head, _, fields, _ = self._statements[row]
        return self.refusal(f"line {len(before.splitlines()) + 1:,}, {(head + fields)[:60]!r}, {cause}")

    def _vectors(self, rows: Array) -> Array:
        found: list[Any] = [THREE_NUMBERS.match(self._fields[row]) for row in rows.tolist()]
        if None in found:
            row = rows[found.index(None)]
            comma = "," in self._fields[row]
            raise self._refusal_at(row, "has commas. Write decimals with a point" if comma else "lacks three numbers")
        return np.array([each.group(1, 2, 3) for each in found], float).reshape(-1, 3)

    def _read_elements(self) -> None:
        """Find which object uses each vertex and normal."""
        rows = np.flatnonzero(np.isin(self._keyword, list(FEWEST_CORNERS)))
        words = [self._fields[row].split() for row in rows.tolist()]
        counts = np.array(list(map(len, words)), int)
        for word, fewest in FEWEST_CORNERS.items():
            for short in rows[(self._keyword[rows] == word) & (counts < fewest)]:
                raise self._refusal_at(short, "has too few corners. The file may be cut off")
        row = np.repeat(rows, counts)
        corners: list[Any] = [CORNER.fullmatch(word) for each in words for word in each]
        if None in corners:
            raise self._refusal_at(row[corners.index(None)], "has a corner that is no index")
        self._uses = {}
        for group, word in enumerate(("v", "vn"), 1):
            index = np.array([each[group] or 0 for each in corners], np.int64)
            own, index = (row, index) if word == "v" else (row[index != 0], index[index != 0])
            index = np.where(index < 0, np.searchsorted(self._rows[word], own) + index, index - 1)
            for missing in own[(index < 0) | (index >= len(self._rows[word]))]:
                raise self._refusal_at(missing, f"names a '{word}' that the file lacks")
            self._uses[word] = self._owner[own], index

    def _require_last_line_whole(self) -> None:
        """With no line break at the end, only a last face like the one before it, and no spare vertex, will do."""
        last = len(self._statements) - 1
        if last < 0 or self._statements[last][3] or not self._keyword[last]:
            return
        before, final = (re.sub(r"[-\d]+", "0", self._fields[row]) for row in (last - 1, last))
        if self._keyword[last] != "f" or before != final or len(np.unique(self._uses["v"][1])) < len(self._rows["v"]):
            raise self._refusal_at(last, "has no end, so the file may be cut off. If it is whole, add a line break")
        self.notes.append("The file's last line has no line break. It was taken to be whole")

    def _import(self, copy: Path, naming: Array, names: list[str]) -> None:
        """Blender reads a plain copy, in which each object is named by its number."""
        lines = [f"{word} {fields}" for (_, word, _, _), fields in zip(self._statements, self._fields)]
        for row in np.flatnonzero(self._keyword == "mtllib").tolist():
            lines[row] = self._copy_libraries(row, copy.parent)
        for row in np.flatnonzero(self._keyword == "g").tolist():
            lines[row] = ""
        for row in naming.tolist():
            lines[row] = f"o {self._owner[row]}" if row == 0 or self._owner[row] != self._owner[row - 1] else ""
        copy.write_text("\n".join(["o 0", *lines, ""]), encoding="utf-8")
        axes = {"up_axis": "Z", "forward_axis": "Y"} if self.up == "Z" else {}
        self.run_importer(OPS.wm.obj_import, copy, **axes)
        self._number = {obj: int(obj.name.partition(".")[0]) for obj in current.scene().objects}
        self._objects: dict[int, Object] = {}
        for obj, number in self._number.items():
            obj.name = f"\t{obj.name}"  # Out of the way of names that are numbers.
            if self._objects.setdefault(number, obj) != obj:
                obj.parent, obj.rotation_euler = self._objects[number], (0, 0, 0)
                self.immovable[obj] = "it is only a part of its group"
        for obj, number in sorted(self._number.items(), key=lambda item: (item[0].parent is not None, item[1])):
            obj.name = obj.data.name = names[number]  # type: ignore[union-attr]
        self.unturnable |= dict.fromkeys(self._sharing("vn"), "shares its normals with other objects in the file")
        self.immovable |= dict.fromkeys(self._sharing("v"), "it shares vertices with another object in the file")

    def _libraries(self, row: int) -> list[Path]:
        return mtl.libraries(self._fields[row], self.path.resolve().parent)

    def _copy_libraries(self, row: int, scratch: Path) -> str:
        """Returns the statements that name the copies."""
        statements = []
        for number, library in enumerate(self._libraries(row)):
            if library.is_file():
                copy = scratch / f"materials-{row}-{number}.mtl"
                mtl.copy_library(library, copy)
                statements.append(f"mtllib {copy.name}")
            else:
                self.conversion_notes.append(f"'{library.name}' does not exist, so its materials are lost")
        return "\n".join(statements)

    def _sharing(self, word: str) -> list[Object]:
        owner, index = self._uses[word]
        count = len(self._rows[word])
        shared = least(index, owner, count) != -least(index, -owner, count)
        return [self._objects[number] for number in np.unique(owner[shared[index]]) if number in self._objects]

    def write_moves(self, moves: Moves, output: Path) -> None:
        statements = [list(each) for each in self._statements]
        change, moved = np.tile(np.eye(4), (self._owner.max() + 1, 1, 1)), np.zeros((2, self._owner.max() + 1), bool)
        for obj, matrix in moves.items():
            change[self._number[obj]], moved[:, self._number[obj]] = matrix, (True, turns(np.eye(4), matrix))
        for word, changed in zip(("v", "vn"), moved):
            owner, index = self._uses[word]
            index, first = np.unique(index[changed[owner]], return_index=True)
            matrix, old = change[owner[changed[owner]][first]], self._values[word][index]
            new = np.einsum("nij,nj->ni", matrix[:, :3, :3], old)
            new = new + matrix[:, :3, 3] if word == "v" else unit(new) * length(old)[:, None]
            digits = DIGITS - int(np.clip(np.log10(np.abs(new).max(initial=1e-30)), -DIGITS, 0))
            for row, (x, y, z) in zip(self._rows[word][index].tolist(), new.tolist()):
                fields: Any = THREE_NUMBERS.match(CONTINUED.sub(" ", statements[row][2]))
                statements[row][2] = f"{x:.{digits}f} {y:.{digits}f} {z:.{digits}f}{fields[4]}"
        folder = output.resolve().parent
        if folder != self.path.resolve().parent:
            for row in np.flatnonzero(self._keyword == "mtllib").tolist():
                statements[row][2] = " ".join(disk.relative(library, folder) for library in self._libraries(row))
        disk.write(output, "".join(head + fields + end for head, _, fields, end in statements).encode())
