"""`fit` and `predict`: nested selection of a method, a subset size and a model, for one table."""
