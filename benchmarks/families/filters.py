"""The filters and the penalised linear methods against their peers."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn import feature_selection, linear_model
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import label_binarize, scale

from fsbench.methods import ANOVA, ElasticNet, Lasso, LogisticL1, MutualInfoKNN, ReliefF
from fsbench.methods.core.folds import make_folds
from fsbench.methods.core.problem import as_problem

from ..timing import Case, Peer, ReferenceMethod, load_real_dataset

Array = NDArray[Any]
LogisticPath = Callable[[Array, Array, Array], list[tuple[Array, float]]]


def load_arrays(name: str, classification: bool = True) -> tuple[Array, Array, bool]:
    X, y = load_real_dataset(name)
    target = np.unique(y, return_inverse=True)[1] if classification else y.to_numpy(float)
    return np.array(X, float), target, classification


def load_madelon_regression() -> tuple[Array, Array, bool]:
    """Madelon's columns, with one of its relevant ones as the target."""
    X = load_arrays("madelon")[0]
    return np.delete(X, 475, axis=1), X[:, 475].copy(), False


def load_jittered(table: Callable[[], tuple[Array, Array, bool]]) -> tuple[Array, Array, bool]:
    """Whole numbers, dithered: each side would otherwise break their ties with its own noise."""
    X, y, classification = table()
    rng = np.random.default_rng(0)
    return X + rng.random(X.shape), y if classification else y + rng.random(len(y)), classification


def build_runner(method: type, attribute: str) -> Callable[[Array, Array, bool], Array]:
    def run_case(X: Array, y: Array, classification: bool) -> Array:
        selector = method(task="classification" if classification else "regression")
        return getattr(selector.fit(X, y), attribute)

    return run_case


def compare_scores(a: Array, b: Array) -> str:
    shared = np.intersect1d(np.argsort(-a)[:10], np.argsort(-b)[:10])
    return f"scores correlate {np.corrcoef(a, b)[0, 1]:.4f}; {len(shared)} of the top 10 shared"


def compare_subsets(a: Array, b: Array) -> str:
    return f"{a.sum()} and {b.sum()} columns, {(a & b).sum()} shared"


def make_inner_folds(
    X: Array, y: Array, classification: bool, seed: int = 0
) -> list[tuple[Array, Array]]:
    """Our inner folds, so that both sides choose a penalty on the same rows."""
    task = "classification" if classification else "regression"
    return make_folds(as_problem(X[:, :1], y, task), 3, seed)


def encode_outputs(y: Array, classification: bool) -> Array:
    return label_binarize(y, classes=np.unique(y)) if classification else scale(y)[:, None]


def score_anova(X: Array, y: Array, classification: bool, seed: int = 0) -> Array:
    score = feature_selection.f_classif if classification else feature_selection.f_regression
    return feature_selection.SelectKBest(score, k="all").fit(X, y).scores_


def score_variance(X: Array, y: Array, classification: bool, seed: int = 0) -> Array:
    return feature_selection.VarianceThreshold().fit(X).variances_


def score_pearson(X: Array, y: Array, classification: bool, seed: int = 0) -> Array:
    r = [
        feature_selection.r_regression(X, output) for output in encode_outputs(y, classification).T
    ]
    return np.abs(r).max(axis=0)


def score_spearman(X: Array, y: Array, classification: bool, seed: int = 0) -> Array:
    return score_pearson(rankdata(X, axis=0), y if classification else rankdata(y), classification)


def score_knn_information(X: Array, y: Array, classification: bool, seed: int = 0) -> Array:
    if classification:
        return feature_selection.mutual_info_classif(X, y, random_state=seed)
    return feature_selection.mutual_info_regression(X, y, random_state=seed)


def score_skrebate(X: Array, y: Array, classification: bool, seed: int = 0) -> Array:
    import skrebate

    kind = "continuous" if not classification else "binary" if len(set(y)) == 2 else "multiclass"
    return skrebate.ReliefF(n_neighbors=10, label_type=kind).fit(X, y).feature_importances_


def score_fast_select(X: Array, y: Array, classification: bool) -> Array:
    import fast_select

    relief = fast_select.ReliefF(n_neighbors=10, discrete_limit=2, backend="cpu", n_jobs=1)
    return relief.fit(X, y).feature_importances_


def select_elastic_net(
    X: Array, y: Array, classification: bool, seed: int = 0, l1_ratio: float = 0.5
) -> Array:
    Y = encode_outputs(y, classification)
    single = Y.shape[1] == 1
    search = linear_model.ElasticNetCV if single else linear_model.MultiTaskElasticNetCV
    model = search(
        l1_ratio=l1_ratio, alphas=20, eps=0.01, cv=make_inner_folds(X, y, classification, seed)
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(scale(X), Y[:, 0] if single else Y)
    return np.atleast_2d(model.coef_).any(axis=0)


select_lasso = partial(select_elastic_net, l1_ratio=1.0)


def compute_logistic_penalties(Z: Array, Y: Array) -> Array:
    return np.abs(Z.T @ Y).max() / len(Z) * np.geomspace(1, 0.01, 6)


def select_liblinear(X: Array, y: Array, classification: bool, seed: int = 0) -> Array:
    Z, Y = scale(X), encode_outputs(y, True)
    model = linear_model.LogisticRegressionCV(
        Cs=1 / (len(Z) * compute_logistic_penalties(Z, Y)),
        cv=make_inner_folds(X, y, True, seed),
        l1_ratios=(1.0,),
        solver="liblinear",
        scoring="balanced_accuracy",
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore"):
        return np.any([model.fit(Z, output).coef_.ravel() != 0 for output in Y.T], axis=0)


def build_path_search(path: LogisticPath) -> Callable[[Array, Array, bool], Array]:
    """A two-class solver's warm-started path, in the same search as ours."""

    def run_case(X: Array, y: Array, classification: bool) -> Array:
        Z = scale(X)
        penalties = compute_logistic_penalties(Z, y)
        scores = np.zeros(len(penalties))
        with warnings.catch_warnings(action="ignore"):
            for train, test in make_inner_folds(X, y, True):
                fits = path(np.asfortranarray(Z[train]), y[train], penalties)
                scores += [balanced_accuracy_score(y[test], Z[test] @ w + b > 0) for w, b in fits]
            return path(np.asfortranarray(Z), y, penalties[: scores.argmax() + 1])[-1][0] != 0

    return run_case


def fit_celer_path(Z: Array, y: Array, penalties: Array) -> list[tuple[Array, float]]:
    import celer

    path = celer.celer_path(Z, 2.0 * y - 1, "logreg", alphas=penalties * len(Z), tol=1e-4)
    return [(weights, 0.0) for weights in path[1].T]


def fit_skglm_path(Z: Array, y: Array, penalties: Array) -> list[tuple[Array, float]]:
    import skglm

    model = skglm.SparseLogisticRegression(warm_start=True)
    fits = (model.set_params(alpha=penalty).fit(Z, y) for penalty in penalties)
    return [(fit.coef_.ravel().copy(), fit.intercept_) for fit in fits]


def fit_glum_path(Z: Array, y: Array, penalties: Array) -> list[tuple[Array, float]]:
    import glum

    model = glum.GeneralizedLinearRegressor(
        family="binomial", l1_ratio=1.0, alpha=list(penalties), alpha_search=True
    ).fit(Z, y)
    return list(zip(model.coef_path_, model.intercept_path_, strict=True))


def wrap_scores(score: Callable[[Array, Array, bool, int], Array]) -> ReferenceMethod:
    return lambda X, y, classification, k, seed: np.argsort(-score(X, y, classification, seed))


def wrap_support(support: Callable[[Array, Array, bool, int], Array]) -> ReferenceMethod:
    return lambda X, y, classification, k, seed: np.flatnonzero(support(X, y, classification, seed))


REFERENCES: dict[str, ReferenceMethod] = {
    "anova": wrap_scores(score_anova),
    "variance": wrap_scores(score_variance),
    "pearson": wrap_scores(score_pearson),
    "spearman": wrap_scores(score_spearman),
    "mutual_info_knn": wrap_scores(score_knn_information),
    "relieff": wrap_scores(score_skrebate),
    "lasso": wrap_support(select_lasso),
    "elastic_net": wrap_support(select_elastic_net),
    "logistic_l1": wrap_support(select_liblinear),
}

TWO, MANY, REGRESSION = "Madelon", "mfeat-factors, 10 classes", "Madelon as regression"
DATA = {
    TWO: partial(load_arrays, "madelon"),
    MANY: partial(load_arrays, "mfeat-factors"),
    REGRESSION: load_madelon_regression,
    "Prostate-GE": partial(load_arrays, "Prostate-GE"),
    "triazines, regression": partial(load_arrays, "triazines", False),
}


def build_cases(work: str, method: type, tables: list[str], *peers: Peer) -> list[Case]:
    ranks = hasattr(method, "fit_ranking")
    run_case = build_runner(method, "scores_" if ranks else "support_")
    agreement = compare_scores if ranks else compare_subsets
    return [Case(f"{work}, {table}", DATA[table], run_case, peers, agreement) for table in tables]


ALL = [TWO, MANY, REGRESSION]
LEVEL = 1 / 1.1
LIBLINEAR = Peer("scikit-learn", select_liblinear, 3)
CASES = [
    *build_cases("ANOVA", ANOVA, [*ALL, "Prostate-GE"], Peer("scikit-learn", score_anova, LEVEL)),
    *(
        replace(case, data=partial(load_jittered, case.data))
        for case in build_cases(
            "kNN mutual information",
            MutualInfoKNN,
            ALL,
            Peer("scikit-learn", score_knn_information, 25),
        )
    ),
    *build_cases("ReliefF", ReliefF, [TWO, MANY], Peer("fast-select", score_fast_select, 2)),
    *build_cases(
        "ReliefF", ReliefF, ["triazines, regression"], Peer("skrebate", score_skrebate, 2)
    ),
    *build_cases("Lasso", Lasso, [*ALL, "Prostate-GE"], Peer("scikit-learn", select_lasso, LEVEL)),
    *build_cases("Elastic net", ElasticNet, [TWO], Peer("scikit-learn", select_elastic_net, LEVEL)),
    *build_cases(
        "L1 logistic path with CV",
        LogisticL1,
        [TWO],
        LIBLINEAR,
        Peer("celer", build_path_search(fit_celer_path), 1),
        Peer("skglm", build_path_search(fit_skglm_path), 1),
        Peer("glum", build_path_search(fit_glum_path), 1),
    ),
    *build_cases("L1 logistic path with CV", LogisticL1, [MANY, "Prostate-GE"], LIBLINEAR),
]
