"""Maps over settings and runs, scored side by side."""
