"""Step 3: each detector gives the rows p-values, and can explain them."""
