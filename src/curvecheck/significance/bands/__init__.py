"""Simultaneous bands: the chance that a statistic exceeds a level anywhere along t."""
