"""How far a sound batch may be from the reference, or from the past batches."""
