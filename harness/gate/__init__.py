"""Baselines, regression checks and history."""
