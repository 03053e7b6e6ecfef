"""The level check as JUnit XML: a suite for each file, and a case for each prop."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ...files.disk import whole
from ..console import plain
from .result import LevelResult


def write_junit(path: Path, levels: list[LevelResult], strict: bool) -> None:
    root = Element("testsuites", name="groundsnap check")
    root.extend([_suite(level, strict) for level in levels])
    for element in (root, *root):
        for count, tag in [("tests", "testcase"), ("failures", "failure"), ("errors", "error")]:
            element.set(count, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    with whole(path) as scratch:
        ElementTree.ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)


def _suite(level: LevelResult, strict: bool) -> Element:
    suite = Element("testsuite", name=plain(level.file))

    def add_case(name: str) -> Element:
        return SubElement(suite, "testcase", classname=plain(level.file), name=plain(name))

    failures: dict[str, list[dict[str, Any]]] = {prop: [] for prop in level.props}
    for finding in level.failures(strict):
        failures.setdefault(finding["object"], []).append(finding)  # It may be a part of the ground.
    for name, findings in failures.items():
        case = add_case(name)
        if findings:
            lines = [plain(f"{name} {finding['text']}") for finding in findings]
            SubElement(case, "failure", type=findings[0]["kind"], message=lines[0]).text = "\n".join(lines)
    for each in level.skipped:
        SubElement(add_case(each["object"]), "error", message=plain(each["reason"]))
    if level.error:
        SubElement(add_case("read the file"), "error", message=plain(level.error))
    if level.shortfall:
        SubElement(add_case("check the level"), "failure", type="UNCHECKED", message=level.shortfall)
    return suite
