"""The robust Mahalanobis distance, and each cell given the others."""
