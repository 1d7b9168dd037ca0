"""Tests of means: the groups, the statistics and the choice of test."""
