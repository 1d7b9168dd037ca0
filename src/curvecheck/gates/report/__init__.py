"""The verdict: its causes in order, its words, pictures and files."""
