"""Step 4: the flagged rows with their reasons, the result and its plot."""
