"""Break the statistical code one step at a time, and see whether the tests notice.

Every named constant is moved tenfold each way. A seeded sample of the other steps is broken too:
an operator is swapped, a number is changed or a branch is switched off. Needs ``os.fork``.
"""

import ast
import importlib
import json
import multiprocessing
import os
import resource
import subprocess
import sys
from collections import Counter, defaultdict
from importlib.machinery import SourceFileLoader
from pathlib import Path
from xml.etree import ElementTree

import pytest
from coverage import CoverageData
from mutants import ROOT, all_mutants
from study import options, rate, run
from threadpoolctl import threadpool_limits

WORK = ROOT / "build" / "mutations"
# These compare the package with itself or with its own printouts, so they pin no formula.
LEFT_OUT = ("tests/cli", "tests/tables", "tests/core/test_memory.py")
SECONDS_OF_TESTS, SECONDS_TO_HANG, MOST_BYTES = 20, 90, 8 * 2**30
PRELOADED = (
    "xarray", "scipy.stats", "matplotlib.pyplot", "statsmodels.api", "sklearn.manifold",
    "hypothesis.extra.numpy",
)  # fmt: skip


def trace_tests():
    """Which tests run each line of each file, and how long each test takes."""
    report, traces = WORK / "tests.xml", WORK / "coverage"
    if not report.exists():
        command = [sys.executable, "-m", "pytest", "tests", "--cov=src/curvecheck"]
        command += ["--cov-context=test", "--cov-report=", f"--junitxml={report}"]
        command += ["-o", "junit_family=xunit1", *(f"--ignore={path}" for path in LEFT_OUT)]
        paths = {"COVERAGE_FILE": str(traces), "PYTHONPATH": str(ROOT / "src")}
        subprocess.run(command, cwd=ROOT, env=os.environ | paths, check=True)
    durations = {
        f"{case.get('file')}::{case.get('name')}": float(case.get("time"))
        for case in ElementTree.parse(report).iter("testcase")
    }
    data = CoverageData(traces)
    data.read()
    return {Path(file): data.contexts_by_lineno(file) for file in data.measured_files()}, durations


def tests_for(mutant, traces, durations, reach):
    """Those that run the broken lines, quick and narrow ones first, up to the time allowed."""
    contexts = {c for path, line in mutant.lines for c in traces.get(path, {}).get(line, ())}
    tests = {context.rpartition("|")[0] for context in contexts} & durations.keys()
    folder = f"tests/{mutant.folder}/"

    def cost(test):
        return (durations[test] + 0.05) * reach[test] * (1 if test.startswith(folder) else 10)

    chosen, spent = [], 0
    for test in sorted(sorted(tests), key=cost):
        if spent > SECONDS_OF_TESTS:
            break
        chosen.append(test)
        spent += durations[test]
    return chosen


def is_noticed(job):
    mutant, tests = job
    if not tests:
        return False
    child = os.fork()
    if not child:
        os._exit(run_broken(mutant, tests))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status < pytest.ExitCode.INTERNAL_ERROR, f"pytest could not run for {mutant.place}"
    return status != 0


def try_in_turn(jobs):
    """A constant that is noticed one way need not be tried the other."""
    for job in jobs:
        if is_noticed(job):
            return job[0], True
    return jobs[-1][0], False


def run_broken(mutant, tests):
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_TO_HANG, SECONDS_TO_HANG))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    sound_code = SourceFileLoader.get_code

    def get_code(loader, name):
        if Path(loader.path) != mutant.path:
            return sound_code(loader, name)
        return compile(ast.parse(mutant.source), loader.path, "exec")

    SourceFileLoader.get_code = get_code
    flags = ["-x", "-n0", "--tb=no", "-p", "no:cacheprovider", "--hypothesis-profile=unshrunk"]
    flags.append("--assert=plain")  # or pytest would load z_test.py and its like by itself
    files = {test.partition("::")[0] for test in tests}
    return int(pytest.main([*flags, *files], plugins=[InOrder(tests)]))


class InOrder:
    def __init__(self, tests):
        self.tests = tests

    def pytest_collection_modifyitems(self, items):
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[test] for test in self.tests if test in by_name]


def outcomes(args):
    """Noticed mutants are remembered in build/, so that a second run tries only the others."""
    WORK.mkdir(parents=True, exist_ok=True)
    ledger = WORK / "noticed.json"
    noticed = set(json.loads(ledger.read_text())) if ledger.exists() else set()
    traces, durations = trace_tests()
    reach = Counter(
        context.rpartition("|")[0]
        for lines in traces.values()
        for contexts in lines.values()
        for context in contexts
    )
    mutants = all_mutants(args.seed, args.runs)
    settled = {m.constant or m.name for m in mutants if m.name in noticed}
    jobs = defaultdict(list)
    for mutant in mutants:
        if (key := mutant.constant or mutant.name) not in settled:
            jobs[key].append((mutant, tests_for(mutant, traces, durations, reach)))
    sound = next(turns[0] for turns in jobs.values() if turns[0][1])
    assert not is_noticed((sound[0].undone(), sound[1])), "the tests fail on sound code"
    with multiprocessing.get_context("fork").Pool() as pool:
        for mutant, found in pool.imap_unordered(try_in_turn, jobs.values()):
            if found:
                noticed.add(mutant.name)
                ledger.write_text(json.dumps(sorted(noticed)))
            else:
                print("unnoticed:", mutant.place, mutant.change, flush=True)
    return [(mutant, mutant.name in noticed) for mutant in mutants]


def mutations(args):
    constants, steps = defaultdict(lambda: defaultdict(bool)), defaultdict(list)
    for mutant, found in outcomes(args):
        for folder in (mutant.folder, "All"):
            if mutant.constant:
                constants[folder][mutant.constant] |= found
            else:
                steps[folder].append(found)
    for folder in [*sorted(steps.keys() - {"All"}), "All"]:
        pinned = constants[folder].values()
        yield {
            "Folder": folder,
            "Constants": len(pinned),
            "Noticed when moved tenfold, one way or both": sum(pinned),
            "Other breakages": len(steps[folder]),
            "Noticed (%)": rate(steps[folder], 0),
        }


if __name__ == "__main__":
    os.chdir(ROOT)
    sys.path.insert(0, str(ROOT / "src"))
    for library in PRELOADED:
        importlib.import_module(library)
    threadpool_limits(1)
    run(options(__doc__, runs=400), mutations=mutations)
