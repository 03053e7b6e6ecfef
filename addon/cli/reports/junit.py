"""The level check as JUnit XML: a suite for each file, and a case for each prop."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...files.disk import whole
from ..console import plain
from .result import LevelResult


def write_junit(path: Path, levels: list[LevelResult], strict: bool) -> None:
    root = ElementTree.Element("testsuites", name="groundsnap check")
    for level in levels:
        name = plain(level.file)
        suite = ElementTree.SubElement(root, "testsuite", name=name)
        cases = {
            prop: ElementTree.SubElement(suite, "testcase", classname=name, name=plain(prop)) for prop in level.props
        }
        texts: dict[str, list[dict[str, Any]]] = {}
        for finding in level.findings if strict else level.errors:
            texts.setdefault(finding["object"], []).append(finding)
        for prop, findings in texts.items():
            lines = [plain(f"{prop} {finding['text']}") for finding in findings]
            if prop not in cases:  # A part of the ground.
                cases[prop] = ElementTree.SubElement(suite, "testcase", classname=name, name=plain(prop))
            ElementTree.SubElement(cases[prop], "failure", type=findings[0]["kind"], message=lines[0]).text = "\n".join(
                lines
            )
        errors = [(each["object"], each["reason"]) for each in level.skipped]
        errors += [("read the file", level.error)] if level.error else []
        for case, message in errors:
            ElementTree.SubElement(
                ElementTree.SubElement(suite, "testcase", classname=name, name=plain(case)),
                "error",
                message=plain(message),
            )
        suite.attrib.update(tests=str(len(suite)), failures=str(len(texts)), errors=str(len(errors)))
    for count in ("tests", "failures", "errors"):
        root.set(count, str(sum(int(suite.attrib[count]) for suite in root)))
    ElementTree.indent(root)
    with whole(path) as scratch:
        ElementTree.ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)
