"""One decision tree."""

from .forest import RandomForest


class DecisionTree(RandomForest):
    """CART without pruning: a forest of one tree, which sees every row and tries every column."""

    bootstrap = False
    trees = 1
    tries = 1.0

    def __init__(self, *, depth: int | None = None, bins: int = 255) -> None:
        self.depth = depth
        self.bins = bins
