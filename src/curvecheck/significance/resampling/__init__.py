"""Permutations, sign flips and bootstrap draws, in batches."""
