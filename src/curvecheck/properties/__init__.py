"""The curves' properties as checks that can fail."""
