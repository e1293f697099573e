import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from wrapper_data import make_numeric_data

from fsbench.methods import LOCO
from fsbench.methods.core.folds import make_folds
from fsbench.methods.core.problem import as_problem


@pytest.mark.parametrize("classes", [0, 3])
def test_scores_are_those_of_a_naive_loop(classes):
    X, y = make_numeric_data(120, 6, classes)
    estimator = KNeighborsClassifier() if classes else KNeighborsRegressor()
    model, folds = make_pipeline(StandardScaler(), estimator), make_folds(as_problem(X, y), 5, 0)
    scoring = "balanced_accuracy" if classes else "r2"
    whole, *without = (
        cross_val_score(model, np.delete(X, dropped, 1), y, cv=folds, scoring=scoring).mean()
        for dropped in ([], *range(6))
    )
    assert LOCO().fit(X, y).scores_ == pytest.approx(whole - np.array(without), abs=1e-9)
