"""Tests of normality and of equal covariances."""
