"""What a saved screen may hold. Users commit that file, so it must not give a row away."""

import hashlib
import math

LEAST_ROWS = 5
"""A saved level or value must stand for at least this many rows."""
MOST_NAMED_LEVELS = 50
"""A column with more levels holds names or addresses, as far as we know."""
_HASHED = "\x00"  # no level that was read from a table starts with this


def level_hash(level: str) -> str:
    """Enough to know the level again, and not to read it."""
    return _HASHED + hashlib.blake2s(level.encode(errors="replace"), digest_size=6).hexdigest()


def is_hashed(level: object) -> bool:
    return isinstance(level, str) and level.startswith(_HASHED)


def stored_level(level: str, n_rows: int, n_levels: int) -> str:
    """The level itself if enough rows hold it and its column has few levels, or else its hash."""
    return level if n_rows >= LEAST_ROWS and n_levels <= MOST_NAMED_LEVELS else level_hash(level)


def rounded_outwards(least: float, most: float) -> tuple[float, float]:
    """Bounds strictly outside the two, on a grid of a tenth to a hundredth of their distance."""
    step = 10.0 ** (math.floor(math.log10(most - least or abs(most) or 1)) - 1)
    return (math.ceil(least / step - 1e-6) - 1) * step, (math.floor(most / step + 1e-6) + 1) * step
