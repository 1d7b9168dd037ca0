"""Andrews curves: basis, scaling and ordering, distances and their plot."""
