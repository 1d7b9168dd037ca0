"""A report as JUnit XML, which CI services show as tests."""

import os
from collections.abc import Iterable, Mapping
from xml.etree import ElementTree

from curvecheck.core.files import replacing
from curvecheck.core.terminal import without_controls


def write_junit(
    path: str | os.PathLike[str],
    passed: Iterable[tuple[str, str]],
    failed: Mapping[tuple[str, str], tuple[str, str]],
    output: str,
) -> None:
    """A case is a class and a name. A failed one has a headline and the full text."""
    cases = [*failed, *(case for case in passed if case not in failed)]
    counts = {"tests": str(len(cases)), "failures": str(len(failed)), "errors": "0"}
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(suites, "testsuite", {"name": "curvecheck", **counts})
    for kind, name in cases:
        about = {"classname": f"curvecheck.{kind}", "name": _legal(name)}
        case = ElementTree.SubElement(suite, "testcase", about)
        if (kind, name) in failed:
            headline, text = map(_legal, failed[kind, name])
            ElementTree.SubElement(case, "failure", message=headline).text = text
    ElementTree.SubElement(suite, "system-out").text = _legal(output)
    ElementTree.indent(suites)
    with replacing(path) as draft:
        ElementTree.ElementTree(suites).write(draft, encoding="utf-8", xml_declaration=True)


def _legal(text: str) -> str:
    """XML forbids control characters and two non-characters."""
    return without_controls(text).translate({0xFFFE: "\ufffd", 0xFFFF: "\ufffd"})
