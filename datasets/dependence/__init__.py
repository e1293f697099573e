"""Inference of the dependence between rows, which decides how they are split."""
