"""The minimum covariance determinant, and robust standardising."""
