"""A user's Pipeline selects original columns, or is refused."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import FeatureAgglomeration
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, SelectFpr, SelectFromModel, SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    PolynomialFeatures,
    StandardScaler,
)

from fsbench import methods
from fsbench.methods.adapters.selectors import adapt_method

X = np.random.default_rng(0).normal(size=(300, 12))
Y = (X[:, 3] + X[:, 10] > 0).astype(int)


class TakeColumns(TransformerMixin, BaseEstimator):
    """It has no get_feature_names_out."""

    def __init__(self, indices):
        self.indices = indices

    def fit(self, X, y=None):
        self.is_fitted_ = True
        return self

    def transform(self, X):
        return np.asarray(X)[:, self.indices]


def build_random_steps(rng):
    """Steps that reorder, drop and repeat columns, but keep columns 3 and 10."""
    columns, steps = np.arange(12), []
    for _ in range(rng.integers(1, 4)):
        is_kept = np.isin(columns, [3, 10]) | (rng.random(len(columns)) < 0.85)
        indices = rng.permutation(np.flatnonzero(is_kept)).tolist()
        parts = [("x1", StandardScaler(), indices[:2]), ("x0", "passthrough", indices[2:])]
        choices = [
            ColumnTransformer(parts),
            ColumnTransformer(parts, verbose_feature_names_out=False),
            TakeColumns(indices),
            make_pipeline(TakeColumns(indices), FunctionTransformer(np.tanh)),
        ]
        steps.append(choices[rng.integers(len(choices))])
        columns = columns[indices]
    return steps


@pytest.mark.parametrize("encoding", ["numbers", "frame"])
@pytest.mark.parametrize("seed", range(12))
def test_reordered_and_dropped_columns_are_traced_back(seed, encoding):
    final_steps = [
        SelectKBest(),
        SelectFpr(alpha=1e-6),
        RFE(LogisticRegression()),
        LogisticRegression(),
        SelectFromModel(LogisticRegression(), max_features=1),
        make_pipeline(TakeColumns(slice(None, None, -1)), SelectKBest()),
    ]
    pipeline = make_pipeline(
        *build_random_steps(np.random.default_rng(seed)), final_steps[seed % 6]
    )
    selector = adapt_method(pipeline, encoding=encoding).clone_with(k=2).fit(X, Y)
    assert selector.get_support(indices=True).tolist() == [3, 10]
    assert not selector.tied_.any()


@pytest.mark.parametrize(
    "step",
    [
        KBinsDiscretizer(4, quantile_method="linear"),
        make_union(MinMaxScaler(), FunctionTransformer(np.tanh)),
        PolynomialFeatures(1),
        SimpleImputer(add_indicator=True),
        SelectKBest(k=5),
        StandardScaler(copy=False),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_feature_counts_once_however_many_columns_it_becomes(step):
    for final_step in (SelectKBest(), RFE(LogisticRegression())):
        selector = adapt_method(make_pipeline(step, final_step)).clone_with(k=2).fit(X, Y)
        assert selector.get_support(indices=True).tolist() == [3, 10]


@pytest.mark.parametrize(
    "step",
    [
        PCA(),
        FeatureAgglomeration(6),
        PolynomialFeatures(2),
        FunctionTransformer(lambda X: X + X[:, ::-1]),
        ColumnTransformer([("x0", PCA(), [0, 1])], remainder="passthrough"),
    ],
)
def test_a_step_that_mixes_columns_is_refused_by_name(step):
    pipeline = Pipeline([("scale", StandardScaler()), ("mix", step), ("keep", SelectKBest())])
    with pytest.raises(ValueError, match=rf"step 'mix' \({type(step).__name__}\) mixes columns"):
        adapt_method(pipeline).clone_with(k=2).fit(X, Y)


def test_a_series_of_the_last_step_goes_by_the_labels_of_its_input():
    class Correlation(BaseEstimator):
        def fit(self, X, y):
            self.scores_ = X.corrwith(pd.Series(y)).abs().sort_values()
            return self

    pipeline = make_pipeline(FunctionTransformer(lambda X: X.iloc[:, ::-1]), Correlation())
    selector = adapt_method(pipeline, encoding="frame").clone_with(k=2).fit(X, Y)
    assert selector.get_support(indices=True).tolist() == [3, 10]


def test_columns_that_the_pipeline_dropped_are_no_finding():
    selector = adapt_method(make_pipeline(TakeColumns([10, 3]), LogisticRegression())).clone_with(
        k=3
    )
    assert np.flatnonzero(selector.fit(X, Y).support_ & ~selector.tied_).tolist() == [3, 10]


def test_a_built_in_method_traces_the_columns_of_its_model():
    model = make_pipeline(TakeColumns(slice(None, None, -1)), LogisticRegression())
    assert methods.RFE(2, model=model).fit(X, Y).get_support(indices=True).tolist() == [3, 10]
    with pytest.raises(ValueError, match="step 'pca'"):
        methods.RFE(2, model=make_pipeline(PCA(), LogisticRegression())).fit(X, Y)


COEFFICIENT_GETTERS = ["named_steps.logisticregression.coef_", lambda pipeline: pipeline[-1].coef_]


@pytest.mark.parametrize("getter", COEFFICIENT_GETTERS)
def test_self_sizing_selector_around_a_reordering_pipeline_keeps_original_columns(getter):
    pipeline = make_pipeline(FunctionTransformer(np.fliplr), LogisticRegression())
    selector = adapt_method(SelectFromModel(pipeline, importance_getter=getter)).fit(X, Y)
    assert selector.get_support(indices=True).tolist() == [3, 10]


def test_importance_getter_that_restores_the_column_order_is_trusted():
    pipeline = make_pipeline(FunctionTransformer(np.fliplr), LogisticRegression())
    method = SelectFromModel(pipeline, importance_getter=lambda fitted: fitted[-1].coef_[0, ::-1])
    assert adapt_method(method).fit(X, Y).get_support(indices=True).tolist() == [3, 10]


@pytest.mark.parametrize("getter", COEFFICIENT_GETTERS)
def test_rfe_around_a_pipeline_is_refused_only_if_it_reorders_columns(getter):
    def fit_rfe(step):
        method = RFE(make_pipeline(step, LogisticRegression()), importance_getter=getter)
        return adapt_method(method).set_params(k=2).fit(X, Y)

    assert fit_rfe(StandardScaler()).get_support(indices=True).tolist() == [3, 10]
    with pytest.raises(ValueError, match="Pipeline in RFE reorders columns"):
        fit_rfe(FunctionTransformer(np.fliplr))
