"""Work on rows in blocks: bounded memory, a thread per core and progress on a terminal."""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_WORKER = "curvecheck-block"
_LIMITING = threading.Lock()


def row_blocks(n_rows: int, width: int, cells: int = 2**18) -> list[slice]:
    """Slices of rows that hold about ``cells`` numbers each."""
    step = max(1, cells // max(1, width))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def progress(items: Iterable[Item], description: str | None, total: int) -> Iterable[Item]:
    """Show a bar once work has run for a second, on a terminal only."""
    if description is None or not on_terminal():
        return items
    from tqdm import tqdm

    bar: Iterable[Item] = tqdm(items, desc=description, total=total, delay=1, leave=False)
    return bar


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@functools.cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS threads only get in the way of our own, and of many small products.

    The limit is the whole process's, so only one caller sets it: a second would restore it to 1.
    """
    with ExitStack() as stack:
        if _LIMITING.acquire(blocking=False):
            stack.callback(_LIMITING.release)
            stack.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        yield


def map_blocks(
    work: Callable[[Item], Outcome], blocks: Sequence[Item], description: str | None = None
) -> Iterator[Outcome]:
    """Yield ``work(block)`` in order. NumPy releases the GIL, so threads use every core."""
    cores = core_count()
    if min(cores, len(blocks)) < 2 or threading.current_thread().name.startswith(_WORKER):
        yield from progress(map(work, blocks), description, len(blocks))
        return
    with single_threaded_blas():
        outcomes = _workers(os.getpid(), cores).map(work, blocks)
        yield from progress(outcomes, description, len(blocks))


@functools.cache
def _workers(process: int, cores: int) -> ThreadPoolExecutor:
    """Kept, as starting threads costs more than a small job. A forked process needs its own."""
    return ThreadPoolExecutor(cores, _WORKER)
