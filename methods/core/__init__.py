"""What every selector shares: the encoded table, folds, scoring and base classes."""
