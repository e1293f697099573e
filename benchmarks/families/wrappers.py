"""Forward search, SVM-RFE and the linear and kNN evaluators, against scikit-learn."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn import datasets, feature_selection
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import LinearSVC, LinearSVR

from fsbench.harness import make_method
from fsbench.methods import RFE, Backward, Forward
from fsbench.methods.core.folds import make_folds
from fsbench.methods.core.problem import as_problem
from fsbench.methods.core.table import as_table
from fsbench.methods.models.knn import KNN
from fsbench.methods.models.linear import Linear

from ..timing import Case, Peer, ReferenceMethod

MAX_ROWS = make_method("forward").max_rows


def make_knn(classification: bool) -> Any:
    return KNeighborsClassifier() if classification else KNeighborsRegressor()


def make_svm(classification: bool, seed: int = 0, class_weight: str | None = None) -> Any:
    if classification:
        return LinearSVC(class_weight=class_weight, random_state=seed)
    return LinearSVR(loss="squared_epsilon_insensitive", random_state=seed)


def make_inner_cv(classification: bool, seed: int) -> Any:
    return (StratifiedKFold if classification else KFold)(5, shuffle=True, random_state=seed)


def make_knn_scoring(y: Any, classification: bool) -> Any:
    """Our measure: R², or balanced accuracy after correcting the votes for the class priors."""
    labels, counts = np.unique(y, return_counts=True)

    def score_balanced(model: Any, X: Any, truth: Any) -> float:
        odds = model.predict_proba(X) / counts[np.searchsorted(labels, model.classes_)]
        return float(balanced_accuracy_score(truth, model.classes_[odds.argmax(axis=1)]))

    return score_balanced if classification else "r2"


def sample_rows(X: Any, y: Any, seed: int) -> tuple[Any, Any]:
    rows = np.random.default_rng(seed).permutation(len(y))[:MAX_ROWS]
    return scale(X[rows]), y[rows]


def make_subset_scorer(X: Any, y: Any, classification: bool, seed: int) -> Callable[[Any], float]:
    X, y = sample_rows(X, y, seed)
    cv, scoring = make_inner_cv(classification, seed), make_knn_scoring(y, classification)
    validate = partial(cross_val_score, make_knn(classification), y=y, cv=cv, scoring=scoring)
    return lambda kept: float(validate(X[:, kept]).mean())


def run_forward(X: Any, y: Any, classification: bool, k: int, seed: int) -> Any:
    """The fits of `SequentialFeatureSelector`, which does not tell the order of its choices."""
    score, order = make_subset_scorer(X, y, classification, seed), []
    for _ in range(min(k, X.shape[1])):
        others = [j for j in range(X.shape[1]) if j not in order]
        order.append(max(others, key=lambda j: score([*order, j])))
    return np.array(order)


def run_backward(X: Any, y: Any, classification: bool, k: int, seed: int) -> Any:
    """The subset, in no order."""
    if k >= X.shape[1]:
        return np.arange(X.shape[1])
    search = feature_selection.SequentialFeatureSelector(
        make_knn(classification),
        n_features_to_select=k,
        direction="backward",
        cv=make_inner_cv(classification, seed),
        scoring=make_knn_scoring(y, classification),
    )
    return search.fit(*sample_rows(X, y, seed)).get_support(indices=True)


def run_loco(X: Any, y: Any, classification: bool, k: int, seed: int) -> Any:
    score, columns = make_subset_scorer(X, y, classification, seed), np.arange(X.shape[1])
    return np.argsort([score(np.delete(columns, j)) for j in columns])


def run_rfe(X: Any, y: Any, classification: bool, k: int, seed: int) -> Any:
    search = feature_selection.RFE(make_svm(classification, seed), n_features_to_select=1)
    return np.argsort(search.fit(scale(X), y if classification else scale(y)).ranking_)


def run_rfecv(X: Any, y: Any, classification: bool, k: int, seed: int) -> Any:
    model = make_svm(classification, seed, "balanced")
    scoring = "balanced_accuracy" if classification else "r2"
    search = feature_selection.RFECV(model, cv=make_inner_cv(classification, seed), scoring=scoring)
    return search.fit(scale(X), y if classification else scale(y)).get_support(indices=True)


REFERENCES: dict[str, ReferenceMethod] = {
    "forward": run_forward,
    "backward": run_backward,
    "loco": run_loco,
    "rfe": run_rfe,
    "rfecv": run_rfecv,
}


def compare_subsets(ours: Any, reference: Any) -> str:
    shared = np.count_nonzero(ours & reference)
    return "same subset" if shared == ours.sum() else f"{shared} of {ours.sum()} shared"


def make_search_case(name: str, data: Callable[[], Any], method: Any, k: int) -> Case:
    """Scaling within each fold is our method exactly. Scaling once is faster, and nearly so."""

    def run_sklearn(in_folds: bool, X: Any, y: Any) -> Any:
        problem = as_problem(X, y)
        model = make_knn(problem.n_classes > 0)
        # Going backward, scikit-learn drops the lower index of a tie, and we keep it.
        columns = slice(None, None, 1 if method is Forward else -1)
        search = feature_selection.SequentialFeatureSelector(
            make_pipeline(StandardScaler(), model) if in_folds else model,
            n_features_to_select=k,
            direction=method.__name__.lower(),
            scoring=make_knn_scoring(y, problem.n_classes > 0),
            cv=make_folds(problem, 5, 0),
        )
        return search.fit(scale(X)[:, columns], y).get_support()[columns]

    peers = (
        Peer("scikit-learn, scaled in each fold", partial(run_sklearn, True), 20),
        Peer("scikit-learn, scaled once", partial(run_sklearn, False), 20),
    )
    return Case(name, data, lambda X, y: method(k).fit(X, y).get_support(), peers, compare_subsets)


def make_rfe_case(name: str, data: Callable[[], Any], k: int, *, converged: bool = False) -> Case:
    """One near tie among thousands of steps changes the subset, so only converged fits agree."""

    def run_sklearn(X: Any, y: Any, **params: Any) -> Any:
        classification = y.dtype.kind == "i"
        model = make_svm(classification).set_params(**params)
        search = feature_selection.RFE(model, n_features_to_select=k)
        return search.fit(scale(X), y if classification else scale(y)).get_support()

    peers = (
        Peer("scikit-learn", run_sklearn, 50),
        Peer("scikit-learn, tol=1e-9", partial(run_sklearn, tol=1e-9, max_iter=100_000), 50),
    )[: 1 + converged]
    return Case(name, data, lambda X, y: RFE(k).fit(X, y).get_support(), peers, compare_subsets)


def make_evaluator_case(name: str, data: Callable[[], Any], model: Any, estimator: Any) -> Case:
    def load_split() -> tuple[Any, ...]:
        X, y = data()
        return tuple(train_test_split(X[:, -12:], y, test_size=0.2, random_state=0)[:3])

    def run_fsbench(X_train: Any, X_test: Any, y: Any) -> Any:
        return model.fit_predict(as_problem(X_train, y), as_table(X_test), 0)

    def run_sklearn(X_train: Any, X_test: Any, y: Any) -> Any:
        fitted = make_pipeline(StandardScaler(), estimator).fit(X_train, y)
        return getattr(fitted, "predict_proba", fitted.predict)(X_test).reshape(len(X_test), -1)

    def compare_predictions(first: Any, second: Any) -> str:
        return f"mean difference {np.abs(first - second).mean():.1g}"

    return Case(
        name, load_split, run_fsbench, (Peer("scikit-learn", run_sklearn, 1),), compare_predictions
    )


def make_class_loader(rows: int, columns: int, n_classes: int = 2) -> Callable[[], Any]:
    shape = {"n_informative": min(10, columns - 2), "n_classes": n_classes}
    return partial(datasets.make_classification, rows, columns, random_state=0, **shape)


WDBC = partial(datasets.load_breast_cancer, return_X_y=True)
DIGITS = partial(datasets.load_digits, return_X_y=True)
FRIEDMAN = partial(datasets.make_friedman1, 500, 30, noise=1, random_state=0)
WIDE_REGRESSION = partial(datasets.make_regression, 200, 2000, noise=10, random_state=0)

CASES = [
    make_search_case("Forward search, kNN, 10 of wdbc", WDBC, Forward, 10),
    make_search_case(
        "Forward search, kNN, 10 of 500 x 30, 10 classes",
        make_class_loader(500, 30, 10),
        Forward,
        10,
    ),
    make_search_case("Forward search, kNN, 10 of 500 x 30, regression", FRIEDMAN, Forward, 10),
    make_search_case("Backward search, kNN, 10 of 500 x 30, regression", FRIEDMAN, Backward, 10),
    make_rfe_case(
        "SVM-RFE, 2000 to 50, 200 rows", make_class_loader(200, 2000), 50, converged=True
    ),
    make_rfe_case("SVM-RFE, 500 to 50, 200 rows, 4 classes", make_class_loader(200, 500, 4), 50),
    make_rfe_case("SVM-RFE, 2000 to 50, 200 rows, regression", WIDE_REGRESSION, 50),
    make_rfe_case("SVM-RFE, 8 of digits", DIGITS, 8),
    make_evaluator_case("Linear evaluator, 12 of wdbc", WDBC, Linear(), LogisticRegression()),
    make_evaluator_case("Linear evaluator, 12 of digits", DIGITS, Linear(), LogisticRegression()),
    make_evaluator_case("Linear evaluator, 12 columns, regression", FRIEDMAN, Linear(), Ridge()),
    make_evaluator_case("kNN evaluator, 12 of wdbc", WDBC, KNN(), make_knn(True)),
]
