"""Turn overrides into the cells of a study."""
