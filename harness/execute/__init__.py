"""Compute cells in child processes, through the cache."""
