"""Methods that combine the rankings of other methods."""
