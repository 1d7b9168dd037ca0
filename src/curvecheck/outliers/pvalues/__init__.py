"""Step 3: from scores to p-values, and the decision."""
