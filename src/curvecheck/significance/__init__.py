"""Tests of means, with simultaneous bands over t."""
