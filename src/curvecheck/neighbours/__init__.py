"""Blocked distances and nearest rows."""
