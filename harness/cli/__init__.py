"""The `fsbench` command."""
