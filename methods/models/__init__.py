"""Models that score a subset, in a wrapper's search and as a study's evaluators."""
