"""Selectors that control or estimate the false discovery rate."""
