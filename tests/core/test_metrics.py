"""The metric registry, against scikit-learn's metrics."""

import numpy as np
import pytest
from reference_metrics import compute_reference_metrics
from sklearn import metrics

from fsbench.core.metrics import METRICS, list_metrics, resolve_metric
from fsbench.core.predictions import Predictions
from fsbench.core.user_metrics import make_metric


def make_probabilities(rng, batch, row_count, class_count):
    """Multiples of 1/7, with ties and zeros as kNN has."""
    return rng.multinomial(7, np.ones(class_count) / class_count, (batch, row_count)) / 7


@pytest.mark.parametrize("seed", range(12))
def test_class_metrics_equal_those_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    class_count, positive = [2, 2, 3, 6][seed % 4], seed % 2
    truth = np.r_[np.arange(class_count), rng.integers(class_count, size=rng.integers(1, 60))]
    batch = make_probabilities(rng, 3, len(truth), class_count)
    priors = rng.dirichlet(np.ones(class_count))
    expected = [compute_reference_metrics(truth, p, priors, positive) for p in batch]
    for metric in list_metrics("classification"):
        values = [reference[metric.name] for reference in expected]
        np.testing.assert_allclose(
            metric.score(truth, batch, priors, positive), metric.sign * np.array(values), atol=1e-12
        )
        single = metric.compute(Predictions(truth, batch[0], priors, positive))
        assert single == pytest.approx(values[0])


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_regression_metrics_equal_those_of_scikit_learn_at_any_scale(scale):
    rng = np.random.default_rng(0)
    truth, batch = rng.normal(size=30), rng.normal(size=(2, 30, 1))
    for metric in list_metrics("regression"):
        expected = np.array([compute_reference_metrics(truth, p)[metric.name] for p in batch])
        expected *= scale if metric.has_units else 1
        actual = metric.compute(Predictions(truth * scale, batch * scale))
        np.testing.assert_allclose(actual, expected)
        np.testing.assert_allclose(
            metric.compute(Predictions(truth * scale, batch[0] * scale)), expected[0]
        )


def test_a_single_class_leaves_exactly_the_metrics_that_compare_classes_undefined():
    predictions = Predictions(np.zeros(4, int), np.tile([0.7, 0.3], (4, 1)), np.full(2, 0.5))
    undefined = {m.name for m in list_metrics("classification") if np.isnan(m.compute(predictions))}
    assert undefined == {"roc_auc", "average_precision", "f1", "mcc"}


def test_a_prediction_without_signal_has_the_chance_level():
    truth = np.repeat([0, 1], [9, 3])
    priors = np.array([0.75, 0.25])
    for metric in (m for m in METRICS.values() if m.chance is not None):
        predicted = np.tile(priors if metric.task == "classification" else [0.25], (12, 1))
        assert metric.compute(Predictions(truth, predicted, priors)) == pytest.approx(metric.chance)


def test_a_list_gives_each_task_its_metric_or_the_default():
    assert resolve_metric(["rmse"], "regression").name == "rmse"
    assert resolve_metric(["rmse"], "classification").name == "balanced_accuracy"
    for scoring, message in [("rmse", "not for class"), (["f1", "mcc"], "both"), ("x", "Unknown")]:
        with pytest.raises(ValueError, match=message):
            resolve_metric(scoring, "classification")


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize(
    ("name", "function", "prediction"),
    [
        ("f1", metrics.f1_score, "label"),
        ("average_precision", metrics.average_precision_score, "probability"),
    ],
)
def test_a_function_sees_the_positive_class_as_1(name, function, prediction, positive):
    rng = np.random.default_rng(1)
    predictions = Predictions(
        rng.integers(2, size=40), make_probabilities(rng, 2, 40, 2), positive=positive
    )
    np.testing.assert_allclose(
        make_metric("own", function, prediction, True).compute(predictions),
        METRICS[name].compute(predictions),
    )
