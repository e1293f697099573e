"""The data that every method is given: snapshots of datasets, and their resamples."""
