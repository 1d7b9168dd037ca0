"""Reading a batch, cutting a reference into batches, and summarising each."""
