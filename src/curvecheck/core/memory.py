"""Refuses a request that cannot fit in memory, before any of it is allocated."""

import sys
from pathlib import Path

from curvecheck.core.blocks import core_count
from curvecheck.core.errors import Option, TooLargeError

_ALWAYS_FITS = 2**24
_USABLE_SHARE = 0.8
_NUMBERS_FOR_EACH_ROW = 12
# Address space that a thread reserves for its stack, its heap and BLAS, which a ulimit counts.
_FOR_EACH_THREAD = 2**26 + 2**25
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def check_fits(shape: tuple[int, int], what: str, *way_out: str | Option) -> None:
    """Raise unless a float64 matrix of ``shape`` fits in the memory that is left."""
    check_room(8 * shape[0] * shape[1], f"{what} ({shape[0]:,} × {shape[1]:,})", *way_out)


def check_table_fits(shape: tuple[int, int], argument: str, copies: int = 1) -> None:
    """Raise unless there is room for a table's numbers, and then for the work on them."""
    way_out = "Pass fewer rows or columns, or a dask-backed table."
    check_fits(shape, f"The numbers of {argument}", way_out)
    size = 8 * shape[0] * (copies * shape[1] + _NUMBERS_FOR_EACH_ROW)
    check_room(size, f"Work on {argument} ({shape[0]:,} × {shape[1]:,})", way_out)


def check_room(size: int, what: str, *way_out: str | Option) -> None:
    if size >= _ALWAYS_FITS and size > (left := memory_left()):
        raise TooLargeError(
            f"{what} would take {_gigabytes(size)}, and {_gigabytes(left)} of memory is left. ",
            *way_out,
        )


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
                left.append(max(cap - taken - core_count() * _FOR_EACH_THREAD, (cap - taken) // 4))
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
