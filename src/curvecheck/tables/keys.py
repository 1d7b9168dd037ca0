"""Keys that tell rows apart without regard to row order, column order, units or offsets."""

import numpy as np
import pandas as pd

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array

_FITS_IN_CACHE = 500_000


def scramble(numbers: Array) -> Array:
    """SplitMix64's finaliser: nearby whole numbers become unrelated 64-bit ones."""
    bits = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits


def canonical_order(values: Array) -> Array:
    """A pseudo-random order of the rows that depends only on each cell's rank in its column."""
    ranks = scramble(_dense_ranks(values.T))
    # A column is known by its contents, not its place: mix each with what its rows hold.
    rough = ranks.sum(axis=0)
    salts = scramble(ranks ^ scramble(rough)).sum(axis=1, keepdims=True)
    keys = scramble(ranks ^ salts).sum(axis=0)
    order = np.argsort(keys)
    if (np.diff(keys[order]) == 0).any():
        order = np.lexsort((*ranks, keys))
    return order


def _dense_ranks(columns: Array) -> Array:
    columns = np.where(np.isnan(columns), np.inf, columns)
    order = np.argsort(columns, axis=1)
    ordered = np.take_along_axis(columns, order, axis=1)
    in_order = np.zeros(columns.shape, np.int64)
    np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1, out=in_order[:, 1:])
    ranks = np.empty_like(in_order)
    np.put_along_axis(ranks, order, in_order, axis=1)
    return ranks


def projection(values: Array, middle: Array, spread: Array, traits: Array) -> Array:
    """Each row along one generic direction of the standardised columns.

    A column's weight comes from its ``traits``, so that its place does not matter.
    Units and offsets leave the order of these keys alone, and each chunk can compute its own.
    """
    direction = 1 + scramble(np.floor(traits * 1e5 + 1 / np.e).astype(np.int64)) / 2.0**64
    weights = direction / as_divisor(spread)
    with np.errstate(invalid="ignore", over="ignore"):
        keys: Array = values @ weights
    gaps = np.flatnonzero(~np.isfinite(keys))
    if len(gaps):
        # A missing or infinite cell counts as a fixed, odd place near the column's middle.
        rows = values[gaps]
        keys[gaps] = np.where(np.isfinite(rows), rows, middle + spread / np.e) @ weights
    return keys


def evenly_spaced(keys: Array, size: int) -> Array:
    """Positions of ``size`` rows spread evenly over the order of ``keys``: a stratified sample."""
    ranks = ((np.arange(size) + 0.5) * (len(keys) / size)).astype(np.intp)
    if len(keys) < _FITS_IN_CACHE:
        return np.argsort(keys)[ranks]
    # Sorting values and then looking for a few stays near linear in time; argsort does not.
    ordered = np.sort(keys)
    wanted = ordered[ranks]
    found = np.flatnonzero(pd.Index(keys, copy=False).isin(wanted))
    found = found[np.argsort(keys[found], kind="stable")]
    among_ties = ranks - ordered.searchsorted(wanted)
    return np.asarray(found[keys[found].searchsorted(wanted) + among_ties])
