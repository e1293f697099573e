"""OpenML datasets, tasks and suites, downloaded once into snapshots."""
