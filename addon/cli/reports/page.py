"""The check as one self-contained HTML page."""

from base64 import b64encode
from html import escape
from pathlib import Path

from ...files import disk
from ..console import plain
from .result import LevelResult, name_in

STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; margin: 2em auto; max-width: 68em; padding: 0 1em; color: #222 }
h2, p, li { overflow-wrap: anywhere }
.map { position: relative; max-width: 720px } .map img { width: 100%; display: block }
.map a { position: absolute; transform: translate(-50%, -120%); text-decoration: none }
.ERROR, .WARNING { border-radius: 1em; padding: 0 .45em; font-size: 12px; font-weight: 600 }
.WARNING { background: #fd5; color: #000 }
.ERROR { background: #c21; color: #fff; z-index: 1 }
.findings { display: grid; grid-template-columns: repeat(auto-fill, 240px); gap: 1.5em; margin-top: 1.5em }
figure { margin: 0 } figure:target { outline: 3px solid #28f }
"""


def write_page(path: Path, levels: list[LevelResult]) -> None:
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>Level check</title><style>{STYLE}</style>'
    sections = (_section(number, level) for number, level in enumerate(levels))
    disk.write(path, "\n".join([head, "<h1>Level check</h1>", *sections, "</html>\n"]).encode())


def _text(words: str) -> str:
    return escape(plain(words))


def _image(picture: bytes, meaning: str) -> str:
    return f'<img alt="{_text(meaning)}" src="data:image/png;base64,{b64encode(picture).decode()}">'


def _section(number: int, level: LevelResult) -> str:
    notes = level.notes + [f"'{each['object']}' was not checked: {each['reason']}" for each in level.skipped]
    pictures, marks, figures = level.pictures, [], []
    if pictures and len(pictures.close_ups) < len(level.findings):
        notes = [*notes, f"Only the first {len(pictures.close_ups):,} findings have pictures"]
    for index, finding in enumerate(level.findings):
        name = name_in(finding)
        badge, anchor = f'class="{finding["severity"]}"', f"finding-{number}-{index + 1}"
        picture = ""
        if pictures and index < len(pictures.close_ups):
            left, top = pictures.marks[index]
            marks.append(f'<a {badge} href="#{anchor}" style="left: {left:.2%}; top: {top:.2%}">{index + 1}</a>')
            picture = _image(pictures.close_ups[index], f"{name} in red")
        label = f"<span {badge}>{index + 1} {finding['severity'].title()}</span>"
        caption = f"{label} <b>{_text(name)}</b> {_text(finding['text'])}"
        figures.append(f'<figure id="{anchor}">{picture}<p>{caption}</p></figure>')
    overview = (
        f'<div class="map">{_image(pictures.map, "The level from above")}{"".join(marks)}</div>' if pictures else ""
    )
    listed = "".join(f"<li>{_text(note)}</li>" for note in notes)
    title = f"<h2>{_text(level.file)}</h2><p>{_text(level.error or level.summary)}</p><ul>{listed}</ul>"
    return f'{title}{overview}<div class="findings">{"".join(figures)}</div>'
