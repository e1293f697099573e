"""Selection frequencies on one dataset, and the agreement between methods."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest
from statistics import fmean

from ..results import CellResult, Fold
from .stability import compute_nogueira_index


def count_selections(result: CellResult) -> Counter[str]:
    """Count the folds in which each feature was selected, excluding the tie rule's choices.

    Among equal counts, higher-ranked features come first.
    """
    by_rank = zip_longest(*map(_drop_tied, result.folds))
    return Counter(name for name in chain.from_iterable(by_rank) if name is not None)


def _drop_tied(fold: Fold) -> list[str]:
    tied = set(fold.tied_features)
    return [name for name in fold.features if name not in tied]


def compute_agreement(results: Sequence[CellResult]) -> float | None:
    """Nogueira's index between the methods' subsets on the same rows, averaged over folds."""
    indices = [
        compute_nogueira_index([fold.features for fold in folds], results[0].dataset.n_features)
        for folds in zip(*(result.folds for result in results), strict=False)
    ]
    values = [index.value for index in indices if index is not None]
    return fmean(values) if values else None
