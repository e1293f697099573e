"""Hydra config groups: one small YAML per choice."""
