"""Step 2: each detector scores the rows, and can explain its score."""
