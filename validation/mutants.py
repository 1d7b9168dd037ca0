"""The ways in which ``mutations.py`` breaks the statistical code."""

import ast
import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "src" / "curvecheck"
STATISTICAL = (
    "significance/**/*.py", "outliers/**/*.py", "robust/*.py", "gates/limits/*.py",
    "gates/checks/*.py", "properties/*.py", "embedding/scores/*.py", "neighbours/*.py",
    "summaries/*.py", "core/distributions.py", "core/multiplicity.py", "core/whitening.py",
)  # fmt: skip
WORDS_AND_PICTURES = ("plot", "plot_data", "result", "manova_result", "labelling")
# These bound the time, the memory, the printout or the rounding error, and are not meant to matter.
NOT_STATISTICAL = re.compile(
    r"_?(BLOCK_CELLS|HUDDLE_CELLS|SHORT_ROW|CLUSTER_TASKS|STRIPES|CROWDED|LEAST_TREE_ROWS|SMALL_TABLE_CELLS"
    r"|MOST_(COMPARED|TREE_DIMENSIONS|JOINT_COLUMNS|STEPS|ROUNDS|HALVINGS|CELLS|NUMBERS|RANKS"
    r"|CONTRASTS|PARAMETERS|GROUPS|COLUMNS|ROWS|FINGERPRINTS|\w+_(ROWS|COLUMNS|PAIRS|QUERIES)"
    r"|PRINTED|NAMED|DRAWN|LISTED|POINTS|PAIR_BANDS|ROWS_TO_RESAMPLE|ROWS_WITH_QUERIES)"
    r"|ROWS_FOR_SERIAL_CHECK|SCALE_ROWS|SCALE_SAMPLE|ALL_PAIRS_UP_TO|ENOUGH_POINTS|HIGHEST|DRAWN_\w+|SLICES"
    r"|ROUNDING|FARTHEST|UNSQUARABLE|LARGEST_SIZE|NEGLIGIBLE|SAME|SAFE_EXPONENT|CONVERGED|FLAT"
    r"|LEAST_VARIANCE|ENTROPY_ERROR|BLURRED|TIE_BREAK|ANY_LEVEL|NEARLY_NORMAL|NO_POPULATION|UP|BOTH)"
)
SWAPS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
REVERSALS = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}


@dataclass(frozen=True)
class Mutant:
    path: Path
    line: int
    change: str
    name: str
    """The same while its statement is unchanged, wherever that moves in the file."""
    source: str
    lines: tuple[tuple[Path, int], ...]
    """A test can notice the mutant only if it runs one of these."""
    constant: str = ""
    """With its file, if it is a named constant that is moved."""

    @property
    def folder(self):
        return self.path.relative_to(PACKAGE).parts[0]

    @property
    def place(self):
        return f"{self.path.relative_to(PACKAGE)}:{self.line}"

    def undone(self):
        return replace(self, source=self.path.read_text())


def all_mutants(seed, sampled):
    """Every constant's two, and a sample of the rest that edits elsewhere do not reshuffle."""
    paths = sorted(path for pattern in STATISTICAL for path in PACKAGE.glob(pattern))
    trees = {path: ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}
    constants, steps = [], []
    for path in paths:
        if path.stem not in WORDS_AND_PICTURES:
            constants += _moved_constants(path, trees)
            steps += _broken_steps(path, trees[path])
    steps.sort(key=lambda mutant: hashlib.sha1(f"{seed}{mutant.name}".encode()).digest())
    return steps[:sampled] + constants


def _mutant(path, node, new, context, lines, constant=""):
    text = path.read_bytes().splitlines(keepends=True)
    before = b"".join(text[: node.lineno - 1]) + text[node.lineno - 1][: node.col_offset]
    after = text[node.end_lineno - 1][node.end_col_offset :] + b"".join(text[node.end_lineno :])
    change = f"{constant} {ast.unparse(node)} → {new}".strip()
    name = f"{path.relative_to(PACKAGE)} {context} {change}"
    source = f"{before.decode()}({new}){after.decode()}"
    return Mutant(
        path, node.lineno, change, name, source, tuple(lines), constant and f"{path} {constant}"
    )


def _is_number(node):
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def _tenfold(value):
    if isinstance(value, int):
        return value * 10, max(1, value // 10)
    if 0.1 <= value < 1:  # a share stays a share
        odds = value / (1 - value)
        return round(10 * odds / (1 + 10 * odds), 4), round(odds / (10 + odds), 4)
    return value * 10, value / 10


def _moved_constants(path, trees):
    for statement in trees[path].body:
        if not isinstance(statement, ast.Assign):
            continue
        sides = statement.targets[0], statement.value
        names, values = (getattr(side, "elts", [side]) for side in sides)
        for name, value in zip(names, values, strict=False):
            if len(names) != len(values) or not _is_number(value):
                continue
            if NOT_STATISTICAL.fullmatch(name.id):
                continue
            files = [path] if name.id.startswith("_") else trees
            lines = [(file, line) for file in files for line in _uses(name.id, trees[file])]
            for new in _tenfold(value.value):
                yield _mutant(path, value, repr(new), "", lines, name.id)


def _uses(name, tree):
    """The lines that read a constant; for a default argument, its function's last."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id == name:
            yield node.lineno
        elif isinstance(node, ast.FunctionDef) and name in map(ast.unparse, node.args.defaults):
            yield node.body[-1].lineno


def _broken_steps(path, tree):
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    seen = set()
    for function in functions:
        for statement in function.body:
            for place, node in enumerate(_computing_nodes(statement)):
                if node not in seen and (broken := _broken(node)):
                    seen.add(node)
                    target, new = broken
                    lines = [(path, line) for line in range(target.lineno, target.end_lineno + 1)]
                    context = f"{function.name} {ast.unparse(statement)[:60]} {place}"
                    yield _mutant(path, target, new, context, lines)


def _computing_nodes(node):
    """Its descendants, apart from messages, assertions and indexing."""
    if isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr):
        return
    yield node
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.Subscript) and child is node.slice):
            yield from _computing_nodes(child)


def _broken(node):
    """The node to replace, and its replacement."""
    if isinstance(node, ast.BinOp) and type(node.op) in SWAPS:
        return node, ast.unparse(ast.BinOp(node.left, SWAPS[type(node.op)](), node.right))
    if isinstance(node, ast.Compare) and type(node.ops[0]) in REVERSALS:
        ops = [REVERSALS[type(node.ops[0])](), *node.ops[1:]]
        return node, ast.unparse(ast.Compare(node.left, ops, node.comparators))
    if isinstance(node, ast.If | ast.IfExp):
        return node.test, "False"
    if _is_number(node) and node.value not in (0, 1) and 1e-4 < node.value < 1e4:
        return node, repr(node.value * 2)
    return None
