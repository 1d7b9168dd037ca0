"""From a term of the model to its p-value: statistics, their formulas, and calibration."""
