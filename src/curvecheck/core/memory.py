"""Refuses a request that cannot fit in memory, before any of it is allocated."""

from curvecheck.core.errors import Option, TooLargeError

_ALWAYS_FITS = 2**28


def check_fits(shape: tuple[int, int], what: str, *way_out: str | Option) -> None:
    """Raise unless a float64 matrix of ``shape`` fits in this machine's memory."""
    size = 8 * shape[0] * shape[1]
    if size < _ALWAYS_FITS:
        return
    import psutil

    installed = psutil.virtual_memory().total
    if size > 0.8 * installed:
        raise TooLargeError(
            f"{what} ({shape[0]:,} × {shape[1]:,}) would take {size / 1e9:,.1f} GB, and this "
            f"machine has {installed / 1e9:,.1f} GB of memory. ",
            *way_out,
        )
