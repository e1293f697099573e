"""Filters on the values of columns."""
