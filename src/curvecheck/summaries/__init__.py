"""Summaries of rows that merge across chunks."""
