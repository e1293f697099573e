from importlib.resources import files

import numpy as np
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from wrapper_data import make_mixed_data, make_numeric_data, split_train_test, standardize_split

from fsbench.methods import NotApplicable
from fsbench.methods.core.scoring import compute_score
from fsbench.methods.models.estimator import as_model
from fsbench.methods.models.knn import KNN


def test_a_model_is_returned_as_it_is():
    model = KNN()
    assert as_model(model) is model


def test_probabilities_line_up_with_classes_when_one_has_no_row():
    train, test = split_train_test(*make_numeric_data(200, classes=4))
    train, estimator = train.select_rows(np.flatnonzero(train.y != 1)), LogisticRegression()
    ours = as_model(estimator).fit_predict(train, test.table, 0)
    assert not hasattr(estimator, "coef_")
    X_train, X_test = standardize_split(train, test)
    assert not ours[:, 1].any()
    expected = estimator.fit(X_train, train.y).predict_proba(X_test)
    np.testing.assert_allclose(ours[:, [0, 2, 3]], expected, atol=1e-9)


def test_the_seed_reaches_the_steps_of_a_pipeline():
    train, test = split_train_test(*make_mixed_data())
    model = as_model(make_pipeline(RandomForestClassifier(3)))
    first, again, other = (model.fit_predict(train, test.table, seed) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


class Unweighable(RidgeClassifier):
    def __init__(self):
        super().__init__()

    def fit(self, X, y):
        return super().fit(X, y)


class RowWeighted(Unweighable):
    def fit(self, X, y, sample_weight=None):
        return RidgeClassifier.fit(self, X, y, sample_weight)


@pytest.mark.parametrize(
    "estimator",
    [
        LinearSVC(),
        SVC(decision_function_shape="ovo"),
        OneVsOneClassifier(LinearSVC()),
        make_pipeline(RidgeClassifier()),
        Unweighable(),
        RowWeighted(),
        LogisticRegression(),
        LogisticRegression(class_weight="balanced"),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_rare_class_is_corrected_for_its_prior_once(estimator):
    y = (np.arange(3000) % 20 == 0).astype(int)
    train, test = split_train_test(np.random.default_rng(0).normal(1.5 * y)[:, None], y)
    probabilities = as_model(estimator).fit_predict(train, test.table, 0)
    # The best possible is 0.77; ignoring the priors, or correcting twice, gives under 0.6.
    assert compute_score(train, test.y, probabilities) > 0.7


@pytest.mark.parametrize(("estimator", "classes"), [(LogisticRegression(), 0), (Ridge(), 2)])
def test_an_estimator_for_the_other_task_does_not_apply(estimator, classes):
    train, test = split_train_test(*make_numeric_data(classes=classes))
    with pytest.raises(NotApplicable, match=f"{type(estimator).__name__} does not do {train.task}"):
        as_model(estimator).fit_predict(train, test.table, 0)


@pytest.mark.parametrize("value", ["svm", Ridge, KNN, None])
def test_something_that_is_no_estimator_is_rejected(value):
    with pytest.raises(ValueError, match="is not a model"):
        as_model(value)


@pytest.mark.parametrize("name", ["linear", "knn", "svm"])
@pytest.mark.parametrize(("classes", "scale"), [(2, 1), (0, 1), (0, 1e-6), (0, 1e6)])
def test_each_evaluator_config_learns_either_task_in_any_unit(name, classes, scale):
    config = OmegaConf.create((files("fsbench.conf") / "evaluator" / f"{name}.yaml").read_text())
    del config["summary"]
    X, y = make_numeric_data(400, 4, classes)
    train, test = split_train_test(X, y * scale)
    assert (
        compute_score(train, test.y, instantiate(config).fit_predict(train, test.table, 0)) > 0.75
    )


def test_a_test_value_of_extreme_magnitude_reaches_the_estimator_as_a_number():
    train, test = split_train_test(*make_numeric_data(200, classes=2))
    train.table.values[:, 0] *= 1e-200
    test.table.values[0, 0] = 1e200
    assert np.isfinite(as_model(SVC()).fit_predict(train, test.table, 0)).all()
