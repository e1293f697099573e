"""From a table as people keep it to a Dataset: types, the target, and what to leave out."""
