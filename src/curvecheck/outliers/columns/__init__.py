"""Step 1: the role of each column."""
