import gzip
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import curvecheck as cc
from curvecheck.core import memory
from curvecheck.core.blocks import single_threaded_blas
from curvecheck.core.errors import TooLargeError

UNDER_A_CAP = """
import resource, sys, psutil, numpy as np, pandas as pd, pyarrow.parquet, curvecheck as cc
from curvecheck.cli.main import main
table = pd.DataFrame(np.ones((2_000_000, 20), np.int8))
cap = psutil.Process().memory_info().vms + 300 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for work in (cc.find_outliers, cc.Screen.fit, cc.andrews_curves):
    try:
        work(table)
    except ValueError as error:
        print(error)
sys.exit(main(["screen", sys.argv[1]]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_input_too_large_for_a_ulimit_is_refused(tmp_path):
    with gzip.open(path := tmp_path / "large.csv.gz", "wb", compresslevel=1) as file:
        file.write(b"a,b\n" + b"1.5,2.5\n" * 12_000_000)
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, path], capture_output=True, text=True)
    assert done.stdout.count("of memory is left") == 3
    assert (done.returncode, "of memory is left" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/pod/job", "pod/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")],
)
def test_a_containers_limit_counts(tmp_path, monkeypatch, line, file):
    (tmp_path / "own").write_text(f"5:cpu:/job\n{line}\n")
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(f"{psutil.Process().memory_info().rss + 50 * 2**20}\n")
    (tmp_path / "memory.max").write_text("max\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    with pytest.raises(TooLargeError, match="of memory is left"):
        cc.find_outliers(pd.DataFrame(np.ones((1_000_000, 10), np.int8)))


def test_overlapping_calls_give_blas_its_threads_back():
    entered, released = threading.Event(), threading.Event()

    def later():
        with single_threaded_blas():
            entered.set()
            released.wait()

    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with single_threaded_blas():
            (thread := threading.Thread(target=later)).start()
            entered.wait()
        released.set()
        thread.join()
        assert threadpool_info() == before
