"""What the project promises of every public function."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import curvecheck as cc

NAMES = [(cc, name) for name in cc.__all__] + [(cc.testing, name) for name in cc.testing.__all__]
NAMES += [(cc.Screen, name) for name in ("fit", "update", "find_outliers")]
FUNCTIONS = [getattr(*name) for name in NAMES if inspect.isroutine(getattr(*name))]
each_function = pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: f.__qualname__)


@pytest.fixture(scope="module")
def used_in_property_tests():
    used = set()
    for path in Path(__file__).parent.rglob("test_*.py"):
        parts = list(map(ast.unparse, ast.parse(path.read_bytes()).body))
        laws = " ".join(part for part in parts if "@given(" in part)
        words = set(re.findall(r"\w+", laws))
        helpers = [part for part in parts if re.match(r"(?:def )?(\w*)", part)[1] in words]
        used.update(re.findall(r"\.(\w+)", " ".join([laws, *helpers])))
    return used


@each_function
def test_has_a_property_test(function, used_in_property_tests):
    assert function.__name__ in used_in_property_tests


@each_function
def test_documents_every_parameter_its_result_a_reference_and_an_example(function):
    _, *parts = re.split(r"\n(\w+)\n-{3,}\n", inspect.getdoc(function))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert {"Parameters", "Returns", "References", "Examples"} <= sections.keys()
    listed = re.findall(r"\w+", " ".join(re.findall(r"(?m)^\S.*", sections["Parameters"])))
    assert set(listed) == inspect.signature(function).parameters.keys() - {"self"}
