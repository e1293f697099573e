"""Filters on counts of levels and bins."""
