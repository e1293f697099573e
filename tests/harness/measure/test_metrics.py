import math
from dataclasses import replace

import pytest
from records import make_cell

from fsbench.harness.measure.agreement import compute_agreement, count_selections
from fsbench.harness.measure.fold_means import compute_curve_metrics
from fsbench.harness.measure.metrics import compute_cell_metrics
from fsbench.harness.results import DatasetInfo, Fold


def make_result(*folds):
    return replace(make_cell("d", "anova", 0.5), folds=folds)


def make_fold(features, seconds, linear, knn, **more):
    return Fold(tuple(features), seconds, 80, 20, {"linear": linear, "knn": knn}, 0.5, **more)


def test_metrics_are_means_over_folds_and_evaluators_and_runtime_a_median():
    result = make_result(
        make_fold("a", 1.0, {"score": 0.9, "roc_auc": 1.0}, {"score": 0.7}, recall=1.0),
        make_fold("ab", 2.0, {"score": 0.8, "roc_auc": 0.8}, {"score": 0.6}, recall=0.0),
        make_fold("", 60.0, {"score": 0.7}, {"score": 0.5}, recall=0.5),
    )
    assert compute_cell_metrics(result) == pytest.approx(
        {
            "n_rows": 100,
            "n_features": 10,
            "score": 0.7,
            "score.linear": 0.8,
            "score.knn": 0.6,
            "roc_auc": 0.9,
            "roc_auc.linear": 0.9,
            "lift": 0.2,
            "subset_size": 1,
            "runtime_s": 2,
            "recall": 0.5,
            "stability": 1,
            "stability_low": 1,
            "stability_high": 1,
            "jaccard": 1,
        }
    )


def test_undefined_metrics_are_absent():
    failed = make_cell("d", "anova", "timeout")
    assert compute_cell_metrics(failed) == {"n_rows": 100, "n_features": 10}
    assert compute_cell_metrics(replace(failed, dataset=DatasetInfo("d"))) == {}
    assert compute_curve_metrics(failed) == {}
    assert "stability" not in compute_cell_metrics(make_cell("d", "all_features", 0.9))
    unscored = make_result(make_fold("a", 1, {"score": 1, "rmse": math.inf}, {"score": 1}))
    assert "rmse" not in compute_cell_metrics(unscored)


def test_curve_holds_the_sizes_that_every_fold_scored():
    scores = {"score": 0.5}
    result = make_result(
        make_fold(
            "a", 1, scores, scores, curve={4: {"knn": 1.0}, 2: {"knn": 0.5}, 8: {"knn": 1.0}}
        ),
        make_fold("a", 1, scores, scores, curve={2: {"knn": 1.0}, 4: {"knn": 1.0}}),
    )
    assert list(compute_curve_metrics(result).items()) == [(2, {"knn": 0.75}), (4, {"knn": 1.0})]


def test_features_are_counted_over_folds_with_the_higher_ranked_first():
    scores = {"score": 0.5}
    result = make_result(make_fold("zbc", 1, scores, scores), make_fold("yb", 1, scores, scores))
    assert count_selections(result).most_common() == [("b", 2), ("z", 1), ("y", 1), ("c", 1)]


def test_agreement_is_corrected_for_chance():
    one, other = (make_cell("d", "m", 0.5, features=tuple(names)) for names in ("abcde", "fghij"))
    assert compute_agreement([one, one]) == 1
    assert compute_agreement([one, other]) == pytest.approx(-1)
    assert compute_agreement([one]) is None
