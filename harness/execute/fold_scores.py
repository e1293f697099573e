"""The score fields of each `Fold`, from the evaluations of its subsets."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from ...core.metrics import Metric
from .evaluation import RANDOM_SUBSETS, Evaluation, Scores
from .pooling import complete_scores, compute_deviations

FoldEvaluations = dict[Any, dict[str, Evaluation]]
"""By subset and evaluator. A subset is "kept", a size of the curve, or ("random", index)."""


def collect_scores(
    repeat: Sequence[FoldEvaluations], metrics: Sequence[Metric]
) -> list[dict[str, Any]]:
    """Return the fields of `Fold` that hold all metrics, for each fold of one repeat."""
    completed = {
        subset: {
            name: complete_scores([fold[subset][name] for fold in repeat], metrics)
            for name in by_evaluator
        }
        for subset, by_evaluator in repeat[0].items()
    }
    deviations = [
        compute_deviations([fold["kept"][name] for fold in repeat], metrics)
        for name in repeat[0]["kept"]
    ]

    def get_scores(subset: Any, index: int) -> dict[str, Scores]:
        return {name: by_fold[index] for name, by_fold in completed[subset].items()}

    return [
        {
            "scores": get_scores("kept", index),
            "curve_metrics": {k: get_scores(k, index) for k in completed if isinstance(k, int)},
            "random_scores": _average_scores(
                scores
                for subset_index in range(RANDOM_SUBSETS)
                for scores in get_scores(("random", subset_index), index).values()
            ),
            "cohort_scores": _average_scores(e.cohort_scores for e in fold["kept"].values()),
            "deviations": _average_scores(by_fold[index] for by_fold in deviations),
        }
        for index, fold in enumerate(repeat)
    ]


def _average_scores(evaluations: Iterable[Scores]) -> Scores:
    """The mean of each metric that all of `evaluations` have."""
    listed = list(evaluations)
    names = [name for name in listed[0] if all(name in scores for scores in listed)]
    return {name: fmean([scores[name] for scores in listed]) for name in names}
