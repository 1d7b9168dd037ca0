"""Step 2: the bulk of the rows, and whether those outside it are alone or in company."""
