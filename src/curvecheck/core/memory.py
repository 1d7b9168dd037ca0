"""Refuses a request that cannot fit in memory, before any of it is allocated."""

import sys
from pathlib import Path

from curvecheck.core.errors import Option, TooLargeError

_ALWAYS_FITS = 2**24
_USABLE_SHARE = 0.8
_WORKING_COPIES = 3
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def check_fits(shape: tuple[int, int], what: str, *way_out: str | Option, copies: int = 1) -> None:
    """Raise unless so many float64 matrices of ``shape`` fit in the memory that is left."""
    size = 8 * copies * shape[0] * shape[1]
    if size >= _ALWAYS_FITS and size > (left := memory_left()):
        raise TooLargeError(
            f"{what} ({shape[0]:,} × {shape[1]:,}) would take {_gigabytes(size)}, and "
            f"{_gigabytes(left)} of memory is left. ",
            *way_out,
        )


def check_table_fits(shape: tuple[int, int], argument: str, extra_copies: int = 0) -> None:
    """Raise unless there is room for a table's numbers, and then for the work on them."""
    way_out = "Pass fewer rows or columns, or a dask-backed table."
    check_fits(shape, f"The numbers of {argument}", way_out)
    check_fits(shape, f"Work on {argument}", way_out, copies=_WORKING_COPIES + extra_copies)


def memory_left() -> int:
    """The bytes that this process can still take, under the machine's memory, its container's
    limit and its ``ulimit``."""
    import psutil

    used = psutil.Process().memory_info()
    left = [total - used.rss for total in (psutil.virtual_memory().total, *_container_limits())]
    if sys.platform == "linux":
        import resource

        for limit, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data)):
            if (cap := resource.getrlimit(limit)[0]) != resource.RLIM_INFINITY:
                left.append(cap - taken)
    return max(0, int(_USABLE_SHARE * min(left)))


def _container_limits() -> list[int]:
    """Of this process's control groups, of either version, and of those above them."""
    files = []
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            group = Path(path.lstrip("/"))
            files += [_CGROUPS / controllers / folder / name for folder in (group, *group.parents)]
    limits = (file.read_text().strip() for file in files if file.exists())
    return [int(limit) for limit in limits if limit.isdigit()]


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:,.{1 if size >= 1e9 else 2}f} GB"
