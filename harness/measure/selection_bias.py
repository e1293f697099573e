"""Estimate the score of a method that was selected for its best score on one dataset."""

from dataclasses import dataclass

import numpy as np

from .comparison import Comparison
from .fold_means import compute_fold_score
from .pivot import DECIMALS


@dataclass(frozen=True)
class BestScoreEstimate:
    method: str
    candidates: int
    score: float
    average: float
    """The candidates' mean score: the expectation if they are all equally good."""
    held_out: float | None
    """The mean score of the method selected on the other folds; None if the splits allow none.

    Those folds' models were trained on this fold's rows, so some selection bias remains.
    """


def estimate_best_score(comparison: Comparison) -> BestScoreEstimate | None:
    """Return the estimate over both kinds; None unless there is one dataset and two methods."""
    results = [r for r in comparison.study.results if r.method.label in comparison.candidates]
    results = sorted((r for r in results if r.folds), key=lambda r: r.method.label)
    if not comparison.is_single_dataset or len(results) < 2:
        return None
    scores = np.array([[compute_fold_score(fold) for fold in result.folds] for result in results])
    means = scores.mean(axis=1)
    best = results[means.argmax()]
    # A repeat tests the same rows again, so a fold's pick is made within its own repeat.
    tested = np.cumsum([fold.n_test for fold in best.folds])
    ends = np.flatnonzero(tested % best.dataset.n_rows == 0) + 1
    held_out = None
    if not best.dataset.official_splits and len(ends) * best.dataset.n_rows == tested[-1]:
        held_out_scores = [
            s
            for repeat_scores in np.split(scores, ends[:-1], axis=1)
            for s in _score_held_out_choices(repeat_scores)
        ]
        held_out = float(min(np.mean(held_out_scores), means.max()))
    return BestScoreEstimate(
        best.method.label, len(results), float(means.max()), float(means.mean()), held_out
    )


def _score_held_out_choices(scores: np.ndarray) -> list[float]:
    """For each fold, the score of the method that the others favour, or the mean of those tied."""
    others = (scores.sum(axis=1, keepdims=True) - scores).round(DECIMALS)
    return list(np.average(scores, axis=0, weights=others == others.max(axis=0)))
