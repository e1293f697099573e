"""Metrics and statistics, as pure functions of results."""
